"""Check an accumulator's batch and copy it to the end of a buffer, in one call.

Scores are handled as the bits of floats, which are called words here.
"""

import numpy as np

from .decorators import BytesIn, BytesOut, In, MaybeOut, Out, dtypes, kernel
from .histogram import count_marked
from .labels import PADDING, read_labels, read_padded_labels
from .machine import array_at, width_of, window

# The batch's words, the buffer's words, and the histogram that only 16-bit scores can have.
_WORDS = [
    (np.uint16, np.uint16, np.uint64),  # float16
    (np.uint16, np.uint32, np.uint64),  # bfloat16, which is kept as float32
    (np.uint32, np.uint32, None),  # float32
    (np.uint64, np.uint64, None),  # float64
]


@kernel
@dtypes("words, buffer_words, cells", _WORDS)
def append(
    labels: BytesIn,
    words: In,
    width: int,
    one: int,
    padding: int,
    exponent: int,
    buffer_labels: BytesOut,
    buffer_words: Out,
    cells: MaybeOut,
    start: int,
) -> int:
    """Copy a batch to the buffer from row `start` on, and return how many rows were kept.

    `width` and `one` describe the labels, as in `read_labels`. Rows whose label has the bits
    `padding` are dropped, and 0 means that there is no such label. A score is not finite if all the
    bits of `exponent` are set in it. If `cells` is neither None nor empty, the rows are also
    counted in that histogram.

    Returns -1 if a label or a score is invalid.
    """
    word = buffer_words.dtype.type
    n_rows = len(words)
    marks = window(buffer_labels, start, n_rows)
    copies = window(buffer_words, start, n_rows)
    exponent_bits = word(exponent)

    # Copy and check the scores. The bits of bfloat16 become the leading bits of float32.
    widening = np.uint8(width_of(buffer_words) - width_of(words))
    are_finite = True
    for i in range(n_rows):
        score = word(word(words[i]) << widening)
        copies[i] = score
        are_finite &= word(score & exponent_bits) != exponent_bits

    if not read_labels(labels, width, one, marks):
        if padding == 0 or not read_padded_labels(labels, width, one, padding, marks):
            return -1
        # Move the other rows up over the padding, whose scores may be anything.
        are_finite = True
        kept = np.uint64(0)
        for i in range(n_rows):
            mark = marks[i]
            score = copies[i]
            marks[kept] = mark
            copies[kept] = score
            are_finite &= (mark == PADDING) | (word(score & exponent_bits) != exponent_bits)
            kept += np.uint64(mark != PADDING)
        n_rows = np.int64(kept)

    if not are_finite:
        return -1
    if cells is not None and len(cells):
        count_marked(labels, width, window(marks, 0, n_rows), window(copies, 0, n_rows), cells)
    return n_rows


@kernel
@dtypes("like_words, buffer_words, cells", _WORDS)
def append_from(
    labels_address: int,
    words_address: int,
    n_rows: int,
    like_words: In,
    width: int,
    one: int,
    padding: int,
    exponent: int,
    buffer_labels: BytesOut,
    buffer_words: Out,
    cells: MaybeOut,
    start: int,
) -> int:
    """As `append`, for a batch of tensors. `like_words` gives only the dtype of their words."""
    labels = array_at(labels_address, n_rows * width, np.uint8)
    words = array_at(words_address, n_rows, like_words.dtype)
    return append(
        labels, words, width, one, padding, exponent, buffer_labels, buffer_words, cells, start
    )
