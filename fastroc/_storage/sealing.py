"""The checksum of a pickle, which pickle itself lacks."""

from __future__ import annotations

import pickle
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._types import Array

# Some pickled details, the columns of counts, and the checksum of both. It is a plain tuple, so
# that a pickle names no private class.
Sealed = tuple[bytes, list[Array], int]


def sealed(details: object, columns: Iterable[Array] = ()) -> Sealed:
    """Return anything that pickles, and some arrays of numbers, with their checksum.

    The arrays are not copied, so a cluster can still send them straight from their memory.
    """
    pickled = pickle.dumps(details, protocol=5)
    arrays = [np.ascontiguousarray(column) for column in columns]
    return pickled, arrays, _checksum(pickled, arrays)


def unsealed(state: Sealed) -> tuple[Any, list[Array]]:
    """Return the details and the columns that `sealed` was given, or raise if they have changed."""
    pickled, columns, checksum = state
    if _checksum(pickled, columns) != checksum:
        raise ValueError("This pickle is damaged: its checksum does not match.")
    return pickle.loads(pickled), columns


def _checksum(pickled: bytes, columns: list[Array]) -> int:
    checksum = zlib.crc32(pickled)
    for column in columns:
        checksum = zlib.crc32(f"{column.dtype.str}{column.shape}".encode(), checksum)
        checksum = zlib.crc32(np.ascontiguousarray(column).view(np.uint8).data, checksum)
    return checksum
