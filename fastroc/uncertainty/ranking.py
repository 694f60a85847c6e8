"""One column of scores, sorted once, and counted again for each resample."""

import functools
import threading
from collections.abc import Iterator

import numpy as np

from .. import _engines, _kernels, _tuning
from .._engines.rows import Rows
from .._kernels.switch import either
from .._tables.table import Table, Tables
from .._threads import blocks
from .._types import Array


class Ranking:
    """Checked rows by descending score. `units` has the column of `times` that says how often each row is taken.

    `work` is the size of the whole job, by which `either` decides whether to compile. All its rankings share `scratch`,
    since fresh memory for each table would cost as much as filling it.
    """

    def __init__(self, rows: Rows, units: Array, work: int, scratch: threading.local) -> None:
        order, self._last = _engines.order(Rows(rows.labels, rows.scores))
        self._index = np.uint32 if max(len(order), units.max()) < 2**32 else np.uint64
        self._positive, self._work = rows.labels[order], work
        self._units: Array = units.astype(self._index)[order]
        self._weights = None if rows.weights is None else rows.weights[order]
        self._thresholds = rows.scores[order[self._last]]
        self._scratch = scratch
        self._marks = self._positive + 2 * self._last.astype(np.uint8)

    def tables(self, times: Array, *, fleeting: bool = False) -> Iterator[Tables]:
        """The resamples' tables, joined in as many at a time as fit the cache.

        `fleeting` ones have ranks for thresholds, and last only until this thread asks for more.
        """
        for part in blocks(0, len(times), max(1, _tuning.RESAMPLED_TABLE_ROWS // len(self._units))):
            kept, tp, fp, offsets = either(self._tabulate_compiled, self._tabulate, self._work, times[part])
            yield Tables(*(kept, tp, fp) if fleeting else (self._thresholds.take(kept), tp.copy(), fp.copy()), offsets)

    def each_table(self, times: Array) -> Iterator[Table]:
        return (tables.table(number) for tables in self.tables(times) for number in range(len(tables.ends)))

    def _tabulate_compiled(self, times: Array) -> tuple[Array, Array, Array, Array]:
        room, offsets = len(times) * len(self._thresholds) + 1, np.zeros(len(times) + 1, np.int64)
        if getattr(self._scratch, "room", 0) < room:
            self._scratch.room, self._scratch.columns = room, np.empty((3, room), np.int64)
        kept, tp, fp = self._scratch.columns
        if self._weights is not None:
            tp, fp = tp.view(np.float64), fp.view(np.float64)
        _kernels.resample.tabulate(times, self._units, self._marks, self._weights, kept, tp, fp, offsets[1:])
        return kept[: offsets[-1]], tp[: offsets[-1]], fp[: offsets[-1]], offsets

    def _tabulate(self, times: Array) -> tuple[Array, Array, Array, Array]:
        taken, ends = times.take(self._units, axis=1), np.flatnonzero(self._last)
        is_kept = np.maximum.reduceat(taken, np.append(0, ends[:-1] + 1), axis=1) > 0
        resamples, kept = is_kept.nonzero()
        places, mass = (
            resamples * len(self._units) + ends[kept],
            taken if self._weights is None else taken * self._weights,
        )
        dtype = np.int64 if self._weights is None else np.float64
        tp, fp = ((mass * side).cumsum(1, dtype).take(places) for side in (self._positive, ~self._positive))
        return kept, tp, fp, resamples.searchsorted(np.arange(len(times) + 1))

    @property
    def counts_pairs(self) -> bool:
        """Whether `roc_auc` serves: it has no weights, and its sums must be exact as floats."""
        return self._weights is None and len(self._units) < 2**25

    def roc_auc(self, times: Array) -> Array:
        """Each resample's area. With no table to write, this takes a third of the time."""
        positives, negatives, wins = either(self._wins_compiled, self._wins, self._work, times)
        with np.errstate(invalid="ignore"):
            return wins / (2 * positives * negatives)

    @functools.cached_property
    def _sides(self) -> tuple[Array, Array, Array, Array]:
        """Each class's units, and for each negative the positive rows that outscore it, or at least tie with it."""
        positives, negatives = np.flatnonzero(self._positive), np.flatnonzero(~self._positive)
        tp = np.append(0, self._positive.cumsum()[self._last]).astype(self._index)
        row = (self._last.cumsum() - self._last)[negatives]
        return self._units[positives], self._units[negatives], tp[row], tp[row + 1]

    def _wins_compiled(self, times: Array) -> Array:
        running, sums = np.empty(len(self._sides[0]) + 1, np.int64), np.empty((3, len(times)), np.int64)
        _kernels.resample.count_wins(times, *self._sides, running, sums)
        return sums

    def _wins(self, times: Array) -> Array:
        positives, negatives, above, level = self._sides
        running, drawn = np.zeros((len(times), len(positives) + 1), np.int64), times.take(negatives, axis=1)
        times.take(positives, axis=1).cumsum(axis=1, dtype=np.int64, out=running[:, 1:])
        wins = (drawn * (running.take(above, axis=1) + running.take(level, axis=1))).sum(axis=1)
        return np.array([running[:, -1], drawn.sum(axis=1, dtype=np.int64), wins])
