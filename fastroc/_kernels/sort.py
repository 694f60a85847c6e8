"""Sort short ranges of items by key. Rows with equal keys end up in an arbitrary but repeatable order.

The network sorts 32-bit words, so 64-bit items go through it as *stand-ins*. What later kernels read is a *mark* for
each row in sorted order: its label, plus LAST if no row after it has the same score. Items are passed as bytes with
their `width`, so all of this compiles once.
"""

import numpy as np

from .._tuning import LEAF
from .blocks import AHEAD, copy_blocks, list_ahead
from .compiling import BytesIn, BytesOut, FloatsOut, In, IntsIn, LongsIn, LongsOut, WordsOut, helper, kernel, routine
from .formulas import LAST
from .machine import bit_length, copy, stack_array, viewed, window
from .network import BLOCK, sort_words

SCRATCH_BYTES = 24  # For each row: a stand-in, half a pending run, the item and its payload.
_ONE = np.uint64(1)


@helper
def _mark(rows: In, marks: BytesOut) -> int:
    """Mark sorted rows, and return how many tie with the next."""
    word, last = rows.dtype.type, len(marks) - 1
    ties = word(0)
    for i in range(last):
        same = word(rows[i] ^ rows[i + 1]) <= word(1)
        marks[i], ties = np.uint8(rows[i] & 1) | np.uint8(0 if same else LAST), word(ties + word(same))
    marks[last] = np.uint8(rows[last] & 1) | LAST
    return np.int64(ties)


@routine
def _write_stand_ins(items: LongsIn, position_bits: int, words: WordsOut) -> bool:
    """Write the leading bits of the keys' span, and then the row's position, or with no bits for that its label.

    Returns whether those were all the bits.
    """
    middle, signed = items[0] & ~_ONE, np.uint64(0)
    for i in range(len(items)):  # This overstates the span by up to 2 bits, but AVX2 has no 64-bit minimum.
        distance = (items[i] & ~_ONE) - middle
        signed |= distance ^ (distance + distance)
    span = max(bit_length(signed), 1)
    half = _ONE << np.uint64(span - 1) & ~_ONE
    low = middle - half
    if half > middle or half > ~middle:  # Near either end, a distance may have wrapped around.
        low, signed = middle, np.uint64(0)
        for i in range(len(items)):
            signed |= items[i] ^ middle
        span = bit_length(signed)
        low = middle >> np.uint64(span) << np.uint64(span) if span < 64 else np.uint64(0)
    places = np.uint32(max(position_bits, 1) & 31)
    shift = np.uint64(max(span + np.int64(places) - 32, 1) & 63)
    by_position, by_label = np.uint32(-(position_bits > 0)), np.uint32(position_bits == 0)
    for i in range(len(items)):
        ending = np.uint32(i) & by_position | np.uint32(items[i]) & by_label
        words[i] = np.uint32(np.uint32(items[i] - low >> shift) << places) | np.uint32(ending)
    return shift == 1


@routine
def _sort_wide(
    saved: LongsOut, saved_values: FloatsOut, words: WordsOut, ahead: IntsIn, rows: LongsOut, values: FloatsOut
) -> None:
    """Sort the saved items into `rows`, and their values with them, by stand-ins that hold each one's position.

    Runs that come out of order, since their leading bits agree, wait at the back of `words` to be sorted again.
    """
    start, size, waiting = 0, len(rows), len(words)
    while size:
        position_bits = max(bit_length(size - 1), 1)
        is_exact, mask = (
            _write_stand_ins(window(saved, 0, size), position_bits, words),
            np.uint32((1 << position_bits) - 1),
        )
        sort_words(words, size, window(ahead, 0, len(ahead) if size == len(rows) else 0))
        run, run_values = window(rows, start, size), window(values, start if len(values) else 0, min(size, len(values)))
        for i in range(size):
            run[i] = saved[words[i] & mask]
        for i in range(len(run_values)):
            run_values[i] = saved_values[words[i] & mask]
        stop = 0
        for first in range(0, 0 if is_exact else size - 1, BLOCK):
            count, falls = min(size - 1 - first, BLOCK), False
            batch = window(run, first, count + 1)
            for i in range(count):
                falls |= batch[i + 1] | _ONE < batch[i]
            for i in range(count if falls else 0):
                if batch[i + 1] | _ONE < batch[i] and first + i >= stop:
                    head, stop, leading = first + i, first + i + 2, words[first + i] | mask
                    while head > 0 and words[head - 1] | mask == leading:
                        head -= 1
                    while stop < size and words[stop] | mask == leading:
                        stop += 1
                    waiting -= 2
                    words[waiting], words[waiting + 1] = start + head, stop - head
        size = 0
        if waiting < len(words):
            start, size, waiting = np.int64(words[waiting]), np.int64(words[waiting + 1]), waiting + 2
            copy(window(rows, start, size), saved)
            copy(window(values, start if len(values) else 0, min(size, len(values))), saved_values)


