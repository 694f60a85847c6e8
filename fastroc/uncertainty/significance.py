"""Tests of whether models differ: of a pair, of separate samples, and of many models at once.

The plain test is the z test. A sample with few units or few mistakes shows too little variance, so
our own *padded* test adds that of the rows which it may lack, and uses Student's t.
"""

from __future__ import annotations

import itertools
import math
import sys
from typing import Literal, NamedTuple

import numpy as np

from .._constants import OF_PRECISION
from .._tables import intervals, student
from .._tables.influences import Analytic
from .._tables.intervals import is_nearly_normal, misranked_share, shows_its_variance
from .._tables.variance import FEW_UNITS, PADDING, UNSEEN_ROWS, Estimate
from .._warnings import warn
from .results import PairedTest
from .spread import JointEstimate

Alternative = Literal["two-sided", "greater", "less"]
TestMethod = Literal["auto", "delong", "padded"]

# With this many unseen rows in the variance, and nothing else, a 95% limit lies UNSEEN_ROWS away.
_ROWS_IN_VARIANCE = (UNSEEN_ROWS / 1.96) ** 2
# If a difference's variance rests on fewer units, the models differ on rare rows, and the sample
# may lack the worst of those. A count of ten is the least for which a normal interval covers 92%.
_FEW_DIFFERING = 10
# Contrasts that are this nearly dependent are taken to be dependent, since rounding cannot tell.
_LEAST_EIGENVALUE = 1e-10


class Difference(NamedTuple):
    """One value minus another, with what its test needs.

    Attributes
    ----------
    value, variance : float
    padding : float
        The variance that is added for unseen rows.
    degrees_of_freedom : float
    doubt : float
        How far coarsening may have moved the value.
    """

    value: float
    variance: float
    padding: float = 0.0
    degrees_of_freedom: float = math.inf
    doubt: float = 0.0


def paired(
    analytic: Analytic, joint: JointEstimate, first: int, second: int, method: TestMethod = "auto"
) -> Difference:
    """Return the difference of two of the models. Only ROC AUC has a choice of `method`."""
    a = joint.estimates[first]
    b = joint.estimates[second]
    variance, n_differing = joint.of_pair(first, second)
    differs_widely = n_differing >= _FEW_DIFFERING
    plain = Difference(a.value - b.value, variance)
    if math.isnan(plain.variance):
        return plain
    if not analytic.is_auc:
        degrees_of_freedom = math.inf if a.sizes.are_many else a.sizes.degrees_of_freedom
        padding = _correlated_padding(analytic, a, b, variance if differs_widely else None)
        return plain._replace(padding=padding, degrees_of_freedom=degrees_of_freedom)

    if _takes_plain_test(method, differs_widely and _is_normal_pair(a, b, plain)):
        return plain
    padding = PADDING * max(a.setback, b.setback) ** 2
    return plain._replace(padding=padding, degrees_of_freedom=a.sizes.degrees_of_freedom)


def _is_normal_pair(a: Estimate, b: Estimate, difference: Difference) -> bool:
    """Return whether DeLong's test holds for two AUCs."""
    # It is enough that one of the models misranks many rows.
    misranked = max(misranked_share(a.value), misranked_share(b.value))
    if not is_nearly_normal(a._replace(variance=difference.variance), misranked):
        return False
    return shows_its_variance(max(a, b, key=lambda each: each.variance))


def _takes_plain_test(method: TestMethod, holds: bool) -> bool:
    """Return whether a method means DeLong's test. It warns if that was named and may not hold."""
    if method == "delong" and not holds:
        intervals.warn_of_narrow_method(method)
    return method == "delong" or (method == "auto" and holds)


def _correlated_padding(
    analytic: Analytic, a: Estimate, b: Estimate, pair_variance: float | None
) -> float:
    """Return the variance that unseen rows add to the difference of two models.

    Without `pair_variance`, the sample does not show how far the models agree on such rows.
    """
    error_of_a = math.sqrt(a.variance)
    error_of_b = math.sqrt(b.variance)

    # The disagreement is twice the distance from the models' correlation to 1. They may agree less
    # on extreme rows, so those get the geometric mean of that and of unrelated models' 2.
    disagreement = 2.0
    if pair_variance is not None and error_of_a and error_of_b:
        seen = (pair_variance - (error_of_a - error_of_b) ** 2) / (error_of_a * error_of_b)
        disagreement = math.sqrt(2 * max(seen, 0))
    step_of_a = max(a.setback, a.windfall)
    step_of_b = max(b.setback, b.windfall)
    squared_step = (step_of_a - step_of_b) ** 2 + disagreement * step_of_a * step_of_b

    # Average precision's reach is already that of a row near the top, which moves it the most.
    n_rows = 1 if analytic.kind == OF_PRECISION else _ROWS_IN_VARIANCE

    # Any bias cancels as far as the models share it.
    bias = (a.excess - a.shortfall) - (b.excess - b.shortfall)
    return n_rows * squared_step + bias**2


