"""The slices in which a model's ROC AUC is clearly lower than in the others.

A slice is tested against the mean of the other slices' own AUCs. The AUC of their pooled rows would
also count how well the scores tell the slices apart, and so could be above that of every slice.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from .._tables.influences import ROC_AUC
from .._tables.variance import Estimate, SampleSizes
from .._types import Array
from ..uncertainty import significance
from .records import WeakSlice


def find_weak_slices(aucs: Sequence[list[Estimate]], confidence: float) -> tuple[WeakSlice, ...]:
    """Return the clear cases, with the largest fall first, given each slice's AUC for each model.

    Bonferroni's correction allows for the number of slices and models.
    """
    tests = []
    for model, by_slice in enumerate(zip(*aucs, strict=True)):
        numbers = [number for number, auc in enumerate(by_slice) if not math.isnan(auc.variance)]
        if len(numbers) < 2:
            continue
        estimates = [by_slice[number] for number in numbers]
        for number, own, rest in zip(numbers, estimates, _means_of_others(estimates), strict=True):
            test = significance.t_test(ROC_AUC, significance.unpaired(own, rest), confidence)
            tests.append((test, WeakSlice(model, number, rest.value)))

    weak_slices = []
    for test, case in sorted(tests):
        if test.difference < 0 and test.pvalue * len(tests) < 1 - confidence:
            weak_slices.append(case)
    return tuple(weak_slices)


def _means_of_others(estimates: list[Estimate]) -> list[Estimate]:
    """Return, for each of some independent AUCs, the mean of all the others."""
    values, variances, sizes, setbacks, *_ = map(np.array, zip(*estimates, strict=True))

    # A slice counts for the precision that its rows of the two classes give to an AUC.
    weights = 1 / (1 / sizes[:, 0]).sum(axis=1)
    other_weights = _sums_of_others(weights)
    means = _sums_of_others(weights * values) / other_weights
    mean_variances = _sums_of_others(weights**2 * variances) / other_weights**2
    mean_setbacks = np.sqrt(_sums_of_others(weights**3 * setbacks**2) / other_weights**3)

    results = []
    for index, (rows, units) in enumerate(_sums_of_others(sizes).tolist()):
        other_sizes = SampleSizes(tuple(rows), tuple(units))
        variance = mean_variances.item(index)
        results.append(
            Estimate(means.item(index), variance, other_sizes, mean_setbacks.item(index))
        )
    return results


def _sums_of_others(terms: Array) -> Array:
    """Return the sum of all the terms but each one. None is negative, even after rounding."""
    return np.maximum(terms.sum(axis=0) - terms, 0)
