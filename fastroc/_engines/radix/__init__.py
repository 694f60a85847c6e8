"""From rows in buckets to a table of counts, or straight to an area without the table."""

import math
from typing import Any, NamedTuple

import numpy as np

from ... import _kernels
from ..._kernels.dtypes import key_dtype, orderable, readable
from ..._tables.areas import PAIR_AREA, Area
from ..._tables.table import Table, Tables, Totals
from ..._threads import run_tasks
from ..._types import Array
from ..rows import Rows, Unclean
from .buckets import Buckets, Chunk, into_buckets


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
        return _kernels.tally.summarise(
            chunk.sorted(keep_scores=keep_scores).items, chunk.payload if weighted else None
        )

    summaries = run_tasks(summarise, buckets.chunks, buckets.threads)
    running = np.array([(0, 0)] + [(tp, fp) for _, tp, fp in summaries]).cumsum(axis=0)
    stretches, start = [], 0
    for chunk, (size, _, _), before in zip(buckets.chunks, summaries, running, strict=False):
        if size:
            stretches.append(Stretch(chunk, chunk.payload if weighted else None, start, start + size, before))
        start += size
    return stretches, running[-1]


def _rank(chunk: Chunk) -> Any:
    """Buckets too long for the network alone often have few possible keys, and then need no sort."""
    if _kernels.sort.LEAF * (len(chunk.bounds) - 1) < len(chunk.items) < 2**31:
        ranked = _kernels.ranks.rank_dense(
            chunk.items, chunk.bounds, np.empty(1 << _kernels.ranks.DENSE_BITS, np.uint32)
        )
        if ranked[0] >= 0:
            return len(chunk.items), ranked
    return len(chunk.items), _kernels.ranks.rank_sorted(chunk.sorted(keep_scores=False).items)


def _buckets(rows: Rows, payload: Array | None) -> Buckets:
    if (buckets := into_buckets(rows.labels, orderable(rows.scores)[0], payload)) is None:
        raise Unclean
    return buckets


def table(rows: Rows) -> Table:
    buckets, scale = _buckets(rows, rows.weights), orderable(rows.scores)[1]
    stretches, total = sort_into_stretches(buckets, keep_scores=True)
    size = stretches[-1].stop if stretches else 0
    thresholds, tp, fp = (np.empty(size, dtype) for dtype in (scale.ordered, total.dtype, total.dtype))
    # Weights add up in one sequence, to round as scikit-learn's do: which points a curve drops depends on it.
    in_turn = total.dtype.kind == "f"

    def fill(stretch: Stretch) -> None:
        chunk, rows = stretch.chunk, slice(stretch.start, stretch.stop)
        distinct = np.empty(stretch.stop - stretch.start, chunk.items.dtype)
        before = np.array((tp[rows.start - 1], fp[rows.start - 1])) if in_turn and rows.start else stretch.before
        _kernels.tally.tabulate(chunk.items, stretch.weights, before, distinct, tp[rows], fp[rows])
        _kernels.keys.unpack(distinct, chunk.lower, thresholds[rows])

    run_tasks(fill, stretches, 1 if in_turn else buckets.threads)
    return Table(scale.restore(thresholds), tp, fp)


def area(rows: Rows, area: Area) -> float:
    buckets = _buckets(rows, rows.weights)
    if area is PAIR_AREA:
        seen = positives = twice_ranks = 0
        for size, (count, (high, low)) in run_tasks(_rank, buckets.chunks, buckets.threads):
            twice_ranks += (high << 64) + low + 2 * seen * count
            seen, positives = seen + size, positives + count
        totals = Totals(positives, seen - positives)
        wins = 2 * positives * (seen - positives) - twice_ranks + positives * (positives - 1)
        return area.finish(wins, totals) if area.is_defined(*totals) else math.nan
    stretches, total = sort_into_stretches(buckets, keep_scores=False)
    totals = Totals(*total.tolist())

    def part(stretch: Stretch) -> int:
        dtype = np.int32 if stretch.weights is None and len(stretch.chunk.items) < 2**31 else total.dtype
        tp, fp = np.empty((2, stretch.stop - stretch.start), dtype)
        _kernels.tally.tabulate(stretch.chunk.items, stretch.weights, np.zeros(2, dtype), None, tp, fp)
        return area.compiled_sum(tp, fp, Totals(*stretch.before.tolist()), totals)

    return (
        area.finish(sum(run_tasks(part, stretches, buckets.threads)), totals) if area.is_defined(*totals) else math.nan
    )


def tables(rows: Rows, offsets: Array) -> Tables:
    scores, scale = orderable(rows.scores)
    size, longest = len(scores), np.diff(offsets).max()
    scratch = np.empty(longest, key_dtype(scale.ordered)), None if rows.weights is None else np.empty(longest)
    tp, fp = np.empty((2, size), np.int64 if rows.weights is None else np.float64)
    thresholds, ends = np.empty(size, scale.ordered), np.zeros(len(offsets), np.int64)
    columns = readable(rows.labels), readable(scores), rows.weights
    _kernels.segments.tabulate_segments(*columns, offsets, *scratch, thresholds, tp, fp, ends[1:])
    return Tables(scale.restore(thresholds[: ends[-1]]), tp[: ends[-1]], fp[: ends[-1]], ends)


def _numbered(rows: Rows) -> Buckets:
    return _buckets(rows, np.arange(len(rows.scores), dtype=np.uint32 if len(rows.scores) < 2**31 else np.int64))


def placements(rows: Rows) -> Array:
    buckets = _numbered(rows)
    stretches, total = sort_into_stretches(buckets, keep_scores=False, weighted=False)
    placements = np.empty(len(rows.scores), np.int32 if len(rows.scores) < 2**30 else np.int64)

    def place(each: Stretch) -> None:
        _kernels.tally.find_placements(each.chunk.items, each.chunk.payload, each.before, total[1], placements)

    run_tasks(place, stretches, buckets.threads)
    return placements


def order(rows: Rows) -> tuple[Array, Array]:
    order = np.concatenate([chunk.sorted(keep_scores=False).payload for chunk in _numbered(rows).chunks])
    ordered = rows.scores[order]
    return order, np.append(ordered[1:] != ordered[:-1], True)
