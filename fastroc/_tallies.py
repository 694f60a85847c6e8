"""From rows in buckets to a table of counts, or straight to an area without the table."""

import math
from typing import Any, NamedTuple

import numpy as np

from ._areas import Area, Part, PrecisionArea, Ranks, RocArea, auc_of_ranks
from ._kernels import keys, ranks, sort, tally
from ._kernels.compiling import Array, kernel_dtype
from ._ordering import Buckets, Chunk
from ._threads import run_tasks


class Table(NamedTuple):
    """Distinct scores, descending, with the positives and negatives that score at least each."""

    thresholds: Array
    tp: Array
    fp: Array

    def is_well_shaped(self) -> bool:
        """Kernels trust this much, and would read out of bounds without it."""
        return (
            all(isinstance(column, np.ndarray) and column.shape == (len(self.tp),) for column in self)
            and self.thresholds.dtype.kind in "biuf"
            and self.tp.dtype == self.fp.dtype in (np.int64, np.float64)
        )

    @property
    def positives(self) -> Any:
        return self.tp[-1].item() if len(self.tp) else 0

    @property
    def negatives(self) -> Any:
        return self.fp[-1].item() if len(self.fp) else 0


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


class Stretch(NamedTuple):
    """A sorted chunk, its weights, its rows in the table, and the counts above them."""

    chunk: Chunk
    weights: Array | None
    start: int
    stop: int
    before: Array


def sort_into_stretches(buckets: Buckets, *, keep_scores: bool, weighted: bool = True) -> tuple[list[Stretch], Array]:
    """Sort every chunk. Returns those that hold any weight, and the total positives and negatives.

    A payload is taken for the weights unless `weighted` is false.
    """

    def summarise(chunk: Chunk) -> tuple[int, Any, Any]:
        return tally.summarise(chunk.sorted(keep_scores=keep_scores).items, chunk.payload if weighted else None)

    summaries = run_tasks(summarise, buckets.chunks, buckets.threads)
    running = np.array([(0, 0)] + [(tp, fp) for _, tp, fp in summaries]).cumsum(axis=0)
    stretches, start = [], 0
    for chunk, (size, _, _), before in zip(buckets.chunks, summaries, running, strict=False):
        if size:
            stretches.append(Stretch(chunk, chunk.payload if weighted else None, start, start + size, before))
        start += size
    return stretches, running[-1]


def _rank(chunk: Chunk) -> Ranks:
    """Buckets too long for the network alone often have few possible keys, and then need no sort."""
    if sort.LEAF * (len(chunk.bounds) - 1) < len(chunk.items) < 2**31:
        ranked = ranks.rank_dense(chunk.items, chunk.bounds, np.empty(1 << ranks.DENSE_BITS, np.uint32))
        if ranked[0] >= 0:
            return len(chunk.items), ranked
    return len(chunk.items), ranks.rank_sorted(chunk.sorted(keep_scores=False).items)


class HostRows(NamedTuple):
    """Checked rows in main memory, with their weights as the buckets' payload. An undefined area is nan."""

    buckets: Buckets
    scale: Scale

    def table(self) -> Table:
        stretches, total = sort_into_stretches(self.buckets, keep_scores=True)
        size = stretches[-1].stop if stretches else 0
        thresholds, tp, fp = (np.empty(size, dtype) for dtype in (self.scale.ordered, total.dtype, total.dtype))
        # Weights add up in one sequence, to round as scikit-learn's do: which points a curve drops depends on it.
        in_turn = total.dtype.kind == "f"

        def fill(stretch: Stretch) -> None:
            chunk, rows = stretch.chunk, slice(stretch.start, stretch.stop)
            distinct = np.empty(stretch.stop - stretch.start, chunk.items.dtype)
            before = np.array((tp[rows.start - 1], fp[rows.start - 1])) if in_turn and rows.start else stretch.before
            tally.tabulate(chunk.items, stretch.weights, before, distinct, tp[rows], fp[rows])
            keys.unpack(distinct, chunk.lower, thresholds[rows])

        run_tasks(fill, stretches, 1 if in_turn else self.buckets.threads)
        return Table(self.scale.restore(thresholds), tp, fp)

    def roc_auc(self, max_fpr: float) -> float:
        if max_fpr == 1 and self.buckets.chunks[0].payload is None:
            return auc_of_ranks(run_tasks(_rank, self.buckets.chunks, self.buckets.threads))
        stretches, total = sort_into_stretches(self.buckets, keep_scores=False)
        return self._fold(RocArea(total, max_fpr), stretches) if total.all() else math.nan

    def average_precision(self) -> float:
        stretches, total = sort_into_stretches(self.buckets, keep_scores=False)
        return self._fold(PrecisionArea(total), stretches) if total[0] else math.nan

    def _fold(self, area: Area, stretches: list[Stretch]) -> float:
        """Each stretch of the table exists only for as long as it takes to sum it."""

        def part(stretch: Stretch) -> Part:
            # Counting from zero keeps the counts in 32 bits, which AVX2 can turn into floats in vectors.
            dtype = np.int32 if stretch.weights is None and len(stretch.chunk.items) < 2**31 else area.total.dtype
            tp, fp = np.empty((2, stretch.stop - stretch.start), dtype)
            tally.tabulate(stretch.chunk.items, stretch.weights, np.zeros(2, dtype), None, tp, fp)
            return area.part(tp, fp, stretch.before)

        return area.finish(run_tasks(part, stretches, self.buckets.threads))
