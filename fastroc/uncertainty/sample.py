"""Validated rows, with the weights and clusters that say how they were sampled."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.arguments import Arguments, read_arguments
from .._inputs.labels import encode, positive_label
from .._inputs.rows import CheckedRows, checked_rows
from .._native import kernels
from .._native.dtypes import contiguous
from .._sorting import engines
from .._sorting.rows import Order, Rows
from .._tables import variance
from .._tables.influences import ByClass
from .._tables.variance import SampleSizes
from .._types import Array, Label
from ..counts import ThresholdCounts
from .extreme_weights import extreme_weights


class ClassWeights(NamedTuple):
    """What the weights of each class come to, positives first."""

    totals: ByClass
    effective_rows: ByClass


@dataclass(frozen=True)
class Sample:
    """The rows of a binary problem that have a weight above zero.

    Attributes
    ----------
    positive : ndarray of bool
    weights : ndarray or None
    clusters : ndarray or None
        The integer code of each row's cluster.
    models : list of ndarray
        Each model's scores.
    pos_label : label
    """

    positive: Array
    weights: Array | None
    clusters: Array | None
    models: list[Array]
    pos_label: Label

    def counts(self, scores: Array) -> ThresholdCounts:
        table = engines.table(Rows(self.positive, scores, self.weights))
        return ThresholdCounts._of(table, self.pos_label)

    def take(self, rows: Array) -> Sample:
        """Return some of the rows, with their clusters numbered again."""
        clusters = None
        if self.clusters is not None:
            _, clusters = encode(self.clusters[rows])
        return Sample(
            positive=self.positive[rows],
            weights=None if self.weights is None else self.weights[rows],
            clusters=clusters,
            models=[scores[rows] for scores in self.models],
            pos_label=self.pos_label,
        )

    @functools.cached_property
    def class_rows(self) -> tuple[int, int]:
        """The number of positive and of negative rows."""
        positives = int(np.count_nonzero(self.positive))
        return positives, len(self.positive) - positives

    @functools.cached_property
    def class_units(self) -> tuple[int, int]:
        """The number of units that hold a positive, and of those that hold a negative."""
        if self.clusters is None:
            return self.class_rows
        with_positive, with_negative = np.count_nonzero(self._cluster_weights, axis=1).tolist()
        return with_positive, with_negative

    def warn_if_too_few(self, *, is_loss: bool = False) -> bool:
        """Warn if there are too few units for an interval, and return whether there are."""
        are_clusters = self.clusters is not None
        return variance.warn_if_too_few(
            self.class_units, are_clusters=are_clusters, is_loss=is_loss
        )

    def sum_by_cluster(self, values: Array | None) -> Array:
        """Return each cluster's sum of a value, in a row for each class.

        Without `values`, it counts the rows.
        """
        parts, n_clusters = self._cluster_parts
        return np.bincount(parts, values, 2 * n_clusters).reshape(2, n_clusters)

    @functools.cached_property
    def _cluster_parts(self) -> tuple[Array, int]:
        """Each row's place in the flat result of `sum_by_cluster`, and the number of clusters."""
        assert self.clusters is not None
        n_clusters = int(self.clusters.max()) + 1
        return self.clusters + n_clusters * ~self.positive, n_clusters

    @functools.cached_property
    def _cluster_weights(self) -> Array:
        return self.sum_by_cluster(self.weights)

    @functools.cached_property
    def class_weights(self) -> ClassWeights:
        """The total weight and the effective number of rows of each class."""
        if self.weights is None:
            return ClassWeights(self.class_rows, self.class_rows)

        # In units of each class's heaviest weight, squares neither overflow nor vanish.
        positive = contiguous(self.positive)
        heaviest = kernels.weights.heaviest_weights(self.weights, positive)
        sums = np.empty(4)
        kernels.weights.sum_weights(self.weights, positive, np.array(heaviest), sums)
        positive_sum, negative_sum, positive_squares, negative_squares = sums.tolist()
        totals = (positive_sum * heaviest[0], negative_sum * heaviest[1])
        positive_rows = _effective_size(positive_sum, positive_squares)
        negative_rows = _effective_size(negative_sum, negative_squares)
        return ClassWeights(totals, (positive_rows, negative_rows))

    @functools.cached_property
    def sizes(self) -> SampleSizes:
        """The effective number of rows and of units in each class."""
        totals, rows = self.class_weights
        if self.clusters is None:
            return SampleSizes(rows, rows)

        units = []
        for weights, total in zip(self._cluster_weights, totals, strict=True):
            shares = weights / (total or 1)
            units.append(
                _effective_size(float(weights.sum() / (total or 1)), float(shares @ shares))
            )
        return SampleSizes(rows, (units[0], units[1]))

    @functools.cached_property
    def unit_weights(self) -> ByClass:
        """What one independent draw of each class weighs. An absent class takes the other's.

        The rows of a cluster are neither independent nor copies of each other. So this is the
        geometric mean of a typical row's weight and a typical unit's.
        """
        weights = []
        for total, rows, units in zip(self.class_weights.totals, *self.sizes, strict=True):
            weights.append(total and total / math.sqrt(rows * units))
        return weights[0] or weights[1], weights[1] or weights[0]

    def unseen_weights(self, order: Order) -> ByClass:
        """Return what a misranked row of each class would weigh, given one model's order."""
        if self.weights is None or not all(self.class_rows):
            return self.unit_weights
        of_positive, of_negative = extreme_weights(order, self.weights)
        rows, units = self.sizes
        return of_positive * (rows[0] / units[0]) ** 0.5, of_negative * (rows[1] / units[1]) ** 0.5

    def sizes_for_precision(self) -> SampleSizes:
        """Return the sizes with only those negatives that precision rests on.

        Those are the top ones, which weigh about as much as all the positives. If negatives are
        heavy, that is few rows.
        """
        sizes = self.sizes
        if self.weights is None:
            return sizes
        positive_rows, negative_rows = sizes.rows
        positive_units, negative_units = sizes.units
        positive_weight, negative_weight = self.class_weights.totals
        top_negatives = float(negative_rows * (positive_weight / negative_weight))
        return SampleSizes(
            rows=(positive_rows, min(negative_rows, top_negatives)),
            units=(positive_units, min(negative_units, top_negatives)),
        )


