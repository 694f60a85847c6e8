"""From one sort of the row numbers to both the table of counts and each row's placement.

Visiting rows in order of score misses the cache once for each array. So there is just one array.
It starts with each row's *signed weight*, which is below zero for a negative, and each of those is
read and then replaced by the row's placement.
"""

import numpy as np

from .decorators import BytesIn, IntsIn, MaybeIn, Out, Word, dtypes, helper, kernel
from .machine import prefetch, stack_array

# A row is requested so many rows early, which is about one miss of the cache.
_AHEAD = 48


@kernel
@dtypes("weights, signed", [(None, np.int32), (None, np.int64), np.float64])
def write_signed_weights(positive: BytesIn, weights: MaybeIn, signed: Out) -> None:
    for row in range(len(signed)):
        weight = 1 if weights is None else weights[row]
        signed[row] = weight if positive[row] else -weight


@helper
def _half(value: Word) -> Word:
    if isinstance(value, float):
        return 0.5 * value
    return value >> 1


@kernel
@dtypes("by_row, tp, fp", [(np.int32, np.int64, np.int64), np.int64, np.float64])
def tabulate_and_place(
    order: IntsIn, ends_tie: BytesIn, all_negatives: float, by_row: Out, tp: Out, fp: Out
) -> None:
    """Write the running counts, and turn the signed weights in `by_row` into placements.

    `order` has the row numbers by descending score, and `ends_tie` marks the last with each score.
    A placement is twice the weight that a row beats: a positive beats the negatives below it, a
    negative the positives above it, and a tie is half.
    """
    count = tp.dtype.type
    twice_negatives = count(2 * all_negatives)
    by_label = stack_array(2, tp.dtype)
    last = len(order) - 1
    positives = count(0)
    negatives = count(0)
    tp_above = count(0)
    fp_above = count(0)
    table_row = np.uint64(0)
    tie_start = 0
    for i in range(len(order)):
        prefetch(by_row, order[np.uint64(min(i + _AHEAD, last))])
        row = np.uint64(order[i])

        # The label could not be predicted, so nothing here branches on it.
        signed_weight = count(by_row[row])
        weight = abs(signed_weight)
        positive_weight = _half(weight + signed_weight)
        positives += positive_weight
        negatives += weight - positive_weight
        if not ends_tie[i]:
            continue

        tp[table_row] = positives
        fp[table_row] = negatives
        by_label[0] = tp_above + positives
        by_label[1] = twice_negatives - fp_above - negatives
        by_row[row] = by_label[np.uint64(signed_weight > 0)]
        for tied in range(np.uint64(tie_start), np.uint64(i)):
            tied_row = np.uint64(order[tied])
            by_row[tied_row] = by_label[np.uint64(by_row[tied_row] > 0)]

        tp_above = positives
        fp_above = negatives
        table_row += np.uint64(1)
        tie_start = i + 1
