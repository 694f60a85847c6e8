"""The bootstrap without a sort: draw how many times each unit is taken, and tally the sorted rows with that weight.

A *unit* is a row or a cluster. `times` has a row for each resample, and a column for each unit.
"""

import numpy as np

from . import formulas
from .compiling import In, MaybeIn, Out, helper, kernel
from .machine import stack_array

_BATCH = 256
_random_word = helper(formulas.random_word)


@kernel
def fill_stratum(keys: In, cuts: In, start: int, size: int, words: Out, halves: In, times: Out) -> bool:
    """Give each unit as many draws as its 16 bits exceed `cuts`, and then draw until there is one for each unit.

    Returns False if a resample already has more. `halves` is a view of the scratch space `words`.
    """
    a, b, c, d, e, f, g, h = cuts[0], cuts[1], cuts[2], cuts[3], cuts[4], cuts[5], cuts[6], cuts[7]
    for resample in range(len(times)):
        members, total = times[resample, start : start + size], np.uint32(0)
        key, other_key = keys[0, resample], keys[1, resample]
        for i in range(len(words)):
            words[i] = _random_word(np.uint32(i), key, other_key)
        for i in range(len(members)):
            x = halves[i]
            members[i] = np.uint8(x > a) + (x > b) + (x > c) + (x > d) + (x > e) + (x > f) + (x > g) + (x > h)
        for i in range(len(members)):
            total = np.uint32(total + members[i])
        if total > size:
            return False
        for i in range(size - np.int64(total)):
            word = _random_word(np.uint32(len(words) + i), key, other_key)
            members[np.uint64(word) * np.uint64(size) >> np.uint64(32)] += 1
    return True


@kernel
def count_wins(times: In, positives: In, negatives: In, above: In, level: In, running: Out, sums: Out) -> None:
    """Write each resample's positives, negatives, and twice its won pairs plus its tied ones.

    `positives` and `negatives` are the units of each class's rows, by descending score. For each negative, `above`
    counts the positive rows that outscore it, and `level` also those that tie with it.
    """
    for resample in range(len(times)):
        taken, tp, fp, wins = times[resample], 0, 0, 0
        running[0] = 0
        for i in range(len(positives)):
            tp += np.int64(taken[positives[i]])
            running[i + 1] = tp
        for i in range(len(negatives)):
            drawn = np.int64(taken[negatives[i]])
            fp, wins = fp + drawn, wins + drawn * (running[above[i]] + running[level[i]])
        sums[0, resample], sums[1, resample], sums[2, resample] = tp, fp, wins


@kernel
def tabulate(times: In, units: In, marks: In, weights: MaybeIn, kept: Out, tp: Out, fp: Out, ends: Out) -> None:
    """Write the resamples' tables end to end, with the rows of the original table that they `kept`.

    `units`, `marks` and `weights` describe the rows by descending score. A mark is the label, plus 2 on the last row
    of a score. The columns need one spare row.
    """
    row, batch_times = np.uint64(0), stack_array(_BATCH, times.dtype)
    for resample in range(len(times)):
        positives = negatives = tp.dtype.type(0)
        own, original_row, drawn = times[resample], 0, 0
        for start in range(0, len(marks), _BATCH):
            batch, batch_marks = units[start : start + _BATCH], marks[start:]
            for i in range(len(batch)):  # Apart from the stores below, which these random loads would hold up.
                batch_times[i] = own[batch[i]]
            for i in range(len(batch)):
                taken, mark = np.int64(batch_times[i]), np.int64(batch_marks[i])
                label, last = mark & 1, mark >> 1
                weight = taken * (1 if weights is None else weights[np.uint64(start + i)])
                positives, negatives = positives + weight * label, negatives + (weight - weight * label)
                kept[row], tp[row], fp[row] = original_row, positives, negatives
                original_row += last
                # A score keeps its row if any of its rows was drawn. That is a coin toss, so it must not be a branch.
                drawn |= taken
                row += np.uint64(last & (drawn != 0))
                drawn &= last - 1
        ends[resample] = row
