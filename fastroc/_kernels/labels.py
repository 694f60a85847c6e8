"""Read labels of any dtype by their bits, so that no kernel is compiled once for each dtype.

A label is `width` bytes long. It is negative if all its bits are clear, and positive if it has the
bits `one`. For bools `one` is 0, since any byte but 0 is true.
"""

import numpy as np

from .decorators import BytesIn, BytesOut, In, Out, Word, helper, kernel, routine
from .machine import viewed

PADDING = 2  # What `read_padded_labels` writes for a row that is to be dropped.


@helper
def _read(labels: In, one: Word, marks: Out) -> bool:
    """Mark the labels that are not 0, and return whether all of those equal `one`."""
    word = labels.dtype.type
    stray_bits = word(0)
    for i in range(len(marks)):
        label = labels[i]
        marks[i] = label != 0
        difference = label ^ one if label else 0
        stray_bits = word(stray_bits | difference)
    return stray_bits == 0


@kernel
def read_labels(labels: BytesIn, width: int, one: int, marks: BytesOut) -> bool:
    """Write 1 or 0 for each label, and return whether each was one of the two."""
    if width == 8:
        return _read(viewed(labels, np.int64), one, marks)
    if width == 4:
        return _read(viewed(labels, np.int32), np.int32(one), marks)
    if width == 2:
        return _read(viewed(labels, np.int16), np.int16(one), marks)
    return _read(viewed(labels, np.int8), np.int8(one), marks) or one == 0


@routine
def read_and_count_labels(labels: BytesIn, width: int, one: int, marks: BytesOut) -> int:
    """Do as `read_labels` does. Returns the number of ones, or -1 if a label is invalid."""
    if not read_labels(labels, width, one, marks):
        return -1
    positives = np.int32(0)
    for i in range(len(marks)):
        positives = np.int32(positives + marks[i])
    return positives


@helper
def _read_padded(labels: In, one: Word, padding: Word, marks: Out) -> bool:
    are_valid = True
    for i in range(len(marks)):
        label = labels[i]
        marks[i] = np.uint8(label == one) + np.uint8(label == padding) * np.uint8(PADDING)
        are_valid &= (label == 0) | (label == one) | (label == padding)
    return are_valid


@routine
def read_padded_labels(
    labels: BytesIn, width: int, one: int, padding: int, marks: BytesOut
) -> bool:
    """Write 1, 0 or PADDING for each label, and return whether each was one of the three.

    `padding` has the bits of the label that means padding. The labels are not bools.
    """
    if width == 8:
        return _read_padded(viewed(labels, np.int64), one, padding, marks)
    if width == 4:
        return _read_padded(viewed(labels, np.int32), np.int32(one), np.int32(padding), marks)
    if width == 2:
        return _read_padded(viewed(labels, np.int16), np.int16(one), np.int16(padding), marks)
    return _read_padded(viewed(labels, np.int8), np.int8(one), np.int8(padding), marks)
