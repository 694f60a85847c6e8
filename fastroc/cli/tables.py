"""One file as a DuckDB table. Paths, names and flags enter a query through `literal`, and so never become SQL."""

import argparse
import difflib
import functools
import glob
import itertools
import re
import shutil
import string
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from . import files, header
from .header import fold

Sql = Callable[[str], list[Any]]

MOST_COLUMNS = 20_000

_AS_IT_IS = "'uncompressed'"  # Whatever its name says.
_REJECTIONS = {
    "MISSING COLUMNS": "has too few fields. Pass --comment if it is a comment, or --lenient if it lacks its last ones.",
    "TOO MANY COLUMNS": "has too many fields. Give each column a name, and quote the values that hold the separator.",
    "UNQUOTED VALUE": "has a stray quotation mark. Mend it, or pass --quote '' if no value is quoted.",
    "LINE SIZE OVER MAXIMUM": f"starts a row that is longer than the limit of {files.LONGEST_LINE:,} bytes.",
}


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

    def __init__(self, batch: list[str], wanted: list[str], options: argparse.Namespace, sql: Sql) -> None:
        self.notes: list[str] = []
        self.names = list(wanted)  # Loading gives them the file's own spelling.
        self._batch, self._options, self._sql, self._partitions = batch, options, sql, _partitions(batch[0])

    def load(self, scratch: Path) -> str:
        """Return the format."""
        path, kind = files.unpack(self._batch[0], scratch)
        kind = self._options.format or kind
        for flag in ("delimiter", "quote", "skip", "comment", "lenient") * (kind in ("parquet", "json")):
            if getattr(self._options, flag) is not None:
                raise ValueError(f"--{flag} is for CSV, not {kind}.")
        if kind == "parquet":
            self._load_parquet(path)
        elif kind == "xlsx":
            self._load_csv(self._sheet(files.sheets(path, scratch)), scratch / "plain")
        else:
            load = self._load_json if kind == "json" else self._load_csv
            load(files.as_text(path, self._options.encoding, self.notes), scratch / "plain")
        return kind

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

    def _load_json(self, text: files.Text, copy: Path) -> None:
        if not text.is_plain:
            with text.path.open(encoding=text.encoding) as file, copy.open("w", encoding="utf-8") as target:
                shutil.copyfileobj(file, target)
        path = text.path if text.is_plain else copy
        source = _call("read_json_objects", path, format="'auto'", compression=_AS_IT_IS)
        keys = [key for (key,) in self._sql(f"SELECT DISTINCT unnest(json_keys(json)) FROM {source}")]
        # Long numbers are put in quotes, or the parser would round them.
        record = r"""regexp_replace(json, '([^\\]":\s*)(-?[\d.]{17,}([eE][+-]?\d+)?)', '\1"\2"', 'g')"""
        pointers = (literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in keys)
        cells = [f"json_extract_string({record}, {pointer})" for pointer in pointers]
        self._select(source, keys, cells, whole_row="array_to_string((json->>'$.*') || (json->>'$[*]'), '')")

    def _sheet(self, sheets: dict[str, files.Text]) -> files.Text:
        if (asked := self._options.sheet) is None:
            lacks = {name: header.find(text, self._options, self._lacking).lacking for name, text in sheets.items()}
            found = [name for name in sheets if not lacks[name]] or sorted(sheets, key=lacks.__getitem__)[:1]
        else:
            found = [name for name in sheets if fold(name) == fold(asked)]
        if len(found) != 1:
            raise ValueError(f"Choose one of the sheets {', '.join(map(repr, found or sheets))} with --sheet.")
        return sheets[found[0]]

    def _load_csv(self, text: files.Text, copy: Path) -> None:
        found = header.find(text, self._options, self._lacking)
        names, delimiter = header.columns(found, len(self.names), self.notes)
        path, quote = text.path, found.layout.quote
        if not text.is_plain or found.number or self._options.comment or not delimiter:
            with (path := copy).open("w", encoding="utf-8", newline="") as file:
                lines = self._uncommented(text, found.number)
                file.writelines(lines if delimiter else (" ".join(line.split()) + "\n" for line in lines))
        scan = functools.partial(self._scan, path, found.number, names, delimiter or " ", quote)
        # A quote is escaped by doubling it or, as Spark and R do, by a backslash. The one that reads further is right.
        if not (doubled := scan(quote)) or not (slashed := scan("\\")):
            return
        first, escape = (slashed, "\\") if slashed[0] > doubled[0] else (doubled, quote)
        if fault := scan(escape, strict=False) if self._options.lenient else first:
            blanks = " But if it has a blank between single spaces, pass --delimiter ' '." * (not delimiter)
            raise ValueError(" ".join(fault[1:]) + blanks)
        with path.open("rb") as source:
            size = sum(1 for line in source if line.strip()) - 1
        self.notes.append(
            f"{first[1]} is the first that only --lenient lets pass. Such lines may be misread, "
            f"and {size:,} lines gave {self._sql('SELECT count(*) FROM part')[0][0]:,} rows."
        )

    def _uncommented(self, text: files.Text, start: int) -> Iterator[str]:
        """The lines from the header on. A comment is made empty, so that the others keep their numbers."""
        comments, mark = [], self._options.comment
        after_number = re.compile(rf'(?<=\d)[ \t]*{re.escape(mark or "")}[^"\n]*$')
        for number, line in itertools.islice(enumerate(text.lines()), start, None):
            kept = line
            if mark and number > start and mark in line:
                kept = "\n" if header.is_comment(line, mark) else after_number.sub("", line)
            if kept != line:
                comments.append(number + 1)
            yield kept
        if comments:
            self.notes.append(
                f"--comment left out {len(comments):,} of its lines, or their ends, from line {comments[0]:,} on."
            )

    def _scan(
        self, path: Path, start: int, names: list[str], delimiter: str, quote: str, escape: str, strict: bool = True
    ) -> tuple[int, str, str] | None:
        """Load the lines that fit the header. Of the first other one that is not empty: its number, text and fault."""
        cells = {f"f{number}": "VARCHAR" for number in range(len(names))}
        marks = {"delim": literal(delimiter), "quote": literal(quote), "escape": literal(quote and escape)}
        modes = {"strict_mode": strict, "null_padding": not strict, "parallel": strict, "store_rejects": True}
        source = _call(
            "read_csv", path, columns=cells, auto_detect=False, header=True, compression=_AS_IT_IS, **marks, **modes
        )
        self._sql("DROP TABLE IF EXISTS reject_errors; DROP TABLE IF EXISTS reject_scans")
        self._select(source, names, list(cells))
        query = f"""
            SELECT line_byte_position, error_type::VARCHAR, csv_line FROM reject_errors
            WHERE trim(csv_line, {literal(delimiter + quote + string.whitespace)}) != '' ORDER BY 1, 2 DESC LIMIT 1
        """
        for place, kind, text in self._sql(query):
            with path.open("rb") as file:  # DuckDB's own count misses the line ends within quotes.
                line = start + file.read(place).count(b"\n") + 1
            return line, f"Line {line:,}, {text.strip()[:60]!r},", _REJECTIONS.get(kind, f"cannot be read ({kind}).")
        return None
