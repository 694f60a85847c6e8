"""Counting rows by their scores' bits, where there are at most 16 of those."""

import numpy as np

from .compiling import In, Out, kernel
from .machine import stack_array, width_of

_BLOCK = 1024  # Rows whose cells are found, in vectors, before any is counted.


@kernel
def count_words(labels: In, words: In, cells: Out) -> bool:
    """Add each row to `cells[2 * bits + label]`, where `bits` are the leading 16 of its word, or all 8.

    Gives up, and returns false, at a label that is not 0 or 1 or a word with any other bit set.
    """
    found, spare = stack_array(_BLOCK, np.uint32), np.uint32(max(width_of(words) - 16, 0))
    for start in range(0, len(words), _BLOCK):
        some_labels, some_words = labels[start : start + _BLOCK], words[start : start + _BLOCK]
        clean, every_bit = True, np.uint32(0)
        for i in range(len(some_words)):
            label, word = some_labels[i], np.uint32(some_words[i])
            found[i] = np.uint32(word >> spare) * np.uint32(2) + np.uint32(label == 1)
            clean &= (label == 0) | (label == 1)
            every_bit = np.uint32(every_bit | word)
        if not clean or every_bit >> spare << spare != every_bit:
            return False
        for i in range(len(some_words)):
            cells[found[i]] += np.uint32(1)
    return True
