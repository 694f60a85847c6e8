"""Reading JSON, which may hold an object for each row, or one object with a key for each column."""

from __future__ import annotations

import functools
import itertools
import json
import mmap
import re
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from ..database import Database, literal, reader_call
from ..names import normalize_name
from .batch import Batch
from .text_files import BYTE_ORDER_MARK, TextFile

# Python's parser recurses once for each level, and gives up near 1,000.
MAX_DEPTH = 500

_BLOCK_BYTES = 1 << 18
_ALL_BUT_QUOTES_AND_BRACKETS = bytes(byte for byte in range(256) if byte not in b'"[]{}')
_BRACES_TO_BRACKETS = bytes.maketrans(b"{}", b"[]")

# SQL for a record in which each number of 17 or more characters is put in quotes. The JSON parser
# would round such a number to a float, and two different scores could then tie.
_RECORD = r"""regexp_replace(json, '([^\\]":\s*)(-?[\d.]{17,}([eE][+-]?\d+)?)', '\1"\2"', 'g')"""

# SQL for all values of a record as one text, whether the record is an object or an array.
_RECORD_TEXT = "array_to_string((json->>'$.*') || (json->>'$[*]'), '')"


def load_json(batch: Batch, text: TextFile, scratch: Path) -> None:
    """Load JSON Lines, an array of objects, or an object of columns."""
    path = text.path
    if text.needs_copy or text.has_byte_order_mark():
        path = scratch / "utf8"
        _write_as_utf8(text, path)

    _check_depth(path)
    document = _only_object(path)
    if document is None or _is_a_row(batch, document):
        _load_rows(batch, path)
    else:
        _load_columns(batch, document, scratch / "rows")


def _write_as_utf8(text: TextFile, path: Path) -> None:
    """Copy the text to `path`, as UTF-8 without a byte order mark."""
    with text.path.open(encoding=text.encoding) as file, path.open("w", encoding="utf-8") as copy:
        copy.write(file.read(1).removeprefix(BYTE_ORDER_MARK))
        shutil.copyfileobj(file, copy)


def _check_depth(path: Path) -> None:
    """Raise if arrays and objects are nested more deeply than the limit."""
    depth = 0
    is_in_string = False
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            # A backslash stays in one block with the character that it escapes.
            while block.endswith(b"\\") and (following := file.read(_BLOCK_BYTES)):
                block += following
            if b"\\" in block:
                block = block.replace(b"\\\\", b"").replace(b'\\"', b"")
            kept = block.translate(_BRACES_TO_BRACKETS, _ALL_BUT_QUOTES_AND_BRACKETS)
            marks = np.frombuffer(kept, np.uint8)
            if len(marks) == 0:
                continue

            # A bracket counts only if an even number of quotes come before it.
            is_quote = marks == ord('"')
            in_string = np.logical_xor.accumulate(is_quote) ^ is_in_string
            is_in_string = in_string[-1]
            brackets = marks[~(in_string | is_quote)]

            steps = np.where(brackets == ord("["), 1, -1)
            if depth + steps.cumsum().max(initial=0) > MAX_DEPTH:
                raise ValueError(
                    f"Its arrays and objects are nested past the limit of {MAX_DEPTH} levels."
                )
            depth += steps.sum()


def _load_rows(batch: Batch, path: Path) -> None:
    """Load a file that has an object for each row."""
    # Records are read as text, since DuckDB would infer keys and types from only a sample.
    source = _json_source(path)
    fields_of = functools.partial(_fields_at, batch.database, source)
    pointers = batch.with_fields(fields_of(""), fields_of)
    columns = [
        (name, f"json_extract_string({_RECORD}, {literal(pointer)})") for name, pointer in pointers
    ]
    batch.select_columns(source, columns, row_text=_RECORD_TEXT)


def _fields_at(database: Database, source: str, pointer: str) -> list[tuple[str, str]]:
    """Return each key that any record has at a JSON Pointer (RFC 6901), with its own pointer."""
    keys = f"json_keys(json, {literal(pointer)})" if pointer else "json_keys(json)"
    fields = []
    for (key,) in database.run(f"SELECT DISTINCT unnest({keys}) FROM {source}"):
        escaped = key.replace("~", "~0").replace("/", "~1")
        fields.append((key, f"{pointer}/{escaped}"))
    return fields


