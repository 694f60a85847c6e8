"""`OperatingPoint`: the counts and rates at a threshold, and their intervals."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from ._inputs.arrays import as_array
from ._inputs.errors import refuse_first
from ._inputs.questions import check_unweighted
from ._inputs.values import OptionError, check_choice, check_finite, check_range
from ._storage.sealing import Sealed, sealed, unsealed
from ._tables import proportions, search, student
from ._tables.bisection import in_first
from ._tables.intervals import warn_of_narrow_method
from ._tables.table import Table, Tables
from ._types import Array, OneOrMany, RateName
from .interval import Interval
from .rates import LISTED_RATES, RATE_NAMES, Rates

_FIELDS = ("threshold", "tp", "fp", "positives", "negatives")
_THRESHOLD_AND_CELLS = ("threshold", "tp", "fp", "fn", "tn")


@dataclass(frozen=True, init=False, eq=False, repr=False)
class OperatingPoint(Rates[OneOrMany]):
    """The result of flagging the rows with `score >= threshold`.

    Its attributes are scalars for one threshold, and arrays for several thresholds or groups.

    Parameters
    ----------
    threshold, tp, fp, fn, tn : number or ndarray
        A threshold and its confusion matrix, as a point prints them. Usually `at` or `best` makes
        the point for you.

    Attributes
    ----------
    threshold : float or ndarray
        Infinity flags nobody.
    tp, fp, fn, tn, flagged : int, float or ndarray
        The confusion matrix, and `tp + fp`.
    precision, ppv, npv, recall, tpr, sensitivity, fnr, fpr, specificity : float or ndarray
        The rates. One that is undefined is nan, with a warning.
    f1, jaccard, accuracy, mcc, youden, lift : float or ndarray
        The scores that combine those rates.
    positive_likelihood_ratio, negative_likelihood_ratio : float or ndarray
        `tpr / fpr` and `fnr / specificity`.

    See Also
    --------
    ThresholdCounts.at : The point at a threshold.
    ThresholdCounts.best : The best point within some limits.

    Examples
    --------
    >>> import fastroc
    >>> point = fastroc.threshold_counts([1, 0, 1], [0.9, 0.6, 0.3]).at(0.5)
    >>> print(point.tp, point.fp, point.precision)
    1 1 0.5
    """

    threshold: OneOrMany
    tp: OneOrMany
    fp: OneOrMany
    positives: OneOrMany
    negatives: OneOrMany

    def __init__(
        self, threshold: OneOrMany, tp: OneOrMany, fp: OneOrMany, *, fn: OneOrMany, tn: OneOrMany
    ) -> None:
        tp, fp, fn, tn = map(_as_cell, (tp, fp, fn, tn), ("tp", "fp", "fn", "tn"))
        self._set(threshold, tp, fp, tp + fn, fp + tn)

    @classmethod
    def _of(
        cls,
        threshold: OneOrMany,
        tp: OneOrMany,
        fp: OneOrMany,
        positives: OneOrMany,
        negatives: OneOrMany,
    ) -> Self:
        """Return a point from its totals, which a sum of weighted cells could miss by rounding."""
        point = object.__new__(cls)
        point._set(threshold, tp, fp, positives, negatives)
        return point

    def _set(self, *values: OneOrMany) -> None:
        # The class is frozen, so attributes are set through vars().
        vars(self).update(zip(_FIELDS, values, strict=True))

    def _at(self, threshold: OneOrMany) -> Self:
        """Return the same counts, with another threshold."""
        return self._of(threshold, self.tp, self.fp, self.positives, self.negatives)

    def __copy__(self) -> Self:
        return self._at(self.threshold)

    def __getstate__(self) -> Sealed:
        return sealed(vars(self))

    def __setstate__(self, state: Sealed | dict[str, Any]) -> None:
        # A pickle from before there were checksums has just the attributes.
        if not isinstance(state, dict):
            state, _ = unsealed(state)
        vars(self).update(state)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, OperatingPoint):
            return NotImplemented
        return all(same_values(getattr(self, name), getattr(other, name)) for name in _FIELDS)

    def __hash__(self) -> int:
        # The first counts are enough. The sum makes them 0 if there are no thresholds.
        first_tp = np.ravel(self.tp)[:1].sum().item()
        first_fp = np.ravel(self.fp)[:1].sum().item()
        return hash((np.shape(self.tp), first_tp, first_fp))

    def __repr__(self) -> str:
        if np.ndim(self.positives):
            return f"<OperatingPoint: {np.size(self.tp):,} groups>"
        if np.ndim(self.tp):
            return f"<OperatingPoint: {np.size(self.tp):,} thresholds>"
        shown = [f"{name}={getattr(self, name)!s}" for name in _THRESHOLD_AND_CELLS]
        return f"OperatingPoint({', '.join(shown)})"

    def to_dict(self) -> dict[str, float | list[float | None]]:
        """Return the threshold, the four counts and every rate as plain Python numbers.

        Returns
        -------
        dict
            What is undefined or infinite is left out, since JSON has no such numbers and loggers
            refuse None. For several thresholds the values are lists, with None in those places.

        Examples
        --------
        >>> import fastroc
        >>> plain = fastroc.threshold_counts([1, 0, 1], [0.9, 0.6, 0.3]).at(0.2).to_dict()
        >>> plain["threshold"], plain["tp"], plain["f1"], "npv" in plain
        (0.2, 2, 0.8, False)
        """
        quiet_point = _QuietPoint.of(self)
        result = {}
        for name in (*_THRESHOLD_AND_CELLS, *LISTED_RATES):
            value = _as_json_numbers(getattr(quiet_point, name))
            if value is not None:
                result[name] = value
        return result

    def interval(
        self,
        rate: RateName,
        confidence: float = 0.95,
        *,
        method: Literal["auto", "wilson", "exact"] = "auto",
    ) -> Interval:
        """Return a confidence interval for a rate at this threshold.

        It takes the rows to be independent, and the threshold to have been chosen on other rows.

        Parameters
        ----------
        rate : str
            The name of any rate but "mcc" and "lift", which need `bootstrap_ci`. The interval of
            F1 follows from that of `jaccard`. Those of Youden's J and the likelihood ratios combine
            the intervals of their two rates.
        confidence : float in (0, 1)
        method : {"auto", "wilson", "exact"}
            Wilson's interval is too narrow when a rate rests on three rows or fewer. "exact" is
            that of Clopper and Pearson, which is wider and never too narrow. "auto" takes Wilson's
            where that holds, and otherwise the exact one.

        Returns
        -------
        Interval
            Of arrays, for several thresholds. nan, with a warning, where the rate is undefined.

        Raises
        ------
        ValueError
            If the counts are weighted, since weights do not say how many rows there were.

        References
        ----------
        - Wilson (1927). Probable inference, the law of succession, and statistical inference.
          Journal of the American Statistical Association 22, 209-212.
        - Clopper and Pearson (1934). The use of confidence or fiducial limits illustrated in the
          case of the binomial. Biometrika 26, 404-413.

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.counts_from_totals([1, 0], positives=[26, 15], negatives=[14, 58])
        >>> print("{:.3f} ({:.3f} to {:.3f})".format(*counts.at(1).interval("recall")))
        0.634 (0.481 to 0.764)
        """
        check_choice(rate, RATE_NAMES, "rate")
        check_choice(method, ("auto", "wilson", "exact"), "method")
        z = student.critical_value(check_range(confidence, "(0, 1)", "confidence"))
        bootstrap_arguments = f"y_true, y_score, lambda counts: counts.at(threshold).{rate}"
        if rate in ("mcc", "lift"):
            raise OptionError(
                f"rate is {rate!r}, which has no interval in closed form. "
                f"Use bootstrap_ci({bootstrap_arguments})."
            )
        check_unweighted(
            self.tp, "The interval", f"Use bootstrap_ci({bootstrap_arguments}, sample_weight=...)."
        )

        with np.errstate(divide="ignore", invalid="ignore"):
            spread = self._spread(rate, z, method)
        estimate = getattr(self, rate)
        return Interval(
            estimate,
            _where_defined(spread.low, estimate),
            _where_defined(spread.high, estimate),
            _where_defined(spread.standard_error, estimate),
        )

    def _spread(self, rate: RateName, z: float, method: str) -> proportions.Spread:
        """Return a rate's limits at the normal quantile `z`, from the proportions that make it."""

        def spread_of(proportion: RateName) -> proportions.Spread:
            hits, trials = self._proportion(proportion)
            if method == "exact":
                return proportions.clopper_pearson(hits, trials, z)
            if method == "auto":
                return proportions.wilson_or_exact(hits, trials, z)
            if proportions.is_wilson_too_narrow(hits, trials).any():
                warn_of_narrow_method(method)
            return proportions.wilson(hits, trials, z)

        match rate:
            case "f1":
                return proportions.f1_from(spread_of("jaccard"))
            case "youden":
                return proportions.difference(spread_of("tpr"), spread_of("fpr"))
            case "positive_likelihood_ratio":
                return proportions.ratio(spread_of("tpr"), spread_of("fpr"))
            case "negative_likelihood_ratio":
                return proportions.ratio(spread_of("fnr"), spread_of("specificity"))
            case _:
                return spread_of(rate)


