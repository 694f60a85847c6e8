"""Tables that each have a key, and sums of them that are put off as `lazy` explains."""

from __future__ import annotations

import functools
from collections.abc import Hashable
from typing import NamedTuple

from .._inputs.groups import united
from .._types import Array
from . import merging
from .lazy import must_merge_now
from .table import Tables


class Keyed(NamedTuple):
    """Columns of keys, and a table for each key. They are sorted by the first column, and so on."""

    key_columns: dict[Hashable, Array]
    tables: Tables


def joined(terms: list[Keyed], new_terms: list[Keyed]) -> list[Keyed]:
    """Return the terms of a sum. Keys or scores that cannot be added raise now, and not later."""
    terms = list(terms)
    for term in new_terms:
        while terms and _must_merge_now(terms[-1], term):
            term = _add(terms.pop(), term)
        terms.append(term)
    return terms


def total(terms: list[Keyed]) -> Keyed:
    return functools.reduce(_add, reversed(terms))


def _must_merge_now(earlier: Keyed, later: Keyed) -> bool:
    if _kinds_of_keys(earlier) != _kinds_of_keys(later):
        return True
    return must_merge_now(earlier.tables, later.tables)


def _kinds_of_keys(keyed: Keyed) -> list[tuple[object, ...]]:
    """Return what tells whether keys can be sorted together. Objects need their type too."""
    return [(title, keys.dtype, *map(type, keys[:1])) for title, keys in keyed.key_columns.items()]


def _add(first: Keyed, second: Keyed) -> Keyed:
    # Give each side an empty table for every key that it lacks, and add the tables in pairs.
    key_columns, positions = united(first.key_columns, second.key_columns)
    n_groups = int(positions.max()) + 1
    n_first = len(first.tables.starts)
    first_tables = first.tables.placed_at(positions[:n_first], n_groups)
    second_tables = second.tables.placed_at(positions[n_first:], n_groups)
    return Keyed(key_columns, merging.add(first_tables, second_tables))
