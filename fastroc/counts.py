"""`ThresholdCounts`: the counts at every distinct score, from which everything else follows."""

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import points
from ._catalog import METRICS
from ._inputs.labels import check_same_pos_label, positive_label
from ._inputs.totals import as_running_counts
from ._inputs.values import as_max_fpr, check_choice, check_count
from ._problems import binary
from ._tables import areas, curves, summaries
from ._tables.storage import Settings, Stored, counts_settings
from ._tables.table import Table
from ._tables.tally import Tally
from ._types import Array, Label
from ._warnings import lacks_class
from .rates import RATE_NAMES, Rates


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdCounts(Rates, Stored):
    """True and false positives at every distinct score. Immutable; `threshold_counts` makes one.

    Counts add: `a + b` and `sum(parts)` give the counts of all their rows together.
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
    is_exact : bool
        False if an accumulator's `max_bytes` merged neighbouring scores. `thresholds` are then the lower edges of
        cells. The counts at those edges are still exact, and rows within a cell count as tied.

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
    _dropped_bits: int = 0

    def __post_init__(self) -> None:
        table = Table(*as_running_counts(self.thresholds, self.tp, self.fp))
        vars(self).update(vars(self._of(table, self.pos_label, self._dropped_bits)))

    @classmethod
    def _of(cls, table: Table, pos_label: Label = 1, dropped_bits: int = 0) -> Self:
        """Wrap a table of our own making: its columns are frozen, and neither checked nor copied."""
        thresholds, tp, fp = table
        for column in table:
            column.setflags(write=False)
        counts = object.__new__(cls)
        vars(counts).update(thresholds=thresholds, tp=tp, fp=fp, pos_label=pos_label, _dropped_bits=dropped_bits)
        return counts

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ThresholdCounts):
            return NotImplemented
        return self._summary() == other._summary() and all(map(points.same_values, self._table, other._table))

    def __hash__(self) -> int:
        return hash(self._summary())

    def _summary(self) -> tuple[object, ...]:
        return self.pos_label, self._dropped_bits, len(self.tp), self.positives, self.negatives

    @property
    def _table(self) -> Table:
        return Table(self.thresholds, self.tp, self.fp)

    @property
    def positives(self) -> Any:
        """The number of positive rows, or their weight."""
        return self._table.positives

    @property
    def negatives(self) -> Any:
        """The number of negative rows, or their weight."""
        return self._table.negatives

    @property
    def is_exact(self) -> bool:
        """Whether every distinct score still has its own row."""
        return self._dropped_bits == 0

    def _lacks_a_class(self, metric: str) -> bool:
        return lacks_class(metric, self.positives, self.negatives)

    def __repr__(self) -> str:
        facts = [f"{len(self.tp):,} thresholds", f"{self.positives:,} positives", f"{self.negatives:,} negatives"]
        if self.positives and self.negatives:
            facts += [f"ROC AUC {self.roc_auc():.4f}", f"average precision {self.average_precision():.4f}"]
        return f"<ThresholdCounts{'' if self.is_exact else ', coarsened'}: {', '.join(facts)}>"

    def __add__(self, other: "ThresholdCounts") -> "ThresholdCounts":
        if not isinstance(other, ThresholdCounts):
            return NotImplemented
        check_same_pos_label(self.pos_label, other.pos_label)
        return pooled([self, other], self.pos_label)

    def __radd__(self, zero: int) -> "ThresholdCounts":
        return self if zero == 0 else NotImplemented

    def _within(self, most_rows: int) -> "ThresholdCounts":
        """These counts, coarsened only as far as it takes to have at most so many rows."""
        if len(self.tp) <= most_rows:
            return self
        tally = Tally.of(self._table.alone(), self._dropped_bits).within(most_rows)
        return self._of(tally.tables().table(0), self.pos_label, tally.bits.item())

    def _state(self) -> tuple[Settings, list[Table]]:
        return {"pos_label": self.pos_label, "dropped_bits": self._dropped_bits}, [self._table]

    @classmethod
    def _from_state(cls, settings: Settings, tables: list[Table]) -> Self:
        (table,) = tables
        return cls._of(table, *counts_settings(settings, table))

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
        return curves.roc(self._table, drop_intermediate)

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
        return curves.precision_recall(self._table, drop_intermediate)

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
        return curves.det(self._table, drop_intermediate)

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
        area = areas.roc_area(as_max_fpr(max_fpr), whole=self._table.is_whole)
        return math.nan if self._lacks_a_class("ROC AUC") else area.of_table(self._table)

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
        return areas.PRECISION_AREA.of_table(self._table)

    def pr_auc(self, method: str = "davis-goadrich") -> float:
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
        if lacks_class("The precision-recall area", self.positives):
            return math.nan
        return summaries.pr_area(self.tp, self.fp, straight=method == "trapezoid")

    def gini(self) -> float:
        """Return the Gini coefficient, or accuracy ratio: `2 * roc_auc() - 1`.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).gini()
        0.5
        """
        return 2 * self.roc_auc() - 1

    def ks(self) -> float:
        """Return the Kolmogorov-Smirnov statistic: the widest gap, either way, between recall and `fpr`.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).ks()
        0.5
        """
        return METRICS["ks"].of_table(self._table)

    def equal_error_rate(self) -> float:
        """Return the false positive rate where it equals the false negative rate, interpolating the ROC curve.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).equal_error_rate()
        0.5
        """
        if self._lacks_a_class("The equal error rate"):
            return math.nan
        return summaries.equal_error_rate(self.recall, self.fpr)

    def break_even(self) -> float:
        """Return the value at which precision equals recall, where as many rows are flagged as are positive.

        A tie at that depth is split in proportion.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).break_even()
        0.5
        """
        if lacks_class("The break-even point", self.positives):
            return math.nan
        return float(summaries.positives_within(self._table, self.positives)[0] / self.positives)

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
            is recall), `precision` and `lift`.

        Examples
        --------
        >>> import fastroc
        >>> gains = fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.6, 0.1]).gains(2)
        >>> gains["gain"], gains["lift"]
        (array([0.75, 1.  ]), array([1.5, 1. ]))
        """
        steps = np.arange(1, check_count(n_bins, 1, "n_bins") + 1)
        if not len(self.tp):
            raise ValueError("These counts are empty, so there are no rows to divide into bins.")
        flagged = steps * float(self.positives + self.negatives) / n_bins
        tp, thresholds = summaries.positives_within(self._table, flagged)
        top = points.OperatingPoint(thresholds, tp, flagged - tp, self.positives, self.negatives)
        columns = {"fraction": steps / n_bins, "threshold": thresholds, "flagged": flagged, "tp": tp}
        return columns | {"gain": top.recall, "precision": top.precision, "lift": top.lift}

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
        return columns | {name: getattr(self, name) for name in ("fn", "tn", *RATE_NAMES)}

    def at(self, threshold: ArrayLike) -> points.OperatingPoint:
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
        return points.at(self._table, threshold)

    def best(
        self,
        objective: str | Callable[[points.OperatingPoint], ArrayLike] = "f1",
        *,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
    ) -> points.OperatingPoint | None:
        """Return the operating point that maximises an objective within limits.

        The candidates are every distinct score and infinity, which flags nobody. Ties go to the highest threshold.

        Parameters
        ----------
        objective : str or callable
            The name of a rate, such as "f1", "youden" or "recall" ("fpr" is minimised). Or a function that is
            called once, with an `OperatingPoint` of arrays, and returns a value for each candidate.
        min_precision, min_recall, max_fpr : float, optional
            Inclusive limits.

        Returns
        -------
        OperatingPoint or None
            None if no candidate meets the limits with an objective that is not nan.

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1])
        >>> counts.best("recall", min_precision=0.9)
        OperatingPoint(threshold=0.9, tp=1, fp=0, fn=1, tn=2)
        >>> counts.best(lambda point: -(5 * point.fp + 100 * point.fn))
        OperatingPoint(threshold=0.3, tp=2, fp=1, fn=0, tn=1)
        """
        limits = {"min_precision": min_precision, "min_recall": min_recall, "max_fpr": max_fpr}
        return points.best(self._table, objective, limits)


