"""Count a *dense* bucket with no sort. It has few possible keys for each row, so a histogram fits.

Millions of float32 scores make dense buckets, and so do integers. Cells of one byte keep the
histogram in the cache. A long tie overflows its cell, which shows as rows missing from the total.
"""

import numpy as np

from .._constants import BLOCK_ROWS
from .decorators import (
    BlocksIn,
    BucketsIn,
    BytesOut,
    In,
    Out,
    Word,
    dtypes,
    helper,
    routine,
)
from .keys import KEYS
from .lanes import LANE_BITS, LANES, MOST_ROWS_IN_BYTE_LANE, sum_lanes
from .machine import add_product, bit_length, prefetch, shift_right, stack_array, width_of, window
from .split import item_bounds

# With more possible keys than this for each row, reading a histogram costs more than a sort.
_KEYS_PER_RANKED_ROW = 32  # Ranking reads it in vectors.
_KEYS_PER_COUNTED_ROW = 6  # Counting reads one key at a time.

# What these routines return first, in place of a count, if they give up.
TOO_SPARSE = -1
OVERFLOWED = -2


@helper
def _find_span(items: In, blocks: BlocksIn, bucket: Word, most_cells: int) -> tuple[Word, int]:
    """Return the item for a histogram's first cell, and the cells needed, or 0 if over the most."""
    word = items.dtype.type
    low = items[blocks[bucket.first_block].start]
    high = low
    for number in range(bucket.first_block, bucket.first_block + bucket.n_blocks):
        block_items = window(items, blocks[number].start, blocks[number].n_rows)
        low, high = item_bounds(block_items, low, high)
        if word(high - low) >= np.uint64(most_cells - 2):
            return low, 0
    # Each key has two cells: one for its negatives and one for its positives.
    low = word(low & ~word(1))
    return low, np.int64(word(high - low) | word(1)) + 1


@helper
def _fill(items: In, blocks: BlocksIn, bucket: Word, low: Word, lane_bits: int, cells: Out) -> None:
    """Clear the histogram, and count a bucket's items in it.

    It is transposed into 2**lane_bits lanes, and its length must then be a power of two.
    """
    for i in range(len(cells)):
        cells[i] = 0

    # Transposing rotates the bits of an item's offset: the leading ones choose its lane.
    span_bits = bit_length(len(cells) - 1)
    lane_shift = np.uint32(span_bits - lane_bits)
    mask = np.uint32((1 << span_bits) - 1)
    places = stack_array(BLOCK_ROWS, np.uint32)
    for number in range(bucket.first_block, bucket.first_block + bucket.n_blocks):
        rows = window(items, blocks[number].start, blocks[number].n_rows)
        for i in range(len(rows)):
            offset = np.uint32(items.dtype.type(rows[i] - low))
            places[i] = (np.uint32(offset << lane_bits) & mask) | shift_right(offset, lane_shift)

        # Meanwhile a block of the next bucket arrives.
        ahead = blocks[min(number + bucket.n_blocks, len(blocks) - 1)].start
        for group in range(len(rows) >> 3):
            prefetch(items, ahead + 8 * group)
            for i in range(8):
                cells[places[8 * group + i]] += 1
        for i in range(len(rows) & 7):
            cells[places[np.uint64(len(rows) - 1 - i)]] += 1


@routine
@dtypes("items", KEYS)
@dtypes("histogram", [np.uint8, np.uint32])
def rank_dense(
    items: In, blocks: BlocksIn, buckets: BucketsIn, number: int, histogram: Out
) -> tuple[int, int, int]:
    """Do as `rank_sorted` does, for one of the buckets, or give up."""
    bucket = buckets[number]
    most_cells = min(2 * _KEYS_PER_RANKED_ROW * bucket.n_rows + 2 * LANES, len(histogram))
    if bucket.n_rows >= 2**31:
        return TOO_SPARSE, 0, 0
    low, n_needed = _find_span(items, blocks, bucket, most_cells)
    n_cells = max(1 << bit_length(n_needed - 1), 2 * LANES)
    if n_needed == 0 or n_cells > most_cells:
        return TOO_SPARSE, 0, 0

    cells = window(histogram, 0, n_cells)
    _fill(items, blocks, bucket, low, LANE_BITS, cells)
    lane_rows = stack_array(LANES, np.int64)
    lane_positives = stack_array(LANES, np.int64)
    within_lanes = sum_lanes(cells, lane_rows, lane_positives)

    # Each positive also lies below all the rows of the lanes before its own.
    twice_positions = (0, 0)
    n_rows = 0
    n_positives = 0
    for lane in range(LANES):
        if width_of(histogram) == 8 and lane_rows[lane] >= MOST_ROWS_IN_BYTE_LANE:
            return OVERFLOWED, 0, 0
        twice_positions = add_product(twice_positions, lane_positives[lane], 2 * n_rows)
        n_rows += lane_rows[lane]
        n_positives += lane_positives[lane]
    if n_rows != bucket.n_rows:
        return OVERFLOWED, 0, 0
    high, low_part = add_product(twice_positions, within_lanes - n_positives, 1)
    return n_positives, high, low_part


@routine
@dtypes("items, distinct_items", KEYS)
@dtypes("tp, fp", [np.int32, np.int64])
def count_dense(
    items: In,
    blocks: BlocksIn,
    buckets: BucketsIn,
    number: int,
    tp_above: int,
    fp_above: int,
    only_gains: bool,
    histogram: BytesOut,
    needs_items: bool,
    distinct_items: Out,
    tp: Out,
    fp: Out,
) -> int:
    """Do as `tabulate` does, for one of the buckets, or give up.

    If the caller `needs_items`, `distinct_items` gets an item for each row of the table.
    """
    bucket = buckets[number]
    most_cells = min(2 * _KEYS_PER_COUNTED_ROW * bucket.n_rows, len(histogram))
    low, n_cells = _find_span(items, blocks, bucket, most_cells)
    if n_cells == 0:
        return TOO_SPARSE
    cells = window(histogram, 0, n_cells)
    _fill(items, blocks, bucket, low, 0, cells)

    # Every key writes a row, and the next key overwrites it unless it is worth keeping.
    # With `only_gains`, the mask hides the negatives, so that only a positive keeps a row.
    negatives_mask = np.uint8(0 if only_gains else 255)
    positives = tp_above
    negatives = fp_above
    row = np.uint64(0)
    is_kept = False
    for key in range(n_cells >> 1):
        new_negatives = cells[2 * key]
        new_positives = cells[2 * key + 1]
        negatives += new_negatives
        positives += new_positives
        tp[row] = positives
        fp[row] = negatives
        if needs_items:
            distinct_items[row] = low + np.uint64(2 * key)
        negatives_that_count = new_negatives & negatives_mask
        is_kept = (new_positives | negatives_that_count) != 0
        row += np.uint64(is_kept)

    if positives + negatives != tp_above + fp_above + bucket.n_rows:
        return OVERFLOWED
    # The last row holds the totals, so it is always kept.
    return np.int64(row) + (not is_kept)
