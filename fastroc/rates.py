"""Every rate that follows from a confusion matrix, for scalars and arrays alike.

The functions hold the formulas that the drop-ins share. `Rates` gives every rate as an attribute
to the counts and the operating points.
"""

from __future__ import annotations

import math
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ._formulas import unit_of
from ._inputs.values import check_range
from ._types import Array, RateName
from ._warnings import warn

# A rate as its numerator and denominator, so that each caller can decide what 0/0 means.
Ratio = tuple[Any, Any]
# A number for one threshold, or an array for several.
Values = TypeVar("Values")

# Sums of weights round by up to this share, which must not decide a tie or a limit.
WEIGHT_SLACK = 1e-12


class Rate(NamedTuple):
    """How messages speak of a rate, and which way it improves.

    Every rate improves with more `tp` and with fewer `fp`. The search for the best threshold
    relies on that.
    """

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
    "positive_likelihood_ratio": Rate(
        "The positive likelihood ratio", "no row is flagged or a class is absent"
    ),
    "negative_likelihood_ratio": Rate(
        "The negative likelihood ratio",
        "every row is flagged or a class is absent",
        higher_is_better=False,
    ),
    "sensitivity": Rate("Sensitivity", "there are no positives"),
    "ppv": Rate("The positive predictive value", "no row is flagged"),
}
RATE_NAMES = tuple(RATES)
# What `table` and `to_dict` list. They leave out the clinical names of recall and precision.
LISTED_RATES = tuple(name for name in RATES if name not in ("sensitivity", "ppv"))


def slack(rate: Any, is_unweighted: bool) -> Any:
    """Return how far from a requested rate still counts as at it: 1 - 0.9 is not quite 0.1."""
    # The relative bound keeps a rate near zero strict.
    rounding = np.minimum(1e-15, 1e-6 * rate)
    if is_unweighted:
        return rounding
    return rounding + WEIGHT_SLACK * rate


def precision(tp: Any, fp: Any) -> Ratio:
    """Return the share of flagged rows that are positive."""
    return tp, tp + fp


def recall(tp: Any, fn: Any) -> Ratio:
    """Return the share of positives that are flagged."""
    return tp, tp + fn


def jaccard(tp: Any, fp: Any, fn: Any) -> Ratio:
    """Return the rows that are positive and flagged, as a share of those that are either."""
    return tp, tp + fp + fn


def fbeta(tp: Any, fp: Any, fn: Any, beta: float) -> Ratio:
    """Return the F-score that values recall `beta` times as much as precision."""
    beta_squared = check_range(beta, "[0, inf]", "beta") * float(beta)
    if beta_squared > 1e30:
        # Precision no longer shows in a float64, and the products could overflow.
        return recall(tp, fn)
    numerator = (1 + beta_squared) * tp
    return numerator, numerator + beta_squared * fn + fp


def mcc(tp: Any, fp: Any, fn: Any, tn: Any) -> tuple[Any, Any, Any]:
    """Return the three terms of the Matthews coefficient, which `correlation` combines.

    They are the covariance of truth and prediction, and the variance of each. With several
    classes, each term is summed over the classes.
    """
    covariance = tp * tn - fp * fn
    true_variance = (tp + fn) * (fp + tn)
    predicted_variance = (tp + fp) * (fn + tn)
    return covariance, true_variance, predicted_variance


def correlation(covariance: Any, true_variance: Any, predicted_variance: Any) -> Any:
    """Return the correlation, which by convention is 0 where either side is constant."""
    # A single division under the root keeps equal values equal after rounding.
    squared = divide((covariance * covariance, true_variance * predicted_variance), 0.0)
    return np.sign(covariance) * np.sqrt(np.minimum(squared, 1.0))


def divide(ratio: Ratio, undefined: float = math.nan) -> Any:
    """Return the value of a ratio, with no warning.

    If `undefined` is a number, it stands wherever the denominator is zero. Otherwise 0/0 is nan,
    and any other number over zero is infinite.
    """
    numerator, denominator = ratio
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        quotient = np.true_divide(numerator, denominator)
    if math.isnan(undefined):
        return quotient
    # The empty index turns an array of no axes back into a scalar.
    return np.where(denominator == 0, undefined, quotient)[()]


