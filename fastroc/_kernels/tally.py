"""One pass over sorted items: the counts at each distinct score, or just the number of correctly ranked pairs."""

import numpy as np

from .compiling import In, MaybeIn, MaybeOut, Out, Word, helper, kernel
from .machine import add_product

_BATCH = 2048  # Sums of positions within a batch fit 32 bits, which doubles a vector's lanes.
LONG_TIE = 6


@helper
def _tied(a: Word, b: Word) -> bool:
    return type(a)(a ^ b) <= type(a)(1)


@kernel
def summarise(items: In, weights: MaybeIn) -> tuple[int, Word, Word]:
    """The last row that `tabulate` will write: how many distinct scores, then the positives and the negatives."""
    distinct = 0
    if weights is None:
        positives = items[0] & 1
        following = items[1:]
        for i in range(len(following)):
            distinct += not _tied(items[i], following[i])
            positives += following[i] & 1
        return distinct + 1, np.int64(positives), len(items) - np.int64(positives)
    tp = fp = 0.0
    previous = items[0]
    for i in range(len(items)):
        if weights[i] > 0:
            distinct += (distinct == 0) | (not _tied(items[i], previous))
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
            row = max(row + (not _tied(item, previous)), 0)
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
        row += not _tied(items[i], previous)
        previous = items[i]
        slots[np.uint64(index[i])] = 2 * row + np.int64(previous & 1)


@helper
def _midranks_by_runs(items: In) -> tuple[int, tuple[Word, Word]]:
    total = (np.uint64(0), np.uint64(0))
    positives = run_start = run_positives = 0
    for i in range(len(items)):
        run_positives += np.int64(items[i] & 1)
        ends = not _tied(items[i], items[min(i + 1, len(items) - 1)]) or i + 1 == len(items)
        closed = run_positives if ends else 0
        total = add_product(total, closed, run_start + i)
        positives += closed
        run_positives -= closed
        run_start = i + 1 if ends else run_start
    return positives, total


@kernel
def sum_midranks(items: In) -> tuple[int, tuple[Word, Word]]:
    """The number of positives, and twice the sum of their positions as a 128-bit (high, low) pair.

    Tied rows share the middle of their positions. So a row moves down by half a place for each tied row after it
    and up for each one before it, and the pairs at each distance can be summed in vectors.
    """
    for i in range(LONG_TIE, len(items), LONG_TIE):
        if _tied(items[i], items[i - LONG_TIE]):
            return _midranks_by_runs(items)
    total, positives = (np.uint64(0), np.uint64(0)), 0
    for start in range(0, len(items), _BATCH):
        batch = items[start : start + _BATCH]
        count = twice = np.int32(0)
        for i in range(len(batch)):
            label = np.int32(batch[i] & 1)
            count, twice = np.int32(count + label), np.int32(twice + (-label & 2 * i))
        distance, found = 1, True
        while found:
            ahead, found = items[start + distance : start + distance + _BATCH], False
            for i in range(len(ahead)):
                tied = _tied(batch[i], ahead[i])
                twice = np.int32(twice + (np.int32(batch[i] - ahead[i]) if tied else np.int32(0)))
                found |= tied
            distance += 1
        positives += count
        total = add_product(total, 2 * start * np.int64(count) + twice, 1)
    return positives, total
