"""Many binary problems at once: short ones share a kernel call and a thread, and long ones get all threads."""

import itertools
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from ._binary import order_checked
from ._kernels import keys, segments
from ._kernels.areas import ROC_AUC
from ._kernels.compiling import Array, kernel_dtype, readable
from ._kernels.machine import slice_of
from ._tallies import HostRows, Table, orderable
from ._threads import blocks, run_tasks, threads_for

LONG = 200_000
BATCH_ROWS = 1 << 15

_Result = TypeVar("_Result")


class Segments(NamedTuple):
    """Checked rows, one segment after another. `offsets` has each segment's first row, and then the end."""

    positive: Array
    scores: Array
    weights: Array | None
    offsets: Array

    def tables(self) -> list[Table]:
        def short(joined: Table, ends: Array) -> list[Table]:
            cuts = itertools.pairwise([0, *ends.tolist()])
            return [Table(*(column[start:stop].copy() for column in joined)) for start, stop in cuts]

        return [table for tables in self._map(short, lambda rows: [rows.table()]) for table in tables]

    def measure(self, metric: int, max_fpr: float = 1.0) -> Array:
        """ROC AUC or average precision of each segment, and nan where it is undefined."""

        def short(joined: Table, ends: Array) -> Array:
            values = np.empty(len(ends))
            segments.measure_tables(joined.tp, joined.fp, ends, metric, max_fpr, values)
            return values

        def long(rows: HostRows) -> Array:
            return np.array([rows.roc_auc(max_fpr) if metric == ROC_AUC else rows.average_precision()])

        return np.concatenate(self._map(short, long))

    def sizes(self, *, only_positives: bool) -> Array:
        """The rows, or their weight, in each segment. None may be empty."""
        if self.weights is None and not only_positives:
            return np.diff(self.offsets)
        counted = self.positive if only_positives else True
        return np.add.reduceat(counted if self.weights is None else counted * self.weights, self.offsets[:-1])

    def _map(self, short: Callable[[Table, Array], _Result], long: Callable[[HostRows], _Result]) -> list[_Result]:
        is_long = np.diff(self.offsets) >= LONG
        cuts = np.diff(self.offsets // BATCH_ROWS).astype(bool) | is_long | np.append(is_long[1:], True)
        batches = list(itertools.pairwise([0, *(np.flatnonzero(cuts) + 1).tolist()]))
        shorts = [batch for batch in batches if not is_long[batch[0]]]
        threads = threads_for(len(self.scores))
        results = iter(run_tasks(lambda batch: short(*self._part(*batch)._tabulate()), shorts, threads))
        return [
            long(order_checked(*self._part(first, last)[:3])) if is_long[first] else next(results)
            for first, last in batches
        ]

    def _part(self, first: int, last: int) -> "Segments":
        offsets = self.offsets[first : last + 1]
        positive, scores, weights = (slice_of(column, offsets[0], offsets[-1]) for column in self[:3])
        return Segments(positive, scores, weights, offsets - offsets[0])

    def _tabulate(self) -> tuple[Table, Array]:
        scores, scale = orderable(self.scores)
        rows, longest = len(scores), np.diff(self.offsets).max()
        scratch = np.empty(longest, keys.key_dtype(scale.ordered)), None if self.weights is None else np.empty(longest)
        tp, fp = np.empty((2, rows), np.int64 if self.weights is None else np.float64)
        thresholds, ends = np.empty(rows, scale.ordered), np.empty(len(self.offsets) - 1, np.int64)
        columns = readable(self.positive), readable(scores), self.weights
        segments.tabulate_segments(*columns, self.offsets, *scratch, thresholds, tp, fp, ends)
        return Table(scale.restore(thresholds[: ends[-1]]), tp, fp), ends


def of_rows(positive: Array, scores: Array, weights: Array | None = None, keep: Array | None = None) -> Segments:
    """A segment for each row of two matrices, with a weight for each column, and only the entries in `keep`."""
    count, length = scores.shape
    tiled = None if weights is None else np.tile(weights, count)
    if keep is None:
        return Segments(positive.ravel(), scores.ravel(), tiled, np.arange(count + 1) * length)
    offsets = np.concatenate(([0], np.cumsum(keep.sum(axis=1))))
    return Segments(positive[keep], scores[keep], None if tiled is None else tiled[keep.ravel()], offsets)


def transposed(matrix: Array) -> Array:
    """The transpose in C order. It is copied in bands that stay in cache, as NumPy's own copy is not."""
    if matrix.flags.f_contiguous:
        return matrix.T
    result = np.empty(matrix.shape[::-1], matrix.dtype)
    bands = blocks(0, len(matrix), max(256, (1 << 16) // matrix.shape[1]))
    run_tasks(lambda band: np.copyto(result[:, band], matrix[band].T), bands, threads_for(matrix.size))
    return result


def of_groups(codes: Array, positive: Array, scores: Array, weights: Array | None) -> Segments:
    """A segment for each code. The scores' values are kept only as far as their order goes."""
    offsets = np.concatenate(([0], np.cumsum(np.bincount(codes))))

    def gather(column: Array) -> Array:
        gathered = np.empty(len(column), kernel_dtype(column.dtype))
        segments.gather_groups(codes, readable(column), offsets.copy(), gathered)
        return gathered

    columns = [positive, orderable(scores)[0], *([] if weights is None else [weights])]
    gathered = run_tasks(gather, columns, threads_for(len(codes)))
    return Segments(gathered[0], gathered[1], None if weights is None else gathered[2], offsets)
