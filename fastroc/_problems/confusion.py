"""Count hard predictions against labels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _kernels, _tuning
from .._inputs.arrays import is_sparse
from .._inputs.labels import as_indicators, as_targets, check_discrete, encode, is_text, positions_in
from .._inputs.lazy import computed
from .._inputs.values import as_weights, check_rows, check_shapes
from .._kernels.switch import either
from .._threads import blocks, run_tasks, threads_for
from .._types import Array, Count

_INT64 = np.dtype(np.int64)


class Outcomes(NamedTuple):
    """A binary confusion matrix for each class, or for each row of a multilabel matrix."""

    tp: Array
    fp: Array
    fn: Array
    total: Count | Array

    @property
    def tn(self) -> Array:
        return np.maximum(self.total - self.tp - self.fp - self.fn, 0)


def _wide(labels: Array) -> Array:
    """Kernels read only int64, so that they compile once. A block of any other dtype is widened within the cache."""
    return (
        labels
        if labels.dtype is _INT64 and (flags := labels.flags).c_contiguous and flags.aligned
        else labels.astype(_INT64, order="C")
    )


def _survey_kernel(first: Array, second: Array) -> tuple[int, ...]:
    return _kernels.pairs.survey(_wide(first), _wide(second))


def _survey_arrays(first: Array, second: Array) -> tuple[int, ...]:
    a, b = _wide(first), _wide(second)
    odd = (np.count_nonzero(each & 1) for each in (a, b, a & b))
    return int(min(a.min(), b.min())), int(max(a.max(), b.max())), *map(int, odd)


def _survey(first: Array, second: Array) -> tuple[int, int, Array | None]:
    """The least and the greatest label. If they are neighbours, parity tells them apart, so also their matrix."""
    size = len(first)

    def survey(rows: slice) -> tuple[int, ...]:
        return either(_survey_kernel, _survey_arrays, size, first[rows], second[rows])

    if size <= _tuning.PAIR_BLOCK_ROWS:
        low, high, odd_first, odd_second, odd_both = survey(slice(None))
    else:
        parts = run_tasks(survey, blocks(0, size, _tuning.PAIR_BLOCK_ROWS), threads_for(size))
        lows, highs, *odd = zip(*parts, strict=True)
        low, high, (odd_first, odd_second, odd_both) = min(lows), max(highs), map(sum, odd)
    if high - low != 1:
        return low, high, None
    cells = [size - odd_first - odd_second + odd_both, odd_second - odd_both, odd_first - odd_both, odd_both]
    return low, high, np.array(cells[::-1] if low & 1 else cells).reshape(2, 2)


def _count_kernel(first: Array, second: Array, weights: Array | None, low: int, width: int, size: int) -> Array:
    cells = np.zeros(size + 1, np.int64 if weights is None else np.float64)
    _kernels.pairs.count_pairs(_wide(first), _wide(second), weights, low, width, cells)
    return cells


def _count_arrays(first: Array, second: Array, weights: Array | None, low: int, width: int, size: int) -> Array:
    places = ((_wide(first) - low) * width + (_wide(second) - low)).view(np.uint64)
    return np.bincount(np.minimum(places, size).view(np.int64), weights, size + 1)


def _count(first: Array, second: Array, weights: Array | None, low: int, shape: tuple[int, int]) -> Array:
    size = shape[0] * shape[1]

    def count(rows: slice) -> Array:
        columns = first[rows], second[rows], None if weights is None else weights[rows]
        return either(_count_kernel, _count_arrays, len(first), *columns, low, shape[1], size)

    # The blocks depend on the data alone, so that weights add up in the same order on any number of threads.
    parts = blocks(0, len(first), max(_tuning.PAIR_BLOCK_ROWS, 16 * size))
    head, *rest = run_tasks(count, parts, threads_for(len(first)))
    cells = sum(rest, head)
    if cells[-1]:
        raise RuntimeError("y_true or y_pred changed while it was being counted. Pass a copy.")
    return cells[:-1].reshape(shape)


class LabelPairs(NamedTuple):
    """A true and a predicted label for each row. Label `low + i` stands for `candidates[i]`.

    Where there are few candidates, `counts` is their unweighted matrix, and some may not occur.
    """

    true: Array
    predicted: Array
    weights: Array | None
    low: int
    candidates: Array
    counts: Array | None

    def _matrix(self, weights: Array | None) -> Array:
        if weights is None and self.counts is not None:
            return self.counts
        return _count(self.true, self.predicted, weights, self.low, (len(self.candidates),) * 2)

    def matrix(self) -> tuple[Array, Array]:
        """The classes that occur, and their confusion matrix."""
        matrix = self._matrix(self.weights)
        if self.counts is None or len(self.counts) <= 2 or (occurs := (self.counts + self.counts.T).any(axis=0)).all():
            return self.candidates, matrix
        return self.candidates[occurs], matrix[occurs][:, occurs]

    def true_classes(self) -> Array:
        """The classes that occur among the true labels, at whatever weight."""
        rows = np.bincount(self.true, None, len(self.candidates)) if self.counts is None else self.counts.sum(axis=1)
        return self.candidates[rows > 0]

    def matrix_among(self, classes: Array) -> Array:
        """The confusion matrix of just these classes, which need not occur."""
        places, size = positions_in(classes, self.candidates) % (len(classes) + 1), len(classes) + 1
        if self.counts is None:  # A last row and column take all other classes.
            matrix = _count(places[self.true], places[self.predicted], self.weights, 0, (size, size))
        else:
            whole = self._matrix(self.weights)
            matrix = np.zeros((size, size), whole.dtype)
            matrix[np.ix_(places, places)] = whole
        return matrix[:-1, :-1].copy()

    def outcomes(self) -> tuple[Array, Outcomes]:
        """The classes that occur, and each one's counts against the rest."""
        if self.counts is None:  # The square matrix might not fit in memory.
            hit, shape = self.true == self.predicted, (len(self.candidates), 2)
            true, predicted = (_count(side, hit, self.weights, 0, shape) for side in (self.true, self.predicted))
            return self.candidates, Outcomes(true[:, 1], predicted[:, 0], true[:, 0], true.sum())
        classes, matrix = self.matrix()
        tp = matrix.diagonal().copy()
        misses = matrix - np.diag(tp)
        return classes, Outcomes(tp, misses.sum(axis=0), misses.sum(axis=1), matrix.sum())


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


