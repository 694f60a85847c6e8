"""The table of counts, alone and joined with others."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._types import Array, Count


class Totals(NamedTuple):
    """The number, or the weight, of the positive and of the negative rows."""

    positives: Count
    negatives: Count

    def plus(self, other: "Totals") -> "Totals":
        return Totals(self.positives + other.positives, self.negatives + other.negatives)


NOTHING = Totals(0, 0)


class Table(NamedTuple):
    """Distinct scores, descending, with the positives and negatives that score at least each."""

    thresholds: Array
    tp: Array
    fp: Array

    @property
    def is_whole(self) -> bool:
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
        return Totals(self.tp.item(-1), self.fp.item(-1)) if len(self.tp) else NOTHING

    def alone(self) -> "Tables":
        return Tables(*self, np.array([0, len(self.tp)]))

    def stretches(self) -> "Stretches":
        return Stretches([lambda: self], self.totals, len(self.tp), self.thresholds.dtype, 1)


class Stretches(NamedTuple):
    """A table that is counted a stretch at a time, by descending score. Each part counts its stretch from zero.

    There are at most `most_rows` rows in all, and `dtype` is that of their thresholds.
    """

    parts: Sequence[Callable[[], Table]]
    totals: Totals
    most_rows: int
    dtype: np.dtype[Any]
    threads: int


class Tables(NamedTuple):
    """Many tables end to end: of classes, groups or resamples. Each counts from zero, and may be empty.

    `offsets` has each table's first row, and then the end.
    """

    thresholds: Array
    tp: Array
    fp: Array
    offsets: Array

    @staticmethod
    def join(parts: "Sequence[Tables]") -> "Tables":
        """The thresholds must be of one dtype."""
        if len(parts) == 1:
            return parts[0]
        thresholds, tp, fp = (np.concatenate([part[column] for part in parts]) for column in range(3))
        return Tables(thresholds, tp, fp, np.concatenate([[0], *(part.sizes for part in parts)]).cumsum())

    @property
    def is_whole(self) -> bool:
        return self.tp.dtype.kind == "i"

    @property
    def starts(self) -> Array:
        return self.offsets[:-1]

    @property
    def ends(self) -> Array:
        return self.offsets[1:]

    @property
    def sizes(self) -> Array:
        return self.ends - self.starts

    @property
    def positives(self) -> Array:
        return self._last(self.tp)

    @property
    def negatives(self) -> Array:
        return self._last(self.fp)

    def _last(self, column: Array) -> Array:
        return column[self.ends - 1] * (self.ends > self.starts) if len(column) else self.sizes.astype(column.dtype)

    def table(self, number: int) -> Table:
        """One of the tables, as views."""
        rows = slice(*self.offsets[number : number + 2])
        return Table(self.thresholds[rows], self.tp[rows], self.fp[rows])

    def above(self, column: Array) -> Array:
        """For each row, the value of the row above it in its own table, or zero."""
        shifted = np.empty(len(column) + 1, column.dtype)
        shifted[1:], shifted[self.starts] = column, 0
        return shifted[:-1]

    def by_row(self, values: Array) -> Array:
        """Each table's value, at each of its rows."""
        return values.repeat(self.sizes)

    def reduce(self, operation: np.ufunc, values: Array, empty: Any = 0) -> Array:
        """Reduce a value for each row to one for each table."""
        filled = self.ends > self.starts
        result = np.full(len(filled), empty, values.dtype)
        result[filled] = operation.reduceat(values, self.starts[filled])
        return result
