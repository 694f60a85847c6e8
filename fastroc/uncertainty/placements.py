"""ROC AUC and its variance from each row's placement, which keeps track of pairs of models, weights and clusters.

The variance is DeLong's, and for clusters Obuchowski's (1997). Each is a sum of squares of the units' influence on
the area, and a sampling weight multiplies its row's influence.
"""

import math

import numpy as np

from .. import _engines, _kernels
from .._engines.rows import Rows
from .._kernels.switch import either
from .._tables.variance import Estimate, from_squares
from .._types import Array
from .sample import Sample


def of_model(sample: Sample, scores: Array) -> Array:
    """For each row, twice the mass of the other class that it is rightly ranked against, a tie being half."""
    rows = Rows(sample.positive, scores)
    if sample.weights is None:
        return _engines.placements(rows)
    order, last = _engines.order(rows)
    tp, fp = (np.append(0, mass[order].cumsum()[last]) for mass in sample.masses())
    table_row = np.empty(len(order), np.intp)
    table_row[order] = last.cumsum() - last
    return np.where(sample.positive, (2 * fp[-1] - fp[1:] - fp[:-1])[table_row], (tp[1:] + tp[:-1])[table_row])


def mean(sample: Sample, placements: Array) -> float:
    """The AUC, or for a difference of placements the difference of AUCs."""
    if sample.weights is None:
        return int(placements.sum(dtype=np.int64)) / (4 * math.prod(sample.class_rows))  # Each class has every pair.
    positives, negatives = sample.masses()
    area = float((placements * positives).sum() / (2 * positives.sum() * negatives.sum()))
    return max(-1.0, min(area, 1.0))


def estimate(sample: Sample, placements: Array) -> Estimate:
    value, variance = mean(sample, placements), math.nan
    if not sample.too_few():
        plain = sample.weights is None and sample.clusters is None
        variance = (_row_variance if plain else _unit_variance)(sample, placements, value)
        if variance < 1e-26 and not plain:  # All that rounding leaves of zero.
            variance = 0.0
    return Estimate(value, variance, sample.sizes())


def _row_variance(sample: Sample, placements: Array, value: float) -> float:
    positive, (positives, negatives) = sample.positive, sample.class_rows
    total = round(value * 2 * positives * negatives)
    means = total / positives, total / negatives

    def portable() -> tuple[float, float]:
        sums = [((placements - means[i]) ** 2 * side).cumsum()[-1] for i, side in enumerate((positive, ~positive))]
        return float(sums[0]), float(sums[1])

    squares = either(lambda: _kernels.spread.class_squares(placements, positive, *means), portable, len(positive))
    return from_squares(squares, (positives, negatives))


def _unit_variance(sample: Sample, placements: Array, value: float) -> float:
    masses = sample.masses()
    pulls = [
        sample.by_unit(mass / mass.sum() * (placements / (2 * other.sum()) - value))
        for mass, other in (masses, masses[::-1])
    ]
    within = sum(units / (units - 1) * (pull**2).sum() for units, pull in zip(sample.class_units, pulls, strict=True))
    units = len(pulls[0])
    return float(within + 2 * units / (units - 1) * (pulls[0] * pulls[1]).sum())
