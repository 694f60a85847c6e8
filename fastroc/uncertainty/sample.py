"""Checked rows, with the weights and clusters that say how they were sampled."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _engines
from .._engines.rows import Rows
from .._inputs.labels import encode, positive_label
from .._inputs.rows import checked_rows
from .._tables.variance import Sizes, too_few
from .._types import Array, Label
from ..counts import ThresholdCounts


class Sample(NamedTuple):
    """A binary problem's rows of weight above zero, and each model's scores for them."""

    positive: Array
    weights: Array | None
    clusters: Array | None
    models: list[Array]
    pos_label: Label

    def counts(self, scores: Array) -> ThresholdCounts:
        return ThresholdCounts._of(_engines.table(Rows(self.positive, scores, self.weights)), self.pos_label)

    @property
    def class_rows(self) -> tuple[int, int]:
        return (positives := int(np.count_nonzero(self.positive))), len(self.positive) - positives

    @property
    def class_units(self) -> tuple[int, int]:
        """The independent units, rows or clusters, that hold a positive and that hold a negative."""
        if self.clusters is None:
            return self.class_rows
        positives, negatives = (np.count_nonzero(self.by_unit(side)) for side in (self.positive, ~self.positive))
        return int(positives), int(negatives)

    def too_few(self) -> bool:
        return too_few(*self.class_units, clustered=self.clusters is not None)

    def by_unit(self, values: Array) -> Array:
        return values if self.clusters is None else np.bincount(self.clusters, values)

    def masses(self) -> tuple[Array, Array]:
        """Each row's weight as a positive and as a negative. The heaviest of a class has 1, so squares are safe."""
        positives, negatives = (
            side * (1.0 if self.weights is None else self.weights) for side in (self.positive, ~self.positive)
        )
        return positives / positives.max(), negatives / negatives.max()

    def sizes(self) -> Sizes:
        if self.weights is None and self.clusters is None:
            return Sizes(self.class_rows, self.class_rows)
        masses = self.masses()
        rows, units = (
            [float(each.sum() ** 2 / (each**2).sum()) for each in pair]  # Kish's effective size.
            for pair in (masses, map(self.by_unit, masses))
        )
        return Sizes((rows[0], rows[1]), (units[0], units[1]))

    def sizes_for_precision(self) -> Sizes:
        """Precision rests on the top negatives, which weigh about what the positives do: few, if they are heavy."""
        rows, units = sizes = self.sizes()
        if self.weights is None:
            return sizes
        top = rows[1] * (self.weights[self.positive].sum() / self.weights[~self.positive].sum())
        return Sizes((rows[0], min(rows[1], top)), (units[0], min(units[1], top)))


def as_sample(
    y_true: ArrayLike,
    sample_weight: ArrayLike | None,
    cluster: ArrayLike | None,
    pos_label: Label | None,
    ignore_label: Label | None = None,
    /,
    **scores: ArrayLike,
) -> Sample:
    rows = checked_rows(y_true, scores, sample_weight, pos_label, ignore_label=ignore_label, keys={"cluster": cluster})
    positive, models, weights, (groups,) = rows.positive, rows.scores, rows.weights, rows.groups
    clusters = None if groups is None else groups.codes
    if weights is not None and not weights.all():
        counted = weights > 0
        positive, weights, models = positive[counted], weights[counted], [each[counted] for each in models]
        clusters = None if clusters is None else encode(clusters[counted])[1]
    return Sample(positive, weights, clusters, models, positive_label(pos_label))
