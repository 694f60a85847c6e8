"""Exact sums for the areas under the curves of a table of running counts, or of any stretch of one.

A stretch counts from zero, and `tp_above` and `fp_above` are the counts of all rows above it. Sums are kept in
integers, so no way of cutting up the work can change a result by one bit, and they vectorise without `fastmath`.
The plural kernels write a row of `sums` for each of many whole tables.
"""

import numpy as np

from . import formulas
from .compiling import In, Out, Word, helper, kernel
from .formulas import COARSE, FINE
from .machine import add_product, float_bits, window

_fixed_point = helper(formulas.fixed_point)
_precision_term, _recall_term = helper(formulas.precision_term), helper(formulas.recall_term)


@helper
def add_fixed(total: tuple[int, int], term: float) -> tuple[int, int]:
    """Add a term in [0, 1] to a fixed-point (coarse, fine) sum."""
    coarse, fine = _fixed_point(term)
    return total[0] + (float_bits(coarse) - float_bits(COARSE)), total[1] + (float_bits(fine) - float_bits(FINE))


@kernel
def precision_sum(tp: In, fp: In, tp_above: float, fp_above: float, unit: float) -> tuple[int, int]:
    """The sum of each positive's precision."""
    area = add_fixed((0, 0), _precision_term(np.float64(tp[0]), tp_above + tp[0], fp_above + fp[0], unit))
    next_tp, next_fp = tp[1:], fp[1:]
    for i in range(len(next_tp)):
        gained = np.float64(tp.dtype.type(next_tp[i] - tp[i]))
        area = add_fixed(area, _precision_term(gained, tp_above + next_tp[i], fp_above + next_fp[i], unit))
    return area


@kernel
def recall_sum(
    tp: In, fp: In, tp_above: float, fp_above: float, positives: float, limit: float, unit: float
) -> tuple[int, int]:
    """The sum of the recall at each of the first `limit` negatives."""
    whole, beyond = 0, len(fp)
    while whole < beyond:
        middle = (whole + beyond) >> 1
        whole, beyond = (middle + 1, beyond) if fp_above + fp[middle] <= limit else (whole, middle)
    first = _recall_term(np.float64(fp[0]), np.float64(tp[0]), tp_above, positives, unit)
    area = add_fixed((0, 0), first if whole else 0.0)
    next_tp, next_fp = tp[1:whole], fp[1:whole]
    for i in range(len(next_tp)):
        width, rise = np.float64(fp.dtype.type(next_fp[i] - fp[i])), np.float64(tp.dtype.type(next_tp[i] - tp[i]))
        area = add_fixed(area, _recall_term(width, rise, tp_above + tp[i], positives, unit))
    if whole < len(fp):  # The step that crosses the limit counts in part.
        last_tp, last_fp = (tp[whole - 1], fp[whole - 1]) if whole else (tp.dtype.type(0), fp.dtype.type(0))
        width = limit - (fp_above + last_fp)
        if width > 0:
            rise = (tp[whole] - last_tp) * (width / (fp[whole] - last_fp))
            area = add_fixed(area, _recall_term(width, rise, tp_above + last_tp, positives, unit))
    return area


@kernel
def win_sum(tp: In, fp: In, tp_above: int) -> tuple[Word, Word]:
    """Twice the pairs in which the positive outscores the negative, plus the tied pairs, as 128 bits: (high, low)."""
    wins, last_tp, last_fp = (np.uint64(0), np.uint64(0)), tp.dtype.type(0), tp.dtype.type(0)
    for i in range(len(tp)):
        wins = add_product(wins, fp[i] - last_fp, 2 * tp_above + last_tp + tp[i])
        last_tp, last_fp = tp[i], fp[i]
    return wins


@kernel
def precision_sums(tp: In, fp: In, starts: In, ends: In, units: In, sums: Out) -> None:
    for i in range(len(ends)):
        if starts[i] < ends[i]:
            rows = slice(starts[i], ends[i])
            sums[0, i], sums[1, i] = precision_sum(tp[rows], fp[rows], 0.0, 0.0, units[i])


@kernel
def recall_sums(tp: In, fp: In, starts: In, ends: In, limits: In, units: In, sums: Out) -> None:
    for i in range(len(ends)):
        if starts[i] < ends[i]:
            rows, positives = slice(starts[i], ends[i]), np.float64(tp[ends[i] - 1])
            sums[0, i], sums[1, i] = recall_sum(tp[rows], fp[rows], 0.0, 0.0, positives, limits[i], units[i])


@kernel
def win_sums(tp: In, fp: In, starts: In, ends: In, sums: Out) -> None:
    """Only the low 64 bits, which vectors can sum."""
    for i in range(len(ends)):
        a, b = window(tp, starts[i], ends[i] - starts[i]), window(fp, starts[i], ends[i] - starts[i])
        wins = a[0] * b[0] if len(a) else 0
        for row in range(len(a) - 1):
            wins += (b[row + 1] - b[row]) * (a[row + 1] + a[row])
        sums[i] = wins
