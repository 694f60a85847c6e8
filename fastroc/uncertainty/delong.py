"""The variance of ROC AUC by DeLong, DeLong and Clarke-Pearson (1988), and for clusters by Obuchowski (1997).

AUC is the mean, over either class, of each row's *placement*: the share of the other class that it is correctly
ranked against. Its variance follows from the spread of the placements, which one ordering gives for all rows.
"""

import math
import sys
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _engines, _kernels
from .._engines.rows import Rows
from .._inputs.groups import as_groups
from .._inputs.values import check_choice, check_range
from .._problems.binary import as_rows
from .._types import Array
from .._warnings import lacks_class
from .results import Interval, PairedTest, count_units, too_few, warn_of_zero_variance


def _mean_placement(placements: Array, positive: Array) -> float:
    positives, negatives = count_units(positive, None)
    return _kernels.spread.class_sums(placements, positive)[0] / (2 * positives * negatives)


def _variance(placements: Array, positive: Array, clusters: Array | None) -> float:
    positives, negatives = count_units(positive, None)
    totals = _kernels.spread.class_sums(placements, positive)
    if clusters is None:
        squares, cross = (
            _kernels.spread.class_squares(placements, positive, totals[0] / positives, totals[1] / negatives),
            0.0,
        )
    else:
        # Centred in whole numbers, so that clusters which are all alike give exactly zero.
        sums = [
            (np.bincount(clusters, placements * side) * rows - np.bincount(clusters, side) * total) / rows
            for side, rows, total in zip((positive, ~positive), (positives, negatives), totals, strict=True)
        ]
        squares = (sums[0] ** 2).sum(), (sums[1] ** 2).sum()
        cross = 2 * len(sums[0]) / (len(sums[0]) - 1) * (sums[0] * sums[1]).sum()
    within = sum(
        units / (units - 1) * each for units, each in zip(count_units(positive, clusters), squares, strict=True)
    )
    return max(float(within + cross), 0.0) / (2.0 * positives * negatives) ** 2


def _limits(estimate: float, standard_error: float, confidence: float, least: float) -> tuple[float, float]:
    margin = -NormalDist().inv_cdf((1 - confidence) / 2) * standard_error
    return max(estimate - margin, least), min(estimate + margin, 1.0)


def roc_auc_ci(
    y_true: ArrayLike,
    y_score: ArrayLike,
    confidence: float = 0.95,
    cluster: ArrayLike | None = None,
    pos_label: Any = None,
) -> Interval:
    """Compute ROC AUC with DeLong's confidence interval.

    Parameters
    ----------
    y_true, y_score, pos_label
        As in `threshold_counts`.
    confidence : float in (0, 1)
        The interval's level.
    cluster : array-like of shape (n,), optional
        The patient, customer or other unit of each row, if rows that share one are not independent.

    Returns
    -------
    estimate, low, high, standard_error : float
        A named tuple. The limits are clipped to [0, 1]. They are nan, with a warning, unless each class has two
        rows, or occurs in two clusters.

    Examples
    --------
    >>> import fastroc
    >>> interval = fastroc.roc_auc_ci([1, 1, 0, 1, 0, 0], [0.9, 0.8, 0.7, 0.6, 0.5, 0.4])
    >>> [round(value, 3) for value in interval]
    [0.889, 0.581, 1.0, 0.157]
    """
    confidence = check_range(confidence, "(0, 1)", "confidence")
    positive, (scores,) = as_rows(y_true, pos_label, y_score=y_score)
    clusters = None if cluster is None else as_groups(cluster, positive, "cluster")[1]
    if lacks_class("ROC AUC", *count_units(positive, None)):
        return Interval(*[math.nan] * 4)
    placements = _engines.placements(Rows(positive, scores))
    estimate = _mean_placement(placements, positive)
    if too_few(positive, clusters):
        return Interval(estimate, math.nan, math.nan, math.nan)
    standard_error = math.sqrt(_variance(placements, positive, clusters))
    if standard_error == 0:
        warn_of_zero_variance()
    return Interval(estimate, *_limits(estimate, standard_error, confidence, 0.0), standard_error)


def delong_test(
    y_true: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    alternative: str = "two-sided",
    confidence: float = 0.95,
    cluster: ArrayLike | None = None,
    pos_label: Any = None,
) -> PairedTest:
    """Test whether two models that scored the same rows differ in ROC AUC.

    Parameters
    ----------
    y_true, pos_label
        As in `threshold_counts`.
    a, b : array-like of shape (n,)
        Each model's scores.
    alternative : {"two-sided", "greater", "less"}
        "greater" tests whether `a` has the higher AUC. The interval is two-sided in every case.
    confidence, cluster
        As in `roc_auc_ci`.

    Returns
    -------
    difference, low, high, statistic, pvalue : float
        A named tuple, for the AUC of `a` minus that of `b`. Models that rank alike give a p-value of 1. One too
        small for a float is reported as 2.2e-308, never as 0.

    Examples
    --------
    >>> import fastroc
    >>> y = [1, 1, 1, 0, 0, 0]
    >>> test = fastroc.delong_test(y, [0.9, 0.8, 0.6, 0.7, 0.5, 0.4], [0.9, 0.3, 0.6, 0.7, 0.5, 0.4])
    >>> round(test.difference, 3), round(test.pvalue, 3)
    (0.333, 0.317)
    """
    check_choice(alternative, ("two-sided", "greater", "less"), "alternative")
    confidence = check_range(confidence, "(0, 1)", "confidence")
    positive, models = as_rows(y_true, pos_label, a=a, b=b)
    clusters = None if cluster is None else as_groups(cluster, positive, "cluster")[1]
    if lacks_class("ROC AUC", *count_units(positive, None)):
        return PairedTest(*[math.nan] * 5)
    placements, baseline = (_engines.placements(Rows(positive, scores)) for scores in models)
    placements -= baseline
    difference = _mean_placement(placements, positive)
    if too_few(positive, clusters):
        return PairedTest(difference, *[math.nan] * 4)
    standard_error = math.sqrt(_variance(placements, positive, clusters))
    limits = _limits(difference, standard_error, confidence, -1.0)
    if standard_error == 0:
        if placements.any() or _variance(baseline, positive, clusters) == 0:  # Else the models simply rank alike.
            warn_of_zero_variance()
        return PairedTest(difference, *limits, *((0.0, 1.0) if difference == 0 else (math.nan, math.nan)))
    statistic = difference / standard_error
    beyond = {"two-sided": abs(statistic), "greater": statistic, "less": -statistic}[alternative]
    pvalue = math.erfc(beyond / math.sqrt(2)) * (1 if alternative == "two-sided" else 0.5)
    return PairedTest(difference, *limits, statistic, max(pvalue, sys.float_info.min))
