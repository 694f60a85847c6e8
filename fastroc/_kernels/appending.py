"""Checking a batch and copying it to the end of a buffer, in one pass."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from .compiling import In, MaybeOut, Out, kernel
from .histogram import count_words
from .machine import width_of


@intrinsic
def _array_at(typing: Any, address: Any, length: Any, like: Any) -> Any:
    """The memory at an address, as an array of the same type as `like`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = context.get_data_type(like.dtype)
        size = context.get_constant(types.intp, context.get_abi_sizeof(element))
        array, data = context.make_array(like)(context, builder), builder.inttoptr(args[0], element.as_pointer())
        populate_array(array, data=data, shape=[args[1]], strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()

    return like(types.intp, types.intp, like), generate


@kernel
def append(
    labels: In, words: In, positive: Out, scores: Out, cells: MaybeOut, start: int, exponent: int, padding: float
) -> int:
    """Copy rows to `start` and on, but for those whose label is `padding`, and return how many. 1 means no padding.

    Returns -1 for any other label than 0 and 1, or a score with a full `exponent`. Scores are the bits of floats, and
    those of bfloat16 become the leading bits of float32. The rows are also counted in `cells`, if there are any.
    """
    word, widening = scores.dtype.type, np.uint8(width_of(scores) - width_of(words))
    marks, copies, mask, clean, rows = positive[start:], scores[start:], word(exponent), True, np.uint64(len(words))
    for i in range(len(words)):
        label, score = labels[i], word(word(words[i]) << widening)
        marks[i], copies[i] = label == 1, score
        clean &= ((label == 0) | (label == 1)) & (word(score & mask) != mask)
    if not clean and padding != 1:
        clean, rows = True, np.uint64(0)
        for i in range(len(words)):
            label, score = np.float64(labels[i]), copies[i]
            marks[rows], copies[rows] = label == 1, score
            ignored = (label == padding) | ((label != label) & (padding != padding))
            clean &= ignored | (((label == 0) | (label == 1)) & (word(score & mask) != mask))
            rows += np.uint64(not ignored)
    if cells is not None and len(cells) and clean:
        count_words(marks[:rows], copies[:rows], cells)
    return np.int64(rows) if clean else -1


@kernel
def append_from(
    labels_at: int,
    words_at: int,
    rows: int,
    labels: In,
    words: In,
    positive: Out,
    scores: Out,
    cells: MaybeOut,
    start: int,
    exponent: int,
    padding: float,
) -> int:
    """As `append`, from two addresses. `labels` and `words` give only the dtypes."""
    some_labels, some_words = _array_at(labels_at, rows, labels), _array_at(words_at, rows, words)
    return append(some_labels, some_words, positive, scores, cells, start, exponent, padding)
