"""From influences to variances. Pairs of models, clusters and weights are all handled here.

A weight multiplies its row's influence, the influences in a cluster add up, and those of two models
subtract. The variance is then a sum of squares over the units. As in DeLong's variance, and in
Obuchowski's (1997) for clusters, each class's part has a Bessel factor of its own.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .. import _tuning
from .._native import kernels
from .._tables.influences import Analytic, ByClass
from .._tables.table import Table
from .._tables.variance import Estimate, bessel_factor, of_table, without_rounding, without_variance
from .._threads import blocks
from .._types import Array
from .influences import Influences, of_models
from .sample import Sample


class JointEstimate(NamedTuple):
    """Each model's estimate, and the sums of the powers of each pair's differences in influence.

    The matrices have a row for the later model of a pair, and a column for the earlier one.
    """

    estimates: list[Estimate]
    squares: Array
    fourth_powers: Array

    def of_pair(self, a: int, b: int) -> tuple[float, float]:
        """Return the variance of two models' difference, and how many units that rests on.

        The second is Kish's effective number, with the squared influences as weights.
        """
        pair = max(a, b), min(a, b)
        variance = without_rounding(self.squares.item(pair))
        if not variance > 0:
            return variance, 0.0
        return variance, variance**2 / self.fourth_powers.item(pair)


def undefined(values: list[float]) -> JointEstimate:
    """Return the estimates of models whose variances cannot be found."""
    estimates = [without_variance(value) for value in values]
    unknown = np.full((len(values), len(values)), math.nan)
    return JointEstimate(estimates, unknown, unknown)


def of_sample(analytic: Analytic, sample: Sample) -> JointEstimate:
    """Return the estimates of a sample's models. What is undefined is nan, with a warning."""
    if analytic.metric.warn_if_undefined(*sample.class_rows):
        return undefined([math.nan] * len(sample.models))
    if len(sample.models) == 1 and sample.weights is None and sample.clusters is None:
        return of_counts(analytic, sample.counts(sample.models[0])._table)
    return joint_estimate(analytic, sample, of_models(analytic, sample))


def of_counts(analytic: Analytic, table: Table) -> JointEstimate:
    """Return the estimate of a single model on independent rows, for which counts are enough."""
    no_pairs = np.empty((0, 0))
    return JointEstimate([of_table(analytic, table)], no_pairs, no_pairs)


def joint_estimate(analytic: Analytic, sample: Sample, models: list[Influences]) -> JointEstimate:
    """Return the models' estimates with their variances. It warns if there are too few units."""
    if sample.warn_if_too_few(is_loss=analytic.is_loss):
        return undefined([model.estimate.value for model in models])

    squares, fourth_powers = np.zeros((2, len(models), len(models)))
    for block in _influences_of_units(sample, models):
        kernels.influences.add_powers(block, squares, fourth_powers)

    estimates = []
    for index, model in enumerate(models):
        variance = without_rounding(squares.item(index, index))
        estimates.append(model.estimate._replace(variance=variance))
    return JointEstimate(estimates, squares, fourth_powers)


def _influences_of_units(sample: Sample, models: list[Influences]) -> Iterator[Array]:
    """Yield matrices with a row for each model, whose squares add up to its variance."""
    positive_units, negative_units = sample.class_units
    factors = bessel_factor(positive_units), bessel_factor(negative_units)

    def influences_of(rows: slice, shares: ByClass) -> Array:
        matrix = np.empty((len(models), rows.stop - rows.start))
        for index, model in enumerate(models):
            model.write(sample.positive, sample.weights, rows, shares, matrix[index])
        return matrix

    n_rows = len(sample.positive)
    if sample.clusters is None:
        for rows in blocks(0, n_rows, _tuning.INFLUENCE_ROWS):
            yield influences_of(rows, (math.sqrt(factors[0]), math.sqrt(factors[1])))
        return

    # A cluster's two classes vary together. Their sum takes the Bessel factor of all the clusters,
    # and each class then takes the rest of its own.
    by_cluster = [sample.sum_by_cluster(each) for each in influences_of(slice(0, n_rows), (1, 1))]
    by_class = np.stack(by_cluster, axis=1)
    shared_factor = bessel_factor(by_class.shape[2])
    yield by_class.sum(axis=0) * math.sqrt(shared_factor)
    for of_class, factor in zip(by_class, factors, strict=True):
        yield of_class * math.sqrt(max(factor - shared_factor, 0))
