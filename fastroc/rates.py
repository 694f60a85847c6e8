"""Every rate that follows from a confusion matrix. Each formula is here once, for scalars and arrays alike."""

import math
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ._inputs.values import check_range
from ._kernels.formulas import unit_of
from ._types import RateName
from ._warnings import warn

# A rate as its numerator and denominator, so that each caller can decide what 0/0 means.
Ratio = tuple[Any, Any]
Values = TypeVar("Values")  # A number for one threshold, or an array for several.

WEIGHT_SLACK = 1e-12  # Sums of weights round by up to this share, which must not decide a tie or a limit.


class Rate(NamedTuple):
    """What there is to know of a rate, other than its formula. A better one has more `tp` or fewer `fp`."""

    title: str
    undefined_where: str
    higher_is_better: bool = True


RATES: dict[RateName, Rate] = {
    "precision": Rate("Precision", "no row is flagged"),
    "recall": Rate("Recall", "there are no positives"),
    "fpr": Rate("The false positive rate", "there are no negatives", higher_is_better=False),
    "specificity": Rate("Specificity", "there are no negatives"),
    "f1": Rate("The F-score", "no row is positive or flagged"),
    "accuracy": Rate("Accuracy", "there are no rows"),
    "mcc": Rate("The Matthews coefficient", "a class is absent"),
    "youden": Rate("Youden's J", "a class is absent"),
    "lift": Rate("Lift", "no row is flagged or none is positive"),
    "tpr": Rate("Recall", "there are no positives"),
    "fnr": Rate("The false negative rate", "there are no positives", higher_is_better=False),
    "npv": Rate("The negative predictive value", "every row is flagged"),
    "jaccard": Rate("The Jaccard index", "no row is positive or flagged"),
    "positive_likelihood_ratio": Rate("The positive likelihood ratio", "no row is flagged or a class is absent"),
    "negative_likelihood_ratio": Rate(
        "The negative likelihood ratio", "every row is flagged or a class is absent", higher_is_better=False
    ),
}
RATE_NAMES = tuple(RATES)


def slack(rate: Any, whole: bool) -> Any:
    """How far from a rate that the caller asked for still counts as at it: 1 - 0.9 is not quite 0.1."""
    return np.minimum(1e-15, 1e-6 * rate) + (0.0 if whole else WEIGHT_SLACK * rate)


def precision(tp: Any, fp: Any) -> Ratio:
    return tp, tp + fp


def recall(tp: Any, fn: Any) -> Ratio:
    return tp, tp + fn


def jaccard(tp: Any, fp: Any, fn: Any) -> Ratio:
    return tp, tp + fp + fn


def fbeta(tp: Any, fp: Any, fn: Any, beta: float) -> Ratio:
    squared = check_range(beta, "[0, inf]", "beta") * float(beta)
    if squared > 1e30:  # Precision no longer shows in a float64, and the products could overflow.
        return recall(tp, fn)
    return (1 + squared) * tp, (1 + squared) * tp + squared * fn + fp


def mcc(tp: Any, fp: Any, fn: Any, tn: Any) -> tuple[Any, Any, Any]:
    """The covariance of truth and prediction, and the variance of each. Over several classes, each of them adds."""
    return tp * tn - fp * fn, (tp + fn) * (fp + tn), (tp + fp) * (fn + tn)


def correlation(covariance: Any, true_variance: Any, predicted_variance: Any) -> Any:
    """By convention 0 where either side is constant. One division under the root keeps equal values equal."""
    squared = divide((covariance * covariance, true_variance * predicted_variance), 0.0)
    return np.sign(covariance) * np.sqrt(np.minimum(squared, 1.0))


def divide(ratio: Ratio, undefined: float = math.nan) -> Any:
    numerator, denominator = ratio
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        quotient = np.true_divide(numerator, denominator)
    return quotient if math.isnan(undefined) else np.where(denominator == 0, undefined, quotient)[()]


