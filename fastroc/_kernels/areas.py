"""Exact sums for the areas under the curves of a table, or of any stretch of its rows.

A stretch counts from zero, and `tp_above` and `fp_above` are the counts of all the rows above it.
Each sum is kept in two integers. So no way of cutting up the work changes a result by one bit, and
the loops run in vectors without `fastmath`.
"""

import numpy as np

from .. import _formulas
from .._constants import PAIRS, PRECISION
from .._formulas import COARSE, FINE
from .decorators import FloatsIn, In, IntMatrixOut, IntsIn, dtypes, helper, kernel
from .floats import count_as_float
from .machine import add_product, float_bits, float_from_bits, window

_fixed_point = helper(_formulas.fixed_point)
_precision_term = helper(_formulas.precision_term)
_recall_term = helper(_formulas.recall_term)


@helper
def add_fixed(total: tuple[int, int], term: float) -> tuple[int, int]:
    """Add a term from 0 to 1 to a sum in fixed point, which is (coarse units, fine units)."""
    coarse, fine = _fixed_point(term)
    coarse_units = float_bits(coarse) - float_bits(COARSE)
    fine_units = float_bits(fine) - float_bits(FINE)
    return total[0] + coarse_units, total[1] + fine_units


@helper
def _unit_of(whole: float) -> float:
    """Return `_formulas.unit_of(whole)` from the bits, since a kernel cannot call `frexp`."""
    exponent = max((float_bits(whole) >> 52) - 1022, -1000)
    return float_from_bits((1023 - exponent) << 52)


@helper
def _sum_wins(tp: In, fp: In) -> tuple[int, int]:
    """Count twice each pair in which the positive outscores the negative, and once each tie."""
    last = len(tp) - 1
    next_tp = window(tp, 1, last)
    next_fp = window(fp, 1, last)
    if np.float64(tp[last]) * np.float64(fp[last]) < 2.0**61:
        # The sum fits 64 bits, so it can run in vectors.
        wins = np.int64(tp[0]) * np.int64(fp[0])
        for i in range(last):
            wins += np.int64(next_fp[i] - fp[i]) * np.int64(next_tp[i] + tp[i])
        return 0, wins

    total = add_product((0, 0), np.int64(tp[0]), np.int64(fp[0]))
    for i in range(last):
        total = add_product(total, np.int64(next_fp[i] - fp[i]), np.int64(next_tp[i] + tp[i]))
    return total


@helper
def _sum_precisions(
    tp: In, fp: In, tp_above: float, fp_above: float, positives: float
) -> tuple[int, int]:
    """Sum the precision at each positive."""
    unit = _unit_of(positives)
    first_term = _precision_term(np.float64(tp[0]), tp_above + tp[0], fp_above + fp[0], unit)
    total = add_fixed((0, 0), first_term)
    next_tp = window(tp, 1, len(tp) - 1)
    next_fp = window(fp, 1, len(fp) - 1)
    for i in range(len(next_tp)):
        gained = count_as_float(tp.dtype.type(next_tp[i] - tp[i]))
        row_tp = tp_above + count_as_float(next_tp[i])
        row_fp = fp_above + count_as_float(next_fp[i])
        total = add_fixed(total, _precision_term(gained, row_tp, row_fp, unit))
    return total


@helper
def _sum_recalls(
    tp: In, fp: In, tp_above: float, fp_above: float, positives: float, limit: float
) -> tuple[int, int]:
    """Sum the recall at each of the first `limit` negatives."""
    count = tp.dtype.type
    unit = _unit_of(limit)

    # Find by bisection how many rows lie wholly within the limit.
    n_within = 0
    beyond = len(fp)
    while n_within < beyond:
        middle = (n_within + beyond) >> 1
        if fp_above + fp[middle] <= limit:
            n_within = middle + 1
        else:
            beyond = middle

    # Each of those adds a whole step of the ROC curve.
    total = (0, 0)
    last_tp = count(0)
    last_fp = count(0)
    if n_within > 0:
        first_term = _recall_term(np.float64(fp[0]), np.float64(tp[0]), tp_above, positives, unit)
        total = add_fixed(total, first_term)
        next_tp = window(tp, 1, n_within - 1)
        next_fp = window(fp, 1, n_within - 1)
        for i in range(len(next_tp)):
            width = np.float64(count(next_fp[i] - fp[i]))
            rise = np.float64(count(next_tp[i] - tp[i]))
            total = add_fixed(total, _recall_term(width, rise, tp_above + tp[i], positives, unit))
        last_tp = tp[n_within - 1]
        last_fp = fp[n_within - 1]

    # The step that crosses the limit counts in part.
    width = limit - (fp_above + last_fp)
    if n_within < len(fp) and width > 0:
        rise = (tp[n_within] - last_tp) * (width / (fp[n_within] - last_fp))
        total = add_fixed(total, _recall_term(width, rise, tp_above + last_tp, positives, unit))
    return total


@kernel
@dtypes("tp, fp", [np.int32, np.int64, np.float64])
def sum_area(
    kind: int, tp: In, fp: In, tp_above: float, fp_above: float, positives: float, limit: float
) -> tuple[int, int]:
    """Return the two parts of an area's sum over a stretch of one or more rows.

    `positives` is the whole table's. Only RECALL reads `limit`. PAIRS sums the pairs within the
    stretch alone, since floats could not hold the counts above it exactly.
    """
    if kind == PAIRS:
        return _sum_wins(tp, fp)
    if kind == PRECISION:
        return _sum_precisions(tp, fp, tp_above, fp_above, positives)
    return _sum_recalls(tp, fp, tp_above, fp_above, positives, limit)


@kernel
@dtypes("tp, fp", [np.int64, np.float64])
def sum_area_of_each(
    kind: int, tp: In, fp: In, offsets: IntsIn, limits: FloatsIn, sums: IntMatrixOut
) -> None:
    """Do `sum_area` for each of many whole tables, and write each to a column of `sums`."""
    for table in range(len(offsets) - 1):
        start = offsets[table]
        size = offsets[table + 1] - start
        parts = (0, 0)
        if size > 0:
            table_tp = window(tp, start, size)
            table_fp = window(fp, start, size)
            positives = np.float64(table_tp[size - 1])
            parts = sum_area(kind, table_tp, table_fp, 0.0, 0.0, positives, limits[table])
        sums[0, table] = parts[0]
        sums[1, table] = parts[1]
