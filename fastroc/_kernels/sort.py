"""Sort the items of one bucket, and mark them.

A bucket that is too long for the sorting network is split into pieces first. Rows with equal keys
end up in an arbitrary but repeatable order.
"""

import numpy as np

from .._constants import NETWORK_ROWS
from .decorators import (
    BytesOut,
    IntsIn,
    MaybeOut,
    Out,
    UInt32Out,
    UInt64Out,
    dtypes,
    helper,
    routine,
)
from .machine import copy, take_space, viewed, width_of, window
from .marks import write_marks
from .network import GROUP, sort_words
from .prefixes import (
    FEW_TIES,
    key_spread,
    mend_false_ties,
    prefixes_are_exact,
    restore_items,
    sort_by_position,
    sort_labelled_prefixes,
)
from .split import MOST_CELLS, split

# The longest range that is sorted by position. In a longer one, positions leave too few bits for
# the prefixes.
POSITION_ROWS = 8192
# Before a longer range is sorted by label, this many of its rows are sorted to look for ties.
_PROBE_ROWS = 256
# A split takes at least 6 bits off the span of a range, so splits nest at most 11 deep.
_MOST_WAITING = 11 * MOST_CELLS

# What the caller of `sort_items` needs.
MARKS = 0  # Only the marks.
MARKS_OF_TIES = 1  # Only the marks, and there are likely to be many ties.
ITEMS = 2  # The sorted items too.


@helper
def _sort_wide_range(
    items: UInt64Out,
    need: int,
    ahead: IntsIn,
    words: UInt32Out,
    runs: UInt32Out,
    sorted_items: UInt64Out,
    marks: BytesOut,
) -> int:
    """Sort and mark 64-bit items in the quickest way that gives what is needed.

    Returns how many rows tie with the next, or -1 if the range must be split first.
    """
    spread = key_spread(items)
    is_long = len(items) > POSITION_ROWS

    # Exact prefixes hold whole rows. Integers have them, and so does float32 widened to float64.
    if prefixes_are_exact(spread, 31):
        sort_labelled_prefixes(items, spread, ahead, words)
        if need == ITEMS:
            restore_items(items, spread, words, sorted_items)
        return write_marks(words, marks)

    # Other prefixes give the right marks too, except where they tie.
    if need == MARKS and is_long:
        sort_labelled_prefixes(window(items, 0, _PROBE_ROWS), spread, window(ahead, 0, 0), words)
        if write_marks(words, window(marks, 0, _PROBE_ROWS)) > 0:
            return -1
    if need == MARKS:
        sort_labelled_prefixes(items, spread, ahead, words)
        n_ties = write_marks(words, marks)
        if n_ties == 0:
            return 0
        if n_ties <= FEW_TIES:
            return mend_false_ties(items, spread, words, n_ties, marks)

    if is_long:
        return -1
    sort_by_position(items, None, spread, ahead, words, runs, sorted_items, None)
    return write_marks(sorted_items, marks)


@helper
def _sort_range(
    items: Out,
    payload: MaybeOut,
    need: int,
    ahead: IntsIn,
    words: UInt32Out,
    runs: UInt32Out,
    sorted_items: Out,
    sorted_payload: MaybeOut,
    marks: BytesOut,
) -> int:
    """Sort and mark a range that the network can take.

    Returns how many rows tie with the next, or -1 if the range must be split first.
    """
    size = len(items)
    if size > NETWORK_ROWS:
        return -1

    # Numba checks the types in every branch. The views satisfy it, and change nothing.
    if width_of(items) == 32:
        copy(viewed(items, np.uint32), words)
        sort_words(words, size, ahead)
        if need == ITEMS:
            copy(window(words, 0, size), viewed(sorted_items, np.uint32))
        return write_marks(words, marks)

    wide_items = viewed(items, np.uint64)
    wide_sorted = viewed(sorted_items, np.uint64)
    if payload is None:
        return _sort_wide_range(wide_items, need, ahead, words, runs, wide_sorted, marks)
    if size > POSITION_ROWS:
        return -1
    spread = key_spread(wide_items)
    sort_by_position(wide_items, payload, spread, ahead, words, runs, wide_sorted, sorted_payload)
    return write_marks(wide_sorted, marks)


@routine
@dtypes("items, sorted_items, payload, sorted_payload", [
    (np.uint32, np.uint32, None, None),
    (np.uint64, np.uint64, None, None),
    (np.uint64, np.uint64, np.float64, np.float64),
])  # fmt: skip
def sort_items(
    items: Out,
    payload: MaybeOut,
    need: int,
    ahead: IntsIn,
    scratch: BytesOut,
    sorted_items: Out,
    sorted_payload: MaybeOut,
    marks: BytesOut,
) -> int:
    """Sort one or more items by key, and write their marks. Returns how many tie with the next.

    `sorted_items` holds the result only if `need` is ITEMS, which it must be with a payload.
    `items` and `payload` are overwritten. Meanwhile the addresses `ahead` are prefetched.
    """
    # These three take up SORT_SCRATCH_BYTES, less some room for the caller to align its arrays.
    n_short = min(len(items), NETWORK_ROWS)
    words, scratch = take_space(scratch, n_short + 2 * GROUP, np.uint32)
    runs, scratch = take_space(scratch, n_short, np.uint32)
    waiting, scratch = take_space(scratch, _MOST_WAITING, np.int64)

    # `waiting` is a stack with the sizes of the ranges that remain. The next range is on top.
    waiting[0] = len(items)
    n_waiting = 1
    start = 0
    n_ties = 0
    while n_waiting > 0:
        n_waiting -= 1
        size = waiting[n_waiting]
        rows = window(items, start, size)
        rows_payload = window(payload, start, size)
        target = window(sorted_items, start, size)
        target_payload = window(sorted_payload, start, size)
        row_marks = window(marks, start, size)
        n_new_ties = _sort_range(
            rows, rows_payload, need, ahead, words, runs, target, target_payload, row_marks
        )

        if n_new_ties < 0:
            pieces = window(waiting, n_waiting, MOST_CELLS)
            n_pieces = split(rows, rows_payload, target, target_payload, pieces)
            if n_pieces > 0:
                n_waiting += n_pieces
                continue
            # The range is one tie, so it is sorted already.
            copy(rows, target)
            copy(rows_payload, target_payload)
            n_new_ties = write_marks(rows, row_marks)

        need = need_after(need, n_new_ties)
        n_ties += n_new_ties
        start += size
        ahead = window(ahead, 0, 0)
    return n_ties


@helper
def need_after(need: int, n_ties: int) -> int:
    """Return what to ask of the next sort. Where one range has many ties, so will the next."""
    if need == ITEMS:
        return ITEMS
    if n_ties > FEW_TIES:
        return MARKS_OF_TIES
    return MARKS
