"""Reading JSON, which may hold an object for each row, or one object with a key for each column."""

from __future__ import annotations

import itertools
import json
import mmap
import re
import shutil
from pathlib import Path
from typing import Any

from ..database import literal, reader_call
from ..names import normalize_name
from .batch import Batch
from .text_files import BYTE_ORDER_MARK, TextFile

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


def _load_rows(batch: Batch, path: Path) -> None:
    """Load a file that has an object for each row."""
    # Records are read as text, since DuckDB would infer keys and types from only a sample.
    source = _json_source(path)
    found = batch.database.run(f"SELECT DISTINCT unnest(json_keys(json)) FROM {source}")
    keys = [row[0] for row in found]
    expressions = [f"json_extract_string({_RECORD}, {_pointer(key)})" for key in keys]
    batch.select_columns(source, keys, expressions, row_text=_RECORD_TEXT)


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
    by_name = {normalize_name(key): value for key, value in document.items()}
    # The label is the first wanted column, but a folder's name may supply it.
    for name in batch.wanted:
        if normalize_name(name) in by_name:
            return not isinstance(by_name[normalize_name(name)], list | dict)
    return False


def _load_columns(batch: Batch, document: dict[str, Any], path: Path) -> None:
    """Load an object of columns, by writing the wanted ones to `path` as an array for each row."""
    wanted = {normalize_name(name) for name in batch.wanted}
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
        list(expressions),
        list(expressions.values()),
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


def _pointer(key: str) -> str:
    """Return SQL for the JSON Pointer (RFC 6901) to one key of an object."""
    escaped = key.replace("~", "~0").replace("/", "~1")
    return literal(f"/{escaped}")
