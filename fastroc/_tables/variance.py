"""Confidence intervals for ROC AUC, from its estimate and its variance.

AUC is the mean, over either class, of each row's *placement*: the share of the other class that it is rightly ranked
against. Its variance follows from the spread of the placements (DeLong, DeLong and Clarke-Pearson 1988).
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from .. import _tuning
from .._inputs.values import check_choice, check_range
from .._threads import blocks
from .._warnings import lacks_class, warn
from . import student
from .areas import PAIR_AREA
from .summaries import tied_share
from .table import Table

AucMethod = Literal["delong", "score"]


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


class Sizes(NamedTuple):
    """How much data the positives and the negatives each have. Uneven weights or clusters count for fewer."""

    rows: tuple[float, float]
    units: tuple[float, float]  # The independent ones: clusters, or else rows.

    @property
    def freedom(self) -> float:
        """Degrees of freedom, were all the variance to come from the smaller class."""
        return max(min(self.units) - 1, 1)

    @property
    def are_few(self) -> bool:
        return min(self.units) < _tuning.FEW_UNITS


class Estimate(NamedTuple):
    """An AUC, or a difference of two. The variance is nan if there are too few units to show one."""

    value: float
    variance: float
    sizes: Sizes
    doubt: float = 0.0  # How far coarsening may have moved the value.

    @property
    def room(self) -> float:
        return min(self.value, 1 - self.value)

    def is_shaky(self, room: float) -> bool:
        """Whether a normal interval tends to be too narrow, given the distance from the AUC to 0 or 1."""
        few_misranked = room * min(self.sizes.rows) < _tuning.FEW_MISRANKED
        return self.sizes.are_few or few_misranked or is_cramped(room, math.sqrt(self.variance))


UNDEFINED = Estimate(math.nan, math.nan, Sizes((0, 0), (0, 0)))


def is_cramped(room: float, standard_error: float) -> bool:
    """Whether an estimate is so near the end of its range that a few rows make all of its variance."""
    return room < _tuning.ROOM_IN_ERRORS * standard_error


def too_few(positives: int, negatives: int, *, clustered: bool = False) -> bool:
    """Warn if a class has too few units to show any spread, and return whether it has."""
    for units, side in (positives, "positive"), (negatives, "negative"):
        if units < 2:
            what = f"clusters with a {side} row" if clustered else f"{side} rows"
            warn(f"The interval is undefined, and so nan: it takes at least 2 {what}, and the data has {units}.")
            return True
    return False


def warn_of_zero_variance(better: str) -> None:
    warn(
        "The estimated variance is zero, as when the classes are perfectly separated or all scores tie. "
        f"An interval of no width does not mean certainty. Use {better}."
    )


def warn_of_narrowness(sizes: Sizes, better: str) -> None:
    why = "the estimate rests on few misranked rows"
    if sizes.are_few:
        what = "rows" if sizes.units == sizes.rows else "clusters"
        why = f"for one class it rests on only {min(sizes.units):.3g} {what}' worth of data"
    warn(f"The interval may be too narrow: {why}. Use {better}.", UserWarning)


def from_squares(squares: Sequence[float], rows: Sequence[float]) -> float:
    """DeLong's variance, from each class's sum of squares of placements that are counted in half pairs."""
    within = sum(each * size / (size - 1) for each, size in zip(squares, rows, strict=True))
    return within / (2.0 * math.prod(rows)) ** 2


def of_table(table: Table, is_exact: bool) -> Estimate:
    if not table.is_whole:
        raise ValueError(
            "These counts are weighted, so they no longer say how many rows there were. For sampling weights, give the "
            "rows to roc_auc_ci with sample_weight. For whole numbers of repeats, use counts_from_totals."
        )
    totals = positives, negatives = table.totals
    if lacks_class("ROC AUC", *totals):
        return UNDEFINED
    area, variance = PAIR_AREA.of_table(table), math.nan
    if not too_few(int(positives), int(negatives)):
        stretches = blocks(0, len(table.tp), _tuning.VARIANCE_ROWS)
        squares = np.sum([_squares(table, rows, area) for rows in stretches], axis=0).tolist()
        variance = from_squares(squares, totals)
    return Estimate(area, variance, Sizes(totals, totals), 0.0 if is_exact else tied_share(table.tp, table.fp) / 2)


def _squares(table: Table, rows: slice, area: float) -> tuple[float, float]:
    """Each class's squared distances from its mean placement, over some rows of the table."""
    tp, fp = (np.append(float(column[rows.start - 1] if rows.start else 0), column[rows]) for column in table[1:])
    return (
        (np.diff(tp) * (fp[1:] + fp[:-1] - 2 * table.negatives * (1 - area)) ** 2).sum(),
        (np.diff(fp) * (tp[1:] + tp[:-1] - 2 * table.positives * area) ** 2).sum(),
    )


def checked_level(confidence: float, method: AucMethod) -> float:
    check_choice(method, ("delong", "score"), "method")
    return check_range(confidence, "(0, 1)", "confidence")


def interval(estimate: Estimate, confidence: float, method: AucMethod) -> Interval:
    area, error = estimate.value, math.sqrt(estimate.variance)
    if math.isnan(error):
        return Interval(area, math.nan, math.nan, math.nan)
    if method == "score":
        low, high = _score_limits(estimate, confidence)
    else:
        if error == 0:
            warn_of_zero_variance('method="score"')
        elif estimate.is_shaky(estimate.room):
            warn_of_narrowness(estimate.sizes, 'method="score"')
        margin = student.deviate(confidence) * error
        low, high = area - margin, area + margin
    return Interval(area, max(low - estimate.doubt, 0.0), min(high + estimate.doubt, 1.0), error)


def _modelled(area: float, sizes: tuple[float, float]) -> float:
    """Hanley and McNeil's (1982) variance over `area * (1 - area)`, made symmetric as by Newcombe (2006)."""
    return (1 + (sum(sizes) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))) / math.prod(sizes)


def _score_limits(estimate: Estimate, confidence: float) -> tuple[float, float]:
    """The true values from which the estimate is no further than the variance *at that true value* allows."""
    area, (rows, units), room = estimate.value, estimate.sizes, estimate.room
    normal = student.deviate(confidence) ** 2
    per_row, per_unit = _modelled(area, rows), _modelled(area, units)
    seen = estimate.variance / (area * (1 - area)) if room else 0.0
    # Rows of a cluster may be copies of each other, until enough of them are misranked to show that they are not.
    misranked = room / (1 - room) / max(seen, per_row)
    copies = normal * per_unit / (1 + misranked / _tuning.PRIOR_MISRANKED)
    scale = max(normal * per_row, copies, student.deviate(confidence, estimate.sizes.freedom) ** 2 * seen) / per_row

    def is_near(true: float) -> bool:
        return (true - area) ** 2 <= scale * true * (1 - true) * _modelled(true, rows)

    return student.boundary(is_near, area, 0.0), student.boundary(is_near, area, 1.0)
