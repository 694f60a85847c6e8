"""Plan the buckets of the partition pass from a sample. A plan affects speed, never a result.

The aim is buckets of about equal size, whatever the distribution, and a way to find a key's bucket
that runs in vectors. It has two steps: from the key to a *cell* by arithmetic, and from the cell
to the bucket by a table.

A *key range* is three numbers: (first, last, shift). It cuts the keys from `first` to `last` into
cells that are 2**shift keys wide. A key's cell is the number of cell boundaries below it in all
the key ranges together, plus 1 if its score is negative. So cells ascend with keys.

One key range covers the bulk of the scores of each sign, and outliers fall into its end cells.
Wherever the sample crowds into one cell, a finer key range is added over that cell.
"""

import numpy as np

from .._constants import CELLS_PER_SAMPLE, MOST_KEY_RANGES
from .decorators import (
    BytesOut,
    In,
    IntsOut,
    UInt16Out,
    UInt64In,
    UInt64Out,
    Word,
    dtypes,
    helper,
    kernel,
    routine,
)
from .keys import SCORES, is_negative, item_of, key_of
from .machine import bit_length, shift_right, stack_array, take_space, width_of, window
from .sort import ITEMS, sort_items

# A cell with over 1/32 of the rows is worth another key range, although every row pays for that.
_CROWDED_SHARE = 32
# So is a tie of over 1/8 of the rows, since in a bucket of its own it needs no sort.
_LARGE_TIE_SHARE = 8
_PARTS_ROOM = 2 * MOST_KEY_RANGES
_ONE = np.uint64(1)
_LOW_HALF = np.uint64(0xFFFF_FFFF)


@helper
def boundaries_below(key: Word, first: Word, last: Word, shift: Word) -> Word:
    """Return how many of a key range's cell boundaries lie below a key."""
    # The built-in min and max would widen 32-bit keys.
    key = first if key < first else key
    key = last if key > last else key
    return shift_right(type(key)(key - first), shift)


@helper
def _cell_of(key: Word, sign_bit: Word, key_ranges: UInt64In) -> int:
    cell = np.int64(key >= sign_bit)
    for i in range(0, len(key_ranges), 3):
        cell += np.int64(boundaries_below(key, key_ranges[i], key_ranges[i + 1], key_ranges[i + 2]))
    return cell


