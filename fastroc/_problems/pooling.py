"""Many tables as one problem. Their rows are ordered afresh, which takes one pass where merging takes one a level."""

import numpy as np

from .. import _engines, _tuning
from .._engines.rows import Rows
from .._tables.areas import Area
from .._tables.table import Table, Tables
from .._threads import blocks, run_tasks, threads_for


def table(tables: Tables) -> Table:
    thresholds, tp, fp = _engines.table(_unweighted_rows(tables) or _weighted_rows(tables))
    return Table(thresholds, np.asarray(tp, tables.tp.dtype), np.asarray(fp, tables.fp.dtype))


def area(tables: Tables, area: Area) -> float:
    rows = _unweighted_rows(tables) if tables.is_whole else _weighted_rows(tables)
    return area.of_table(table(tables)) if rows is None else _engines.area(rows, area)


def _weighted_rows(tables: Tables) -> Rows:
    """Up to two rows for each of the tables' rows: one for its positives, and one for its negatives."""
    weights = np.concatenate([column - tables.above(column) for column in (tables.tp, tables.fp)], dtype=np.float64)
    counted = np.flatnonzero(weights)
    return Rows(counted < len(tables.tp), tables.thresholds.take(counted, mode="wrap"), weights[counted])


def _unweighted_rows(tables: Tables) -> Rows | None:
    """A row for each of the tables' rows, and then those that share a score with one.

    None if that is more work than weighting, or if a threshold flags nobody new, as one of a caller's grid may.
    """
    thresholds, tp, fp, _ = tables
    size, firsts = len(tp), tables.starts[tables.sizes > 0]
    total = (tables.positives + tables.negatives).sum(dtype=float)
    if not (tables.is_whole and size <= total <= 4 * size):
        return None
    length = int(total)
    labels, scores, tied = np.empty(length, bool), np.empty(length, thresholds.dtype), np.empty(size, bool)

    def fill(rows: slice) -> None:
        above = slice(rows.start - 1, rows.stop - 1)
        flagged = tp[above.start : rows.stop] + fp[above.start : rows.stop]
        labels[rows], scores[rows], tied[rows] = tp[rows] > tp[above], thresholds[rows], np.diff(flagged) != 1

    run_tasks(fill, blocks(1, size, _tuning.POOLING_ROWS), threads_for(size))
    labels[firsts], scores[firsts], tied[firsts] = tp[firsts] > 0, thresholds[firsts], True  # These count from zero.
    rows, is_later = np.flatnonzero(tied), np.ones(np.count_nonzero(tied), bool)
    is_later[rows.searchsorted(firsts)] = False
    positives, negatives = (column[rows] - column[rows - 1] * is_later for column in (tp, fp))
    more = np.concatenate([positives - labels[rows], negatives - ~labels[rows]])
    if more.min() < 0:
        return None
    labels[size:] = np.repeat([True, False], len(rows)).repeat(more)
    scores[size:] = np.tile(thresholds[rows], 2).repeat(more)
    return Rows(labels, scores)
