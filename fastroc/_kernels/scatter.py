"""The first radix pass: deal rows into buckets of disjoint score ranges, each small enough to sort in cache.

Keys are cut into a few thousand cells. One pass counts the rows of each cell, neighbouring cells
are grouped into buckets of about equal size, and a second pass writes each row to its bucket. Both passes work on
a batch at a time, so that the arithmetic runs in vectors and only the memory accesses are scalar.

A *ruler* is (first key, last key, log2 of a step), and measures how many steps a key lies past its first, stopping
at its last. A key's cell is the sum of what all rulers measure, plus 1 below the line, so cells ascend with keys.
"""

import numpy as np

from .compiling import In, MaybeIn, MaybeOut, Out, kernel
from .keys import is_clean, is_lower, item_of, key_of
from .machine import prefetch, shift_right, stack_array

_BATCH = 64
_AHEAD = 256  # Input is requested this many rows early, so that it arrives while the scalar loops run.


@kernel
def count_cells(scores: In, rulers: In, cells: Out, counts: Out) -> None:
    """Write each row's cell to `cells`, and add up the rows of each cell in `counts`."""
    word, sums = rulers.dtype.type, stack_array(_BATCH, rulers.dtype)
    for start in range(0, len(scores), _BATCH):
        batch, batch_cells = scores[start : start + _BATCH], cells[start : start + _BATCH]
        for row in range(start + _AHEAD, start + _AHEAD + _BATCH, 8):
            prefetch(scores, row)
        for ruler in range(len(rulers)):
            first, last, shift = rulers[ruler, 0], rulers[ruler, 1], rulers[ruler, 2]
            for i in range(len(batch)):
                key = key_of(batch[i])
                steps = shift_right(word(min(max(key, first), last) - first), shift)
                sums[i] = steps + (sums[i] if ruler else word(is_lower(key)))
        for i in range(len(batch)):
            batch_cells[i] = sums[i]
        for i in range(len(batch)):
            counts[sums[i]] += 1


@kernel
def plan_buckets(
    counts: In, upper_cells: int, target: int, bucket_of: Out, cursors: Out, bounds: Out
) -> tuple[int, int]:
    """Group cells into buckets of at most `target` rows, or of one fuller cell.

    `counts` and `cursors` have a row for each slice of the input. Within a bucket the slices follow one another,
    so the order of its rows does not depend on how the input was sliced. Returns the number of buckets, and of
    rows above the line.
    """
    slices, cells = counts.shape
    bucket = size = upper = 0
    for cell in range(cells):
        rows = 0
        for part in range(slices):
            rows += counts[part, cell]
        if size > 0 and (cell == upper_cells or (rows > 0 and size + rows > target)):
            bucket += 1
            size = 0
        size += rows
        upper += rows * (cell < upper_cells)
        bucket_of[cell] = bucket
        for part in range(slices):
            cursors[part, bucket] += counts[part, cell]
    place = 0
    for each in range(bucket + 1):
        for part in range(slices):
            rows = cursors[part, each]
            cursors[part, each] = place
            place += rows
        bounds[each + 1] = place
    return bucket + 1, upper


@kernel
def scatter(
    labels: In, scores: In, source: MaybeIn, cells: In, bucket_of: In, cursors: Out, items: Out, payload: MaybeOut
) -> bool:
    """Write each row at its bucket's cursor, and return whether all labels were 0 or 1 and all scores finite."""
    packed, places = stack_array(_BATCH, items.dtype), stack_array(_BATCH, np.uint64)
    clean = True
    for start in range(0, len(scores), _BATCH):
        rows = slice(start, start + _BATCH)
        batch, batch_labels, batch_cells = scores[rows], labels[rows], cells[rows]
        for row in range(start + _AHEAD, start + _AHEAD + _BATCH, 8):
            prefetch(labels, row)
            prefetch(scores, row)
            if source is not None:
                prefetch(source, row)
        # Places first, then the moves: in one loop, every load would wait to learn where the store before it goes.
        for i in range(len(batch)):
            bucket = bucket_of[batch_cells[i]]
            places[i] = place = cursors[bucket]
            cursors[bucket] = place + 1
        for i in range(len(batch)):
            packed[i] = item_of(key_of(batch[i]), batch_labels[i])
            clean &= is_clean(batch_labels[i], batch[i])
        for i in range(len(batch)):
            items[places[i]] = packed[i]
        if source is not None and payload is not None:
            batch_source = source[rows]
            for i in range(len(batch)):
                payload[places[i]] = batch_source[i]
    return clean
