"""From an estimate to its confidence limits.

ROC AUC has DeLong's normal interval, and a score interval for samples in which that is too narrow.
Every other metric has one score interval, which nears the normal one as the sample grows. A *score
interval* judges each candidate for the true value by the variance that it would bring, and not by
the variance at the estimate. So it has some width even if the sample shows no mistake.
"""

from __future__ import annotations

import math
from typing import Literal, get_args

import numpy as np

from .._errors import spelt
from .._inputs.values import check_choice, check_range
from .._types import Array, OneOrMany
from .._warnings import warn
from ..interval import Interval
from . import catalog, student
from .influences import Analytic, ByClass
from .table import Tables
from .variance import PADDING, Estimate, greater, lesser, of_tables

AucMethod = Literal["auto", "delong", "score"]

# An estimate this many standard errors from the end of its range is like a count of 12, from which
# the normal interval of a Poisson count covers about 93%.
ROOM_IN_ERRORS = 3.5
# The usual least count for a normal approximation (Cochran 1954).
_FEW_MISRANKED = 5
# A variance that is too small by this share costs a 95% interval 1.5 points of coverage.
_NEGLIGIBLE_SHARE = 1 / 8
# With this many misranked units, the data and the worst case have an equal say on clusters. It is
# our own choice, made by simulation.
_PRIOR_MISRANKED = 4
# This stands in for a distance of 0 from the end of a range, where it would be divided by.
_TINY = 1e-100


def checked_level(confidence: float, method: AucMethod = "auto") -> float:
    """Check the two options of an interval, and return the confidence as a float."""
    check_choice(method, get_args(AucMethod), "method")
    return check_range(confidence, "(0, 1)", "confidence")


def warn_of_narrow_method(method: str) -> None:
    """Warn that a method which the user named is not the one that the default would take."""
    warn(
        f"The {method!r} method tends to give too narrow an interval for data like this, which has "
        f"few rows, clusters or mistakes. Leave {spelt('method')} out for one that holds.",
        UserWarning,
    )


def interval(
    analytic: Analytic, estimate: Estimate, confidence: float, method: AucMethod = "auto"
) -> Interval:
    """Return the interval of one estimate. Only ROC AUC has a choice of `method`."""
    if math.isnan(estimate.variance):
        low = high = math.nan
    else:
        low, high = _limits(analytic, estimate, confidence, method)
    result = Interval(estimate.value, float(low), float(high), math.sqrt(estimate.variance))
    if analytic.name == "gini":
        return as_gini(result)
    return result


def as_gini(auc: Interval) -> Interval:
    """Return the interval of the Gini coefficient, given that of ROC AUC."""
    estimate, low, high = map(catalog.gini, auc[:3])
    return Interval(estimate, low, high, 2 * auc.standard_error)


def limits_of_tables(
    analytic: Analytic, tables: Tables, values: Array, confidence: float
) -> tuple[Array, Array]:
    """Return each table's limits, given its value. They are nan if it has too few rows."""
    with np.errstate(divide="ignore", invalid="ignore"):
        estimate = of_tables(analytic, tables, values)
        low, high = _limits(analytic, estimate, confidence, "auto")
    has_too_few = lesser(*estimate.sizes.units) < 2
    return np.where(has_too_few, np.nan, low), np.where(has_too_few, np.nan, high)


def _limits(
    analytic: Analytic, estimate: Estimate, confidence: float, method: AucMethod
) -> tuple[OneOrMany, OneOrMany]:
    """Return the low and the high limit of one estimate, or of many."""
    least, greatest = analytic.metric.span
    if analytic.is_auc:
        low, high = _auc_limits(estimate, confidence, method)
    else:
        low, high = _mixture_limits(estimate, confidence, analytic.metric)
    return greater(low - estimate.excess, least), lesser(high + estimate.shortfall, greatest)


# ---- Every metric but ROC AUC.


def _mixture_limits(
    estimate: Estimate, confidence: float, metric: catalog.Metric
) -> tuple[OneOrMany, OneOrMany]:
    """Return the limits of our own extension of Wilson's (1927) interval.

    Suppose that the population is the sample, mixed with enough rows of an extreme kind to move the
    metric by `d`. If one such row moves it by `step`, and it has `room` to move that way, the
    variance becomes `(1 - d / room) * (variance + step * d)`. A limit is the `d` at which that is
    `(d / t)**2`, for Student's `t`. For a proportion, this is Wilson's interval.
    """
    least, greatest = metric.span
    value = estimate.value
    variance = estimate.variance
    t_squared = student.critical_value(confidence, estimate.sizes.degrees_of_freedom) ** 2

    room_below = greater(value - least, _TINY)
    room_above = greater(greatest - value, _TINY)

    def distance(unseen_step: OneOrMany, room: OneOrMany, room_behind: OneOrMany) -> OneOrMany:
        # A step is at least that of a proportion with this variance (Korn and Graubard 1998).
        step = greater(unseen_step, variance / room_behind)
        quadratic = 1 / t_squared + step / room
        half_linear = (step - variance / room) / 2
        return (half_linear + (half_linear**2 + quadratic * variance) ** 0.5) / quadratic

    down, up = estimate.setback, estimate.windfall
    if not metric.higher_is_better:
        down, up = up, down
    low = value - distance(down, room_below, room_above)
    high = value + distance(up, room_above, room_below)

    # A loss also reaches as far as it would if it had no variance but that of the worst mistakes.
    worst = estimate.worst_setback
    high = greater(high, value + worst / (1 / t_squared + worst / room_above))
    return low, high


