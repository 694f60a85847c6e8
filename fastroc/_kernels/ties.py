"""Count a bucket whose rows all have one score. It may be huge, so it is not copied."""

import numpy as np

from .decorators import BlocksIn, In, Out, UInt64In, dtypes, kernel
from .keys import KEYS, SCORES, key_in, score_of
from .machine import float_from_bits, window


@kernel
@dtypes("items", KEYS)
def count_tie(items: In, blocks: BlocksIn) -> int:
    """Return the number of positives in some blocks, or -1 if their scores are not all equal."""
    word = items.dtype.type
    first_item = items[blocks[0].start]
    n_positives = 0
    for number in range(len(blocks)):
        rows = window(items, blocks[number].start, blocks[number].n_rows)
        differing_bits = word(0)
        block_positives = word(0)
        for i in range(len(rows)):
            differing_bits = word(differing_bits | rows[i] ^ first_item)
            block_positives = word(block_positives + (rows[i] & word(1)))
        if differing_bits > 1:
            return -1
        n_positives += np.int64(block_positives)
    return n_positives


@kernel
def is_weighted_tie(items: UInt64In, blocks: BlocksIn) -> bool:
    """Return whether the rows of some blocks, which have a payload, all have the same score."""
    first_item = items[2 * blocks[0].start]
    for number in range(len(blocks)):
        rows = window(items, 2 * blocks[number].start, 2 * blocks[number].n_rows)
        differing_bits = np.uint64(0)
        for i in range(len(rows) >> 1):
            differing_bits |= rows[2 * i] ^ first_item
        if differing_bits > 1:
            return False
    return True


@kernel
def weigh_tie(
    items: UInt64In, blocks: BlocksIn, run: int, tp_above: float, fp_above: float
) -> tuple[bool, float, float]:
    """Return whether a tie weighs anything, and its table row, as in `tabulate_weights`."""
    has_weight = False
    tp_of_earlier_runs = 0.0
    fp_of_earlier_runs = 0.0
    tp_in_run = tp_above
    fp_in_run = fp_above
    n_in_run = 0
    for number in range(len(blocks)):
        rows = window(items, 2 * blocks[number].start, 2 * blocks[number].n_rows)
        for i in range(len(rows) >> 1):
            # Masking the weight's bits avoids a branch on the label.
            weight_bits = np.int64(rows[2 * i + 1])
            if_positive = -(np.int64(rows[2 * i]) & 1)
            tp_in_run += float_from_bits(weight_bits & if_positive)
            fp_in_run += float_from_bits(weight_bits & ~if_positive)
            has_weight |= weight_bits > 0

            # Runs are counted in rows, because the blocks depend on the number of threads.
            n_in_run += 1
            if n_in_run == run:
                tp_of_earlier_runs += tp_in_run
                fp_of_earlier_runs += fp_in_run
                tp_in_run = 0.0
                fp_in_run = 0.0
                n_in_run = 0
    return has_weight, tp_of_earlier_runs + tp_in_run, fp_of_earlier_runs + fp_in_run


@kernel
@dtypes("items", KEYS)
@dtypes("threshold", SCORES)
def write_score(items: In, is_negative: int, threshold: Out) -> None:
    """Write the score of the first item."""
    threshold[0] = score_of(key_in(items[0], is_negative, threshold), threshold)
