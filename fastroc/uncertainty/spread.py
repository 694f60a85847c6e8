"""From influences to variances. Pairs of models, clusters and weights are all handled here.

A weight multiplies its row's influence, the influences in a cluster add up, and those of two models
subtract. The variance is then a sum of squares over the units. As in DeLong's variance, and in
Obuchowski's (1997) for clusters, each class's part has a Bessel factor of its own.
"""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

import numpy as np

from .. import _tuning
from .._native import kernels
from .._tables.influences import Analytic
from .._tables.variance import Estimate, bessel_factor, without_rounding, without_variance
from .._threads import blocks
from .._types import Array
from .influences import Influences, of_models
from .sample import Sample

# A variance that is found by subtraction, and is under this share of its terms, has lost too many
# digits to them.
_CANCELLED_SHARE = 1e-4


class JointEstimate(NamedTuple):
    """Each model's estimate, and a matrix with the variance of each pair's difference."""

    estimates: list[Estimate]
    pair_variances: Array


def undefined(values: list[float]) -> JointEstimate:
    """Return the estimates of models whose variances cannot be found."""
    estimates = [without_variance(value) for value in values]
    return JointEstimate(estimates, np.full((len(values), len(values)), math.nan))


def of_sample(analytic: Analytic, sample: Sample) -> JointEstimate:
    """Return the estimates of a sample's models. What is undefined is nan, with a warning."""
    if analytic.metric.warn_if_undefined(*sample.class_rows):
        return undefined([math.nan] * len(sample.models))
    return joint_estimate(analytic, sample, of_models(analytic, sample))


def joint_estimate(analytic: Analytic, sample: Sample, models: list[Influences]) -> JointEstimate:
    """Return the models' estimates with their variances. It warns if there are too few units."""
    if sample.warn_if_too_few(is_loss=analytic.is_loss):
        return undefined([model.estimate.value for model in models])

    covariance = _covariance(sample, models)
    variances = covariance.diagonal().tolist()
    pair_variances = np.zeros_like(covariance)
    for a, b in itertools.combinations(range(len(models)), 2):
        both = variances[a] + variances[b]
        pair_variance = both - 2 * covariance.item(a, b)
        if pair_variance < _CANCELLED_SHARE * both:
            pair_variance = _covariance(sample, [models[a], models[b]], subtract=True).item()
        pair_variances[a, b] = pair_variances[b, a] = without_rounding(pair_variance)

    estimates = []
    for model, variance in zip(models, variances, strict=True):
        estimates.append(model.estimate._replace(variance=without_rounding(variance)))
    return JointEstimate(estimates, pair_variances)


def _covariance(sample: Sample, models: list[Influences], *, subtract: bool = False) -> Array:
    """Return the models' covariance matrix, or if they `subtract`, that of two's difference."""
    # Each class's influences take the root of its Bessel factor, so that their squares take it all.
    positive_units, negative_units = sample.class_units
    roots = math.sqrt(bessel_factor(positive_units)), math.sqrt(bessel_factor(negative_units))

    def influences_of(rows: slice) -> Array:
        matrix = np.empty((len(models), rows.stop - rows.start))
        for index, model in enumerate(models):
            model.write(sample.positive, sample.weights, rows, roots, matrix[index])
        if subtract:
            return matrix[:1] - matrix[1:]
        return matrix

    n_rows = len(sample.positive)
    size = 1 if subtract else len(models)
    covariance = np.zeros((size, size))
    if sample.clusters is None:
        for block in map(influences_of, blocks(0, n_rows, _tuning.INFLUENCE_ROWS)):
            kernels.influences.add_products(block, block, covariance)
        return covariance

    # Add up the influences of each class within each cluster.
    by_cluster = [sample.sum_by_cluster(each) for each in influences_of(slice(0, n_rows))]
    of_positives, of_negatives = np.stack(by_cluster, axis=1)

    # A cluster that holds both classes makes their influences vary together. That part takes the
    # Bessel factor of all the clusters.
    kernels.influences.add_products(of_positives, of_negatives, covariance)
    covariance = covariance + covariance.T
    covariance *= bessel_factor(of_positives.shape[1]) / (math.prod(roots) or 1)
    kernels.influences.add_products(of_positives, of_positives, covariance)
    kernels.influences.add_products(of_negatives, of_negatives, covariance)
    return covariance
