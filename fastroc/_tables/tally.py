"""Counts whose tables are made only when they are read."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .. import _tuning
from .._types import Array, Count
from . import merging
from .areas import Area
from .table import Tables


class Uncounted(NamedTuple):
    """What can be asked of unweighted rows that nobody else can change. Arrays have an entry for each table."""

    tables: Callable[[], Tables]
    areas: Callable[[Area], Array]
    positives: Array
    negatives: Array


class Tally:
    """Joined tables, and the bits that each has dropped. Its value never changes, but its form does.

    It may hold rows, since an area needs no table. Or it holds a stack of terms, each under half the size of the one
    below: so in a sum of many tallies, a row is merged only a logarithmic number of times.

    No table holds more than `weight`. Coarsening one table widens the thresholds of all, so `exact_dtype` is the one
    that the exact tables' scores came in, if they shared one.
    """

    def __init__(self, form: list[Tables] | Uncounted, bits: Array, weight: Count, exact_dtype: type | None) -> None:
        self._form, self.bits, self.weight, self.exact_dtype = form, bits, weight, exact_dtype
        self._areas: dict[Area, Array] = {}

    @staticmethod
    def of(tables: Tables, bits: Array | int = 0) -> "Tally":
        weight = (tables.positives + tables.negatives).max(initial=0).item()
        return Tally([tables], np.full(len(tables.ends), bits, np.int64), weight, tables.thresholds.dtype.type)

    @staticmethod
    def of_rows(rows: Uncounted, dtype: np.dtype[np.generic]) -> "Tally":
        weight = (rows.positives + rows.negatives).max().item()
        return Tally(rows, np.zeros(len(rows.positives), np.int64), weight, dtype.type)

    @staticmethod
    @functools.lru_cache(maxsize=4)
    def empty(count: int) -> "Tally":
        return Tally.of(Tables(*merging.EMPTY, np.zeros(count + 1, np.int64)))

    def tables(self) -> Tables:
        form = self._form
        tables = functools.reduce(merging.add, reversed(form)) if isinstance(form, list) else form.tables()
        self._form = [tables]
        return tables

    def totals(self) -> Tables | Uncounted:
        """Whichever is at hand of the things that have `positives` and `negatives`."""
        return self.tables() if isinstance(form := self._form, list) else form

    def areas_from_rows(self, area: Area) -> Array | None:
        """Each table's area, or None if it is better read from the tables."""
        form, known = self._form, self._areas
        if area not in known and isinstance(form, Uncounted) and len(known) < _tuning.AREAS_FROM_ROWS:
            known[area] = form.areas(area)
        return known[area].copy() if area in known else None

    def __add__(self, other: "Tally") -> "Tally":
        if not (other.weight or other.bits.any()):
            return self
        if not (self.weight or self.bits.any()):
            return other
        weight, bits = self.weight + other.weight, np.maximum(self.bits, other.bits)
        merging.check_countable(weight)
        stack = self._terms(bits)
        for term in other._terms(bits):
            while stack and not _can_wait(stack[-1], term):
                term = merging.add(stack.pop(), term)
            stack.append(term)
        return Tally(stack, bits, weight, self.exact_dtype if self.exact_dtype == other.exact_dtype else None)

    def within(self, most_rows: int) -> "Tally":
        """This tally, with each table coarsened only as far as it takes to have at most so many rows."""
        if (tables := self.tables()).sizes.max(initial=0) <= most_rows:
            return self
        tables, bits = merging.coarsen(tables, self.bits, most_rows)
        return Tally([tables], bits, self.weight, self.exact_dtype)

    def _terms(self, bits: Array) -> list[Tables]:
        terms = list(form) if isinstance(form := self._form, list) else [self.tables()]
        return terms if (bits == self.bits).all() else [merging.coarsen(term, bits)[0] for term in terms]


def _can_wait(below: Tables, above: Tables) -> bool:
    """Terms of different dtypes are added at once, so that a clash is not refused at some later read."""
    return len(below.tp) > 2 * len(above.tp) and below.thresholds.dtype == above.thresholds.dtype
