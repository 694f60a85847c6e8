"""One pass over sorted items: the counts at each distinct score."""

import numpy as np

from .compiling import In, MaybeIn, MaybeOut, Out, Word, kernel
from .keys import tied


@kernel
def summarise(items: In, weights: MaybeIn) -> tuple[int, Word, Word]:
    """The last row that `tabulate` will write: how many distinct scores, then the positives and the negatives."""
    distinct = 0
    if weights is None:
        positives = items[0] & 1
        following = items[1:]
        for i in range(len(following)):
            distinct += not tied(items[i], following[i])
            positives += following[i] & 1
        return distinct + 1, np.int64(positives), len(items) - np.int64(positives)
    tp = fp = 0.0
    previous = items[0]
    for i in range(len(items)):
        if weights[i] > 0:
            distinct += (distinct == 0) | (not tied(items[i], previous))
            previous = items[i]
            share = weights[i] * np.int64(items[i] & 1)
            tp, fp = tp + share, fp + (weights[i] - share)
    return distinct, tp, fp


@kernel
def tabulate(items: In, weights: MaybeIn, before: In, distinct: MaybeOut, tp: Out, fp: Out) -> int:
    """Write an item and the running counts for each distinct score, and return how many there are.

    Counts start from `before`, a (tp, fp) pair. Rows of weight zero set no threshold.
    """
    row, previous = -1, items[0]
    tp_before, fp_before = before[0], before[1]
    positives = negatives = tp.dtype.type(0)
    for i in range(len(items)):
        item, weight = items[i], 1 if weights is None else weights[i]
        if weight > 0:
            # A tie overwrites its own row, which costs less than a branch that cannot be predicted.
            row = max(row + (not tied(item, previous)), 0)
            previous = item
            share = weight * np.int64(item & 1)
            positives, negatives = positives + share, negatives + (weight - share)
            tp[np.uint64(row)], fp[np.uint64(row)] = tp_before + positives, fp_before + negatives
            if distinct is not None:
                distinct[np.uint64(row)] = item
    return row + 1


@kernel
def find_slots(items: In, index: In, first_row: int, slots: Out) -> None:
    """Write `2 * (row of the table) + label` for each item, at the place where it stood in the input."""
    row, previous = first_row, items[0]
    for i in range(len(items)):
        row += not tied(items[i], previous)
        previous = items[i]
        slots[np.uint64(index[i])] = 2 * row + np.int64(previous & 1)
