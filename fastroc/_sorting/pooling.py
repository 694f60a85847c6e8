"""Many tables as one problem, as a micro average needs them.

The tables are turned back into rows and sorted afresh. That takes one pass, where merging them in
pairs would take one for each level.
"""

from __future__ import annotations

import numpy as np

from .. import _scratch, _tuning
from .._tables.areas import Area
from .._tables.table import Table, Tables
from .._threads import blocks, run_tasks, threads_for
from . import engines
from .rows import Rows

# With more tied rows than this for each table row, sorting weighted rows is less work.
_MOST_ROWS_PER_TABLE_ROW = 4


def table(tables: Tables) -> Table:
    """Return the table of all the tables' rows together."""
    rows = _unweighted_rows(tables)
    if rows is None:
        rows = _weighted_rows(tables)
    thresholds, tp, fp = engines.table(rows).columns
    return Table(thresholds, np.asarray(tp, tables.tp.dtype), np.asarray(fp, tables.fp.dtype))


def area(tables: Tables, area: Area) -> float:
    """Return an area of that table."""
    if not tables.is_unweighted:
        return engines.area(_weighted_rows(tables), area)
    rows = _unweighted_rows(tables)
    if rows is None:
        return area.of_table(table(tables))
    return engines.area(rows, area)


def _weighted_rows(tables: Tables) -> Rows:
    """Return up to two rows for each table row, which weigh as its positives and its negatives."""
    new_positives = tables.tp - tables.above(tables.tp)
    new_negatives = tables.fp - tables.above(tables.fp)
    weights = np.concatenate([new_positives, new_negatives], dtype=np.float64)
    kept = np.flatnonzero(weights)
    is_positive = kept < len(tables.tp)
    return Rows(is_positive, tables.thresholds.take(kept, mode="wrap"), weights[kept])


def _unweighted_rows(tables: Tables) -> Rows | None:
    """Return the rows that unweighted tables counted.

    Returns None if they are too many, or if a threshold flags no new row, as one that a user chose
    may not.
    """
    thresholds, tp, fp, _ = tables
    size = len(tp)
    n_rows = (tables.positives + tables.negatives).sum(dtype=float)
    if not tables.is_unweighted or not size <= n_rows <= _MOST_ROWS_PER_TABLE_ROW * size:
        return None
    labels = _scratch.empty(int(n_rows), bool)
    scores = _scratch.empty(int(n_rows), thresholds.dtype)

    # Give each table row one row. That is all it needs, unless it is a tie.
    may_be_tie = np.empty(size, bool)

    def fill(rows: slice) -> None:
        above = slice(rows.start - 1, rows.stop - 1)
        flagged = tp[above.start : rows.stop] + fp[above.start : rows.stop]
        labels[rows] = tp[rows] > tp[above]
        scores[rows] = thresholds[rows]
        may_be_tie[rows] = np.diff(flagged) != 1

    run_tasks(fill, blocks(1, size, _tuning.POOLING_ROWS), threads_for(size))

    # The first row of a table counts from zero, and not from the row above it.
    first_rows = tables.starts[tables.sizes > 0]
    labels[first_rows] = tp[first_rows] > 0
    scores[first_rows] = thresholds[first_rows]
    may_be_tie[first_rows] = True

    # Append the further rows of each tie: those of all the positives, and then the negatives.
    ties = np.flatnonzero(may_be_tie)
    has_row_above = np.ones(len(ties), bool)
    has_row_above[ties.searchsorted(first_rows)] = False
    further_positives = tp[ties] - tp[ties - 1] * has_row_above - labels[ties]
    further_negatives = fp[ties] - fp[ties - 1] * has_row_above - ~labels[ties]
    further = np.concatenate([further_positives, further_negatives])
    if further.min() < 0:
        return None
    labels[size:] = np.repeat([True, False], len(ties)).repeat(further)
    scores[size:] = np.tile(thresholds[ties], 2).repeat(further)
    return Rows(labels, scores)
