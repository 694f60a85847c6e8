"""Finding places along the curves of tables of counts, without reading the rows between."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .. import _tuning, rates
from .._types import Array
from .table import Tables


def count_leading(sizes: Array, holds: Callable[[Array], Array]) -> Array:
    """For each of `sizes`, the greatest number up to it that `holds` is true of, or 0. Once false, it stays false."""
    found, span = np.zeros(sizes.shape, np.int64), int(sizes.max(initial=0)) + 1
    rounds = math.ceil(math.log(span + 0.5, max(2, _tuning.BISECTION_PROBES // max(sizes.size, 1))))
    fan = math.ceil((span + 0.5) ** (1 / rounds))
    probes = np.arange(1, fan).reshape(-1, *[1] * sizes.ndim)
    for power in reversed(range(rounds if span > 1 else 0)):
        trials = found + fan**power * probes
        found += fan**power * ((trials <= sizes) & holds(np.minimum(trials, sizes))).sum(axis=0)
    return found


def in_first(column: Array, rows: Array, starts: Array | int = 0) -> Array:
    """The running count after the first `rows` rows of the tables that begin at `starts`."""
    return column[starts + rows - 1] * (rows > 0) if len(column) else np.zeros(np.shape(rows), column.dtype)


class Crossing(NamedTuple):
    """Counts part of the way through a row of a table, as if its tie were split in proportion."""

    tp: Array
    fp: Array
    rows_above: Array


def crossing(
    tables: Tables,
    level: Callable[[Array, Array], Array],
    target: Array | float,
    *,
    last: bool = False,
    slack: Array | float = 0.0,
) -> Crossing:
    """Where `level(tp, fp)`, a sum of multiples of the two, first reaches `target`, or `last` equals it.

    There is one target for each table, or any number for one table. A row within `slack` of a target is at it.
    """
    starts = tables.starts
    sizes = np.broadcast_to(tables.sizes, np.broadcast_shapes(starts.shape, np.shape(target)))

    def counts(rows: Array) -> tuple[Array, Array]:
        return in_first(tables.tp, rows, starts), in_first(tables.fp, rows, starts)

    def is_passed(rows: Array) -> Array:
        return level(*counts(rows)) <= target + slack if last else level(*counts(rows)) < target - slack

    rows = count_leading(sizes, is_passed)
    before, after = counts(rows), counts(np.minimum(rows + 1, sizes))
    along = rates.divide((target - level(*before), level(*after) - level(*before)), 0.0).clip(0, 1)
    tp, fp = (
        np.where(along == 1, end, start + along * (end - start)) for start, end in zip(before, after, strict=True)
    )
    return Crossing(tp, fp, rows)
