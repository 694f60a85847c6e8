"""Score columns in which each row holds a vector, such as [0.2, 0.7, 0.1]: a score for each class.

Each entry of the vectors becomes a column of its own, called `p[0]`, `p[1]` and so on. From then
on it is read like any other column of scores.
"""

from __future__ import annotations

from .classes import MAX_LABELS
from .combined import TEXT, CombinedTable
from .numbers import is_missing_number

# In text, entries are separated by commas as in JSON, or by spaces alone as NumPy prints them.
_SEPARATOR = r"\s*,\s*|\s+"


def split_vectors(table: CombinedTable, column: str) -> list[str]:
    """Add a column to the table for each entry of this column's vectors, and return those.

    If the column does not hold vectors, return an empty list. Raise if they differ in length.
    """
    if table.holds_lists(column):
        entries = column
    elif table.types[column] == TEXT and _starts_with_a_vector(table, column):
        table.update(column, "NULL", is_missing_number(column))
        is_one_vector = rf"regexp_full_match({column}, '\s*\[[^\[\]]*\]\s*')"
        table.refuse_if(column, f"NOT {is_one_vector}", "which is not one vector of numbers.")
        inside_brackets = f"trim(replace({column}, '\"', ''), '[] \t\r\n')"
        entries = f"regexp_split_to_array({inside_brackets}, '{_SEPARATOR}')"
    else:
        return []

    n_entries = _shared_length(table, column, entries)
    return table.add_entry_columns(column, entries, n_entries)


def _starts_with_a_vector(table: CombinedTable, column: str) -> bool:
    """Return whether the first value that is not missing starts with a square bracket."""
    first = table.find(column, f"NOT {is_missing_number(column)}")
    return first is not None and first.text.lstrip().startswith("[")


def _shared_length(table: CombinedTable, column: str, entries: str) -> int:
    """Return the length of the lists that the SQL `entries` gives. Raise unless all agree."""
    first = table.find(column, "true")
    if first is None:
        raise ValueError(f"Column {table.names[column]!r} has no value in any row.")

    length = table.database.fetch_value(
        f"SELECT len({entries}) FROM rows WHERE rowid = {first.row}"
    )
    if not 1 <= length <= MAX_LABELS:
        raise ValueError(
            f"Column {table.names[column]!r} holds a vector of {length:,} entries in "
            f"{table.describe_row(first.row)}. It needs one for each class, up to {MAX_LABELS:,}."
        )
    table.refuse_if(
        column,
        f"len({entries}) != {length}",
        f"but its first vector has {length:,} entries. Each needs one for every class.",
    )
    return length
