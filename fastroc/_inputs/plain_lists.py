"""Read a long list of Python's floats or ints, or of rows of them, in one pass.

Checking each item's type and then converting it with NumPy takes three times as long. `marshal`
does both at once: it writes a byte that tags an item's exact type, and then the item's bits. If
all the tags are as expected, its output is an array of records.
"""

from __future__ import annotations

import marshal
from typing import Any

import numpy as np

from .. import _tuning
from .._types import Array

# Later versions write a repeated object as a reference to its first occurrence.
_VERSION = 2
# For each type: its tag, how it is written, and NumPy's choice of dtype for it.
_NUMBERS = {float: (ord("g"), "<f8", np.float64), int: (ord("i"), "<i4", np.int64)}
# A list or a tuple starts with a tag and its length.
_SEQUENCE_TAGS: dict[type, int] = {list: ord("["), tuple: ord("(")}
_HEADER = [("tag", "u1"), ("length", "<i4")]
_HEADER_BYTES = np.dtype(_HEADER).itemsize


def as_plain_numbers(values: list[Any] | tuple[Any, ...]) -> Array | None:
    """Return `np.asarray(values)`, or None unless it is long and all of one type of number."""
    if not values:
        return None
    first = values[0]
    row_tag = _SEQUENCE_TAGS.get(type(first))
    first_row = [first] if row_tag is None else first
    width = len(first_row)
    if len(values) * width < _tuning.PLAIN_LIST_ITEMS or type(first_row[0]) not in _NUMBERS:
        return None

    tag, written_dtype, dtype = _NUMBERS[type(first_row[0])]
    record = np.dtype([("tag", "u1"), ("number", written_dtype)])
    if row_tag is not None:
        record = np.dtype([*_HEADER, ("row", record, (width,))])
    try:
        written = marshal.dumps(values, _VERSION)
    except ValueError:  # It holds some other kind of object.
        return None
    if len(written) != _HEADER_BYTES + len(values) * record.itemsize:
        return None

    records = np.frombuffer(written, record, offset=_HEADER_BYTES)
    if row_tag is not None:
        if (records["tag"] != row_tag).any() or (records["length"] != width).any():
            return None
        records = records["row"]
    if (records["tag"] != tag).any():
        return None
    return records["number"].astype(dtype)
