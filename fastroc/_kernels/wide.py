"""Count a matrix's scores into the gaps between each column's few positives, with no sort and no transpose."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .compiling import In, Out, kernel
from .machine import prefetch, stack_array

LEAF = 8  # One AVX2 vector of float32. With 16, turning the comparison into a count takes longer than it saves.
TILE = 64  # The most columns in a call. Their leaves and slots then about fit the first-level cache.
_AHEAD = 4  # Rows. A tile's rows lie too far apart for the processor to fetch them unasked.


@intrinsic
def _count_below(typing: Any, array: Any, start: Any, value: Any) -> Any:
    """How many of the `LEAF` floats from `start` are below `value`, in one comparison of vectors."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, index = ir.VectorType(args[2].type, LEAF), ir.IntType(32)
        address = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        node = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
        first = builder.insert_element(vector(None), args[2], index(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(index, LEAF)(None))
        mask = builder.bitcast(builder.fcmp_ordered("<", node, spread), ir.IntType(LEAF))
        return builder.ctpop(builder.zext(mask, ir.IntType(64)))

    return types.uint64(array, types.uint64, array.dtype), generate


@kernel
def count_slots(scores: In, first: int, pivots: In, leaves: In, slots: Out) -> None:
    """Add each score, in the columns from `first` on, to slot `2 * positives below it + (it ties with the next)`.

    `leaves` has a row for each column: its positives, ascending, and then at least one infinity. No score is above
    that, so no value leads out of bounds. `pivots` has a row for each leaf but the last, of its greatest values,
    and comes in fours. Each step has a loop of its own, so that no load waits for the address of a store.
    """
    columns, found = len(leaves), stack_array(TILE, np.uint32)
    for row in range(len(scores)):
        line = scores[row, first : first + columns]
        for column in range(0, columns + 15, 64 // scores.itemsize):
            prefetch(line, _AHEAD * scores.shape[1] + column)
        for column in range(columns):
            found[column] = 0
        for leaf in range(0, len(pivots), 4):
            a, b, c, d = pivots[leaf], pivots[leaf + 1], pivots[leaf + 2], pivots[leaf + 3]
            for column in range(columns):
                score = line[column]
                found[column] += (a[column] < score) + (b[column] < score) + (c[column] < score) + (d[column] < score)
        for column in range(columns):
            start = found[column] * np.uint64(LEAF)
            below = start + _count_below(leaves[column], start, line[column])
            found[column] = below + below + np.uint64(leaves[column, below] == line[column])
        for column in range(columns):
            slots[column, found[column]] += 1
