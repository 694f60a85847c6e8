"""The area under a part of the ROC curve, over a range of false positive rate or of recall."""

from __future__ import annotations

import math
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.questions import as_range
from .._inputs.values import OptionError, check_choice
from .._warnings import lacks_class
from .bisection import crossing
from .resolution import warn_if_too_fine
from .table import Table

Scale = Literal["raw", "mean", "mcclish"]


def partial_auc(
    table: Table, fpr: ArrayLike | None, recall: ArrayLike | None, scale: Scale
) -> float:
    """Check the arguments of `ThresholdCounts.partial_auc`, and return the area."""
    check_choice(scale, get_args(Scale), "scale")
    if fpr is not None and recall is None:
        low, high = as_range(fpr, "fpr")
    elif recall is not None and fpr is None:
        low, high = as_range(recall, "recall")
    else:
        raise OptionError("Give one range: either fpr=(low, high) or recall=(low, high).")
    if lacks_class("The partial AUC", table.positives, table.negatives):
        return math.nan

    # Find the mean height of the curve, and that of the diagonal, which a random score follows.
    if fpr is not None:
        warn_if_too_fine(table, "fpr", high)
        height = _mean_recall(table, low, high)
        chance = (low + high) / 2
    else:
        # Over a range of recall, the height is the specificity. With the classes swapped, the mean
        # recall is the mean false positive rate.
        warn_if_too_fine(table, "fnr", 1 - low)
        height = 1 - _mean_recall(table._replace(tp=table.fp, fp=table.tp), low, high)
        chance = 1 - (low + high) / 2

    if scale == "raw":
        return height * (high - low)
    if scale == "mean":
        return height
    return 1 - 0.5 * (1 - height) / (1 - chance)


def _mean_recall(table: Table, low: float, high: float) -> float:
    """Return the mean height of the ROC curve between two false positive rates."""
    # Cut the curve at both ends of the range, and keep the rows between.
    fp_low = low * table.negatives
    fp_high = high * table.negatives
    start = crossing(table.as_tables(), lambda tp, fp: fp, fp_low, last=True)
    end = crossing(table.as_tables(), lambda tp, fp: fp, fp_high)
    inside = slice(start.rows_above.item(), end.rows_above.item())
    recalls = np.concatenate([start.tp, table.tp[inside], end.tp]) / table.positives
    widths = np.diff(np.concatenate([[fp_low], table.fp[inside], [fp_high]]))

    if not widths.any():
        # The range is so narrow that its two ends round to the same count.
        return recalls.item(0)
    heights = (recalls[:-1] + recalls[1:]) / 2
    return min(float(np.average(heights, weights=widths)), 1.0)
