"""Single figures of each of many tables. A table's rows run from its start to its end."""

import numpy as np

from .areas import add_fixed
from .decorators import (
    BytesOut,
    FloatsIn,
    FloatsOut,
    In,
    IntMatrixOut,
    IntsIn,
    dtypes,
    kernel,
)
from .floats import count_as_float, small_count_as_float
from .machine import float_bits, float_from_bits, window

# A step is gentle if it adds at most 1/2048 to the flagged rows. A blend is then right to 1e-15.
_GENTLE_GROWTH = 2048


@kernel
@dtypes("tp, fp", [np.int64, np.float64])
def largest_gaps(
    tp: In,
    fp: In,
    starts: IntsIn,
    ends: IntsIn,
    tp_scales: FloatsIn,
    fp_scales: FloatsIn,
    gaps: FloatsOut,
) -> None:
    """Write the greatest distance in each table between its two columns, once each is scaled."""
    for table in range(len(ends)):
        size = ends[table] - starts[table]
        table_tp = window(tp, starts[table], size)
        table_fp = window(fp, starts[table], size)
        # The bits of a distance order it as well, and a maximum of integers runs in vectors.
        widest = 0
        for i in range(size):
            scaled_tp = count_as_float(table_tp[i]) * tp_scales[table]
            scaled_fp = count_as_float(table_fp[i]) * fp_scales[table]
            widest = max(widest, float_bits(abs(scaled_tp - scaled_fp)))
        gaps[table] = float_from_bits(widest)


@kernel
@dtypes("tp, fp", [np.int64, np.float64])
def sum_gentle_precisions(
    tp: In,
    fp: In,
    starts: IntsIn,
    ends: IntsIn,
    tp_units: FloatsIn,
    units: FloatsIn,
    bend: float,
    sums: IntMatrixOut,
    is_steep: BytesOut,
) -> None:
    """Sum the mean precision along each gentle step after a start, and flag the other steps.

    The mean is the precision of a blend of the step's two ends. A `bend` of 0 gives the mean of a
    straight line. One of 0.5 gives that of Davis and Goadrich's curve, up to the fourth power of
    the step's growth. The units prevent overflow. Each sum is a column of `sums`, in fixed point.
    """
    for table in range(len(ends)):
        total = (0, 0)
        n_steps = ends[table] - starts[table] - 1
        if n_steps > 0:
            tp_unit = tp_units[table]
            unit = units[table]
            upper_tp = window(tp, starts[table], n_steps)
            upper_fp = window(fp, starts[table], n_steps)
            lower_tp = window(tp, starts[table] + 1, n_steps)
            lower_fp = window(fp, starts[table] + 1, n_steps)
            step_is_steep = window(is_steep, starts[table] + 1, n_steps)
            for i in range(n_steps):
                tp_before = small_count_as_float(upper_tp[i])
                tp_after = small_count_as_float(lower_tp[i])
                flagged_before = tp_before + small_count_as_float(upper_fp[i])
                flagged_after = tp_after + small_count_as_float(lower_fp[i])

                share_before = (flagged_after + bend * flagged_before) * unit
                share_after = (flagged_before + bend * flagged_after) * unit
                blended_flagged = flagged_before * share_before + flagged_after * share_after
                mean = (tp_before * share_before + tp_after * share_after) / blended_flagged

                is_gentle = (flagged_after - flagged_before) * _GENTLE_GROWTH <= flagged_before
                is_gentle &= blended_flagged > 1e-290
                term = (tp_after - tp_before) * tp_unit * mean
                total = add_fixed(total, term if is_gentle else 0.0)
                # A step that gains no positives has no area, however steep it is.
                step_is_steep[i] = (not is_gentle) & (tp_after > tp_before)
        sums[0, table] = total[0]
        sums[1, table] = total[1]
