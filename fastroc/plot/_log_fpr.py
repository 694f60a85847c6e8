"""A logarithmic false positive axis for ROC curves.

A logarithmic axis has no place for 0, where every curve starts and many operating points lie. So
this one is matplotlib's "symlog": logarithmic down to the lowest rate that the counts can measure,
with a short linear stretch from there to 0.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from .._types import Array
from ._models import Model

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The logarithmic part covers at least two decades. Tiny weights cannot stretch it past twelve.
_MIN_DECADES = 2
MAX_DECADES = 12
# Straight lines between rates this close together look like a smooth curve.
FINE_RATES = np.logspace(-MAX_DECADES, 0, 32 * MAX_DECADES + 1)


def lowest_log_rate(ax: Axes) -> float | None:
    """Return the rate at which the logarithmic part starts, or None if the axis is linear."""
    return vars(ax).get("fastroc_lowest_log_rate")


def use_log_fpr(ax: Axes, models: list[Model]) -> None:
    """Make the x axis logarithmic, far enough down for these models and those of earlier calls."""
    lowest = lowest_log_rate(ax)
    if lowest is None:
        if hasattr(ax, "fastroc_models"):
            raise ValueError(
                "log_fpr is True, but ax already has curves that were drawn for a linear axis. "
                "Pass log_fpr=True in the first call on these Axes."
            )
        lowest = 10.0**-_MIN_DECADES

    for model in models:
        fp = model.counts.fp
        if model.counts.negatives:
            first_rate = fp[fp.searchsorted(0, "right")] / model.counts.negatives
            decade = math.floor(math.log10(max(first_rate, 10.0**-MAX_DECADES)))
            lowest = min(lowest, 10.0**decade)

    vars(ax)["fastroc_lowest_log_rate"] = lowest
    ax.set_xscale("symlog", linthresh=lowest, linscale=0.5, subs=range(2, 10))


def log_limits(lowest: float) -> tuple[float, float]:
    """Return x limits from just left of 0 to just right of 1, like those of a linear axis."""
    # A margin of 2% of the axis, in decades. The linear stretch is about half a decade wide.
    margin = 0.02 * (0.5 - math.log10(lowest))
    return -2 * margin * lowest, 10**margin


def with_points_on_slopes(fpr: Array, tpr: Array) -> tuple[Array, Array]:
    """Add points along the sloping segments of a ROC curve, which tied scores make.

    Such a segment is straight on a linear axis, but must bend on a logarithmic one. matplotlib
    would draw it straight there too, and so show a higher recall than any threshold gives.
    """
    if np.isnan(fpr[0] + tpr[0]):  # The curve is undefined.
        return fpr, tpr
    segment_ends = fpr.searchsorted(FINE_RATES)
    is_sloping = tpr[segment_ends] > tpr[segment_ends - 1]
    is_within_segment = fpr[segment_ends] > FINE_RATES
    is_added = is_sloping & is_within_segment

    added_fpr = FINE_RATES[is_added]
    added_tpr = np.interp(added_fpr, fpr, tpr)
    positions = segment_ends[is_added]
    return np.insert(fpr, positions, added_fpr), np.insert(tpr, positions, added_tpr)
