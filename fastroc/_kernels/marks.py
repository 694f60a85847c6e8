"""The marks of sorted rows, which are all that counting needs to know of them.

A row's mark is one byte: its label, plus LAST if no row after it has the same score.
"""

import numpy as np

from .._constants import LAST
from .decorators import BytesOut, In, helper


@helper
def write_marks(sorted_items: In, marks: BytesOut) -> int:
    """Mark the first `len(marks)` sorted items. Returns how many of them tie with the next."""
    word = sorted_items.dtype.type
    last_row = len(marks) - 1
    n_ties = word(0)
    for i in range(last_row):
        # Two items have the same key if they differ in no bit but the label's.
        is_tied = word(sorted_items[i] ^ sorted_items[i + 1]) <= word(1)
        label = np.uint8(sorted_items[i] & 1)
        marks[i] = label if is_tied else np.uint8(label | LAST)
        n_ties = word(n_ties + word(is_tied))
    marks[last_row] = np.uint8(sorted_items[last_row] & 1) | LAST
    return np.int64(n_ties)
