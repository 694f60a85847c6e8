"""A radix pass over a range of items that is too long for the sorting network.

The pass covers only the span of the range's own keys. So a cluster or an outlier costs one more
pass, and the sort is never quadratic.
"""

import numpy as np

from .decorators import In, IntsOut, MaybeOut, Out, Word, dtypes, helper, routine
from .machine import bit_length, copy, prefetch, shift_right, stack_array, window

# A split aims at pieces of this many rows, where the network costs about the least for each row.
_PIECE_ROWS = 256
# It writes to at most 2**9 places at once, whose cache lines then fit the first-level cache.
_MOST_CELL_BITS = 9
MOST_CELLS = 1 << _MOST_CELL_BITS
# This many rows have their cells found, in vectors, before any is counted or moved.
_BATCH = 128


@helper
def item_bounds(items: In, low: Word, high: Word) -> tuple[Word, Word]:
    """Widen the interval from `low` to `high` until it holds all the items."""
    for i in range(len(items)):
        # The built-in min and max would widen 32-bit items.
        low = items[i] if items[i] < low else low
        high = items[i] if items[i] > high else high
    return low, high


@helper
def _find_cells(batch: In, low: Word, shift: Word, cells: Out) -> None:
    word = batch.dtype.type
    for i in range(len(batch)):
        cells[i] = shift_right(word(batch[i] - low), shift)


@routine
@dtypes("items, spare_items, payload, spare_payload", [
    (np.uint32, np.uint32, None, None),
    (np.uint64, np.uint64, None, None),
    (np.uint64, np.uint64, np.float64, np.float64),
])  # fmt: skip
def split(
    items: Out,
    payload: MaybeOut,
    spare_items: Out,
    spare_payload: MaybeOut,
    piece_sizes: IntsOut,
) -> int:
    """Rearrange items into pieces with ascending, disjoint keys. A payload moves with its items.

    Writes the pieces' sizes, the last piece first, and returns their number. If all the keys are
    equal, it does nothing and returns 0. The spare arrays are scratch space.
    """
    word = items.dtype.type
    size = len(items)
    low, high = item_bounds(items, items[0], items[0])
    low = word(low & ~word(1))
    if word(high - low) <= 1:
        return 0

    # Cut the span of the items into equal cells, about two for each piece. The label's bit is
    # always shifted out, so tied rows share a cell.
    span_bits = bit_length(high - low)
    cell_bits = min(bit_length((size - 1) // _PIECE_ROWS) + 1, _MOST_CELL_BITS, span_bits - 1)
    shift = word(span_bits - cell_bits)
    n_cells = 1 << cell_bits

    # Count the rows in each cell.
    cursors = stack_array(MOST_CELLS, np.uint64)
    cells = stack_array(_BATCH, np.uint32)
    for cell in range(n_cells):
        cursors[cell] = 0
    for start in range(0, size, _BATCH):
        batch = window(items, start, min(size - start, _BATCH))
        _find_cells(batch, low, shift, cells)
        for i in range(len(batch)):
            cursors[cells[i]] += np.uint64(1)

    # From the last cell back, turn each count into the cell's first row. Neighbouring cells are
    # joined into one piece while they fit.
    n_pieces = 0
    cell_start = size
    for step in range(n_cells):
        cell = n_cells - 1 - step
        n_rows = np.int64(cursors[cell])
        cell_start -= n_rows
        cursors[cell] = cell_start
        if n_rows == 0:
            continue
        if n_pieces > 0 and piece_sizes[n_pieces - 1] + n_rows <= _PIECE_ROWS:
            piece_sizes[n_pieces - 1] += n_rows
        else:
            piece_sizes[n_pieces] = n_rows
            n_pieces += 1

    # Move each row to its cell. All places in a batch are found before any row is stored. In a
    # single loop, each load of a cursor would wait to learn where the store before it goes.
    places = stack_array(_BATCH, np.uint64)
    for start in range(0, size, _BATCH):
        batch = window(items, start, min(size - start, _BATCH))
        _find_cells(batch, low, shift, cells)
        for i in range(len(batch)):
            place = cursors[cells[i]]
            cursors[cells[i]] = place + np.uint64(1)
            places[i] = place
            prefetch(spare_items, place)
        for i in range(len(batch)):
            spare_items[places[i]] = batch[i]
        if spare_payload is not None:
            batch_payload = window(payload, start, len(batch))
            for i in range(len(batch)):
                spare_payload[places[i]] = batch_payload[i]

    copy(spare_items, items)
    copy(spare_payload, payload)
    return n_pieces
