"""The sum of the positives' ranks, which gives ROC AUC with no table of counts.

Both kernels return the number of positives, and then twice the sum of their positions as its high and low 64 bits.
Tied rows share the middle of their positions.
"""

import numpy as np

from .._tuning import DEAL_BLOCK, KEYS_PER_ROW, LONG_TIE, RANK_BATCH
from .compiling import BytesIn, In, IntsIn, Out, Word, kernel
from .formulas import LAST
from .lanes import LANE_BITS, LANES, MOST_BYTE_ROWS, drain
from .machine import add_product, bit_length, prefetch, shift_right, stack_array, width_of, window

_SUMS = 3 * LANES


@kernel
def rank_sorted(marks: BytesIn, distinct: int) -> tuple[int, Word, Word]:
    """Rank the marks of sorted rows, in batches that cut no tie."""
    total, positives, start, joined = (np.uint64(0), np.uint64(0)), 0, 0, stack_array(RANK_BATCH, np.int8)
    while start < len(marks):
        stop = min(start + RANK_BATCH, len(marks))
        while stop > start and marks[np.uint64(stop - 1)] < LAST:
            stop -= 1
        batch, count, twice = window(marks, start, stop - start), np.int32(0), np.int32(0)
        for i in range(len(batch)):
            label = np.int32(batch[i] & 1)
            count, twice, joined[i] = np.int32(count + label), np.int32(twice + (-label & 2 * i)), 1
        # A row moves down half a place for each tied row after it, and up for each one before it. While ties are
        # short, the pairs at each distance are summed in vectors.
        distance, found, moved = 1, np.int16(distinct < len(marks) and len(batch) > 1), 0
        while found and distance < LONG_TIE and 4 * found <= 3 * len(batch):
            between, ahead = (
                window(batch, distance - 1, len(batch) - distance),
                window(batch, distance, len(batch) - distance),
            )
            found = moves = np.int16(0)
            for i in range(len(ahead)):
                joined[i] = same = np.int8(joined[i] & (between[i] < LAST))
                found = np.int16(found + same)
                moves = np.int16(moves + np.int8(np.int8(same & batch[i]) - np.int8(same & ahead[i])))
            distance, moved = distance + 1, moved + moves
        moved += twice
        if found:  # A positive's tie starts after the rows above it, and ends before the rows that have it above them.
            moved = count * (len(batch) - 1)
            seen = rows_above = positives_above = 0
            for i in range(len(batch)):
                mark = np.int64(batch[i])
                moved, seen = moved + (rows_above & -(mark & 1)) - positives_above, seen + (mark & 1)
                rows_above, positives_above = (
                    max(rows_above, i + 1 & -(mark >> 1)),
                    max(positives_above, seen & -(mark >> 1)),
                )
        tied_positives = np.int64(count)
        if stop == start:  # One tie, which may be of any length.
            while stop == start or marks[np.uint64(stop - 1)] < LAST:
                tied_positives, stop = tied_positives + (marks[np.uint64(stop)] & 1), stop + 1
            total = add_product(total, tied_positives, stop - start - 1)
        total = add_product(add_product(total, tied_positives, 2 * start), moved, 1)
        positives, start = positives + tied_positives, stop
    return positives, total[0], total[1]


@kernel
def rank_dense(
    items: In, blocks: IntsIn, firsts: IntsIn, bounds: IntsIn, counts: Out
) -> tuple[int, bool, int, Word, Word]:
    """Rank unsorted buckets from a histogram of their items, in the scratch space `counts`.

    It stops at a bucket whose keys are too far apart, or that overflows a count. So it first returns how many buckets
    it ranked, and whether an overflow stopped it.
    """
    word, places, sums = items.dtype.type, stack_array(DEAL_BLOCK, np.uint32), stack_array(_SUMS, np.int64)
    total, positives, cleared = (np.uint64(0), np.uint64(0)), 0, 0
    for bucket in range(len(bounds) - 1):
        first, stop, size = firsts[bucket], firsts[bucket + 1], bounds[bucket + 1] - bounds[bucket]
        low = high = items[blocks[2 * first]]
        widest = min(2 * KEYS_PER_ROW * size + 2 * LANES, len(counts)) if size < 2**31 else 0
        for block in range(first, stop):
            rows, ahead = window(items, blocks[2 * block], blocks[2 * block + 1]), blocks[2 * min(block + 3, stop - 1)]
            for i in range(0, DEAL_BLOCK if bucket == 0 else 0, 512 // width_of(items)):
                prefetch(items, ahead + i)
            for i in range(len(rows)):
                low, high = rows[i] if rows[i] < low else low, rows[i] if rows[i] > high else high
            if word(high - low) >= np.uint64(widest):
                break
        low = word(low & ~word(1))
        span = max(bit_length(high - low), LANE_BITS + 1)
        if span > 31 or 1 << span > widest:
            return bucket, False, positives, total[0], total[1]
        fresh = window(counts, min(cleared, 1 << span), max((1 << span) - cleared, 0))
        for i in range(len(fresh)):
            fresh[i] = 0
        cleared, depth_bits, mask = cleared + len(fresh), np.uint32(span - LANE_BITS), np.uint32((1 << span) - 1)
        for block in range(first, stop):
            rows = window(items, blocks[2 * block], blocks[2 * block + 1])
            ahead = blocks[min(2 * (block + stop - first), len(blocks) - 2)]
            for i in range(len(rows)):
                offset = np.uint32(word(rows[i] - low))
                places[i] = np.uint32(offset << LANE_BITS) & mask | shift_right(offset, depth_bits)
            for group in range(len(rows) >> 3):
                prefetch(items, ahead + 8 * group)  # The next bucket arrives while this one is counted.
                for i in range(8):
                    counts[places[8 * group + i]] += 1
            for i in range(len(rows) & 7):
                counts[places[np.uint64(len(rows) - 1 - i)]] += 1
        drain(window(counts, 0, 1 << span), sums)
        with_bucket, found, twice, row, fits = total, 0, 0, bounds[bucket] - bounds[0], True
        for lane in range(LANES):
            with_bucket = add_product(with_bucket, sums[LANES + lane], 2 * row)
            fits &= width_of(counts) > 8 or sums[lane] < MOST_BYTE_ROWS
            found, twice, row = (
                found + sums[LANES + lane],
                twice + sums[2 * LANES + (lane >> 1)] * (lane & 1),
                row + sums[lane],
            )
        if not fits or row != bounds[bucket + 1] - bounds[0]:
            return bucket, True, positives, total[0], total[1]
        total, positives = add_product(with_bucket, twice - found, 1), positives + found
    return len(bounds) - 1, False, positives, total[0], total[1]
