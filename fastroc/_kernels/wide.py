"""Count a matrix's scores into the gaps between each column's few positives, with no sort.

A column's sorted positives are cut into *leaves* of WIDE_LEAF, and the greatest in a leaf is its
*pivot*. A score is compared with all the pivots to find its leaf, and then with all of that leaf.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .._constants import WIDE_LEAF, WIDE_TILE
from .decorators import MatrixIn, MatrixOut, dtypes, kernel
from .machine import CACHE_LINE, prefetch, stack_array

# The parts of rows that one call reads lie too far apart for the processor to fetch them unasked.
_ROWS_AHEAD = 4


@intrinsic
def _count_below(typing: Any, array: Any, start: Any, value: Any) -> Any:
    """Return how many of the WIDE_LEAF floats from `start` are below `value`, in one comparison."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(args[2].type, WIDE_LEAF)
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer())
        leaf = builder.load(address, align=1)

        # Copy the value to every lane.
        index = ir.IntType(32)
        in_first_lane = builder.insert_element(vector(None), args[2], index(0))
        all_zero = ir.VectorType(index, WIDE_LEAF)(None)
        copies = builder.shuffle_vector(in_first_lane, in_first_lane, all_zero)

        is_below = builder.bitcast(builder.fcmp_ordered("<", leaf, copies), ir.IntType(WIDE_LEAF))
        return builder.ctpop(builder.zext(is_below, ir.IntType(64)))

    return types.uint64(array, types.uint64, array.dtype), generate


@kernel
@dtypes("scores, pivots, leaves", [np.float32, np.float64])
@dtypes("slots", [np.int32])
def count_slots(
    scores: MatrixIn, first_column: int, pivots: MatrixIn, leaves: MatrixIn, slots: MatrixOut
) -> None:
    """Count the scores of some columns, from `first_column` on, into their slots.

    A score's slot is twice the number of positives below it, plus 1 if it ties with the next.

    `leaves` has a row for each column: its positives, ascending, and then at least one infinity. No
    score is above that, so none leads out of bounds. `pivots` has a row for each leaf but the last,
    and their number is a multiple of 4.
    """
    n_columns = len(leaves)
    found = stack_array(WIDE_TILE, np.uint32)
    # Each step has a loop of its own, so that no load waits to learn where a store goes.
    for row in range(len(scores)):
        row_scores = scores[row, first_column : first_column + n_columns]
        for column in range(0, n_columns + 15, CACHE_LINE // scores.itemsize):
            prefetch(row_scores, _ROWS_AHEAD * scores.shape[1] + column)

        # Find each score's leaf, in vectors that run across the columns.
        for column in range(n_columns):
            found[column] = 0
        for leaf in range(0, len(pivots), 4):
            first = pivots[leaf]
            second = pivots[leaf + 1]
            third = pivots[leaf + 2]
            fourth = pivots[leaf + 3]
            for column in range(n_columns):
                score = row_scores[column]
                found[column] += (
                    (first[column] < score)
                    + (second[column] < score)
                    + (third[column] < score)
                    + (fourth[column] < score)
                )

        # Find its slot within that leaf.
        for column in range(n_columns):
            start = found[column] * np.uint64(WIDE_LEAF)
            n_below = start + _count_below(leaves[column], start, row_scores[column])
            is_tied = leaves[column, n_below] == row_scores[column]
            found[column] = n_below + n_below + np.uint64(is_tied)

        for column in range(n_columns):
            slots[column, found[column]] += 1