class Rates(Generic[Values]):
    """The rates of anything that has `tp` and `fp` out of `positives` and `negatives`."""

    __slots__ = ()
    tp: Any
    fp: Any
    positives: Any
    negatives: Any

    def _warns_of_nan(self) -> bool:
        """Return whether an undefined rate is worth a warning."""
        return True

    def _divide(self, ratio: Ratio, name: RateName) -> Any:
        """Return the value of the named rate's ratio, with a warning if it is 0/0 anywhere."""
        if self._warns_of_nan() and _has_zero_over_zero(ratio):
            rate = RATES[name]
            warn(f"{rate.title} is undefined, and so nan, where {rate.undefined_where}.")
        return as_float_if_scalar(divide(ratio))

    def _proportion(self, name: RateName) -> Ratio:
        """Return a rate that is a share of some rows, as its hits and the number of those rows."""
        match name:
            case "precision" | "ppv":
                return precision(self.tp, self.fp)
            case "recall" | "tpr" | "sensitivity":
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
                return self.tp + self.tn, self.positives + self.negatives
            case "jaccard":
                return jaccard(self.tp, self.fp, self.fn)
        raise KeyError(name)

    def _share(self, name: RateName) -> Values:
        """Return the value of a rate that is a share of some rows."""
        return self._divide(self._proportion(name), name)

    def _scaled(self) -> tuple[Any, Any, Any, Any]:
        """Return tp, fp, positives and negatives as floats below 1, whose products cannot overflow.

        The scale is a power of two, so it rounds nothing.
        """
        positives = self.positives
        negatives = self.negatives
        scale = unit_of(positives + negatives)
        return self.tp * scale, self.fp * scale, positives * scale, negatives * scale

    @property
    def fn(self) -> Values:
        """Positives that score below the threshold."""
        return self.positives - self.tp

    @property
    def tn(self) -> Values:
        """Negatives that score below the threshold."""
        return self.negatives - self.fp

    @property
    def flagged(self) -> Values:
        """Rows that score at least the threshold: `tp + fp`."""
        return self.tp + self.fp

    @property
    def prevalence(self) -> float:
        """The share of all rows, or of their weight, that is positive."""
        total = self.positives + self.negatives
        if not np.all(total):
            warn("Prevalence is undefined, and so nan, where there are no rows.")
        return as_float_if_scalar(divide((self.positives, total)))

    @property
    def precision(self) -> Values:
        """The share of flagged rows that are positive: the positive predictive value."""
        return self._share("precision")

    @property
    def ppv(self) -> Values:
        """The positive predictive value, which is `precision`."""
        return self._share("ppv")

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
    def sensitivity(self) -> Values:
        """The clinical name of `recall`."""
        return self._share("sensitivity")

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
        """The intersection over union of the positive rows and the flagged rows."""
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

    # Each rate below is written over a single denominator, so that equal values round equally.

    @property
    def youden(self) -> Values:
        """Youden's J: recall minus the false positive rate."""
        tp, fp, positives, negatives = self._scaled()
        ratio = (tp * negatives - fp * positives, positives * negatives)
        return self._divide(ratio, "youden")

    @property
    def lift(self) -> Values:
        """Precision divided by prevalence."""
        tp, fp, positives, negatives = self._scaled()
        ratio = (tp * (positives + negatives), (tp + fp) * positives)
        return self._divide(ratio, "lift")

    @property
    def positive_likelihood_ratio(self) -> Values:
        """Recall divided by `fpr`. It is infinite where only positives are flagged."""
        tp, fp, positives, negatives = self._scaled()
        ratio = (tp * negatives, fp * positives)
        return self._divide(ratio, "positive_likelihood_ratio")

    @property
    def negative_likelihood_ratio(self) -> Values:
        """`fnr` divided by specificity. It is infinite where only positives are left unflagged."""
        tp, fp, positives, negatives = self._scaled()
        ratio = ((positives - tp) * negatives, (negatives - fp) * positives)
        return self._divide(ratio, "negative_likelihood_ratio")

    @property
    def mcc(self) -> Values:
        """The Matthews correlation coefficient. It is 0 where every row is flagged, or none."""
        tp, fp, positives, negatives = self._scaled()
        covariance, true_variance, predicted_variance = mcc(tp, fp, positives - tp, negatives - fp)
        coefficient = correlation(covariance, true_variance, predicted_variance)

        # This factor is 1 if both classes are present. Otherwise it is nan, with the warning.
        pairs = positives * negatives
        one_or_nan = self._divide((pairs, pairs), "mcc")
        return as_float_if_scalar(one_or_nan * coefficient)


class ConfusionMatrices(Rates[Array]):
    """Confusion matrices that need no thresholds, as arrays, with their rates."""

    def __init__(self, tp: Array, fp: Array, positives: Any, negatives: Any) -> None:
        self.tp = tp
        self.fp = fp
        self.positives = positives
        self.negatives = negatives


class QuietMatrices(ConfusionMatrices):
    """Confusion matrices whose undefined rates are nan with no warning: the caller handles them."""

    def _warns_of_nan(self) -> bool:
        return False


def _has_zero_over_zero(ratio: Ratio) -> bool:
    numerator, denominator = ratio
    # Most denominators hold no zero, and then one pass is enough.
    if np.all(denominator):
        return False
    return not np.logical_or(numerator, denominator).all()


def as_float_if_scalar(rate: Any) -> Any:
    """Return a scalar as a Python float, which JSON, loggers and checkpoints accept."""
    if isinstance(rate, np.ndarray):
        return rate
    return float(rate)
