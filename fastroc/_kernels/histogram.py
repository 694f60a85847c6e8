"""Count rows by the bits of their scores, where there are at most 16 of those.

The histogram has a cell for each score and label: `cells[2 * bits + label]`.
"""

import numpy as np

from .decorators import BytesIn, In, Out, UInt32Out, dtypes, helper, kernel
from .labels import read_labels
from .machine import prefetch, stack_array, width_of, window

_BATCH = 1024  # This many rows have their cells found, in vectors, before any is counted.
_GROUP = 16  # This many rows have at most one cache line of words, and two of labels.


@helper
def count_marked(labels: In, width: int, marks: In, words: In, cells: Out) -> bool:
    """Count rows by their marks, which are 0 or 1, and the leading 16 bits of their words.

    The marks came from `labels` of `width` bytes each, which serve only to prefetch later rows.
    Gives up, and returns False, at a word that has any later bit set.
    """
    found = stack_array(_BATCH, np.uint32)
    n_later_bits = np.uint32(max(width_of(words) - 16, 0))
    for start in range(0, len(words), _BATCH):
        size = min(_BATCH, len(words) - start)
        batch_marks = window(marks, start, size)
        batch_words = window(words, start, size)
        all_bits = np.uint32(0)
        for i in range(size):
            word = np.uint32(batch_words[i])
            found[i] = np.uint32(word >> n_later_bits) * np.uint32(2) + np.uint32(batch_marks[i])
            all_bits = np.uint32(all_bits | word)
        if all_bits >> n_later_bits << n_later_bits != all_bits:
            return False

        # Counting leaves memory idle, so meanwhile the next batch is prefetched.
        n_groups = size // _GROUP
        for group in range(n_groups):
            first = group * _GROUP
            later_row = start + _BATCH + first
            prefetch(words, later_row)
            prefetch(labels, later_row * width)
            prefetch(labels, (later_row + _GROUP // 2) * width)
            group_found = window(found, first, _GROUP)
            for i in range(_GROUP):
                cells[group_found[i]] += np.uint32(1)
        for i in range(n_groups * _GROUP, size):
            cells[found[i]] += np.uint32(1)
    return True


@kernel
@dtypes("words", [np.uint8, np.uint16, np.uint32])
def count_words(labels: BytesIn, width: int, one: int, words: In, cells: UInt32Out) -> bool:
    """Add rows to the histogram. `words` has the bits of their scores.

    Gives up, and returns False, at a label that is not 0 or 1, or a score of more than 16 bits.
    """
    marks = stack_array(_BATCH, np.uint8)
    for start in range(0, len(words), _BATCH):
        size = min(_BATCH, len(words) - start)
        batch_labels = window(labels, start * width, size * width)
        batch_marks = window(marks, 0, size)
        if not read_labels(batch_labels, width, one, batch_marks):
            return False
        if not count_marked(batch_labels, width, batch_marks, window(words, start, size), cells):
            return False
    return True
