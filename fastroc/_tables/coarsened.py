"""Figures of coarsened counts: each is within 1% of that of the original scores, or is refused.

Every function here also takes an exact table, and then checks nothing.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array
from .._warnings import collected_warnings
from . import benefit, calibration, calibration_line, catalog, extremes, summaries
from .bisection import in_first
from .gains import gains_table
from .merging import floats_around, highest_scores
from .search import rows_flagged_at
from .table import Table

# The share of its value by which a figure may be in doubt.
_MAX_DOUBT = 0.01
# Less doubt than this is rounding, even in a figure of 0.
_ROUNDING = 1e-15

_WAY_OUT = "Count the rows again with a larger max_bytes, or with none."

_Figure = TypeVar("_Figure", bound=float | Array)


def check(title: str, value: Any, low: Any, high: Any, scale: Any = None) -> None:
    """Raise if a figure, or any in an array, may be too far from its value.

    The true figure lies from `low` to `high`. Doubt is a share of `scale`, or else of the value.
    """
    in_doubt = np.flatnonzero(_is_in_doubt(value, low, high, value if scale is None else scale))
    if len(in_doubt):
        first = in_doubt[0]
        _refuse(title, f"from {np.ravel(low)[first]:.4g} to {np.ravel(high)[first]:.4g}")


def _is_in_doubt(value: Any, low: Any, high: Any, scale: Any) -> Array:
    """Return a mask of the figures in doubt. One that is nan is not."""
    with np.errstate(invalid="ignore"):
        doubt = np.maximum(np.subtract(value, low), np.subtract(high, value))
    return doubt > _MAX_DOUBT * np.abs(scale) + _ROUNDING


def _refuse(title: str, span: str, advice: str = "") -> NoReturn:
    raise ValueError(
        f"{title} is in doubt by over {_MAX_DOUBT:.0%}, since max_bytes has merged neighbouring "
        f"scores into cells: it may lie anywhere {span}. {_WAY_OUT}{advice}"
    )


def _has_cells(table: Table) -> bool:
    return bool(table.dropped_bits and len(table.tp))


# ---- Metrics, and readings of the curves.


def estimate(metric: catalog.Metric, table: Table) -> tuple[float, float, float]:
    """Return a metric, and the least and greatest that the original scores can have had.

    All three are nan, with no warning, if it is undefined.
    """
    value = metric.of_tables(table.as_tables()).item()
    if not table.dropped_bits or math.isnan(value):
        return value, value, value
    if metric.bounds is None:
        low, high = map(float, _span(value, metric.of_table, table))
    else:
        low, high = metric.bounds(table)
    if metric.needs_probabilities:
        # Edges are float64, so their log loss is clipped later than that of narrower scores.
        value = min(max(value, low), high)
    return value, low, high


def value_of(metric: catalog.Metric, table: Table) -> float:
    """Return a metric of a table, unless it is in doubt."""
    if not table.dropped_bits:
        return metric.of_table(table)
    metric.warn_if_undefined(*table.totals)
    value, low, high = estimate(metric, table)
    check(metric.title, value, low, high)
    return value


def check_metric(metric: catalog.Metric, table: Table) -> None:
    """Raise if a metric is in doubt, as a figure that rests on it then is."""
    if table.dropped_bits:
        check(metric.title, *estimate(metric, table))


def reading(
    title: str, read: Callable[[Table], _Figure], table: Table, least_scale: float = 0.0
) -> _Figure:
    """Return `read(table)`, unless it is in doubt.

    The figure must be at its extremes when the rows of every cell are in their best or worst order.
    One that is smaller than `least_scale` may be in doubt by a share of that.
    """
    value = read(table)
    if _has_cells(table):
        check(title, value, *_span(value, read, table), np.maximum(np.abs(value), least_scale))
    return value


def _span(value: _Figure, read: Callable[[Table], _Figure], table: Table) -> tuple[Array, Array]:
    """Return the least and the greatest of a figure: as it is, and in the two extreme orders."""
    # Any warning was given with the value.
    with collected_warnings():
        best = read(extremes.best_order(table))
        worst = read(extremes.worst_order(table))
    values = np.array([value, best, worst])
    return values.min(axis=0), values.max(axis=0)


def check_gains(table: Table, gains: dict[str, Array]) -> None:
    """Raise if the counts of a gains table are in doubt. Its other columns follow from them."""
    if not _has_cells(table):
        return
    n_bins = len(gains["tp"])
    least = gains_table(extremes.worst_order(table), n_bins)["tp"]
    most = gains_table(extremes.best_order(table), n_bins)["tp"]

    # A bin has the fewest positives if the bins above it have the most.
    low = np.maximum(least - np.append(0, most[:-1]), 0)
    high = np.minimum(most - np.append(0, least[:-1]), gains["bin_rows"])
    smaller_class = np.minimum(gains["bin_positives"], gains["bin_negatives"])
    # Differences of running counts are known only to the rounding of the total.
    scale = smaller_class + 1e-9 * gains["flagged"][-1]
    check("The number of positives in a bin", gains["bin_positives"], low, high, scale)


# ---- Thresholds.


def check_threshold(table: Table, threshold: Any) -> None:
    """Raise if a threshold cuts a cell that holds too large a share of `tp`, `fp`, `fn` or `tn`."""
    if not _has_cells(table):
        return
    # The tops are compared in the scores' dtype, as the scores would be.
    tops = np.asarray(highest_scores(table, table.thresholds), table.cells.score_dtype)
    # Beside float edges, NumPy would round a large integer, perhaps out of the cell that it cuts.
    below, above = floats_around(threshold)
    fewest_rows = rows_flagged_at(table, above)
    most_rows = rows_flagged_at(table._replace(thresholds=tops), below)

    for name, running in (("positives", table.tp), ("negatives", table.fp)):
        low = in_first(running, fewest_rows).ravel()
        high = in_first(running, most_rows).ravel()
        in_doubt = np.flatnonzero(_is_in_doubt(low, low, high, np.minimum(low, running[-1] - low)))
        if len(in_doubt):
            first = in_doubt[0]
            _refuse(
                f"The count of {name} on one side of {np.ravel(threshold)[first]!s}",
                f"from {low[first]:,.12g} to {high[first]:,.12g} flagged, of {running[-1]:,.12g}",
                " Or ask at one of the counts' own thresholds, where they are exact.",
            )


def check_equal_error_point(table: Table) -> None:
    """Raise if the two error rates meet within a cell that is too large to stand for one point."""
    if not _has_cells(table):
        return
    row = min(summaries.equal_errors(table.as_tables()).rows_above.item(), len(table.tp) - 1)
    ends = np.array([row, row + 1])
    tp = in_first(table.tp, ends)
    fp = in_first(table.fp, ends)
    is_one_row = table.is_unweighted and np.ptp(tp + fp) == 1
    if is_one_row or not extremes.is_open(table)[row]:
        return
    fpr = fp / table.negatives
    fnr = 1 - tp / table.positives
    check("The false positive rate of the equal error point", fpr[0], fpr[0], fpr[1])
    check("The false negative rate of the equal error point", fnr[1], fnr[1], fnr[0])


def check_best(
    table: Table,
    best_of: Callable[[Table], int | None],
    merits_of: Callable[[Table], ArrayLike],
    max_flagged: float | None,
) -> None:
    """Raise if a threshold within a cell may be much better than the best of the edges.

    `best_of` gives a table's best candidate if it has one, and `merits_of` the objective at each.
    """
    if not _has_cells(table):
        return

    def best_merit(order: Table) -> float | None:
        best = best_of(order)
        if best is None:
            return None
        return float(np.asarray(merits_of(order))[best])

    budget = math.inf if max_flagged is None else float(max_flagged) * (1 + _ROUNDING)
    orders = [table, extremes.best_order(table, budget), extremes.worst_order(table)]
    with collected_warnings():
        value, *others = map(best_merit, orders)
    merits = [merit for merit in (value, *others) if merit is not None]

    if value is not None:
        check("The objective at the best threshold", value, min(merits), max(merits))
    elif merits:
        raise ValueError(
            "No edge of the cells into which max_bytes has merged neighbouring scores meets these "
            f"limits, but a threshold within a cell may. {_WAY_OUT}"
        )


# ---- Calibration.


def net_benefit(table: Table, thresholds: ArrayLike) -> float | Array:
    """Return the net benefit, unless it is in doubt."""

    def read(order: Table) -> float | Array:
        return benefit.net_benefit(order, thresholds)

    if not _has_cells(table):
        return read(table)
    # A decision curve passes through 0, so doubt there is measured against its greatest height.
    prevalence = table.positives / (table.positives + table.negatives)
    return reading("The net benefit", read, table, least_scale=prevalence)


def reliability(table: Table, binning: calibration.Binning) -> dict[str, Array]:
    """Return the reliability table, unless the rows or the mean score of a bin are in doubt."""
    bins = calibration.reliability(table, binning)
    if not _has_cells(table):
        return bins
    low = bins["predicted"]
    check("The mean score of a bin", low, low, bins["predicted_high"])

    weight = bins["weight"]
    positives, negatives = extremes.at_bin_edges(table, binning, weight)
    for name, counts, leaving in (
        ("positives", weight * bins["observed"], positives),
        ("negatives", weight * (1 - bins["observed"]), negatives),
    ):
        arriving = np.append(0, leaving[:-1])
        check(f"The number of {name} in a bin", counts, counts - leaving, counts + arriving)
    return bins


def fitted_line(table: Table) -> tuple[float, float]:
    """Return the calibration line, unless the ends of the cells move either number by over 0.01."""
    line = calibration_line.fit(table)
    if not _has_cells(table) or math.isnan(line[0]):
        return line

    # Moving all rows the same way changes the intercept most, and parting the classes the slope.
    orders = [extremes.at_tops(table), extremes.best_order(table), extremes.worst_order(table)]
    with collected_warnings():
        lines = np.array([line, *map(calibration_line.fit, orders)])
    for name, values in zip(("intercept", "slope"), lines.T, strict=True):
        check(f"The {name} of the calibration line", values[0], values.min(), values.max(), 1.0)
    return line
