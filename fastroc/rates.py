"""Every rate that follows from a confusion matrix. Each formula is here once, for scalars and arrays alike."""

import math
from typing import Any

import numpy as np

from ._inputs.values import check_range
from ._kernels.formulas import unit_of
from ._warnings import warn

# A rate as its numerator and denominator, so that each caller can decide what 0/0 means.
Ratio = tuple[Any, Any]


def precision(tp: Any, fp: Any) -> Ratio:
    return tp, tp + fp


def recall(tp: Any, fn: Any) -> Ratio:
    return tp, tp + fn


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
    with np.errstate(invalid="ignore", divide="ignore"):
        quotient = np.true_divide(numerator, denominator)
    return quotient if math.isnan(undefined) else np.where(denominator == 0, undefined, quotient)[()]


class Rates:
    """The rates of anything that has `tp` and `fp` out of `positives` and `negatives`."""

    __slots__ = ()
    tp: Any
    fp: Any
    positives: Any
    negatives: Any

    def _divide(self, ratio: Ratio, name: str, cause: str) -> Any:
        if not np.all(ratio[1]):
            warn(f"{name} is undefined, and so nan, where {cause}.")
        return divide(ratio)

    def _scaled(self) -> list[Any]:
        """Return tp, fp, positives and negatives as floats below 1, so that products are exact and cannot overflow."""
        unit = unit_of(self.positives + self.negatives)
        return [count * unit for count in (self.tp, self.fp, self.positives, self.negatives)]

    @property
    def fn(self) -> Any:
        """Positives that score below the threshold."""
        return self.positives - self.tp

    @property
    def tn(self) -> Any:
        """Negatives that score below the threshold."""
        return self.negatives - self.fp

    @property
    def prevalence(self) -> float:
        """The share of all rows, or of their weight, that is positive."""
        return float(self._divide((self.positives, self.positives + self.negatives), "Prevalence", "there are no rows"))

    @property
    def precision(self) -> Any:
        """The share of flagged rows that are positive."""
        return self._divide(precision(self.tp, self.fp), "Precision", "no row is flagged")

    @property
    def recall(self) -> Any:
        """The share of positives that are flagged: the true positive rate, or sensitivity."""
        return self._divide((self.tp, self.positives), "Recall", "there are no positives")

    @property
    def fpr(self) -> Any:
        """The share of negatives that are flagged: the false positive rate."""
        return self._divide((self.fp, self.negatives), "The false positive rate", "there are no negatives")

    @property
    def specificity(self) -> Any:
        """The share of negatives that are not flagged."""
        return self._divide((self.tn, self.negatives), "Specificity", "there are no negatives")

    @property
    def accuracy(self) -> Any:
        """The share of all rows that are classified correctly."""
        return self._divide((self.tp + self.tn, self.positives + self.negatives), "Accuracy", "there are no rows")

    @property
    def f1(self) -> Any:
        """The harmonic mean of precision and recall."""
        return self.fbeta(1)

    def fbeta(self, beta: float) -> Any:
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
        return self._divide(fbeta(self.tp, self.fp, self.fn, beta), "The F-score", "no row is positive or flagged")

    @property
    def youden(self) -> Any:
        """Youden's J: recall minus the false positive rate."""
        tp, fp, positives, negatives = self._scaled()  # Over one denominator, equal values round equally.
        return self._divide((tp * negatives - fp * positives, positives * negatives), "Youden's J", "a class is absent")

    @property
    def lift(self) -> Any:
        """Precision divided by prevalence."""
        tp, fp, positives, negatives = self._scaled()
        ratio = tp * (positives + negatives), (tp + fp) * positives
        return self._divide(ratio, "Lift", "no row is flagged or none is positive")

    @property
    def mcc(self) -> Any:
        """The Matthews correlation coefficient. It is 0 where every row is flagged, or none."""
        tp, fp, positives, negatives = self._scaled()
        both_classes = self._divide((positives * negatives,) * 2, "The Matthews coefficient", "a class is absent")
        return both_classes * correlation(*mcc(tp, fp, positives - tp, negatives - fp))


RATE_NAMES = ("precision", "recall", "fpr", "specificity", "f1", "accuracy", "mcc", "youden", "lift")
