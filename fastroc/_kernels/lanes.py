"""A histogram of items whose running sums can be taken in vectors.

A running sum is sequential, so the range of keys is cut into 16 *lanes* of consecutive keys, and
the histogram is stored transposed. Its first 16 cells count the negatives at the first key of each
lane, the next 16 the positives at that key, and so on. One vector then advances all the lanes.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANE_BITS = 4
LANES = 1 << LANE_BITS
# With cells of one byte, a lane is summed in 16 signed bits, which must hold twice its rows.
MOST_ROWS_IN_BYTE_LANE = 1 << 14


@intrinsic
def sum_lanes(typing: Any, cells: Any, lane_rows: Any, lane_positives: Any) -> Any:
    """Write each lane's number of rows and of positives, and return a sum over all positives.

    Each positive adds twice its position within its lane, plus 1. Tied rows share the middle of
    their positions. This is written in LLVM because Numba would keep the running sums in memory.
    """
    cell_bits = cells.dtype.bitwidth
    cell_vector = ir.VectorType(ir.IntType(cell_bits), LANES)
    sum_vector = ir.VectorType(ir.IntType(2 * cell_bits), LANES)
    product_vector = ir.VectorType(ir.IntType(min(4 * cell_bits, 64)), LANES)
    paired_vector = ir.VectorType(product_vector.element, LANES // 2)
    integer = ir.IntType(64)

    def add_neighbours(builder: Any, vector: Any) -> Any:
        """x86 multiplies and adds neighbours in one instruction, which LLVM finds in this."""
        positions = ir.VectorType(cgutils.int32_t, LANES // 2)
        even = builder.shuffle_vector(vector, vector, positions(list(range(0, LANES, 2))))
        odd = builder.shuffle_vector(vector, vector, positions(list(range(1, LANES, 2))))
        return builder.add(even, odd)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        histogram = context.make_array(cells)(context, builder, args[0])
        vectors = builder.bitcast(histogram.data, cell_vector.as_pointer())
        rows = cgutils.alloca_once_value(builder, sum_vector(None))
        positives = cgutils.alloca_once_value(builder, sum_vector(None))
        totals = cgutils.alloca_once_value(builder, paired_vector(None))

        def load_counts(index: Any) -> Any:
            return builder.zext(builder.load(builder.gep(vectors, [index]), align=1), sum_vector)

        # At each key, add `new positives * (rows before it + rows up to its end)`.
        keys_per_lane = builder.udiv(histogram.nitems, integer(2 * LANES))
        with cgutils.for_range(builder, keys_per_lane) as loop:
            index = builder.mul(loop.index, integer(2))
            new_negatives = load_counts(index)
            new_positives = load_counts(builder.add(index, integer(1)))
            rows_before = builder.load(rows)
            rows_after = builder.add(rows_before, builder.add(new_negatives, new_positives))
            terms = builder.mul(
                builder.sext(new_positives, product_vector),
                builder.sext(builder.add(rows_before, rows_after), product_vector),
            )
            builder.store(rows_after, rows)
            builder.store(builder.add(builder.load(positives), new_positives), positives)
            builder.store(builder.add(builder.load(totals), add_neighbours(builder, terms)), totals)

        # Hand the sums over as int64.
        result_vector = ir.VectorType(integer, LANES)
        for sums, array in ((rows, args[1]), (positives, args[2])):
            data = context.make_array(lane_rows)(context, builder, array).data
            target = builder.bitcast(data, result_vector.as_pointer())
            builder.store(builder.zext(builder.load(sums), result_vector), target, align=8)
        total = integer(0)
        for pair in range(LANES // 2):
            part = builder.extract_element(builder.load(totals), cgutils.int32_t(pair))
            total = builder.add(total, builder.zext(part, integer))
        return total

    return types.int64(cells, lane_rows, lane_positives), generate
