"""Count predicted labels against true ones: confusion matrices, and each class's outcomes."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .. import _tuning
from .._inputs.arrays import is_sparse
from .._inputs.labels import encode, positions_in
from .._native import kernels
from .._native.dtypes import as_int64
from .._threads import blocks, run_tasks, threads_for
from .._types import Array, Count

# Each block of rows is counted into a matrix of its own, which this many rows a cell make up for.
_LEAST_ROWS_PER_CELL = 16

# A byte can count this many bands of a multilabel matrix.
_MOST_BANDS = 255

# A matrix of this many classes takes 8 GiB. The largest image sets have about 22,000.
MOST_CLASSES = 2**15


class Outcomes(NamedTuple):
    """A binary confusion matrix for each class, or for each row of a multilabel matrix."""

    tp: Array
    fp: Array
    fn: Array
    total: Count | Array

    @property
    def tn(self) -> Array:
        # With weights, rounding can leave the difference just below 0.
        return np.maximum(self.total - self.tp - self.fp - self.fn, 0)


class LabelPairs(NamedTuple):
    """A true and a predicted label for each row. `label_pairs` makes them.

    Attributes
    ----------
    true, predicted
        Integer codes. The code `low + i` stands for the label `candidates[i]`.
    weights
        None, or a float64 for each row.
    candidates
        Labels in ascending order. They are those that occur, or a range of integers around those.
    counts
        The unweighted confusion matrix of the candidates. It is None if there are so many that it
        might not fit in memory. In that case every candidate occurs, and `low` is 0.
    """

    true: Array
    predicted: Array
    weights: Array | None
    low: int
    candidates: Array
    counts: Array | None

    def _matrix_of_candidates(self) -> Array:
        if self.weights is None and self.counts is not None:
            return self.counts
        size = len(self.candidates)
        _check_fits(size)
        return _count(self.true, self.predicted, self.weights, self.low, (size, size))

    def matrix(self) -> tuple[Array, Array]:
        """Return the classes that occur, and their confusion matrix."""
        matrix = self._matrix_of_candidates()
        # The first and the last candidate always occur.
        if self.counts is None or len(self.counts) <= 2:
            return self.candidates, matrix

        occurs = (self.counts + self.counts.T).any(axis=0)
        if occurs.all():
            return self.candidates, matrix
        return self.candidates[occurs], matrix[occurs][:, occurs]

    def true_classes(self) -> Array:
        """Return the classes that occur among the true labels, at whatever weight."""
        if self.counts is None:
            n_rows = np.bincount(self.true, minlength=len(self.candidates))
        else:
            n_rows = self.counts.sum(axis=1)
        return self.candidates[n_rows > 0]

    def matrix_among(self, classes: Array) -> Array:
        """Return the confusion matrix of just these classes, which need not occur."""
        # All other classes go to an extra row and column, which are dropped at the end.
        _check_fits(len(classes))
        size = len(classes) + 1
        positions = positions_in(classes, self.candidates)
        positions[positions < 0] = size - 1

        if self.counts is None:
            true = positions[self.true]
            predicted = positions[self.predicted]
            matrix = _count(true, predicted, self.weights, 0, (size, size))
        else:
            of_candidates = self._matrix_of_candidates()
            matrix = np.zeros((size, size), of_candidates.dtype)
            matrix[np.ix_(positions, positions)] = of_candidates
        return matrix[:-1, :-1].copy()

    def outcomes(self) -> tuple[Array, Outcomes]:
        """Return the classes that occur, and each one's counts against the rest."""
        if self.counts is None:
            # Do without the square matrix: count each class's wrong and right rows.
            is_right = self.true == self.predicted
            shape = (len(self.candidates), 2)
            by_true = _count(self.true, is_right, self.weights, 0, shape)
            by_predicted = _count(self.predicted, is_right, self.weights, 0, shape)
            return self.candidates, Outcomes(
                tp=by_true[:, 1], fp=by_predicted[:, 0], fn=by_true[:, 0], total=by_true.sum()
            )

        classes, matrix = self.matrix()
        tp = matrix.diagonal().copy()
        mistakes = matrix - np.diag(tp)
        return classes, Outcomes(tp, mistakes.sum(axis=0), mistakes.sum(axis=1), matrix.sum())


class IndicatorPairs(NamedTuple):
    """True and predicted boolean matrices, both dense or both sparse, and the rows' weights."""

    true: Any
    predicted: Any
    weights: Array | None

    def outcomes(self, columns: Array | None = None, *, by_row: bool = False) -> Outcomes:
        """Return the counts of each column, or of each row. `columns` selects some columns."""
        true = self.true
        predicted = self.predicted
        if columns is not None:
            true = true[:, columns]
            predicted = predicted[:, columns]
        n_rows, n_columns = true.shape

        is_tp = true.multiply(predicted) if is_sparse(true) else true & predicted
        if by_row:
            total = n_columns if self.weights is None else n_columns * self.weights
            add_up = self._row_totals
        else:
            total = n_rows if self.weights is None else self.weights.sum()
            add_up = self._column_totals
        tp = add_up(is_tp)
        if self.weights is None:
            return Outcomes(tp, add_up(predicted) - tp, add_up(true) - tp, total)

        # Differences of weights would round. Comparisons keep a sparse matrix sparse.
        return Outcomes(tp, add_up(predicted > true), add_up(true > predicted), total)

    def _row_totals(self, marks: Any) -> Array:
        totals = np.asarray(marks.sum(axis=1), np.int64).ravel()
        if self.weights is None:
            return totals
        return totals * self.weights

    def _column_totals(self, marks: Any) -> Array:
        if self.weights is not None:
            return marks.T @ self.weights
        if is_sparse(marks) or marks.size < _MOST_BANDS**2 or not marks.flags.c_contiguous:
            return np.asarray(marks.sum(axis=0), np.int64).ravel()

        # NumPy is slow to add up short rows, so long bands of rows are added first.
        n_rows, n_columns = marks.shape
        n_banded = n_rows - n_rows % _MOST_BANDS
        bands = marks[:n_banded].view(np.uint8).reshape(_MOST_BANDS, -1)
        sums = bands.sum(axis=0, dtype=np.uint8).reshape(-1, n_columns)
        return sums.sum(axis=0, dtype=np.int64) + marks[n_banded:].sum(axis=0)