@helper
def _key_range_over(keys: UInt64In, sign_bit: Word) -> tuple[Word, Word, Word]:
    """Return a key range that covers some sorted keys of one sign."""
    first = keys[0]
    last = keys[len(keys) - 1]
    if first == last:
        # Give a tie a cell of its own, without reaching into the keys of the other sign.
        first -= np.uint64(first % sign_bit > 0)
        last += np.uint64(last % sign_bit < sign_bit - _ONE)
    most_cells = np.uint64(CELLS_PER_SAMPLE * len(keys) + 1)
    shift = bit_length((last - first) // most_cells)
    if shift >= 32:
        # `partition` then reads only the top half of a key, so the bottom half must not matter.
        first &= ~_LOW_HALF
        last |= _LOW_HALF
    return first, last, np.uint64(shift)


@helper
def _end_of_cell(keys: UInt64In, start: int, stop: int, first: Word, shift: Word) -> int:
    """Return the first sorted key after `start` that is in another cell, or `stop`."""
    cell = (keys[start] - first) >> shift
    end = start + 1
    while end < stop and (keys[end] - first) >> shift == cell:
        end += 1
    return end


@helper
def _add_part(start: int, stop: int, parts: IntsOut, n_parts: int) -> int:
    """List a part of the sample that is to get a key range, unless there are enough already."""
    if n_parts == MOST_KEY_RANGES:
        return n_parts
    parts[2 * n_parts] = start
    parts[2 * n_parts + 1] = stop
    return n_parts + 1


@routine
def _choose_key_ranges(
    keys: UInt64In, n_non_negative: int, key_bits: int, per_bucket: int, key_ranges: UInt64Out
) -> int:
    """Write key ranges for the sorted keys of a sample, and return their number."""
    sign_bit = _ONE << np.uint64(key_bits - 1)
    crowded_cell = max(2 * per_bucket, len(keys) // _CROWDED_SHARE)
    large_tie = max(crowded_cell, len(keys) // _LARGE_TIE_SHARE)

    # Start with the keys of each sign. Outliers would stretch the cells until one held all the
    # other keys, so a few keys at each end are left out.
    parts = stack_array(_PARTS_ROOM, np.int64)
    n_parts = 0
    n_outliers = min(per_bucket // 2, len(keys) // 256)
    for start, stop in ((0, n_non_negative), (n_non_negative, len(keys))):
        if stop - start > 2 * n_outliers:
            n_parts = _add_part(start + n_outliers, stop - n_outliers, parts, n_parts)
        elif stop > start:
            n_parts = _add_part(start, stop, parts, n_parts)

    n_done = 0
    while n_done < n_parts:
        start = parts[2 * n_done]
        stop = parts[2 * n_done + 1]
        first, last, shift = _key_range_over(window(keys, start, stop - start), sign_bit)
        key_ranges[3 * n_done] = first
        key_ranges[3 * n_done + 1] = last
        key_ranges[3 * n_done + 2] = shift
        n_done += 1
        if shift == 0:
            continue

        # Each large tie becomes a part. A tie is a cell that is one key wide.
        tie_start = start
        while tie_start < stop:
            tie_stop = _end_of_cell(keys, tie_start, stop, first, np.uint64(0))
            if tie_stop - tie_start > large_tie:
                n_parts = _add_part(tie_start, tie_stop, parts, n_parts)
            tie_start = tie_stop

        # So does each crowded cell, unless its keys are all equal.
        cell_start = start
        while cell_start < stop:
            cell_stop = _end_of_cell(keys, cell_start, stop, first, shift)
            if cell_stop - cell_start > crowded_cell and keys[cell_start] != keys[cell_stop - 1]:
                n_parts = _add_part(cell_start, cell_stop, parts, n_parts)
            cell_start = cell_stop
    return n_parts


@routine
def _plan(
    items: UInt64Out,
    n_non_negative: int,
    key_bits: int,
    per_bucket: int,
    workspace: BytesOut,
    key_ranges: UInt64Out,
    bucket_of_cell: UInt16Out,
) -> tuple[int, int, int]:
    """Do `plan_buckets` for the sample's items, of which those with negative scores come last."""
    # Sort the items of each sign, and turn them back into keys.
    sign_bit = _ONE << np.uint64(key_bits - 1)
    keys, workspace = take_space(workspace, len(items), np.uint64)
    marks, workspace = take_space(workspace, len(items), np.uint8)
    no_addresses = window(stack_array(1, np.int64), 0, 0)
    for start, stop in ((0, n_non_negative), (n_non_negative, len(keys))):
        if stop > start:
            side = window(items, start, stop - start)
            side_keys = window(keys, start, stop - start)
            sort_items(side, None, ITEMS, no_addresses, workspace, side_keys, None, marks)
    for i in range(len(keys)):
        keys[i] >>= _ONE
        if i >= n_non_negative:
            keys[i] |= sign_bit

    n_ranges = _choose_key_ranges(keys, n_non_negative, key_bits, per_bucket, key_ranges)
    key_ranges = window(key_ranges, 0, 3 * n_ranges)

    # The cell of the greatest key is followed by one that no key reaches, so that any cell has a
    # next one to flag. The cell for padding comes after that.
    last_key_cell = _cell_of(~np.uint64(0), sign_bit, key_ranges)
    spare_cell = last_key_cell + 1
    padding_cell = spare_cell + 1

    # Flag each cell at which a bucket starts. One starts at every `per_bucket` sampled keys, and
    # one after any cell that holds more than a bucket's worth.
    for cell in range(padding_cell):
        bucket_of_cell[cell] = 0
    previous_cell = -1
    for i in range(per_bucket // 2, len(keys), per_bucket):
        cell = _cell_of(keys[i], sign_bit, key_ranges)
        bucket_of_cell[cell] = 1
        if cell == previous_cell:
            bucket_of_cell[cell + 1] = 1
        previous_cell = cell

    # Negative scores start a bucket too, and so does the cell that takes padding.
    first_negative_cell = _cell_of(sign_bit, sign_bit, key_ranges)
    bucket_of_cell[first_negative_cell] = 1
    bucket_of_cell[padding_cell] = 1

    # A running sum turns the flags into the buckets' numbers.
    bucket = 0
    for cell in range(padding_cell + 1):
        bucket += bucket_of_cell[cell]
        bucket_of_cell[cell] = bucket
    return n_ranges, padding_cell + 1, np.int64(bucket_of_cell[first_negative_cell])


@kernel
@dtypes("sample", SCORES)
def plan_buckets(
    sample: In,
    per_bucket: int,
    workspace: BytesOut,
    key_ranges: UInt64Out,
    bucket_of_cell: UInt16Out,
) -> tuple[int, int, int]:
    """Plan a bucket for every `per_bucket` scores of a sample.

    Writes the key ranges end to end, and each cell's bucket. The last cell and its bucket get no
    rows, and take padding. Returns the number of key ranges, the number of cells, and the first
    bucket of negative scores.
    """
    items, workspace = take_space(workspace, len(sample), np.uint64)
    front = 0
    back = len(sample)
    for score in sample:
        key = key_of(score)
        if is_negative(key):
            back -= 1
            items[back] = item_of(key, 0)
        else:
            items[front] = item_of(key, 0)
            front += 1
    return _plan(items, front, width_of(sample), per_bucket, workspace, key_ranges, bucket_of_cell)
