"""From the counts to operating points."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.values import as_threshold
from .._tables import summaries
from .._tables.bisection import count_leading
from .._types import Array, RateName
from .._warnings import lacks_class
from ..points import OperatingPoint
from ..rates import RATE_NAMES
from . import search
from .base import Counted
from .limits import as_limits


class Thresholds(Counted):
    def table(self) -> dict[str, Array]:
        """Return the threshold, the four counts and every rate, as columns for `pandas` or `polars.DataFrame`.

        Examples
        --------
        >>> import fastroc
        >>> table = fastroc.threshold_counts([1, 0], [0.9, 0.6]).table()
        >>> table["threshold"], table["precision"]
        (array([0.9, 0.6]), array([1. , 0.5]))
        """
        columns = {"threshold": self.thresholds.copy(), "tp": self.tp.copy(), "fp": self.fp.copy()}
        return columns | {name: getattr(self, name) for name in ("fn", "tn", *RATE_NAMES) if name != "tpr"}

    def at(self, threshold: ArrayLike) -> OperatingPoint:
        """Return the counts and rates of `score >= threshold`, compared exactly as NumPy would compare them.

        Parameters
        ----------
        threshold : float or array-like
            Any values, in any order. They need not be among the scores.

        Returns
        -------
        OperatingPoint
            Of scalars, or of arrays shaped like `threshold`.

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1])
        >>> counts.at(0.5)
        OperatingPoint(threshold=0.5, tp=1, fp=1, fn=1, tn=1)
        >>> counts.at([0.2, 0.8]).recall
        array([1. , 0.5])
        """
        threshold = as_threshold(threshold)
        # This uses NumPy's own `>=`. searchsorted promotes types differently, and would disagree in float32.
        with np.errstate(over="ignore"):
            sizes = np.full(np.shape(threshold), len(self.tp))
            rows = count_leading(sizes, lambda rows: self.thresholds[rows - 1] >= threshold)
        return search.flagging(self._table, rows, threshold)

    def best(
        self,
        objective: RateName | Callable[[OperatingPoint], ArrayLike] = "f1",
        *,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        min_specificity: float | None = None,
        confidence: float | None = None,
    ) -> OperatingPoint | None:
        """Return the operating point that maximises an objective within limits.

        The candidates are every distinct score and infinity, which flags nobody. Ties go to the highest threshold.
        It warns if a class is absent, or if the scores seem to run the wrong way.

        Parameters
        ----------
        objective : str or callable
            The name of a rate, such as "f1", "youden" or "recall" ("fpr", "fnr" and "negative_likelihood_ratio" are
            minimised). Or a function that is called once, with an `OperatingPoint` of arrays, and returns a value
            for each candidate.
        min_precision, min_recall, max_fpr, min_specificity : float, optional
            Inclusive limits. Rounding in their last digits, as in `1 - 0.9`, loses no candidate.
        confidence : float in (0, 1), optional
            Make the limits hold, all together and with this confidence, in the population that the rows were drawn
            from. Without it they hold on these rows, and fail on new ones about half of the time. It needs
            unweighted, independent rows.

        Returns
        -------
        OperatingPoint or None
            None if no candidate meets the limits with an objective that is not nan, as for "f1" with no positives.

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1])
        >>> counts.best("recall", min_precision=0.9)
        OperatingPoint(threshold=0.9, tp=1, fp=0, fn=1, tn=2)
        >>> counts.best(lambda point: -(5 * point.fp + 100 * point.fn))
        OperatingPoint(threshold=0.3, tp=2, fp=1, fn=0, tn=1)
        >>> print(counts.best("recall", min_precision=0.9, confidence=0.95))  # Four rows cannot show it.
        None
        """
        limits = as_limits(self._table, min_precision, min_recall, max_fpr, min_specificity, confidence)
        return search.best(self._table, objective, limits)

    def ks_point(self) -> OperatingPoint | None:
        """Return the operating point at which the gap that `ks` measures is widest.

        Returns
        -------
        OperatingPoint or None
            Its `youden` is the gap, and is negative if low scores mark the positives. None, with a warning, unless
            both classes are present.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 1, 0, 1, 0], [0.9, 0.7, 0.6, 0.3, 0.1]).ks_point()
        OperatingPoint(threshold=0.7, tp=2, fp=0, fn=1, tn=2)
        """
        if lacks_class("KS", self.positives, self.negatives):
            return None
        return search.after(self._table, 1 + search.first_greatest(abs(self.youden), self._table.is_whole))

    def equal_error_point(self) -> OperatingPoint | None:
        """Return the operating point whose false positive and false negative rates are nearest to each other.

        Returns
        -------
        OperatingPoint or None
            One of the two between which `equal_error_rate` interpolates. None, with a warning, unless both classes
            are present.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).equal_error_point()
        OperatingPoint(threshold=0.6, tp=1, fp=1, fn=1, tn=1)
        """
        if lacks_class("The equal error rate", self.positives, self.negatives):
            return None
        table = self._table
        rows = summaries.equal_errors(table.alone()).rows_above + np.arange(2)
        either_side = search.flagging(table, rows, None)
        nearer = search.first_greatest(-abs(either_side.fpr - either_side.fnr), whole=False)
        return search.after(table, int(rows[nearer]))
