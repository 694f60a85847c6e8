"""One file as a DuckDB table. Paths, names and flags enter a query through `literal`, and so never become SQL."""

import argparse
import difflib
import glob
import itertools
import re
import shutil
import string
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from . import files, header
from .header import fold

Sql = Callable[[str], list[Any]]

MOST_COLUMNS = 20_000

_AS_IT_IS = "'uncompressed'"  # Whatever its name says.
_REJECTIONS = {
    "MISSING COLUMNS": "has too few fields. Remove it if it is a totals row or a note, or pass --comment.",
    "TOO MANY COLUMNS": "has too many fields. Quote the values that hold the separator.",
    "UNQUOTED VALUE": "has a stray quotation mark. Mend it, or pass --quote '' if no value is quoted.",
    "LINE SIZE OVER MAXIMUM": f"starts a row that is longer than the limit of {header.LONGEST_LINE:,} bytes.",
}


class _Fault(NamedTuple):
    line: int
    kind: str
    where: str


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def _listed(paths: Sequence[Path | str]) -> str:
    return f"[{', '.join(literal(glob.escape(str(Path(path).absolute()))) for path in paths)}]"


def _call(function: str, *paths: Path | str, **settings: object) -> str:
    named = "".join(f", {name} = {value}" for name, value in settings.items())
    return f"{function}({_listed(paths)}, hive_partitioning = false{named})"


def _partitions(file: str) -> dict[str, str]:
    pairs = (folder.split("=", 1) for folder in Path(file).absolute().parent.parts if "=" in folder)
    return {fold(unquote(key)): unquote(value) for key, value in pairs}


def batches(paths: list[str], wanted: list[str], sql: Sql) -> list[list[str]]:
    """Each file alone, but for the parts of one Parquet table, which load several times as fast together."""
    if len(paths) == 1 or not all(map(files.is_parquet, paths)):
        return [[path] for path in paths]
    fields = "list(struct_pack(*COLUMNS(* EXCLUDE (file_name))))"
    schemas = dict(sql(f"SELECT file_name, {fields} FROM parquet_schema({_listed(paths)}) GROUP BY 1"))

    def kind(path: str) -> object:
        return schemas.get(str(Path(path).absolute()), path), [*map(_partitions(path).get, map(fold, wanted))]

    return [list(alike) for _, alike in itertools.groupby(paths, kind)]


