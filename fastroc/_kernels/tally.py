"""One pass over sorted items: the counts at each distinct score."""

import numpy as np

from .compiling import In, MaybeIn, MaybeOut, Out, Word, kernel
from .keys import tied


@kernel
def summarise(items: In, weights: MaybeIn) -> tuple[int, Word, Word]:
    """How many distinct scores there are, and then the positives and the negatives, or their weight."""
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
    first = 0
    if weights is not None:
        while first < len(items) and weights[first] == 0:
            first += 1
    if first == len(items):
        return 0
    row, previous = np.uint64(0), items[first]
    positives, negatives = before[0], before[1]
    for i in range(np.uint64(first), np.uint64(len(items))):
        item, weight = items[i], 1 if weights is None else weights[i]
        if weight > 0:
            # A tie overwrites its own row, which costs less than a branch that cannot be predicted.
            row += np.uint64(not tied(item, previous))
            previous = item
            share = weight * np.int64(item & 1)
            positives, negatives = positives + share, negatives + (weight - share)
            tp[row], fp[row] = positives, negatives
            if distinct is not None:
                distinct[row] = item
    return np.int64(row) + 1


@kernel
def find_placements(items: In, index: In, before: In, negatives: int, placements: Out) -> None:
    """Write, at each row's place in the input, twice the rows of the other class that it is rightly ranked against.

    A tie counts half. `before` is the (tp, fp) pair of all rows above these.
    """
    tp, fp, start = before[0], before[1], np.uint64(0)
    while start < len(items):
        stop, positives = start + np.uint64(1), np.int64(items[start] & 1)
        while stop < len(items) and tied(items[start], items[stop]):
            positives, stop = positives + np.int64(items[stop] & 1), stop + np.uint64(1)
        tied_negatives = np.int64(stop - start) - positives
        of_negative, of_positive = 2 * tp + positives, 2 * (negatives - fp) - tied_negatives
        while start < stop:
            placements[np.uint64(index[start])] = of_negative + np.int64(items[start] & 1) * (of_positive - of_negative)
            start += np.uint64(1)
        tp, fp = tp + positives, fp + tied_negatives
