"""Sort 64-bit items with a network that takes 32-bit words.

Each item goes through the network as a *prefix*: the leading bits of its key, counted from a key
below all others in the range. The last bits of the word hold either the row's label, which is all
that an area needs, or its position, by which the whole row is fetched afterwards.

A range is short and its keys are close together, so two different keys seldom share a prefix.
Where they do, the rows concerned are put in order afterwards.
"""

import numpy as np

from .._constants import LAST
from .decorators import (
    BytesOut,
    IntsIn,
    MaybeOut,
    UInt32In,
    UInt32Out,
    UInt64In,
    UInt64Out,
    Word,
    dtypes,
    helper,
    routine,
)
from .machine import bit_length, copy, rarely, stack_array, window
from .marks import write_marks
from .network import GROUP, insertion_sort, sort_words

# Checking a tie of prefixes takes a scan of the range. With more ties, sorting again is quicker.
FEW_TIES = 4
_MOST_TIED_ROWS = FEW_TIES + 1
_ONE = np.uint64(1)


@helper
def key_spread(items: UInt64In) -> int:
    """Return the bitwise OR of every key's distance from the first key.

    Its highest bit bounds the span of the keys, and its lowest bit is the last in which any differ.
    A minimum and a maximum would be up to two bits tighter, but AVX2 has none for 64 bits.
    """
    first_key = np.int64(items[0] >> _ONE)
    spread = 0
    for i in range(len(items)):
        spread |= abs(np.int64(items[i] >> _ONE) - first_key)
    return spread


@helper
def _prefix_scale(items: UInt64In, spread: int, prefix_bits: int) -> tuple[Word, Word]:
    """Return `origin` and `shift`, such that a key's prefix is `(key - origin) >> shift`."""
    distance_bits = bit_length(spread)
    origin = (items[0] >> _ONE) - (_ONE << np.uint64(distance_bits))
    shift = max(distance_bits + 1 - prefix_bits, 0)
    return origin, np.uint64(shift & 63)


@helper
def prefixes_are_exact(spread: int, prefix_bits: int) -> bool:
    """Return whether prefixes of so many bits hold every bit in which the keys differ."""
    shift = max(bit_length(spread) + 1 - prefix_bits, 0)
    return spread & ((1 << shift) - 1) == 0


@helper
def sort_labelled_prefixes(items: UInt64In, spread: int, ahead: IntsIn, words: UInt32Out) -> None:
    """Write a word of 31 bits of prefix and the label for each item, and sort the words."""
    origin, shift = _prefix_scale(items, spread, 31)
    for i in range(len(items)):
        prefix = ((items[i] >> _ONE) - origin) >> shift
        words[i] = np.uint32(prefix + prefix + (items[i] & _ONE))
    sort_words(words, len(items), ahead)


@helper
def restore_items(items: UInt64In, spread: int, words: UInt32In, sorted_items: UInt64Out) -> None:
    """Turn labelled prefixes back into items. The prefixes must be exact."""
    origin, shift = _prefix_scale(items, spread, 31)
    for i in range(len(items)):
        word = np.uint64(words[i])
        key = origin + (word >> _ONE << shift)
        sorted_items[i] = key + key + (word & _ONE)


@routine
def mend_false_ties(
    items: UInt64In, spread: int, words: UInt32In, n_ties: int, marks: BytesOut
) -> int:
    """Correct the marks of rows whose labelled prefixes tie. Returns the number of true ties.

    `n_ties` rows have the same prefix as the next, and they are at most FEW_TIES.
    """
    origin, shift = _prefix_scale(items, spread, 31)
    tied_items = stack_array(_MOST_TIED_ROWS, np.uint64)
    n_true_ties = 0
    start = np.uint64(0)
    while n_ties > 0:
        # Find the next run of rows that share a prefix.
        while marks[start] & LAST:
            start += _ONE
        size = 2
        while not marks[np.int64(start) + size - 1] & LAST:
            size += 1

        # Look for their items, and mark them by their whole keys.
        prefix = np.uint64(words[start]) >> _ONE
        least_key = origin + (prefix << shift)
        n_found = 0
        for i in range(len(items)):
            if rarely((items[i] >> _ONE) - least_key < _ONE << shift):
                tied_items[n_found] = items[i]
                n_found += 1
                if n_found == size:
                    break
        insertion_sort(tied_items, size)
        n_true_ties += write_marks(tied_items, window(marks, start, size))

        start += np.uint64(size)
        n_ties -= size - 1
    return n_true_ties


