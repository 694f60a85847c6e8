"""The limits on the search for a threshold, such as a least precision.

A limit holds either on the rows that were counted, or with some confidence in the population
that they were drawn from.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .. import rates
from .._inputs.questions import as_rates, check_unweighted
from .._inputs.values import OptionError, check_range
from .._types import Array, RateName
from .bisection import count_leading
from .proportions import shown_above
from .table import Table

# Precision is tested this many times for each doubling of the flagged rows. Between two tests, it
# then has almost no room to pass by luck.
_TESTS_PER_DOUBLING = 32
# A claim of precision may start at every eighth test. The four starts within a doubling share most
# of their rows, so together they pass by luck about as often as one would.
_TESTS_PER_START = 8

# The rate that each argument of `best` limits.
_LIMITED_RATES: dict[str, RateName] = {
    "min_precision": "precision",
    "min_recall": "recall",
    "max_fpr": "fpr",
    "min_specificity": "specificity",
}


class Limit(NamedTuple):
    """A value that a rate must be at least as good as.

    `risk` is the chance allowed that the population's rate is worse. If it is None, the limit
    only has to hold on the rows.
    """

    rate: RateName
    value: float
    risk: float | None = None

    def is_met(self, candidates: rates.Rates[Array]) -> Array:
        """Return a mask of the candidate thresholds that meet this limit."""
        is_minimum = rates.RATES[self.rate].higher_is_better
        if self.risk is None:
            observed = getattr(candidates, self.rate)
            slack = rates.slack(self.value, candidates.tp.dtype.kind == "i")
            if is_minimum:
                return observed >= self.value - slack
            return observed <= self.value + slack

        hits, trials = candidates._proportion(self.rate)
        minimum = self.value
        if not is_minimum:
            # A maximum of the hits is a minimum of the misses.
            hits = trials - hits
            minimum = 1 - self.value
        return shown_above(hits, trials, minimum, self.risk) & (trials > 0)


class Limits(NamedTuple):
    """All the limits of one search, and the most rows of the table that a candidate may flag."""

    each: list[Limit]
    max_rows: int

    def are_met(self, candidates: rates.Rates[Array]) -> Array:
        """Return a mask of the candidate thresholds that meet every limit."""
        is_met = np.ones(candidates.tp.shape, bool)
        for limit in self.each:
            is_met &= limit.is_met(candidates)
        return is_met


def as_limits(table: Table, confidence: float | None, **arguments: float | None) -> Limits:
    """Check the arguments of `best`, such as `min_recall`, and return them as limits."""
    limits = []
    for argument, value in arguments.items():
        if value is not None:
            check_range(value, "[0, 1]", argument)
            limits.append(Limit(_LIMITED_RATES[argument], float(as_rates(value, argument))))
    if confidence is None:
        return Limits(limits, len(table.tp))
    return _with_confidence(table, limits, confidence)


def _with_confidence(table: Table, limits: list[Limit], confidence: float) -> Limits:
    """Return limits that hold in the population, all together, with this confidence."""
    total_risk = 1 - check_range(confidence, "(0, 1)", "confidence")
    if not limits:
        raise OptionError(
            "confidence applies to limits, but there are none. "
            f"Give one of {', '.join(_LIMITED_RATES)}."
        )
    check_unweighted(
        table.tp,
        "confidence",
        "Leave confidence out, and check the threshold on other rows with "
        "bootstrap_ci(..., sample_weight=...).",
    )

    # The limits share the risk equally.
    risk = total_risk / len(limits)
    max_rows = len(table.tp)
    for limit in limits:
        if limit.rate == "precision" and limit.value > 0:
            max_rows = _rows_with_shown_precision(table, limit.value, risk)
    return Limits([limit._replace(risk=risk) for limit in limits], max_rows)


def _rows_with_shown_precision(table: Table, minimum: float, risk: float) -> int:
    """Return how many rows down the table a precision of `minimum` can be claimed.

    Unlike the other rates, precision can stay just short of its limit over many thresholds, and
    then one of them would pass by luck. So the claim must start at a depth (a number of flagged
    rows) that passes a stricter test. It ends at the first depth after that to fail the plain test.
    """
    if minimum == 1 or not table.positives:
        return 0

    # Share the risk among the doublings of the depth, from the least that could pass to the most.
    least_depth = max(math.log(risk) / math.log(minimum), 1)
    greatest_depth = table.positives / minimum
    n_doublings = max(math.log2(greatest_depth / least_depth), 1)
    strict_risk = risk / n_doublings

    # Space the tests evenly on a log scale. A depth before the first would fail the stricter test
    # even if all its rows were positive.
    first_depth = math.ceil(math.log(strict_risk) / math.log(minimum))
    exponents = np.arange((n_doublings + 1) * _TESTS_PER_DOUBLING) / _TESTS_PER_DOUBLING
    depths = first_depth * 2**exponents

    # Find the first row of the table that reaches each depth.
    def is_short_of_depth(n_rows: Array) -> Array:
        return table.tp[n_rows - 1] + table.fp[n_rows - 1] < depths

    rows = count_leading(np.full(len(depths), len(table.tp) - 1), is_short_of_depth)
    tp = table.tp[rows]
    flagged = tp + table.fp[rows]

    # Start the claim at the deepest start that passes the stricter test.
    starts = np.arange(0, len(rows), _TESTS_PER_START)
    passing_starts = starts[shown_above(tp[starts], flagged[starts], minimum, strict_risk)]
    if not len(passing_starts):
        return 0
    start = passing_starts[-1]

    # End it at the first test from there that fails.
    passes = shown_above(tp[start:], flagged[start:], minimum, risk)
    failing_rows = rows[start:][~passes]
    if len(failing_rows):
        return int(failing_rows[0])
    return len(table.tp)