# ---- ROC AUC.


def misranked_share(auc: OneOrMany) -> OneOrMany:
    """Return the distance from an AUC to 0 or 1, whichever is nearer."""
    return lesser(auc, 1 - auc)


def is_nearly_normal(estimate: Estimate, misranked: OneOrMany) -> OneOrMany:
    """Return whether an AUC, or a difference of two, has enough units and misranked rows."""
    sizes = estimate.sizes
    has_many_misranked = misranked * lesser(*sizes.rows) >= _FEW_MISRANKED
    has_room = misranked**2 >= ROOM_IN_ERRORS**2 * estimate.variance
    return sizes.are_many & has_many_misranked & has_room


def shows_its_variance(estimate: Estimate) -> OneOrMany:
    """Return whether an AUC has a variance, to which heavy unseen rows would add little."""
    return _heavy_row_variance(estimate) < _NEGLIGIBLE_SHARE * estimate.variance


def _heavy_row_variance(estimate: Estimate) -> OneOrMany:
    """Return the variance that unseen rows add if they are heavier than the sample's own."""
    rows, units = estimate.sizes
    typical_squares = 1 / rows[0] / units[0] + 1 / rows[1] / units[1]
    return PADDING * greater(estimate.setback**2 - typical_squares, 0.0)


def _auc_limits(
    estimate: Estimate, confidence: float, method: AucMethod
) -> tuple[OneOrMany, OneOrMany]:
    if method == "score":
        return _score_limits(estimate, confidence)

    auc = estimate.value
    margin = student.critical_value(confidence) * estimate.variance**0.5
    normal_limits = (auc - margin, auc + margin)
    is_normal = is_nearly_normal(estimate, misranked_share(auc)) & shows_its_variance(estimate)
    if isinstance(is_normal, np.ndarray):
        low, high = np.where(is_normal, normal_limits, _wide_limits(estimate, confidence))
        return low, high
    if is_normal:
        return normal_limits
    if method == "auto":
        return _wide_limits(estimate, confidence)
    warn_of_narrow_method(method)
    return normal_limits


def _wide_limits(estimate: Estimate, confidence: float) -> tuple[OneOrMany, OneOrMany]:
    """Return the score interval, with room for rows that a model gets wholly wrong.

    Its model of the variance has none of those. A sample may lack them though it was due
    `-log(1 - confidence)`, which is 3 at 95%. So the limits reach at least the AUC that a perfect
    model would have with that many more in the smaller class.
    """
    low, high = _score_limits(estimate, confidence)
    n_rows = lesser(*estimate.sizes.rows)
    least_kept = n_rows / (n_rows - math.log1p(-confidence))
    return lesser(low, least_kept), greater(high, 1 - least_kept)


def _variance_factor(auc: OneOrMany, sizes: ByClass) -> OneOrMany:
    """Return the variance that is expected at an AUC, divided by `auc * (1 - auc)`.

    This is the model of Hanley and McNeil (1982), made symmetric as by Newcombe (2006).
    """
    positives, negatives = sizes
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    return (1 + ((positives + negatives) / 2 - 1) * shape) / positives / negatives


def _score_limits(estimate: Estimate, confidence: float) -> tuple[OneOrMany, OneOrMany]:
    """Return Newcombe's (2006) score interval, which we widen where the data shows more spread."""
    auc = estimate.value
    sizes = estimate.sizes
    misranked = misranked_share(auc)
    z_squared = student.critical_value(confidence) ** 2
    t_squared = student.critical_value(confidence, sizes.degrees_of_freedom) ** 2

    # There are three views of the variance: the model's for independent rows, the model's if the
    # rows of a cluster were copies of each other, and DeLong's, from the data.
    row_factor = _variance_factor(auc, sizes.rows)
    unit_factor = _variance_factor(auc, sizes.units)
    observed_factor = estimate.variance / greater(auc * (1 - auc), _TINY)

    # The second view fades once enough rows are misranked to show how alike they really are.
    n_misranked = misranked / (1 - misranked) / greater(observed_factor, row_factor)
    as_copies = z_squared * unit_factor / (1 + n_misranked / _PRIOR_MISRANKED)

    # Scale the model up to the widest of the three.
    widest_of_data = greater(as_copies, t_squared * observed_factor)
    scale = greater(z_squared, widest_of_data / row_factor)

    # Heavy rows that the sample lacks could only have lowered its AUC.
    allowed_below = z_squared * _heavy_row_variance(estimate)

    def is_plausible(true_auc: OneOrMany) -> OneOrMany:
        allowed = scale * true_auc * (1 - true_auc) * _variance_factor(true_auc, sizes.rows)
        return (true_auc - auc) ** 2 <= allowed + allowed_below * (true_auc < auc)

    return student.boundary(is_plausible, auc, 0.0), student.boundary(is_plausible, auc, 1.0)