def _effective_size(total: float, sum_of_squares: float) -> float:
    """Return Kish's (1965) effective size: how many equal weights would give as precise a mean."""
    if not total:
        return 0.0
    return total**2 / sum_of_squares


def read_sample(
    y_true: ArrayLike,
    models: Mapping[str, ArrayLike],
    sample_weight: ArrayLike | None,
    cluster: ArrayLike | None,
    ignore_label: Label | None = None,
) -> Arguments:
    """Read the arguments. `models` has each model's scores under its argument's name."""
    keys = {"cluster": cluster}
    return read_arguments(y_true, models, sample_weight, keys=keys, ignore_label=ignore_label)


def as_sample(arguments: Arguments, pos_label: Label | None) -> Sample:
    """Validate a binary problem, from the arguments of `read_sample`."""
    return sample_of_rows(checked_rows(arguments, pos_label), pos_label)


def sample_of_rows(rows: CheckedRows, pos_label: Label | None) -> Sample:
    """Return the sample of validated rows, whose first key is the cluster."""
    groups = rows.groups[0]
    clusters = None if groups is None else groups.codes
    sample = Sample(rows.positive, rows.weights, clusters, rows.scores, positive_label(pos_label))
    return without_weightless_rows(sample)


def without_weightless_rows(sample: Sample) -> Sample:
    """Drop the rows of weight 0, and any clusters that this leaves empty."""
    if sample.weights is None or sample.weights.all():
        return sample
    return sample.take(sample.weights > 0)
