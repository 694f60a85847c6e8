"""Add and coarsen tables of running counts.

Several tables lie end to end in each array, and `offsets` has each one's first row and then the
end. Row numbers are unsigned, which spares Numba's check for negative indices.
"""

import numpy as np

from .. import _formulas
from .decorators import In, IntsIn, IntsOut, Out, dtypes, helper, kernel
from .keys import SCORES
from .machine import bit_length, float_bits, float_from_bits, stack_array

_ordinal = helper(_formulas.ordinal)
_floored = helper(_formulas.floored)

# The values of `Spacing` in _tables/cells.py.
_MIRRORED = 0
_PLAIN = 1

_BLOCK_ROWS = 256  # So many edges stay in the first cache.

_BITS_OF_HALF = 0x3FE0_0000_0000_0000
_BITS_OF_ONE = 0x3FF0_0000_0000_0000
_MIRRORED_ONE = 2 * _BITS_OF_HALF  # The position of 1 among mirrored cells.
_HIGHEST_ORDINAL = 0x7FEF_FFFF_FFFF_FFFF  # That of the highest finite float64.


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
def _position(score: int, is_mirrored: bool) -> int:
    """Return an integer that rises with a float64, given by its bits. Cells drop its last bits.

    A mirrored position counts the floats up to 0.5, and from there those that `1 - score` passes.
    """
    if not is_mirrored:
        return _ordinal(score)
    if score > _BITS_OF_HALF:
        return _MIRRORED_ONE - float_bits(1.0 - float_from_bits(score))
    return max(score, 0)  # Only -0.0 has negative bits.


@helper
def _score_at(position: int, is_mirrored: bool) -> int:
    """Return the bits of the float64 that is nearest to a position."""
    if is_mirrored and position > _BITS_OF_HALF:
        distance = float_from_bits(max(_MIRRORED_ONE - position, 0))
        return float_bits(1.0 - distance)
    return _ordinal(position)


@helper
def _edge(score: int, dropped_bits: int, is_mirrored: bool) -> int:
    """Return the position of the lower edge of a score's cell."""
    position = _position(score, is_mirrored)
    if is_mirrored:
        # Only 0 itself has the edge 0.
        return max(position >> dropped_bits << dropped_bits, np.int64(position > 0))
    return _floored(position, dropped_bits)


@helper
def _bits_to_drop(scores: IntsIn, is_mirrored: bool, max_rows: int) -> int:
    """Return the fewest bits, from 1 up, whose loss leaves at most `max_rows` distinct scores."""
    # Two neighbours fall into one cell once the highest bit in which they differ is dropped. So
    # count the pairs of neighbours that each number of bits would join.
    pairs_joined = stack_array(65, np.int64)
    pairs_joined[:] = 0
    previous = _position(scores[0], is_mirrored)
    next_scores = scores[1:]
    for i in range(len(next_scores)):
        position = _position(next_scores[i], is_mirrored)
        # A mirrored 0 never shares its cell.
        if is_mirrored and position == 0:
            break
        pairs_joined[bit_length(np.uint64(previous ^ position))] += 1
        previous = position

    bits = 1
    n_cells = len(scores) - pairs_joined[0] - pairs_joined[1]
    while n_cells > max_rows and bits < 63:
        bits += 1
        n_cells -= pairs_joined[bits]
    return bits


@helper
def _write_cells(
    scores: IntsIn,
    tp: IntsIn,
    fp: IntsIn,
    dropped_bits: int,
    is_mirrored: bool,
    edges: IntsOut,
    cell_tp: IntsOut,
    cell_fp: IntsOut,
) -> int:
    """Write a row for each cell of one table, which has rows. Return the number of cells."""
    block_edges = stack_array(_BLOCK_ROWS, np.int64)
    cell = np.uint64(0)
    previous_edge = _edge(scores[0], dropped_bits, is_mirrored)
    for start in range(0, len(scores), _BLOCK_ROWS):
        # The edges get a loop of their own, which runs in vectors.
        block = slice(start, start + _BLOCK_ROWS)
        block_scores = scores[block]
        for i in range(len(block_scores)):
            block_edges[i] = _edge(block_scores[i], dropped_bits, is_mirrored)

        # Every row writes its cell, so that the last one stays. That needs no branch.
        block_tp = tp[block]
        block_fp = fp[block]
        for i in range(len(block_scores)):
            edge = block_edges[i]
            if dropped_bits == 0:
                cell = np.uint64(start + i)
            else:
                cell += np.uint64(edge != previous_edge)
            edges[cell] = edge
            cell_tp[cell] = block_tp[i]
            cell_fp[cell] = block_fp[i]
            previous_edge = edge

    # Turn the edges from positions back into the bits of floats.
    n_cells = np.int64(cell) + 1
    for i in range(n_cells):
        edges[i] = _score_at(edges[i], is_mirrored)
    return n_cells


@kernel
def coarsen(
    thresholds: IntsIn,
    tp: IntsIn,
    fp: IntsIn,
    offsets: IntsIn,
    max_rows: int,
    bits: IntsOut,
    spacings: IntsOut,
    edges: IntsOut,
    cell_tp: IntsOut,
    cell_fp: IntsOut,
    cell_offsets: IntsOut,
) -> None:
    """Raise each table's `bits` until it has at most `max_rows` cells, and write a row for each.

    A cell holds the thresholds whose positions are equal but for their last `bits` bits. Its row
    has its lower edge, and the counts of its lowest threshold. With 0 bits, every row is a cell of
    its own. A table's spacing turns from mirrored to plain if it has a score outside 0 to 1.

    Thresholds and edges are float64, and counts are int64 or float64. All are given as their bits.
    """
    cell = 0
    for table in range(len(bits)):
        rows = slice(offsets[table], offsets[table + 1])
        scores = thresholds[rows]
        if len(scores) > 0:
            if scores[0] > _BITS_OF_ONE or _ordinal(scores[-1]) < 0:
                spacings[table] = _PLAIN
            is_mirrored = spacings[table] == _MIRRORED
            if len(scores) > max_rows:
                bits[table] = max(bits[table], _bits_to_drop(scores, is_mirrored, max_rows))

            # Each spacing gets a call of its own, so that the compiler makes a loop for each.
            columns = (scores, tp[rows], fp[rows])
            cells = (edges[cell:], cell_tp[cell:], cell_fp[cell:])
            if is_mirrored:
                cell += _write_cells(*columns, bits[table], True, *cells)
            else:
                cell += _write_cells(*columns, bits[table], False, *cells)
        cell_offsets[table + 1] = cell


@kernel
def write_tops(edges: IntsIn, dropped_bits: int, is_mirrored: int, tops: IntsOut) -> None:
    """Write the highest float64 of each cell, from its lower edge. Both are given as their bits."""
    low_bits = (1 << dropped_bits) - 1
    for i in range(len(edges)):
        position = _position(edges[i], is_mirrored != 0)
        if position != 0 or not is_mirrored:
            position = min(position | low_bits, _HIGHEST_ORDINAL)
        # Near 1, most mirrored positions lie between two floats, and the lower one is the top.
        nearest = _score_at(position, is_mirrored != 0)
        tops[i] = nearest - np.int64(_position(nearest, is_mirrored != 0) > position)
