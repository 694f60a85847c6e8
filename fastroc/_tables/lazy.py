"""Counts whose tables are made only when they are read.

Two kinds of work are put off, and each saves a large factor:

- An area needs no table, and takes a fraction of the time and memory. So an accumulator's rows
  stay unsorted until something else is asked of them.
- Merging at each `+` would make a long sum take quadratic time. So small tables wait, and are
  merged with others of about their size.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .. import _tuning
from .._types import Array, Count
from . import merging
from .areas import Area
from .table import Tables


class UnsortedRows(NamedTuple):
    """Unweighted rows that nobody can change, as functions that sort them, and their totals.

    The totals, and the result of `areas`, have an entry for each table.
    """

    tables: Callable[[], Tables]
    areas: Callable[[Area], Array]
    positives: Array
    negatives: Array


class LazyCounts:
    """The counts of one class or several. Their value never changes, but their form does.

    The form is either unsorted rows, or a list of terms that have yet to be added up. Each term is
    less than half the size of the one before it, so a row is merged a logarithmic number of times.

    Attributes
    ----------
    bits : ndarray
        For each table, how many low bits of its scores coarsening has dropped.
    weight : int or float
        A bound on the total of any one table.
    exact_dtype : type or None
        The dtype of the scores, if they all had the same. Coarsening one table widens the
        thresholds of all, and this lets the exact tables be given their dtype back.
    """

    def __init__(
        self,
        form: list[Tables] | UnsortedRows,
        bits: Array,
        weight: Count,
        exact_dtype: type | None,
    ) -> None:
        # Another thread may replace the form at any time, so each method reads it only once.
        self._form = form
        self._known_areas: dict[Area, Array] = {}
        self.bits = bits
        self.weight = weight
        self.exact_dtype = exact_dtype

    @staticmethod
    def of(tables: Tables, bits: Array | int = 0) -> LazyCounts:
        """Wrap finished tables."""
        weight = (tables.positives + tables.negatives).max(initial=0).item()
        bits_of_each = np.full(len(tables.ends), bits, np.int64)
        return LazyCounts([tables], bits_of_each, weight, tables.thresholds.dtype.type)

    @staticmethod
    def of_rows(rows: UnsortedRows, score_dtype: np.dtype[np.generic]) -> LazyCounts:
        """Wrap rows, without sorting them."""
        weight = (rows.positives + rows.negatives).max().item()
        bits = np.zeros(len(rows.positives), np.int64)
        return LazyCounts(rows, bits, weight, score_dtype.type)

    @staticmethod
    @functools.lru_cache(maxsize=4)
    def empty(n_tables: int) -> LazyCounts:
        """Return counts of no rows. They are cached, since a metric may be reset at each step."""
        offsets = np.zeros(n_tables + 1, np.int64)
        return LazyCounts.of(Tables(*merging.EMPTY.columns, offsets))

    def tables(self) -> Tables:
        """Do any work that was put off, and return the tables."""
        form = self._form
        if isinstance(form, UnsortedRows):
            tables = form.tables()
        else:
            tables = functools.reduce(merging.add, reversed(form))
        self._form = [tables]
        return tables

    def totals(self) -> Tables | UnsortedRows:
        """Return something with each table's `positives` and `negatives`, without sorting."""
        form = self._form
        if isinstance(form, UnsortedRows):
            return form
        return self.tables()

    def areas_from_rows(self, area: Area) -> Array | None:
        """Return each table's area, or None if it is better read from the tables."""
        if area not in self._known_areas:
            form = self._form
            if not isinstance(form, UnsortedRows):
                return None
            if len(self._known_areas) >= _tuning.AREAS_FROM_ROWS:
                return None
            self._known_areas[area] = form.areas(area)
        return self._known_areas[area].copy()

    def __add__(self, other: LazyCounts) -> LazyCounts:
        if other._is_empty():
            return self
        if self._is_empty():
            return other
        weight = self.weight + other.weight
        merging.check_countable(weight)

        # Tables can be added only on common cells, which are those of the coarser one.
        bits = np.maximum(self.bits, other.bits)
        terms = self._terms(bits)
        for term in other._terms(bits):
            while terms and _must_merge_now(terms[-1], term):
                term = merging.add(terms.pop(), term)
            terms.append(term)

        exact_dtype = None
        if self.exact_dtype == other.exact_dtype:
            exact_dtype = self.exact_dtype
        return LazyCounts(terms, bits, weight, exact_dtype)

    def coarsened(self, max_rows: int) -> LazyCounts:
        """Return these counts with each table coarsened just enough to have at most `max_rows`."""
        tables = self.tables()
        if tables.sizes.max(initial=0) <= max_rows:
            return self
        tables, bits = merging.coarsen(tables, self.bits, max_rows)
        return LazyCounts([tables], bits, self.weight, self.exact_dtype)

    def _is_empty(self) -> bool:
        """Return whether adding these counts to others would change nothing."""
        return not self.weight and not self.bits.any()

    def _terms(self, bits: Array) -> list[Tables]:
        """Return a new list of terms that add up to these counts, with so many bits dropped."""
        terms = self._form
        if isinstance(terms, UnsortedRows):
            terms = [self.tables()]
        if (bits == self.bits).all():
            return list(terms)
        return [merging.coarsen(term, bits)[0] for term in terms]


def _must_merge_now(earlier: Tables, later: Tables) -> bool:
    # Two dtypes may have no common one. That error belongs to the `+`, and not to a later read.
    if earlier.thresholds.dtype != later.thresholds.dtype:
        return True
    return len(earlier.tp) <= 2 * len(later.tp)
