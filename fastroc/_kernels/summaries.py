"""Single figures of many tables of running counts."""

import numpy as np

from . import formulas
from .areas import add_fixed
from .compiling import In, Out, helper, kernel
from .formulas import SERIES_REACH

_reach, _halfway, _precision_along = map(helper, (formulas.reach, formulas.halfway, formulas.precision_along))


@kernel
def largest_gaps(tp: In, fp: In, starts: In, ends: In, tp_scales: In, fp_scales: In, gaps: Out) -> None:
    """The greatest distance in each table between its two columns, once each is scaled."""
    for table in range(len(ends)):
        gap = 0.0
        for i in range(starts[table], ends[table]):
            gap = max(gap, abs(tp[i] * tp_scales[table] - fp[i] * fp_scales[table]))
        gaps[table] = gap


@kernel
def gentle_precision_sums(
    tp: In, fp: In, starts: In, ends: In, units: In, straight: bool, sums: Out, is_steep: Out
) -> None:
    """Sum each table's mean precisions along its steps, but for its first and those that it marks as steep."""
    for table in range(len(ends)):
        rows, area, unit = slice(starts[table] + 1, ends[table]), (0, 0), units[table]
        last_tp, last_fp = tp[starts[table] :], fp[starts[table] :]
        next_tp, next_fp, steep = tp[rows], fp[rows], is_steep[rows]
        for i in range(len(next_tp)):
            tp_above, tp_here = np.float64(last_tp[i]), np.float64(next_tp[i])
            above, flagged = np.float64(last_tp[i] + last_fp[i]), np.float64(next_tp[i] + next_fp[i])
            reach = _reach(above, flagged)
            if straight:
                mean = 0.5 * (tp_above / above + tp_here / flagged)
            else:
                mean = _precision_along(_halfway(reach), tp_above, above, tp_here, flagged)
            is_gentle = reach <= SERIES_REACH
            area = add_fixed(area, (tp_here - tp_above) * unit * mean if is_gentle else 0.0)
            steep[i] = not is_gentle
        sums[0, table], sums[1, table] = area
