"""Read a call's arguments, each once, into the records that every rule works on."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._errors import InputError
from .._types import Array, Label
from .arrays import as_array, as_column, is_sparse, is_tensor
from .categories import NO_SCALES, Scales, as_ranks, has_ordered_categories, read_ordered
from .frames import columns_of, names_of_entries
from .indexes import check_row_order
from .lazy import PLAIN_TYPES, are_plain, computed
from .padding import as_ignore_label, padded_labels
from .values import check_column_names


@dataclass(slots=True)
class Argument:
    """One argument: its values, and what its container said beyond them.

    Attributes
    ----------
    name
        What messages call it.
    values
        An array in the user's shape, whose entries are not yet checked. It may be a view of the
        user's. Labels may also be a `Coded` or a sparse matrix.
    ignored
        A mask of the labels that are padding or missing, or None if there are none.
    column_names
        Those of a frame or a dict.
    scales
        The declared order of any categories. For scores, the values are then their ranks.
    """

    name: str
    values: Array
    ignored: Array | None = None
    column_names: list[Any] | None = None
    scales: Scales = NO_SCALES


@dataclass(slots=True)
class Arguments:
    """The arguments of a call on rows.

    `scores` has each model's scores or predictions. `keys` has any groups or clusters by name.
    Those are in memory but still in their containers, since `groups.as_grouping` encodes them.
    """

    labels: Argument
    scores: list[Argument]
    weights: Argument | None
    keys: Mapping[str, object]
    ignore_label: Label | None

    @property
    def weight_values(self) -> Array | None:
        return None if self.weights is None else self.weights.values


def _says_nothing_more(value: object) -> bool:
    """Whether a container has no names or categories. Looking for them would slow small batches."""
    return type(value) in PLAIN_TYPES or is_tensor(value)


def read_labels(
    value: Any, name: str, allow_scalar: bool = False, ignore_label: Label | None = None
) -> Argument:
    """Read true or predicted labels. Missing ones are refused, unless `ignore_label` is NaN."""
    is_plain = _says_nothing_more(value)
    if not is_plain and is_sparse(value) and value.ndim == 2 and value.shape[1] > 1:
        return Argument(name, value)
    labels, ignored = padded_labels(value, name, ignore_label, allow_scalar)
    if is_plain:
        return Argument(name, labels, ignored)
    ordered = read_ordered(value)
    scales = NO_SCALES if ordered is None else ordered.scales
    return Argument(name, labels, ignored, names_of_entries(value), scales)


def read_numbers(value: Any, name: str, allow_scalar: bool = False) -> Argument:
    """Read weights or counts."""
    values = as_array(value, name, allow_scalar=allow_scalar)
    if _says_nothing_more(value):
        return Argument(name, values)
    return Argument(name, values, column_names=names_of_entries(value))


def read_scores(value: Any, name: str, allow_scalar: bool = False) -> Argument:
    """Read scores, which may be ordered categories. The columns of a dict make a matrix."""
    if _says_nothing_more(value):
        return read_numbers(value, name, allow_scalar)
    if not isinstance(value, Mapping) and not has_ordered_categories(value):
        return read_numbers(value, name, allow_scalar)

    named_columns = columns_of(value)
    if named_columns is None:
        ranks, scales = as_ranks(value, name)
        return Argument(name, ranks, scales=scales)

    titles = [title for title, _ in named_columns]
    check_column_names(titles, name)
    columns = []
    all_scales = NO_SCALES
    for title, column in named_columns:
        column_name = f"{name}[{title!r}]"
        ranks, scales = as_ranks(column, column_name)
        columns.append(as_column(ranks, column_name))
        all_scales |= scales
    lengths = sorted({len(column) for column in columns})
    if len(lengths) > 1:
        raise InputError(f"{name} has columns of the lengths {lengths}. They must match.", name)
    if isinstance(value, Mapping):
        # Unlike a frame's names, keys of 0, 1, 2 and so on were chosen. As text they count.
        titles = list(map(str, titles))
    return Argument(name, np.column_stack(columns), column_names=titles, scales=all_scales)


def together(arguments: Mapping[str, object], *data_names: str) -> Mapping[str, Any]:
    """Return a call's arguments in memory, having checked that their rows are in one order.

    `data_names` are as in `check_row_order`.
    """
    if are_plain(*arguments.values()):
        return arguments
    (in_memory,) = computed(arguments)
    check_row_order(in_memory, data_names)
    return in_memory


def read_arguments(
    y_true: object,
    scores: Mapping[str, object],
    sample_weight: object = None,
    *,
    keys: Mapping[str, object] | None = None,
    ignore_label: Label | None = None,
    allow_scalar: bool = False,
    label_name: str = "y_true",
    read: Callable[[Any, str, bool], Argument] = read_scores,
) -> Arguments:
    """Read the arguments of a call on rows.

    Parameters
    ----------
    scores, keys
        Each model's scores, and any groups or clusters, under the names that messages should use.
    allow_scalar
        Whether a single value counts as one row, as it does in a batch.
    read
        What reads each of `scores`. For predicted labels, pass `read_labels`.
    """
    keys = keys or {}
    values = (y_true, sample_weight, *scores.values(), *keys.values())
    # The first test is the quicker, and the second also lets tensors pass.
    is_ready = are_plain(*values) or all(map(_says_nothing_more, values))
    if not is_ready:
        given = {label_name: y_true, **scores, "sample_weight": sample_weight, **keys}
        in_memory = together(given, label_name)
        y_true = in_memory[label_name]
        sample_weight = in_memory["sample_weight"]
        scores = {name: in_memory[name] for name in scores}
        keys = {name: in_memory[name] for name in keys}

    if ignore_label is not None:
        ignore_label = as_ignore_label(ignore_label)
    labels = read_labels(y_true, label_name, allow_scalar, ignore_label)
    models = []
    for name, value in scores.items():
        models.append(read(value, name, allow_scalar))
    weights = None
    if sample_weight is not None:
        weights = read_numbers(sample_weight, "sample_weight", allow_scalar)
    return Arguments(labels, models, weights, keys, ignore_label)
