"""The gate for scores with a column for each class: drop-ins, counts and batches all come through here."""

import numbers
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array, Label
from .._warnings import warn
from . import probabilities
from .arrays import as_array, is_sparse, originally
from .axes import Axes, find_axes
from .labels import as_indicators
from .lazy import computed
from .matrices import column_of_each_row, dense_indicators, doubt_about_padding
from .padding import as_ignore_label, padded_labels
from .values import OptionError, as_weights, check_choice, check_finite, check_numeric


class ClassRows(NamedTuple):
    """Checked input, with a row for each sample. Its arrays may be views of the caller's.

    `labels` has each row's column number, or a boolean for each row and column. `weights` has one for each row, or
    for each row and column. They are booleans if they only mark the entries that count, which keeps counts whole.
    """

    classes: Array
    labels: Array
    scores: Array
    weights: Array | None

    @property
    def positive(self) -> Array:
        return self.labels if self.labels.ndim == 2 else self.labels[:, None] == np.arange(len(self.classes))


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
) -> ClassRows:
    """`numbered` lets labels stand for column numbers, and `needs_probabilities` refuses rows that miss 1."""
    given = _converted(y_true, y_score, sample_weight, ignore_label)
    if given.scores.size and given.is_all_ignored:
        raise ValueError(f"Every label in y_true is the ignore_label, {ignore_label!r}, so there is nothing to count.")
    rows, doubts = _checked(given, classes, class_axis, from_logits, needs_probabilities, numbered, batch=False)
    for doubt in doubts.values():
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
    """As `class_rows`, but None for a batch with no rows. `warned` gathers the kinds of warning, each given once."""
    given = _converted(y_true, y_score, sample_weight, ignore_label)
    if given.labels.size == given.scores.size == 0:
        return None
    if given.is_all_ignored:
        find_axes(given.labels, given.scores, class_axis, classes)
        return None
    rows, doubts = _checked(given, classes, class_axis, from_logits, False, True, batch=True)
    for kind in [kind for kind in doubts if kind not in warned]:
        warn(doubts[kind], UserWarning)
        warned.add(kind)
    return rows


class _Given(NamedTuple):
    """Arrays in the caller's shapes."""

    labels: Array
    ignored: Array | None
    scores: Array
    weights: Array | None

    @property
    def is_all_ignored(self) -> bool:
        return self.ignored is not None and bool(self.ignored.all())


def _converted(y_true: ArrayLike, y_score: ArrayLike, weights: ArrayLike | None, ignore_label: Label | None) -> _Given:
    y_true, y_score, weights = computed(y_true, y_score, weights)
    return _Given(
        *padded_labels(dense_indicators(y_true) if is_sparse(y_true) else y_true, as_ignore_label(ignore_label)),
        check_numeric(as_array(y_score, "y_score"), "y_score"),
        None if weights is None else as_array(weights, "sample_weight", allow_scalar=True),
    )


def _checked(
    given: _Given,
    named: Array | None,
    class_axis: int | None,
    from_logits: bool | None,
    needs_probabilities: bool,
    numbered: bool,
    *,
    batch: bool,
) -> tuple[ClassRows, dict[str, str]]:
    """The rows, and a warning for each kind of doubt about what the caller meant."""
    axes = find_axes(given.labels, given.scores, class_axis, named)
    doubts, ignored = {"axis": axes.doubt}, given.ignored
    if given.labels.shape == axes.shape:
        marks = as_indicators(given.labels if ignored is None else np.where(ignored, 1, given.labels), "y_true")
        classes, labels = np.arange(axes.columns) if named is None else named, axes.as_matrix(marks)
        counted = None if ignored is None else ~axes.as_matrix(ignored)
        kept = None if counted is None else counted.any(axis=1)
        labels = labels if counted is None else (labels & counted)[kept]
    else:
        kept = None if ignored is None else ~ignored.ravel()
        counted = None if kept is None else kept[:, None]
        with originally(given.labels.shape, kept):
            samples = given.labels.ravel() if kept is None else given.labels.ravel()[kept]
            classes, labels = column_of_each_row(samples, named, axes.columns, numbered=numbered)
        doubts["padding"] = None if named is not None else doubt_about_padding(classes, numbered=numbered)

    scores = given.scores if counted is None else _blanked(given.scores, ~axes.as_given(counted))
    weights = _weights(given.weights, axes, counted, kept, allow_nothing=batch)
    if from_logits:
        scores = axes.as_matrix(probabilities.check_logits(scores, axes.class_axis))
    else:
        is_asked = needs_probabilities or (from_logits is None and probabilities.look_exclusive(labels))
        matrix = axes.as_matrix(scores)
        sums = probabilities.row_sums(matrix) if is_asked else None
        if not (probabilities.are_finite(matrix) if sums is None else np.isfinite(sums).all()):
            check_finite(scores, "y_score")
        if sums is not None and needs_probabilities:
            probabilities.check_sums(sums, matrix)
        elif sums is not None:
            doubts["logits"] = probabilities.doubt_about_sums(sums if kept is None else sums[kept])
        scores = matrix
    if kept is not None and not kept.all():
        scores = scores[kept]
    if from_logits:
        probabilities.check_exclusive(labels, counted is not None and not counted[kept].all())
        scores = probabilities.softmax(scores)
        doubts["saturation"] = probabilities.doubt_about_saturation(scores, labels)
    return ClassRows(classes, labels, scores, weights), {kind: doubt for kind, doubt in doubts.items() if doubt}


def _blanked(values: Array, ignored: Array) -> Array:
    """Padding may hold anything. Overwriting it, before dropping it, keeps the caller's places in errors."""
    return np.where(ignored, values.dtype.type(), values)


def _weights(
    weights: Array | None, axes: Axes, counted: Array | None, kept: Array | None, *, allow_nothing: bool
) -> Array | None:
    """The weights of the kept rows, which are zero at the entries that do not count."""
    has_gaps = counted is not None and not counted[kept].all()
    if weights is None:
        return counted[kept] if counted is not None and has_gaps else None
    is_for_each_class = axes.is_weight_for_each_class(check_numeric(weights, "sample_weight"))
    if counted is not None and kept is not None:
        weights = _blanked(weights, ~(axes.as_given(counted) if is_for_each_class else kept.reshape(weights.shape)))
    with originally(weights.shape, None):
        flat = weights.ravel()
        checked = as_weights(flat, flat, allow_nothing=allow_nothing)
    if is_for_each_class:
        checked = axes.as_matrix(checked.reshape(weights.shape))
    elif has_gaps:
        checked = checked[:, None] * counted
    return checked if kept is None else checked[kept]
