"""The engine that needs no compiler: a sort and a cumulative sum, in operations that NumPy and torch share.

Tensors are counted on their own device, and only the result crosses to the host.
"""

import math
from collections.abc import Callable

import numpy as np

from .._inputs.arrays import as_array, library_of
from .._kernels.formulas import unit_of
from .._tables.areas import Area
from .._tables.table import NOTHING, Stretches, Table, Tables, Totals
from .._types import Array
from .rows import Rows, Unclean


def _last_of_each(ordered: Array) -> Array:
    xp = library_of(ordered)
    return xp.concatenate([ordered[1:] != ordered[:-1], xp.ones_like(ordered[:1], dtype=bool)])


def order(rows: Rows) -> tuple[Array, Array]:
    xp = library_of(rows.scores)
    descending = xp.flip(rows.scores.argsort(), (0,))
    return descending, _last_of_each(rows.scores[descending])


def _running(weights: Array) -> Array:
    """A cumulative sum that rounds about once. Its leading parts add exactly, so it repeats even in a GPU's order."""
    xp, parts = library_of(weights), []
    for _ in range(2):
        unit = unit_of(float(weights.sum()))
        leading = xp.floor(weights * unit * 2.0**52) * 2.0**-52 / unit
        parts.append(leading.cumsum(0))
        weights = weights - leading
    return parts[0] + (parts[1] + weights.cumsum(0))


def _count(rows: Rows, running: Callable[[Array], Array]) -> Table:
    labels, scores, weights = rows
    xp, positive = library_of(scores), labels == 1
    if not ((positive | (labels == 0)) & xp.isfinite(scores)).all():
        raise Unclean
    if weights is not None and not (counted := weights > 0).all():
        positive, scores, weights = positive[counted], scores[counted], weights[counted]
    descending, last = order(Rows(positive, scores))
    positive, ends = positive[descending], xp.where(last)[0]
    if weights is None:
        tp = positive.cumsum(0)[ends]
        fp = ends + 1 - tp
    else:
        weights = weights[descending]
        tp, fp = (running(weights * side)[ends] for side in (positive, ~positive))
    return Table(scores[descending[ends]], tp, fp)


def _plain(thresholds: Array) -> Array:
    return thresholds + thresholds.dtype.type(0)  # Makes -0.0 into 0.0, and the byte order native.


def table(rows: Rows) -> Table:
    # On the host, weights add up in one sequence as scikit-learn's do: which points a curve drops depends on it.
    counted = _count(rows, np.cumsum if library_of(rows.scores) is np else _running)
    thresholds, tp, fp = (as_array(column, "y_score") for column in counted)
    return Table(_plain(thresholds), tp, fp)


def stretches(rows: Rows) -> Stretches:
    return table(rows).stretches()


def area(rows: Rows, area: Area) -> float:
    _, tp, fp = _count(rows, _running)
    totals = Totals(tp[-1].item(), fp[-1].item()) if len(tp) else NOTHING
    return area.finish(area.portable_sum(tp, fp, NOTHING, totals), totals) if area.is_defined(*totals) else math.nan


def tables(rows: Rows, offsets: Array) -> Tables:
    segment = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
    counted = np.arange(len(segment)) if rows.weights is None else np.flatnonzero(rows.weights)
    counted = counted[np.lexsort((rows.scores[counted], -segment[counted]))[::-1]]
    segment, scores, positive = segment[counted], rows.scores[counted], rows.labels[counted] == 1
    weights = np.int64(1) if rows.weights is None else rows.weights[counted]
    offsets = segment.searchsorted(np.arange(len(offsets)))
    running, sizes = np.array([positive * weights, ~positive * weights]), np.diff(offsets)
    for size in np.unique(sizes):  # Segments of one length are the rows of a matrix.
        places = offsets[:-1][sizes == size, None] + np.arange(size)
        running[:, places] = running[:, places].cumsum(axis=2)
    ends = np.flatnonzero(_last_of_each(scores) | _last_of_each(segment))
    return Tables(_plain(scores[ends]), running[0][ends], running[1][ends], ends.searchsorted(offsets))


def placements(rows: Rows) -> Array:
    thresholds, tp, fp = table(rows)
    row = len(tp) - 1 - thresholds[::-1].searchsorted(rows.scores)
    tp_above, fp_above = (np.append(0, column)[row] for column in (tp, fp))
    return np.where(rows.labels == 1, 2 * fp[-1] - fp[row] - fp_above, tp[row] + tp_above)
