"""The limits on the search for a threshold: as the rows show them, or as they hold in the population."""

import math
from typing import NamedTuple

import numpy as np

from .. import rates
from .._inputs.totals import as_rates, check_unweighted
from .._inputs.values import OptionError, check_range
from .._tables.bisection import count_leading
from .._tables.proportions import shown_above
from .._tables.table import Table
from .._types import Array, RateName
from ..points import OperatingPoint

_TESTS_PER_DOUBLING = 32  # Of the depth. Between two tests, luck then has next to no room.
_TESTS_PER_START = 8  # The four starts within a doubling share most of their rows, and pass by luck about as one would.


class Limit(NamedTuple):
    """A value that a rate must be at least as good as. `risk` is the chance allowed that the population's is not."""

    rate: RateName
    value: float
    risk: float | None = None

    def is_met(self, points: OperatingPoint) -> Array:
        is_floor = rates.RATES[self.rate].higher_is_better
        if self.risk is None:
            rate, slack = getattr(points, self.rate), rates.slack(self.value, points.tp.dtype.kind == "i")
            return rate >= self.value - slack if is_floor else rate <= self.value + slack
        hits, trials = points._proportion(self.rate)
        hits, floor = (hits, self.value) if is_floor else (trials - hits, 1 - self.value)
        return shown_above(hits, trials, floor, self.risk) & (trials > 0)


class Limits(NamedTuple):
    """All limits, and how many of the table's rows a candidate may flag at most."""

    each: list[Limit]
    most_rows: int

    def are_met(self, points: OperatingPoint) -> Array:
        met = np.ones(points.tp.shape, bool)
        for limit in self.each:
            met &= limit.is_met(points)
        return met


def as_limits(
    table: Table,
    min_precision: float | None,
    min_recall: float | None,
    max_fpr: float | None,
    min_specificity: float | None,
    confidence: float | None,
) -> Limits:
    given: list[tuple[str, RateName, float | None]] = [
        ("min_precision", "precision", min_precision),
        ("min_recall", "recall", min_recall),
        ("max_fpr", "fpr", max_fpr),
        ("min_specificity", "specificity", min_specificity),
    ]
    limits = []
    for argument, rate, value in given:
        if value is not None:
            check_range(value, "[0, 1]", argument)
            limits.append(Limit(rate, float(as_rates(value, argument))))
    if confidence is None:
        return Limits(limits, len(table.tp))
    risk = 1 - check_range(confidence, "(0, 1)", "confidence")
    if not limits:
        arguments = ", ".join(argument for argument, _, _ in given)
        raise OptionError(f"confidence applies to limits, but there are none. Give one of {arguments}.")
    advice = "Leave confidence out, and check the threshold on other rows with bootstrap_ci(..., sample_weight=...)."
    check_unweighted(table.tp, "confidence", advice)
    risk /= len(limits)
    most_rows = _rows_of_shown_precision(table, limits[0].value, risk) if min_precision else len(table.tp)
    return Limits([limit._replace(risk=risk) for limit in limits], most_rows)


def _rows_of_shown_precision(table: Table, floor: float, risk: float) -> int:
    """How far down the table a precision of `floor` can be claimed.

    Unlike the other limits, precision can stay just short of its floor over many thresholds, and then one of them
    would pass by luck. So the claim must start at a depth that passes a stricter test, with the risk shared among the
    doublings of the depth, and it ends at the first depth after that which fails the plain one.
    """
    if floor == 1 or not table.positives:
        return 0
    deepest, fewest = table.positives / floor, max(math.log(risk) / math.log(floor), 1)
    doublings = max(math.log2(deepest / fewest), 1)
    first = math.ceil(math.log(risk / doublings) / math.log(floor))  # Fewer rows would fail even if all were positive.
    depths = first * 2 ** (np.arange((doublings + 1) * _TESTS_PER_DOUBLING) / _TESTS_PER_DOUBLING)
    sizes = np.full(len(depths), len(table.tp) - 1)
    rows = count_leading(sizes, lambda rows: table.tp[rows - 1] + table.fp[rows - 1] < depths)
    tp, flagged = table.tp[rows], table.tp[rows] + table.fp[rows]
    starts = np.arange(0, len(rows), _TESTS_PER_START)
    passed = starts[shown_above(tp[starts], flagged[starts], floor, risk / doublings)]
    if not len(passed):
        return 0
    failed = rows[passed[-1] :][~shown_above(tp[passed[-1] :], flagged[passed[-1] :], floor, risk)]
    return int(failed[0]) if len(failed) else len(table.tp)
