"""Choosing a threshold in a table of counts.

A candidate threshold is known by how many rows of the table it flags. Candidate 0 flags nobody,
and candidate `i` has the threshold of row `i - 1`.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _tuning, rates
from .._errors import spelt
from .._inputs.values import OptionError, check_choice, check_range
from .._types import Array, RateName
from .._warnings import ReversedScoresWarning, lacks_class, warn
from . import summaries
from .bisection import count_leading, in_first
from .limits import Limits
from .resolution import warn_if_too_fine
from .table import Table

# This many points of the ROC curve give its area closely enough to tell which way it bends.
_ROUGH_CURVE_POINTS = 256
# Weights that were divided by their sum in float32 add up to within this of 1.
_WEIGHTS_AS_SHARES_SLACK = 1e-4


class Candidates(rates.QuietMatrices):
    """The confusion matrices of candidate thresholds.

    If there are no positives, a rate that is about finding them takes one value everywhere. It is
    made nan, so that it chooses no threshold.
    """

    def _divide(self, ratio: rates.Ratio, name: RateName) -> Any:
        if not self.positives and name in ("precision", "ppv", "npv", "f1", "jaccard"):
            numerator, _ = ratio
            ratio = (numerator, math.nan)
        return super()._divide(ratio, name)


def rows_flagged_at(table: Table, threshold: Any) -> Array:
    """Return how many rows of the table have `score >= threshold`, in the shape of `threshold`."""

    # Bisect with NumPy's own `>=`. searchsorted promotes types differently, and would disagree
    # with the caller's comparison in float32.
    def is_flagged(n_rows: Array) -> Array:
        return table.thresholds[n_rows - 1] >= threshold

    with np.errstate(over="ignore"):
        return count_leading(np.full(np.shape(threshold), len(table.tp)), is_flagged)


def within_budget(table: Table, limits: Limits, max_flagged: float) -> Limits:
    """Check `max_flagged`, and return the limits without the candidates that flag more."""
    budget = check_range(max_flagged, "[0, inf]", "max_flagged")
    if 0 < budget < _least_plain_budget(table):
        raise OptionError(
            f"{spelt('max_flagged')} is {max_flagged}, which is less than one row. It is a number "
            "of rows, or their weight. For that share of these rows, pass "
            f"{budget * sum(table.totals):.15g}."
        )

    # A budget such as 0.29 * 100 falls just short of the whole number that was meant.
    budget *= 1 + (1e-15 if table.is_unweighted else rates.WEIGHT_SLACK)

    def is_affordable(n_rows: Array) -> Array:
        return table.tp[n_rows - 1] + table.fp[n_rows - 1] <= budget

    max_rows = count_leading(np.array(limits.max_rows), is_affordable)
    return limits._replace(max_rows=int(max_rows))


def _least_plain_budget(table: Table) -> float:
    """Return the least budget that cannot be a share which was passed for a number of rows."""
    if table.is_unweighted:
        return 1.0
    total = sum(table.totals)
    if total <= 1 + _WEIGHTS_AS_SHARES_SLACK:
        # Weights that add up to 1 or less are shares themselves.
        return 0.0
    # Weights hide the rows, so take the mean weight at a score for that of one row.
    return min(total / len(table.tp), 1.0)


def widest_gap(table: Table) -> int:
    """Return the candidate whose recall and false positive rate are furthest apart."""
    gaps = abs(Candidates(table.tp, table.fp, *table.totals).youden)
    return 1 + _first_greatest(gaps, table.is_unweighted)


def nearest_equal_errors(table: Table) -> int:
    """Return the candidate whose false positive and false negative rates are nearest."""
    either_side = summaries.equal_errors(table.as_tables()).rows_above + np.arange(2)
    candidates = _candidates(table, either_side, either_side)
    gaps = abs(candidates.fpr - candidates.fnr)
    # The two rates have different denominators, so equal gaps may round differently.
    return int(either_side[_first_greatest(-gaps, is_exact=False)])


def best_by_rate(table: Table, rate: RateName, limits: Limits) -> int | None:
    """Return the candidate with the best value of a rate within the limits, or None."""
    check_choice(rate, rates.RATE_NAMES, "objective")
    n_rows = _shortlist(table, rate, limits)
    candidates = _candidates(table, n_rows, n_rows)
    best = _best_within(limits, candidates, n_rows, _merits(candidates, rate))

    _warn_of_unfit_counts(table, best)
    _warn_of_fine_limits(table, limits)
    if best is not None and not (table.positives and table.negatives):
        absent = "negative" if table.positives else "positive"
        warn(f"There are no {absent} rows, so the best threshold takes no account of them.")
    return best


def best_by_values(
    table: Table, candidates: Candidates, values: ArrayLike, limits: Limits
) -> int | None:
    """Return the candidate with the greatest value within the limits, or None.

    `candidates` are all those of the table, and `values` is what the caller's objective gave.
    """
    n_rows = np.arange(len(table.tp) + 1)
    merits = np.asarray(values)
    if merits.shape != n_rows.shape or merits.dtype.kind not in "biuf":
        raise ValueError(
            f"objective must return a number for each of the {len(n_rows)} thresholds it is given."
        )
    best = _best_within(limits, candidates, n_rows, merits)
    _warn_of_unfit_counts(table, best)
    _warn_of_fine_limits(table, limits)
    return best


def _best_within(
    limits: Limits, candidates: Candidates, n_rows: Array, merits: Array
) -> int | None:
    """Return the first of `n_rows` whose merit is the greatest within the limits, or None."""
    is_feasible = limits.are_met(candidates) & ~np.isnan(merits) & (n_rows <= limits.max_rows)
    if not is_feasible.any():
        return None
    is_unweighted = candidates.tp.dtype.kind == "i"
    winner = _first_greatest(merits[is_feasible], is_exact=is_unweighted)
    return int(n_rows[is_feasible][winner])


def _first_greatest(values: Array, is_exact: bool) -> int:
    """Return the position of the first maximum. Inexact values tie if they differ by rounding."""
    if is_exact:
        return int(values.argmax())
    is_greatest = np.isclose(values, values.max(), rtol=rates.WEIGHT_SLACK, atol=0)
    return int(is_greatest.argmax())


def _candidates(table: Table, tp_rows: Array, fp_rows: Array) -> Candidates:
    """Pair the true positives of the first `tp_rows` rows with the false positives of `fp_rows`."""
    return Candidates(in_first(table.tp, tp_rows), in_first(table.fp, fp_rows), *table.totals)


def _merits(candidates: Candidates, rate: RateName) -> Array:
    """Return a rate of each candidate, with the sign that makes higher better."""
    values = getattr(candidates, rate)
    if rates.RATES[rate].higher_is_better:
        return values
    return -values


def _shortlist(table: Table, rate: RateName, limits: Limits) -> Array:
    """Return some candidates, ascending, among which the best must be.

    This is a branch and bound search. It cuts the candidates into blocks, drops the blocks that
    cannot hold the best, and cuts the rest into smaller ones, down to single candidates.
    """
    n_candidates = limits.max_rows + 1
    n_cuts = _tuning.SEARCH_FAN
    block_size = 1
    while n_candidates > block_size * _tuning.SEARCH_BLOCKS:
        block_size *= n_cuts

    firsts = np.arange(0, n_candidates, block_size)
    while block_size > 1:
        lasts = np.minimum(firsts + block_size, n_candidates) - 1
        kept = firsts[_may_hold_best(table, rate, limits, firsts, lasts)]
        block_size //= n_cuts
        firsts = (kept[:, None] + block_size * np.arange(n_cuts)).ravel()
        firsts = firsts[firsts < n_candidates]
    return firsts


def _may_hold_best(
    table: Table, rate: RateName, limits: Limits, firsts: Array, lasts: Array
) -> Array:
    """Return a mask of the blocks, given by their first and last candidates, that may win."""
    # Every rate improves with more `tp` and fewer `fp`. So no candidate in a block beats the `tp`
    # of its last with the `fp` of its first. If even that breaks a limit, the block is out.
    ideal = _candidates(table, lasts, firsts)
    upper_bounds = _merits(ideal, rate)
    may_win = limits.are_met(ideal) & ~np.isnan(upper_bounds)

    # The first candidate of each block is a real one. The best of those is the one to beat.
    known = _candidates(table, firsts, firsts)
    merits = _merits(known, rate)
    feasible = np.flatnonzero(limits.are_met(known) & ~np.isnan(merits))
    if not len(feasible):
        return may_win
    leader = feasible[merits[feasible].argmax()]

    # Ties go to the earlier candidate. So an earlier block may equal the leader, while a later one
    # must do better.
    may_lead = upper_bounds > merits[leader]
    may_lead[:leader] |= np.isclose(upper_bounds[:leader], merits[leader], rates.WEIGHT_SLACK, 0)
    may_win &= may_lead
    may_win[leader] = True
    return may_win


def _warn_of_fine_limits(table: Table, limits: Limits) -> None:
    """Warn if a limit allows errors, but fewer than one row of them."""
    for limit in limits.each:
        if limit.risk is not None:
            # A limit with a confidence already allows for the number of rows.
            continue
        if limit.rate == "fpr":
            warn_if_too_fine(table, "fpr", limit.value)
        elif limit.rate == "specificity":
            warn_if_too_fine(table, "fpr", 1 - limit.value)
        elif limit.rate == "recall":
            warn_if_too_fine(table, "fnr", 1 - limit.value)


def _warn_of_unfit_counts(table: Table, best: int | None) -> None:
    """Warn if the scores look reversed, or if the search found nothing for want of a class."""
    if table.positives and table.negatives:
        _warn_if_reversed(table, best)
    elif best is None:
        lacks_class("The best threshold", table.positives, table.negatives)


def _warn_if_reversed(table: Table, best: int | None) -> None:
    """Warn if the ROC AUC is clearly below one half. Both classes must be present."""
    n_thresholds = len(table.tp)
    positives, negatives = table.totals
    total = positives + negatives

    # Estimate the area from a few points of the curve.
    step = 1 + n_thresholds // _ROUGH_CURVE_POINTS
    n_rows = np.append(np.arange(0, n_thresholds, step), n_thresholds)
    recall = in_first(table.tp, n_rows) / positives
    fpr = in_first(table.fp, n_rows) / negatives
    area = np.trapezoid(recall, fpr)

    # Find the standard error of the area of random scores. Weights hide the number of samples,
    # which is at least that of the thresholds.
    n_samples = total if table.is_unweighted else n_thresholds
    standard_error = math.sqrt((total / positives + total / negatives) / (12 * n_samples))

    # It takes less evidence when the search found nothing of use.
    if not best or table.tp.item(best - 1) + table.fp.item(best - 1) in (0, total):
        margin = min(1.5 * standard_error, 0.25)
    else:
        margin = 3 * standard_error

    if area < 0.5 - margin:
        negated = "-y_score"
        if table.thresholds.dtype.kind in "bu":
            # A minus sign alone would make unsigned scores wrap around.
            negated = "-1.0 * y_score"
        warn(
            f"The scores look reversed: the ROC AUC is {area:.2f}, yet a threshold flags the rows "
            f"at or above it. If low scores mark the positives, count {negated} and negate the "
            "threshold, or check pos_label.",
            ReversedScoresWarning,
        )
