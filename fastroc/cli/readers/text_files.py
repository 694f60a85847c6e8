"""Text files: their encoding, and whether DuckDB can read them as they are."""

from __future__ import annotations

import codecs
import functools
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..files import first_bytes

# DuckDB's own limit for a line of CSV.
MAX_LINE_LENGTH = 2_000_000

BYTE_ORDER_MARK = "\ufeff"

# A file is checked in blocks, each followed by the rest of its last line. A line that nears
# MAX_LINE_LENGTH spans a whole block, and still has more than _LONG_REMAINDER to go.
_BLOCK_LENGTH = 1 << 20
_LONG_REMAINDER = 1 << 19

# How many lines chardet is shown.
_SAMPLE_LINES = 2_000


class TextFile(NamedTuple):
    """A text file on disk.

    `needs_copy` is False only for UTF-8 with one kind of line end and no very long line, which
    DuckDB can read as it is. Any other file is first rewritten in that form.
    """

    path: Path
    encoding: str
    needs_copy: bool

    def has_byte_order_mark(self) -> bool:
        """Return whether the decoded text starts with a byte order mark."""
        with self.path.open(encoding=self.encoding) as file:
            return file.read(1) == BYTE_ORDER_MARK

    def lines(self) -> Iterator[str]:
        """Yield the lines, with any kind of line end made a newline."""
        with self.path.open(encoding=self.encoding) as file:
            # With a limit, a huge file without line ends is not read into memory.
            read_line = functools.partial(file.readline, MAX_LINE_LENGTH + 1)
            for number, line in enumerate(iter(read_line, ""), start=1):
                if len(line) > MAX_LINE_LENGTH:
                    raise ValueError(
                        f"Line {number:,} is longer than the limit of {MAX_LINE_LENGTH:,} bytes."
                    )
                yield line.removeprefix(BYTE_ORDER_MARK)


def open_text(path: Path, encoding: str | None, notes: list[str]) -> TextFile:
    """Return the file with its encoding: the one given, or else UTF-8, or else a noted guess."""
    if encoding:
        return _open_as(path, encoding)

    try:
        # UTF-16 without a byte order mark can be valid UTF-8, but every other byte is zero.
        if b"\0" not in first_bytes(path)[:4]:
            return TextFile(path, "utf-8", _has_awkward_lines(path, "utf-8"))
    except UnicodeError:
        pass

    guess = _guess_encoding(path)
    notes.append(f"It is not UTF-8, and was read as {guess}. If that is wrong, pass --encoding.")
    return _open_as(path, guess)


def _guess_encoding(path: Path) -> str:
    """Return the name of the encoding that chardet finds most likely."""
    import chardet

    # Lines of plain ASCII, which most lines of numbers are, would drown the evidence.
    with path.open("rb") as file:
        telling_lines = (line for line in file if not line.isascii() or b"\0" in line)
        sample = b"".join(itertools.islice(telling_lines, _SAMPLE_LINES))

    # This era leaves out the encodings of DOS, of the classic Mac OS and of mainframes.
    guess = chardet.detect(
        sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )
    if guess["encoding"] is None:
        raise ValueError("It is not utf-8 text. Name its encoding with --encoding.")
    return guess["encoding"]


def _open_as(path: Path, encoding: str) -> TextFile:
    """Return the file with this encoding, or raise if that does not fit."""
    # Python's "utf-16" insists on a byte order mark. Its little-endian form does not.
    if encoding.lower() == "utf-16" and not first_bytes(path).startswith(codecs.BOM_UTF16_BE):
        encoding = "utf-16-le"
    try:
        with path.open(encoding=encoding) as file:
            while file.read(_BLOCK_LENGTH):
                pass
    except UnicodeError as error:
        raise ValueError(
            f"It is not {encoding} text. Name its encoding with --encoding."
        ) from error
    return TextFile(path, encoding, needs_copy=True)


def _has_awkward_lines(path: Path, encoding: str) -> bool:
    """Decode the whole file, and return whether it has a very long line or unusual line ends."""
    has_long_line = False
    with path.open(encoding=encoding, newline="") as file:
        while file.read(_BLOCK_LENGTH):
            remainder = file.readline(_LONG_REMAINDER)
            if len(remainder) == _LONG_REMAINDER:
                has_long_line = True
        # `newlines` is a tuple if the file has more than one kind of line end.
        return has_long_line or file.newlines not in (None, "\n", "\r\n")
