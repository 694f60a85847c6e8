"""The calibration line: the logistic regression of the labels on the logits of the scores.

Rows that share a score share a term of the likelihood, so the fit needs only the table of counts.
"""

from __future__ import annotations

import bisect
import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from .. import _tuning
from .._formulas import unit_of
from .._native import kernels
from .._threads import blocks, run_tasks, threads_for
from .._types import Array
from .._warnings import lacks_class
from .bisection import in_first
from .probabilities import check_probabilities, own_counts
from .table import NO_THRESHOLDS, Table

# A long table is first fitted with its rows pooled into about this many. That fit is close enough
# for two steps on the whole table to finish it.
_POOLED_ROWS = 4096
# The fit ends with a step that moves no log-odds by more than this. Newton's method then has about
# the square of it left to go.
_LAST_STEP = 1e-6
# Ordinary scores take under ten steps, and classes that barely overlap under a hundred.
_MAX_STEPS = 500

_ALL_BUT_SEPARATED = (
    "The calibration line cannot be found in float64: the classes are all but separated. "
    "Use calibration_error() or calibration()."
)

_Result = TypeVar("_Result")


class _LogitCounts(NamedTuple):
    """The finite logits of the rows of a table from `start` on, which descend."""

    logits: Array
    table: Table
    start: int

    @property
    def rows(self) -> slice:
        return slice(self.start, self.start + len(self.logits))


class _Line(NamedTuple):
    """The log-odds `height + slope * (logit - centre)`, or a change in them.

    The centre stays among the rows that decide the fit, so that sums of squares keep their digits.
    """

    centre: float
    height: float
    slope: float

    def at(self, logit: float) -> float:
        return self.height + self.slope * (logit - self.centre)

    def plus(self, step: _Line, share: float) -> _Line:
        """Return this line after a share of a step, with the centre of the step."""
        height = self.at(step.centre) + share * step.height
        return _Line(step.centre, height, self.slope + share * step.slope)


class _Derivatives(NamedTuple):
    """Sums over the rows that give the gradient and the curvature of the log-likelihood.

    A row's residual is its positives less those that the line expects, and its variance is that
    of the expected number. Its distance is that of its logit from the line's centre.
    """

    residual: float
    residual_times_distance: float
    variance: float
    variance_times_distance: float
    variance_times_squared_distance: float


def fit(table: Table) -> tuple[float, float]:
    """Return the intercept and the slope, or nan with a warning if a class is absent."""
    inner = check(table)
    if inner is None:
        return math.nan, math.nan

    scores = np.asarray(table.thresholds[inner], np.float64)
    rows = _LogitCounts(_logits(scores), table, inner.start)
    if not _classes_overlap(rows):
        # Rounding has made distinct scores share a logit.
        raise ValueError(_ALL_BUT_SEPARATED)

    line = _maximise_likelihood(rows, _first_guess(rows))
    return line.at(0), line.slope


def check(table: Table) -> slice | None:
    """Raise if no line exists, or if it would mislead. This takes no pass over the table.

    Returns the rows to fit, or None with a warning if a class is absent.
    """
    check_probabilities(table.as_tables())
    if lacks_class("The calibration line", table.positives, table.negatives):
        return None
    if len(table.tp) == 1:
        raise ValueError(
            "The calibration line is undefined: every row has the same score, so there is no "
            "slope. The calibration error gives that score's distance from the prevalence."
        )

    # Scores of 0 and 1 have no logit. They can only be at the two ends of the table, though
    # float64 may round several wider scores to each.
    def negated_score(row: int) -> float:
        return -float(table.thresholds[row])

    rows = range(len(table.tp))
    start = bisect.bisect_right(rows, -1.0, key=negated_score)
    stop = bisect.bisect_left(rows, 0.0, key=negated_score)
    inner = slice(start, stop)
    _refuse_wrong_certainties(table, inner)

    highest_positive, lowest_positive = _first_and_last_gain(table.tp, inner)
    highest_negative, lowest_negative = _first_and_last_gain(table.fp, inner)
    if highest_positive >= lowest_negative or highest_negative >= lowest_positive:
        raise ValueError(
            "The calibration line is undefined: the classes are separated. Between 0 and 1, some "
            "positive must score below a negative, and some above one."
        )
    return inner


def _first_and_last_gain(running: Array, rows: slice) -> tuple[int, int]:
    """Return the first and the last of some rows at which a running count grows.

    If it grows at none, the first is past the rows and the last is not after their start.
    """
    before = running[rows.start - 1] if rows.start else 0
    after = running[rows.stop - 1] if rows.stop else 0
    return int(running.searchsorted(before, "right")), int(running.searchsorted(after))


def _logits(scores: Array) -> Array:
    logits = np.empty(len(scores))

    def fill(block: slice) -> None:
        np.log(scores[block] / (1 - scores[block]), out=logits[block])

    _for_each_block(fill, len(scores))
    return logits


def _classes_overlap(rows: _LogitCounts) -> bool:
    """Return whether each class has a row whose logit is above that of a row of the other.

    Otherwise a steeper line always fits better, or all lines fit alike. Both classes must occur.
    """

    def highest_and_lowest(running: Array) -> tuple[float, float]:
        first, last = _first_and_last_gain(running, rows.rows)
        return rows.logits.item(first - rows.start), rows.logits.item(last - rows.start)

    highest_positive, lowest_positive = highest_and_lowest(rows.table.tp)
    highest_negative, lowest_negative = highest_and_lowest(rows.table.fp)
    return highest_positive > lowest_negative and highest_negative > lowest_positive


