"""The curves of the counts, and readings off them."""

from collections.abc import Callable
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.totals import as_rates
from .._inputs.values import check_count
from .._tables import curves, summaries
from .._tables.table import Table
from .._types import Array
from .._warnings import lacks_class
from ..points import OperatingPoint
from .base import Counted


class Curves(Counted):
    def roc_curve(self, *, drop_intermediate: bool = True) -> curves.Curve:
        """Return the ROC curve, from the point that flags nobody to the one that flags everybody.

        Parameters
        ----------
        drop_intermediate : bool
            Leave out points midway along a straight line.

        Returns
        -------
        fpr, tpr, thresholds : ndarray

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1], [0.9, 0.6, 0.3]).roc_curve()
        (array([0., 0., 1., 1.]), array([0. , 0.5, 0.5, 1. ]), array([inf, 0.9, 0.6, 0.3]))
        """
        return curves.roc(self._table.stretches(), drop_intermediate)

    def precision_recall_curve(self, *, drop_intermediate: bool = False) -> curves.Curve:
        """Return the precision-recall curve, by ascending threshold.

        Parameters
        ----------
        drop_intermediate : bool
            Leave out points midway along a vertical line.

        Returns
        -------
        precision, recall, thresholds : ndarray
            The last point, precision 1 at recall 0, has no threshold.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0], [0.9, 0.6]).precision_recall_curve()
        (array([0.5, 1. , 1. ]), array([1., 1., 0.]), array([0.6, 0.9]))
        """
        return curves.precision_recall(self._table.stretches(), drop_intermediate)

    def det_curve(self, *, drop_intermediate: bool = False) -> curves.Curve:
        """Return the detection error trade-off curve, by ascending threshold.

        Parameters
        ----------
        drop_intermediate : bool
            Leave out points midway along a horizontal line.

        Returns
        -------
        fpr, fnr, thresholds : ndarray

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1], [0.9, 0.6, 0.3]).det_curve()
        (array([1., 1., 0.]), array([0. , 0.5, 0.5]), array([0.3, 0.6, 0.9]))
        """
        return curves.det(self._table.stretches(), drop_intermediate)

    @overload
    def recall_at(self, fpr: float) -> float: ...
    @overload
    def recall_at(self, fpr: ArrayLike) -> float | Array: ...
    def recall_at(self, fpr: ArrayLike) -> float | Array:
        """Return the height of the ROC curve at a false positive rate, and its top where it is vertical.

        It interpolates between thresholds. For a threshold to use, call `best("recall", max_fpr=...)`.

        Parameters
        ----------
        fpr : float or array-like
            From 0 to 1.

        Returns
        -------
        float or ndarray
            nan, with a warning, unless both classes are present.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.6, 0.1]).recall_at(fpr=[0, 0.25, 0.5])
        array([0.5 , 0.75, 1.  ])
        """
        return self._read(summaries.recall_at_fpr, as_rates(fpr, "fpr"))

    @overload
    def fpr_at(self, recall: float) -> float: ...
    @overload
    def fpr_at(self, recall: ArrayLike) -> float | Array: ...
    def fpr_at(self, recall: ArrayLike) -> float | Array:
        """Return the least false positive rate at which the ROC curve reaches a recall.

        It interpolates between thresholds. For a threshold to use, call `best("fpr", min_recall=...)`.

        Parameters
        ----------
        recall : float or array-like
            From 0 to 1.

        Returns
        -------
        float or ndarray
            nan, with a warning, unless both classes are present.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.6, 0.1]).fpr_at(recall=0.75)
        0.25
        """
        return self._read(summaries.fpr_at_recall, as_rates(recall, "recall"))

    def _read(self, reading: Callable[[Table, Array], Array], rates: Array) -> float | Array:
        if lacks_class("The ROC curve", self.positives, self.negatives):
            values = np.full(rates.shape, np.nan)
        else:
            values = reading(self._table, rates.ravel()).reshape(rates.shape)
        return values if values.ndim else float(values)

    def gains(self, n_bins: int = 10) -> dict[str, Array]:
        """Return the cumulative gains table: what flagging the top tenth, two tenths and so on would catch.

        Parameters
        ----------
        n_bins : int
            The number of equal steps. A tie that straddles a step is split in proportion.

        Returns
        -------
        dict of ndarray
            `fraction` of rows flagged, the lowest `threshold` reached, the number `flagged`, `tp`, `gain` (which
            is recall), `precision` and `lift`. Then each step's own `bin_rows`, `bin_positives`, `bin_negatives`,
            `bin_rate` (its share of positives) and `bin_lift`.

        Examples
        --------
        >>> import fastroc
        >>> gains = fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.6, 0.1]).gains(2)
        >>> gains["gain"], gains["lift"], gains["bin_rate"]
        (array([0.75, 1.  ]), array([1.5, 1. ]), array([0.75, 0.25]))
        """
        steps = np.arange(1, check_count(n_bins, 1, "n_bins") + 1)
        if not len(self.tp):
            raise ValueError("These counts are empty, so there are no rows to divide into bins.")
        rows = float(self.positives + self.negatives)
        flagged, bin_rows = steps * rows / n_bins, np.full(n_bins, rows / n_bins)
        tp, fp, rows_above = summaries.top(self._table.alone(), flagged)
        tp[-1], fp[-1], rows_above[-1] = self.positives, self.negatives, len(self.tp)  # Also rows of next to no weight.
        thresholds = self.thresholds[np.minimum(rows_above, len(self.tp) - 1)]
        so_far = OperatingPoint(thresholds, tp, fp, self.positives, self.negatives)
        own = OperatingPoint(thresholds, np.diff(tp, prepend=0), np.diff(fp, prepend=0), self.positives, self.negatives)
        return (
            {"fraction": steps / n_bins, "threshold": thresholds, "flagged": flagged, "tp": tp}
            | {"gain": so_far.recall, "precision": so_far.precision, "lift": so_far.lift}
            | {"bin_rows": bin_rows, "bin_positives": own.tp, "bin_negatives": own.fp}
            | {"bin_rate": own.precision, "bin_lift": own.lift}
        )
