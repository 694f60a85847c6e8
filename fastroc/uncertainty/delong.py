"""Intervals and tests for ROC AUC that need no resampling."""

from __future__ import annotations

from typing import get_args

from numpy.typing import ArrayLike

from .._inputs.values import check_choice, check_range
from .._tables import intervals, variance
from .._tables.influences import ROC_AUC
from .._tables.intervals import AucMethod
from .._types import Label
from ..counts import ThresholdCounts
from ..interval import Interval
from . import significance, spread
from .results import PairedTest
from .sample import as_sample, read_sample
from .significance import Alternative, TestMethod


def roc_auc_ci(
    y_true: ArrayLike,
    y_score: ArrayLike,
    confidence: float = 0.95,
    cluster: ArrayLike | None = None,
    pos_label: Label | None = None,
    *,
    method: AucMethod = "auto",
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
    method : {"auto", "delong", "score"}
        "delong" is the usual normal interval, clipped to [0, 1]. It is too narrow with few rows or
        clusters of a class, an AUC near 1, or very uneven weights. "score", after Newcombe (2006),
        holds there too. "auto" takes "delong" where that holds, and otherwise "score", with room
        for rows that the model gets wholly wrong.
    sample_weight : array-like of shape (n,), optional
        Sampling weights, such as 10 for each negative if one in ten was kept. Each row is still one
        observation. For rows that stand for several, use `counts_from_totals(...).roc_auc_ci()`.

    Returns
    -------
    Interval
        The standard error is DeLong's with any method. It and the limits are nan, with a
        warning, unless each class has two rows, or occurs in two clusters.

    See Also
    --------
    delong_test : Whether two models differ in ROC AUC.
    compare : Intervals for other metrics, and for cross-validation.

    References
    ----------
    - DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more correlated
      receiver operating characteristic curves: a nonparametric approach. Biometrics 44, 837-845.
    - Obuchowski (1997). Nonparametric analysis of clustered ROC curve data. Biometrics 53, 567-578.
    - Newcombe (2006). Confidence intervals for an effect size measure based on the Mann-Whitney
      statistic. Part 2: asymptotic methods and evaluation. Statistics in Medicine 25, 559-573.

    Examples
    --------
    >>> import fastroc
    >>> interval = fastroc.roc_auc_ci([1, 1, 0, 1, 0, 0] * 50, [0.9, 0.8, 0.7, 0.6, 0.5, 0.4] * 50)
    >>> [round(value, 3) for value in interval]
    [0.889, 0.853, 0.925, 0.018]
    >>> round(fastroc.roc_auc_ci([1, 1, 1, 0, 0, 0], [6, 5, 4, 3, 2, 1]).low, 2)
    0.5
    """
    confidence = intervals.checked_level(confidence, method)
    sample = as_sample(read_sample(y_true, {"y_score": y_score}, sample_weight, cluster), pos_label)
    (estimate,) = spread.of_sample(ROC_AUC, sample).estimates
    return intervals.interval(ROC_AUC, estimate, confidence, method)


def delong_test(
    y_true: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
    cluster: ArrayLike | None = None,
    pos_label: Label | None = None,
    *,
    method: TestMethod = "auto",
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
    method : {"auto", "delong", "padded"}
        "delong" is the usual z test. It is too sure with few rows or clusters of a class, AUCs near
        1, models that differ on few rows, or very uneven weights. "padded" holds there too. It adds
        the variance of half a row of each class on which the models wholly disagree, and uses
        Student's t. "auto" takes "delong" where that holds, and otherwise "padded".

    Returns
    -------
    PairedTest
        For the AUC of `a` minus that of `b`. Models that rank alike give a p-value of 1. A p-value
        too small for a float is reported as 2.2e-308, never as 0.

    See Also
    --------
    compare : Other metrics, and more than two models.
    unpaired_test : Two AUCs from separate sets of rows.

    References
    ----------
    - DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more correlated
      receiver operating characteristic curves: a nonparametric approach. Biometrics 44, 837-845.
    - Obuchowski (1997). Nonparametric analysis of clustered ROC curve data. Biometrics 53, 567-578.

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
    difference = significance.paired(ROC_AUC, spread.of_sample(ROC_AUC, sample), 0, 1, method)
    return significance.t_test(ROC_AUC, difference, confidence, alternative)


def unpaired_test(
    counts_a: ThresholdCounts,
    counts_b: ThresholdCounts,
    *,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
    method: TestMethod = "auto",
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

    See Also
    --------
    delong_test : Two models that scored the same rows.

    References
    ----------
    - DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more correlated
      receiver operating characteristic curves: a nonparametric approach. Biometrics 44, 837-845.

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

    a = variance.of_table(ROC_AUC, counts_a._table)
    b = variance.of_table(ROC_AUC, counts_b._table)
    difference = significance.unpaired(a, b, method)
    return significance.t_test(ROC_AUC, difference, confidence, alternative)


def _checked_level(confidence: float, alternative: Alternative, method: TestMethod) -> float:
    """Check the options of a test, and return the confidence as a float."""
    check_choice(alternative, get_args(Alternative), "alternative")
    check_choice(method, get_args(TestMethod), "method")
    return check_range(confidence, "(0, 1)", "confidence")
