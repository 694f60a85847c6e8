"""Validated rows, with the weights and clusters that say how they were sampled."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.arguments import Arguments, read_arguments
from .._inputs.labels import encode, positive_label
from .._inputs.rows import checked_rows
from .._native import kernels
from .._native.dtypes import contiguous
from .._sorting import engines
from .._sorting.rows import Rows
from .._tables import variance
from .._tables.variance import SampleSizes
from .._types import Array, Label
from ..counts import ThresholdCounts


class ClassWeights(NamedTuple):
    """What the weights of each class come to, positives first."""

    totals: Array
    effective_rows: tuple[float, float]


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
        with_positive = np.count_nonzero(self.sum_by_unit(self.positive))
        with_negative = np.count_nonzero(self.sum_by_unit(~self.positive))
        return int(with_positive), int(with_negative)

    def warn_if_too_few(self) -> bool:
        """Warn if a class has too few units for an interval, and return whether it has."""
        positives, negatives = self.class_units
        are_clusters = self.clusters is not None
        return variance.warn_if_too_few(positives, negatives, are_clusters=are_clusters)

    def sum_by_unit(self, values: Array) -> Array:
        """Given a value for each row, return their sum in each unit."""
        if self.clusters is None:
            return values
        return np.bincount(self.clusters, values)

    def weights_by_class(self) -> tuple[Array, Array]:
        """Return each row's weight as a positive, and as a negative. One of the two is 0.

        The heaviest row of each class gets 1, so that squares neither overflow nor vanish.
        """
        weights = 1.0 if self.weights is None else self.weights
        as_positive = self.positive * weights
        as_negative = ~self.positive * weights
        return as_positive / as_positive.max(), as_negative / as_negative.max()

    @functools.cached_property
    def class_weights(self) -> ClassWeights:
        """The total weight and the effective number of rows of each class. Both must occur."""
        if self.weights is None:
            return ClassWeights(np.array(self.class_rows, float), self.class_rows)

        # In units of each class's heaviest weight, squares neither overflow nor vanish.
        positive = contiguous(self.positive)
        units = np.array(kernels.spread.heaviest_weights(self.weights, positive))
        sums = np.empty(4)
        kernels.spread.weighted_sums(self.weights, positive, None, units, units, 0.0, sums)
        positive_rows, negative_rows = _effective_size(sums[:2], sums[2:]).tolist()
        return ClassWeights(sums[:2] * units, (positive_rows, negative_rows))

    def sizes(self) -> SampleSizes:
        """Return the effective number of rows and of units in each class."""
        rows = self.class_weights.effective_rows
        if self.clusters is None:
            return SampleSizes(rows, rows)

        units = []
        for weights in self.weights_by_class():
            unit_weights = self.sum_by_unit(weights)
            units.append(float(_effective_size(unit_weights.sum(), (unit_weights**2).sum())))
        return SampleSizes(rows, (units[0], units[1]))

    def sizes_for_precision(self) -> SampleSizes:
        """Return the sizes with only those negatives that precision rests on.

        Those are the top ones, which weigh about as much as all the positives. If negatives are
        heavy, that is few rows.
        """
        sizes = self.sizes()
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


def _effective_size(total: Array, sum_of_squares: Array) -> Array:
    """Return Kish's effective size: how many equal weights would give as precise a mean."""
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
    rows = checked_rows(arguments, pos_label)
    (groups,) = rows.groups
    clusters = None if groups is None else groups.codes
    sample = Sample(rows.positive, rows.weights, clusters, rows.scores, positive_label(pos_label))
    return without_weightless_rows(sample)


def without_weightless_rows(sample: Sample) -> Sample:
    """Drop the rows of weight 0, and any clusters that this leaves empty."""
    if sample.weights is None or sample.weights.all():
        return sample
    is_kept = sample.weights > 0
    clusters = None
    if sample.clusters is not None:
        _, clusters = encode(sample.clusters[is_kept])
    return Sample(
        positive=sample.positive[is_kept],
        weights=sample.weights[is_kept],
        clusters=clusters,
        models=[scores[is_kept] for scores in sample.models],
        pos_label=sample.pos_label,
    )
