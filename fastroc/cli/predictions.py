"""From the files' columns to checked arrays. No row is dropped, except one that is wholly empty."""

import argparse
import re
from typing import Any, NamedTuple

import duckdb
import numpy as np

from .._types import Array
from .source import Source, connect, explain, quoted

_NATIVE = re.compile(r"FLOAT|DOUBLE|BOOLEAN|U?(TINYINT|SMALLINT|INTEGER|BIGINT)")
_MOST_SPELLINGS = 12


class Predictions(NamedTuple):
    """The rows to evaluate. `scores` are by column name, and `class_names` are the negative's and the positive's."""

    positive: Array
    scores: dict[str, Array]
    weights: Array | None
    groups: Array | None
    class_names: tuple[str, str]


def read(options: argparse.Namespace) -> Predictions:
    try:
        with connect() as connection:
            return _Reader(connection, options).read()
    except duckdb.Error as error:
        raise ValueError(explain(error)) from error
    except RuntimeError as error:  # How DuckDB reports Ctrl-C.
        raise error.__cause__ or error.__context__ or error from None


class _Reader:
    """Copies the needed columns into a table, `rows`, where they are `c0`, `c1` and so on."""

    def __init__(self, connection: Any, options: argparse.Namespace) -> None:
        self._sql, self._options, self._source = connection.execute, options, Source(connection, options)
        find = self._source.column
        self._label, self._scores = find(options.label, "--label"), [find(each, "--score") for each in options.score]
        if len(set(self._scores)) < len(self._scores):
            raise ValueError("--score names the same column twice.")
        self._weight = None if options.weight is None else find(options.weight, "--weight")
        self._group = None if options.group is None else find(options.group, "--group")
        needed = dict.fromkeys(name for name in (self._label, *self._scores, self._weight, self._group) if name)
        self._alias = {name: f"c{number}" for number, name in enumerate(needed)}

    def read(self) -> Predictions:
        self._load()
        positive, class_names = self._classes()
        numeric = list(dict.fromkeys([*self._scores, *filter(None, [self._weight])]))
        selected = [positive, *map(self._as_number, numeric)]
        if self._group:
            selected.append(f"dense_rank() OVER (ORDER BY {self._alias[self._group]})")
        named = ", ".join(f"{expression} AS r{number}" for number, expression in enumerate(selected))
        order = " ORDER BY rowid" if self._group else ""
        arrays = list(self._sql(f"SELECT {named} FROM rows{order}").fetchnumpy().values())
        numbers = {name: self._checked(name, array) for name, array in zip(numeric, arrays[1:], strict=False)}
        weights = numbers[self._weight] if self._weight else None
        scores = {name: numbers[name] for name in self._scores}
        return Predictions(arrays[0], scores, weights, arrays[-1] if self._group else None, class_names)

    def _is_native(self, name: str) -> bool:
        return bool(_NATIVE.fullmatch(self._source.types[name]))

    def _cell(self, name: str) -> str:
        """The column as it is if it is numeric, and otherwise as trimmed text in which a blank is NULL."""
        return quoted(name) if self._is_native(name) else f"nullif(trim({quoted(name)}::VARCHAR, ' \t\r\xa0'), '')"

    def _load(self) -> None:
        columns = ", ".join(f"{self._cell(name)} AS {alias}" for name, alias in self._alias.items())
        self._source.execute(f"CREATE TEMP TABLE rows AS SELECT {columns} FROM {{}}")
        self._source.check_rejects()
        if self._first_missing():  # Only now are the other columns read, to tell empty rows from incomplete ones.
            empty = " AND ".join(f"{self._cell(name)} IS NULL" for name in self._source.types)
            self._source.execute(f"CREATE OR REPLACE TEMP TABLE rows AS SELECT {columns}, {empty} AS blank FROM {{}}")
            self._sql("DELETE FROM rows WHERE blank")
            if missing := self._first_missing():
                raise ValueError(
                    f"Column {missing[1]!r} has no value in data row {missing[0] + 1:,}. Fill it in, or remove the "
                    "row if it is a note or a totals row."
                )

    def _first_missing(self) -> tuple[int, str] | None:
        firsts = (
            self._sql(f"SELECT min(rowid) FROM rows WHERE {each} IS NULL").fetchone()[0]
            for each in self._alias.values()
        )
        return min(
            ((row, name) for row, name in zip(firsts, self._alias, strict=True) if row is not None), default=None
        )

    def _as_number(self, name: str) -> str:
        alias = self._alias[name]
        if self._is_native(name):
            return alias
        # Swapping the marks, rather than replacing one, refuses "1.234" where it might mean a thousand.
        text = f"translate({alias}, ',.', '.,')" if self._options.decimal == "," else alias
        return f"TRY_CAST({alias if self._source.types[name].startswith('DECIMAL') else text} AS DOUBLE)"

    def _checked(self, name: str, values: Array) -> Array:
        alias, number = self._alias[name], self._as_number(name)
        if np.ma.is_masked(values) or not np.isfinite(values).all():
            row, text = self._first(alias, f"NOT coalesce(isfinite({number}), false)")
            mark = "." if self._options.decimal == "," else ","
            hint = (
                f"If {mark!r} is its decimal mark, pass --decimal {mark!r}."
                if mark in text
                else "Mend or remove that row."
            )
            raise ValueError(
                f"Column {name!r} holds {text[:60]!r} in data row {row:,}, which is not a finite number. {hint}"
            )
        if name == self._weight and values.min() < 0:
            row, text = self._first(alias, f"{number} < 0")
            raise ValueError(f"Column {name!r} holds {text} in data row {row:,}, but a weight cannot be negative.")
        if not self._is_native(name) and max(-values.min(), values.max()) >= 2**53:  # Where floats tie whole numbers.
            whole = f"CASE WHEN regexp_full_match({alias}, '[+-]?[0-9]+') THEN TRY_CAST({alias} AS BIGINT) END"
            exact = self._sql(f"SELECT {whole} AS whole FROM rows").fetchnumpy()["whole"]
            return values if np.ma.is_masked(exact) else exact
        return values

    def _first(self, alias: str, condition: str) -> tuple[int, str]:
        return self._sql(
            f"SELECT rowid + 1, {alias}::VARCHAR FROM rows WHERE {condition} ORDER BY rowid LIMIT 1"
        ).fetchone()

    def _meaning(self, spelling: str) -> float | str:
        """What a label stands for, so that 1, 1.0 and TRUE are one class."""
        digits = {"true": "1", "false": "0"}.get(spelling.lower(), spelling.replace(self._options.decimal, "."))
        return float(digits) if re.fullmatch(r"[+-]?\d+(\.\d*)?([eE][+-]?\d+)?", digits) else spelling

    def _classes(self) -> tuple[str, tuple[str, str]]:
        """SQL for whether a row is positive, and the names of the negative and the positive class."""
        found = self._sql(
            f"SELECT c0::VARCHAR, count(*) AS size, min(rowid) + 1 AS first FROM rows GROUP BY c0 "
            f"ORDER BY size DESC, first LIMIT {_MOST_SPELLINGS + 1}"
        ).fetchall()
        if not found:
            raise ValueError("The file has no data rows.")
        names = {self._meaning(spelling): spelling for spelling, _, _ in reversed(found)}
        column, shown = f"Column {self._label!r}", [repr(name[:60]) for name in names.values()]
        if len(names) > 2 or len(found) > _MOST_SPELLINGS:
            listing = ", ".join(f"{name[:60]!r} ({size:,} from data row {first:,})" for name, size, first in found[:5])
            raise ValueError(
                f"{column} must hold two classes, but holds {listing}{' and more' * (len(found) > 5)}. Look for a "
                "totals row, a repeated header or a stray label, or for --label and --score being swapped."
            )
        if len(names) < 2:
            raise ValueError(f"{column} holds only the class {shown[0]}. Both classes are needed.")
        if odd := [name for name in names.values() if name.lower() in ("nan", "na", "n/a", "null", "#n/a")]:
            raise ValueError(f"{column} holds {odd[0]!r}, a missing value, and only one class beside it.")
        wanted = 1.0 if self._options.pos_label is None else self._meaning(self._options.pos_label.strip())
        if self._options.pos_label is None and set(names) not in ({0, 1}, {-1, 1}):
            raise ValueError(f"{column} holds {' and '.join(shown)}. Name the positive one with --pos-label.")
        if wanted not in names:
            raise ValueError(
                f"--pos-label is {self._options.pos_label!r}, but {self._label!r} holds {' and '.join(shown)}."
            )
        rows = [first - 1 for spelling, _, first in found if self._meaning(spelling) == wanted]
        for row in rows:  # Held in variables, the spellings keep their type and never become SQL.
            self._sql(f"SET VARIABLE positive_{row} = (SELECT c0 FROM rows WHERE rowid = {row})")
        positive = " OR ".join(f"c0 = getvariable('positive_{row}')" for row in rows)
        return positive, (next(name for meaning, name in names.items() if meaning != wanted), names[wanted])