@routine
def sort_each(
    dealt: BytesIn,
    blocks: IntsIn,
    firsts: IntsIn,
    bounds: IntsIn,
    width: int,
    keep_scores: bool,
    scratch: BytesOut,
    items: BytesOut,
    payload: FloatsOut,
    marks: BytesOut,
) -> int:
    """Sort and mark each range between neighbouring `bounds`, and return the number of distinct scores.

    Rows come from the `blocks` of what was dealt, with `firsts` having each range's first. If there are no blocks they
    are sorted in place, and a range that is longer than LEAF must be one tie. A payload moves with its items, which
    then have 8 bytes. Without `keep_scores`, the items may not be written. `scratch` has room for the longest range, or
    LEAF, and 4 blocks more.
    """
    room, carries, distinct = len(scratch) // (SCRATCH_BYTES * BLOCK) * BLOCK - BLOCK, len(payload) > 0, len(marks)
    aligned = -np.int64(scratch.ctypes.data) & 63  # A vector that straddles cache lines loads twice.
    narrow, wide = window(scratch, aligned, 8 * room), window(scratch, aligned + 8 * room, 8 * room)
    words, saved_values = viewed(narrow, np.uint32), viewed(window(scratch, aligned + 16 * room, 8 * room), np.float64)
    addresses, record = stack_array(AHEAD, np.int64), width + 8 * carries
    for each in range(len(bounds) - 1):
        start, size = bounds[each] - bounds[0], bounds[each + 1] - bounds[each]
        rows, row_marks = window(items, start * width, size * width), window(marks, start, size)
        values, ahead = window(payload, start * carries, size * carries), window(addresses, 0, 0)
        if size == 0:
            continue
        if size > LEAF:
            for i in range(size):
                row_marks[i] = rows[np.uint64(i * width)] & 1
            row_marks[size - 1] |= LAST
            distinct -= size - 1
            continue
        if len(blocks):
            copy_blocks(
                dealt, record, blocks, firsts[each], firsts[each + 1], narrow if width == 4 else wide, saved_values
            )
            ahead = window(addresses, 0, list_ahead(dealt, record, blocks, firsts, each + 1, addresses))
        else:
            copy(rows, narrow if width == 4 else wide)
            copy(values, saved_values)
        saved, ties = window(viewed(wide, np.uint64), 0, size), -1
        if width == 4 or not (carries or keep_scores):
            is_exact = width == 4 or _write_stand_ins(saved, 0, words)
            sort_words(words, size, ahead)
            copy(window(narrow, 0, len(rows) if keep_scores else 0), rows)
            ties = _mark(words, row_marks)
            if ties and not is_exact:
                ties, keep_scores = -1, ties > 1  # Several mean that the next ranges will tie too.
        if ties < 0:
            _sort_wide(saved, saved_values, words, ahead, viewed(rows, np.uint64), values)
            ties = _mark(viewed(rows, np.uint64), row_marks)
        distinct -= ties
    return distinct


@kernel
def sort_ranges(
    dealt: BytesIn,
    blocks: IntsIn,
    firsts: IntsIn,
    bounds: IntsIn,
    width: int,
    keep_scores: bool,
    scratch: BytesOut,
    items: BytesOut,
    payload: FloatsOut,
    marks: BytesOut,
) -> int:
    return sort_each(dealt, blocks, firsts, bounds, width, keep_scores, scratch, items, payload, marks)
