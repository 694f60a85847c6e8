"""The sum of the positives' ranks, which gives ROC AUC with no table of counts.

Both kernels return the number of positives, and twice the sum of their positions as a 128-bit (high, low) pair.
Tied rows share the middle of their positions.
"""

import numpy as np

from .compiling import In, Out, Word, helper, kernel
from .keys import key_span, tied
from .machine import add_product, prefetch, stack_array

BATCH = 2048  # Sums of positions within a batch fit 32 bits, which doubles a vector's lanes.
LONG_TIE = 6
DENSE_BITS = 18  # Two 32-bit counts for each key: 1 MiB.
KEYS_PER_ROW = 16
_LANE_BITS = 6
_LANES = 1 << _LANE_BITS
_ROWS = 256


@helper
def _first_above(items: In, start: int, limit: Word) -> int:
    """Where, from `start` on, sorted items first exceed a limit that lies between two keys."""
    stop = len(items)
    while start < stop:
        middle = (start + stop) >> 1
        start, stop = (start, middle) if items[middle] > limit else (middle + 1, stop)
    return start


@helper
def _rank_batch(batch: In) -> tuple[int, int]:
    """Rank a batch that cuts no tie."""
    positives = twice = long_ties = np.int32(0)
    for i in range(len(batch)):
        label = np.int32(batch[i] & 1)
        positives, twice = np.int32(positives + label), np.int32(twice + (-label & 2 * i))
    for step in range(1, len(batch) // LONG_TIE):
        long_ties += tied(batch[(step - 1) * LONG_TIE], batch[step * LONG_TIE])
    # A row moves down half a place for each tied row after it, and up for each one before it. While ties are
    # short, the pairs at each distance are summed in vectors.
    distance, found = 1, np.int32(long_ties == 0)
    while found:
        ahead, found = batch[distance:], np.int32(0)
        for i in range(len(ahead)):
            same = np.int32(tied(batch[i], ahead[i]))
            twice, found = np.int32(twice + (-same & np.int32(batch[i] - ahead[i]))), np.int32(found + same)
        distance += 1
    if long_ties == 0:
        return positives, twice
    # A positive's tie starts after the rows above it, and ends before the rows that have it above them.
    total = seen = rows_above = positives_above = 0
    previous = batch[0]
    for i in range(len(batch)):
        same = -np.int64(tied(batch[i], previous))  # A mask, since a branch here could not be predicted.
        rows_above, positives_above = i + (rows_above - i & same), seen + (positives_above - seen & same)
        previous = batch[i]
        total += (rows_above & -np.int64(previous & 1)) - positives_above
        seen += np.int64(previous & 1)
    return positives, total + positives * (len(batch) - 1)


@kernel
def rank_sorted(items: In) -> tuple[int, tuple[Word, Word]]:
    """Rank sorted items."""
    word = items.dtype.type
    total, positives, start = (np.uint64(0), np.uint64(0)), 0, 0
    while start < len(items):
        stop = min(start + BATCH, len(items))
        if tied(items[start], items[stop - 1]):  # One tie, which may be of any length.
            stop = _first_above(items, stop, word(items[start] | word(1)))
            rows, count = items[start:stop], 0
            for i in range(len(rows)):
                count += np.int64(rows[i] & 1)
            total = add_product(total, count, start + stop - 1)
        else:
            while stop < len(items) and tied(items[stop - 1], items[stop]):
                stop -= 1
            count, twice = _rank_batch(items[start:stop])
            total = add_product(add_product(total, count, 2 * start), twice, 1)
        positives, start = positives + count, stop
    return positives, total


@kernel
def rank_dense(items: In, bounds: In, counts: Out) -> tuple[int, tuple[Word, Word]]:
    """Rank unsorted buckets from a histogram of their keys. The count is -1 if a bucket's keys are too far apart.

    The histogram is stored transposed, as 64 lanes of consecutive keys, so that its running sum is a vector's.
    `counts` is scratch space for 2**DENSE_BITS values. No bucket may have 2**31 rows.
    """
    word = items.dtype.type
    total, positives = (np.uint64(0), np.uint64(0)), 0
    places = stack_array(_ROWS, np.uint32)
    above, found, twice = stack_array(_LANES, np.uint32), stack_array(_LANES, np.uint32), stack_array(_LANES, np.uint64)
    for bucket in range(len(bounds) - 1):
        rows = items[bounds[bucket] : bounds[bucket + 1]]
        low, span = key_span(rows)
        span = max(span, _LANE_BITS + 1)
        if span > DENSE_BITS or 1 << span > 2 * KEYS_PER_ROW * len(rows) + 2 * _LANES:
            return -1, total
        for i in range(1 << span):
            counts[i] = 0
        depth_bits = np.uint32(span - _LANE_BITS & 31)
        for start in range(0, len(rows), _ROWS):
            batch = rows[start : start + _ROWS]
            for row in range(start, start + _ROWS, 16):  # The next bucket arrives while this one is counted.
                prefetch(rows, len(rows) + row)
            for i in range(len(batch)):
                offset = np.uint32(word(batch[i] - low))
                places[i] = (offset << _LANE_BITS & (1 << span) - 1) | offset >> depth_bits
            for i in range(len(batch)):
                counts[places[i]] += 1
        for lane in range(_LANES):
            above[lane] = found[lane] = twice[lane] = 0
        for start in range(0, 1 << span, 2 * _LANES):
            pair = counts[start:]
            for lane in range(_LANES):
                positive = pair[_LANES + lane]
                below = np.uint32(above[lane] + pair[lane] + positive)
                twice[lane] += np.uint64(positive) * np.uint64(np.uint32(above[lane] + below - 1))
                above[lane], found[lane] = below, found[lane] + positive
        start = bounds[bucket]
        for lane in range(_LANES):
            total = add_product(add_product(total, found[lane], 2 * start), twice[lane], 1)
            positives, start = positives + found[lane], start + above[lane]
    return positives, total
