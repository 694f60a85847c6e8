"""The first radix pass: deal rows into buckets of disjoint score ranges, each small enough to sort in cache.

A bucket is a chain of blocks, and takes the next free one whenever its last is full. So no pass has to count the
buckets first, the memory about to be written can be prefetched, and input that changes meanwhile cannot overfill it.

A *ruler* is (first key, last key, log2 of a step), and measures how many steps a key lies past its first, stopping
at its last. A key's *cell* is the sum of what all rulers measure, plus 1 below the line, so cells ascend with keys.
"""

import numpy as np

from .._tuning import DEAL_AHEAD, DEAL_BATCH, DEAL_BLOCK, DEAL_LABELS
from .compiling import BytesIn, FloatsIn, In, LongsOut, Out, Word, helper, kernel
from .keys import is_lower, item_of, key_of
from .labels import read_labels
from .machine import float_bits, look_up_eight, prefetch, rarely, shift_right, stack_array, viewed, width_of, window


@helper
def _steps(key: Word, first: Word, last: Word, shift: Word) -> Word:
    key = first if key < first else key
    return shift_right(type(key)((last if key > last else key) - first), shift)


@kernel
def deal(
    labels: BytesIn,
    width: int,
    one: int,
    scores: In,
    source: FloatsIn,
    rulers: In,
    bucket_of: In,
    cursors: LongsOut,
    following: LongsOut,
    items: Out,
    records: LongsOut,
) -> tuple[bool, int, float, float]:
    """Write each row's item at its bucket's cursor: to `items`, or if there is a `source` with its value to `records`.

    Returns whether all labels were 0 or 1 and all scores finite, the positives, and each class's sum of `source`.
    The last cell takes what fills up the last batch, and the last cursor is the first free block.
    """
    word, size, block = items.dtype.type, len(scores), np.uint64(DEAL_BLOCK)
    all_marks, padded = stack_array(DEAL_LABELS, np.uint8), stack_array(DEAL_BATCH, scores.dtype)
    packed, strays = stack_array(DEAL_BATCH, items.dtype), stack_array(DEAL_BATCH, scores.dtype)
    tops, cells = stack_array(DEAL_BATCH, np.uint32), stack_array(DEAL_BATCH, np.uint32)
    places, below_top = stack_array(DEAL_BATCH, np.uint64), word(width_of(items) - 32)
    positive_sums, negative_sums = stack_array(DEAL_BATCH, np.float64), stack_array(DEAL_BATCH, np.float64)
    for i in range(DEAL_BATCH):
        strays[i] = padded[i] = positive_sums[i] = negative_sums[i] = 0
    target, record = (viewed(records, np.uint8), 16) if len(source) else (viewed(items, np.uint8), width_of(items) // 8)
    clean, positives, free = True, 0, window(cursors, len(cursors) - 1, 1)
    fetched = np.int64(free[0]) + DEAL_BLOCK
    for start in range(0, size, DEAL_BATCH):
        rows = min(size - start, DEAL_BATCH)
        if start % DEAL_LABELS == 0:
            count = min(size - start, DEAL_LABELS)
            found = read_labels(window(labels, start * width, count * width), width, one, window(all_marks, 0, count))
            clean, positives = clean & (found >= 0), positives + found
        batch, marks = window(scores, start, rows), window(all_marks, start % DEAL_LABELS, DEAL_BATCH)
        if rows < DEAL_BATCH:  # Loops of a fixed length compile to far less code.
            for i in range(rows):
                padded[i] = batch[i]
            batch = padded
        for i in range(DEAL_BATCH):
            key = key_of(batch[i])
            packed[i], tops[i] = item_of(key, marks[i]), shift_right(key, below_top)
            cells[i] = is_lower(np.uint32(shift_right(key, below_top)))
            strays[i] += batch[i] - batch[i]
        for ruler in range(len(rulers) // 3):
            first, last, shift = rulers[3 * ruler], rulers[3 * ruler + 1], rulers[3 * ruler + 2]
            if shift >= below_top:  # Twice the lanes, and AVX2 has no 64-bit minimum.
                top_first, top_last = np.uint32(first >> below_top), np.uint32(last >> below_top)
                for i in range(DEAL_BATCH):
                    cells[i] += _steps(tops[i], top_first, top_last, np.uint32(shift - below_top))
            else:
                for i in range(DEAL_BATCH):
                    cells[i] += _steps(key_of(batch[i]), first, last, shift)
        unused = window(cells, rows, DEAL_BATCH - rows)
        for i in range(len(unused)):
            unused[i] = len(bucket_of) - 1
        for group in range(0, DEAL_BATCH, 8):
            # Spread out like this, prefetches arrive behind the scalar work. In a burst, they would queue.
            prefetch(labels, (start + DEAL_LABELS + group) * width)
            prefetch(target, (fetched + group) * record)
            # With the buckets already in registers, no cursor's load waits to learn where an earlier store goes.
            buckets = look_up_eight(bucket_of, cells, group)
            for i in range(8):
                places[group + i] = place = cursors[buckets[i]]
                prefetch(target, np.int64(place) * record)  # Intel's stores would miss the cache one at a time.
                place += np.uint64(1)
                if rarely(place % block == 0):
                    following[place // block - np.uint64(1)] = free[0]
                    place = free[0]
                    free[0] += block
                cursors[buckets[i]] = place
        if len(source):
            values = window(source, start, rows)
            for i in range(rows):
                share = values[i] * marks[i]
                positive_sums[i] += share
                negative_sums[i] += values[i] - share
            for i in range(rows):
                if i & 7 == 0:
                    prefetch(scores, start + DEAL_AHEAD + i)
                    prefetch(values, DEAL_AHEAD + i)
                    prefetch(target, (fetched + i + 4) * record)
                pair = window(records, 2 * np.int64(places[i]), 2)
                pair[0], pair[1] = packed[i], float_bits(values[i])
        else:
            for group in range(0, DEAL_BATCH, 8):
                prefetch(scores, start + DEAL_AHEAD + group)  # Here it also keeps LLVM from AVX-512's slow scatter.
                for i in range(8):
                    items[places[group + i]] = packed[group + i]
        fetched = max(fetched + DEAL_BATCH, np.int64(free[0]))
    positive_sum = negative_sum = 0.0
    for i in range(DEAL_BATCH):
        clean &= strays[i] == 0
        positive_sum, negative_sum = positive_sum + positive_sums[i], negative_sum + negative_sums[i]
    return clean, positives, positive_sum, negative_sum
