"""Labels of any dtype, read by their bits, so that no kernel is compiled once for each."""

import numpy as np

from .compiling import BytesIn, BytesOut, In, Out, Word, helper, routine
from .machine import viewed


@helper
def _read(words: In, one: Word, marks: Out) -> bool:
    word = words.dtype.type
    stray = word(0)
    for i in range(len(marks)):
        label = words[i]
        marks[i] = label != 0
        stray = word(stray | (label ^ one if label else 0))
    return stray == 0


@routine
def read_labels(labels: BytesIn, width: int, one: int, marks: BytesOut) -> int:
    """Write 1 or 0 for each label of `width` bytes. Returns the ones, or -1 unless all had the bits of `one` or of 0.

    `one` is 0 for bools, whose bytes may be anything.
    """
    if width == 8:
        clean = _read(viewed(labels, np.int64), one, marks)
    elif width == 4:
        clean = _read(viewed(labels, np.int32), np.int32(one), marks)
    elif width == 2:
        clean = _read(viewed(labels, np.int16), np.int16(one), marks)
    else:
        clean = _read(viewed(labels, np.int8), np.int8(one), marks) or one == 0
    ones = np.int32(0)
    for i in range(len(marks)):
        ones = np.int32(ones + marks[i])
    return ones if clean else -1
