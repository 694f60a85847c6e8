"""`ThresholdCounts`: the counts at every distinct score, from which everything else follows."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _areas, _curves
from ._binary import order
from ._inputs.labels import as_label
from ._inputs.values import as_max_fpr
from ._kernels.compiling import Array
from ._tallies import Table
from ._warnings import lacks_class
from .rates import Rates


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdCounts(Rates):
    """True and false positives at every distinct score. Immutable; `threshold_counts` makes one.

    A row is flagged at a threshold if `score >= threshold`.

    Attributes
    ----------
    thresholds : ndarray
        The distinct scores, descending, in the scores' own dtype.
    tp, fp, fn, tn : ndarray
        The confusion matrix at each threshold: int64, or float64 with weights.
    precision, recall, fpr, specificity, f1, accuracy, mcc, youden, lift : ndarray
        The rates at each threshold.
    positives, negatives, prevalence : int or float
        The size, or weight, of each class, and the positive share.
    pos_label : int, float, bool or str
        The label that was counted as positive.

    Examples
    --------
    >>> import fastroc
    >>> counts = fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.6, 0.1])
    >>> counts.thresholds, counts.tp, counts.fp
    (array([0.9, 0.6, 0.1]), array([1, 2, 2]), array([0, 1, 2]))
    """

    thresholds: Array
    tp: Array
    fp: Array
    pos_label: Any = 1

    def __post_init__(self) -> None:
        for column in self._table:
            column.flags.writeable = False

    @property
    def _table(self) -> Table:
        return Table(self.thresholds, self.tp, self.fp)

    @property
    def _total(self) -> Array:
        return np.array((self.positives, self.negatives), self.tp.dtype)

    @property
    def positives(self) -> Any:  # type: ignore[override]
        """The number of positive rows, or their weight."""
        return self.tp[-1].item() if len(self.tp) else 0

    @property
    def negatives(self) -> Any:  # type: ignore[override]
        """The number of negative rows, or their weight."""
        return self.fp[-1].item() if len(self.fp) else 0

    def _lacks_a_class(self, metric: str) -> bool:
        return lacks_class(metric, self.positives, self.negatives)

    def roc_curve(self, *, drop_intermediate: bool = True) -> _curves.Curve:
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
        return _curves.roc(self._table, drop_intermediate)

    def precision_recall_curve(self, *, drop_intermediate: bool = False) -> _curves.Curve:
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
        return _curves.precision_recall(self._table, drop_intermediate)

    def det_curve(self, *, drop_intermediate: bool = False) -> _curves.Curve:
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
        return _curves.det(self._table, drop_intermediate)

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
        area = _areas.RocArea(self._total, as_max_fpr(max_fpr))
        return math.nan if self._lacks_a_class("ROC AUC") else _areas.of_table(area, self.tp, self.fp)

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
        if lacks_class("Average precision", self.positives):
            return math.nan
        return _areas.of_table(_areas.PrecisionArea(self._total), self.tp, self.fp)


def positive_label(pos_label: Any) -> Any:
    return 1 if pos_label is None else as_label(pos_label, "pos_label")


def threshold_counts(
    y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None = None, pos_label: Any = None
) -> ThresholdCounts:
    """Sort the scores once, and count true and false positives at each distinct score.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Class labels: bools, integers, whole floats or strings.
    y_score : array-like of shape (n,)
        Finite scores, higher for the positive class. Only their order matters.
    sample_weight : array-like of shape (n,), optional
        Weights of zero or more. A row of weight zero sets no threshold.
    pos_label : int, float, bool or str, optional
        The positive class, which is set against all other labels. Without it the labels must be 0 and 1,
        or -1 and 1.

    Returns
    -------
    ThresholdCounts

    Examples
    --------
    >>> import fastroc
    >>> counts = fastroc.threshold_counts(["spam", "ham", "spam"], [0.9, 0.2, 0.7], pos_label="spam")
    >>> counts.roc_auc(), counts.average_precision()
    (1.0, 1.0)
    """
    return ThresholdCounts(*order(y_true, y_score, sample_weight, pos_label).table(), positive_label(pos_label))
