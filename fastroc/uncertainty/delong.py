"""Intervals and tests for ROC AUC that need no resampling."""

import math
import sys
from typing import Literal, get_args

from numpy.typing import ArrayLike

from .. import _tuning
from .._inputs.values import check_choice, check_range
from .._tables import student, variance
from .._tables.variance import AucMethod, Estimate, warn_of_narrowness, warn_of_zero_variance
from .._types import Label
from .._warnings import lacks_class
from ..counts import ThresholdCounts
from . import placements
from .results import Interval, PairedTest
from .sample import as_sample

Alternative = Literal["two-sided", "greater", "less"]
TestMethod = Literal["delong", "padded"]

_BETTER = 'method="padded"'


def roc_auc_ci(
    y_true: ArrayLike,
    y_score: ArrayLike,
    confidence: float = 0.95,
    cluster: ArrayLike | None = None,
    pos_label: Label | None = None,
    *,
    method: AucMethod = "delong",
    sample_weight: ArrayLike | None = None,
) -> Interval:
    """Compute ROC AUC with a confidence interval.

    Parameters
    ----------
    y_true, y_score, pos_label
        As in `threshold_counts`.
    confidence : float in (0, 1)
        The interval's level.
    cluster : array-like of shape (n,), optional
        The patient, customer or other unit of each row, if rows that share one are not independent.
    method : {"delong", "score"}
        "delong" is the usual normal interval, clipped to [0, 1]. It warns where it tends to be too narrow: with few
        rows or clusters of a class, or an AUC near 1. "score", after Newcombe (2006), holds there too.
    sample_weight : array-like of shape (n,), optional
        Sampling weights: 10 for a row of a kind of which one in ten was kept. Each row is still one observation,
        so for rows that stand for several use `counts_from_totals(...).roc_auc_ci()`.

    Returns
    -------
    Interval
        The standard error is DeLong's with either method. It and the limits are nan, with a warning, unless each
        class has two rows, or occurs in two clusters.

    Examples
    --------
    >>> import fastroc
    >>> interval = fastroc.roc_auc_ci([1, 1, 0, 1, 0, 0] * 50, [0.9, 0.8, 0.7, 0.6, 0.5, 0.4] * 50)
    >>> [round(value, 3) for value in interval]
    [0.889, 0.853, 0.925, 0.018]
    >>> round(fastroc.roc_auc_ci([1, 1, 1, 0, 0, 0], [6, 5, 4, 3, 2, 1], method="score").low, 2)
    0.5
    """
    confidence = variance.checked_level(confidence, method)
    sample = as_sample(y_true, sample_weight, cluster, pos_label, y_score=y_score)
    estimate = variance.UNDEFINED
    if not lacks_class("ROC AUC", *sample.class_rows):
        estimate = placements.estimate(sample, placements.of_model(sample, sample.models[0]))
    return variance.interval(estimate, confidence, method)


