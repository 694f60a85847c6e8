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
def coarsen(
    floats: In,
    tp: In,
    fp: In,
    offsets: In,
    most_rows: int,
    bits: Out,
    edges: Out,
    cell_tp: Out,
    cell_fp: Out,
    ends: Out,
) -> None:
    """Raise each table's `bits` until it has at most `most_rows` cells, and keep each cell's last row.

    Thresholds and counts are all given as their 64 bits. With `bits` of 0, every row is a cell.
    """
    splits, cell = stack_array(65, np.int64), np.uint64(0)
    for table in range(len(bits)):
        start, stop = offsets[table], offsets[table + 1]
        scores, following, some_tp, some_fp = floats[start:stop], floats[start + 1 : stop], tp[start:], fp[start:]
        if len(scores) > most_rows:
            splits[:] = 0  # The neighbours whose ordinals differ in just so many bits.
            for i in range(len(following)):
                splits[bit_length(np.uint64(_ordinal(scores[i]) ^ _ordinal(following[i])))] += 1
            enough, left = 1, len(scores) - splits[0] - splits[1]
            while left > most_rows and enough < 63:
                enough += 1
                left -= splits[enough]
            bits[table] = max(bits[table], enough)
        dropped, first, previous = bits[table], cell, 0
        for i in range(len(scores)):
            edge = _floored(_ordinal(scores[i]), dropped)
            cell += np.uint64((i > 0) & ((edge != previous) | (dropped == 0)))
            previous, cell_tp[cell], cell_fp[cell] = edge, some_tp[i], some_fp[i]
            edges[cell] = edge
        cell += np.uint64(len(scores) > 0)
        ends[table], made = cell, edges[first:cell]
        for i in range(len(made)):
            made[i] = _ordinal(made[i])
