"""Counts whose tables are made only when they are read.

Two kinds of work are put off, and each saves a large factor:

- An area needs no table, and takes a fraction of the time and memory. So an accumulator's rows
  stay unsorted until something else is asked of them.
- Merging at each `+` would make a long sum take quadratic time. So small tables wait, and are
  merged with others of about their size.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from .. import _tuning
from .._types import Array, Count
from . import merging
from .areas import Area
from .cells import Cells, Spacing, cells_of
from .table import Tables

_Term = TypeVar("_Term")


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
    bits, spacings : ndarray
        For each table, how many low bits of its scores coarsening has dropped, and the `Spacing`
        of its cells if it has any.
    weight : int or float
        A bound on the total of any one table.
    score_dtype : type or None
        The dtype of the scores, if they all had the same. Coarsening one table widens the
        thresholds of all, and this lets the exact tables be given their dtype back.
    """

    def __init__(
        self,
        form: list[Tables] | UnsortedRows,
        bits: Array,
        spacings: Array,
        weight: Count,
        score_dtype: type | None,
    ) -> None:
        # Another thread may replace the form at any time, so each method reads it only once.
        self._form = form
        self._known_areas: dict[Area, Array] = {}
        self.bits = bits
        self.spacings = spacings
        self.weight = weight
        self.score_dtype = score_dtype

    @staticmethod
    def of(tables: Tables) -> LazyCounts:
        """Wrap finished tables that are exact."""
        zeros = np.zeros(len(tables.ends), np.int64)
        return LazyCounts([tables], zeros, zeros, _weight_of(tables), tables.thresholds.dtype.type)

    @staticmethod
    def of_cells(tables: Tables, cells: Sequence[Cells], score_dtype: type | None) -> LazyCounts:
        """Wrap finished tables, with the cells of each."""
        bits = np.array([each.dropped_bits for each in cells], np.int64)
        spacings = np.array([each.spacing for each in cells], np.int64)
        return LazyCounts([tables], bits, spacings, _weight_of(tables), score_dtype)

    @staticmethod
    def of_rows(rows: UnsortedRows, score_dtype: np.dtype[np.generic]) -> LazyCounts:
        """Wrap rows, without sorting them."""
        weight = (rows.positives + rows.negatives).max().item()
        zeros = np.zeros(len(rows.positives), np.int64)
        return LazyCounts(rows, zeros, zeros, weight, score_dtype.type)

    @staticmethod
    @functools.lru_cache(maxsize=4)
    def empty(n_tables: int) -> LazyCounts:
        """Return counts of no rows. They are cached, since a metric may be reset at each step."""
        offsets = np.zeros(n_tables + 1, np.int64)
        return LazyCounts.of(Tables(*merging.EMPTY.columns, offsets))

    def cells(self, number: int) -> Cells:
        """Return the cells of one of the tables."""
        return cells_of(self.bits.item(number), self.spacings.item(number), self.score_dtype)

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
        spacings = np.maximum(self.spacings, other.spacings)
        _check_regular(spacings)
        new_terms, new_spacings = other._terms(bits, spacings)
        terms, spacings = self._terms(bits, new_spacings)
        if not _are_equal(spacings, new_spacings):
            # An exact table of this side has scores that do not suit mirrored cells.
            new_terms, _ = other._terms(bits, spacings)
        terms = joined_terms(terms, new_terms, must_merge_now, merging.add)

        score_dtype = None
        if self.score_dtype == other.score_dtype:
            score_dtype = self.score_dtype
        return LazyCounts(terms, bits, spacings, weight, score_dtype)

    def coarsened(self, max_rows: int) -> LazyCounts:
        """Return these counts with each table coarsened just enough to have at most `max_rows`."""
        tables = self.tables()
        if tables.sizes.max(initial=0) <= max_rows:
            return self
        tables, bits, spacings = merging.coarsen(tables, self.bits, self.spacings, max_rows)
        return LazyCounts([tables], bits, spacings, self.weight, self.score_dtype)

    def on_common_cells(self) -> LazyCounts:
        """Return these counts with every table on the cells of the coarsest."""
        if not self.bits.any():
            return self
        bits = np.full_like(self.bits, self.bits.max())
        spacing = self.spacings.max()
        if not self.tables().have_probabilities().all():
            spacing = Spacing.PLAIN
        terms, spacings = self._terms(bits, np.full_like(self.spacings, spacing))
        return LazyCounts(terms, bits, spacings, self.weight, self.score_dtype)

    def _is_empty(self) -> bool:
        """Return whether adding these counts to others would change nothing."""
        return not self.weight and not self.bits.any()

    def _terms(self, bits: Array, spacings: Array) -> tuple[list[Tables], Array]:
        """Return a new list of terms on cells no finer than these, and the spacings they took."""
        if _are_equal(bits, self.bits) and _are_equal(spacings, self.spacings):
            form = self._form
            if isinstance(form, UnsortedRows):
                return [self.tables()], spacings
            return list(form), spacings
        # The terms are added first, since one stray score decides the spacing of all.
        tables, _, spacings = merging.coarsen(self.tables(), bits, spacings)
        return [tables], spacings


def joined_terms(
    terms: list[_Term],
    new_terms: list[_Term],
    must_merge: Callable[[_Term, _Term], bool],
    add: Callable[[_Term, _Term], _Term],
) -> list[_Term]:
    """Return the terms of a sum. Each new term takes in the latest ones that cannot wait."""
    terms = list(terms)
    for term in new_terms:
        while terms and must_merge(terms[-1], term):
            term = add(terms.pop(), term)
        terms.append(term)
    return terms


def _are_equal(first: Array, second: Array) -> bool:
    """Compare two arrays of int64, far more quickly than NumPy does when they are short."""
    return first.tobytes() == second.tobytes()


def _weight_of(tables: Tables) -> Count:
    return (tables.positives + tables.negatives).max(initial=0).item()


def _check_regular(spacings: Array) -> None:
    if Spacing.IRREGULAR in spacings.tolist():
        raise ValueError(
            "Counts that were coarsened as logits cannot be added once they hold probabilities. "
            "Merge the metrics' states before compute, or leave out max_bytes."
        )


def must_merge_now(earlier: Tables, later: Tables) -> bool:
    # Two dtypes may have no common one. That error belongs to the `+`, and not to a later read.
    if earlier.thresholds.dtype != later.thresholds.dtype:
        return True
    return len(earlier.tp) <= 2 * len(later.tp)