class _QuietPoint(OperatingPoint):
    """A point whose undefined rates are expected, and so no cause for a warning."""

    @staticmethod
    def of(point: OperatingPoint) -> _QuietPoint:
        return _QuietPoint._of(*(getattr(point, name) for name in _FIELDS))

    def _warns_of_nan(self) -> bool:
        return False


class _CandidatePoints(OperatingPoint, search.Candidates):
    """What an objective of `best` is given: a point whose rates behave as in the search."""


def candidate_points(table: Table) -> _CandidatePoints:
    """Return every threshold of a table as one point of arrays, after one that flags nobody."""
    thresholds = np.append(np.inf, table.thresholds)
    tp = np.append(0, table.tp)
    fp = np.append(0, table.fp)
    return _CandidatePoints._of(thresholds, tp, fp, table.positives, table.negatives)


def point_at(table: Table, threshold: OneOrMany) -> OperatingPoint:
    """Return the point of `score >= threshold`, for one checked threshold or an array of them."""
    return _point_flagging(table, search.rows_flagged_at(table, threshold), threshold)


def point_of_each_table(tables: Tables, threshold: OneOrMany) -> OperatingPoint:
    """Return a point with an entry for each table, at one checked threshold or at one for each."""
    row_thresholds = threshold
    if np.ndim(threshold):
        row_thresholds = tables.by_row(threshold)
    with np.errstate(over="ignore"):
        n_rows = tables.count_rows(tables.thresholds >= row_thresholds)
    tp = in_first(tables.tp, n_rows, tables.starts)
    fp = in_first(tables.fp, n_rows, tables.starts)
    return _QuietPoint._of(threshold, tp, fp, tables.positives, tables.negatives)


