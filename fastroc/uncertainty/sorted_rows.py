"""One column of scores, sorted once, and counted again for each resample."""

from __future__ import annotations

import threading
from collections.abc import Iterator

import numpy as np

from .. import _tuning
from .._native import kernels
from .._sorting import engines
from .._sorting.rows import Rows
from .._tables.table import Table, Tables
from .._threads import blocks
from .._types import Array

# Below this many rows, a resample's counts of pairs are exact as floats.
_MAX_ROWS_FOR_PAIRS = 2**25


class SortedRows:
    """Validated rows by descending score, which can be counted as often as each was drawn.

    Parameters
    ----------
    rows : Rows
    units : ndarray
        Each row's unit, which is its column in a matrix of draws.
    scratch : threading.local
        Where each thread keeps its memory for tables. All classes and models share it, since fresh
        memory would cost as much as filling it does.
    """

    def __init__(self, rows: Rows, units: Array, scratch: threading.local) -> None:
        order, marks, thresholds = engines.order(Rows(rows.labels, rows.scores))
        index_dtype = np.uint32 if max(len(order), units.max()) < 2**32 else np.uint64
        self._marks = marks
        self._units: Array = units.astype(index_dtype)[order]
        self._weights = None if rows.weights is None else rows.weights[order]
        self._thresholds = thresholds
        self._scratch = scratch

    def tables(self, draws: Array, *, temporary: bool = False) -> Iterator[Tables]:
        """Yield the resamples' tables, as many at a time as fit the cache.

        Tables that are `temporary` save copying. They have ranks for thresholds, and are
        overwritten when this thread asks for more.
        """
        batch_size = max(1, _tuning.RESAMPLED_TABLE_ROWS // len(self._units))
        for batch in blocks(0, len(draws), batch_size):
            ranks, tp, fp, offsets = self._temporary_tables(draws[batch])
            if temporary:
                yield Tables(ranks, tp, fp, offsets)
            else:
                yield Tables(self._thresholds.take(ranks), tp.copy(), fp.copy(), offsets)

    def each_table(self, draws: Array) -> Iterator[Table]:
        """Yield each resample's table."""
        for tables in self.tables(draws):
            for index in range(len(tables.ends)):
                yield tables.table(index)

    def _temporary_tables(self, draws: Array) -> Tables:
        """Count the resamples into this thread's scratch space."""
        # The kernel needs one spare row.
        max_rows = len(draws) * len(self._thresholds) + 1
        if getattr(self._scratch, "n_rows", 0) < max_rows:
            self._scratch.columns = np.empty((3, max_rows), np.int64)
            self._scratch.n_rows = max_rows
        ranks, tp, fp = self._scratch.columns
        if self._weights is not None:
            tp = tp.view(np.float64)
            fp = fp.view(np.float64)

        offsets = np.zeros(len(draws) + 1, np.int64)
        kernels.resample.tabulate(
            draws, self._units, self._marks, self._weights, ranks, tp, fp, offsets[1:]
        )
        n_rows = offsets[-1]
        return Tables(ranks[:n_rows], tp[:n_rows], fp[:n_rows], offsets)

    @property
    def can_count_pairs(self) -> bool:
        """Whether `roc_auc` may be used."""
        return self._weights is None and len(self._units) < _MAX_ROWS_FOR_PAIRS

    def roc_auc(self, draws: Array) -> Array:
        """Return each resample's ROC AUC. With no table to write, this is several times quicker."""
        interleaved = np.empty(draws.shape[1], np.uint32)
        aucs = np.empty(len(draws))
        kernels.resample.write_aucs(draws, self._units, self._marks, interleaved, aucs)
        return aucs
