"""`Interval`: an estimate with its confidence limits."""

from __future__ import annotations

from typing import NamedTuple


class Interval(NamedTuple):
    """An estimate with its confidence interval. A named tuple.

    Attributes
    ----------
    estimate : float
        The value in this sample.
    low, high : float
        The limits for the value in the population.
    standard_error : float
        The estimate's standard deviation from sample to sample.

    Examples
    --------
    >>> import fastroc
    >>> interval = fastroc.Interval(0.75, 0.71, 0.79, 0.02)
    >>> f"{interval.estimate} ({interval.low} to {interval.high})"
    '0.75 (0.71 to 0.79)'
    """

    estimate: float
    low: float
    high: float
    standard_error: float
