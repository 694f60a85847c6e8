"""The slices in which a model's ROC AUC is clearly lower than in the others.

A slice is tested against a mean of the other slices' own AUCs. The AUC of their pooled rows would
also count how well the scores tell the slices apart, and so could be above that of every slice. In
that mean, no AUC counts for more than their median, or one strong slice would make the rest weak.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from .._tables.influences import ROC_AUC
from .._tables.variance import Estimate, SampleSizes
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
        for number, own, (rest, median) in zip(numbers, estimates, _others(estimates), strict=True):
            test = significance.t_test(ROC_AUC, significance.unpaired(own, rest), confidence)
            tests.append((test, WeakSlice(model, number, median)))

    weak_slices = []
    for test, case in sorted(tests):
        if test.difference < 0 and test.pvalue * len(tests) < 1 - confidence:
            weak_slices.append(case)
    return tuple(weak_slices)


def _others(estimates: list[Estimate]) -> Iterator[tuple[Estimate, float]]:
    """Yield, for each of some independent AUCs, the mean of the others and their median."""
    values, variances, sizes, setbacks, *_ = map(np.array, zip(*estimates, strict=True))
    ascending = values.argsort()
    all_sizes = sizes.sum(axis=0)

    # A slice counts for the precision that its rows of the two classes give to an AUC.
    precisions = 1 / (1 / sizes[:, 0]).sum(axis=1)
    for index in range(len(estimates)):
        shares = precisions.copy()
        shares[index] = 0
        shares /= shares.sum()
        median = values[ascending[shares[ascending].cumsum().searchsorted(0.5)]]

        rows, units = (all_sizes - sizes[index]).tolist()
        mean = Estimate(
            value=float(shares @ np.minimum(values, median)),
            variance=float(shares**2 @ variances),
            sizes=SampleSizes(tuple(rows), tuple(units)),
            setback=math.sqrt(shares**3 @ setbacks**2),
        )
        yield mean, float(median)
