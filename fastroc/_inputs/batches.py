"""Batches of any shape for the accumulators: flattened, without their padding, checked and copied."""

from typing import Any, NamedTuple

import numpy as np

from .._types import Array
from .arrays import as_array
from .labels import as_indicators, check_default_classes, find_classes, positive_label, rows_equal
from .matrices import as_score_matrix, column_of_each_row, dense_indicators
from .values import as_weights, check_finite, check_shapes

IGNORED = 2  # In a class batch's `marks`, beside 0 for negative and 1 for positive.


class Batch(NamedTuple):
    """Rows that an accumulator owns."""

    marks: Array
    scores: Array
    weights: Array | None

    @property
    def nbytes(self) -> int:
        return self.marks.nbytes + self.scores.nbytes + (0 if self.weights is None else self.weights.nbytes)


def check_alike(labels: Any, other: Any, name: str) -> None:
    """Shapes match if they differ only in axes of length 1, as a model's (n, 1) output does from (n,) labels."""
    if labels.shape != other.shape and labels.squeeze().shape != other.squeeze().shape:
        check_shapes(labels, other, name)


def _flat(value: Any, labels: Array, name: str) -> Array:
    array = as_array(value, name, allow_scalar=True)
    check_alike(labels, array, name)
    return array.ravel()


def _blanked(values: Array, ignored: Array) -> Array:
    """Padding may hold anything. Overwriting it, before dropping it, keeps the caller's row numbers in errors."""
    copy = values.copy()
    if copy.dtype.kind == "f":
        copy[ignored] = 0
    return copy


def _padding(labels: Array, ignore_label: Any) -> Array | None:
    ignored = None if ignore_label is None else rows_equal(labels, ignore_label)
    return ignored if ignored is not None and ignored.any() else None


def _own_weights(weights: Array | None, labels: Array) -> Array | None:
    checked = as_weights(weights, labels, allow_nothing=True)
    return None if checked is None else checked.copy()


def binary_batch(
    y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any, ignore_label: Any
) -> tuple[Batch, list[Any]]:
    """The batch, and the labels that it holds."""
    shaped = as_array(y_true, "y_true", allow_scalar=True)
    labels, scores = shaped.ravel(), _flat(y_score, shaped, "y_score")
    weights = None if sample_weight is None else _flat(sample_weight, shaped, "sample_weight")
    kept: Any = slice(None)
    if (ignored := _padding(labels, ignore_label)) is None:
        scores = scores.copy()
    elif ignored.all():
        labels, scores, weights = labels[:0], np.empty(0), None
    else:
        kept = ~ignored
        labels, scores = np.where(kept, labels, labels[np.argmax(kept)]), _blanked(scores, ignored)
        weights = None if weights is None else np.where(kept, weights, weights.dtype.type())
    classes = find_classes(labels).tolist()
    if pos_label is None:
        check_default_classes(classes, labels)
    scores, weights = check_finite(scores, "y_score"), _own_weights(weights, labels)
    positive = rows_equal(labels, positive_label(pos_label))
    return Batch(positive[kept], scores[kept], None if weights is None else weights[kept]), classes


def class_batch(
    y_true: Any, y_score: Any, sample_weight: Any, classes: Array | None, ignore_label: Any
) -> tuple[Batch, Array] | None:
    """The batch, with a row for each sample, and the class of each column. None if it has no rows to count."""
    labels = dense_indicators(y_true) if hasattr(y_true, "tocsr") else as_array(y_true, "y_true", allow_scalar=True)
    scores = as_array(y_score, "y_score")
    if labels.size == scores.size == 0:
        return None
    if scores.ndim < 2 or scores.shape[-1] < 2:
        as_score_matrix(scores.reshape(-1), labels)
    columns, samples = scores.shape[-1], np.empty(scores.shape[:-1], bool)
    if labels.shape != scores.shape and labels.squeeze().shape != samples.squeeze().shape:
        raise ValueError(
            f"y_true has shape {labels.shape} and y_score {scores.shape}. Classes go on y_score's last axis, and "
            "y_true needs the same shape, with or without that axis."
        )
    if classes is not None and len(classes) != columns:
        raise ValueError(f"y_score has {columns} columns, but this accumulator has {len(classes)} classes.")
    weights = None if sample_weight is None else _flat(sample_weight, samples, "sample_weight")
    labels = labels.reshape(-1, columns) if labels.shape == scores.shape else labels.ravel()
    scores, ignored = scores.reshape(-1, columns), _padding(labels, ignore_label)
    if ignored is not None:
        if ignored.all():
            return None
        labels = np.where(ignored, labels.flat[np.argmin(ignored)], labels)
        if weights is not None:
            weights = np.where(ignored.reshape(len(ignored), -1).all(axis=1), weights.dtype.type(), weights)
    if labels.ndim == 2:
        positive, classes = as_indicators(labels, "y_true"), np.arange(columns) if classes is None else classes
    else:
        classes, codes = column_of_each_row(labels, classes, columns, numbered=True)
        positive = codes[:, None] == np.arange(columns)
    marks = positive.astype(np.uint8)
    if ignored is not None:
        marks[ignored] = IGNORED
    scores = check_finite(scores.copy() if ignored is None else _blanked(scores, ignored), "y_score")
    return Batch(marks, scores, _own_weights(weights, labels)), classes
