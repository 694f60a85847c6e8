"""The figures that sum up how well the scores rank."""

import math
from typing import Literal

from .. import _catalog
from .._inputs.values import as_max_fpr, check_choice
from .._tables import areas, summaries, variance
from .base import Counted


class Summaries(Counted):
    def roc_auc(self, max_fpr: float | None = None) -> float:
        """Return the area under the ROC curve: the chance that a positive outscores a negative, a tie being half.

        Parameters
        ----------
        max_fpr : float in (0, 1], optional
            Use the curve only up to this false positive rate, rescaled so that chance is still 0.5 (McClish 1989).

        Returns
        -------
        float
            nan, with a warning, unless both classes are present.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).roc_auc()
        0.75
        """
        limit, metric = as_max_fpr(max_fpr), _catalog.METRICS["roc_auc"]
        if metric.warn_if_undefined(self.positives, self.negatives):
            return math.nan
        return self._area(areas.roc_area(limit, whole=isinstance(self.positives, int)))

    def roc_auc_bounds(self) -> tuple[float, float]:
        """Return an interval that is certain to hold the ROC AUC of the original scores.

        Returns
        -------
        low, high : float
            Equal if `is_exact`. Otherwise they count every pair that shares a cell as lost, and as won.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).roc_auc_bounds()
        (0.75, 0.75)
        """
        area = self.roc_auc()
        if self.is_exact or math.isnan(area):
            return area, area
        doubt = summaries.tied_share(self.tp, self.fp) / 2
        return max(area - doubt, 0.0), min(area + doubt, 1.0)

    def roc_auc_ci(self, confidence: float = 0.95, *, method: variance.AucMethod = "delong") -> variance.Interval:
        """Return ROC AUC with its confidence interval, for independent rows. Weighted counts raise ValueError.

        Parameters
        ----------
        confidence, method
            As in `fastroc.roc_auc_ci`.

        Returns
        -------
        Interval
            For coarsened counts, each limit moves out as far as `roc_auc_bounds` does.

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.counts_from_totals([3, 2, 1], [50, 30, 20], [10, 30, 60])
        >>> [round(value, 3) for value in counts.roc_auc_ci()]
        [0.76, 0.697, 0.823, 0.032]
        """
        confidence = variance.checked_level(confidence, method)
        return variance.interval(variance.of_table(self._table, self.is_exact), confidence, method)

    def average_precision(self) -> float:
        """Return the mean, over the positives, of the precision at each one's own score.

        Returns
        -------
        float
            nan, with a warning, if there are no positives.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 0, 1], [0.9, 0.6, 0.3, 0.1]).average_precision()
        0.75
        """
        if _catalog.METRICS["average_precision"].warn_if_undefined(self.positives, self.negatives):
            return math.nan
        return self._area(areas.PRECISION_AREA)

    def pr_auc(self, method: Literal["davis-goadrich", "trapezoid"] = "davis-goadrich") -> float:
        """Return the area under an interpolated precision-recall curve.

        Parameters
        ----------
        method : {"davis-goadrich", "trapezoid"}
            "davis-goadrich" interpolates the counts between thresholds, which gives the curve that breaking ties
            at random can reach, and integrates it exactly. "trapezoid" joins the points of
            `precision_recall_curve` with straight lines, which flatters a model with many ties.

        Returns
        -------
        float

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.threshold_counts([1, 0, 0, 0], [0.5, 0.5, 0.5, 0.5])
        >>> counts.pr_auc(), counts.pr_auc(method="trapezoid")
        (0.25, 0.625)
        """
        check_choice(method, ("davis-goadrich", "trapezoid"), "method")
        return _catalog.pr_auc(straight=method == "trapezoid").of_table(self._table)

    def gini(self) -> float:
        """Return the Gini coefficient, or accuracy ratio: `2 * roc_auc() - 1`.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).gini()
        0.5
        """
        return _catalog.gini(self.roc_auc())

    def ks(self) -> float:
        """Return the Kolmogorov-Smirnov statistic: the widest gap, either way, between recall and `fpr`.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).ks()
        0.5
        """
        return self.metric("ks")

    def equal_error_rate(self) -> float:
        """Return the false positive rate where it equals the false negative rate, interpolating the ROC curve.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).equal_error_rate()
        0.5
        """
        return self.metric("equal_error_rate")

    def break_even(self) -> float:
        """Return the value at which precision equals recall, where as many rows are flagged as are positive.

        A tie at that depth is split in proportion.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).break_even()
        0.5
        """
        return self.metric("break_even")

    def best_f1(self) -> float:
        """Return the highest F1 of any threshold. `best("f1")` gives that threshold.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).best_f1()
        0.8
        """
        return self.metric("best_f1")
