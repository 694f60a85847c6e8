"""From the names on the command line to uncompressed files on disk, each with a known format."""

from __future__ import annotations

import glob
import importlib
import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO

STANDARD_INPUT = "-"

# Compressed data may expand to this many bytes, or by this factor if that gives more. Predictions
# shrink by a factor of 2 to 20, and very repetitive ones by 100.
ALWAYS_ALLOWED_BYTES = 250_000_000
MAX_EXPANSION = 500

_BLOCK_BYTES = 1 << 20

if sys.version_info >= (3, 14):
    ZSTD_MODULE = "compression.zstd"
else:
    ZSTD_MODULE = "backports.zstd"

# Patterns for the first bytes of a file, by the module that decompresses it.
_COMPRESSION_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    # A frame of data, or a skippable frame, with which pzstd starts its files.
    ZSTD_MODULE: rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "lzma": rb"\xfd7zXZ",
    # The digit is the level. After it comes the mark of a block, or of the end of an empty file.
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
}

# Patterns for the first bytes of a file, by its format.
_FORMAT_SIGNATURES = {
    # The fifth byte tells Parquet from a CSV file whose first column is called PAR1.
    "parquet": rb"PAR1\x15",
    # A zip archive, or the container of the older .xls.
    "xlsx": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    # The first key of an object, perhaps after a byte order mark or inside an array.
    "json": rb'(\xef\xbb\xbf)?[\s\[]*\{\s*"',
}

# What marks a folder as a table with a log. Such a folder also keeps files of deleted rows.
_TABLE_LOGS = {
    "Delta Lake": "_delta_log",
    "Hudi": ".hoodie",
    "Iceberg": "metadata/*.metadata.json",
}


def expand(patterns: list[str], notes: list[str]) -> list[str]:
    """Return the files that the names, globs and folders stand for, each once and in order."""
    files = []
    for pattern in patterns:
        for path in _matches(pattern):
            if path != STANDARD_INPUT and os.path.isdir(path):
                files += _parquet_files_in(path)
            else:
                files.append(path)

    by_absolute_path = {os.path.abspath(file): file for file in files}
    return _without_empty_files(list(by_absolute_path.values()), notes)


def _matches(pattern: str) -> list[str]:
    """Return the paths that match a glob. A name that exists is taken as it is."""
    if pattern == STANDARD_INPUT or os.path.exists(pattern):
        return [pattern]
    matches = glob.glob(os.path.expanduser(pattern), recursive=True)
    if not matches:
        raise ValueError(f"No file matches {pattern}.")
    return sorted(matches)


def _parquet_files_in(folder: str) -> list[str]:
    """Return the parts of the Parquet table in a folder. Raise if it holds any other file."""
    files = _data_files_in(Path(folder))
    if not files:
        raise ValueError(f"The folder {folder} holds no Parquet files.")

    for file in files:
        if os.path.getsize(file) > 0 and not is_parquet(file):
            example = Path(folder, f"**/*{Path(file).suffix}")
            raise ValueError(
                f"A folder is read as one Parquet table, but {file} is not Parquet. Choose the "
                f"files with a glob. For files like that one, pass '{example}'."
            )
    return files


def _data_files_in(folder: Path) -> list[str]:
    """Return the files in a folder and its subfolders, without those that are bookkeeping."""
    for table_format, log in _TABLE_LOGS.items():
        if any(folder.glob(log)):
            raise ValueError(
                f"{folder} is a table in {table_format} format, whose files may hold rows that "
                "were deleted or replaced. Export its current rows to Parquet."
            )

    files = []
    for path in sorted(folder.iterdir()):
        # Spark and Arrow pass over names such as _SUCCESS and .part.crc, but _day=2 is a partition.
        if path.name.startswith(".") or (path.name.startswith("_") and "=" not in path.name):
            continue
        if path.is_dir():
            files += _data_files_in(path)
        else:
            files.append(str(path))
    return files


def _without_empty_files(files: list[str], notes: list[str]) -> list[str]:
    """Leave out empty files, which Spark writes beside the others, unless all are empty."""
    empty = {file for file in files if os.path.isfile(file) and os.path.getsize(file) == 0}
    if not empty or len(empty) == len(files):
        return files
    notes.append(f"Empty files are left out: {len(empty):,}, such as {min(empty)}.")
    return [file for file in files if file not in empty]


def uncompressed(file: str, scratch: Path) -> Path:
    """Return the path of a regular file with the uncompressed content of `file`.

    That is the file itself if possible, and otherwise a copy in the folder `scratch`.
    """
    # A stream can be read only once, and the readers make several passes.
    path = Path(file).absolute()
    if file == STANDARD_INPUT:
        path = _copy(sys.stdin.buffer, scratch / "stream")
    elif not path.is_file():
        path = _copy(path.open("rb"), scratch / "stream")

    module_name = _match_signature(path, _COMPRESSION_SIGNATURES)
    if module_name is None:
        return path
    copy = scratch / "uncompressed"
    with path.open("rb") as compressed, copy.open("wb") as target:
        for block in _decompressed_blocks(compressed, module_name):
            target.write(block)
            # Counting only what has been read so far stops a huge file near its start.
            check_expansion(compressed.tell(), target.tell(), "If it is sound, decompress it.")
    return copy


def _decompressed_blocks(compressed: IO[bytes], module_name: str) -> Iterator[bytes]:
    """Yield the content of a compressed stream, in blocks."""
    module = importlib.import_module(module_name)
    try:
        with module.open(compressed) as content:
            while block := content.read(_BLOCK_BYTES):
                yield block
    except Exception as error:  # The modules' errors have no narrower base in common.
        raise ValueError(f"It cannot be read. {error}") from error


def check_expansion(compressed_bytes: int, expanded_bytes: int, advice: str) -> None:
    """Raise if data expands past the limit. The message ends with `advice`."""
    if expanded_bytes > max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * compressed_bytes):
        raise ValueError(
            f"It expands past the limit of {ALWAYS_ALLOWED_BYTES:,} bytes, or {MAX_EXPANSION} "
            f"times its size if that is more. {advice}"
        )


def detect_format(path: Path, name: str) -> str:
    """Return "parquet", "xlsx", "json" or "csv", by the content at `path` or else by `name`."""
    by_content = _match_signature(path, _FORMAT_SIGNATURES)
    if by_content is not None:
        return by_content

    name = re.sub(r"\.(gz|zst|xz|bz2)$", "", name.lower())
    if name.endswith((".parquet", ".pq")):
        return "parquet"
    if name.endswith((".json", ".jsonl", ".ndjson")):
        return "json"
    return "csv"


def is_parquet(file: str) -> bool:
    """Return whether this is a regular file that starts as Parquet does."""
    return os.path.isfile(file) and _match_signature(Path(file), _FORMAT_SIGNATURES) == "parquet"


def first_bytes(path: Path) -> bytes:
    """Return enough of the start of a file to recognize its format."""
    with path.open("rb") as file:
        return file.read(64)


def _match_signature(path: Path, signatures: dict[str, bytes]) -> str | None:
    """Return the key of the first pattern that the file starts with, or None."""
    start = first_bytes(path)
    for name, pattern in signatures.items():
        if re.match(pattern, start):
            return name
    return None


def _copy(source: IO[bytes], path: Path) -> Path:
    """Write the stream to `path`, close it, and return the path."""
    with source, path.open("wb") as target:
        shutil.copyfileobj(source, target)
    return path
