"""The wanted columns of all files, combined in one DuckDB table."""

from __future__ import annotations

import argparse
import re
from typing import Any, NamedTuple

from . import files, readers
from .database import READ_ERRORS, Database, describe_error
from .names import normalize_name
from .readers.batch import Batch
from .readers.parquet_files import group_files

TEXT = "VARCHAR"

# What programs write for a missing value, in lower case. Those with # are Excel's errors.
MISSING_WORDS = (
    "",
    "na",
    "n/a",
    "nan",
    "-nan",
    "null",
    "<na>",
    "#n/a",
    "#div/0!",
    "#value!",
    "#num!",
    "#ref!",
)

# The types of DuckDB that NumPy has too.
_NUMPY_TYPE = re.compile(r"FLOAT|DOUBLE|BOOLEAN|U?(TINYINT|SMALLINT|INTEGER|BIGINT)")

# Lists of floats, which Parquet can store. Any other list is read as text.
_LIST_TYPES = ("FLOAT[]", "DOUBLE[]")


class Source(NamedTuple):
    """A file or a batch of files, and the rows of the combined table that came from it."""

    description: str
    file_format: str
    delimiter: str | None
    rows: range


class Cell(NamedTuple):
    """A value of the combined table, as text, and the index of its row."""

    row: int
    text: str


class CombinedTable:
    """The DuckDB table `rows`, which holds the wanted columns of all files in their order.

    In queries the columns are called `c0`, `c1` and so on. Every argument named `column`, here
    and in the modules that use this class, is such an identifier.

    Attributes
    ----------
    names
        Each column's name as the first file spells it.
    types
        Each column's type in DuckDB: `TEXT`, one that NumPy has too, or a list of floats.
    sources
        Where the rows came from.
    notes
        What the user should know about how the files were read. Every step adds to this list.
    """

    def __init__(self, database: Database, notes: list[str]) -> None:
        self.database = database
        self.notes = notes
        self.names: dict[str, str] = {}
        self.types: dict[str, str] = {}
        self.sources: list[Source] = []
        self.n_rows = 0

    def load(self, names: list[str], options: argparse.Namespace) -> None:
        """Fill the table with the named columns of the files on the command line."""
        # One column may be named twice, as by both --by and --group. But each --score is a column
        # of its own, even beside one that differs only in case.
        by_normalized_name = {normalize_name(name): name for name in names + options.score}
        wanted = list(dict.fromkeys([*by_normalized_name.values(), *options.score]))

        all_files = files.expand(options.files, self.notes)
        for batch_files in group_files(all_files, wanted, self.database):
            batch = Batch(batch_files, wanted, options, self.database)
            try:
                file_format = readers.load(batch)
            except READ_ERRORS as error:
                raise ValueError(f"{batch.description}: {describe_error(error)}") from error
            finally:
                # The notes are kept after an error too, since they may explain it.
                for note in batch.notes:
                    self.notes.append(f"{batch.description}: {note}")
            self._append(batch, file_format)

    def _append(self, batch: Batch, file_format: str) -> None:
        """Add the rows of the table `part`, which the batch was just loaded into."""
        part_types = {row[0]: row[1] for row in self.database.run("DESCRIBE part")}
        first_row = self.n_rows
        self.n_rows += batch.count_rows()

        if self.sources:
            self._widen_types(part_types)
            self.database.run("INSERT INTO rows FROM part")
        else:
            self.database.run("ALTER TABLE part RENAME TO rows")
            self.names = dict(zip(part_types, batch.wanted, strict=True))
            self.types = dict(part_types)
            self._widen_types(part_types)
        rows = range(first_row, self.n_rows)
        self.sources.append(Source(batch.description, file_format, batch.delimiter, rows))

    def _widen_types(self, part_types: dict[str, str]) -> None:
        """Give each column a type that holds both its own values and those of the new part."""
        for column, part_type in part_types.items():
            self.convert(column, _common_type(self.types[column], part_type))

    def convert(self, column: str, new_type: str) -> None:
        """Cast a column to one of DuckDB's types."""
        if new_type != self.types[column]:
            self.database.run(f"ALTER TABLE rows ALTER {column} TYPE {new_type}")
            self.types[column] = new_type

    def holds_lists(self, column: str) -> bool:
        """Return whether the column's type is a list, which NumPy cannot take."""
        return self.types[column] in _LIST_TYPES

    def add_entry_columns(self, column: str, entries: str, n_entries: int) -> list[str]:
        """Add a column for each entry of the lists that the SQL `entries` makes of `column`."""
        new_columns = []
        selected = []
        for position in range(n_entries):
            new_column = f"{column}_{position}"
            new_columns.append(new_column)
            self.names[new_column] = f"{self.names[column]}[{position}]"
            self.types[new_column] = self.types[column].removesuffix("[]")
            # SQL counts entries from 1.
            selected.append(f"entries[{position + 1}] AS {new_column}")

        self.database.run(f"""
            CREATE OR REPLACE TABLE rows AS
            SELECT * EXCLUDE (entries), {", ".join(selected)}
            FROM (SELECT *, {entries} AS entries FROM rows)
        """)
        return new_columns

    def column(self, name: str) -> str:
        """Return the identifier of one of the columns that were loaded, given its name."""
        columns = {normalize_name(known): column for column, known in self.names.items()}
        exact = {known: column for column, known in self.names.items()}
        return exact.get(name, columns[normalize_name(name)])

    def fetch(self, expression: str) -> Any:
        """Return an SQL expression's value in each row, as an array that is masked at NULLs."""
        return self.database.fetch_array(expression, "rows")

    def update(self, column: str, expression: str, condition: str) -> None:
        """Set the column to an SQL expression, in the rows that meet an SQL condition."""
        self.database.run(f"UPDATE rows SET {column} = {expression} WHERE {condition}")

    def find(self, column: str, condition: str) -> Cell | None:
        """Return the column's first value, other than NULL, in a row that meets the condition."""
        found = self.database.run(f"""
            SELECT rowid, {column}::VARCHAR FROM rows
            WHERE {column} IS NOT NULL AND {condition}
            LIMIT 1
        """)
        if not found:
            return None
        row, text = found[0]
        return Cell(row, text)

    def refuse_if(self, column: str, condition: str, reason: str) -> None:
        """Raise if a value meets the condition. The message names it and ends with `reason`."""
        cell = self.find(column, condition)
        if cell is not None:
            raise ValueError(
                f"Column {self.names[column]!r} holds {cell.text[:60]!r} in "
                f"{self.describe_row(cell.row)}, {reason}"
            )

    def add_note(self, column: str, remark: str) -> None:
        """Add a note that starts with the column's name and goes on with `remark`."""
        self.notes.append(f"Column {self.names[column]!r} {remark}")

    def describe_row(self, row: int) -> str:
        """Return where the user can find a row, such as "data row 6 of b.csv"."""
        source = next(source for source in self.sources if row in source.rows)
        description = f"data row {row - source.rows.start + 1:,}"
        if len(self.sources) > 1:
            description += f" of {source.description}"
        return description


def _common_type(first: str, second: str) -> str:
    """Return a type that holds the values of both types exactly, and that later steps can read."""
    if first == second and (_NUMPY_TYPE.fullmatch(first) or first in _LIST_TYPES):
        return first
    if {first, second} == {"FLOAT", "DOUBLE"}:
        return "DOUBLE"
    if {first, second} == set(_LIST_TYPES):
        return "DOUBLE[]"
    # Text holds any value exactly, whereas a common numeric type may round.
    return TEXT
