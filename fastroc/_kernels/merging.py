"""Add and coarsen tables of running counts.

Several tables lie end to end in each array, and `offsets` has each one's first row and then the
end. Row numbers are unsigned, which spares Numba's check for negative indices.
"""

import numpy as np

from .. import _formulas
from .decorators import In, IntsIn, IntsOut, Out, dtypes, helper, kernel
from .keys import SCORES
from .machine import bit_length, stack_array

_ordinal = helper(_formulas.ordinal)
_floored = helper(_formulas.floored)


@kernel
@dtypes("thresholds_a, thresholds_b, thresholds", SCORES)
@dtypes("tp_a, fp_a, tp_b, fp_b, tp, fp", [np.int64, np.float64])
def merge(
    thresholds_a: In,
    tp_a: In,
    fp_a: In,
    offsets_a: IntsIn,
    thresholds_b: In,
    tp_b: In,
    fp_b: In,
    offsets_b: IntsIn,
    thresholds: Out,
    tp: Out,
    fp: Out,
    offsets: IntsOut,
) -> None:
    """Add each table of side a to the same table of side b, as in a merge sort.

    Neither side may be without any rows. The sums go in the last four arrays.
    """
    one = np.uint64(1)
    last_a = np.uint64(len(tp_a) - 1)
    last_b = np.uint64(len(tp_b) - 1)
    row = np.uint64(0)
    for table in range(len(offsets) - 1):
        start_a = np.uint64(offsets_a[table])
        start_b = np.uint64(offsets_b[table])
        end_a = np.uint64(offsets_a[table + 1])
        end_b = np.uint64(offsets_b[table + 1])
        a = start_a
        b = start_b
        while a < end_a or b < end_b:
            # Take the greater of the next thresholds, or both if they are equal. That cannot be
            # predicted, so there is no branch, and a finished side reads a row that it ignores.
            next_a = thresholds_a[min(a, last_a)]
            next_b = thresholds_b[min(b, last_b)]
            take_a = (a < end_a) & ((b == end_b) | (next_a >= next_b))
            take_b = (b < end_b) & ((not take_a) | (next_b == next_a))
            a += np.uint64(take_a)
            b += np.uint64(take_b)
            thresholds[row] = next_a if take_a else next_b

            # The counts are running totals, so each side gives those of its last row taken.
            row_tp = tp.dtype.type(0)
            row_fp = fp.dtype.type(0)
            if a > start_a:
                row_tp = tp_a[a - one]
                row_fp = fp_a[a - one]
            if b > start_b:
                row_tp += tp_b[b - one]
                row_fp += fp_b[b - one]
            tp[row] = row_tp
            fp[row] = row_fp
            row += one
        offsets[table + 1] = row


@helper
def _bits_to_drop(scores: IntsIn, max_rows: int) -> int:
    """Return the fewest bits, from 1 up, whose loss leaves at most `max_rows` distinct scores."""
    # Two neighbours fall into one cell once the highest bit in which they differ is dropped. So
    # count the pairs of neighbours that each number of bits would join.
    pairs_joined = stack_array(65, np.int64)
    pairs_joined[:] = 0
    next_scores = scores[1:]
    for i in range(len(next_scores)):
        difference = _ordinal(scores[i]) ^ _ordinal(next_scores[i])
        pairs_joined[bit_length(np.uint64(difference))] += 1

    bits = 1
    n_cells = len(scores) - pairs_joined[0] - pairs_joined[1]
    while n_cells > max_rows and bits < 63:
        bits += 1
        n_cells -= pairs_joined[bits]
    return bits


@kernel
def coarsen(
    thresholds: IntsIn,
    tp: IntsIn,
    fp: IntsIn,
    offsets: IntsIn,
    max_rows: int,
    bits: IntsOut,
    edges: IntsOut,
    cell_tp: IntsOut,
    cell_fp: IntsOut,
    cell_offsets: IntsOut,
) -> None:
    """Raise each table's `bits` until it has at most `max_rows` cells, and write a row for each.

    A cell holds the thresholds that are equal but for their last `bits` bits. Its row has its lower
    edge, and the counts of its lowest threshold. With 0 bits, every row is a cell of its own.

    Thresholds and edges are float64, and counts are int64 or float64. All are given as their bits.
    """
    cell = np.uint64(0)
    for table in range(len(bits)):
        start = offsets[table]
        stop = offsets[table + 1]
        scores = thresholds[start:stop]
        table_tp = tp[start:stop]
        table_fp = fp[start:stop]
        if len(scores) > max_rows:
            bits[table] = max(bits[table], _bits_to_drop(scores, max_rows))
        dropped_bits = bits[table]

        # Every row writes its cell, so that the last one stays. That needs no branch.
        first_cell = cell
        previous_edge = 0
        for i in range(len(scores)):
            edge = _floored(_ordinal(scores[i]), dropped_bits)
            starts_a_cell = (edge != previous_edge) | (dropped_bits == 0)
            cell += np.uint64((i > 0) & starts_a_cell)
            edges[cell] = edge
            cell_tp[cell] = table_tp[i]
            cell_fp[cell] = table_fp[i]
            previous_edge = edge
        if len(scores) > 0:
            cell += np.uint64(1)
        cell_offsets[table + 1] = cell

        # Turn the edges from ordinals back into the bits of floats.
        table_edges = edges[first_cell:cell]
        for i in range(len(table_edges)):
            table_edges[i] = _ordinal(table_edges[i])
