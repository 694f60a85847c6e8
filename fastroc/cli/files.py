"""From what the user named to plain files on disk: globs, streams, compression, encodings and workbooks."""

import csv
import glob
import importlib
import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

LONGEST_LINE = 2_000_000

_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_UNPACKERS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": _ZSTD, b"\xfd7zXZ": "lzma", b"BZh9": "bz2"}
_FORMATS = {"parquet": b"PAR1\x15", "xlsx": rb"PK\x03\x04|\xd0\xcf\x11\xe0", "json": rb'(\xef\xbb\xbf)?[\s\[]*\{\s*"'}
# What spreadsheets write. Among all codecs, a few accents are too little to choose by.
_LIKELY = ["utf_16", "utf_16_le", "utf_16_be", "cp1252", "cp1251", "cp932", "gb18030", "cp949"]


class Text(NamedTuple):
    """A text file. If it `is_plain`, UTF-8 in short lines with one kind of end, DuckDB can read it where it lies."""

    path: Path
    encoding: str
    is_plain: bool

    def lines(self) -> Iterator[str]:
        with self.path.open(encoding=self.encoding) as file:
            for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE + 1), ""), 1):
                if len(line) > LONGEST_LINE:
                    raise ValueError(f"Line {number:,} is longer than the limit of {LONGEST_LINE:,} bytes.")
                yield line.removeprefix("\ufeff")


def expand(patterns: list[str], notes: list[str]) -> list[str]:
    files: dict[str, str] = {}
    for pattern in patterns:
        literal = pattern == "-" or os.path.exists(pattern)
        if not (matches := [pattern] if literal else sorted(glob.glob(os.path.expanduser(pattern), recursive=True))):
            raise ValueError(f"No file matches {pattern}.")
        files |= {os.path.abspath(file): file for file in matches}
    if folder := next(filter(os.path.isdir, files.values()), None):
        raise ValueError(f"{folder} is a folder. For its files pass a glob, such as '{Path(folder, '**/*.parquet')}'.")
    empty = {path: file for path, file in files.items() if os.path.isfile(path) and not os.path.getsize(path)}
    if not 0 < len(empty) < len(files):
        return list(files.values())
    notes.append(f"Empty files are left out: {len(empty):,}, such as {min(empty.values())}.")  # Spark writes them.
    return [file for path, file in files.items() if path not in empty]


def _copy(source: IO[bytes], path: Path) -> Path:
    with source, path.open("wb") as target:
        shutil.copyfileobj(source, target)
    return path


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(64)


def is_parquet(file: str) -> bool:
    return os.path.isfile(file) and _start(Path(file)).startswith(_FORMATS["parquet"])


def unpack(file: str, scratch: Path) -> tuple[Path, str]:
    """The file's content where it can be read twice, and its format."""
    path = Path(file).absolute()
    if file == "-" or not path.is_file():
        path = _copy(sys.stdin.buffer if file == "-" else path.open("rb"), scratch / "stream")
    if module := next((name for start, name in _UNPACKERS.items() if _start(path).startswith(start)), None):
        codec = importlib.import_module(module)
        try:
            path = _copy(codec.open(path), scratch / "unpacked")
        except Exception as error:  # Each codec has errors of its own.
            raise ValueError(f"It cannot be read. {error}") from error
    if not (start := _start(path)):
        raise ValueError("It is empty.")
    named = re.search(r"\.(parquet|pq|jsonl?|ndjson)(\.gz|\.zst|\.xz|\.bz2)?$", file.lower())
    by_name = "csv" if not named else "json" if "json" in named[1] else "parquet"
    return path, next((name for name, pattern in _FORMATS.items() if re.match(pattern, start)), by_name)


def as_text(path: Path, encoding: str | None, notes: list[str]) -> Text:
    if encoding and encoding.lower() == "utf-16" and not _start(path).startswith(b"\xfe\xff"):
        encoding = "utf-16-le"  # Which needs no byte order mark.
    try:
        with path.open(encoding=encoding or "utf-8", newline="") as file:
            if "\0" in file.read(4) and not encoding:
                raise UnicodeError  # UTF-16 without its mark passes for UTF-8.
            tails = [len(file.readline(1 << 19)) for _ in iter(lambda: file.read(1 << 20), "")]
            is_plain = not encoding and file.newlines in (None, "\n", "\r\n") and 1 << 19 not in tails
            return Text(path, encoding or "utf-8", is_plain)
    except UnicodeError as error:
        from charset_normalizer import from_path

        if encoding or not (guess := from_path(path, threshold=1, cp_isolation=_LIKELY).best()):
            raise ValueError(f"It is not {encoding or 'utf-8'} text. Name its codec with --encoding.") from error
        notes.append(f"It is not UTF-8, and was read as {guess.encoding}. If that is wrong, pass --encoding.")
        return Text(path, guess.encoding, False)


def sheets(path: Path, scratch: Path) -> dict[str, Text]:
    """Each sheet of a workbook as CSV, with a line for each row."""
    from python_calamine import CalamineError, CalamineWorkbook

    def spelled(cell: Any) -> Any:
        return int(cell) if isinstance(cell, float) and cell.is_integer() else cell

    texts: dict[str, Text] = {}
    try:
        with path.open("rb") as source, CalamineWorkbook.from_filelike(source) as book:
            for name in book.sheet_names:
                texts[name] = Text(scratch / f"sheet{len(texts)}", "utf-8", False)
                with texts[name].path.open("w", encoding="utf-8", newline="") as file:
                    rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                    csv.writer(file).writerows(map(spelled, row) for row in rows)
    except CalamineError as error:
        raise ValueError(f"It cannot be read as a workbook ({error}). If it is an archive, unpack it.") from error
    return texts
