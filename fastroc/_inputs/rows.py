"""Validate a binary problem: labels, with scores, weights and groups to match.

`checked_rows` does all of it. `as_columns` does only the first step, the shapes, for callers whose
kernels check the values as they read them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from .._types import Array, Label
from .arrays import as_array, as_column, is_matrix
from .errors import original_positions
from .groups import Groups, as_grouping
from .indexes import warn_if_reordered
from .labels import as_label, find_classes, mark_positives, rows_equal
from .lazy import are_plain, computed
from .padding import as_ignore_label, check_positives_count, padded_labels
from .scores import as_scores, warn_if_categories_disagree
from .values import as_weights, check_finite, check_numeric, check_rows, check_shapes, squeezed

# The shapes that a caller accepts:
# - "column": one axis.
# - "mask": one axis, or three or more. Two are refused, since they could be rows and classes.
# - "batch": any shape, even a single value. It may also be empty, or have nothing to count.
Form = Literal["column", "mask", "batch"]

# A function that takes the labels, their distinct classes and `pos_label`, and returns which rows
# are positive. Among labels of 0 and 1, with no other `pos_label`, it must choose 1.
Rule = Callable[[Array, Array, Label | None], Array]


class CheckedRows(NamedTuple):
    """A validated binary problem. Scores and weights may be views of the user's arrays.

    Attributes
    ----------
    positive
        Whether each row is positive.
    scores
        A column for each model.
    weights
        A float64 for each row, or None.
    classes
        The labels that occur.
    groups
        An item for each of the `keys` given to `checked_rows`, which is None where that was.
    """

    positive: Array
    scores: list[Array]
    weights: Array | None
    classes: list[Label]
    groups: list[Groups | None]


class Columns(NamedTuple):
    """Flat columns of one length, without ignored rows. Only the weights' values are checked.

    `shape` is that of the user's labels, and `kept` marks those of them that were not ignored.
    Errors need both to name the user's positions.
    """

    labels: Array
    scores: dict[str, Array]
    weights: Array | None
    shape: tuple[int, ...]
    kept: Array | None

    def marked(self, pos_label: Label | None, rule: Rule) -> tuple[Array, Array]:
        """Check the labels, and return which rows are positive and the classes that occur."""
        with original_positions(self.shape, self.kept):
            classes = find_classes(self.labels)
            return rule(self.labels, classes, pos_label), classes

    def finite_scores(self) -> list[Array]:
        """Return the columns of scores, having checked that they are finite."""
        with original_positions(self.shape, self.kept):
            return [check_finite(column, name) for name, column in self.scores.items()]


def checked_rows(
    y_true: object,
    scores: Mapping[str, object],
    sample_weight: object = None,
    pos_label: Label | None = None,
    *,
    ignore_label: Label | None = None,
    keys: Mapping[str, object] | None = None,
    batch: bool = False,
) -> CheckedRows:
    """Validate a binary problem. Most arguments are as in `threshold_counts`.

    Parameters
    ----------
    scores
        Each model's scores, under the name that errors should use for them.
    keys
        Likewise any groups or clusters.
    batch
        Whether these rows are one batch of many. A batch may be empty, and may lack `pos_label`.
    """
    pos_label = as_label(pos_label, "pos_label")
    if keys:
        # `as_columns` does this too, but not for the keys.
        y_true, scores, sample_weight, keys = computed(y_true, scores, sample_weight, keys)

    form: Form = "batch" if batch else "mask"
    columns = as_columns(y_true, scores, sample_weight, pos_label, ignore_label, form, keys)
    rule = mark_any_label if batch else mark_positives
    positive, classes = columns.marked(pos_label, rule)
    finite_scores = columns.finite_scores()

    groups = []
    if keys:
        groups = [_kept_groups(value, columns, name) for name, value in keys.items()]
    return CheckedRows(positive, finite_scores, columns.weights, classes.tolist(), groups)


def mark_any_label(labels: Array, classes: Array, pos_label: Label | None) -> Array:
    """Do as `mark_positives` does, for rows among which `pos_label` need not occur."""
    if pos_label is None:
        return mark_positives(labels, classes, None)
    return rows_equal(labels, pos_label)


def as_columns(
    y_true: object,
    scores: Mapping[str, object],
    sample_weight: object,
    pos_label: Label | None,
    ignore_label: Label | None,
    form: Form,
    keys: Mapping[str, object] | None = None,
) -> Columns:
    """Convert the arguments to flat columns of one length, and drop the ignored rows.

    Of any `keys`, only the order of the rows is checked.
    """
    is_batch = form == "batch"
    if not are_plain(y_true, sample_weight, keys, *scores.values()):
        y_true, scores, sample_weight = computed(y_true, scores, sample_weight)
        warn_if_reordered(y_true, {**scores, "sample_weight": sample_weight, **(keys or {})})
        for name, value in scores.items():
            warn_if_categories_disagree(value, name)
    if ignore_label is not None:
        ignore_label = as_ignore_label(ignore_label)
        check_positives_count(ignore_label, pos_label)

    # The labels set the shape.
    shaped_labels, ignored = padded_labels(y_true, ignore_label, allow_scalar=is_batch)
    if is_matrix(shaped_labels):
        shape = shaped_labels.shape
        _check_several_axes_allowed(shape, form)
    else:
        shape = (shaped_labels.size,)
    labels = shaped_labels if shaped_labels.ndim == 1 else shaped_labels.ravel()

    # The scores and the weights must match it.
    score_columns = {}
    for name, value in scores.items():
        column = as_scores(value, name, allow_scalar=is_batch)
        column = _flatten_like(shaped_labels, column, name, is_batch)
        check_numeric(column, name)
        check_rows(labels, column, name, allow_empty=is_batch)
        score_columns[name] = column
    weights = None
    if sample_weight is not None:
        weights = as_array(sample_weight, "sample_weight", allow_scalar=is_batch)
        weights = _flatten_like(shaped_labels, weights, "sample_weight", is_batch)

    # Ignored rows may hold anything, so they are dropped before any value is checked.
    kept = None
    if ignored is not None:
        kept = ~ignored.ravel()
        if not is_batch and not kept.any():
            raise ValueError(
                f"y_true holds only the ignore_label, {ignore_label!r}. At least one row is needed."
            )
        labels = labels[kept]
        score_columns = {name: column[kept] for name, column in score_columns.items()}
        if weights is not None:
            weights = weights[kept]

    if weights is not None:
        with original_positions(shape, kept):
            weights = as_weights(weights, labels, allow_nothing=is_batch)
    return Columns(labels, score_columns, weights, shape, kept)


def _check_several_axes_allowed(label_shape: tuple[int, ...], form: Form) -> None:
    if form == "column" or (form == "mask" and len(label_shape) == 2):
        raise ValueError(
            f"y_true has shape {label_shape}, but one value for each row is needed. To pool all "
            "entries, flatten every argument with .ravel(). For a column for each class, use "
            "class_counts. If these are scores, the arguments are swapped."
        )


def _flatten_like(labels: Array, array: Array, name: str, is_batch: bool) -> Array:
    """Flatten scores or weights, having checked their shape against the labels."""
    if array.shape != labels.shape:
        # A model's output often has an axis of length 1 that the labels lack.
        is_alike = squeezed(array.shape) == squeezed(labels.shape)
        if is_matrix(labels):
            if not is_alike:
                check_shapes(labels, array, name)
        elif not (is_alike and is_batch):
            check_rows(labels, as_column(array, name), name, allow_empty=True)
    return array if array.ndim == 1 else array.reshape(-1)


def _kept_groups(keys: object, columns: Columns, name: str) -> Groups | None:
    """Encode a key for each of the user's rows, and return the groups of those that were kept."""
    if keys is None:
        return None
    if columns.kept is None:
        return as_grouping(keys, columns.labels, name, columns.shape)
    return as_grouping(keys, columns.kept, name, columns.shape).among(columns.kept)