class File:
    """Loads one of the `batches` as the table `part`, where the wanted columns are `c0`, `c1` and so on."""

    def __init__(
        self, batch: list[str], wanted: list[str], options: argparse.Namespace, sql: Sql, scratch: Path
    ) -> None:
        self.notes: list[str] = []
        self.names = list(wanted)  # Loading gives them the file's own spelling.
        self._batch, self._options, self._sql, self._scratch = batch, options, sql, scratch
        self._partitions = _partitions(batch[0])

    def load(self) -> None:
        path, kind = files.unpack(self._batch[0], self._scratch)
        kind = self._options.format or kind
        for flag in ("delimiter", "quote", "skip", "comment", "lenient") * (kind in ("parquet", "json")):
            if getattr(self._options, flag) is not None:
                raise ValueError(f"--{flag} is for CSV, not {kind}.")
        if kind == "parquet":
            self._load_parquet(path)
        elif kind == "xlsx":
            self._load_csv(self._sheet(files.sheets(path, self._scratch)))
        else:
            load = self._load_json if kind == "json" else self._load_csv
            load(files.as_text(path, self._options.encoding, self.notes))

    def _lacking(self, names: list[str]) -> int:
        wanted, found = set(map(fold, self.names)), set(map(fold, names))
        return len(wanted - found - set(self._partitions)) if wanted & found else len(wanted)

    def _select(self, source: str, names: list[str], cells: list[str], whole_row: str = "") -> None:
        """Copy the wanted ones among a source's `cells`, from the rows that are not wholly empty."""
        if len(names) > MOST_COLUMNS:
            raise ValueError(f"It has {len(names):,} columns, and the limit is {MOST_COLUMNS:,}.")
        selected, folded = [], list(map(fold, names))
        for number, name in enumerate(map(fold, self.names)):
            if folded.count(name) > 1:
                raise ValueError(f"More than one column is called {self.names[number]!r}. Rename one of them.")
            if name in folded:
                self.names[number] = names[folded.index(name)].strip()
                selected.append(f"{cells[folded.index(name)]} AS c{number}")
            elif name in self._partitions:
                selected.append(f"nullif({literal(self._partitions[name])}, '__HIVE_DEFAULT_PARTITION__') AS c{number}")
            else:
                nearest = ", ".join(map(repr, difflib.get_close_matches(name, [each[:40] for each in names], 6, 0)))
                raise ValueError(f"There is no column {self.names[number]!r}. The nearest are {nearest or 'none'}.")
        query = f"CREATE OR REPLACE TABLE part AS SELECT {', '.join(selected)} FROM {source}"
        self._sql(query)
        blank = "c0 IS NULL OR (typeof(c0) = 'VARCHAR' AND c0::VARCHAR < '!' AND trim(c0::VARCHAR, ' \t') = '')"
        if self._sql(f"FROM part WHERE {blank} LIMIT 1"):  # Only now are the other columns read.
            self._sql(f"{query} WHERE regexp_matches(concat({whole_row or ', '.join(cells)}), '\\S')")

    def _load_parquet(self, path: Path) -> None:
        source, schema = _call("read_parquet", path, *self._batch[1:]), f"parquet_schema({_listed([path])})"
        names = [row[0] for row in self._sql(f"DESCRIBE FROM {source}")]
        if any(name[-1:].isdigit() for name in names):  # DuckDB calls a second x x_1.
            stored = {name for (name,) in self._sql(f"SELECT name FROM {schema}")}
            names = [name if name in stored else name.rpartition("_")[0] for name in names]
        self._select(source, names, [f"#{number + 1}" for number in range(len(names))])

    def _load_json(self, text: files.Text) -> None:
        if (path := text.path if text.is_plain else self._scratch / "plain") != text.path:
            with text.path.open(encoding=text.encoding) as file, path.open("w", encoding="utf-8") as copy:
                shutil.copyfileobj(file, copy)
        source = _call("read_json_objects", path, format="'auto'", compression=_AS_IT_IS)
        keys = [key for (key,) in self._sql(f"SELECT DISTINCT unnest(json_keys(json)) FROM {source}")]
        # Long numbers are put in quotes, or the parser would round them.
        record = r"""regexp_replace(json, '([^\\]":\s*)(-?[\d.]{17,}([eE][+-]?\d+)?)', '\1"\2"', 'g')"""
        pointers = (literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in keys)
        cells = [f"json_extract_string({record}, {pointer})" for pointer in pointers]
        self._select(source, keys, cells, "array_to_string(json_extract_string(json, '$.*'), '')")

    def _sheet(self, sheets: dict[str, files.Text]) -> files.Text:
        if (asked := self._options.sheet) is None:
            headers = {name: header.find(text, self._options, self._lacking) for name, text in sheets.items()}
            lacks = {name: self._lacking(each.names) for name, each in headers.items()}
            found = [name for name in sheets if not lacks[name]] or sorted(sheets, key=lacks.__getitem__)[:1]
        else:
            found = [name for name in sheets if fold(name) == fold(asked)]
        if len(found) != 1:
            raise ValueError(f"Choose one of the sheets {', '.join(map(repr, found or sheets))} with --sheet.")
        return sheets[found[0]]

    def _load_csv(self, text: files.Text) -> None:
        found = self._checked(header.find(text, self._options, self._lacking))
        path, comments = text.path, list[int]()
        if not text.is_plain or found.line or self._options.comment or not found.delimiter:
            lines = itertools.islice(header.lines_of(text, self._options, comments), found.line, None)
            with (path := self._scratch / "plain").open("w", encoding="utf-8", newline="") as file:
                file.writelines(lines if found.delimiter else (" ".join(line.split()) + "\n" for line in lines))
        if comments := [number for number in comments if number > found.line]:
            self.notes.append(f"--comment left out {len(comments):,} of its lines, from line {comments[0]:,} on.")
        # A quote is escaped by doubling it or, as Spark and R do, by a backslash. The one that reads further is right.
        if not (doubled := self._scan(path, found, found.quote)) or not (slashed := self._scan(path, found, "\\")):
            return
        first, escape = (slashed, "\\") if slashed.line > doubled.line else (doubled, found.quote)
        if not (fault := self._scan(path, found, escape, strict=False) if self._options.lenient else first):
            with path.open("rb") as source:
                size = sum(1 for line in source if line.strip()) - 1
            self.notes.append(
                f"{first.where} is the first that only --lenient lets pass. Such lines may be misread, "
                f"and {size:,} lines gave {self._sql('SELECT count(*) FROM part')[0][0]:,} rows."
            )
            return
        raise ValueError(f"{fault.where} {_REJECTIONS.get(fault.kind, f'cannot be read ({fault.kind.lower()}).')}")

    def _checked(self, found: header.Header) -> header.Header:
        names, below = found.names, found.below
        numeric = [
            [bool(re.fullmatch(r"[\d.,+-]+([eE][+-]?\d+)?%?", cell)) for cell in row] for row in (names, *below[:1])
        ]
        if any(numeric[0]) and numeric[0] == numeric[-1] and self._lacking(names) == len(self.names):
            raise ValueError(
                f"It has no header: line {found.line + 1} holds numbers. Add a line that names the columns."
            )
        if any(len(row) == len(names) and all(row) for row in found.above):
            self.notes.append(f"The header is line {found.line + 1}, and the rows above it are left out.")
        # R names the rows, and not their column. But a trailing separator adds a field too, as does a decimal comma.
        is_wider = {len(row) for row in below} == {len(names) + 1} and any(row[-1].strip() for row in below)
        may_be_split = found.delimiter == "," and not any("." in cell for row in below for cell in row)
        if is_wider and not may_be_split and len({row[0] for row in below}) == len(below):
            self.notes.append("Each row has a field more than the header. The first was taken for R's row names.")
            return found._replace(names=["", *names])
        return found

    def _scan(self, path: Path, found: header.Header, escape: str, strict: bool = True) -> _Fault | None:
        """Load the lines that fit the header, and return the first that does not, unless it is empty."""
        cells = [f"f{number}" for number in range(len(found.names))]
        marks = {
            "delim": literal(found.delimiter or " "),
            "quote": literal(found.quote),
            "escape": literal(found.quote and escape),
        }
        modes = {"auto_detect": False, "header": True, "strict_mode": strict, "store_rejects": True}
        source = _call(
            "read_csv", path, columns=dict.fromkeys(cells, "VARCHAR"), compression=_AS_IT_IS, **marks, **modes
        )
        self._sql("DROP TABLE IF EXISTS reject_errors; DROP TABLE IF EXISTS reject_scans")
        self._select(source, found.names, cells)
        query = f"""
            SELECT line_byte_position, error_type::VARCHAR, csv_line FROM reject_errors
            WHERE trim(csv_line, {literal(found.delimiter + found.quote + string.whitespace)}) != '' ORDER BY 1, 2 DESC
        """
        for place, kind, text in self._sql(f"{query} LIMIT 1"):
            with path.open("rb") as file:  # DuckDB's own count misses the line ends within quotes.
                line = found.line + file.read(place).count(b"\n") + 1
            return _Fault(line, kind, f"Line {line:,}, {text.strip()[:60]!r},")
        return None
