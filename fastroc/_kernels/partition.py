"""The partition pass: copy each row into the bucket for its score, as an item.

It is the first pass of a radix sort. The buckets hold disjoint ranges of scores, and each is short
enough to be sorted within the cache. `planning` says how a key leads to its bucket.

`keys` defines keys and items. A *payload* is a float64 that moves with its row, such as its weight.

A bucket is a chain of blocks, all cut from one array. Its *cursor* is the place for its next row.
When a block fills up, the bucket takes the next free one. So no pass has to count the buckets
first, and input that another thread changes meanwhile cannot overfill any.
"""

import numpy as np

from .._constants import BLOCK_ROWS
from .decorators import (
    BytesIn,
    In,
    MaybeIn,
    Out,
    UInt16In,
    UInt32In,
    UInt32Out,
    UInt64In,
    UInt64Out,
    Word,
    dtypes,
    helper,
    kernel,
)
from .keys import as_key, is_negative, item_of, key_of
from .labels import read_and_count_labels
from .machine import (
    float_bits,
    look_up_eight,
    prefetch,
    rarely,
    shift_right,
    stack_array,
    width_of,
    window,
)
from .packing import SCORES_PAYLOADS_AND_ITEMS
from .planning import boundaries_below

# Each step takes this many rows at a time. Memory then arrives while the other steps run.
_BATCH = 64
# Scores are requested this many rows early, which is about the latency of main memory.
_SCORES_AHEAD = 256
# Labels are read this many at a time, which hides the cost of the call.
_LABEL_BATCH = 512
_BLOCK_ROWS = np.uint64(BLOCK_ROWS)
_ONE = np.uint64(1)


