"""The search for the best threshold. Candidate `i` flags the first `i` rows of the table, so 0 flags nobody."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .. import _tuning, rates
from .._inputs.values import check_choice
from .._tables.bisection import in_first
from .._tables.table import Table
from .._types import Array, RateName
from .._warnings import lacks_class, warn
from ..points import OneOrMany, OperatingPoint, _QuietPoint
from .limits import Limits

Objective = RateName | Callable[[OperatingPoint], ArrayLike]

_SKETCH_ROWS = 256  # This many points of the ROC curve give its area closely enough to tell which way it bends.


class _Candidates(_QuietPoint):
    """With no positives to find, a rate that is about them takes one value everywhere, and must choose nothing."""

    def _divide(self, ratio: rates.Ratio, name: RateName) -> OneOrMany:
        is_idle = not self.positives and name in ("precision", "npv", "f1", "jaccard")
        return super()._divide((ratio[0], math.nan) if is_idle else ratio, name)


def flagging(table: Table, rows: Array, threshold: OneOrMany) -> OperatingPoint:
    tp, fp = (in_first(column, rows) for column in (table.tp, table.fp))
    return OperatingPoint(threshold, tp if tp.ndim else tp.item(), fp if fp.ndim else fp.item(), *table.totals)


def after(table: Table, rows: int) -> OperatingPoint:
    # The score keeps its own dtype, so that comparing the caller's array with it repeats these counts.
    return flagging(table, np.array(rows), table.thresholds[rows - 1] if rows else math.inf)


def first_greatest(values: Array, whole: bool) -> int:
    if whole:
        return int(values.argmax())
    return int(np.isclose(values, values.max(), rtol=rates.WEIGHT_SLACK, atol=0).argmax())


def best(table: Table, objective: Objective, limits: Limits) -> OperatingPoint | None:
    if callable(objective):
        rows = np.arange(len(table.tp) + 1)
        thresholds, tp, fp = (np.append(first, column) for first, column in zip((np.inf, 0, 0), table, strict=True))
        candidates = _Candidates(thresholds, tp, fp, *table.totals)
        values = np.asarray(objective(candidates))
        if values.shape != rows.shape or values.dtype.kind not in "biuf":
            raise ValueError(f"objective must return a number for each of the {len(rows)} thresholds it is given.")
    else:
        check_choice(objective, rates.RATE_NAMES, "objective")
        rows = _shortlist(table, objective, limits)
        candidates = _mixing(table, rows, rows)
        values = _merit(candidates, objective)
    feasible = limits.are_met(candidates) & ~np.isnan(values) & (rows <= limits.most_rows)
    point = None
    if feasible.any():
        point = after(table, int(rows[feasible][first_greatest(values[feasible], table.is_whole)]))
    if table.positives and table.negatives:
        _warn_if_reversed(table, point)
    elif point is None:
        lacks_class("The best threshold", *table.totals)
    elif not callable(objective):
        absent = "negative" if table.positives else "positive"
        warn(f"There are no {absent} rows, so the best threshold takes no account of them.")
    return point


def _mixing(table: Table, tp_rows: Array, fp_rows: Array) -> _Candidates:
    return _Candidates(None, in_first(table.tp, tp_rows), in_first(table.fp, fp_rows), *table.totals)


def _merit(candidates: _Candidates, rate: RateName) -> Array:
    return getattr(candidates, rate) * (1 if rates.RATES[rate].higher_is_better else -1)


def _shortlist(table: Table, rate: RateName, limits: Limits) -> Array:
    """Candidates, ascending, among which the best must be.

    Every rate improves with more `tp` and fewer `fp`. So no candidate in a block beats the `tp` of its last with the
    `fp` of its first, and a block is dropped unread if even that would break a limit or lose to a known candidate.
    """
    size, step, fan = limits.most_rows + 1, 1, _tuning.SEARCH_FAN
    while size > step * _tuning.SEARCH_BLOCKS:
        step *= fan
    firsts = np.arange(0, size, step)
    while step > 1:
        ideal, known = _mixing(table, np.minimum(firsts + step, size) - 1, firsts), _mixing(table, firsts, firsts)
        hopes, values = _merit(ideal, rate), _merit(known, rate)
        keep = limits.are_met(ideal) & ~np.isnan(hopes)
        if len(feasible := np.flatnonzero(limits.are_met(known) & ~np.isnan(values))):
            leader = feasible[values[feasible].argmax()]
            top = values[leader]  # Ties go to the earlier candidate, so later blocks must do better.
            keep[:leader] &= np.isclose(hopes[:leader], top, rates.WEIGHT_SLACK, 0) | (hopes[:leader] > top)
            keep[leader], keep[leader + 1 :] = True, keep[leader + 1 :] & (hopes[leader + 1 :] > top)
        step //= fan
        firsts = (firsts[keep, None] + step * np.arange(fan)).ravel()
        firsts = firsts[firsts < size]
    return firsts


def _warn_if_reversed(table: Table, point: OperatingPoint | None) -> None:
    """Warn if the ROC AUC is clearly below one half. It takes less when the search found nothing of use."""
    size, (positives, negatives) = len(table.tp), table.totals
    rows = np.append(np.arange(0, size, 1 + size // _SKETCH_ROWS), size)
    area = np.trapezoid(in_first(table.tp, rows) / positives, in_first(table.fp, rows) / negatives)
    total = positives + negatives
    scored = total if table.is_whole else size  # Weights hide the number of rows, which is at least that of scores.
    by_chance = math.sqrt((total / positives + total / negatives) / (12 * scored))
    is_useless = point is None or point.tp + point.fp in (0, total)
    if area < 0.5 - (min(1.5 * by_chance, 0.25) if is_useless else 3 * by_chance):
        negated = "-1.0 * y_score" if table.thresholds.dtype.kind in "bu" else "-y_score"  # Unsigned ones wrap around.
        warn(
            f"The scores look reversed: the ROC AUC is {area:.2f}, yet a threshold flags the rows at or above it. "
            f"If low scores mark the positives, count {negated} and negate the threshold, or check pos_label.",
            UserWarning,
        )
