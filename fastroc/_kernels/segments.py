"""Many short problems in one call: the columns of a matrix, or the groups of a data set.

Segment `j` is the rows from `offsets[j]` to `offsets[j + 1]`.
"""

import numpy as np

from .compiling import In, MaybeIn, MaybeOut, Out, kernel
from .keys import pack, unpack
from .machine import slice_of, stack_array
from .sort import sort_buckets
from .tally import tabulate


@kernel
def tabulate_segments(
    labels: In,
    scores: In,
    weights: MaybeIn,
    offsets: In,
    items: Out,
    payload: MaybeOut,
    thresholds: Out,
    tp: Out,
    fp: Out,
    ends: Out,
) -> None:
    """Write the segments' tables one after another, and the row at which each one ends.

    `items` and `payload` are scratch space for the longest segment.
    """
    sides, before = stack_array(3, np.int64), stack_array(2, tp.dtype)
    row = 0
    for segment in range(len(ends)):
        start, stop = offsets[segment], offsets[segment + 1]
        upper = pack(labels[start:stop], scores[start:stop], slice_of(weights, start, stop), items, payload)
        sides[0], sides[1], sides[2] = 0, max(upper, 0), stop - start
        sort_buckets(items, payload, sides, True)
        before[0] = before[1] = 0
        for side in range(2):
            rows = items[sides[side] : sides[side + 1]]
            if len(rows) > 0:
                # The distinct items overwrite rows that have already been read.
                size = tabulate(rows, slice_of(payload, sides[side], sides[side + 1]), before, rows, tp[row:], fp[row:])
                unpack(rows, side == 1, thresholds[row : row + size])
                row += size
                if size > 0:
                    before[0], before[1] = tp[row - 1], fp[row - 1]
        ends[segment] = row


@kernel
def gather_groups(codes: In, column: In, cursors: Out, gathered: Out) -> None:
    """Write each value at its group's cursor, keeping the order within groups."""
    for i in range(len(codes)):
        group = np.uint64(codes[i])
        gathered[np.uint64(cursors[group])] = column[i]
        cursors[group] += 1
