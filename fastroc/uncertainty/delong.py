"""Intervals and tests for ROC AUC that need no resampling."""

from __future__ import annotations

import math
import sys
from typing import Literal, get_args

from numpy.typing import ArrayLike

from .. import _tuning
from .._inputs.values import check_choice, check_range
from .._tables import student, variance
from .._tables.variance import (
    AucEstimate,
    AucMethod,
    misranked_share,
    warn_of_narrowness,
    warn_of_zero_variance,
)
from .._types import Label
from .._warnings import lacks_class
from ..counts import ThresholdCounts
from . import placements
from .placements import Placements
from .results import Interval, PairedTest
from .sample import Sample, as_sample, read_sample

Alternative = Literal["two-sided", "greater", "less"]
TestMethod = Literal["delong", "padded"]

_BETTER_METHOD = 'method="padded"'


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
        "delong" is the usual normal interval, clipped to [0, 1]. It warns where it tends to be too
        narrow: with few rows or clusters of a class, or an AUC near 1. "score", after Newcombe
        (2006), holds there too.
    sample_weight : array-like of shape (n,), optional
        Sampling weights, such as 10 for each negative if one in ten was kept. Each row is still one
        observation. For rows that stand for several, use `counts_from_totals(...).roc_auc_ci()`.

    Returns
    -------
    Interval
        The standard error is DeLong's with either method. It and the limits are nan, with a
        warning, unless each class has two rows, or occurs in two clusters.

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
    sample = as_sample(read_sample(y_true, {"y_score": y_score}, sample_weight, cluster), pos_label)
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
        "delong" is the usual z test. It warns where it tends to be too sure: with few rows or
        clusters of a class, or AUCs near 1. "padded" holds there too. It adds the variance of half
        a row of each class on which the models wholly disagree, and uses Student's t.

    Returns
    -------
    PairedTest
        For the AUC of `a` minus that of `b`. Models that rank alike give a p-value of 1. A p-value
        too small for a float is reported as 2.2e-308, never as 0.

    Examples
    --------
    >>> import fastroc
    >>> y = [1, 1, 1, 0, 0, 0] * 10
    >>> test = fastroc.delong_test(y, [9, 8, 6, 7, 5, 4] * 10, [9, 3, 6, 7, 5, 4] * 10)
    >>> round(test.difference, 3), round(test.pvalue, 5)
    (0.333, 0.00014)
    """
    confidence = _checked_level(confidence, alternative, method)
    sample = as_sample(read_sample(y_true, {"a": a, "b": b}, sample_weight, cluster), pos_label)
    if lacks_class("ROC AUC", *sample.class_rows):
        return undefined_test(math.nan)
    of_a = placements.of_model(sample, sample.models[0])
    of_b = placements.of_model(sample, sample.models[1])
    return paired_test(sample, of_a, of_b, confidence, method, alternative)


def paired_test(
    sample: Sample,
    a: Placements,
    b: Placements,
    confidence: float,
    method: TestMethod,
    alternative: Alternative = "two-sided",
) -> PairedTest:
    """Do `delong_test`, given the two models' placements."""
    differences = placements.difference(sample, a, b)
    difference = placements.estimate(sample, differences)
    if math.isnan(difference.variance):
        return undefined_test(difference.value)
    if method == "padded":
        degrees_of_freedom = difference.sizes.degrees_of_freedom
        return _t_test(_padded(difference), degrees_of_freedom, confidence, alternative)

    if difference.variance == 0:
        # Two imperfect models that rank alike really do have no difference.
        if differences.by_row.any() or placements.estimate(sample, b).variance == 0:
            warn_of_zero_variance(_BETTER_METHOD)
    # It is enough that one of the models misranks many rows.
    elif difference.is_unreliable(max(misranked_share(a.auc), misranked_share(b.auc))):
        warn_of_narrowness(difference.sizes, _BETTER_METHOD)
    return _t_test(difference, math.inf, confidence, alternative)