def delong_test(
    y_true: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
    cluster: ArrayLike | None = None,
    pos_label: Label | None = None,
    *,
    method: TestMethod = "delong",
    sample_weight: ArrayLike | None = None,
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
    confidence, cluster, sample_weight
        As in `roc_auc_ci`.
    method : {"delong", "padded"}
        "delong" is the usual z test. It warns where it tends to be too sure: with few rows or clusters of a class,
        or AUCs near 1. "padded" holds there too. It adds the variance of half a row of each class on which the models
        wholly disagree, and uses Student's t.

    Returns
    -------
    PairedTest
        For the AUC of `a` minus that of `b`. Models that rank alike give a p-value of 1. One too small for a float
        is reported as 2.2e-308, never as 0.

    Examples
    --------
    >>> import fastroc
    >>> y = [1, 1, 1, 0, 0, 0] * 10
    >>> test = fastroc.delong_test(y, [9, 8, 6, 7, 5, 4] * 10, [9, 3, 6, 7, 5, 4] * 10)
    >>> round(test.difference, 3), round(test.pvalue, 5)
    (0.333, 0.00014)
    """
    confidence = _checked_level(confidence, alternative, method)
    sample = as_sample(y_true, sample_weight, cluster, pos_label, a=a, b=b)
    if lacks_class("ROC AUC", *sample.class_rows):
        return PairedTest(*[math.nan] * 5)
    gains, baseline = (placements.of_model(sample, scores) for scores in sample.models)
    gains -= baseline
    difference, area = placements.estimate(sample, gains), placements.mean(sample, baseline)
    sizes = difference.sizes
    if math.isnan(difference.variance):
        return PairedTest(difference.value, *[math.nan] * 4)
    if method == "padded":
        return _test(_padded(difference), sizes.freedom, confidence, alternative)
    if difference.variance == 0:
        if gains.any() or placements.estimate(sample, baseline).variance == 0:  # Else the models simply rank alike.
            warn_of_zero_variance(_BETTER)
    elif difference.is_shaky(max(min(each, 1 - each) for each in (area, area + difference.value))):
        warn_of_narrowness(sizes, _BETTER)
    return _test(difference, math.inf, confidence, alternative)


def unpaired_test(
    counts_a: ThresholdCounts,
    counts_b: ThresholdCounts,
    *,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
    method: TestMethod = "delong",
) -> PairedTest:
    """Test whether ROC AUC differs between two separate sets of rows, such as two sites or two months.

    It is Welch's t test on DeLong's variances, as in pROC. For two models on the same rows use `delong_test`.

    Parameters
    ----------
    counts_a, counts_b : ThresholdCounts
        Unweighted counts. If they are coarsened, the limits and the p-value allow for `roc_auc_bounds`.
    alternative, confidence, method
        As in `delong_test`.

    Returns
    -------
    PairedTest
        For the AUC of `counts_a` minus that of `counts_b`.

    Examples
    --------
    >>> import fastroc
    >>> y = [1, 1, 1, 0, 0, 0] * 30
    >>> may = fastroc.threshold_counts(y, [9, 8, 6, 7, 5, 4] * 30)
    >>> june = fastroc.threshold_counts(y, [9, 8, 4, 7, 6, 3] * 30)
    >>> test = fastroc.unpaired_test(may, june)
    >>> round(test.difference, 3), round(test.pvalue, 3)
    (0.111, 0.012)
    """
    confidence = _checked_level(confidence, alternative, method)
    for name, counts in ("counts_a", counts_a), ("counts_b", counts_b):
        if not isinstance(counts, ThresholdCounts):
            raise TypeError(f"{name} is of type {type(counts).__name__}. Make counts with threshold_counts(y, score).")
    both = a, b = [variance.of_table(each._table, each.is_exact) for each in (counts_a, counts_b)]
    if math.isnan(a.variance + b.variance):
        return PairedTest(a.value - b.value, *[math.nan] * 4)
    if method == "padded":
        both = a, b = [_padded(each) for each in both]
    elif a.variance + b.variance == 0:
        warn_of_zero_variance(_BETTER)
    elif shaky := [each for each in both if each.is_shaky(each.room)]:
        warn_of_narrowness(shaky[0].sizes, _BETTER)
    total = a.variance + b.variance
    freedoms = [each.sizes.freedom if method == "padded" else sum(each.sizes.rows) - 1 for each in both]
    welch = total**2 / (a.variance**2 / freedoms[0] + b.variance**2 / freedoms[1]) if total else math.inf
    return _test(Estimate(a.value - b.value, total, a.sizes, a.doubt + b.doubt), welch, confidence, alternative)


def _checked_level(confidence: float, alternative: Alternative, method: TestMethod) -> float:
    check_choice(alternative, get_args(Alternative), "alternative")
    check_choice(method, get_args(TestMethod), "method")
    return check_range(confidence, "(0, 1)", "confidence")


def _padded(estimate: Estimate) -> Estimate:
    """Add the variance of a wholly misranked row of each class, which the sample may have missed by chance."""
    padding = _tuning.PADDING * sum(rows**-2 for rows in estimate.sizes.rows)
    return estimate._replace(variance=estimate.variance + padding)


def _test(difference: Estimate, freedom: float, confidence: float, alternative: Alternative) -> PairedTest:
    value, error, doubt = difference.value, math.sqrt(difference.variance), difference.doubt
    margin = student.deviate(confidence, freedom) * error + doubt
    limits = max(value - margin, -1.0), min(value + margin, 1.0)
    if error == 0:
        return PairedTest(value, *limits, *((0.0, 1.0) if value == 0 else (math.nan, math.nan)))
    lead = {"two-sided": abs(value), "greater": value, "less": -value}[alternative]
    pvalue = student.tail((lead - doubt) / error, freedom) * (2 if alternative == "two-sided" else 1)
    return PairedTest(value, *limits, value / error, min(max(pvalue, sys.float_info.min), 1.0))
