"""Passes over finished tables of running counts."""

import numpy as np

from .compiling import In, Out, kernel


@kernel
def find_turns(tp: In, fp: In, any_direction: bool, keep: Out) -> None:
    """Mark the rows that a curve needs. The first and last always are.

    With `any_direction` a row is needed where the step to it differs from the step after it. Otherwise it is
    needed unless neither step gains a positive.
    """
    keep[0] = keep[-1] = True
    middle, middle_tp, middle_fp, next_tp, next_fp = keep[1:], tp[1:], fp[1:], tp[2:], fp[2:]
    for i in range(len(next_tp)):
        if any_direction:
            tp_turns = middle_tp[i] - tp[i] != next_tp[i] - middle_tp[i]
            middle[i] = tp_turns | (middle_fp[i] - fp[i] != next_fp[i] - middle_fp[i])
        else:
            middle[i] = tp[i] != next_tp[i]


@kernel
def select(column: In, keep: In, kept: Out) -> None:
    """`kept[:] = column[keep]`, without the branch that makes NumPy's slow. The last row must be kept."""
    row = np.uint64(0)
    for i in range(len(column)):
        kept[row] = column[i]
        row += np.uint64(keep[i])