def unpaired_test(
    counts_a: ThresholdCounts,
    counts_b: ThresholdCounts,
    *,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
    method: TestMethod = "delong",
) -> PairedTest:
    """Test whether ROC AUC differs between two separate sets of rows, such as two sites or months.

    It is Welch's t test on DeLong's variances, as in pROC. For two models on the same rows, use
    `delong_test`.

    Parameters
    ----------
    counts_a, counts_b : ThresholdCounts
        Unweighted counts. If they are coarsened, the limits and the p-value allow for
        `roc_auc_bounds`.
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
            raise TypeError(
                f"{name} is of type {type(counts).__name__}. "
                "Make counts with threshold_counts(y, score)."
            )

    a = variance.of_table(counts_a._table)
    b = variance.of_table(counts_b._table)
    if math.isnan(a.variance + b.variance):
        return undefined_test(a.value - b.value)

    if method == "padded":
        a = _padded(a)
        b = _padded(b)
    elif a.variance + b.variance == 0:
        warn_of_zero_variance(_BETTER_METHOD)
    elif a.is_unreliable(misranked_share(a.value)):
        warn_of_narrowness(a.sizes, _BETTER_METHOD)
    elif b.is_unreliable(misranked_share(b.value)):
        warn_of_narrowness(b.sizes, _BETTER_METHOD)

    difference = AucEstimate(
        value=a.value - b.value,
        variance=a.variance + b.variance,
        sizes=a.sizes,
        coarsening_error=a.coarsening_error + b.coarsening_error,
    )
    return _t_test(difference, _welch_degrees_of_freedom(a, b, method), confidence, alternative)


def _checked_level(confidence: float, alternative: Alternative, method: TestMethod) -> float:
    """Check the options of a test, and return the confidence as a float."""
    check_choice(alternative, get_args(Alternative), "alternative")
    check_choice(method, get_args(TestMethod), "method")
    return check_range(confidence, "(0, 1)", "confidence")


def undefined_test(difference: float) -> PairedTest:
    return PairedTest(difference, math.nan, math.nan, math.nan, math.nan)


def _padded(estimate: AucEstimate) -> AucEstimate:
    """Add the variance of a misranked row of each class, which the sample may have missed."""
    padding = _tuning.PADDING * sum(n_rows**-2 for n_rows in estimate.sizes.rows)
    return estimate._replace(variance=estimate.variance + padding)


def _welch_degrees_of_freedom(a: AucEstimate, b: AucEstimate, method: TestMethod) -> float:
    """Return the degrees of freedom of the sum of two independent variances."""
    total_variance = a.variance + b.variance
    if total_variance == 0:
        return math.inf

    denominator = 0.0
    for estimate in a, b:
        if method == "padded":
            degrees_of_freedom = estimate.sizes.degrees_of_freedom
        else:
            degrees_of_freedom = sum(estimate.sizes.rows) - 1
        denominator += estimate.variance**2 / degrees_of_freedom
    return total_variance**2 / denominator


def _t_test(
    difference: AucEstimate, degrees_of_freedom: float, confidence: float, alternative: Alternative
) -> PairedTest:
    """Test a difference against zero. With infinite degrees of freedom, this is the z test."""
    value = difference.value
    standard_error = math.sqrt(difference.variance)
    margin = student.critical_value(confidence, degrees_of_freedom) * standard_error
    margin += difference.coarsening_error
    low = max(value - margin, -1.0)
    high = min(value + margin, 1.0)

    if standard_error == 0:
        if value == 0:
            return PairedTest(value, low, high, statistic=0.0, pvalue=1.0)
        return PairedTest(value, low, high, statistic=math.nan, pvalue=math.nan)

    # Only the part of the difference that coarsening cannot explain counts as evidence.
    evidence = {"two-sided": abs(value), "greater": value, "less": -value}[alternative]
    evidence -= difference.coarsening_error
    pvalue = student.upper_tail(evidence / standard_error, degrees_of_freedom)
    if alternative == "two-sided":
        pvalue *= 2
    pvalue = min(max(pvalue, sys.float_info.min), 1.0)
    return PairedTest(value, low, high, value / standard_error, pvalue)
