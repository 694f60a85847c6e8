"""Areas under the curves of a table of running counts, or of any stretch of one.

A stretch counts from zero. `before` is the (tp, fp) pair of all rows above it, and `total` that of the whole table.
Sums are kept in integers. They are then exact, so no way of cutting up the work can change a result by one bit,
and they vectorise without `fastmath`.
"""

import math

import numpy as np

from .compiling import In, Word, helper, kernel
from .machine import add_product, float_bits, stack_array

# Adding one of these rounds a number to a multiple of 2**-52 or 2**-78, which the sum's low bits then count.
COARSE, FINE = 1.0, 1.5 * 2.0**-26


@helper
def _add_fixed(total: tuple[int, int], term: float) -> tuple[int, int]:
    """Add a term in [0, 1] to a fixed-point (coarse, fine) sum."""
    coarse = term + COARSE
    fine = term - (coarse - COARSE) + FINE
    return total[0] + (float_bits(coarse) - float_bits(COARSE)), total[1] + (float_bits(fine) - float_bits(FINE))


@helper
def unit_of(whole: Word) -> float:
    """A power of two that scales `whole` into [0.5, 1) without rounding, so a perfect model scores exactly 1."""
    return math.ldexp(1.0, -max(math.frexp(np.float64(whole))[1], -1000))


@helper
def share_of(coarse: int, fine: int, whole: Word) -> float:
    """A fixed-point sum as a fraction of the count that it was scaled by."""
    return min((coarse * 2.0**-52 + fine * 2.0**-78) / (whole * unit_of(whole)), 1.0)


@helper
def negatives_up_to(max_fpr: float, negatives: Word) -> float:
    return max(max_fpr * float(negatives), 5e-324)


@helper
def standardised(mean_recall: float, max_fpr: float) -> float:
    """McClish's scale for a partial ROC area, on which chance is 0.5 and a perfect model 1."""
    return mean_recall if max_fpr == 1 else 0.5 + (mean_recall - max_fpr / 2) / (2 - max_fpr)


@helper
def _precision(tp: float, fp: float) -> float:
    return tp / (tp + fp)


@kernel
def precision_sum(tp: In, fp: In, before: In, total: In) -> tuple[int, int]:
    """The sum of each positive's precision: average precision is its `share_of` the positives."""
    unit, tp_before, fp_before = unit_of(total[0]), np.float64(before[0]), np.float64(before[1])
    area = _add_fixed((0, 0), tp[0] * unit * _precision(tp_before + tp[0], fp_before + fp[0]))
    next_tp, next_fp = tp[1:], fp[1:]
    for i in range(len(next_tp)):
        gained = np.float64(tp.dtype.type(next_tp[i] - tp[i]))
        area = _add_fixed(area, gained * unit * _precision(tp_before + next_tp[i], fp_before + next_fp[i]))
    return area


@kernel
def recall_sum(tp: In, fp: In, before: In, total: In, limit: float) -> tuple[int, int]:
    """The sum of the recall at each of the first `limit` negatives: the ROC area is its `share_of` that limit."""
    unit, positives, tp_before, fp_before = unit_of(limit), np.float64(total[0]), np.float64(before[0]), before[1]
    whole, beyond = 0, len(fp)
    while whole < beyond:
        middle = (whole + beyond) >> 1
        whole, beyond = (middle + 1, beyond) if fp_before + fp[middle] <= limit else (whole, middle)
    area = _add_fixed((0, 0), fp[0] * unit * ((tp_before + 0.5 * tp[0]) / positives) if whole else 0.0)
    next_tp, next_fp = tp[1:whole], fp[1:whole]
    for i in range(len(next_tp)):
        width, rise = np.float64(fp.dtype.type(next_fp[i] - fp[i])), np.float64(tp.dtype.type(next_tp[i] - tp[i]))
        area = _add_fixed(area, width * unit * ((tp_before + tp[i] + 0.5 * rise) / positives))
    if whole < len(fp):  # The step that crosses the limit counts in part.
        last_tp, last_fp = (tp[whole - 1], fp[whole - 1]) if whole else (tp.dtype.type(0), fp.dtype.type(0))
        width = limit - (fp_before + last_fp)
        if width > 0:
            rise = (tp[whole] - last_tp) * (width / (fp[whole] - last_fp))
            area = _add_fixed(area, width * unit * ((tp_before + last_tp + 0.5 * rise) / positives))
    return area


@kernel
def count_wins(tp: In, fp: In, before: In) -> tuple[Word, Word]:
    """Twice the pairs in which the positive outscores the negative, plus the tied pairs, in 128 bits."""
    wins, last_tp, last_fp = (np.uint64(0), np.uint64(0)), tp.dtype.type(0), tp.dtype.type(0)
    for i in range(len(tp)):
        wins = add_product(wins, fp[i] - last_fp, 2 * before[0] + last_tp + tp[i])
        last_tp, last_fp = tp[i], fp[i]
    return wins


@kernel
def largest_gap(tp: In, fp: In) -> float:
    """The Kolmogorov-Smirnov statistic of a whole table."""
    positive_unit, negative_unit = unit_of(tp[-1]), unit_of(fp[-1])
    positives, negatives, gap = tp[-1] * positive_unit, fp[-1] * negative_unit, 0.0
    for i in range(len(tp)):
        gap = max(gap, abs(tp[i] * positive_unit * negatives - fp[i] * negative_unit * positives))
    return gap / (positives * negatives)


ROC_AUC, AVERAGE_PRECISION, KS = range(3)


@helper
def measure(tp: In, fp: In, metric: int, max_fpr: float) -> float:
    """A metric of a whole table, or nan if a class that it needs is absent, for kernels that loop over tables."""
    if len(tp) == 0 or tp[-1] == 0 or (fp[-1] == 0 and metric != AVERAGE_PRECISION):
        return math.nan
    before, total = stack_array(2, tp.dtype), stack_array(2, tp.dtype)
    before[0], before[1], total[0], total[1] = 0, 0, tp[-1], fp[-1]
    if metric == KS:
        return largest_gap(tp, fp)
    if metric == AVERAGE_PRECISION:
        coarse, fine = precision_sum(tp, fp, before, total)
        return share_of(coarse, fine, tp[-1])
    if max_fpr == 1 and tp.dtype.type(0.5) == 0:  # The counts are integers.
        high, low = count_wins(tp, fp, before)
        return (high * 2.0**64 + low) / (2.0 * tp[-1] * fp[-1])
    limit = negatives_up_to(max_fpr, fp[-1])
    coarse, fine = recall_sum(tp, fp, before, total, limit)
    return standardised(share_of(coarse, fine, limit), max_fpr)
