"""Slow versions of the kernels, in plain NumPy, to test the kernels against."""

import contextlib
import itertools

import numpy as np
import pytest

from fastroc._constants import LAST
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
    marks = (rows.labels[row_numbers] == 1) + LAST * ends_tie.astype(np.uint8)
    return Order(np.ascontiguousarray(row_numbers), marks, portable.table(rows).thresholds)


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


def lower_edges(scores, bits, is_mirrored):
    """The lower edge of each float64 score's cell."""
    edges = ordinal(floored(ordinal(scores.view(np.int64)), bits)).view(np.float64)
    if not is_mirrored:
        return edges
    # Above a half, the distance to 1 is rounded up. Only 0 itself has the edge 0.
    half = np.float64(0.5).view(np.int64)
    steps_past_half = half - (1 - scores).view(np.int64)
    positions = (half + steps_past_half) >> bits << bits
    mirrored = 1 - (2 * half - np.maximum(positions, half)).view(np.float64)
    edges = np.where((scores > 0.5) & (positions > half), mirrored, edges)
    return np.where(scores > 0, np.maximum(edges, 5e-324), 0.0)


def coarsened(table, least_bits, most_rows):
    """A table with the fewest bits dropped that leave it `most_rows` rows, and that number."""
    is_mirrored = ((table.thresholds >= 0) & (table.thresholds <= 1)).all()
    for bits in range(least_bits, 64):
        edges = lower_edges(table.thresholds, bits, is_mirrored)
        ends_cell = np.append(edges[1:] != edges[:-1], True)[: len(edges)]
        if ends_cell.sum() <= most_rows:
            break
    return Table(edges[ends_cell], table.tp[ends_cell], table.fp[ends_cell]), bits
