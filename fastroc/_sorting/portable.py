"""The engine for CUDA tensors: a sort and a cumulative sum, on the tensors' own device.

Only the result crosses to the host. The engine uses only operations that NumPy and torch share, so
the tests also run it on arrays, as a check on the kernels.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from .._inputs.arrays import as_array, library_of
from .._tables.areas import Area
from .._tables.curves import Points, points_of_table
from .._tables.table import Table, Totals
from .._types import Array
from .rows import InvalidValues, Rows


def order(rows: Rows) -> tuple[Array, Array]:
    """Return the rows' numbers by descending score, and whether each ends its tie."""
    library = library_of(rows.scores)
    descending = library.flip(rows.scores.argsort(), (0,))
    scores = rows.scores[descending]
    differs_from_next = scores[1:] != scores[:-1]
    last_row = library.ones_like(scores[:1], dtype=bool)
    return descending, library.concatenate([differs_from_next, last_row])


def _precise_cumsum(weights: Array) -> Array:
    """Return a cumulative sum that rounds about once.

    Each weight is cut into parts that are whole numbers of ever smaller units, and those add up as
    integers. So the result does not depend on the order in which a GPU adds them. Nor does it need
    a deterministic sum of floats, which older torch lacks on CUDA.
    """
    library = library_of(weights)
    sums = []
    while (total := float(weights.sum())) > 0:
        # The sum of the parts stays below 2**52 units, so that a float holds it exactly.
        _, exponent = math.frexp(total)
        unit = math.ldexp(1.0, max(exponent - 52, -1074))
        divisor = library.full_like(weights[:1], unit)
        parts = library.floor(weights / divisor)
        whole_sums = library.asarray(parts, dtype=library.int64).cumsum(0)
        sums.append(library.asarray(whole_sums, dtype=library.float64) * unit)
        weights = weights - parts * unit
    return sum(reversed(sums), start=library.zeros_like(weights))


def _count(rows: Rows, cumsum: Callable[[Array], Array]) -> Table:
    """Return the table, on the rows' device. `cumsum` adds up the weights."""
    labels, scores, weights = rows
    library = library_of(scores)
    is_positive = labels == 1
    is_valid = (is_positive | (labels == 0)) & library.isfinite(scores)
    if not is_valid.all():
        raise InvalidValues

    # A row that weighs nothing sets no threshold.
    if weights is not None:
        has_weight = weights > 0
        if not has_weight.all():
            is_positive = is_positive[has_weight]
            scores = scores[has_weight]
            weights = weights[has_weight]

    descending, ends_tie = order(Rows(is_positive, scores))
    is_positive = is_positive[descending]
    tie_ends = library.where(ends_tie)[0]
    if weights is None:
        tp = is_positive.cumsum(0)[tie_ends]
        fp = tie_ends + 1 - tp
    else:
        weights = weights[descending]
        tp = cumsum(weights * is_positive)[tie_ends]
        fp = cumsum(weights * ~is_positive)[tie_ends]
    return Table(scores[descending[tie_ends]], tp, fp)


def table(rows: Rows) -> Table:
    if library_of(rows.scores) is np:
        # On the host, weights add up in one sequence, as they do in the radix engine.
        counted = _count(rows, np.cumsum)
    else:
        counted = _count(rows, _precise_cumsum)
    thresholds, tp, fp = (as_array(column, "y_score") for column in counted.columns)
    # Adding zero turns -0.0 into 0.0, and makes the byte order native.
    return Table(thresholds + thresholds.dtype.type(0), tp, fp)


def area(rows: Rows, area: Area) -> float:
    _, tp, fp = _count(rows, _precise_cumsum).columns
    if len(tp) == 0:
        return math.nan
    totals = Totals(tp[-1].item(), fp[-1].item())
    if not area.is_defined(totals.positives, totals.negatives):
        return math.nan
    return area.finish(area.sum_on_device(tp, fp, totals), totals)


def points(rows: Rows, curve: int, only_corners: bool) -> Points:
    return points_of_table(curve, table(rows), only_corners)
