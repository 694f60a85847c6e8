"""What the readers of all formats share: finding the wanted columns, and copying them."""

from __future__ import annotations

import argparse
import difflib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

from ..database import Database, literal
from ..files import STANDARD_INPUT
from ..names import normalize_name

MAX_COLUMNS = 20_000

# Whatever a reader uses to get at a column's values.
_Handle = TypeVar("_Handle")

# Whether the first wanted column is NULL, or text of nothing but spaces and tabs. The comparison
# with '!', the first character after the space, saves trimming the other rows.
_FIRST_COLUMN_IS_BLANK = """
    c0 IS NULL
    OR (typeof(c0) = 'VARCHAR' AND c0::VARCHAR < '!' AND trim(c0::VARCHAR, ' \t') = '')
"""


def partition_values(file: str) -> dict[str, str]:
    """Return the columns that a file's folders give it: {"day": "2"} for `day=2/part.parquet`."""
    values = {}
    for folder in Path(file).absolute().parent.parts:
        if "=" in folder:
            name, value = folder.split("=", 1)
            values[normalize_name(unquote(name))] = unquote(value)
    return values


class Batch:
    """Files that are loaded in one query: a single file, or Parquet files with the same columns.

    A reader finds the names of the columns and calls `select_columns`, which makes the table
    `part`. There the wanted columns are called `c0`, `c1` and so on.

    Attributes
    ----------
    wanted
        The names of the columns to load. `select_columns` gives them the file's own spelling.
    notes
        What the user should know about how the files were read.
    delimiter
        What separates the fields, once a CSV file or a sheet has been loaded.
    """

    def __init__(
        self, files: list[str], wanted: list[str], options: argparse.Namespace, database: Database
    ) -> None:
        self.files = files
        self.wanted = list(wanted)
        self.options = options
        self.database = database
        self.notes: list[str] = []
        self.delimiter: str | None = None
        self._partition_values = partition_values(files[0])

    @property
    def description(self) -> str:
        """What messages call these files."""
        if self.files == [STANDARD_INPUT]:
            return "standard input"
        if len(self.files) == 1:
            return self.files[0]
        return f"{self.files[0]} to {self.files[-1]}"

    def count_missing(self, names: list[str]) -> int:
        """Return how many wanted columns would be missing if the file's columns had these names."""
        wanted = {normalize_name(name) for name in self.wanted}
        present = {normalize_name(name) for name in names}
        if wanted.isdisjoint(present):
            # The folders alone must not make an arbitrary line pass for the header.
            return len(wanted)
        return len(wanted - present - set(self._partition_values))

    def count_rows(self) -> int:
        """Return how many rows have been loaded."""
        return self.database.fetch_value("SELECT count(*) FROM part")

    def with_fields(
        self,
        columns: Iterable[tuple[str, _Handle]],
        fields_of: Callable[[_Handle], Iterable[tuple[str, _Handle]]],
    ) -> list[tuple[str, _Handle]]:
        """Return the named columns, followed by the fields that wanted names reach into.

        The field `judge` of the column `scores` is called `scores.judge`, unless a column has that
        name already. `fields_of` gives the named fields inside a column or a field, if any.
        """
        found: list[tuple[str, _Handle]] = []
        missing = {normalize_name(name) for name in self.wanted}
        taken: set[str] = set()
        level = list(columns)
        while level:
            found += level
            taken.update(normalize_name(name) for name, _ in level)
            missing -= taken

            fields = []
            for name, handle in level:
                if any(wanted.startswith(f"{normalize_name(name)}.") for wanted in missing):
                    fields += [(f"{name}.{key}", field) for key, field in fields_of(handle)]
            level = [(name, field) for name, field in fields if normalize_name(name) not in taken]
        return found

    def select_columns(
        self, source: str, columns: list[tuple[str, str]], row_text: str | None = None
    ) -> None:
        """Copy the wanted columns to the table `part`, leaving out rows that are wholly empty.

        Parameters
        ----------
        source
            SQL for the table to read.
        columns
            For each of the file's columns, its name and SQL for its value.
        row_text
            SQL for text that is blank only if the row is empty. By default, all columns joined.
        """
        names = [name for name, _ in columns]
        expressions = [expression for _, expression in columns]
        if len(names) > MAX_COLUMNS:
            raise ValueError(f"It has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}.")

        normalized = [normalize_name(name) for name in names]
        wanted_keys = [normalize_name(name) for name in self.wanted]
        selected = []
        for number, name in enumerate(self.wanted):
            key = wanted_keys[number]
            positions = [position for position, other in enumerate(normalized) if other == key]
            if wanted_keys.count(key) > 1:
                # Only their case tells the columns of classes such as a and A apart.
                positions = [position for position in positions if names[position].strip() == name]
            if len(positions) > 1:
                raise ValueError(f"More than one column is called {name!r}. Rename one of them.")
            if positions:
                position = positions[0]
                self.wanted[number] = names[position].strip()
                expression = expressions[position]
            elif key in self._partition_values:
                # Hive and Spark use this folder name for a missing value.
                value = literal(self._partition_values[key])
                expression = f"nullif({value}, '__HIVE_DEFAULT_PARTITION__')"
            else:
                raise ValueError(_no_such_column(name, names))
            selected.append(f"{expression} AS c{number}")

        query = f"CREATE OR REPLACE TABLE part AS SELECT {', '.join(selected)} FROM {source}"
        self.database.run(query)

        # Telling whether a row is empty means reading all of its columns, which is slow. So the
        # file is read again in that way only if some row may be empty.
        if self.database.run(f"FROM part WHERE {_FIRST_COLUMN_IS_BLANK} LIMIT 1"):
            if row_text is None:
                row_text = f"concat({', '.join(expressions)})"
            self.database.run(rf"{query} WHERE regexp_matches({row_text}, '\S')")


def _no_such_column(name: str, names: list[str]) -> str:
    """Return the message for a column that is not among `names`."""
    shortened = [other[:40] for other in names]
    nearest = difflib.get_close_matches(normalize_name(name), shortened, n=6, cutoff=0)
    if not nearest:
        return f"There is no column {name!r}, nor any other."
    listed = ", ".join(repr(other) for other in nearest)
    return f"There is no column {name!r}. The nearest are {listed}."
