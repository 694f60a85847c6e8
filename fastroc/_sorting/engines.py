"""From rows to counts, by whichever engine suits them."""

from __future__ import annotations

import numpy as np

from .._tables import curves
from .._tables.areas import Area
from .._tables.table import Table, Tables
from .._types import Array
from . import few, histogram, portable, radix
from .rows import Engine, Order, Rows


def choose(rows: Rows) -> Engine:
    """Return the quickest engine that can count the rows."""
    if type(rows.scores) is not np.ndarray:
        return portable
    if few.suits(rows):
        return few
    if histogram.suits(rows):
        return histogram
    return radix


def table(rows: Rows) -> Table:
    """Return the counts at each distinct score."""
    return choose(rows).table(rows)


def area(rows: Rows, area: Area) -> float:
    """Return an area, or nan if it is undefined. That is quicker than making the table."""
    return choose(rows).area(rows, area)


def points(rows: Rows, curve: int, drop_intermediate: bool) -> curves.Points:
    """Return the points of a curve. That too is quicker than making the table."""
    # Weights must add up in one sequence, which takes the whole table. So does dropping points from
    # any curve but ROC.
    if rows.weights is not None or (drop_intermediate and curve != curves.ROC):
        return curves.points_of_table(curve, table(rows), drop_intermediate)
    return choose(rows).points(rows, curve, drop_intermediate)


def tables(rows: Rows, offsets: Array) -> Tables:
    """Return a table for each of many short segments. `offsets` has their starts, then the end."""
    return radix.tables(rows, offsets, with_thresholds=True)


def areas(rows: Rows, offsets: Array, area: Area) -> Array:
    """Return the area of each such segment."""
    return area.of_tables(radix.tables(rows, offsets, with_thresholds=False))


def order(rows: Rows, *, with_thresholds: bool = True) -> Order:
    """Return the order of checked rows by descending score."""
    return radix.order(rows, with_thresholds)


def placements(rows: Rows) -> Array:
    """Return, for each checked row, twice the rows of the other class that it beats.

    A positive beats the negatives below it, a negative the positives above it, and a tie is half.
    """
    return radix.placements(rows)
