"""Adding and coarsening joined tables of running counts."""

import numpy as np

from . import formulas
from .compiling import In, Out, helper, kernel
from .machine import bit_length, stack_array

_ordinal, _floored = helper(formulas.ordinal), helper(formulas.floored)


@kernel
def merge(
    thresholds_a: In,
    tp_a: In,
    fp_a: In,
    offsets_a: In,
    thresholds_b: In,
    tp_b: In,
    fp_b: In,
    offsets_b: In,
    thresholds: Out,
    tp: Out,
    fp: Out,
    offsets: Out,
) -> None:
    """Add each table to its like. Running counts add as they stand. Each side must have a row, in some table."""
    row, one, zero = np.uint64(0), np.uint64(1), tp.dtype.type(0)
    last_a, last_b = np.uint64(len(tp_a) - 1), np.uint64(len(tp_b) - 1)
    for table in range(1, len(offsets)):
        start_a, start_b = np.uint64(offsets_a[table - 1]), np.uint64(offsets_b[table - 1])
        end_a, end_b = np.uint64(offsets_a[table]), np.uint64(offsets_b[table])
        a, b = start_a, start_b
        while a < end_a or b < end_b:
            next_a, next_b = thresholds_a[min(a, last_a)], thresholds_b[min(b, last_b)]
            take_a = (a < end_a) & ((b == end_b) | (next_a >= next_b))
            take_b = (b < end_b) & ((not take_a) | (next_b == next_a))
            a, b = a + np.uint64(take_a), b + np.uint64(take_b)
            thresholds[row] = next_a if take_a else next_b
            tp[row] = (tp_a[a - one] if a > start_a else zero) + (tp_b[b - one] if b > start_b else zero)
            fp[row] = (fp_a[a - one] if a > start_a else zero) + (fp_b[b - one] if b > start_b else zero)
            row += one
        offsets[table] = row


@kernel
def find_cells(floats: In, offsets: In, most_rows: int, bits: Out, last_rows: Out, edges: Out) -> int:
    """Raise each table's `bits` until it has at most `most_rows` cells. Returns the number of cells.

    It lists the last row and the lower edge of each. `floats` and `edges` are the bits of float64.
    With `bits` of 0, every row is a cell.
    """
    splits, cells = stack_array(65, np.int64), np.uint64(0)
    for table in range(len(bits)):
        start, last = offsets[table], offsets[table + 1] - 1
        upper, lower = floats[start:last], floats[start + 1 :]
        if last < start:
            continue
        if len(upper) >= most_rows:
            splits[:] = 0  # The neighbours whose ordinals differ in just so many bits.
            for i in range(len(upper)):
                splits[bit_length(np.uint64(_ordinal(upper[i]) ^ _ordinal(lower[i])))] += 1
            enough, left = 1, len(upper) + 1 - splits[0] - splits[1]
            while left > most_rows and enough < 63:
                enough += 1
                left -= splits[enough]
            bits[table] = max(bits[table], enough)
        dropped = bits[table]
        for i in range(len(upper)):
            last_rows[cells], edges[cells] = start + i, _ordinal(_floored(_ordinal(upper[i]), dropped))
            cells += np.uint64((dropped == 0) | ((_ordinal(upper[i]) ^ _ordinal(lower[i])) >> dropped != 0))
        last_rows[cells], edges[cells] = last, _ordinal(_floored(_ordinal(floats[last]), dropped))
        cells += np.uint64(1)
    return cells
