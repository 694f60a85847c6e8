"""From rows in buckets to a table of counts, or straight to an area without the table."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from ._areas import Area, Part, PrecisionArea, RocArea, auc_of_wins
from ._kernels import keys, tally
from ._kernels.compiling import Array, kernel_dtype
from ._ordering import Buckets, Chunk
from ._threads import run_tasks
from ._warnings import lacks_class


class Table(NamedTuple):
    """Distinct scores, descending, with the positives and negatives that score at least each."""

    thresholds: Array
    tp: Array
    fp: Array


class Scale(NamedTuple):
    """How to get from the scores that kernels ordered back to the caller's."""

    ordered: np.dtype[Any]
    original: np.dtype[Any]
    levels: Array | None

    def restore(self, ordered: Array) -> Array:
        return ordered.astype(self.original, copy=False) if self.levels is None else self.levels[ordered]


def orderable(scores: Array) -> tuple[Array, Scale]:
    """Finite scores as kernels can order them. Extended precision has no key, so its ranks stand in."""
    dtype = scores.dtype
    if dtype.char == "g":
        levels, ranks = np.unique(scores, return_inverse=True)
        return ranks.reshape(scores.shape), Scale(ranks.dtype, dtype, levels)
    if dtype.kind == "b":
        scores = scores.astype(np.uint8)
    return scores, Scale(kernel_dtype(scores.dtype), dtype if dtype.isnative else dtype.newbyteorder("="), None)


class _Stretch(NamedTuple):
    """A sorted chunk, its rows in the table, and the counts above them."""

    chunk: Chunk
    start: int
    stop: int
    before: Array


def _sort(buckets: Buckets) -> tuple[list[_Stretch], Array]:
    """Sort every chunk. Returns those that hold any weight, and the total positives and negatives."""
    sizes, tp, fp = zip(*buckets.sort_then(lambda chunk: tally.summarise(chunk.items, chunk.payload)), strict=True)
    running = np.array([*zip(itertools.accumulate(tp, initial=0), itertools.accumulate(fp, initial=0), strict=True)])
    stops = itertools.accumulate(sizes)
    rows = zip(buckets.chunks, sizes, stops, running, strict=False)
    return [_Stretch(chunk, stop - size, stop, before) for chunk, size, stop, before in rows if size], running[-1]


class HostRows(NamedTuple):
    """Checked rows in main memory, with their weights as the buckets' payload."""

    buckets: Buckets
    scale: Scale

    def table(self) -> Table:
        stretches, total = _sort(self.buckets)
        size = stretches[-1].stop if stretches else 0
        thresholds, tp, fp = (np.empty(size, dtype) for dtype in (self.scale.ordered, total.dtype, total.dtype))

        def fill(stretch: _Stretch) -> None:
            chunk, rows = stretch.chunk, slice(stretch.start, stretch.stop)
            distinct = np.empty(stretch.stop - stretch.start, chunk.items.dtype)
            tally.tabulate(chunk.items, chunk.payload, stretch.before, distinct, tp[rows], fp[rows])
            keys.unpack(distinct, chunk.lower, thresholds[rows])

        run_tasks(fill, stretches, self.buckets.threads)
        return Table(self.scale.restore(thresholds), tp, fp)

    def roc_auc(self, max_fpr: float) -> float:
        if max_fpr == 1 and self.buckets.chunks[0].payload is None:
            return self._roc_auc_by_ranks()
        stretches, total = _sort(self.buckets)
        return math.nan if lacks_class("ROC AUC", *total) else self._fold(RocArea(total, max_fpr), stretches)

    def average_precision(self) -> float:
        stretches, total = _sort(self.buckets)
        return math.nan if lacks_class("Average precision", total[0]) else self._fold(PrecisionArea(total), stretches)

    def _roc_auc_by_ranks(self) -> float:
        """Mann and Whitney's count: a positive's position, less the positives above it, is the pairs it loses."""
        rows = positives = twice_ranks = 0
        sums = self.buckets.sort_then(lambda chunk: tally.sum_midranks(chunk.items))
        for chunk, (count, (high, low)) in zip(self.buckets.chunks, sums, strict=True):
            twice_ranks += (high << 64) + low + 2 * rows * count
            rows, positives = rows + len(chunk.items), positives + count
        negatives = rows - positives
        if lacks_class("ROC AUC", positives, negatives):
            return math.nan
        twice_losses = twice_ranks - positives * (positives - 1)
        return auc_of_wins(2 * positives * negatives - twice_losses, positives, negatives)

    def _fold(self, area: Area, stretches: list[_Stretch]) -> float:
        """Each stretch of the table exists only for as long as it takes to sum it."""

        def part(stretch: _Stretch) -> Part:
            tp, fp = np.empty((2, stretch.stop - stretch.start), area.total.dtype)
            tally.tabulate(stretch.chunk.items, stretch.chunk.payload, stretch.before, None, tp, fp)
            return area.part(tp, fp, stretch.before)

        return area.finish(run_tasks(part, stretches, self.buckets.threads))
