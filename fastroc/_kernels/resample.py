"""The bootstrap without a sort: draw how many times each unit is taken, and tally the sorted rows with that weight.

A *unit* is a row or a cluster. `strata` has the first unit of each stratum, and then their number. `units`, `marks`
and `weights` describe the rows by descending score; a mark is the label, plus 2 on the last row of a score.
Each resample has a seed of its own, so threads change nothing.
"""

import numpy as np

from .compiling import In, MaybeIn, MaybeOut, Out, helper, kernel
from .machine import add_product, stack_array

_BATCH = 256


@helper
def _draw(seed: int, strata: In, times: Out) -> None:
    """Draw each stratum's number of units from it, with replacement, by SplitMix64 (Steele, Lea and Flood 2014)."""
    state, drawn = np.uint64(seed), stack_array(_BATCH, np.uint64)
    for i in range(len(times)):
        times[i] = 0
    for stratum in range(len(strata) - 1):
        members = times[strata[stratum] : strata[stratum + 1]]
        for start in range(0, len(members), _BATCH):
            count = min(_BATCH, len(members) - start)
            for i in range(count):
                state += np.uint64(0x9E3779B97F4A7C15)
                bits = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
                bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
                bits ^= bits >> np.uint64(31)
                drawn[i] = add_product((np.uint64(0), np.uint64(0)), bits, len(members))[0]
            for i in range(count):
                members[drawn[i]] += 1


@kernel
def resample_table(
    seed: int, strata: In, units: In, marks: In, weights: MaybeIn, times: Out, kept: MaybeOut, tp: Out, fp: Out
) -> int:
    """Write one resample's counts, and the rows of the original table that it `kept`. Returns their number.

    The outputs need one spare row.
    """
    _draw(seed, strata, times)
    positives = negatives = tp.dtype.type(0)
    row, original_row, drawn = np.uint64(0), 0, 0
    batch_times = stack_array(_BATCH, times.dtype)
    for start in range(0, len(marks), _BATCH):
        batch, batch_marks = units[start : start + _BATCH], marks[start:]
        for i in range(len(batch)):  # Apart from the stores below, which these random loads would otherwise hold up.
            batch_times[i] = times[np.uint64(batch[i])]
        for i in range(len(batch)):
            taken, label, last = np.int64(batch_times[i]), np.int64(batch_marks[i] & 1), np.int64(batch_marks[i] >> 1)
            weight = taken * (1 if weights is None else weights[np.uint64(start + i)])
            positives, negatives = positives + weight * label, negatives + (weight - weight * label)
            tp[row], fp[row] = positives, negatives
            if kept is not None:
                kept[row] = original_row
                original_row += last
            # A score keeps its row if any of its rows was drawn. That is a coin toss, so it must not be a branch.
            drawn |= taken
            row += np.uint64(last & (drawn != 0))
            drawn &= last - 1
    return np.int64(row)
