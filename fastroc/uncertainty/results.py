"""What the intervals and tests return, and when there is too little data for them."""

from typing import NamedTuple

import numpy as np

from .._tables.variance import Interval as Interval
from .._types import Array
from .._warnings import warn

Interval.__module__ = __name__  # The path that pickles name.


class PairedTest(NamedTuple):
    """A difference in ROC AUC with its two-sided confidence interval, z statistic and p-value."""

    difference: float
    low: float
    high: float
    statistic: float
    pvalue: float


class RocBand(NamedTuple):
    """Pointwise confidence limits for the true positive rate, at each of some false positive rates."""

    fpr: Array
    low: Array
    high: Array
    confidence: float


def count_units(positive: Array, clusters: Array | None) -> list[int]:
    """The independent units, rows or clusters, that hold a positive and that hold a negative."""
    if clusters is None:
        return [positives := int(np.count_nonzero(positive)), len(positive) - positives]
    return [int(np.count_nonzero(np.bincount(clusters[side]))) for side in (positive, ~positive)]


def too_few(positive: Array, clusters: Array | None) -> bool:
    """Warn if a class has too few units to show any spread, and return whether it has."""
    for units, side in zip(count_units(positive, clusters), ("positive", "negative"), strict=True):
        if units < 2:
            what = f"{side} rows" if clusters is None else f"clusters with a {side} row"
            warn(f"The interval is undefined, and so nan: it takes at least 2 {what}, and the data has {units}.")
            return True
    return False


def warn_of_zero_variance() -> None:
    warn(
        "The estimated variance is zero, as when the classes are perfectly separated or all scores tie. "
        "An interval of no width does not mean certainty."
    )
