"""Work on a batch of flags, eight at a time. A flag is the last bit of a byte."""

import numpy as np

from .decorators import BytesOut, UInt64In, helper
from .machine import viewed, window

BATCH = 128  # Counts and positions within a batch fit a byte.
ONE_IN_EACH_BYTE = np.uint64(0x0101_0101_0101_0101)
TOP_BYTE = np.uint64(56)
# Multiplying by this moves the eight flags of a word into the bits of its top byte.
_GATHER_FLAGS = np.uint64(0x0102_0408_1020_4080)


def _positions_of_bits() -> UInt64In:
    """Return a word for each value of a byte. Its own bytes list the set bits of that value."""
    positions = np.zeros((256, 8), np.uint8)
    for value in range(256):
        set_bits = [bit for bit in range(8) if value >> bit & 1]
        positions[value, : len(set_bits)] = set_bits
    return positions.view(np.uint64).ravel()


_POSITIONS_OF_BITS = _positions_of_bits()


@helper
def write_running_counts(words: UInt64In, counts: BytesOut) -> int:
    """Write, for each flag of a batch, how many up to it are set. Returns how many are in all."""
    count_words = viewed(counts, np.uint64)
    n_set = np.uint64(0)
    for i in range(BATCH // 8):
        # This multiplication adds each byte of a word to all the bytes above it.
        running = ((words[i] & ONE_IN_EACH_BYTE) + n_set) * ONE_IN_EACH_BYTE
        count_words[i] = running
        n_set = running >> TOP_BYTE
    return np.int64(n_set)


@helper
def list_set_flags(words: UInt64In, bit: int, positions: BytesOut) -> int:
    """Write the positions of a batch's bytes that have a bit set, and return their number."""
    n_set = 0
    for i in range(BATCH // 8):
        flags = words[i] >> np.uint64(bit) & ONE_IN_EACH_BYTE
        within_word = _POSITIONS_OF_BITS[flags * _GATHER_FLAGS >> TOP_BYTE]
        # All eight bytes are written. The next word overwrites those that are not needed.
        target = viewed(window(positions, n_set, 8), np.uint64)
        target[0] = within_word + np.uint64(8 * i) * ONE_IN_EACH_BYTE
        n_set += np.int64(flags * ONE_IN_EACH_BYTE >> TOP_BYTE)
    return n_set
