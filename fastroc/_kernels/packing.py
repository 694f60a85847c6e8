"""Put rows into buckets with no radix pass, for input that is short or has many short segments."""

import numpy as np

from .._constants import BLOCK_ROWS
from .decorators import (
    BlocksOut,
    BucketsOut,
    BytesIn,
    BytesOut,
    In,
    IntsIn,
    MaybeIn,
    Out,
    Word,
    dtypes,
    helper,
    kernel,
    routine,
)
from .keys import SCORES_AND_KEYS, is_negative, item_of, key_of
from .labels import read_and_count_labels
from .machine import float_bits, window

# Rows with a payload take two words each: the item, and then the bits of a float64.
SCORES_PAYLOADS_AND_ITEMS = [
    *[(score, None, key) for score, key in SCORES_AND_KEYS],
    *[(score, np.float64, np.uint64) for score, _ in SCORES_AND_KEYS],
]


@helper
def _store(item: Word, payload: MaybeIn, row: Word, items: Out, place: Word) -> None:
    """Store a row's item at a place, with its payload if there is one."""
    if payload is None:
        items[place] = item
    else:
        items[place + place] = item
        items[place + place + type(place)(1)] = float_bits(payload[row])


@routine
def _describe_segment(
    start: int, middle: int, stop: int, n_blocks: int, blocks: BlocksOut, buckets: BucketsOut
) -> int:
    """Fill in the two buckets of a segment, whose negative scores start at `middle`.

    Their blocks follow the first `n_blocks`. Returns how many blocks there are then.
    """
    for side in range(2):
        bucket_start = middle if side else start
        bucket_stop = stop if side else middle
        bucket = buckets[side]
        bucket.n_rows = bucket_stop - bucket_start
        bucket.is_negative = side
        bucket.starts_segment = 1 - side
        bucket.first_block = n_blocks
        for block_start in range(bucket_start, bucket_stop, BLOCK_ROWS):
            blocks[n_blocks].start = block_start
            blocks[n_blocks].n_rows = min(BLOCK_ROWS, bucket_stop - block_start)
            n_blocks += 1
        bucket.n_blocks = n_blocks - bucket.first_block
    return n_blocks


@kernel
@dtypes("scores, payload, items", SCORES_PAYLOADS_AND_ITEMS)
def pack(
    labels: BytesIn,
    width: int,
    one: int,
    scores: In,
    payload: MaybeIn,
    offsets: IntsIn,
    is_positive: BytesOut,
    items: Out,
    blocks: BlocksOut,
    buckets: BucketsOut,
) -> int:
    """Turn rows into items, in two buckets for each segment. The second has its negative scores.

    `offsets` has each segment's first row, and then the end. `is_positive` is scratch space.
    Returns the number of positives, or -1 if a label is not 0 or 1 or a score is not finite.
    """
    n_positives = read_and_count_labels(labels, width, one, is_positive)

    # Write each item at its own row. That is all it takes if the scores have one sign.
    are_finite = True
    any_negative = False
    all_negative = True
    for row in range(len(scores)):
        score = scores[row]
        key = key_of(score)
        _store(item_of(key, is_positive[row]), payload, row, items, row)
        are_finite &= score - score == 0
        any_negative |= is_negative(key)
        all_negative &= is_negative(key)
    if n_positives < 0 or not are_finite:
        return -1

    n_blocks = 0
    for segment in range(len(offsets) - 1):
        start = offsets[segment]
        stop = offsets[segment + 1]
        if not any_negative:
            middle = stop
        elif all_negative:
            middle = start
        else:
            # Fill the segment from both ends, with no branch. The ends meet whatever this second
            # reading finds, so it does no harm if another thread changes the scores.
            front = np.uint64(start)
            back = np.uint64(stop)
            for row in range(front, back):
                key = key_of(scores[row])
                back -= np.uint64(is_negative(key))
                place = back if is_negative(key) else front
                front += np.uint64(not is_negative(key))
                _store(item_of(key, is_positive[row]), payload, row, items, place)
            middle = np.int64(front)
        two_buckets = window(buckets, 2 * segment, 2)
        n_blocks = _describe_segment(start, middle, stop, n_blocks, blocks, two_buckets)
    return n_positives
