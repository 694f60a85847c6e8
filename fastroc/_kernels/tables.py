"""Passes over finished tables of running counts."""

import numpy as np

from .compiling import In, Out, kernel


@kernel
def find_turns(tp: In, fp: In, any_direction: bool, rows: Out) -> int:
    """List the rows that a curve needs, and return their number. The first and last are always among them.

    With `any_direction` a row is needed where the step to it differs from the step after it. Otherwise it is
    needed unless neither step gains a positive.
    """
    rows[0], count = 0, 1
    middle_tp, middle_fp, next_tp, next_fp = tp[1:], fp[1:], tp[2:], fp[2:]
    for i in range(len(next_tp)):
        rows[np.uint64(count)] = i + 1
        if any_direction:
            tp_turns = middle_tp[i] - tp[i] != next_tp[i] - middle_tp[i]
            count += tp_turns | (middle_fp[i] - fp[i] != next_fp[i] - middle_fp[i])
        else:
            count += tp[i] != next_tp[i]
    if len(tp) > 1:
        rows[count] = len(tp) - 1
        count += 1
    return count
