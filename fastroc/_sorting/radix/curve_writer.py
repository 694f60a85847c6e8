"""Write the points of a curve straight from each chunk, without making the whole table."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

from ..._native.dtypes import ScoreEncoding
from ..._tables.curves import ROC, Points, empty_columns, find_corners, write_points
from ..._tables.table import ZERO_TOTALS, Table, Totals, shorten
from ..._threads import run_in_order
from ..._types import Array
from .partitioning import Partitioned


class _Stretch(NamedTuple):
    """A chunk's stretch of the table. `corners` has its rows that become points, if not all do."""

    table: Table
    corners: Array | None


class CurveWriter:
    """Counts the chunks on several threads, and gives each its place in the curve's arrays."""

    def __init__(
        self, partitioned: Partitioned, encoding: ScoreEncoding, curve: int, only_corners: bool
    ) -> None:
        self._partitioned = partitioned
        self._encoding = encoding
        self._curve = curve
        self._only_corners = only_corners

        # Any row may become a point. Pages that stay unused are never touched.
        n_rows = int(sum(partitioned.totals))
        self._columns = empty_columns(curve, n_rows, encoding.original)
        self._first_place = int(curve == ROC)
        self._n_points = 0
        self._placed = ZERO_TOTALS  # The rows of the chunks that have their place.

        # The last row of the latest stretch, the rows above that stretch, and the step to the row.
        self._undecided: tuple[Table, Totals, tuple[int, int]] | None = None

    def write(self) -> Points:
        """Write every chunk, and return the points."""
        chunks, totals, _, threads = self._partitioned
        numbers = range(len(chunks))
        if self._curve != ROC:
            # These curves start at the lowest threshold.
            numbers = numbers[::-1]
        run_in_order(self._count, self._place, numbers, threads)
        self._decide_last_row(next_step=None)
        shorten(self._columns, self._n_points + 1)
        x, y, thresholds = self._columns
        return Points(x, y, thresholds, totals.positives, totals.negatives)

    def _count(self, number: int) -> _Stretch:
        chunk = self._partitioned.chunks[number]
        thresholds, tp, fp = chunk.stretch(self._encoding.ordered).columns
        table = Table(self._encoding.restore(thresholds), tp, fp)
        if not self._only_corners:
            return _Stretch(table, None)
        return _Stretch(table, find_corners(table, keep_first=number == 0))

    def _place(self, stretch: _Stretch) -> Callable[[], None]:
        """Reserve the next points for a stretch, and return the step that writes them."""
        table, corners = stretch
        above = self._placed
        self._placed = self._placed.plus(table.totals)
        if self._curve != ROC:
            above = self._partitioned.totals.minus(self._placed)

        if corners is not None:
            # Whether a stretch's last row is a corner depends on the first step of the next.
            self._decide_last_row(_step_to(table, 0))
            last = len(table.tp) - 1
            # Indexing by a list copies the row, so that the stretch can be freed.
            last_row = Table(table.thresholds[[last]], table.tp[[last]], table.fp[[last]])
            self._undecided = last_row, above, _step_to(table, last)
            corners = corners[:-1]
        return self._reserve(table, corners, above)

    def _decide_last_row(self, next_step: tuple[int, int] | None) -> None:
        """Write the last row of the latest stretch, unless the curve runs straight through it."""
        if self._undecided is None:
            return
        last_row, above, step = self._undecided
        if step != next_step or self._n_points == 0:
            self._reserve(last_row, None, above)()

    def _reserve(self, table: Table, rows: Array | None, above: Totals) -> Callable[[], None]:
        start = self._first_place + self._n_points
        self._n_points += len(table.tp if rows is None else rows)
        totals = self._partitioned.totals
        return functools.partial(
            write_points, self._curve, table, rows, above, totals, self._columns, start
        )


def _step_to(stretch: Table, row: int) -> tuple[int, int]:
    """Return the positives and the negatives that a row gains."""
    _, tp, fp = stretch.columns
    if row == 0:
        return tp.item(0), fp.item(0)
    return tp.item(row) - tp.item(row - 1), fp.item(row) - fp.item(row - 1)