def label_pairs(true: Array, predicted: Array, weights: Array | None) -> LabelPairs:
    """Give validated labels integer codes, and count them if there are few classes."""
    # Integers that lie close together are their own codes.
    if _fits_int64(true) and _fits_int64(predicted):
        low, counts = _count_if_close(true, predicted)
        if counts is not None:
            candidates = np.arange(len(counts)) + low
            return LabelPairs(true, predicted, weights, low, candidates, counts)

    # Otherwise a label's code is its position among the classes of both sides.
    true_classes, true_codes = encode(true)
    predicted_classes, predicted_codes = encode(predicted)
    classes = np.array(sorted({*true_classes.tolist(), *predicted_classes.tolist()}), object)
    if len(true_classes) < len(classes):
        true_codes = positions_in(classes, true_classes)[true_codes]
    if len(predicted_classes) < len(classes):
        predicted_codes = positions_in(classes, predicted_classes)[predicted_codes]

    counts = None
    if len(classes) <= _tuning.FEW_CLASSES:
        _, counts = _count_if_close(true_codes, predicted_codes)
    return LabelPairs(true_codes, predicted_codes, weights, 0, classes, counts)


def _check_fits(n_classes: int) -> None:
    if n_classes > MOST_CLASSES:
        raise ValueError(
            f"There are {n_classes:,} classes, and a confusion matrix may have {MOST_CLASSES:,}. "
            "If these are ids or scores, pass labels. For each class's own counts, use "
            "multilabel_confusion_matrix."
        )


def _fits_int64(labels: Array) -> bool:
    kind = labels.dtype.kind
    return kind in "bi" or (kind == "u" and labels.itemsize < 8)


def _count_if_close(true: Array, predicted: Array) -> tuple[int, Array | None]:
    """Return the lowest label, and the unweighted matrix of all integers from it to the highest.

    The matrix is None if those are too many.
    """
    low, high, n_odd_true, n_odd_predicted, n_odd_both = _survey(true, predicted)
    size = high - low + 1
    if size > _tuning.FEW_CLASSES:
        return low, None
    if size != 2:
        return low, _count(true, predicted, None, low, (size, size))

    # One of the two labels is odd and the other even, so the survey has already counted them.
    n_only_true = n_odd_true - n_odd_both
    n_only_predicted = n_odd_predicted - n_odd_both
    n_neither = len(true) - n_odd_both - n_only_true - n_only_predicted
    cells = [n_neither, n_only_predicted, n_only_true, n_odd_both]
    if low % 2 == 1:
        cells.reverse()
    return low, np.array(cells).reshape(2, 2)


def _survey(true: Array, predicted: Array) -> tuple[int, int, int, int, int]:
    """Return the result of the kernel `survey` for all rows.

    The kernels read only int64. Other labels are converted a block at a time, within the cache.
    """
    if len(true) <= _tuning.PAIR_BLOCK_ROWS:
        return kernels.pairs.survey(as_int64(true), as_int64(predicted))

    def survey_block(rows: slice) -> tuple[int, int, int, int, int]:
        return kernels.pairs.survey(as_int64(true[rows]), as_int64(predicted[rows]))

    parts = blocks(0, len(true), _tuning.PAIR_BLOCK_ROWS)
    surveys = run_tasks(survey_block, parts, threads_for(len(true)))
    lows, highs, odd_true, odd_predicted, odd_both = zip(*surveys, strict=True)
    return min(lows), max(highs), sum(odd_true), sum(odd_predicted), sum(odd_both)


def _count(
    true: Array, predicted: Array, weights: Array | None, low: int, shape: tuple[int, int]
) -> Array:
    """Return a matrix to which each row has added its weight at `[true - low, predicted - low]`."""
    n_columns = shape[1]
    n_cells = shape[0] * n_columns

    def count_block(rows: slice) -> Array:
        # The kernel needs a spare cell, for labels that are out of range.
        if weights is None:
            block_weights = None
            cells = np.zeros(n_cells + 1, np.int64)
        else:
            block_weights = weights[rows]
            cells = np.zeros(n_cells + 1, np.float64)
        kernels.pairs.count_pairs(
            as_int64(true[rows]), as_int64(predicted[rows]), block_weights, low, n_columns, cells
        )
        return cells

    # The blocks depend on the data alone, so weights add up alike on any number of threads.
    block_rows = max(_tuning.PAIR_BLOCK_ROWS, _LEAST_ROWS_PER_CELL * n_cells)
    parts = blocks(0, len(true), block_rows)
    cells, *later_blocks = run_tasks(count_block, parts, threads_for(len(true)))
    for block_cells in later_blocks:
        cells += block_cells

    if cells[-1]:
        raise RuntimeError("y_true or y_pred changed while it was being counted. Pass a copy.")
    return cells[:-1].reshape(shape)
