"""What every engine takes, and what it must do."""

from typing import NamedTuple, Protocol

from .._tables.areas import Area
from .._tables.table import Stretches, Table
from .._types import Array


class Rows(NamedTuple):
    """A binary problem: one or more rows, as NumPy arrays or as tensors on one device.

    Weights have been checked, and are contiguous float64. Labels should be 0 and 1 and scores finite, but only
    their dtypes are known to be numeric: an engine checks the values as it reads them, which saves a pass.
    """

    labels: Array
    scores: Array
    weights: Array | None = None

    def cut(self, rows: slice) -> "Rows":
        return Rows(self.labels[rows], self.scores[rows], None if self.weights is None else self.weights[rows])


class Unclean(RuntimeError):
    """An engine met a label that is not 0 or 1, or a score that is not finite. Users see it only after the gate."""

    def __str__(self) -> str:
        return "The input changed while it was being read. Do not write to it from another thread."


class Engine(Protocol):
    """A way from rows to counts. All engines give the same bits for unweighted rows. Each is a module."""

    def table(self, rows: Rows) -> Table: ...

    def stretches(self, rows: Rows) -> Stretches: ...

    def area(self, rows: Rows, area: Area) -> float: ...
