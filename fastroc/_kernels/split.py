"""Radix passes over ranges that are too long for the sorting network.

Each pass covers only the span of the range's own keys, so clusters and outliers cost a pass and are never quadratic.
"""

import numpy as np

from .._tuning import FANOUT, LEAF, PIECE
from .compiling import FloatsOut, In, IntsIn, IntsOut, Out, Word, helper, kernel
from .machine import bit_length, copy, prefetch, shift_right, stack_array, window

_BATCH = 128


@helper
def _find_cells(rows: In, first: int, low: Word, shift: Word, cells: Out) -> int:
    batch = window(rows, first, min(len(rows) - first, _BATCH))
    for i in range(len(batch)):
        cells[i] = shift_right(rows.dtype.type(batch[i] - low), shift)
    return len(batch)


@kernel
def split_ranges(
    items: Out, payload: FloatsOut, bounds: IntsIn, spare: Out, spare_payload: FloatsOut, finer: IntsOut
) -> int:
    """Split until each range is no longer than LEAF, or is one tie. Returns how many bounds that wrote to `finer`.

    The spares have room for the longest range. The ends of the ranges yet to be looked at wait at the back of `finer`.
    """
    word, carries = items.dtype.type, len(payload) > 0
    heads, places, cells = (
        stack_array(FANOUT, np.uint64),
        stack_array(_BATCH, np.uint64),
        stack_array(_BATCH, np.uint32),
    )
    done, waiting, finer[0] = 1, len(finer) - len(bounds) + 1, bounds[0]
    copy(window(bounds, 1, len(bounds) - 1), window(finer, waiting, len(bounds) - 1))
    while waiting < len(finer):
        start, size, waiting = finer[done - 1], finer[waiting] - finer[done - 1], waiting + 1
        rows, low, high = window(items, start, size), word(~word(0)), word(0)
        for i in range(size if size > LEAF else 0):
            low, high = rows[i] if rows[i] < low else low, rows[i] if rows[i] > high else high
        low = word(low & ~word(1))
        if size <= LEAF or word(high - low) <= 1:
            finer[done], done = start + size, done + 1
            continue
        span = bit_length(high - low)
        bits = min(min(bit_length((size - 1) // PIECE) + 1, bit_length(FANOUT - 1)), span - 1)
        shift = word(span - bits)
        for cell in range(1 << bits):
            heads[cell] = 0
        for first in range(0, size, _BATCH):
            for i in range(_find_cells(rows, first, low, shift, cells)):
                heads[cells[i]] += np.uint64(1)
        end, piece_stop = size, size + PIECE
        for step in range(1 << bits):  # From the back, neighbouring cells are joined into pieces.
            cell = np.uint64((1 << bits) - 1 - step)
            count = np.int64(heads[cell])
            if count > 0 and piece_stop - (end - count) > PIECE:
                waiting, piece_stop = waiting - 1, end
                finer[waiting] = start + end
            heads[cell] = end = end - count
        for first in range(0, size, _BATCH):
            batch = window(rows, first, _find_cells(rows, first, low, shift, cells))
            for i in range(len(batch)):
                places[i] = place = heads[cells[i]]
                heads[cells[i]] = place + np.uint64(1)
                prefetch(spare, place)
            for i in range(len(batch)):
                spare[places[i]] = batch[i]
            values = window(payload, (start + first) * carries, len(batch) * carries)
            for i in range(len(values)):
                spare_payload[places[i]] = values[i]
        copy(window(spare, 0, size), rows)
        copy(window(spare_payload, 0, size * carries), window(payload, start * carries, size * carries))
    return done
