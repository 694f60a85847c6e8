"""Single figures of many tables of running counts."""

import numpy as np

from . import formulas
from .areas import add_fixed
from .compiling import In, Out, Word, helper, kernel

_step_precision = helper(formulas.step_precision)


@kernel
def largest_gaps(tp: In, fp: In, starts: In, ends: In, tp_scales: In, fp_scales: In, gaps: Out) -> None:
    """The greatest distance in each table between its two columns, once each is scaled."""
    for table in range(len(ends)):
        gap = 0.0
        for i in range(starts[table], ends[table]):
            gap = max(gap, abs(tp[i] * tp_scales[table] - fp[i] * fp_scales[table]))
        gaps[table] = gap


@helper
def _as_float(count: Word) -> float:
    """An integer below 2**52 becomes the low bits of a float. Only AVX-512 can convert in vectors any other way."""
    if isinstance(count, float):
        return count
    return np.int64(count | 0x4330_0000_0000_0000).view(np.float64) - 2.0**52


@kernel
def gentle_precision_sums(
    tp: In, fp: In, starts: In, ends: In, tp_units: In, units: In, bend: float, sums: Out, is_steep: Out
) -> None:
    """Sum the mean precisions of the steps down from each stretch's first row, but for those that it marks as steep."""
    for table in range(len(ends)):
        rows, area, tp_unit, unit = slice(starts[table] + 1, ends[table]), (0, 0), tp_units[table], units[table]
        last_tp, last_fp = tp[starts[table] :], fp[starts[table] :]
        next_tp, next_fp, steep = tp[rows], fp[rows], is_steep[rows]
        for i in range(len(next_tp)):
            tp_above, tp_here = _as_float(last_tp[i]), _as_float(next_tp[i])
            above, flagged = tp_above + _as_float(last_fp[i]), tp_here + _as_float(next_fp[i])
            mean, is_gentle = _step_precision(tp_above, above, tp_here, flagged, bend, unit)
            area = add_fixed(area, (tp_here - tp_above) * tp_unit * mean if is_gentle else 0.0)
            steep[i] = not is_gentle
        sums[0, table], sums[1, table] = area
