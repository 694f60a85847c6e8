"""Confidence intervals for ROC AUC, from its estimate and its variance.

A row's *placement* is the share of the other class that it is rightly ranked against. AUC is the
mean placement of either class, and its variance follows from the spread of the placements (DeLong,
DeLong and Clarke-Pearson 1988).

A *unit* is what was sampled independently: a cluster if there are clusters, and otherwise a row.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from .. import _tuning
from .._errors import spelt
from .._inputs.values import check_choice, check_range
from .._native import kernels
from .._threads import blocks
from .._warnings import lacks_class, warn
from . import student
from .areas import PAIR_AREA
from .extremes import roc_auc_error
from .table import Table

AucMethod = Literal["delong", "score"]

# The squares of a block this long stay in the cache, and outweigh the cost of taking the GIL back.
_RUNS_PER_BLOCK = 8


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


class SampleSizes(NamedTuple):
    """The rows and the units of each class, positives first.

    Uneven weights or clusters count for fewer, so these need not be whole numbers.
    """

    rows: tuple[float, float]
    units: tuple[float, float]

    @property
    def degrees_of_freedom(self) -> float:
        """The fewest that the variance can have: it might all come from the smaller class."""
        return max(min(self.units) - 1, 1)

    @property
    def are_few(self) -> bool:
        return min(self.units) < _tuning.FEW_UNITS


class AucEstimate(NamedTuple):
    """An AUC, or a difference of two.

    Attributes
    ----------
    value, variance : float
        The variance is nan if there are too few units to show one.
    sizes : SampleSizes
    coarsening_error : float
        How far coarsening may have moved the value.
    """

    value: float
    variance: float
    sizes: SampleSizes
    coarsening_error: float = 0.0

    def is_unreliable(self, misranked_share: float) -> bool:
        """Return whether a normal interval tends to be too narrow, so near an AUC of 0 or 1."""
        if self.sizes.are_few:
            return True
        if misranked_share * min(self.sizes.rows) < _tuning.FEW_MISRANKED:
            return True
        return is_near_bound(misranked_share, math.sqrt(self.variance))


UNDEFINED = AucEstimate(math.nan, math.nan, SampleSizes((0, 0), (0, 0)))


def misranked_share(auc: float) -> float:
    """Return the distance from an AUC to 0 or 1, whichever is nearer."""
    return min(auc, 1 - auc)


def is_near_bound(distance: float, standard_error: float) -> bool:
    """Return whether an estimate is so near the end of its range that a few rows decide it."""
    return distance < _tuning.ROOM_IN_ERRORS * standard_error


def warn_if_too_few(positives: int, negatives: int, *, are_clusters: bool = False) -> bool:
    """Warn if a class has too few units to show any spread, and return whether it has."""
    for n_units, class_name in (positives, "positive"), (negatives, "negative"):
        if n_units >= 2:
            continue
        units = f"clusters with a {class_name} row" if are_clusters else f"{class_name} rows"
        warn(
            f"The interval is undefined, and so nan: it takes at least 2 {units}, and the data "
            f"has {n_units}."
        )
        return True
    return False


def warn_of_zero_variance(better_method: str) -> None:
    warn(
        "The estimated variance is zero, as when the classes are perfectly separated or all scores "
        f"tie. An interval of no width does not mean certainty. Use {spelt(better_method)}."
    )


def warn_of_narrowness(
    sizes: SampleSizes, better_method: str, reason: str = "the estimate rests on few misranked rows"
) -> None:
    """Warn that an interval may be too narrow, for want of units or else for this reason."""
    if sizes.are_few:
        units = "rows" if np.allclose(sizes.units, sizes.rows) else "clusters"
        reason = f"for one class it rests on only {min(sizes.units):.3g} {units}' worth of data"
    warn(f"The interval may be too narrow: {reason}. Use {spelt(better_method)}.", UserWarning)


def from_squares(squares: Sequence[float], n_rows: Sequence[float]) -> float:
    """Return DeLong's variance, given each class's number of rows and sum of squares.

    The squares are of each row's distance from its class's mean placement. Placements are counted
    here in half pairs: 2 for each row of the other class that is rightly ranked, and 1 for a tie.
    """
    total = 0.0
    for class_squares, class_rows in zip(squares, n_rows, strict=True):
        total += class_squares * class_rows / (class_rows - 1)
    return total / (2.0 * math.prod(n_rows)) ** 2


def of_table(table: Table) -> AucEstimate:
    """Return the AUC of unweighted counts, with its variance."""
    if not table.is_unweighted:
        raise ValueError(
            "These counts are weighted, so they no longer say how many rows there were. For "
            "sampling weights, give the rows to roc_auc_ci with sample_weight. For whole numbers "
            "of repeats, use counts_from_totals."
        )
    totals = table.totals
    if lacks_class("ROC AUC", totals.positives, totals.negatives):
        return UNDEFINED

    auc = PAIR_AREA.of_table(table)
    variance = math.nan
    if not warn_if_too_few(int(totals.positives), int(totals.negatives)):
        variance = from_squares(_squares(table, auc), totals)

    coarsening_error = 0.0
    if table.dropped_bits:
        coarsening_error = roc_auc_error(table)
    return AucEstimate(auc, variance, SampleSizes(totals, totals), coarsening_error)


def _squares(table: Table, auc: float) -> list[float]:
    """Return each class's sum of squares for `from_squares`."""
    _, tp, fp = table.columns
    positive_mean = 2 * table.negatives * (1 - auc)
    negative_mean = 2 * table.positives * auc

    # The rows are summed in runs of one length, and then those sums are. A block is a whole number
    # of runs, or else the shorter run at the end.
    n_rows = len(tp)
    run = _tuning.VARIANCE_ROWS
    n_in_whole_runs = n_rows - n_rows % run
    row_blocks = blocks(0, n_in_whole_runs, _RUNS_PER_BLOCK * run)
    row_blocks += blocks(n_in_whole_runs, n_rows, run)

    totals = [0.0, 0.0]
    for rows in row_blocks:
        size = rows.stop - rows.start
        squares = np.empty((2, size))
        kernels.spread.write_table_squares(tp, fp, rows.start, positive_mean, squares[0])
        kernels.spread.write_table_squares(fp, tp, rows.start, negative_mean, squares[1])
        run_sums = squares.reshape(2, -1, min(size, run)).sum(axis=2)
        for positive_sum, negative_sum in run_sums.T.tolist():
            totals[0] += positive_sum
            totals[1] += negative_sum
    return totals


