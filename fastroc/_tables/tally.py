"""Counts whose tables are made only when they are read."""

import functools
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from .._types import Array, Count
from . import merging
from .areas import Area
from .table import Tables

_AREAS_FROM_ROWS = 2  # Each sorts the rows anew. A table costs about two sorts, and then serves every area.


class Uncounted(Protocol):
    """Unweighted rows that nobody else can change, for one or more tables."""

    def tables(self) -> Tables: ...

    def areas(self, area: Area) -> Array: ...

    def totals(self) -> tuple[Array, Array]:
        """The positives and the negatives of each table."""


class Tally:
    """Joined tables, and the bits that each has dropped. Its value never changes, but its form does.

    It may hold rows, since an area needs no table. Or it holds a stack of terms, each under half the size of the one
    below: so in a sum of many tallies, a row is merged only a logarithmic number of times.
    """

    def __init__(self, form: list[Tables] | Uncounted, bits: Array, weight: Count) -> None:
        self._form, self.bits, self.weight = form, bits, weight  # No table holds more than `weight`.
        self._areas: dict[Area, Array] = {}

    @staticmethod
    def of(tables: Tables, bits: Array | Sequence[int] | int = 0) -> "Tally":
        weight = (tables.positives + tables.negatives).max(initial=0).item()
        return Tally([tables], np.full(len(tables.ends), bits, np.int64), weight)

    @staticmethod
    def empty(count: int) -> "Tally":
        return Tally.of(Tables(*merging.EMPTY, np.zeros(count + 1, np.int64)))

    def tables(self) -> Tables:
        form = self._form
        tables = functools.reduce(merging.add, reversed(form)) if isinstance(form, list) else form.tables()
        self._form = [tables]
        return tables

    def totals(self) -> tuple[Array, Array]:
        if not isinstance(form := self._form, list):
            return form.totals()
        return self.tables().positives, self.tables().negatives

    def areas_from_rows(self, area: Area) -> Array | None:
        """Each table's area, or None if it is better read from the tables."""
        if area not in self._areas and not isinstance(form := self._form, list) and len(self._areas) < _AREAS_FROM_ROWS:
            self._areas[area] = form.areas(area)
        return self._areas[area].copy() if area in self._areas else None

    def __add__(self, other: "Tally") -> "Tally":
        if not (other.weight or other.bits.any()):
            return self
        if not (self.weight or self.bits.any()):
            return other
        weight, bits = self.weight + other.weight, np.maximum(self.bits, other.bits)
        merging.check_countable(weight)
        stack = self._terms(bits)
        for term in other._terms(bits):
            while stack and (
                len(stack[-1].tp) <= 2 * len(term.tp) or stack[-1].thresholds.dtype != term.thresholds.dtype
            ):
                term = merging.add(stack.pop(), term)  # Dtypes that clash are refused now, and not at some later read.
            stack.append(term)
        return Tally(stack, bits, weight)

    def within(self, most_rows: int) -> "Tally":
        """This tally, with each table coarsened only as far as it takes to have at most so many rows."""
        if (tables := self.tables()).sizes.max(initial=0) <= most_rows:
            return self
        tables, bits = merging.coarsen(tables, self.bits, most_rows)
        return Tally([tables], bits, self.weight)

    def _terms(self, bits: Array) -> list[Tables]:
        terms = list(form) if isinstance(form := self._form, list) else [self.tables()]
        return terms if np.array_equal(bits, self.bits) else [merging.coarsen(term, bits)[0] for term in terms]
