"""Many tables as one problem. Their rows are ordered afresh, which takes one pass where merging takes one a level."""

import numpy as np

from .. import _engines, _tuning
from .._engines.rows import Rows
from .._tables.areas import Area
from .._tables.table import Table, Tables
from .._threads import blocks, run_tasks, threads_for
from .._types import Array


def table(tables: Tables) -> Table:
    thresholds, tp, fp = _engines.table(_rows(tables))
    return Table(thresholds, np.asarray(tp, tables.tp.dtype), np.asarray(fp, tables.fp.dtype))


def area(tables: Tables, area: Area) -> float:
    if tables.is_whole and not _are_mostly_distinct(tables):
        return area.of_table(table(tables))
    return _engines.area(_rows(tables), area)


def _are_mostly_distinct(tables: Tables) -> bool:
    """Whether giving back every row that was counted is less work than weighting two for each score."""
    return tables.is_whole and (tables.positives + tables.negatives).sum(dtype=float) <= 4 * len(tables.tp)


def _rows(tables: Tables) -> Rows:
    """Rows that have these counts."""
    if _are_mostly_distinct(tables):
        return _unweighted_rows(tables)
    weights = np.concatenate([column - tables.above(column) for column in (tables.tp, tables.fp)], dtype=np.float64)
    counted = np.flatnonzero(weights)
    return Rows(counted < len(tables.tp), tables.thresholds.take(counted, mode="wrap"), weights[counted])


def _unweighted_rows(tables: Tables) -> Rows:
    def gains(column: Array, rows: slice) -> Array:
        gained = np.diff(column[rows], prepend=column[rows.start - 1])
        firsts = tables.starts[slice(*tables.starts.searchsorted([rows.start, rows.stop]))]
        gained[firsts - rows.start] = column[firsts]
        return gained

    def repeats(rows: slice) -> tuple[Array, Array]:
        """Label one row for each score, and return the rows that share a score with it."""
        positives, negatives = gains(tables.tp, rows), gains(tables.fp, rows)
        labels = np.greater(positives, 0, out=first_labels[rows])
        tied = np.flatnonzero(positives + negatives > 1)
        more = np.concatenate([positives[tied] - labels[tied], negatives[tied] - ~labels[tied]])
        return np.repeat([True, False], len(tied)).repeat(more), np.tile(tables.thresholds[rows][tied], 2).repeat(more)

    size = len(tables.tp)
    first_labels = np.empty(size, bool)
    labels, scores = zip(*run_tasks(repeats, blocks(0, size, _tuning.POOLING_ROWS), threads_for(size)), strict=True)
    return Rows(np.concatenate([first_labels, *labels]), np.concatenate([tables.thresholds, *scores]))
