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
_ENCODING = "is not in the expected encoding, or is not text. Pass --encoding latin-1 or --encoding utf-16."
_REJECTIONS = {
    "MISSING COLUMNS": "has too few fields. Remove it if it is a totals row or a note, or pass --comment.",
    "TOO MANY COLUMNS": "has too many fields. Quote values that hold the separator, or pass --delimiter or --skip.",
    "UNQUOTED VALUE": "has a quotation mark that does not close. Mend it, or pass --quote ''.",
    "INVALID ENCODING": _ENCODING,
}
_CSV_OPTIONS = {"delimiter": "delim", "lenient": "strict_mode"} | {
    name: name for name in ("quote", "skip", "comment", "encoding")
}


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
        self._files = [glob.escape(file) for file in files]
        given = {option: getattr(options, flag) for flag, option in _CSV_OPTIONS.items()}
        given = {option: value for option, value in given.items() if value is not None}
        self._settings: dict[str, Any] = {"union_by_name": len(files) > 1}
        if self.format == "csv":
            # A guessed comment mark would drop rows, and a guessed type or quote would misread rows past the sample.
            self._settings = {"header": True, "all_varchar": True, "comment": "", "quote": '"', "escape": '"'} | given
            # Lines that do not fit are set aside, for `check_rejects` to pass if they are empty and refuse if not.
            self._settings = {"skip": self._title_lines(), "store_rejects": True} | self._settings
        elif given:
            raise ValueError(f"{', '.join(f'--{flag}' for flag in _CSV_OPTIONS)} are for CSV, not {self.format}.")
        elif self.format == "json":
            self._settings |= {"sample_size": -1, "records": "true"}
        self.types = {row[0]: row[1] for row in self.execute("DESCRIBE SELECT * FROM {}").fetchall()}

    def _title_lines(self) -> int:
        """DuckDB finds title lines, and a wrong encoding, only while it sets no line aside."""
        query = f"SELECT SkipRows FROM sniff_csv($file, {self._bound(self._settings)})"
        try:
            return self._connection.execute(query, self._settings | {"file": self._files[0]}).fetchone()[0]
        except duckdb.InvalidInputException as error:
            if "sniffing" not in str(error):
                raise
            return 0  # The lines are uneven, and reading them will say which.

    @staticmethod
    def _bound(settings: dict[str, Any]) -> str:
        return ", ".join(f"{name} = ${name}" for name in settings)

    def check_rejects(self) -> None:
        """Refuse the first line that did not fit the header, unless it holds only spaces and separators."""
        query = """
            SELECT file_path, line, error_type::VARCHAR, csv_line
            FROM reject_errors JOIN reject_scans USING (scan_id, file_id)
            WHERE trim(csv_line, delimiter || quote || ' \t\r\n') != '' ORDER BY file_path, line LIMIT 1
        """
        if self.format == "csv" and (rejected := self._connection.execute(query).fetchone()):
            file, line, kind, text = rejected
            cause = _REJECTIONS.get(kind, f"cannot be read ({kind.lower()}).")
            raise ValueError(f"Line {line:,} of {Path(file).name}, {text.strip()[:60]!r}, {cause}")

    def execute(self, query: str, **overrides: Any) -> Any:
        """Run a query, with the table in place of the `{}` at its end."""
        settings = self._settings | overrides
        table = f"read_{self.format}($files, {self._bound(settings)})"
        return self._connection.execute(query.removesuffix("{}") + table, settings | {"files": self._files})

    def column(self, wanted: str, flag: str) -> str:
        """The column that a flag names, in any letter case."""
        matches = [name for name in self.types if _fold(name) == _fold(wanted)]
        if not matches:
            names = ", ".join(repr(name[:60]) for name in self.types)
            hint = f" {_LAYOUT_FLAGS}" * (self.format == "csv")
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
    if "sniffing" in message:
        return (
            "The file does not parse as one table. It may be damaged, have a stray quotation mark (pass --quote '') or "
            f"mix kinds of line ends (pass --lenient). {_LAYOUT_FLAGS}"
        )
    if re.search("Invalid unicode|not (utf|latin)-\\d+ encoded", message):
        return f"The file {_ENCODING}"
    cause = re.split(r"\n\s*(?:Possible|LINE \d|Try |file =)", message)[0]
    return f"The file cannot be read. {cause[:400]}" + f" {_LAYOUT_FLAGS}" * ("CSV" in cause)