def point_of_candidate(table: Table, n_rows: int) -> OperatingPoint:
    """Return the point that flags the first `n_rows` rows of a table."""
    # The threshold keeps the scores' dtype, so that comparing them with it repeats these counts.
    threshold = table.thresholds[n_rows - 1] if n_rows else math.inf
    return _point_flagging(table, np.array(n_rows), threshold)


def _point_flagging(table: Table, n_rows: Array, threshold: OneOrMany) -> OperatingPoint:
    """Return the point with the counts of the first `n_rows` rows: Python numbers, or arrays."""
    tp = in_first(table.tp, n_rows)
    fp = in_first(table.fp, n_rows)
    positives, negatives = table.totals
    if tp.ndim == 0:
        return OperatingPoint._of(threshold, tp.item(), fp.item(), positives, negatives)
    return OperatingPoint._of(threshold, tp, fp, positives, negatives)


def same_values(first: Any, second: Any) -> bool:
    """Return whether two arrays or numbers have the same shape and exactly the same values."""
    first = np.asarray(first)
    second = np.asarray(second)
    if not np.array_equal(first, second):
        return False
    # NumPy rounds a large integer to compare it with a float, and Python does not.
    return first.dtype.kind == second.dtype.kind or first.tolist() == second.tolist()


def _as_cell(cell: OneOrMany, name: str) -> OneOrMany:
    """Check a cell of a confusion matrix, and widen any dtype whose sums could overflow."""
    counts = check_finite(as_array(cell, name, allow_scalar=True), name, "A count must be finite.")
    if (counts < 0).any():
        refuse_first(counts < 0, counts, name, "A count cannot be negative.")
    counts = counts.astype(np.float64 if counts.dtype.kind == "f" else np.int64)
    return counts if np.ndim(cell) else counts.item()


def _as_json_numbers(numbers: OneOrMany) -> Any:
    """Return a Python number, or a list of them, with None for nan and infinity."""
    values = np.asarray(numbers)
    if values.dtype.kind == "f":
        # Otherwise a long double would stay a NumPy number.
        values = values.astype(np.float64)
    return np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()


def _where_defined(values: Array, estimate: OneOrMany) -> OneOrMany:
    """Return the values, with nan where the estimate is nan. A single one is a Python float."""
    values = np.where(np.isnan(estimate), np.nan, values)
    if values.ndim == 0:
        return float(values)
    return values
