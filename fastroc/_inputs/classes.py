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
    rows, doubts = _checked(
        given, classes, class_axis, from_logits, needs_probabilities=needs_probabilities, numbered=numbered
    )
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
    rows, doubts = _checked(given, classes, class_axis, from_logits, batch=True)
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
    *,
    needs_probabilities: bool = False,
    numbered: bool = True,
    batch: bool = False,
) -> tuple[ClassRows, dict[str, str]]:
    """The rows, and a warning for each kind of doubt about what the caller meant."""
    axes = find_axes(given.labels, given.scores, class_axis, named)
    kept = None if given.ignored is None else _Kept.without(given.ignored, axes)
    classes, labels = _labels(given, axes, kept, named, numbered)
    weights = _weights(given.weights, axes, kept, allow_nothing=batch)
    doubts = {"axis": axes.doubt}
    if named is None and labels.ndim == 1:
        doubts["padding"] = doubt_about_padding(classes, numbered=numbered)

    shaped = given.scores if kept is None else _blanked(given.scores, axes.as_given(kept.entries))
    scores = axes.as_matrix(shaped) if kept is None else axes.as_matrix(shaped)[kept.rows]
    if from_logits:
        probabilities.check_logits(shaped, axes.class_axis)
        probabilities.check_exclusive(labels, kept is not None and kept.has_gaps)
        scores = probabilities.softmax(scores)
        doubts["saturation"] = probabilities.doubt_about_saturation(scores, labels)
    elif needs_probabilities or (from_logits is None and probabilities.look_exclusive(labels)):
        if not np.isfinite(sums := probabilities.row_sums(scores)).all():
            check_finite(shaped, "y_score")
        if needs_probabilities:
            probabilities.check_sums(sums, scores)
        doubts["logits"] = probabilities.doubt_about_sums(sums)
    elif not probabilities.are_finite(scores):
        check_finite(shaped, "y_score")
    return ClassRows(classes, labels, scores, weights), {kind: doubt for kind, doubt in doubts.items() if doubt}


class _Kept(NamedTuple):
    """The entries that count, with a column for each class or one for all, and the rows that have any."""

    entries: Array
    rows: Array
    has_gaps: bool

    @staticmethod
    def without(ignored: Array, axes: Axes) -> "_Kept":
        entries = ~(axes.as_matrix(ignored) if ignored.shape == axes.shape else ignored.reshape(-1, 1))
        rows = np.asarray(entries.any(axis=1))
        return _Kept(entries, rows, not entries[rows].all())


def _blanked(values: Array, counted: Array) -> Array:
    """Padding may hold anything. Overwriting it, before dropping it, keeps the caller's places in errors."""
    return np.where(counted, values, values.dtype.type())


def _labels(given: _Given, axes: Axes, kept: _Kept | None, named: Array | None, numbered: bool) -> tuple[Array, Array]:
    """The classes, and the labels of the kept rows. No entry that is ignored is positive."""
    if given.labels.shape == axes.shape:
        filled = given.labels if given.ignored is None else np.where(given.ignored, 1, given.labels)
        marks = axes.as_matrix(as_indicators(filled, "y_true"))
        classes = np.arange(axes.columns) if named is None else named
        return classes, marks if kept is None else (marks & kept.entries)[kept.rows]
    with originally(given.labels.shape, None if kept is None else kept.rows):
        samples = given.labels.ravel() if kept is None else given.labels.ravel()[kept.rows]
        return column_of_each_row(samples, named, axes.columns, numbered=numbered)


def _weights(weights: Array | None, axes: Axes, kept: _Kept | None, *, allow_nothing: bool) -> Array | None:
    """The weights of the kept rows, which are zero at the entries that do not count."""
    if weights is None:
        return kept.entries[kept.rows] if kept and kept.has_gaps else None
    is_for_each_class = axes.is_weight_for_each_class(check_numeric(weights, "sample_weight"))
    if kept:
        counted = axes.as_given(kept.entries) if is_for_each_class else kept.rows.reshape(weights.shape)
        weights = _blanked(weights, counted)
    with originally(weights.shape, None):
        checked = np.asarray(as_weights(flat := weights.ravel(), flat, allow_nothing=allow_nothing))
    if is_for_each_class:
        checked = axes.as_matrix(checked.reshape(weights.shape))
    elif kept and kept.has_gaps:
        checked = checked[:, None] * kept.entries
    return checked[kept.rows] if kept else checked
