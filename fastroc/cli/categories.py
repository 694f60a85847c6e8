"""Columns of labels, groups and slices, as their distinct values and an integer code per row."""

from __future__ import annotations

import json
import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np

from .._types import Array
from .combined import MISSING_WORDS, TEXT, CombinedTable
from .database import literal
from .names import simplify

# Up to this many, comparing a number with each distinct value is faster than converting it to text.
_FEW_VALUES = 16

# A number that is printed back as it was written, unlike 007 or 1.10.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,8})(\.0|\.[0-9]{0,5}[1-9])?")
# A number in the default format of numpy.savetxt.
_SAVETXT_NUMBER = re.compile(r"-?[0-9]\.[0-9]{18}e[+-][0-9]{2}")
# The code of a country or a region.
_CODE = re.compile(r"[A-Z]{2,5}")
# Codes and names that differ only in case from what programs write for a missing value.
_NAMES = ("na", "Na", "Nan", "Null")

# Characters that come along with pasted text and show as nothing: NUL, the soft hyphen, the space
# of zero width, the marks of direction, the word joiner and the byte order mark.
_INVISIBLE = re.compile("[\0\xad\u200b\u200e\u200f\u2060\ufeff]")


class Categories(NamedTuple):
    """A column's distinct `values`, and each row's index among them, masked where it has none."""

    values: list[str]
    codes: Any


def read_labels(table: CombinedTable, column: str) -> Categories:
    """Read a column of labels, in which words such as NA are missing values."""
    return _read_categories(table, column, MISSING_WORDS)


def read_keys(table: CombinedTable, column: str) -> Categories:
    """Read a column of groups or slices. Only a blank is missing, as NA can be North America."""
    if table.types[column] == TEXT:
        return _read_categories(table, column, missing_words=("",))
    # In a column of numbers, "nan" can only be a missing value.
    return _read_categories(table, column, MISSING_WORDS)


def _read_categories(
    table: CombinedTable, column: str, missing_words: tuple[str, ...]
) -> Categories:
    """Encode a column, merging values that are the same once tidied, and masking missing ones."""
    raw_values, raw_codes = _encode(table, column)
    tidied = _tidy(raw_values)

    code_of: dict[str, int] = {}
    for value in tidied:
        if value.lower() not in missing_words:
            code_of.setdefault(value, len(code_of))

    codes = np.ma.filled(raw_codes, 0)
    if len(code_of) < len(tidied):
        # Some values were merged or are missing, so the codes change. A missing one becomes -1.
        smallest_signed_type = np.min_scalar_type(-len(tidied) - 1)
        new_codes = np.array([code_of.get(value, -1) for value in tidied], smallest_signed_type)
        codes = new_codes[codes]

    is_missing = np.ma.getmask(raw_codes) | (codes < 0)
    return Categories(list(code_of), np.ma.array(codes, mask=is_missing))


def _encode(table: CombinedTable, column: str) -> tuple[list[str], Any]:
    """Return the column's sorted distinct values as text, and each row's index among them."""
    # With an ENUM of the values DuckDB works out the codes, and no row becomes a Python string.
    table.database.run(f"""
        DROP TYPE IF EXISTS category;
        CREATE TYPE category AS ENUM (
            SELECT {column}::VARCHAR FROM rows
            WHERE {column} IS NOT NULL
            GROUP BY {column}
            ORDER BY {column}
        )
    """)
    values = table.database.fetch_value("SELECT enum_range(NULL::category)")

    if table.types[column] != TEXT and 0 < len(values) <= _FEW_VALUES:
        cases = [f"WHEN {literal(value)} THEN {code}::TINYINT" for code, value in enumerate(values)]
        expression = f"CASE {column} {' '.join(cases)} END"
    else:
        expression = f"enum_code({column}::VARCHAR::category)"
    return values, table.fetch(expression)


def _tidy(values: list[str]) -> list[str]:
    """Return the values so that those which look the same are equal, as are 7.0 and 7."""
    tidied = []
    for value in values:
        plain_spaces = _INVISIBLE.sub("", value).strip().replace("\N{NO-BREAK SPACE}", " ")
        tidied.append(unicodedata.normalize("NFC", plain_spaces))

    # pandas writes the id 7 as 7.0 in a file where another id is blank.
    present = set(tidied)
    for index, value in enumerate(tidied):
        integer = value.removesuffix(".0")
        if integer.isdigit() and integer in present:
            tidied[index] = integer
    return tidied


def refuse_unknown_groups(table: CombinedTable, column: str, keys: list[str], codes: Array) -> None:
    """Raise if a word such as NA would make one group of rows whose groups may be unknown."""
    for code, key in enumerate(keys):
        if key.lower() not in MISSING_WORDS or key in _NAMES:
            continue
        # Among codes such as EU and APAC, NA is North America or Namibia.
        if key == "NA" and all(_CODE.fullmatch(other) for other in keys):
            continue
        n_rows = np.count_nonzero(codes == code)
        if n_rows > 1:
            raise ValueError(
                f"Column {table.names[column]!r} holds {key!r} in {n_rows:,} rows. If their groups "
                "are unknown, make it blank and pass --drop-missing. If it is a group, rename it."
            )


def note_similar_keys(table: CombinedTable, column: str, keys: list[str]) -> None:
    """Add a note for the first two keys that look like one. Ids can differ in letter case alone."""
    first_spellings: dict[str, str] = {}
    for key in keys:
        first_spelling = first_spellings.setdefault(simplify(key), key)
        if first_spelling != key:
            table.add_note(
                column, f"holds {first_spelling!r} and {key!r}, which are taken to be different."
            )
            return


def as_slice_keys(values: list[str]) -> Array:
    """Return the values as numbers if no digit is lost, so that 2 sorts before 10, else as text."""
    if all(_PLAIN_NUMBER.fullmatch(value) or _SAVETXT_NUMBER.fullmatch(value) for value in values):
        # The JSON parser gives an int for "2" and a float for "2.5".
        return np.array([json.loads(value) for value in values])
    return np.array(values, dtype=object)
