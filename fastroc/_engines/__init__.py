"""From rows to counts. `choose` picks the engine, and the portable one stands in while its kernels are not at hand."""

import functools
from collections.abc import Callable

import numpy as np

from .._kernels.switch import either
from .._tables.areas import Area
from .._tables.curves import Curve
from .._tables.table import Stretches, Table, Tables
from .._types import Array
from . import few, histogram, portable, radix, wide
from .rows import Engine, Rows


def choose(rows: Rows) -> Engine:
    if type(rows.scores) is not np.ndarray:
        return portable
    return few if few.suits(rows) else histogram if histogram.suits(rows) else radix


def table(rows: Rows) -> Table:
    engine = choose(rows)
    return portable.table(rows) if engine is portable else either(engine.table, portable.table, len(rows.scores), rows)


def curve(rows: Rows, draw: Callable[[Stretches], Curve]) -> Curve:
    """A curve, which needs only a stretch of the table at a time."""
    if (engine := choose(rows)) is portable:
        return draw(portable.stretches(rows))
    return either(lambda: draw(engine.stretches(rows)), lambda: draw(portable.stretches(rows)), len(rows.scores))


def area(rows: Rows, area: Area) -> float:
    """The area, which needs no table. It is nan if it is undefined."""
    if (engine := choose(rows)) is portable:
        return portable.area(rows, area)
    return either(engine.area, portable.area, len(rows.scores), rows, area)


def tables(rows: Rows, offsets: Array) -> Tables:
    """A table for each of many short segments of checked rows. `offsets` has their first rows, and then the end."""
    return either(radix.tables, portable.tables, len(rows.scores), rows, offsets)


def areas(rows: Rows, offsets: Array, area: Area) -> Array:
    """The areas of such segments, whose tables then need no thresholds."""
    compiled = functools.partial(radix.tables, keep_scores=False)
    return area.of_tables(either(compiled, portable.tables, len(rows.scores), rows, offsets))


def column_areas(labels: Array, scores: Array, area: Area, by_sorting: Callable[[Array | slice], Array]) -> Array:
    """The area of each column of checked, unweighted scores. `by_sorting` gives those of any columns left to it.

    `labels` has each row's positive column, or a boolean for each score.
    """
    if (suited := wide.suited_columns(labels, scores, area)) is None:
        return by_sorting(slice(None))

    def compiled() -> Array:
        areas = wide.areas(labels, scores, area, suited)
        if len(others := np.flatnonzero(~suited)):
            areas[others] = by_sorting(others)
        return areas

    return either(compiled, lambda: by_sorting(slice(None)), scores.size)


def order(rows: Rows) -> tuple[Array, Array]:
    """The numbers of checked rows by descending score, and for each one whether it is the last with its score."""
    return either(radix.order, portable.order, len(rows.scores), rows)


def placements(rows: Rows) -> Array:
    """For each checked row, twice the rows of the other class that it is rightly ranked against, a tie being half."""
    return either(radix.placements, portable.placements, len(rows.scores), rows)
