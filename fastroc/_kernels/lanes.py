"""A histogram of items, stored transposed as 16 lanes of consecutive keys, so that its running sum is a vector's.

Its rows of lanes hold negatives and positives in turn.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANE_BITS = 4
LANES = 1 << LANE_BITS
MOST_BYTE_ROWS = 1 << 14  # With counts of a byte, a lane is summed in 16 signed bits, which must hold twice its rows.


@intrinsic
def drain(typing: Any, counts: Any, sums: Any) -> Any:
    """Read and clear the histogram. Numba would keep these running sums in memory, and not in registers.

    `sums` gets each lane's rows, then each one's positives, and then half as many parts of one number: the sum, over
    the positives, of one more than twice their position in their lane.
    """
    bits = counts.dtype.bitwidth
    stored, running, product = (ir.VectorType(ir.IntType(min(bits << step, 64)), LANES) for step in range(3))
    paired = ir.VectorType(product.element, LANES // 2)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        histogram = context.make_array(counts)(context, builder, args[0])
        rows, found, twice = (cgutils.alloca_once_value(builder, kind(None)) for kind in (running, running, paired))
        data, word = builder.bitcast(histogram.data, stored.as_pointer()), histogram.nitems.type
        with cgutils.for_range(builder, builder.udiv(histogram.nitems, word(2 * LANES))) as loop:
            pointers = [builder.gep(data, [builder.add(builder.shl(loop.index, word(1)), word(i))]) for i in range(2)]
            negatives, positives = (builder.zext(builder.load(each, align=1), running) for each in pointers)
            for each in pointers:
                builder.store(stored(None), each, align=1)
            above = builder.load(rows)
            below = builder.add(above, builder.add(negatives, positives))
            terms = builder.mul(builder.sext(positives, product), builder.sext(builder.add(above, below), product))
            halves = (ir.VectorType(cgutils.int32_t, LANES // 2)(list(range(i, LANES, 2))) for i in range(2))
            pairs = builder.add(*(builder.shuffle_vector(terms, terms, half) for half in halves))  # One instruction.
            builder.store(below, rows)
            builder.store(builder.add(builder.load(found), positives), found)
            builder.store(builder.add(builder.load(twice), pairs), twice)
        results = context.make_array(sums)(context, builder, args[1]).data
        for i, each in enumerate(map(builder.load, (rows, found, twice))):
            wide = ir.VectorType(word, each.type.count)
            target = builder.bitcast(builder.gep(results, [word(i * LANES)]), wide.as_pointer())
            builder.store(builder.zext(each, wide), target, align=8)

    return types.void(counts, sums), generate
