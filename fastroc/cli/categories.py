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

# Characters that come along with pasted text and show as nothing: NUL, the soft hyphen, the space
# of zero width, the marks of direction, the word joiner and the byte order mark.
_INVISIBLE = re.compile("[\0\xad\u200b\u200e\u200f\u2060\ufeff]")


class Categories(NamedTuple):
    """A column's distinct `values`, and each row's index among them, masked where it has none."""

    values: list[str]
    codes: Any


def read_labels(table: CombinedTable, column: str, as_written: bool) -> Categories:
    """Read a column of labels, in which words such as NA are missing values unless `as_written`."""
    return _read_categories(table, column, words_are_values=as_written)


def read_slices(table: CombinedTable, column: str, as_written: bool) -> Categories:
    """Read a column of slices. Each is shown under its own name, so only a blank is missing."""
    slices = _read_categories(table, column, words_are_values=True)
    twins = None if as_written else _two_spellings(slices.values)
    if twins is not None:
        table.add_note(column, f"holds {twins[0]!r} and {twins[1]!r}, which are two slices.")
    return slices


def read_groups(table: CombinedTable, column: str, as_written: bool) -> Categories:
    """Read a column of groups. No report shows them, so a wrong group would go unseen."""
    groups = _read_categories(table, column, words_are_values=True)
    if as_written:
        return groups

    twins = _two_spellings([key for key in groups.values if key.lower() not in MISSING_WORDS])
    if twins is not None:
        raise ValueError(
            f"Column {table.names[column]!r} holds {twins[0]!r} and {twins[1]!r}. If they are one "
            "group, write them alike. If they are two, pass --as-written."
        )
    # Among codes such as EU and APAC, NA is North America or Namibia.
    are_codes = all(_CODE.fullmatch(key) for key in groups.values)
    if are_codes or not any(key.lower() in MISSING_WORDS for key in groups.values):
        return groups
    return _read_categories(table, column, words_are_values=False)


def _read_categories(table: CombinedTable, column: str, words_are_values: bool) -> Categories:
    """Encode a column, merging values that are the same once tidied, and masking missing ones."""
    missing_words: tuple[str, ...] = MISSING_WORDS
    # In a column of numbers, "nan" can only be a missing value.
    if words_are_values and table.types[column] == TEXT:
        missing_words = ("",)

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


def _two_spellings(keys: list[str]) -> tuple[str, str] | None:
    """Return the first two keys that differ only in what is easy to overlook, such as case."""
    first_spellings: dict[str, str] = {}
    for key in keys:
        first_spelling = first_spellings.setdefault(simplify(key), key)
        if first_spelling != key:
            return first_spelling, key
    return None


def as_slice_keys(values: list[str]) -> Array:
    """Return the values as numbers if no digit is lost, so that 2 sorts before 10, else as text."""
    if all(_PLAIN_NUMBER.fullmatch(value) or _SAVETXT_NUMBER.fullmatch(value) for value in values):
        # The JSON parser gives an int for "2" and a float for "2.5".
        return np.array([json.loads(value) for value in values])
    return np.array(values, dtype=object)
