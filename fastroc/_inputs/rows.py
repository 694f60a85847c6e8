"""The gate for a binary problem: labels, with scores, weights and groups to match."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from .._types import Array, Label
from .arrays import as_array, as_column, is_matrix, originally
from .groups import Groups, as_grouping
from .labels import as_label, find_classes, mark_positives, rows_equal
from .lazy import computed
from .padding import as_ignore_label, check_positives_count, padded_labels
from .values import as_weights, check_finite, check_numeric, check_rows, check_shapes

# A "column" has one axis, and a "mask" may also have three or more. A "batch" has any shape, and may count nothing.
Form = Literal["column", "mask", "batch"]
# Which rows are positive, given the labels, their classes and `pos_label`. Every rule takes 1 of 0 and 1.
Rule = Callable[[Array, Array, Label | None], Array]


class CheckedRows(NamedTuple):
    """Scores and weights may be views of the caller's arrays. `classes` are the labels that occur."""

    positive: Array
    scores: list[Array]
    weights: Array | None
    classes: list[Label]
    groups: list[Groups | None]


class Columns(NamedTuple):
    """Flat columns of one length, without their padding. Labels and scores have yet to have their values checked."""

    labels: Array
    scores: dict[str, Array]
    weights: Array | None
    shape: tuple[int, ...]
    kept: Array | None

    def marked(self, pos_label: Label | None, rule: Rule) -> tuple[Array, Array]:
        """Which rows are positive, and the labels that occur."""
        with originally(self.shape, self.kept):
            classes = find_classes(self.labels)
            return rule(self.labels, classes, pos_label), classes

    def finite_scores(self) -> list[Array]:
        with originally(self.shape, self.kept):
            return [check_finite(column, name) for name, column in self.scores.items()]


def _flat(value: object, labels: Array, name: str, form: Form) -> Array:
    array = as_array(value, name, allow_scalar=form == "batch")
    if array.shape != labels.shape:
        # A model's output often has an axis of length 1 that the labels lack.
        alike = [size for size in array.shape if size != 1] == [size for size in labels.shape if size != 1]
        if is_matrix(labels) and not alike:
            check_shapes(labels, array, name)
        elif not is_matrix(labels) and not (alike and form == "batch"):
            check_rows(labels, as_column(array, name), name, allow_empty=True)
    return array if array.ndim == 1 else array.reshape(-1)


def as_columns(
    y_true: object,
    scores: Mapping[str, object],
    sample_weight: object,
    pos_label: Label | None,
    ignore_label: Label | None,
    form: Form,
) -> Columns:
    """The first half of the gate. An engine can do the second as it reads."""
    y_true, scores, sample_weight = computed(y_true, scores, sample_weight)
    if ignore_label is not None:
        check_positives_count(ignore_label := as_ignore_label(ignore_label), pos_label)
    shaped, ignored = padded_labels(y_true, ignore_label, allow_scalar=form == "batch")
    is_column = not is_matrix(shaped)
    if not is_column and form != "batch" and (form == "column" or shaped.ndim == 2):
        raise ValueError(
            f"y_true has shape {shaped.shape}, but one value for each row is needed. To pool all entries, flatten "
            "every argument with .ravel(). For a column for each class, use class_counts. If these are scores, "
            "the arguments are swapped."
        )
    labels = shaped if shaped.ndim == 1 else shaped.ravel()
    columns = {}
    for name, value in scores.items():
        columns[name] = check_numeric(_flat(value, shaped, name, form), name)
        check_rows(labels, columns[name], name, allow_empty=form == "batch")
    weights = None if sample_weight is None else _flat(sample_weight, shaped, "sample_weight", form)
    kept = None if ignored is None else ~ignored.ravel()
    if kept is not None:
        if form != "batch" and not kept.any():
            raise ValueError(f"y_true holds only the ignore_label, {ignore_label!r}. At least one row is needed.")
        labels, columns = labels[kept], {name: column[kept] for name, column in columns.items()}
        weights = None if weights is None else weights[kept]
    shape = (shaped.size,) if is_column else shaped.shape
    if weights is not None:
        with originally(shape, kept):
            weights = as_weights(weights, labels, allow_nothing=form == "batch")
    return Columns(labels, columns, weights, shape, kept)


def mark_any_label(labels: Array, classes: Array, pos_label: Label | None) -> Array:
    """The rule of `mark_positives`, for rows among which `pos_label` need not occur."""
    return mark_positives(labels, classes, None) if pos_label is None else rows_equal(labels, pos_label)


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
    """Take a binary problem through the gate. `scores` and `keys` map the names that errors use to the arguments."""
    pos_label = as_label(pos_label, "pos_label")
    if keys:
        y_true, scores, sample_weight, keys = computed(y_true, scores, sample_weight, keys)
    columns = as_columns(y_true, scores, sample_weight, pos_label, ignore_label, "batch" if batch else "mask")
    positive, classes = columns.marked(pos_label, mark_any_label if batch else mark_positives)
    rows = CheckedRows(positive, columns.finite_scores(), columns.weights, classes.tolist(), [])
    for name, value in (keys or {}).items():
        kept = columns.kept
        groups = None if value is None else as_grouping(value, columns.labels if kept is None else kept, name)
        rows.groups.append(groups if groups is None or kept is None else groups.among(kept))
    return rows
