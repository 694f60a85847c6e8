"""The files as a DuckDB table: opening them, naming their columns, and explaining why they cannot be read.

Paths and options are bound as parameters and names are quoted, so nothing that a user types becomes SQL.
"""

import argparse
import glob
import os
import re
from pathlib import Path
from typing import Any

import duckdb

_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".jsonl": "json", ".ndjson": "json", ".json": "json"}
_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}
_LAYOUT_FLAGS = "If the file has title lines or an unusual separator, pass --skip or --delimiter."


def connect() -> Any:
    settings: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    connection = duckdb.connect(config=settings | {"temp_directory": ""})
    connection.execute("SET enable_progress_bar = false")  # It would go to standard output.
    return connection


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _expand(patterns: list[str]) -> list[str]:
    files = []
    for pattern in patterns:
        matches = (
            [pattern] if os.path.exists(pattern) else sorted(glob.glob(os.path.expanduser(pattern), recursive=True))
        )
        if not matches:
            raise ValueError(f"No file matches {pattern}.")
        files += matches
    for file in files:
        if not os.path.isfile(file):
            raise ValueError(f"{file} is not a file. For a folder's files pass a glob, and save a stream to a file.")
        if os.path.getsize(file) == 0:
            raise ValueError(f"{file} is empty.")
    return list(dict.fromkeys(map(os.path.abspath, files)))


def _format_of(file: str) -> str:
    path = Path(file.lower())
    suffix = path.with_suffix("").suffix if path.suffix in _COMPRESSIONS else path.suffix
    if suffix in (".xls", ".xlsx", ".zip", ".bz2", ".xz"):
        raise ValueError(f"{suffix} files cannot be read. Save {path.name} as CSV or Parquet, plain or as .gz or .zst.")
    return _FORMATS.get(suffix, "csv")


class Source:
    """The files that the flags name, as one table."""

    def __init__(self, connection: Any, options: argparse.Namespace) -> None:
        files = _expand(options.files)
        formats = {options.format or _format_of(file) for file in files}
        if len(formats) > 1:
            raise ValueError(f"The files mix the formats {' and '.join(sorted(formats))}. Pass files of one format.")
        self.format, self._connection = formats.pop(), connection
        self._settings: dict[str, Any] = {"union_by_name": len(files) > 1}
        flags = {name: getattr(options, name) for name in ("delimiter", "quote", "skip", "comment", "encoding")}
        given = {"delim" if name == "delimiter" else name: value for name, value in flags.items() if value is not None}
        if self.format == "csv":
            # A guessed comment mark would drop rows, and a type guessed from the first rows would round later ones.
            self._settings |= {"header": True, "all_varchar": True, "comment": ""} | given
        elif given:
            raise ValueError(f"--delimiter, --quote, --skip, --comment and --encoding are for CSV, not {self.format}.")
        elif self.format == "json":
            self._settings |= {"sample_size": -1, "records": "true"}
        self._files = [glob.escape(file) for file in files]
        self.types = {row[0]: row[1] for row in self.execute("DESCRIBE SELECT * FROM {}").fetchall()}

    def execute(self, query: str, **overrides: Any) -> Any:
        """Run a query, with the table in place of the `{}` at its end."""
        settings = self._settings | overrides
        table = f"read_{self.format}($files, {', '.join(f'{name} = ${name}' for name in settings)})"
        return self._connection.execute(query.removesuffix("{}") + table, settings | {"files": self._files})

    def column(self, wanted: str, flag: str) -> str:
        """The column that a flag names, in any letter case."""
        matches = [name for name in self.types if _fold(name) == _fold(wanted)]
        if not matches:
            names = ", ".join(repr(name[:60]) for name in self.types)
            hint = f" {_LAYOUT_FLAGS} Rows of uneven length can hide the header too." * (self.format == "csv")
            raise ValueError(f"{flag}: there is no column {wanted!r}. The columns are {names}.{hint}")
        if len(matches) > 1 or self._is_repeated(matches[0]):
            raise ValueError(f"{flag}: more than one column is called {wanted!r}. Rename one of them.")
        return matches[0]

    def _is_repeated(self, name: str) -> bool:
        """DuckDB renames a second `x` to `x_1`, so only the file's own header tells that from a real `x_1`."""
        if self.format == "json" or not any(
            re.fullmatch(re.escape(_fold(name)) + r"_\d+", _fold(each)) for each in self.types
        ):
            return False
        if self.format == "csv":
            header = self.execute("SELECT * FROM {}", header=False).fetchone()
        else:
            rows = self._connection.execute("SELECT name FROM parquet_schema(?)", self._files[:1]).fetchall()
            header = [row[0] for row in rows]
        return [_fold(each or "") for each in header].count(_fold(name)) > 1


def _fold(name: str) -> str:
    return name.strip().casefold()


def explain(error: Exception) -> str:
    """DuckDB's message of many lines as its cause, and the flag of ours that may mend it."""
    message = str(error)
    if re.search("unicode|utf-?8|encod", message.split("Possible")[0].split("file =")[0], re.IGNORECASE):
        return "The file is not in the expected encoding, or is not text. Pass --encoding latin-1 or --encoding utf-16."
    if "sniffing" in message:
        return (
            "The file does not parse as one table: it may be damaged, or have a row with too few or too many fields, "
            f"such as a totals row. {_LAYOUT_FLAGS}"
        )
    cause = re.split(r"\n\s*(?:Possible|LINE \d|Try |file =)", message)[0]
    return f"The file cannot be read. {cause[:400]}" + f" {_LAYOUT_FLAGS}" * ("CSV" in cause)
