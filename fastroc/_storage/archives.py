"""Reading a NumPy archive without trusting the sizes that it claims."""

from __future__ import annotations

import io
import math
import zipfile
from typing import IO

import numpy as np

from .._types import Array

# `save` does not compress. If someone else has, the distinct thresholds of a table keep it from
# shrinking by much more than ten times.
_MAX_INFLATION = 100
# The other methods inflate a whole block, whatever size the archive states.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def open_archive(file: IO[bytes]) -> zipfile.ZipFile:
    """Open the archive that begins at a file's current position, and check its size."""
    start = file.tell()
    file_bytes = file.seek(0, io.SEEK_END)
    archive = zipfile.ZipFile(file)
    members = archive.infolist()

    # Of several archives in a file, zipfile finds only the last.
    if members[0].header_offset > start:
        raise ValueError("If several were saved to it, give each a file of its own.")
    if any(member.compress_type not in _METHODS for member in members):
        raise ValueError("It is compressed by a method that NumPy does not use.")
    inflated_bytes = sum(member.file_size for member in members)
    if inflated_bytes > _MAX_INFLATION * file_bytes:
        raise ValueError(
            f"Its {file_bytes:,} bytes would inflate to {inflated_bytes:,}, past the limit of "
            f"{_MAX_INFLATION} times as many."
        )
    return archive


def read_array(archive: zipfile.ZipFile, name: str) -> Array:
    """Return one array of an archive, unless it is damaged or claims more bytes than it has."""
    try:
        content = archive.read(f"{name}.npy")
    except zipfile.BadZipFile as error:
        raise ValueError("A checksum does not match.") from error

    file = io.BytesIO(content)
    np.lib.format.read_magic(file)
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    values = memoryview(content)[file.tell() :]
    if math.prod(shape) * max(dtype.itemsize, 1) != len(values):
        raise ValueError(f"{name} claims the shape {shape}, but has {len(values):,} bytes.")
    return np.frombuffer(values, dtype).reshape(shape)
