"""What every engine takes, and what it must do. An *engine* is a way from rows to counts."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from .._tables.areas import Area
from .._tables.curves import Points
from .._tables.table import Table
from .._types import Array

ONE_RUN = 2**62  # More weights than there can be, so that they are summed in one sequence.


class Rows(NamedTuple):
    """A binary problem: one or more rows, as NumPy arrays or as tensors on one device.

    The weights have been checked, and are contiguous float64. The labels should be 0 and 1 and the
    scores finite, but only their dtypes have been checked. An engine checks the values as it reads
    them, which saves a pass.
    """

    labels: Array
    scores: Array
    weights: Array | None = None

    def cut(self, rows: slice) -> Rows:
        if self.weights is None:
            return Rows(self.labels[rows], self.scores[rows])
        return Rows(self.labels[rows], self.scores[rows], self.weights[rows])


class Order(NamedTuple):
    """The numbers of some rows by descending score, and their marks in that order.

    A mark is the row's label, plus `LAST` if it is the last with its score. `thresholds` has the
    distinct scores, if they were asked for.
    """

    row_numbers: Array
    marks: Array
    thresholds: Array


class InvalidValues(RuntimeError):
    """An engine met a label that is not 0 or 1, or a score that is not finite.

    Validation then finds the cause. Users see this error only if validation found none.
    """

    def __str__(self) -> str:
        return "The input changed while it was being read. Do not write to it from another thread."


class Engine(Protocol):
    """A module with these three functions. All engines give the same bits for unweighted rows."""

    def table(self, rows: Rows) -> Table:
        """Return the counts at each distinct score."""

    def area(self, rows: Rows, area: Area) -> float:
        """Return an area, or nan if it is undefined."""

    def points(self, rows: Rows, curve: int, only_corners: bool) -> Points:
        """Return the points of unweighted rows. Only the ROC curve can have `only_corners`."""