def unpaired(a: Estimate, b: Estimate, method: TestMethod = "auto") -> Difference:
    """Return the difference of two independent AUCs, for Welch's (1947) test."""
    doubt = max(a.excess + b.shortfall, a.shortfall + b.excess)
    difference = Difference(a.value - b.value, a.variance + b.variance, doubt=doubt)
    if math.isnan(difference.variance):
        return difference

    holds = difference.variance > 0
    for each in a, b:
        holds &= is_nearly_normal(each, misranked_share(each.value))
    if _takes_plain_test(method, holds):
        paddings = [0.0, 0.0]
        freedoms = [sum(each.sizes.rows) - 1 for each in (a, b)]
    else:
        paddings = [PADDING * each.setback**2 for each in (a, b)]
        freedoms = [each.sizes.degrees_of_freedom for each in (a, b)]

    # Satterthwaite's degrees of freedom for a sum of two variances.
    of_a = a.variance + paddings[0]
    of_b = b.variance + paddings[1]
    degrees_of_freedom = math.inf
    if of_a + of_b > 0:
        degrees_of_freedom = (of_a + of_b) ** 2 / (of_a**2 / freedoms[0] + of_b**2 / freedoms[1])
    return difference._replace(padding=sum(paddings), degrees_of_freedom=degrees_of_freedom)


def t_test(
    analytic: Analytic,
    difference: Difference,
    confidence: float,
    alternative: Alternative = "two-sided",
) -> PairedTest:
    """Test a difference against zero. With infinite degrees of freedom, this is the z test."""
    value, variance, padding, degrees_of_freedom, doubt = difference
    standard_error = math.sqrt(variance + padding)
    margin = student.critical_value(confidence, degrees_of_freedom) * standard_error + doubt
    least, greatest = analytic.metric.span
    low = max(value - margin, least - greatest)
    high = min(value + margin, greatest - least)

    statistic = pvalue = math.nan
    if standard_error > 0:
        statistic = value / standard_error
        # Only the part of the difference that coarsening cannot explain counts as evidence.
        evidence = {"two-sided": abs(value), "greater": value, "less": -value}[alternative] - doubt
        pvalue = student.upper_tail(evidence / standard_error, degrees_of_freedom)
        if alternative == "two-sided":
            pvalue *= 2
        pvalue = _as_pvalue(pvalue)
    elif standard_error == 0 and value == 0:
        statistic = 0.0
        pvalue = 1.0

    stretch = 2 if analytic.name == "gini" else 1
    return PairedTest(stretch * value, stretch * low, stretch * high, statistic, pvalue)


def _as_pvalue(chance: float) -> float:
    """Keep a chance from rounding to 0, or past 1."""
    return min(max(chance, sys.float_info.min), 1.0)


def joint_test(
    joint: JointEstimate, differences: dict[tuple[int, int], Difference]
) -> tuple[float, float]:
    """Return Wald's chi-square statistic for all the models being equal, and its p-value.

    `differences` has each later model minus each earlier one, by their numbers in that order.
    """
    if not differences or math.isnan(differences[1, 0].variance):
        return math.nan, math.nan
    models = _distinct_models(len(joint.estimates), differences)
    if len(models) == 1:
        return 0.0, 1.0

    # The variances of all the pairs give the covariances of the contrasts with the first model.
    # The pairs all take the greatest padding, so that their variances stay consistent.
    pairs = [differences[later, earlier] for earlier, later in itertools.combinations(models, 2)]
    padding = max(pair.padding for pair in pairs)
    upper = np.zeros((len(models), len(models)))
    upper[np.triu_indices(len(models), 1)] = [pair.variance + padding for pair in pairs]
    variances = upper + upper.T
    covariance = (variances[0, 1:] + variances[1:, :1] - variances[1:, 1:]) / 2

    # Sum the squares of the standardised contrasts along their independent directions.
    errors = np.sqrt(variances[0, 1:])
    contrasts = np.array([differences[model, 0].value for model in models[1:]]) / errors
    eigenvalues, directions = np.linalg.eigh(covariance / np.outer(errors, errors))
    is_kept = eigenvalues > _LEAST_EIGENVALUE
    statistic = float(((contrasts @ directions)[is_kept] ** 2 / eigenvalues[is_kept]).sum())
    n_contrasts = int(is_kept.sum())

    sizes = joint.estimates[0].sizes
    are_plain = all(pair.degrees_of_freedom == math.inf for pair in pairs)
    if are_plain and min(sizes.units) >= FEW_UNITS * n_contrasts:
        return statistic, _as_pvalue(student.joint_tail(statistic, n_contrasts))
    return statistic, _hotelling_pvalue(statistic, n_contrasts, sizes.degrees_of_freedom)


def _distinct_models(n_models: int, differences: dict[tuple[int, int], Difference]) -> list[int]:
    """Return the numbers of the models that are not copies of earlier ones."""
    models = list(range(n_models))
    for (later, _), difference in differences.items():
        if difference.value == 0 and difference.variance == 0 and later in models:
            models.remove(later)
    return models


def _hotelling_pvalue(statistic: float, n_contrasts: int, degrees_of_freedom: float) -> float:
    """Return the p-value of Hotelling's (1931) test, which allows for an uncertain covariance."""
    remaining = degrees_of_freedom - n_contrasts + 1
    if remaining < 1:
        warn(
            "The test of all the models is undefined, and so nan: it takes as many rows or "
            "clusters of each class as there are models, and uneven ones count for fewer. The test "
            "of each pair still holds."
        )
        return math.nan
    squares = statistic * remaining / degrees_of_freedom
    return _as_pvalue(student.joint_tail(squares, n_contrasts, remaining))
