"""What the intervals and tests return."""

from __future__ import annotations

import math
from typing import NamedTuple

from .._types import Array
from ..interval import Interval as Interval  # Stored pickles look for it here.


class PairedTest(NamedTuple):
    """A difference in a metric, from `delong_test`, `unpaired_test` or `compare`. A named tuple.

    Attributes
    ----------
    difference : float
        The first value minus the second.
    low, high : float
        The two-sided confidence limits for the difference.
    statistic : float
        The difference in standard errors.
    pvalue : float
        The chance of so extreme a statistic if the two values are equal in the population.

    Examples
    --------
    >>> import fastroc
    >>> y = [1, 1, 0, 1, 0, 0] * 20
    >>> test = fastroc.delong_test(y, [6, 5, 4, 3, 2, 1] * 20, [6, 2, 4, 3, 5, 1] * 20)
    >>> test.low > 0, test.pvalue < 0.05
    (True, True)
    """

    difference: float
    low: float
    high: float
    statistic: float
    pvalue: float


NO_TEST = PairedTest(math.nan, math.nan, math.nan, math.nan, math.nan)


class RocBand(NamedTuple):
    """Pointwise confidence limits for the ROC curve, from `roc_band`. A named tuple.

    Attributes
    ----------
    fpr : ndarray
        False positive rates from 0 to 1, in steps of 0.005.
    low, high : ndarray
        The limits of the true positive rate at each.
    confidence : float
        The level, which holds at each rate alone.

    Examples
    --------
    >>> import fastroc
    >>> band = fastroc.roc_band([1, 1, 0, 1, 0, 0] * 50, [6, 5, 4, 3, 2, 1] * 50, seed=0)
    >>> band.low.shape, band.confidence
    ((201,), 0.95)
    """

    fpr: Array
    low: Array
    high: Array
    confidence: float
