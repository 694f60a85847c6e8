"""The table of counts, alone and joined with others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._types import Array, Count
from .cells import EXACT, Cells


class Totals(NamedTuple):
    """The number, or the weight, of the positive and of the negative rows."""

    positives: Count
    negatives: Count

    def plus(self, other: Totals) -> Totals:
        return Totals(self.positives + other.positives, self.negatives + other.negatives)

    def minus(self, other: Totals) -> Totals:
        return Totals(self.positives - other.positives, self.negatives - other.negatives)


ZERO_TOTALS = Totals(0, 0)
# An area needs no thresholds, and sorting is quicker without them. Its table has this instead.
NO_THRESHOLDS = np.empty(0)
COLUMN_NAMES = ("thresholds", "tp", "fp")


def shorten(columns: tuple[Array, ...], length: int) -> None:
    """Give back the unused end of some new arrays of one length, in place.

    A table or a curve starts with room for every row, but tied scores share a threshold.
    """
    if length < len(columns[0]):
        for column in columns:
            column.resize(length, refcheck=False)


class Table(NamedTuple):
    """Distinct scores, descending, with the positives and negatives that score at least each."""

    thresholds: Array
    tp: Array
    fp: Array
    cells: Cells = EXACT

    @property
    def dropped_bits(self) -> int:
        """How many low bits of each score coarsening has dropped."""
        return self.cells.dropped_bits

    @property
    def columns(self) -> tuple[Array, Array, Array]:
        return self.thresholds, self.tp, self.fp

    @property
    def is_unweighted(self) -> bool:
        """Whether it counts rows, and not weights."""
        return self.tp.dtype.kind == "i"

    @property
    def positives(self) -> Count:
        return self.tp.item(-1) if len(self.tp) else 0

    @property
    def negatives(self) -> Count:
        return self.fp.item(-1) if len(self.fp) else 0

    @property
    def totals(self) -> Totals:
        if len(self.tp) == 0:
            return ZERO_TOTALS
        return Totals(self.tp.item(-1), self.fp.item(-1))

    def as_tables(self) -> Tables:
        """Return this table as the only one of a `Tables`."""
        return Tables(self.thresholds, self.tp, self.fp, np.array([0, len(self.tp)]))


class Tables(NamedTuple):
    """Many tables end to end: those of classes, groups or resamples.

    Each counts from zero, and may be empty. `offsets` has each table's first row, and then the end
    of the last table.
    """

    thresholds: Array
    tp: Array
    fp: Array
    offsets: Array

    @staticmethod
    def join(parts: Sequence[Tables]) -> Tables:
        """Return the tables of all the parts, in turn. Their thresholds must be of one dtype."""
        if len(parts) == 1:
            return parts[0]
        thresholds = np.concatenate([part.thresholds for part in parts])
        tp = np.concatenate([part.tp for part in parts])
        fp = np.concatenate([part.fp for part in parts])
        sizes = np.concatenate([part.sizes for part in parts])
        return Tables(thresholds, tp, fp, _offsets_of(sizes))

    @property
    def is_unweighted(self) -> bool:
        """Whether they count rows, and not weights."""
        return self.tp.dtype.kind == "i"

    @property
    def starts(self) -> Array:
        return self.offsets[:-1]

    @property
    def ends(self) -> Array:
        return self.offsets[1:]

    @property
    def sizes(self) -> Array:
        """The number of thresholds in each table."""
        return self.ends - self.starts

    @property
    def positives(self) -> Array:
        return self._last(self.tp)

    @property
    def negatives(self) -> Array:
        return self._last(self.fp)

    def _last(self, column: Array) -> Array:
        """Return each table's last value in a column, or 0 for an empty table."""
        if not len(column):
            return np.zeros(len(self.starts), column.dtype)
        return column[self.ends - 1] * (self.ends > self.starts)

    def have_probabilities(self) -> Array:
        """Return a mask of the tables whose thresholds all lie from 0 to 1."""
        if not len(self.tp):
            return np.ones(len(self.starts), bool)
        # Each table is sorted, so only its first and last scores need a look.
        highest = self.thresholds.take(self.starts, mode="clip")
        lowest = self.thresholds[self.ends - 1]
        return ((lowest >= 0) & (highest <= 1)) | (self.starts == self.ends)

    def table(self, number: int) -> Table:
        """Return one of the tables, as views."""
        rows = slice(self.offsets[number], self.offsets[number + 1])
        return Table(self.thresholds[rows], self.tp[rows], self.fp[rows])

    def above(self, column: Array) -> Array:
        """Return, for each row, the value of the row above it in its own table, or 0."""
        # The spare entry is where any empty tables at the end start.
        shifted = np.empty(len(column) + 1, column.dtype)
        shifted[1:] = column
        shifted[self.starts] = 0
        return shifted[:-1]

    def by_row(self, values: Array) -> Array:
        """Repeat a value for each table at each of that table's rows."""
        return values.repeat(self.sizes)

    def reduce(self, operation: np.ufunc, values: Array, empty: Any = 0) -> Array:
        """Reduce a value for each row to one for each table. An empty table gets `empty`."""
        return reduce_segments(operation, values, self.offsets, empty)

    def mean(self, terms: Array) -> Array:
        """Return each table's sum of a term for each row, divided by its weight. It may be nan."""
        with np.errstate(invalid="ignore"):
            return self.reduce(np.add, terms) / (self.positives + self.negatives)

    def count_rows(self, mask: Array) -> Array:
        """Return how many rows of each table a mask marks."""
        return self.reduce(np.add, mask.astype(np.int64))

    def placed_at(self, positions: Array, n_tables: int) -> Tables:
        """Return `n_tables` tables: these at some ascending positions, and empty ones elsewhere."""
        sizes = np.zeros(n_tables, np.int64)
        sizes[positions] = self.sizes
        return self._replace(offsets=_offsets_of(sizes))


def reduce_segments(operation: np.ufunc, values: Array, offsets: Array, empty: Any = 0) -> Array:
    """Reduce the values between each offset and the next to one. An empty segment gets `empty`."""
    starts = offsets[:-1]
    is_filled = offsets[1:] > starts
    result = np.full(len(is_filled), empty, values.dtype)
    result[is_filled] = operation.reduceat(values, starts[is_filled])
    return result


def _offsets_of(sizes: Array) -> Array:
    return np.concatenate([[0], sizes]).cumsum()