def _first_guess(rows: _LogitCounts) -> _Line:
    """Return a line to start from: the fit to pooled rows, or a level line at the prevalence."""
    pool_size = len(rows.logits) // _POOLED_ROWS
    if pool_size > 1:
        pooled = _pooled(rows, pool_size)
        if _classes_overlap(pooled):
            return _maximise_likelihood(pooled, _first_guess(pooled))

    positives, negatives = own_counts(rows.table.as_tables(), rows.rows)
    weights = positives + negatives
    centre = (weights / weights.sum() * rows.logits).sum()
    log_odds = math.log(positives.sum()) - math.log(negatives.sum())
    return _Line(float(centre), log_odds, 0.0)


def _pooled(rows: _LogitCounts, pool_size: int) -> _LogitCounts:
    """Merge each run of `pool_size` rows into one, at their mean logit."""
    edges = np.append(np.arange(0, len(rows.logits), pool_size), len(rows.logits))
    logits = np.add.reduceat(rows.logits, edges[:-1]) / np.diff(edges)

    # The new table's first row holds all that lies above the pools.
    tp = in_first(rows.table.tp, rows.start + edges)
    fp = in_first(rows.table.fp, rows.start + edges)
    return _LogitCounts(logits, Table(NO_THRESHOLDS, tp, fp), start=1)


def _maximise_likelihood(rows: _LogitCounts, line: _Line) -> _Line:
    """Return the line of greatest likelihood, by Newton's method from `line`."""
    highest_logit = rows.logits.item(0)
    lowest_logit = rows.logits.item(-1)
    derivatives = _derivatives(rows, line)
    for _ in range(_MAX_STEPS):
        step = _newton_step(line.centre, derivatives)
        largest_move = max(abs(step.at(highest_logit)), abs(step.at(lowest_logit)))
        if not math.isfinite(largest_move):
            break

        # A very steep line has log-odds so large that rounding alone moves them.
        largest_log_odds = max(abs(line.at(highest_logit)), abs(line.at(lowest_logit)))
        if largest_move < _LAST_STEP * max(1, 0.01 * largest_log_odds):
            return line.plus(step, 1)

        # Halve the step until it is sure to raise the likelihood. It is if it moves no log-odds by
        # over 1, or if the likelihood is still rising at its end.
        share = 1.0
        derivatives = _derivatives(rows, line.plus(step, share))
        while share * largest_move > 1 and not _is_rising(derivatives, step):
            share /= 2
            derivatives = _derivatives(rows, line.plus(step, share))
        line = line.plus(step, share)

    raise ValueError(_ALL_BUT_SEPARATED)


def _derivatives(rows: _LogitCounts, line: _Line) -> _Derivatives:
    """Return the sums at a line. The blocks are the same on any number of threads."""
    tables = rows.table.as_tables()
    # In this unit, no weight is above 1, so the sums neither overflow nor vanish.
    scale = unit_of(rows.table.positives + rows.table.negatives)

    def sums_of(block: slice) -> Array:
        table_rows = slice(rows.start + block.start, rows.start + block.stop)
        positives, negatives = own_counts(tables, table_rows)
        sums = np.empty(len(_Derivatives._fields))
        kernels.calibration.sum_derivatives(
            rows.logits[block],
            positives,
            negatives,
            scale,
            line.centre,
            line.height,
            line.slope,
            sums,
        )
        return sums

    block_sums = np.array(_for_each_block(sums_of, len(rows.logits)))
    return _Derivatives(*block_sums.sum(axis=0))


def _for_each_block(work: Callable[[slice], _Result], n_rows: int) -> list[_Result]:
    return run_tasks(work, blocks(0, n_rows, _tuning.TABLE_BLOCK_ROWS), threads_for(n_rows))


def _newton_step(centre: float, sums: _Derivatives) -> _Line:
    """Return the change that would end the fit if the log-likelihood were a parabola."""
    # About the mean logit, weighted by variance, the height and the slope can be solved apart.
    with np.errstate(all="ignore"):
        shift = sums.variance_times_distance / sums.variance
        spread = sums.variance_times_squared_distance - shift * sums.variance_times_distance
        height = sums.residual / sums.variance
        slope = (sums.residual_times_distance - shift * sums.residual) / spread
    return _Line(float(centre + shift), float(height), float(slope))


def _is_rising(sums: _Derivatives, step: _Line) -> bool:
    """Return whether the likelihood rises in the direction of a step with the same centre."""
    return step.height * sums.residual + step.slope * sums.residual_times_distance >= 0


def _refuse_wrong_certainties(table: Table, inner: slice) -> None:
    """Raise if the rows outside `inner` hold a negative that scores 1, or a positive that scores 0.

    Leaving out the others changes nothing, since any rising line fits them perfectly.
    """
    has_negative_at_one = inner.start > 0 and table.fp[inner.start - 1] > 0
    has_positive_at_zero = table.tp[inner.stop - 1] < table.positives
    if has_negative_at_one or has_positive_at_zero:
        mistake = "negative row scores 1" if has_negative_at_one else "positive row scores 0"
        raise ValueError(
            f"The calibration line is undefined: a {mistake}, which has no logit, and leaving it "
            "out would flatter the model. To include it, use np.clip(y_score, 0.001, 0.999)."
        )
