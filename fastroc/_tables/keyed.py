"""Tables that each have a key, and sums of them that are put off as `lazy` explains."""

from __future__ import annotations

import functools
from collections.abc import Hashable
from typing import NamedTuple

from .._inputs.groups import united
from .._types import Array
from . import merging
from .lazy import joined_terms, must_merge_now
from .table import Tables


class Keyed(NamedTuple):
    """Columns of keys, and a table for each key. They are sorted by the first column, and so on."""

    key_columns: dict[Hashable, Array]
    tables: Tables


def joined(terms: list[Keyed], new_terms: list[Keyed]) -> list[Keyed]:
    """Return the terms of a sum. Keys or scores that cannot be added raise now, and not later."""
    return joined_terms(terms, new_terms, _must_merge_now, _add)


def total(terms: list[Keyed]) -> Keyed:
    return functools.reduce(_add, reversed(terms))


def _must_merge_now(earlier: Keyed, later: Keyed) -> bool:
    if _kinds_of_keys(earlier) != _kinds_of_keys(later):
        return True
    return must_merge_now(earlier.tables, later.tables)


def _kinds_of_keys(keyed: Keyed) -> list[tuple[object, ...]]:
    """Return what tells whether keys can be sorted together. Objects need their type too."""
    kinds: list[tuple[object, ...]] = []
    for title, keys in keyed.key_columns.items():
        first_type = type(keys[0]) if len(keys) else None
        kinds.append((title, keys.dtype, first_type))
    return kinds


def _add(first: Keyed, second: Keyed) -> Keyed:
    # Give each side an empty table for every key that it lacks, and add the tables in pairs.
    key_columns, positions = united(first.key_columns, second.key_columns)
    n_groups = int(positions.max()) + 1
    n_first = len(first.tables.starts)
    first_tables = first.tables.placed_at(positions[:n_first], n_groups)
    second_tables = second.tables.placed_at(positions[n_first:], n_groups)
    return Keyed(key_columns, merging.add(first_tables, second_tables))
