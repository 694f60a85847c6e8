"""Validate a binary problem: labels, with scores, weights and groups to match.

`checked_rows` does all of it. `as_columns` does only the first step, the shapes, for callers whose
kernels check the values as they read them.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple

from .._errors import InputError
from .._types import Array, Label
from .arguments import Arguments
from .arrays import as_column, is_matrix, is_sparse, refuse_sparse
from .errors import original_positions
from .groups import Groups, as_grouping
from .labels import as_label, find_classes
from .padding import check_positives_count
from .positives import check_one_spelling, mark_in_batch, mark_positives
from .values import as_weights, check_finite, check_numeric, check_rows, check_shapes, squeezed

# The shapes that a caller accepts:
# - "column": one axis.
# - "mask": one axis, or three or more. Two are refused, since they could be rows and classes.
# - "keyed": any number of axes, since keys say which entries belong together.
# - "batch": any shape, even a single value. It may also be empty, or have nothing to count.
Form = Literal["column", "mask", "keyed", "batch"]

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
        An item for each of the `keys` among the arguments, which is None where that was.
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
    ignore_label: Label | None

    def marked(self, pos_label: Label | None, rule: Rule) -> tuple[Array, Array]:
        """Check the labels, and return which rows are positive and the classes that occur."""
        with original_positions(self.shape, self.kept):
            classes = find_classes(self.labels)
            if self.ignore_label is not None:
                check_one_spelling(classes.tolist(), self.ignore_label, "ignore_label")
            return rule(self.labels, classes, pos_label), classes

    def finite_scores(self) -> list[Array]:
        """Return the columns of scores, having checked that they are finite."""
        with original_positions(self.shape, self.kept):
            return [check_finite(column, name) for name, column in self.scores.items()]


def checked_rows(
    arguments: Arguments,
    pos_label: Label | None = None,
    *,
    batch: bool = False,
    allow_matrix: bool = False,
) -> CheckedRows:
    """Validate a binary problem. One `batch` of many may be empty, and may lack `pos_label`."""
    pos_label = as_label(pos_label, "pos_label")
    form: Form = "keyed" if allow_matrix else "mask"
    if batch:
        form = "batch"
    columns = as_columns(arguments, pos_label, form, allow_empty=batch)
    positive, classes = columns.marked(pos_label, mark_in_batch if batch else mark_positives)
    finite_scores = columns.finite_scores()
    groups = [_kept_groups(value, columns, name) for name, value in arguments.keys.items()]
    return CheckedRows(positive, finite_scores, columns.weights, classes.tolist(), groups)


def as_columns(
    arguments: Arguments, pos_label: Label | None, form: Form, *, allow_empty: bool
) -> Columns:
    """Make flat columns of one length, and drop the ignored rows."""
    is_batch = form == "batch"
    ignore_label = arguments.ignore_label
    if ignore_label is not None:
        check_positives_count(ignore_label, pos_label)

    # The labels set the shape.
    shaped_labels = arguments.labels.values
    if shaped_labels.ndim > 1 and is_matrix(shaped_labels):
        shape = shaped_labels.shape
        if is_sparse(shaped_labels):
            refuse_sparse("y_true")
        _check_several_axes_allowed(shape, form)
    else:
        shape = (shaped_labels.size,)
    labels = shaped_labels if shaped_labels.ndim == 1 else shaped_labels.ravel()

    # The scores and the weights must match it.
    score_columns = {}
    for score in arguments.scores:
        column = _flatten_like(shaped_labels, score.values, score.name, is_batch)
        check_numeric(column, score.name)
        check_rows(labels, column, score.name, allow_empty=allow_empty)
        score_columns[score.name] = column
    weights = None
    if arguments.weights is not None:
        weights = _flatten_like(shaped_labels, arguments.weights.values, "sample_weight", is_batch)

    # Ignored rows may hold anything, so they are dropped before any value is checked.
    kept = None
    if arguments.labels.ignored is not None:
        kept = ~arguments.labels.ignored.ravel()
        if not allow_empty and not kept.any():
            raise InputError(
                f"y_true holds only the ignore_label, {ignore_label!r}, so there is no row.",
                "y_true",
            )
        labels = labels[kept]
        score_columns = {name: column[kept] for name, column in score_columns.items()}
        if weights is not None:
            weights = weights[kept]

    if weights is not None:
        with original_positions(shape, kept):
            weights = as_weights(weights, labels, allow_nothing=is_batch or len(labels) == 0)
    return Columns(labels, score_columns, weights, shape, kept, ignore_label)


def _check_several_axes_allowed(label_shape: tuple[int, ...], form: Form) -> None:
    if form == "column" or (form == "mask" and len(label_shape) == 2):
        raise ValueError(
            f"y_true has shape {label_shape}, but one value for each row is needed. To pool all "
            "entries, flatten every argument with .ravel(). For a column for each class, use "
            "class_counts, and for a ranking in each row, grouped_counts. If these are scores, "
            "the arguments are swapped."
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
