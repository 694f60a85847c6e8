"""The sum of the positives' positions among sorted rows, which gives ROC AUC with no table.

Positions count from 0. Tied rows share the middle of their positions, which may be a half, so
every sum here is twice the true one.
"""

import numpy as np

from .._constants import LAST
from .decorators import BytesIn, helper, routine
from .flags import ONE_IN_EACH_BYTE, TOP_BYTE
from .machine import add_product, stack_array, viewed, window

# Sums over the tied rows of a batch fit 16 bits, of which a vector holds many.
BATCH = 2048
# Each row of the longest tie costs a pass in vectors, and this many cost as much as a scalar pass.
LONG_TIE = 12
_POSITIONS_IN_WORD = np.uint64(0x0001_0203_0405_0607)


@helper
def _rank_without_ties(marks: BytesIn) -> tuple[int, int]:
    """Return the number of positives in a batch, and twice the sum of their own positions."""
    # Take eight marks at a time, as the bytes of a word. A multiplication sums them, with or
    # without their positions as weights, in the word's top byte.
    words = viewed(marks, np.uint64)
    n_positives = 0
    positions = 0
    for i in range(len(words)):
        labels = words[i] & ONE_IN_EACH_BYTE
        n_in_word = np.int64(labels * ONE_IN_EACH_BYTE >> TOP_BYTE)
        n_positives += n_in_word
        positions += 8 * i * n_in_word + np.int64(labels * _POSITIONS_IN_WORD >> TOP_BYTE)
    for i in range(8 * len(words), len(marks)):
        label = np.int64(marks[i] & 1)
        n_positives += label
        positions += i * label
    return n_positives, 2 * positions


@helper
def _correct_for_short_ties(marks: BytesIn) -> tuple[bool, int]:
    """Return whether a batch's ties are all short, and if so what they add to its sum.

    A row moves down half a place for each tied row after it, and up for each one before it. Each
    pass, in vectors, takes the pairs of tied rows that lie at one distance from each other.
    """
    is_tied = stack_array(BATCH, np.int8)  # Whether a row ties with the one at this distance.
    for i in range(len(marks)):
        is_tied[i] = 1

    correction = 0
    for distance in range(1, LONG_TIE):
        n_pairs = len(marks) - distance
        before_later = window(marks, distance - 1, n_pairs)
        later = window(marks, distance, n_pairs)
        n_tied = np.int16(0)
        moves = np.int16(0)
        for i in range(n_pairs):
            tied = np.int8(is_tied[i] & (before_later[i] < LAST))
            is_tied[i] = tied
            n_tied = np.int16(n_tied + tied)
            move = np.int8(np.int8(tied & marks[i]) - np.int8(tied & later[i]))
            moves = np.int16(moves + move)
        correction += moves
        if n_tied == 0:
            return True, correction
        if 4 * n_tied > 3 * len(marks):
            # Most rows are still tied, so the ties are unlikely to be short.
            break
    return False, 0


@helper
def _rank_with_long_ties(marks: BytesIn, n_positives: int) -> int:
    """Return twice the sum of the positives' positions in a batch, one row at a time.

    Twice a position is the first plus the last position of the tie. The first is the number of
    rows above the tie. The last is that of the batch, less the rows below the tie. Summed over the
    positives, those are as many as the positives above each row's tie, summed over all rows.
    """
    twice_positions = n_positives * (len(marks) - 1)
    positives_seen = 0
    rows_above = 0
    positives_above = 0
    for i in range(len(marks)):
        # A mask of all ones or all zeros stands in for a branch, which could not be predicted.
        label = np.int64(marks[i]) & 1
        if_last = -(np.int64(marks[i]) >> 1)
        twice_positions += (rows_above & -label) - positives_above
        positives_seen += label
        rows_above = max(rows_above, (i + 1) & if_last)
        positives_above = max(positives_above, positives_seen & if_last)
    return twice_positions


@routine
def rank_sorted(marks: BytesIn, has_ties: bool) -> tuple[int, int, int]:
    """Return the number of positives, and twice the sum of their positions as (high, low)."""
    total = (0, 0)
    all_positives = 0
    start = 0
    while start < len(marks):
        # Take a batch that ends where a tie does.
        stop = min(start + BATCH, len(marks))
        while stop > start and marks[np.uint64(stop - 1)] < LAST:
            stop -= 1

        if stop > start:
            batch = window(marks, start, stop - start)
            n_positives, twice_positions = _rank_without_ties(batch)
            if has_ties:
                are_short, correction = _correct_for_short_ties(batch)
                twice_positions += correction
                if not are_short:
                    twice_positions = _rank_with_long_ties(batch, n_positives)
            total = add_product(total, twice_positions, 1)
        else:
            # This tie is longer than a batch. All its positives are at its middle.
            n_positives = 0
            while stop == start or marks[np.uint64(stop - 1)] < LAST:
                n_positives += marks[np.uint64(stop)] & 1
                stop += 1
            total = add_product(total, n_positives, stop - start - 1)

        total = add_product(total, n_positives, 2 * start)
        all_positives += n_positives
        start = stop
    return all_positives, total[0], total[1]
