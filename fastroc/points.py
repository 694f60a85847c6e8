"""`OperatingPoint`: the counts and rates at a threshold, and their intervals."""

from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np

from ._inputs.totals import check_unweighted
from ._inputs.values import OptionError, check_choice, check_range
from ._tables import proportions, student
from ._tables.variance import Interval
from ._types import Count, RateName
from ._warnings import warn
from .rates import RATE_NAMES, Rates

OneOrMany = Any  # A number for one threshold, or an array for several. A union would make every caller narrow it.


@dataclass(frozen=True, eq=False, repr=False)
class OperatingPoint(Rates[OneOrMany]):
    """The result of flagging rows with `score >= threshold`: scalars for one threshold, arrays for several.

    Attributes
    ----------
    threshold : float or ndarray
        Infinity flags nobody.
    tp, fp, fn, tn : int, float or ndarray
        The confusion matrix.
    precision, npv, recall, tpr, fnr, fpr, specificity, f1, jaccard, accuracy, mcc, youden, lift : float or ndarray
        The rates. One that is undefined is nan, with a warning.
    positive_likelihood_ratio, negative_likelihood_ratio : float or ndarray
        `tpr / fpr` and `fnr / specificity`.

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
    positives: Count
    negatives: Count

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, OperatingPoint):
            return NotImplemented
        return all(same_values(getattr(self, field.name), getattr(other, field.name)) for field in fields(self))

    def __hash__(self) -> int:
        return hash((np.shape(self.tp), *(np.ravel(count)[:1].sum().item() for count in (self.tp, self.fp))))

    def __repr__(self) -> str:
        if np.ndim(self.tp):
            return f"<OperatingPoint: {np.size(self.tp):,} thresholds>"
        shown = ", ".join(f"{name}={getattr(self, name)!s}" for name in ("threshold", "tp", "fp", "fn", "tn"))
        return f"OperatingPoint({shown})"

    def to_dict(self) -> dict[str, float | list[float | None]]:
        """Return the threshold, the four counts and every rate as plain Python numbers, for JSON and loggers.

        Returns
        -------
        dict
            What is undefined or infinite is left out, since JSON has no such numbers and loggers refuse None.
            For several thresholds the values are lists, with None in those places.

        Examples
        --------
        >>> import fastroc
        >>> plain = fastroc.threshold_counts([1, 0, 1], [0.9, 0.6, 0.3]).at(0.2).to_dict()
        >>> plain["threshold"], plain["tp"], plain["f1"], "npv" in plain
        (0.2, 2, 0.8, False)
        """
        quiet, plain = _QuietPoint.of(self), {}
        for name in ("threshold", "tp", "fp", "fn", "tn", *RATE_NAMES):
            values = np.asarray(getattr(quiet, name))
            values = values.astype(np.float64) if values.dtype.kind == "f" else values
            plain[name] = np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()
        return {name: value for name, value in plain.items() if value is not None}

    def interval(
        self, rate: RateName, confidence: float = 0.95, *, method: Literal["wilson", "exact"] = "wilson"
    ) -> Interval:
        """Return a confidence interval for a rate at this threshold.

        It takes the rows to be independent, and the threshold to have been chosen on other rows.

        Parameters
        ----------
        rate : str
            The name of any rate but "mcc" and "lift", which `bootstrap_ci` serves. F1 follows from the interval of
            `jaccard`. Youden's J and the likelihood ratios combine the intervals of their two rates.
        confidence : float in (0, 1)
        method : {"wilson", "exact"}
            Wilson's interval is too narrow when a rate rests on three rows or fewer, and then warns. "exact" is that of
            Clopper and Pearson, which is wider and never too narrow.

        Returns
        -------
        Interval
            Of arrays, for several thresholds. nan, with a warning, where the rate is undefined.

        Raises
        ------
        ValueError
            If the counts are weighted, since weights do not say how many rows there were.

        Examples
        --------
        >>> import fastroc
        >>> point = fastroc.counts_from_totals([1, 0], positives=[26, 15], negatives=[14, 58]).at(1)
        >>> print("{:.3f} ({:.3f} to {:.3f})".format(*point.interval("recall")))
        0.634 (0.481 to 0.764)
        """
        check_choice(rate, RATE_NAMES, "rate")
        check_choice(method, ("wilson", "exact"), "method")
        z = student.deviate(check_range(confidence, "(0, 1)", "confidence"))
        by_bootstrap = f"Use bootstrap_ci(y_true, y_score, lambda counts: counts.at(threshold).{rate}"
        if rate in ("mcc", "lift"):
            raise OptionError(f"rate is {rate!r}, which has no interval in closed form. {by_bootstrap}).")
        check_unweighted(self.tp, "The interval", f"{by_bootstrap}, sample_weight=...).")

        def share(name: RateName) -> proportions.Spread:
            hits, trials = self._proportion(name)
            if method == "exact":
                return proportions.clopper_pearson(hits, trials, z)
            fewest = np.minimum(hits, trials - hits)  # At none of 50 or more, Wilson's limit is beyond the exact one.
            if np.where(fewest > 0, fewest <= 3, (trials > 0) & (trials < 50)).any():
                warn(
                    f"The interval may be too narrow: {rate} rests on a count of three rows or fewer. "
                    'Use method="exact".',
                    UserWarning,
                )
            return proportions.wilson(hits, trials, z)

        with np.errstate(divide="ignore", invalid="ignore"):
            match rate:
                case "f1":
                    spread = proportions.f1_from(share("jaccard"))
                case "youden":
                    spread = proportions.difference(share("tpr"), share("fpr"))
                case "positive_likelihood_ratio":
                    spread = proportions.ratio(share("tpr"), share("fpr"))
                case "negative_likelihood_ratio":
                    spread = proportions.ratio(share("fnr"), share("specificity"))
                case _:
                    spread = share(rate)
        estimate = getattr(self, rate)
        rest: list[OneOrMany] = [np.where(np.isnan(estimate), np.nan, each) for each in spread[1:]]
        return Interval(estimate, *(each if each.ndim else float(each) for each in rest))


class _QuietPoint(OperatingPoint):
    """A point whose undefined rates are expected, and so no cause for a warning."""

    @staticmethod
    def of(point: OperatingPoint) -> "_QuietPoint":
        return _QuietPoint(point.threshold, point.tp, point.fp, point.positives, point.negatives)

    def _warns_of_nan(self) -> bool:
        return False


def same_values(a: Any, b: Any) -> bool:
    """Whether shapes and values are equal. NumPy alone would round a large integer to compare it with a float."""
    a, b = np.asarray(a), np.asarray(b)
    return np.array_equal(a, b) and (a.dtype.kind == b.dtype.kind or a.tolist() == b.tolist())