@helper
def _list_unordered_runs(
    rows: UInt64In, words: UInt32In, position_mask: Word, offset: int, runs: UInt32Out, n_runs: int
) -> int:
    """Find the runs of rows that share a prefix, and whose keys are out of order.

    Adds each one's start, plus `offset`, and its size to `runs`. Returns how many are then listed.
    """
    size = len(rows)
    run_stop = 0
    for start in range(0, size - 1, GROUP):
        # Nearly every batch is in order, which a loop in vectors shows.
        n_pairs = min(size - 1 - start, GROUP)
        batch = window(rows, start, n_pairs + 1)
        has_descent = False
        for i in range(n_pairs):
            has_descent |= batch[i + 1] | _ONE < batch[i]
        if not has_descent:
            continue

        for i in range(n_pairs):
            row = start + i
            if batch[i + 1] | _ONE < batch[i] and row >= run_stop:
                prefix = words[row] | position_mask
                run_start = row
                while run_start > 0 and words[run_start - 1] | position_mask == prefix:
                    run_start -= 1
                run_stop = row + 2
                while run_stop < size and words[run_stop] | position_mask == prefix:
                    run_stop += 1
                runs[2 * n_runs] = offset + run_start
                runs[2 * n_runs + 1] = run_stop - run_start
                n_runs += 1
    return n_runs


@routine
@dtypes("payload, sorted_payload", [None, np.float64])
def sort_by_position(
    items: UInt64Out,
    payload: MaybeOut,
    spread: int,
    ahead: IntsIn,
    words: UInt32Out,
    runs: UInt32Out,
    sorted_items: UInt64Out,
    sorted_payload: MaybeOut,
) -> None:
    """Sort items, and any payload with them, by prefixes that end in each row's position.

    `spread` is the items' `key_spread`. `items`, `payload`, `words` and `runs` are overwritten.
    """
    # The first round sorts all the rows. Each later one sorts a run that a round left unordered.
    start = 0
    size = len(items)
    n_runs = 0
    while True:
        run = window(items, 0, size)
        position_bits = bit_length(size - 1) & 31
        origin, shift = _prefix_scale(run, spread, 32 - position_bits)
        for i in range(size):
            prefix = np.uint32(((run[i] >> _ONE) - origin) >> shift)
            words[i] = np.uint32(prefix << np.uint32(position_bits)) | np.uint32(i)
        sort_words(words, size, ahead)

        # Fetch each row from its position.
        position_mask = np.uint32((1 << position_bits) - 1)
        sorted_run = window(sorted_items, start, size)
        for i in range(size):
            sorted_run[i] = run[words[i] & position_mask]
        if payload is not None:
            sorted_run_payload = window(sorted_payload, start, size)
            for i in range(size):
                sorted_run_payload[i] = payload[words[i] & position_mask]

        if not prefixes_are_exact(spread, 32 - position_bits):
            n_runs = _list_unordered_runs(sorted_run, words, position_mask, start, runs, n_runs)
        if n_runs == 0:
            return

        # Take the next run. Its keys are closer together, so their prefixes tell more apart.
        n_runs -= 1
        start = np.int64(runs[2 * n_runs])
        size = np.int64(runs[2 * n_runs + 1])
        copy(window(sorted_items, start, size), items)
        copy(window(sorted_payload, start, size), payload)
        spread = key_spread(window(items, 0, size))
        ahead = window(ahead, 0, 0)
