"""Slow versions of the kernels, in plain NumPy, to test the kernels against."""

import contextlib
import itertools

import numpy as np
import pytest

from fastroc._formulas import floored, ordinal
from fastroc._sorting import engines, portable
from fastroc._sorting.rows import Order
from fastroc._tables.table import Table, Tables


@contextlib.contextmanager
def without_the_sorting_kernels():
    """Count rows with `argsort` and `cumsum`, as the engine for CUDA tensors does."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engines, "choose", lambda rows: portable)
        patch.setattr(engines, "tables", tables)
        patch.setattr(engines, "areas", areas)
        patch.setattr(engines, "order", order)
        patch.setattr(engines, "placements", placements)
        yield


def tables(rows, offsets):
    """A table for each segment of the rows."""
    parts = []
    for start, stop in itertools.pairwise(offsets):
        parts.append(portable.table(rows.cut(slice(start, stop))).as_tables())
    return Tables.join(parts)


def areas(rows, offsets, area):
    return area.of_tables(tables(rows, offsets))


def order(rows, with_thresholds=True):
    """The rows by descending score. It gives the thresholds whether or not they are wanted."""
    row_numbers, ends_tie = portable.order(rows)
    return Order(np.ascontiguousarray(row_numbers), ends_tie, portable.table(rows).thresholds)


def placements(rows):
    """For each row, twice the rows of the other class that it is rightly ranked against."""
    is_positive = rows.labels == 1
    positives = np.sort(rows.scores[is_positive])
    negatives = np.sort(rows.scores[~is_positive])
    sides = ("left", "right")  # A tied row is counted by one of the two searches.
    negatives_below = sum(negatives.searchsorted(rows.scores, side) for side in sides)
    positives_below = sum(positives.searchsorted(rows.scores, side) for side in sides)
    return np.where(is_positive, negatives_below, 2 * len(positives) - positives_below)


def added(first, second):
    """The sum of two tables: the counts of both, at every threshold of either."""
    thresholds = np.union1d(first.thresholds, second.thresholds)[::-1]
    tp = np.zeros(len(thresholds), np.int64)
    fp = np.zeros(len(thresholds), np.int64)
    for table in (first, second):
        rows_reached = (-table.thresholds).searchsorted(-thresholds, "right")
        tp += np.append(0, table.tp)[rows_reached]
        fp += np.append(0, table.fp)[rows_reached]
    return Table(thresholds, tp, fp)


def coarsened(table, least_bits, most_rows):
    """A table with the fewest bits dropped that leave it `most_rows` rows, and that number."""
    ordinals = ordinal(table.thresholds.view(np.int64))
    for bits in range(least_bits, 64):
        edges = floored(ordinals, bits)
        ends_cell = np.append(edges[1:] != edges[:-1], True)[: len(edges)]
        if ends_cell.sum() <= most_rows:
            break
    thresholds = ordinal(edges[ends_cell]).view(np.float64)
    return Table(thresholds, table.tp[ends_cell], table.fp[ends_cell]), bits
