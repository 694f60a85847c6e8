"""The limits on the search for a threshold: as the rows show them, or as they hold in the population."""

import math
from typing import NamedTuple

import numpy as np

from .. import rates
from .._inputs.totals import as_rates, check_unweighted
from .._inputs.values import OptionError, check_range
from .._tables import summaries
from .._tables.proportions import shown_above
from .._tables.table import Table
from .._types import Array, RateName
from ..points import OperatingPoint

_TESTS_PER_DOUBLING = 32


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
    check_unweighted(table.tp, "confidence", "Count the rows without sample_weight, or leave confidence out.")
    risk /= len(limits)
    most_rows = _rows_of_shown_precision(table, limits[0].value, risk) if min_precision else len(table.tp)
    return Limits([limit._replace(risk=risk) for limit in limits], most_rows)


def _rows_of_shown_precision(table: Table, floor: float, risk: float) -> int:
    """How far down the table a precision of `floor` can be claimed.

    Unlike the other limits, precision can stay just short of its floor over many thresholds, and then one of them
    would pass by luck. So the claim must start at one of a few depths that share the risk between them, and it ends at
    the first depth after that whose test fails.
    """
    if floor == 1 or not table.positives:
        return 0
    deepest, fewest = table.positives / floor, max(math.log(risk) / math.log(floor), 1)
    starts = max(int(math.log2(deepest / fewest)), 1)
    first = math.ceil(math.log(risk / starts) / math.log(floor))  # Fewer rows would fail even if all were positive.
    depths = np.ceil(first * 2 ** (np.arange((starts + 1) * _TESTS_PER_DOUBLING + 1) / _TESTS_PER_DOUBLING))
    rows = np.minimum(summaries.top(table.alone(), depths).rows_above, len(table.tp) - 1)
    tp, flagged = table.tp[rows], table.tp[rows] + table.fp[rows]
    at_starts = np.arange(starts) * _TESTS_PER_DOUBLING
    passed = at_starts[shown_above(tp[at_starts], flagged[at_starts], floor, risk / starts)]
    if not len(passed):
        return 0
    failed = rows[passed[-1] :][~shown_above(tp[passed[-1] :], flagged[passed[-1] :], floor, risk)]
    return int(failed[0]) if len(failed) else len(table.tp)