class Rates(Generic[Values]):
    """The rates of anything that has `tp` and `fp` out of `positives` and `negatives`."""

    __slots__ = ()
    tp: Any
    fp: Any
    positives: Any
    negatives: Any

    def _divide(self, ratio: Ratio, name: RateName) -> Any:
        if self._warns_of_nan() and not np.all(ratio[1]) and not np.logical_or(*ratio).all():
            warn(f"{RATES[name].title} is undefined, and so nan, where {RATES[name].undefined_where}.")
        return _plain(divide(ratio))

    def _warns_of_nan(self) -> bool:
        return True

    def _proportion(self, name: RateName) -> Ratio:
        """A rate that is a share of some rows, as the number that it counts and the number of those rows."""
        match name:
            case "precision":
                return precision(self.tp, self.fp)
            case "recall" | "tpr":
                return self.tp, self.positives
            case "fnr":
                return self.fn, self.positives
            case "fpr":
                return self.fp, self.negatives
            case "specificity":
                return self.tn, self.negatives
            case "npv":
                return precision(self.tn, self.fn)
            case "accuracy":
                return self.tp + (self.negatives - self.fp), self.positives + self.negatives
            case "jaccard":
                return jaccard(self.tp, self.fp, self.fn)
        raise KeyError(name)

    def _share(self, name: RateName) -> Values:
        return self._divide(self._proportion(name), name)

    def _scaled(self) -> list[Any]:
        """Return tp, fp, positives and negatives as floats below 1, so that products are exact and cannot overflow."""
        unit = unit_of(self.positives + self.negatives)
        return [count * unit for count in (self.tp, self.fp, self.positives, self.negatives)]

    @property
    def fn(self) -> Values:
        """Positives that score below the threshold."""
        return self.positives - self.tp

    @property
    def tn(self) -> Values:
        """Negatives that score below the threshold."""
        return self.negatives - self.fp

    @property
    def prevalence(self) -> float:
        """The share of all rows, or of their weight, that is positive."""
        if not np.all(rows := self.positives + self.negatives):
            warn("Prevalence is undefined, and so nan, where there are no rows.")
        return _plain(divide((self.positives, rows)))

    @property
    def precision(self) -> Values:
        """The share of flagged rows that are positive: the positive predictive value."""
        return self._share("precision")

    @property
    def npv(self) -> Values:
        """The share of unflagged rows that are negative: the negative predictive value."""
        return self._share("npv")

    @property
    def recall(self) -> Values:
        """The share of positives that are flagged: the true positive rate, or sensitivity."""
        return self._share("recall")

    @property
    def tpr(self) -> Values:
        """The true positive rate, which is `recall`."""
        return self._share("tpr")

    @property
    def fnr(self) -> Values:
        """The share of positives that are not flagged: the false negative rate, or miss rate."""
        return self._share("fnr")

    @property
    def fpr(self) -> Values:
        """The share of negatives that are flagged: the false positive rate."""
        return self._share("fpr")

    @property
    def specificity(self) -> Values:
        """The share of negatives that are not flagged."""
        return self._share("specificity")

    @property
    def accuracy(self) -> Values:
        """The share of all rows that are classified correctly."""
        return self._share("accuracy")

    @property
    def jaccard(self) -> Values:
        """The rows that are positive and flagged, as a share of those that are either: intersection over union."""
        return self._share("jaccard")

    @property
    def f1(self) -> Values:
        """The harmonic mean of precision and recall."""
        return self.fbeta(1)

    def fbeta(self, beta: float) -> Values:
        """Return the F-score that values recall `beta` times as much as precision.

        Parameters
        ----------
        beta : float
            From 0, which gives precision, to infinity, which gives recall.

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1], [0.9, 0.5, 0.1]).fbeta(2).round(2)
        array([0.56, 0.5 , 0.91])
        """
        return self._divide(fbeta(self.tp, self.fp, self.fn, beta), "f1")

    @property
    def youden(self) -> Values:
        """Youden's J: recall minus the false positive rate."""
        tp, fp, positives, negatives = self._scaled()  # Over one denominator, equal values round equally.
        return self._divide((tp * negatives - fp * positives, positives * negatives), "youden")

    @property
    def lift(self) -> Values:
        """Precision divided by prevalence."""
        tp, fp, positives, negatives = self._scaled()
        return self._divide((tp * (positives + negatives), (tp + fp) * positives), "lift")

    @property
    def positive_likelihood_ratio(self) -> Values:
        """Recall divided by the false positive rate. It is infinite where only positives are flagged."""
        tp, fp, positives, negatives = self._scaled()
        return self._divide((tp * negatives, fp * positives), "positive_likelihood_ratio")

    @property
    def negative_likelihood_ratio(self) -> Values:
        """The false negative rate divided by specificity. It is infinite where only positives are left unflagged."""
        tp, fp, positives, negatives = self._scaled()
        return self._divide(((positives - tp) * negatives, (negatives - fp) * positives), "negative_likelihood_ratio")

    @property
    def mcc(self) -> Values:
        """The Matthews correlation coefficient. It is 0 where every row is flagged, or none."""
        tp, fp, positives, negatives = self._scaled()
        both_classes = self._divide((positives * negatives,) * 2, "mcc")
        return _plain(both_classes * correlation(*mcc(tp, fp, positives - tp, negatives - fp)))


def _plain(rate: Any) -> Any:
    """A scalar as a Python float, which JSON, loggers and checkpoints accept."""
    return rate if isinstance(rate, np.ndarray) else float(rate)