def pooled(parts: list[ThresholdCounts], pos_label: Any) -> ThresholdCounts:
    """The sum of counts, whatever their labels, on the cells of the coarsest among them."""
    tally = functools.reduce(operator.add, (Tally.of(part._table.alone(), part._dropped_bits) for part in parts))
    return ThresholdCounts._of(tally.tables().table(0), pos_label, tally.bits.item())


def threshold_counts(
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
    *,
    ignore_label: Label | None = None,
) -> ThresholdCounts:
    """Sort the scores once, and count true and false positives at each distinct score.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Class labels: bools, integers, whole floats or strings. Masks of three or more axes are flattened, and the
        other arguments then have their shape.
    y_score : array-like of shape (n,)
        Finite scores, higher for the positive class. Only their order matters.
    sample_weight : array-like of shape (n,), optional
        Weights of zero or more. A row of weight zero sets no threshold.
    pos_label : int, float, bool or str, optional
        The positive class, which is set against all other labels. Without it the labels must be 0 and 1,
        or -1 and 1.
    ignore_label : int, float or str, optional
        Rows with this label are dropped, whatever their score and weight. NaN drops the rows whose label is missing.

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
    table = binary.table(y_true, y_score, sample_weight, pos_label, ignore_label=ignore_label, form="mask")
    return ThresholdCounts._of(table, positive_label(pos_label))
