"""Validate multiclass and multilabel input: scores with a column for each class."""

from __future__ import annotations

import numbers
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array, Label
from .._warnings import warn
from . import probabilities
from .arrays import as_array, is_sparse
from .axes import Axes, find_axes
from .errors import original_columns, original_positions
from .indexes import doubt_about_row_order
from .labels import as_indicators
from .lazy import are_plain, computed
from .matrices import column_of_each_row, dense_indicators, doubt_about_sorted_classes
from .names import classes_named, column_names, moves_columns, order_of_classes, order_of_names
from .padding import as_ignore_label, padded_labels
from .scores import as_scores, doubt_about_categories
from .values import OptionError, as_weights, check_choice, check_finite, check_numeric

# The text of a warning, or None, under a name for each kind of warning.
_Doubts = dict[str, str | None]


class ClassRows(NamedTuple):
    """Validated input, with a row for each sample. Its arrays may be views of the user's.

    Attributes
    ----------
    classes
        The class of each column.
    labels
        The column number of each row's class, or a boolean for each row and column.
    scores
        A score for each row and column.
    weights
        None, one for each row, or one for each row and column. If they only mark the entries
        that are not ignored, they are booleans, so that the counts stay integers.
    """

    classes: Array
    labels: Array
    scores: Array
    weights: Array | None

    @property
    def positive(self) -> Array:
        """The labels as a boolean for each row and column."""
        if self.labels.ndim == 2:
            return self.labels
        return self.labels[:, None] == np.arange(len(self.classes))


def check_class_options(class_axis: int | None, from_logits: bool | None) -> None:
    if not isinstance(class_axis, numbers.Integral | None) or isinstance(class_axis, bool):
        raise OptionError(f"class_axis is {class_axis!r}, but must be an integer, or None.")
    check_choice(from_logits, (True, False, None), "from_logits")


def class_rows(
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None = None,
    classes: Array | None = None,
    *,
    ignore_label: Label | None = None,
    class_axis: int | None = None,
    from_logits: bool | None = None,
    needs_probabilities: bool = False,
    numbered: bool = True,
    score_name: str = "y_score",
) -> ClassRows:
    """Validate a complete data set. Most arguments are as in `class_counts`.

    Parameters
    ----------
    classes
        The `labels` argument, as `as_classes` returns it.
    needs_probabilities
        Whether to refuse rows whose scores do not add up to 1.
    numbered
        Whether labels may be taken for column numbers when some classes do not occur.
        scikit-learn does not allow that, so the drop-ins pass False.
    score_name
        What to call the scores in a warning about their index or their categories.
    """
    arrays = _as_arrays(y_true, y_score, sample_weight, ignore_label, score_name)
    if arrays.scores.size and arrays.is_all_ignored:
        raise ValueError(
            f"Every label in y_true is the ignore_label, {ignore_label!r}, "
            "so there is nothing to count."
        )
    rows, doubts = _validate(
        arrays,
        classes,
        class_axis,
        from_logits,
        needs_probabilities=needs_probabilities,
        numbered=numbered,
    )
    for doubt in doubts.values():
        if doubt:
            warn(doubt, UserWarning)
    return rows


def class_batch(
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None,
    classes: Array | None,
    *,
    ignore_label: Label | None,
    class_axis: int | None,
    from_logits: bool | None,
    warned: set[str],
) -> ClassRows | None:
    """Validate one batch of a stream as `class_rows` would, or return None if no row counts.

    Logits are checked but stay logits, since an accumulator applies the softmax when it counts.

    `warned` holds the kinds of warning that the stream has had. They are not repeated, and new
    ones are added to it.
    """
    arrays = _as_arrays(y_true, y_score, sample_weight, ignore_label)
    if arrays.labels.size == arrays.scores.size == 0:
        return None
    if arrays.is_all_ignored:
        # The shapes must still be right.
        find_axes(arrays.labels, arrays.scores, class_axis, classes)
        return None

    rows, doubts = _validate(arrays, classes, class_axis, from_logits, is_batch=True)
    for kind, doubt in doubts.items():
        if doubt and kind not in warned:
            warn(doubt, UserWarning)
            warned.add(kind)
    return rows


class _Arrays(NamedTuple):
    """The arguments as arrays, still in the user's shapes.

    Attributes
    ----------
    ignored
        A mask over the labels.
    column_names
        For each argument, the names of its columns if it was a frame, and otherwise None.
        It is empty if all were plain arrays.
    doubts
        The warnings about the containers.
    """

    labels: Array
    ignored: Array | None
    scores: Array
    weights: Array | None
    column_names: dict[str, list[Any] | None]
    doubts: _Doubts

    @property
    def is_all_ignored(self) -> bool:
        return self.ignored is not None and bool(self.ignored.all())


