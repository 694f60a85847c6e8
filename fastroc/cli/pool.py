"""The named columns of all the files, pooled in one DuckDB table."""

import argparse
import bisect
import re
import tempfile
import unicodedata
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from . import files
from .header import fold
from .tables import File, batches, literal

MISSING = ("", "na", "n/a", "nan", "-nan", "null", "<na>", "#n/a", "#div/0!", "#value!", "#num!", "#ref!")
_NATIVE = re.compile(r"FLOAT|DOUBLE|BOOLEAN|U?(TINYINT|SMALLINT|INTEGER|BIGINT)")


def explain(error: Exception) -> str:
    """DuckDB's message of many lines as its cause. In JSON it can count a line too many."""
    if not isinstance(error, duckdb.Error):
        return str(error)
    cause = re.split(r"\n\s*(?:Possible|LINE \d|Try |file =)", str(error))[0]
    return "It cannot be read. " + re.sub(r' in file ".*", at byte \d+ in', " near", cause)[:300]


class Pool:
    """The table `rows`. Its columns are `c0`, `c1` and so on, and each is either a NumPy type or text."""

    def __init__(self, connection: Any, wanted: list[str], options: argparse.Namespace, notes: list[str]) -> None:
        self._connection, self.notes, self.starts, self.formats = connection, notes, [0], list[str]()
        self._sources, wanted = list[str](), list({fold(name): name for name in wanted}.values())
        self._columns = {fold(name): f"c{number}" for number, name in enumerate(wanted)}
        for batch in batches(files.expand(options.files, notes), wanted, self.sql):
            shown = "standard input" if batch == ["-"] else " to ".join(dict.fromkeys([batch[0], batch[-1]]))
            self._sources.append(shown)
            file = File(batch, wanted, options, self.sql)
            try:
                with tempfile.TemporaryDirectory() as scratch:
                    self.formats.append(file.load(Path(scratch)))
            except (ValueError, duckdb.Error) as error:
                raise ValueError(f"{shown}: {explain(error)}") from error
            finally:
                notes += (f"{shown}: {note}" for note in file.notes)
            self._add(file.names)

    def _add(self, names: list[str]) -> None:
        types = {row[0]: row[1] for row in self.sql("DESCRIBE part")}
        self.starts.append(self.starts[-1] + self.sql("SELECT count(*) FROM part")[0][0])
        if is_first := len(self.starts) == 2:
            self.names, self.types = dict(zip(types, names, strict=True)), types
            self.sql("ALTER TABLE part RENAME TO rows")
        for column, kind in types.items():  # Text holds every type exactly, where a common numeric type may round.
            kinds = {kind, self.types[column]}
            common = "DOUBLE" if kinds == {"FLOAT", "DOUBLE"} else kind if len(kinds) == 1 else "VARCHAR"
            if (common := common if _NATIVE.fullmatch(common) else "VARCHAR") != self.types[column]:
                self.types[column] = common
                self.sql(f"ALTER TABLE rows ALTER {column} TYPE {common}")
        if not is_first:
            self.sql("INSERT INTO rows FROM part")

    def sql(self, query: str) -> list[Any]:
        return self._connection.execute(query).fetchall()

    def column(self, name: str) -> str:
        return self._columns[fold(name)]

    def place(self, row: int) -> str:
        file = bisect.bisect_right(self.starts, row) - 1
        return f"data row {row - self.starts[file] + 1:,}" + f" of {self._sources[file]}" * (len(self._sources) > 1)

    def fetch(self, expression: str) -> Any:
        # A relation fills its array several times as fast as `execute` does.
        return self._connection.sql(f"SELECT {expression} AS result FROM rows").fetchnumpy()["result"]

    def first(self, column: str, condition: str) -> tuple[int, str] | None:
        query = f"SELECT rowid, {column}::VARCHAR FROM rows WHERE {column} IS NOT NULL AND {condition} LIMIT 1"
        return next(iter(self.sql(query)), None)

    def refuse(self, column: str, condition: str, why: str) -> None:
        if found := self.first(column, condition):
            raise ValueError(f"Column {self.names[column]!r} holds {found[1][:60]!r} in {self.place(found[0])}, {why}")

    def categories(self, column: str, missing: tuple[str, ...]) -> tuple[list[str], Any]:
        """The column's distinct values as trimmed text, and each row's place among them, masked where it has none."""
        distinct = f"SELECT {column}::VARCHAR FROM rows WHERE {column} IS NOT NULL GROUP BY {column} ORDER BY {column}"
        self.sql(f"DROP TYPE IF EXISTS category; CREATE TYPE category AS ENUM ({distinct})")
        texts, code = self.sql("SELECT enum_range(NULL::category)")[0][0], f"enum_code({column}::VARCHAR::category)"
        if self.types[column] != "VARCHAR":
            missing = MISSING
            if 0 < len(texts) <= 16:  # Comparing with a few numbers is quicker than spelling every row.
                cases = (f"WHEN {literal(text)} THEN {place}::TINYINT" for place, text in enumerate(texts))
                code = f"CASE {column} {' '.join(cases)} END"
        rows = self.fetch(code)
        texts = [unicodedata.normalize("NFC", text.strip()) for text in texts]
        # pandas writes the id 7 as 7.0 in a file where another is blank.
        wholes = {text[:-2] for text in texts if text.endswith(".0") and text[:-2].isdigit()} & set(texts)
        texts = [text[:-2] if text.endswith(".0") and text[:-2] in wholes else text for text in texts]
        kept = dict.fromkeys(text for text in texts if text.lower() not in missing)
        places = {text: place for place, text in enumerate(kept)}
        renumbered = np.array([places.get(text, -1) for text in texts], np.min_scalar_type(-len(texts) - 1))
        codes = np.ma.filled(rows, 0) if len(places) == len(texts) else renumbered[np.ma.filled(rows, 0)]
        return list(places), np.ma.array(codes, mask=np.ma.getmask(rows) | (codes < 0))