@helper
def _add_key_ranges(
    scores: In, top_halves: UInt32In, key_ranges: UInt64In, cells: UInt32Out
) -> None:
    """Add to each row's cell the boundaries below its key, in every key range."""
    low_bits = np.uint64(width_of(scores) - 32)
    for number in range(len(key_ranges) // 3):
        first = key_ranges[3 * number]
        last = key_ranges[3 * number + 1]
        shift = key_ranges[3 * number + 2]
        if shift >= low_bits:
            # The top 32 bits of the keys decide, and a vector holds twice as many of those.
            top_first = np.uint32(first >> low_bits)
            top_last = np.uint32(last >> low_bits)
            top_shift = np.uint32(shift - low_bits)
            for i in range(_BATCH):
                cells[i] += boundaries_below(top_halves[i], top_first, top_last, top_shift)
        else:
            for i in range(_BATCH):
                cells[i] += boundaries_below(np.uint64(key_of(scores[i])), first, last, shift)


@helper
def _take_place(
    bucket: Word, cursors: UInt64Out, next_block: UInt64Out, first_free: UInt64Out
) -> Word:
    """Return the place for a bucket's next row, and move its cursor on.

    `first_free` holds one number: the start of the first free block.
    """
    place = cursors[bucket]
    cursor = place + _ONE
    if rarely(cursor % _BLOCK_ROWS == 0):
        # The block is full. Chain the first free block to it.
        cursor = first_free[0]
        first_free[0] += _BLOCK_ROWS
        next_block[place // _BLOCK_ROWS] = cursor
    cursors[bucket] = cursor
    return place


@kernel
@dtypes("scores, payload, items", SCORES_PAYLOADS_AND_ITEMS)
def partition(
    labels: BytesIn,
    width: int,
    one: int,
    scores: In,
    payload: MaybeIn,
    key_ranges: UInt64In,
    bucket_of_cell: UInt16In,
    cursors: UInt64Out,
    next_block: UInt64Out,
    free_start: int,
    items: Out,
) -> tuple[int, float, float, int]:
    """Append each row to its bucket in `items`.

    `width` and `one` describe the labels, as the module `labels` says. `key_ranges` and
    `bucket_of_cell` come from `plan_buckets`. `cursors` has each bucket's cursor. The blocks from
    place `free_start` on are free. `next_block` gets, for each full block, the start of the one
    after it in its bucket.

    Returns the number of positives, or -1 if a label is not 0 or 1 or a score is not finite. Then
    come the payload's sums over the positives and over the negatives, and the new `free_start`.
    """
    words_per_row = 1 if payload is None else 2
    low_bits = as_key(width_of(scores) - 32, scores)
    padding_cell = len(bucket_of_cell) - 1

    # What each step of a batch leaves for the next.
    label_batch = stack_array(_LABEL_BATCH, np.uint8)
    padded_scores = stack_array(_BATCH, scores.dtype)
    batch_items = stack_array(_BATCH, items.dtype)
    top_halves = stack_array(_BATCH, np.uint32)
    cells = stack_array(_BATCH, np.uint32)
    places = stack_array(_BATCH, np.uint64)

    # Sums of floats run in vectors only if each row of a batch has a sum of its own.
    nan_unless_finite = stack_array(_BATCH, scores.dtype)
    positive_sums = stack_array(_BATCH, np.float64)
    negative_sums = stack_array(_BATCH, np.float64)
    for i in range(_BATCH):
        padded_scores[i] = 0
        nan_unless_finite[i] = 0
        positive_sums[i] = 0
        negative_sums[i] = 0

    n_positives = 0
    first_free = stack_array(1, np.uint64)
    first_free[0] = free_start
    # The first place in the free blocks that has not been prefetched.
    next_to_fetch = free_start + BLOCK_ROWS
    for start in range(0, len(scores), _BATCH):
        # Step 1: read and check the labels, for several batches at once.
        if start % _LABEL_BATCH == 0:
            n_labels = min(len(scores) - start, _LABEL_BATCH)
            label_bytes = window(labels, start * width, n_labels * width)
            label_marks = window(label_batch, 0, n_labels)
            n_found = read_and_count_labels(label_bytes, width, one, label_marks)
            if n_found < 0:
                return -1, 0.0, 0.0, 0
            n_positives += n_found
        is_positive = window(label_batch, start % _LABEL_BATCH, _BATCH)

        # The last batch is padded, because loops of a fixed length compile to far less code.
        n_rows = min(len(scores) - start, _BATCH)
        batch = window(scores, start, n_rows)
        if n_rows < _BATCH:
            for i in range(n_rows):
                padded_scores[i] = batch[i]
            batch = padded_scores

        # Step 2: make each row's item, and find its cell. These loops run in vectors.
        for i in range(_BATCH):
            key = key_of(batch[i])
            top_half = np.uint32(shift_right(key, low_bits))
            batch_items[i] = item_of(key, is_positive[i])
            top_halves[i] = top_half
            cells[i] = is_negative(top_half)
            # A score minus itself is 0 if it is finite, and otherwise NaN.
            nan_unless_finite[i] += batch[i] - batch[i]
        _add_key_ranges(batch, top_halves, key_ranges, cells)
        # The padding goes to a last bucket, which is never read.
        unused_cells = window(cells, n_rows, _BATCH - n_rows)
        for i in range(len(unused_cells)):
            unused_cells[i] = padding_cell

        # Step 3: find each row's place. No row is stored yet, and the buckets of eight rows are
        # in registers, so no load of a cursor waits to learn where an earlier store goes.
        for group in range(0, _BATCH, 8):
            # Request later labels and free blocks. In one burst, the requests would queue.
            prefetch(labels, (start + _LABEL_BATCH + group) * width)
            prefetch(items, (next_to_fetch + group) * words_per_row)
            buckets = look_up_eight(bucket_of_cell, cells, group)
            for i in range(8):
                place = _take_place(buckets[i], cursors, next_block, first_free)
                places[group + i] = place
                # Without this, Intel's processors would wait for one store's cache line at a time.
                prefetch(items, np.int64(place) * words_per_row)

        # Step 4: store the rows. The prefetches also keep LLVM from AVX-512's slow scatter.
        if payload is None:
            for group in range(0, _BATCH, 8):
                prefetch(scores, start + _SCORES_AHEAD + group)
                for i in range(8):
                    items[places[group + i]] = batch_items[group + i]
        else:
            values = window(payload, start, n_rows)
            for i in range(n_rows):
                positive_value = values[i] * is_positive[i]
                positive_sums[i] += positive_value
                negative_sums[i] += values[i] - positive_value
            for i in range(n_rows):
                if i % 8 == 0:
                    prefetch(scores, start + _SCORES_AHEAD + i)
                    prefetch(values, _SCORES_AHEAD + i)
                    prefetch(items, 2 * (next_to_fetch + i + 4))
                row = window(items, 2 * np.int64(places[i]), 2)
                row[0] = batch_items[i]
                row[1] = float_bits(values[i])
        next_to_fetch = max(next_to_fetch + _BATCH, np.int64(first_free[0]))

    positive_sum = 0.0
    negative_sum = 0.0
    for i in range(_BATCH):
        if nan_unless_finite[i] != 0:
            return -1, 0.0, 0.0, 0
        positive_sum += positive_sums[i]
        negative_sum += negative_sums[i]
    return n_positives, positive_sum, negative_sum, np.int64(first_free[0])