def checked_level(confidence: float, method: AucMethod) -> float:
    """Check the two options of an AUC's interval, and return the confidence as a float."""
    check_choice(method, ("delong", "score"), "method")
    return check_range(confidence, "(0, 1)", "confidence")


def interval(estimate: AucEstimate, confidence: float, method: AucMethod) -> Interval:
    """Return the interval of an AUC. DeLong's warns where it tends to be too narrow."""
    auc = estimate.value
    standard_error = math.sqrt(estimate.variance)
    if math.isnan(standard_error):
        return Interval(auc, math.nan, math.nan, math.nan)

    if method == "score":
        low, high = _score_limits(estimate, confidence)
    else:
        if standard_error == 0:
            warn_of_zero_variance('method="score"')
        elif estimate.is_unreliable(misranked_share(auc)):
            warn_of_narrowness(estimate.sizes, 'method="score"')
        margin = student.critical_value(confidence) * standard_error
        low = auc - margin
        high = auc + margin

    low = max(low - estimate.coarsening_error, 0.0)
    high = min(high + estimate.coarsening_error, 1.0)
    return Interval(auc, low, high, standard_error)


def _variance_factor(auc: float, sizes: tuple[float, float]) -> float:
    """Return the variance that is expected at an AUC, divided by `auc * (1 - auc)`.

    This is the model of Hanley and McNeil (1982), made symmetric as by Newcombe (2006).
    """
    mean_size = sum(sizes) / 2
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    return (1 + (mean_size - 1) * shape) / math.prod(sizes)


def _score_limits(estimate: AucEstimate, confidence: float) -> tuple[float, float]:
    """Return the least and the greatest true AUC that could plausibly give this estimate.

    Each is judged by the variance at that true value, where DeLong's interval uses the variance
    at the estimate. So the interval has some width even at an AUC of 1.
    """
    auc = estimate.value
    sizes = estimate.sizes
    misranked = misranked_share(auc)
    z_squared = student.critical_value(confidence) ** 2
    t_squared = student.critical_value(confidence, sizes.degrees_of_freedom) ** 2

    # There are three views of the variance: the model's for independent rows, the model's if the
    # rows of a cluster were copies of each other, and DeLong's, from the data.
    row_factor = _variance_factor(auc, sizes.rows)
    unit_factor = _variance_factor(auc, sizes.units)
    observed_factor = 0.0
    if misranked:
        observed_factor = estimate.variance / (auc * (1 - auc))

    # The second view fades once enough rows are misranked to show how alike they really are.
    n_misranked = misranked / (1 - misranked) / max(observed_factor, row_factor)
    as_copies = z_squared * unit_factor / (1 + n_misranked / _tuning.PRIOR_MISRANKED)

    # Scale the model up to the widest of the three.
    scale = max(z_squared * row_factor, as_copies, t_squared * observed_factor) / row_factor

    def is_plausible(true_auc: float) -> bool:
        allowed = scale * true_auc * (1 - true_auc) * _variance_factor(true_auc, sizes.rows)
        return (true_auc - auc) ** 2 <= allowed

    return student.boundary(is_plausible, auc, 0.0), student.boundary(is_plausible, auc, 1.0)
