"""Codes for NumPy's fixed-width text, whose rows are read as words of one character each."""

import numpy as np

from .decorators import BytesOut, IntsOut, MatrixIn, dtypes, helper, kernel
from .machine import stack_array

# A code fits a byte, and the table of hashes then stays at most a quarter full.
_MOST_VALUES = 256
_SLOT_BITS = 10
_N_SLOTS = 1 << _SLOT_BITS
_EMPTY = -1
# The golden ratio in 32 bits, which spreads nearby numbers over all the bits.
_MULTIPLIER = np.uint32(0x9E3779B1)


@kernel
@dtypes("text", [np.uint32])
def code_rows(text: MatrixIn, codes: BytesOut, first_rows: IntsOut) -> int:
    """Number the distinct rows as they first occur. Returns how many, or -1 if there are too many.

    `first_rows` gets the first row that has each code.
    """
    slots = stack_array(_N_SLOTS, np.int16)
    for slot in range(_N_SLOTS):
        slots[slot] = _EMPTY

    n_values = 0
    for row in range(len(text)):
        slot = _slot_of(text, row)
        while slots[slot] != _EMPTY and _differ(text, row, first_rows[np.uint64(slots[slot])]):
            slot = (slot + 1) % _N_SLOTS
        if slots[slot] == _EMPTY:
            if n_values == min(_MOST_VALUES, len(first_rows)):
                return -1
            slots[slot] = n_values
            first_rows[n_values] = row
            n_values += 1
        codes[row] = slots[slot]
    return n_values


@helper
def _slot_of(text: MatrixIn, row: int) -> int:
    mixed = np.uint32(0)
    for column in range(text.shape[1]):
        mixed = np.uint32(np.uint32(mixed * np.uint32(31)) + text[row, column])
    return np.int64(np.uint32(mixed * _MULTIPLIER) >> np.uint32(32 - _SLOT_BITS))


@helper
def _differ(text: MatrixIn, row: int, other_row: int) -> bool:
    # Rows nearly always match, so stopping at a difference would only cost a branch.
    differences = np.uint32(0)
    for column in range(text.shape[1]):
        differences |= text[row, column] ^ text[np.uint64(other_row), column]
    return differences != 0
