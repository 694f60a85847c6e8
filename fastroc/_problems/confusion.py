"""Count hard predictions against labels."""

from typing import Any, NamedTuple

import numpy as np

from .. import _kernels
from .._inputs.arrays import is_sparse
from .._inputs.labels import as_indicators, as_targets, check_discrete, encode, is_text, positions_in
from .._inputs.values import as_weights, check_rows, check_shapes
from .._kernels.dtypes import readable
from .._threads import blocks, run_tasks, threads_for
from .._types import Array

SMALL_SPAN = 256  # Labels within such a range are their own codes, and their whole matrix stays in cache.
BLOCK_ROWS = 1 << 18


class Outcomes(NamedTuple):
    """A binary confusion matrix for each class, or for each row of a multilabel matrix."""

    tp: Array
    fp: Array
    fn: Array
    total: Any

    @property
    def tn(self) -> Array:
        return np.maximum(self.total - self.tp - self.fp - self.fn, 0)


def _count(first: Array, second: Array, weights: Array | None, low: tuple[int, int], shape: tuple[int, int]) -> Array:
    def count(rows: slice) -> Array:
        cells = np.zeros(shape[0] * shape[1], np.int64 if weights is None else np.float64)
        columns = readable(first[rows]), readable(second[rows]), None if weights is None else weights[rows]
        _kernels.pairs.count_pairs(*columns, *low, shape[1], cells)
        return cells

    # The blocks depend on the data alone, so that weights add up in the same order on any number of threads.
    parts = blocks(0, len(first), max(BLOCK_ROWS, 16 * shape[0] * shape[1]))
    head, *rest = run_tasks(count, parts, threads_for(len(first)))
    return sum(rest, head).reshape(shape)


class LabelPairs(NamedTuple):
    """A true and a predicted label for each row. Label `low + i` stands for `candidates[i]`, which may not occur."""

    true: Array
    predicted: Array
    weights: Array | None
    low: int
    candidates: Array

    def _matrix(self, weights: Array | None) -> Array:
        return _count(self.true, self.predicted, weights, (self.low, self.low), (len(self.candidates),) * 2)

    def matrix(self) -> tuple[Array, Array, Array]:
        """The classes that occur, their confusion matrix, and which of them are among the true labels."""
        counts = self._matrix(None)
        present = counts.any(axis=0) | counts.any(axis=1)
        matrix = counts if self.weights is None else self._matrix(self.weights)
        return self.candidates[present], matrix[np.ix_(present, present)], counts.sum(axis=1)[present] > 0

    def among(self, classes: Array) -> "LabelPairs":
        """The same rows over just these classes, and one more that stands for all others."""
        places = positions_in(classes, self.candidates) % (len(classes) + 1)
        true, predicted = (places[np.subtract(side, self.low, dtype=np.int64)] for side in self[:2])
        return LabelPairs(true, predicted, self.weights, 0, np.arange(len(classes) + 1))

    def outcomes(self) -> tuple[Array, Outcomes]:
        """The classes that occur, and each one's counts against the rest."""
        if len(self.candidates) <= SMALL_SPAN:
            classes, matrix, _ = self.matrix()
            tp, total = matrix.diagonal().copy(), matrix.sum()
            np.fill_diagonal(matrix, 0)
            return classes, Outcomes(tp, matrix.sum(axis=0), matrix.sum(axis=1), total)
        hit, shape = (
            self.true == self.predicted,
            (len(self.candidates), 2),
        )  # The square matrix might not fit in memory.
        true, predicted = (_count(side, hit, self.weights, (0, 0), shape) for side in self[:2])
        return self.candidates, Outcomes(true[:, 1], predicted[:, 0], true[:, 0], true.sum())


class IndicatorPairs(NamedTuple):
    """True and predicted boolean matrices, both dense or both sparse."""

    true: Any
    predicted: Any
    weights: Array | None

    def outcomes(self, columns: Array | None = None, *, by_row: bool = False) -> Outcomes:
        true, predicted = (side if columns is None else side[:, columns] for side in self[:2])
        both = true.multiply(predicted) if is_sparse(true) else true & predicted
        cells = both, predicted > true, true > predicted
        rows, width = true.shape
        if self.weights is not None and not by_row:
            tp, fp, fn = (each.T @ self.weights for each in cells)
            return Outcomes(tp, fp, fn, self.weights.sum())
        tp, fp, fn = (np.asarray(each.sum(axis=int(by_row)), np.int64).ravel() for each in cells)
        if self.weights is None:
            return Outcomes(tp, fp, fn, width if by_row else rows)
        return Outcomes(tp * self.weights, fp * self.weights, fn * self.weights, width * self.weights)


def pair_up(y_true: Any, y_pred: Any, sample_weight: Any) -> LabelPairs | IndicatorPairs:
    """Take labels and predictions through the gate."""
    true, predicted = as_targets(y_true, "y_true"), as_targets(y_pred, "y_pred")
    check_rows(true, predicted, "y_pred")
    check_shapes(true, predicted, "y_pred")
    weights = as_weights(sample_weight, true)
    if true.ndim == 2:
        sides = [as_indicators(true, "y_true"), as_indicators(predicted, "y_pred")]
        if sparse := next((type(side) for side in sides if is_sparse(side)), None):
            sides = [sparse(side) for side in sides]
        return IndicatorPairs(sides[0], sides[1], weights)
    if is_text(true) != is_text(predicted):
        raise ValueError("One of y_true and y_pred holds strings and the other numbers. Encode them the same way.")
    true, predicted = _as_integers(true, "y_true"), _as_integers(predicted, "y_pred")
    if np.can_cast(true.dtype, np.int64) and np.can_cast(predicted.dtype, np.int64):
        lows, highs = zip(
            *run_tasks(
                lambda rows: _kernels.pairs.label_range(readable(true[rows]), readable(predicted[rows])),
                blocks(0, len(true), BLOCK_ROWS),
                threads_for(len(true)),
            ),
            strict=True,
        )
        if (span := max(highs) - min(lows) + 1) <= SMALL_SPAN:
            return LabelPairs(true, predicted, weights, min(lows), min(lows) + np.arange(span))
    (true_classes, true), (predicted_classes, predicted) = encode(true), encode(predicted)
    classes = np.array(sorted({*true_classes.tolist(), *predicted_classes.tolist()}), object)
    true, predicted = positions_in(classes, true_classes)[true], positions_in(classes, predicted_classes)[predicted]
    return LabelPairs(true, predicted, weights, 0, classes)


def _as_integers(labels: Array, name: str) -> Array:
    if labels.dtype.kind == "f" and float(np.abs(check_discrete(labels, name)).max()) < 2**62:
        return labels.astype(np.int64)
    return labels


def pair_up_labels(y_true: Any, y_pred: Any, sample_weight: Any) -> LabelPairs:
    """`pair_up` for the metrics that take one label a row."""
    paired = pair_up(y_true, y_pred, sample_weight)
    if isinstance(paired, IndicatorPairs):
        raise ValueError("y_true is a multilabel matrix, but this metric takes one label for each row.")
    return paired
