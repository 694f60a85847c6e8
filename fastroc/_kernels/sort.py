"""Sort buckets in place, by key. Rows with equal keys end up in an arbitrary but repeatable order.

A range that fits the first-level cache goes through the sorting network. A longer one is split by another radix
pass, over the span that its own keys cover, so clusters and outliers cost a pass and are never quadratic.
"""

import numpy as np

from .compiling import In, MaybeOut, Out, Word, helper, kernel
from .keys import key_span, tied
from .machine import bit_length, shift_right, stack_array, width_of
from .network import sort_words

TINY = 8  # Up to here insertion beats padding a block for the network.
LEAF = 4096
_PIECE = 256  # A split aims at this size, where the network is near its cheapest per row.
_FANOUT = 256
EDGES = _FANOUT + 1
# Waiting ranges: the pieces of at most eight nested splits, and the disjoint runs of one leaf.
_PENDING = 2 * (8 * _FANOUT + LEAF // 2)


@helper
def _swap(items: Out, payload: MaybeOut, i: Word, j: Word) -> None:
    items[i], items[j] = items[j], items[i]
    if payload is not None:
        payload[i], payload[j] = payload[j], payload[i]


@kernel
def split(items: Out, payload: MaybeOut, start: int, stop: int, bounds: Out) -> int:
    """Partition a range by its leading bits, and return the number of pieces, whose edges go to `bounds`.

    Returns 0 if that left the range sorted.
    """
    rows = items[start:stop]
    word = items.dtype.type
    low, span = key_span(rows)
    if span <= 1:
        return 0
    bits = min(bit_length((len(rows) - 1) // _PIECE) + 1, 8, span - 1)
    cells, shift = 1 << bits, word(span - bits)
    heads, ends = stack_array(_FANOUT, np.uint64), stack_array(_FANOUT, np.uint64)
    for cell in range(cells):
        ends[cell] = 0
    for i in range(len(rows)):
        ends[shift_right(word(rows[i] - low), shift)] += np.uint64(1)

    pieces = 0
    bounds[0] = place = start
    for cell in range(cells):
        size = np.int64(ends[cell])
        if size > 0 and place > bounds[pieces] and place + size - bounds[pieces] > _PIECE:
            pieces += 1
            bounds[pieces] = place
        heads[cell], ends[cell] = place, place + size
        place += size
    bounds[pieces + 1] = stop

    # Every swap puts one row in its cell for good. The row that comes back waits for the next sweep: following it
    # at once, as American flag sort does, would make each swap wait for the one before.
    misplaced, places = len(rows), stack_array(_PIECE, np.uint64)
    while misplaced > 0:
        for cell in range(cells):
            misplaced -= np.int64(ends[cell] - heads[cell])
            for first in range(np.int64(heads[cell]), np.int64(ends[cell]), _PIECE):
                batch = items[first : min(first + _PIECE, np.int64(ends[cell]))]
                for i in range(len(batch)):
                    home = shift_right(word(batch[i] - low), shift)
                    places[i] = heads[home]
                    heads[home] += np.uint64(1)
                for i in range(len(batch)):
                    _swap(items, payload, np.uint64(first + i), places[i])
    return 0 if shift == 1 else pieces + 1


@helper
def _sort_narrow(rows: Out, low: Word, span: int) -> bool:
    """Sort by the leading 31 bits of the keys' span, and the label. Returns false, and leaves the rows, on a tie.

    If the span has more bits than that, the rows come back in the right order but without their scores.
    """
    word, size = rows.dtype.type, len(rows)
    words, shift = stack_array(LEAF, np.uint32), word(max(span - 32, 0))
    for i in range(size):
        words[i] = np.uint32(shift_right(word(rows[i] - low), shift)) & ~np.uint32(1) | np.uint32(rows[i] & word(1))
    sort_words(words, size)
    ties = np.int32(0)
    for i in range(size - 1 if shift else 0):
        ties = np.int32(ties + tied(words[i], words[i + 1]))
    for i in range(0 if ties else size):
        rows[i] = low + words[i]
    return ties == 0


@helper
def _sort_wide(
    items: Out, payload: MaybeOut, start: int, stop: int, low: Word, span: int, pending: Out, waiting: int
) -> int:
    """Sort stand-ins made of the key's leading bits and the row's position, and then move the rows to match.

    Runs that those bits could not order are added to `pending`, whose new length is returned.
    """
    rows = items[start:stop]
    size, word, words = len(rows), items.dtype.type, stack_array(LEAF, np.uint32)
    position_bits = np.uint32(bit_length(size - 1))
    position_mask, shift = np.uint32((1 << position_bits) - 1), word(max(span + position_bits - 32, 1))
    saved = stack_array(LEAF, items.dtype)
    for i in range(size):
        saved[i] = rows[i]
        words[i] = np.uint32(shift_right(word(rows[i] - low), shift)) << (position_bits & np.uint32(31)) | np.uint32(i)
    sort_words(words, size)
    if payload is not None:
        saved_payload, row_payload = stack_array(LEAF, payload.dtype), payload[start:stop]
        for i in range(size):
            saved_payload[i] = row_payload[i]
        for i in range(size):
            row_payload[i] = saved_payload[words[i] & position_mask]
    previous, run_stop = low, 0
    for i in range(size):
        rows[i] = item = saved[words[i] & position_mask]
        if item | word(1) < previous and i >= run_stop:  # Keys that share their leading bits came out of order.
            run_start, run_stop = i - 1, i + 1
            while run_start > 0 and words[run_start - 1] ^ words[i] <= position_mask:
                run_start -= 1
            while run_stop < size and words[run_stop] ^ words[i] <= position_mask:
                run_stop += 1
            pending[waiting], pending[waiting + 1] = start + run_start, start + run_stop
            waiting += 2
        previous = item
    return waiting


@kernel
def sort_buckets(items: Out, payload: MaybeOut, bounds: In, keep_scores: bool) -> None:
    """Sort each range between neighbouring `bounds`. The payload moves with its items.

    Without `keep_scores`, keys may be replaced by others that have the same order and the same ties.
    """
    pending, edges = stack_array(_PENDING, np.int64), stack_array(EDGES, np.int64)
    for bucket in range(len(bounds) - 1):
        pending[0], pending[1] = bounds[bucket], bounds[bucket + 1]
        waiting = 2
        while waiting > 0:
            waiting -= 2
            start, stop = pending[waiting], pending[waiting + 1]
            if stop - start <= TINY:
                for i in range(start + 1, stop):
                    while i > start and items[i] < items[i - 1]:
                        _swap(items, payload, np.uint64(i), np.uint64(i - 1))
                        i -= 1
            elif stop - start <= LEAF:
                rows = items[start:stop]
                if payload is None and width_of(items) == 32:
                    low, span = items.dtype.type(0), 32
                else:
                    low, span = key_span(rows)
                if payload is None and (span <= 32 or not keep_scores):
                    if _sort_narrow(rows, low, span):
                        continue
                    keep_scores = True  # Ties come in numbers, so the next ranges do not try again.
                if span > 1:
                    waiting = _sort_wide(items, payload, start, stop, low, span, pending, waiting)
            else:
                for piece in range(split(items, payload, start, stop, edges)):
                    pending[waiting], pending[waiting + 1] = edges[piece], edges[piece + 1]
                    waiting += 2
