"""Deal many rows into buckets, and group those into chunks that one thread sorts at a time."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from ... import _kernels, _tuning
from ..._kernels.dtypes import key_dtype, readable
from ..._kernels.formulas import LAST
from ..._tables.table import Totals
from ..._threads import blocks, even_slices, run_tasks, threads_for
from ..._types import Array
from ..rows import Rows, Unclean
from . import grid
from .sorting import NO_PAYLOAD, Sorted, as_bits, scratch_for, sorted_whole, split_and_sort


class Buckets(NamedTuple):
    """Rows in buckets of descending, disjoint score ranges. A chunk is a slice of the buckets.

    If it `carries` a payload, `items` has two words for each row: the item, and then its value. `blocks` has the start
    and the size of each piece of it. For each bucket, `firsts` has its first block, and `bounds` the rows before it.
    `upper` rows lie above the line.
    """

    items: Array
    carries: bool
    blocks: Array
    firsts: Array
    bounds: Array
    sizes: list[int]
    upper: int
    totals: Totals
    weight_totals: Totals
    threads: int

    def chunks(self) -> list[slice]:
        """The cuts depend on the data alone, not on the threads. A bucket that spans two of them is left alone."""
        rows = self.bounds.item(-1)
        count = min(2 * -(-rows // (2 * _tuning.CHUNK_ROWS)), _tuning.MOST_CHUNKS)
        cuts = self.bounds.searchsorted([rows * number // count for number in range(count + 1)]).tolist()
        cuts += [cut - 1 for cut, following in itertools.pairwise(cuts) if 0 < cut == following]
        return list(itertools.starmap(slice, itertools.pairwise(sorted(set(cuts)))))

    def sorted(self, chunk: slice, keep_scores: bool) -> Sorted:
        firsts, bounds = self.firsts[chunk.start : chunk.stop + 1], self.bounds[chunk.start : chunk.stop + 1]
        start, size, longest = bounds.item(0), bounds.item(-1) - bounds.item(0), max(self.sizes[chunk])
        items, marks = np.empty(size, self.items.dtype), np.empty(size, np.uint8)
        payload = np.empty(size) if self.carries else NO_PAYLOAD
        if longest <= _tuning.LEAF:
            given = self.items.view(np.uint8), self.blocks, firsts, bounds, items.itemsize, keep_scores
            distinct = _kernels.sort.sort_ranges(*given, scratch_for(longest), items.view(np.uint8), payload, marks)
        elif size == longest and not self.carries and self._mark_tie(firsts, items, marks):
            distinct = 1
        else:
            self._gather(firsts[0], firsts[-1], items, payload)
            distinct = split_and_sort(items, payload, bounds - start, longest, keep_scores, marks)
        return Sorted(items, payload, marks, np.array((0, min(max(self.upper - start, 0), size), size)), distinct)

    def _gather(self, first: int, stop: int, items: Array, payload: Array) -> int:
        record = items.itemsize + 8 * self.carries
        return _kernels.blocks.gather(
            self.items.view(np.uint8), record, self.blocks, first, stop, items.view(np.uint8), payload
        )

    def _mark_tie(self, firsts: Array, items: Array, marks: Array) -> bool:
        """Mark a bucket if it is one tie. That may be most of the input, so it is read in parts, not copied whole."""
        row, tied = 0, self.items[self.blocks[2 * firsts[0]]] | 1
        for part in blocks(firsts[0], firsts[1], _tuning.CHUNK_ROWS // _tuning.DEAL_BLOCK + 1):
            rows = items[: self._gather(part.start, part.stop, items, NO_PAYLOAD)]
            marks[row : row + len(rows)], row = rows, row + len(rows)
            if rows.max() > tied or rows.min() < tied - 1:
                return False
        marks &= 1
        items[-1], marks[-1] = tied, marks[-1] | LAST
        return True


def _plan(scores: Array) -> grid.Grid:
    samples = min(len(scores) // _tuning.BUCKET_ROWS + 1, _tuning.MOST_BUCKETS) * _tuning.SAMPLES_PER_BUCKET
    scores = scores[:: len(scores) // samples | 1]
    sample = sorted_whole(Rows(np.zeros(len(scores), bool), scores), keep_scores=True)
    keys, upper = sample.items >> 1, sample.sides.item(1)
    keys[upper:] |= 1 << 8 * keys.itemsize - 1
    return grid.lay([keys[:upper], keys[upper:]])


def into_buckets(rows: Rows) -> Buckets:
    """Copy the rows into buckets, with their weights as the payload."""
    (rulers, bucket_of, first_lower), size, block = _plan(rows.scores), len(rows.scores), _tuning.DEAL_BLOCK
    count, threads, carries = bucket_of.item(-1) + 1, threads_for(size), rows.weights is not None
    # Calls cover the same rows on any number of threads, so that the weights add up to the same bits.
    calls = even_slices(size, 2 * -(-size // (2 * _tuning.CALL_ROWS)))
    slices = [calls[each] for each in even_slices(len(calls), min(threads, len(calls)))]
    # Each slice has a first block for each bucket, and then enough free ones for its rows and each call's padding.
    starts = [0, *itertools.accumulate(count + (each[-1].stop - each[0].start) // block + len(each) for each in slices)]
    heads = np.array(
        [np.arange(start * block, (start + count + 1) * block, block, dtype=np.uint64) for start in starts[:-1]]
    )
    cursors, following = [each.copy() for each in heads], np.empty(starts[-1], np.uint64)
    items = np.empty(0 if carries else starts[-1] * block, key_dtype(rows.scores.dtype))
    records = np.empty(2 * starts[-1] * block if carries else 0, np.uint64)

    def deal(part: int) -> list[list[float]]:
        sums = []
        for labels, scores, weights in map(rows.cut, slices[part]):
            given = *as_bits(labels), readable(scores), NO_PAYLOAD if weights is None else weights
            clean, *each = _kernels.deal.deal(*given, rulers, bucket_of, cursors[part], following, items, records)
            if not clean:
                raise Unclean
            sums.append(list(each))
        return sums

    ones, positive_weights, negative_weights = zip(
        *itertools.chain(*run_tasks(deal, range(len(slices)), threads)), strict=True
    )
    pieces, (firsts, bounds) = np.empty(2 * len(following), np.int64), np.empty((2, count + 1), np.int64)
    filled, upper = _kernels.blocks.list_blocks(
        heads, np.array(cursors), following, first_lower, pieces, firsts, bounds
    )
    pieces, firsts, bounds = pieces[: 2 * firsts[filled]], firsts[: filled + 1], bounds[: filled + 1]
    totals = Totals(sum(ones), size - sum(ones)), Totals(math.fsum(positive_weights), math.fsum(negative_weights))
    sizes = (bounds[1:] - bounds[:-1]).tolist()
    return Buckets(records if carries else items, carries, pieces, firsts, bounds, sizes, upper, *totals, threads)