class _Kept(NamedTuple):
    """What is left once `ignore_label` is applied.

    Attributes
    ----------
    entries
        Which entries count. It has a column for each class, or for a label per sample just one.
    rows
        Which rows have any entry that counts.
    has_gaps
        Whether any of those rows also has an entry that is ignored.
    """

    entries: Array
    rows: Array
    has_gaps: bool


def _as_arrays(
    y_true: ArrayLike,
    y_score: ArrayLike,
    weights: ArrayLike | None,
    ignore_label: Label | None,
    score_name: str = "y_score",
) -> _Arrays:
    names: dict[str, list[Any] | None] = {}
    doubts: _Doubts = {}
    if not are_plain(y_true, y_score, weights):
        y_true, y_score, weights = computed(y_true, y_score, weights)

        # Read what the containers say beyond their values, which the conversion will lose.
        names["y_true"] = column_names(y_true)
        names["y_score"] = column_names(y_score)
        names["sample_weight"] = column_names(weights)
        others = {score_name: y_score, "sample_weight": weights}
        doubts["index"] = doubt_about_row_order(y_true, others)
        doubts["categories"] = doubt_about_categories(y_score, score_name)

    if is_sparse(y_true):
        y_true = dense_indicators(y_true)
    labels, ignored = padded_labels(y_true, as_ignore_label(ignore_label))
    scores = check_numeric(as_scores(y_score, "y_score"), "y_score")
    if weights is not None:
        weights = as_array(weights, "sample_weight", allow_scalar=True)
    return _Arrays(labels, ignored, scores, weights, names, doubts)


def _validate(
    arrays: _Arrays,
    known_classes: Array | None,
    class_axis: int | None,
    from_logits: bool | None,
    *,
    needs_probabilities: bool = False,
    numbered: bool = True,
    is_batch: bool = False,
) -> tuple[ClassRows, _Doubts]:
    """Check the arrays' shapes and values, and return the rows with any warnings about them."""
    axes = find_axes(arrays.labels, arrays.scores, class_axis, known_classes)

    # Put named columns in the order of their classes.
    orders = {}
    if any(arrays.column_names.values()) and axes.class_axis == 1 and len(axes.shape) == 2:
        if known_classes is None and arrays.labels.shape != axes.shape:
            score_names = arrays.column_names["y_score"]
            known_classes = classes_named(score_names, arrays.labels, arrays.ignored)
        orders = _column_orders(arrays, known_classes)
        arrays = _with_columns_in_order(arrays, orders)

    with original_columns(orders):
        return _validate_values(
            arrays,
            axes,
            known_classes,
            from_logits,
            needs_probabilities=needs_probabilities,
            numbered=numbered,
            is_batch=is_batch,
        )


def _column_orders(arrays: _Arrays, classes: Array | None) -> dict[str, list[int]]:
    """Return the column of each class, for each argument whose names put them in another order.

    Names are matched to the `classes` or, failing that, to the names in a frame of labels.
    """
    orders = {}
    label_names = arrays.column_names["y_true"]
    for argument, names in arrays.column_names.items():
        order = None
        if classes is not None:
            order = order_of_classes(names, classes)
        if order is None:
            order = order_of_names(names, label_names)
        if order is not None and moves_columns(order):
            orders[argument] = order
    return orders


def _with_columns_in_order(arrays: _Arrays, orders: dict[str, list[int]]) -> _Arrays:
    if "y_true" in orders:
        arrays = arrays._replace(labels=arrays.labels[:, orders["y_true"]])
        if arrays.ignored is not None:
            arrays = arrays._replace(ignored=arrays.ignored[:, orders["y_true"]])
    if "y_score" in orders:
        arrays = arrays._replace(scores=arrays.scores[:, orders["y_score"]])
    if "sample_weight" in orders and arrays.weights is not None:
        arrays = arrays._replace(weights=arrays.weights[:, orders["sample_weight"]])
    return arrays