def as_sides(y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None) -> tuple[Any, Any, Any]:
    """Labels and predictions as arrays, and their weights in memory, for callers that need the dtypes."""
    y_true, y_pred, sample_weight = computed(y_true, y_pred, sample_weight)
    return as_targets(y_true, "y_true"), as_targets(y_pred, "y_pred"), sample_weight


def pair_up(y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None) -> LabelPairs | IndicatorPairs:
    """Take labels and predictions through the gate."""
    true, predicted, sample_weight = as_sides(y_true, y_pred, sample_weight)
    check_rows(true, predicted, "y_pred")
    check_shapes(true, predicted, "y_pred")
    weights = as_weights(sample_weight, true)
    if true.ndim == 2:
        if true.shape[1] == 0:
            raise ValueError(f"y_true and y_pred have shape {true.shape}. At least one column is needed.")
        sides = [as_indicators(true, "y_true"), as_indicators(predicted, "y_pred")]
        if sparse := next((type(side) for side in sides if is_sparse(side)), None):
            sides = [sparse(side) for side in sides]
        return IndicatorPairs(sides[0], sides[1], weights)
    if is_text(true) != is_text(predicted):
        raise ValueError("One of y_true and y_pred holds strings and the other numbers. Encode them the same way.")
    true, predicted = _as_integers(true, "y_true"), _as_integers(predicted, "y_pred")
    if _fits_int64(true) and _fits_int64(predicted) and (paired := _pair_few(true, predicted, weights)):
        return paired
    (true_classes, true), (predicted_classes, predicted) = encode(true), encode(predicted)
    classes = np.array(sorted({*true_classes.tolist(), *predicted_classes.tolist()}), object)
    true, predicted = (
        codes if len(own) == len(classes) else positions_in(classes, own)[codes]
        for own, codes in ((true_classes, true), (predicted_classes, predicted))
    )
    paired = _pair_few(true, predicted, weights) if len(classes) <= _tuning.FEW_CLASSES else None
    return LabelPairs(true, predicted, weights, 0, classes, paired.counts if paired else None)


def _pair_few(true: Array, predicted: Array, weights: Array | None) -> LabelPairs | None:
    """Integers that lie close together are their own codes."""
    low, high, counts = _survey(true, predicted)
    if (span := high - low + 1) > _tuning.FEW_CLASSES:
        return None
    counts = _count(true, predicted, None, low, (span, span)) if counts is None else counts
    return LabelPairs(true, predicted, weights, low, np.arange(span) + low, counts)


def _fits_int64(labels: Array) -> bool:
    return labels.dtype.kind in "bi" or (labels.dtype.kind == "u" and labels.itemsize < 8)


def _as_integers(labels: Array, name: str) -> Array:
    if labels.dtype.kind == "f" and float(np.abs(check_discrete(labels, name)).max()) < 2**62:
        return labels.astype(np.int64)
    return labels


def pair_up_labels(y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None) -> LabelPairs:
    """`pair_up` for the metrics that take one label a row."""
    paired = pair_up(y_true, y_pred, sample_weight)
    if isinstance(paired, IndicatorPairs):
        raise ValueError("y_true is a multilabel matrix, but this metric takes one label for each row.")
    return paired
