"""The DuckDB connection, and the pieces that queries are built from.

Paths, column names and flags come from the user. They enter a query only through `literal`, so
that they are always text and never SQL.
"""

from __future__ import annotations

import contextlib
import glob
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb

# What reading a bad file raises: our own refusals, and DuckDB's.
READ_ERRORS = (ValueError, duckdb.Error)


class Database:
    """An in-memory DuckDB database. Use `connect` to make one."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def run(self, query: str) -> list[Any]:
        """Run the query, and return its rows as tuples."""
        return self._connection.execute(query).fetchall()

    def fetch_value(self, query: str) -> Any:
        """Return the result of a query that gives a single value."""
        return self.run(query)[0][0]

    def fetch_array(self, expression: str, table: str) -> Any:
        """Return the expression's value in each row, as a NumPy array that is masked at NULLs."""
        # `sql` fills the array several times as fast as `execute` does.
        relation = self._connection.sql(f"SELECT {expression} AS result FROM {table}")
        return relation.fetchnumpy()["result"]


@contextlib.contextmanager
def connect() -> Iterator[Database]:
    """Yield a database that downloads nothing, prints nothing and leaves no files behind."""
    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "temp_directory": "",
    }
    try:
        with duckdb.connect(config=config) as connection:
            # The progress bar would go to standard output, in the middle of the report.
            connection.execute("SET enable_progress_bar = false")
            yield Database(connection)
    except RuntimeError as error:
        # DuckDB wraps the KeyboardInterrupt of Ctrl-C in a RuntimeError.
        raise error.__cause__ or error.__context__ or error from None


def describe_error(error: Exception) -> str:
    """Return the message of one of the `READ_ERRORS`, in a form that suits the command's user."""
    if not isinstance(error, duckdb.Error):
        return str(error)
    # After the cause, DuckDB quotes the query and suggests options that only SQL has.
    cause = re.split(r"\n\s*(?:Possible|LINE \d|Try |file =)", str(error))[0]
    # The path may be that of a temporary copy. "near" allows for the line number, which can be
    # one too high for JSON.
    cause = re.sub(r' in file ".*", at byte \d+ in', " near", cause)
    return f"It cannot be read. {cause[:300]}"


def literal(text: str) -> str:
    """Return the text as an SQL string."""
    escaped = text.replace("'", "''")
    return f"'{escaped}'"


def as_double(expression: str) -> str:
    """Return SQL for the expression as a float64, or as NULL if it is not a number."""
    return f"TRY_CAST({expression} AS DOUBLE)"


def path_list(paths: Sequence[Path | str]) -> str:
    """Return the paths as an SQL list, escaped so that DuckDB does not take them for globs."""
    escaped = [glob.escape(str(Path(path).absolute())) for path in paths]
    items = ", ".join(literal(path) for path in escaped)
    return f"[{items}]"


def reader_call(function: str, paths: Sequence[Path | str], **settings: object) -> str:
    """Return SQL that calls one of DuckDB's readers. Each setting must already be valid SQL."""
    # With Hive partitioning, a folder such as `score=0.8/` would replace the file's own column.
    arguments = [path_list(paths), "hive_partitioning = false"]
    for name, value in settings.items():
        arguments.append(f"{name} = {value}")
    return f"{function}({', '.join(arguments)})"
