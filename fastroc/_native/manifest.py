"""The list of the libraries in a package, which is a text file beside them.

Its first line has the fingerprint of their source, and then "editable" or "installed". Each other
line has a library's file name and its checksum.
"""

from __future__ import annotations

import os
import zlib
from typing import Any, NamedTuple

FOLDER = os.path.join(os.path.dirname(__file__), "machine_code")
FILE_NAME = "manifest.txt"


class Manifest(NamedTuple):
    fingerprint: str
    is_editable: bool
    checksums: dict[str, str]

    def as_text(self) -> str:
        lines = [f"{self.fingerprint} {'editable' if self.is_editable else 'installed'}"]
        lines += [f"{name} {checksum}" for name, checksum in self.checksums.items()]
        return "\n".join(lines) + "\n"


def checksum_of(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


def read_file(name: str) -> bytes | None:
    """Return a file of the folder, which may lie in a zip, or None if it is not there."""
    importer: Any = __spec__.loader
    try:
        return importer.get_data(os.path.join(FOLDER, name))
    except OSError:
        return None


def read() -> Manifest | None:
    """Return the package's manifest, or None if it has none that can be read."""
    content = read_file(FILE_NAME) or b""
    try:
        (fingerprint, kind), *libraries = map(str.split, content.decode().splitlines())
        return Manifest(fingerprint, kind != "installed", dict(libraries))
    except ValueError:
        return None
