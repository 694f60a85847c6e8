"""Finding places along the curves of tables of counts, without reading the rows between."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .. import _tuning, rates
from .._types import Array
from .table import Tables


def count_leading(sizes: Array, holds: Callable[[Array], Array]) -> Array:
    """Run many searches at once, each for how many leading rows meet a condition.

    Parameters
    ----------
    sizes
        The number of rows in each search.
    holds
        Takes numbers of rows, counting from 1, and returns whether the condition holds at each.
        Its argument has the shape of `sizes`, after one more axis. Once the condition fails at a
        row, it must fail at all later ones.

    Returns
    -------
    For each search, the last number at which the condition holds, or 0.
    """
    found = np.zeros(sizes.shape, np.int64)
    n_answers = int(sizes.max(initial=0)) + 1
    if n_answers == 1:
        return found

    # An array operation costs about the same for a few hundred probes as for one. So a few
    # searches each cut their range into many parts in a round, while many cut it in two. The half
    # keeps rounding from leaving the parts too few.
    max_parts = max(2, _tuning.BISECTION_PROBES // max(sizes.size, 1))
    n_rounds = math.ceil(math.log(n_answers + 0.5, max_parts))
    n_parts = math.ceil((n_answers + 0.5) ** (1 / n_rounds))
    probe_numbers = np.arange(1, n_parts).reshape((-1,) + (1,) * sizes.ndim)

    # Each round finds one digit of the answers, in base `n_parts`, from the most significant.
    for power in reversed(range(n_rounds)):
        stride = n_parts**power
        probes = found + stride * probe_numbers
        is_met = (probes <= sizes) & holds(np.minimum(probes, sizes))
        found += stride * is_met.sum(axis=0)
    return found


def in_first(column: Array, n_rows: Array, starts: Array | int = 0) -> Array:
    """Return the running count after the first `n_rows` rows of tables that begin at `starts`."""
    if not len(column):
        return np.zeros(np.shape(n_rows), column.dtype)
    # For no rows this reads some other row, which the product turns into 0.
    return column[starts + n_rows - 1] * (n_rows > 0)


class Crossing(NamedTuple):
    """The counts part of the way through a row of a table, as if its tie were split in proportion.

    `rows_above` is the number of rows before that one.
    """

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
    """Return the point of each table's curve at which a function of the counts reaches a target.

    Parameters
    ----------
    level
        Takes `tp` and `fp`, and returns a sum of multiples of the two, which never falls.
    target
        One for each table, or any number of them for a single table.
    last
        If the level stays at the target for a while, take the end of that stretch, not its start.
    slack
        A row whose level is within this of the target counts as at it.
    """
    starts = tables.starts
    sizes = np.broadcast_to(tables.sizes, np.broadcast_shapes(starts.shape, np.shape(target)))

    def counts_after(n_rows: Array) -> tuple[Array, Array]:
        return in_first(tables.tp, n_rows, starts), in_first(tables.fp, n_rows, starts)

    def is_before_crossing(n_rows: Array) -> Array:
        tp, fp = counts_after(n_rows)
        if last:
            return level(tp, fp) <= target + slack
        return level(tp, fp) < target - slack

    # Find the two points of the curve that lie on either side of the target.
    rows_above = count_leading(sizes, is_before_crossing)
    tp_before, fp_before = counts_after(rows_above)
    tp_after, fp_after = counts_after(np.minimum(rows_above + 1, sizes))

    # Go as far from one to the other as the target lies.
    level_before = level(tp_before, fp_before)
    level_after = level(tp_after, fp_after)
    share = rates.divide((target - level_before, level_after - level_before), 0.0).clip(0, 1)
    tp = _between(tp_before, tp_after, share)
    fp = _between(fp_before, fp_after, share)
    return Crossing(tp, fp, rows_above)


def _between(start: Array, end: Array, share: Array) -> Array:
    """Interpolate. A share of 1 gives exactly `end`, which rounding could miss."""
    return np.where(share == 1, end, start + share * (end - start))