def _only_object(path: Path) -> dict[str, Any] | None:
    """Return the object that makes up the whole file, or None if the file is anything else.

    Its numbers are left as text, so that none is rounded.
    """
    # An array and JSON Lines can be large, so they are ruled out without being parsed. Within one
    # object, a line that ends with } is never followed by one that starts with {.
    if path.stat().st_size == 0:
        return None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if not re.match(rb"\s*\{", content) or re.search(rb"\}[ \t\r]*\n\s*\{", content):
            return None

    try:
        return json.loads(
            path.read_bytes(),
            parse_float=str,
            parse_int=str,
            parse_constant=str,
            object_pairs_hook=_without_repeated_keys,
        )
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            # More records follow the first.
            return None
        raise ValueError(f"It cannot be read as JSON. {error}.") from error


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return the pairs as a dict. Raise if a key repeats, since a row or column would be lost."""
    values = {}
    for key, value in pairs:
        if key in values:
            raise ValueError(f"One of its objects has the key {key!r} twice. Rename one of them.")
        values[key] = value
    return values


def _is_a_row(batch: Batch, document: dict[str, Any]) -> bool:
    """Return whether the object is a single row: whether its label is one value, and not many."""
    fields = batch.with_fields(document.items(), _object_fields)
    by_name = {normalize_name(key): value for key, value in fields}
    # The label is the first wanted column, but a folder's name may supply it.
    for name in batch.wanted:
        if normalize_name(name) in by_name:
            return not isinstance(by_name[normalize_name(name)], list | dict)
    return False


def _object_fields(value: Any) -> list[tuple[str, Any]]:
    """Return the keys and values of an object. Any other value has none."""
    return list(value.items()) if isinstance(value, dict) else []


def _column_fields(column: Any) -> list[tuple[str, Any]]:
    """Return the columns inside a column whose values are objects, or inside a group of columns."""
    if isinstance(column, list):
        fields = _column_fields(dict(enumerate(column)))
        return [(key, list(field.values())) for key, field in fields if isinstance(field, dict)]

    # An object maps each row to its value, as pandas writes it, or else each name to a column.
    items = _object_fields(column)
    if not all(isinstance(value, dict | None) for _, value in items):
        return items
    rows = {row: value or {} for row, value in items}
    keys = dict.fromkeys(itertools.chain(*rows.values()))
    return [(key, {row: value.get(key) for row, value in rows.items()}) for key in keys]


def _load_columns(batch: Batch, document: dict[str, Any], path: Path) -> None:
    """Load an object of columns, by writing the wanted ones to `path` as an array for each row."""
    wanted = {normalize_name(name) for name in batch.wanted}
    document = dict(batch.with_fields(document.items(), _column_fields))
    columns = {key: value for key, value in document.items() if normalize_name(key) in wanted}
    if not columns:
        batch.notes.append("JSON needs an object for each row, or a key for each column.")

    with path.open("w", encoding="utf-8") as file:
        for row in zip(*_aligned(columns), strict=True):
            file.write(json.dumps(row) + "\n")

    expressions = dict.fromkeys(document, "NULL")
    for position, key in enumerate(columns):
        expressions[key] = f"json->>{position}"
    # Only the wanted columns were written, so no row can be shown to be wholly empty.
    batch.select_columns(
        _json_source(path, "newline_delimited"),
        list(expressions.items()),
        row_text="'not empty'",
    )


def _aligned(columns: dict[str, Any]) -> list[list[Any]]:
    """Return the columns as lists of one length. Raise if their rows cannot be matched."""
    if all(isinstance(column, dict) for column in columns.values()):
        # This is pandas' default form, in which each column maps a row's index to its value.
        index = dict.fromkeys(itertools.chain(*columns.values()))
        return [[column.get(row) for row in index] for column in columns.values()]

    first_name, first_column = next(iter(columns.items()))
    for name, column in columns.items():
        if not isinstance(column, list):
            raise ValueError(f"Its key {name!r} must hold an array, with a value for each row.")
        if len(column) != len(first_column):
            raise ValueError(
                f"Its columns differ in length: {first_name!r} has {len(first_column):,} values, "
                f"and {name!r} has {len(column):,}. Write null for a value that is missing."
            )
    return list(columns.values())


def _json_source(path: Path, layout: str = "auto") -> str:
    """Return SQL for a table whose column `json` has the text of each record in the file."""
    # The file has been decompressed already, whatever its name says.
    return reader_call(
        "read_json_objects", [path], format=literal(layout), compression="'uncompressed'"
    )