def _validate_values(
    arrays: _Arrays,
    axes: Axes,
    known_classes: Array | None,
    from_logits: bool | None,
    *,
    needs_probabilities: bool,
    numbered: bool,
    is_batch: bool,
) -> tuple[ClassRows, _Doubts]:
    """Do the rest of `_validate`, once the shapes fit and the columns are in order."""
    doubts = {**arrays.doubts, "axis": axes.doubt}
    kept = None if arrays.ignored is None else _find_kept(arrays.ignored, axes)

    # Match the labels and the weights to the columns.
    classes, labels = _kept_labels(arrays, axes, kept, known_classes, numbered)
    weights = _kept_weights(arrays.weights, axes, kept, allow_nothing=is_batch)
    if known_classes is None and labels.ndim == 1:
        doubts["classes"] = doubt_about_sorted_classes(classes, numbered=numbered)

    # Make the matrix of scores. Errors are raised on `shaped_scores`, to name the user's positions.
    if kept is None:
        shaped_scores = arrays.scores
        scores = axes.as_matrix(shaped_scores)
    else:
        shaped_scores = _zero_ignored(arrays.scores, axes.as_given(kept.entries))
        scores = axes.as_matrix(shaped_scores)[kept.rows]

    # Check the scores' values, in the way that suits what they are said to be.
    if from_logits:
        probabilities.check_logits(shaped_scores, axes.class_axis)
        probabilities.check_exclusive(labels, has_gaps=kept is not None and kept.has_gaps)
        doubts["saturation"] = probabilities.doubt_about_saturation(scores, labels)
        if not is_batch:
            scores = probabilities.softmax(scores)
    elif needs_probabilities or (from_logits is None and probabilities.look_exclusive(labels)):
        sums = probabilities.row_sums(scores)
        # A finite sum shows that its row is finite, which saves a pass over the scores.
        if not np.isfinite(sums).all():
            check_finite(shaped_scores, "y_score")
        if needs_probabilities:
            probabilities.check_sums(sums, scores)
        doubts["logits"] = probabilities.doubt_about_sums(sums)
    elif not probabilities.are_finite(scores):
        check_finite(shaped_scores, "y_score")

    return ClassRows(classes, labels, scores, weights), doubts


def _find_kept(ignored: Array, axes: Axes) -> _Kept:
    if ignored.shape == axes.shape:
        entries = ~axes.as_matrix(ignored)
    else:
        entries = ~ignored.reshape(-1, 1)
    rows = np.asarray(entries.any(axis=1))
    return _Kept(entries, rows, has_gaps=not entries[rows].all())


def _zero_ignored(values: Array, is_kept: Array) -> Array:
    """Return a copy with 0 at the ignored entries, which may hold anything.

    Dropping them would serve too, but errors could then not name the user's positions.
    """
    zero = values.dtype.type()
    return np.where(is_kept, values, zero)


def _kept_labels(
    arrays: _Arrays, axes: Axes, kept: _Kept | None, classes: Array | None, numbered: bool
) -> tuple[Array, Array]:
    """Return the `classes` and the `labels` of `ClassRows`. No ignored entry is positive."""
    labels = arrays.labels

    # A label for each sample.
    if labels.shape != axes.shape:
        kept_rows = None if kept is None else kept.rows
        flat_labels = labels.ravel()
        if kept_rows is not None:
            flat_labels = flat_labels[kept_rows]
        with original_positions(labels.shape, kept_rows):
            return column_of_each_row(flat_labels, classes, axes.n_classes, numbered=numbered)

    # An indicator for each sample and class.
    if arrays.ignored is not None:
        # Unlike 0, a 1 is valid both among 0 and 1 and among -1 and 1. It is cleared below.
        labels = np.where(arrays.ignored, 1, labels)
    indicators = axes.as_matrix(as_indicators(labels, "y_true"))
    if kept is not None:
        indicators = (indicators & kept.entries)[kept.rows]
    if classes is None:
        classes = np.arange(axes.n_classes)
    return classes, indicators


def _kept_weights(
    weights: Array | None, axes: Axes, kept: _Kept | None, *, allow_nothing: bool
) -> Array | None:
    """Return the `weights` of `ClassRows`, which are zero at ignored entries."""
    if weights is None:
        if kept is not None and kept.has_gaps:
            return kept.entries[kept.rows]
        return None

    check_numeric(weights, "sample_weight")
    is_for_each_class = axes.is_weight_for_each_class(weights)
    if kept is not None:
        if is_for_each_class:
            is_kept = axes.as_given(kept.entries)
        else:
            is_kept = kept.rows.reshape(weights.shape)
        weights = _zero_ignored(weights, is_kept)

    # Check the values as one long column.
    flat_weights = weights.ravel()
    with original_positions(weights.shape, None):
        checked = np.asarray(as_weights(flat_weights, flat_weights, allow_nothing=allow_nothing))

    if is_for_each_class:
        checked = axes.as_matrix(checked.reshape(weights.shape))
    elif kept is not None and kept.has_gaps:
        checked = checked[:, None] * kept.entries
    if kept is not None:
        checked = checked[kept.rows]
    return checked
