"""`ThresholdCounts`: the counts at every distinct score, from which everything else follows.

The methods here check their arguments and call a function of `_tables`, which does the arithmetic.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, Self, overload

from numpy.typing import ArrayLike

from . import _binary
from ._constants import LAST
from ._inputs.arguments import read_arguments
from ._inputs.categories import NO_SCALES, common_scales
from ._inputs.labels import check_same_pos_label, positive_label
from ._inputs.thresholds import as_threshold
from ._inputs.totals import as_running_counts, as_totals
from ._inputs.values import as_max_fpr, check_choice
from ._sorting import engines
from ._sorting.rows import Rows
from ._storage.settings import StoredSettings, counts_settings, stored_pos_label, with_stored_cells
from ._storage.stored import Stored
from ._tables import (
    areas,
    calibration,
    catalog,
    coarsened,
    curves,
    extremes,
    influences,
    intervals,
    losses,
    merging,
    partial,
    probabilities,
    readings,
    retrieval,
    search,
    variance,
)
from ._tables.calibration import Strategy
from ._tables.cells import EXACT, Cells
from ._tables.gains import gains_table
from ._tables.influences import Analytic, AnalyticName
from ._tables.intervals import AucMethod
from ._tables.lazy import LazyCounts
from ._tables.limits import as_limits
from ._tables.prevalence import at_prevalence
from ._tables.table import COLUMN_NAMES, Table
from ._types import Array, Count, Label, MetricName, RateName
from ._warnings import lacks_class
from .interval import Interval
from .points import OperatingPoint, candidate_points, point_at, point_of_candidate, same_values
from .rates import LISTED_RATES, Rates


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdCounts(Rates[Array], Stored):
    """True and false positives at every distinct score. `threshold_counts` makes one.

    A row is flagged at a threshold if `score >= threshold`. Counts are immutable, and are equal if
    their columns and `pos_label` are. They add: `a + b` and `sum(parts)` give the counts of all
    their rows together. `ThresholdCounts(thresholds, tp, fp)` checks and copies columns that were
    counted elsewhere.

    Attributes
    ----------
    thresholds : ndarray
        The distinct scores, descending, in the scores' own dtype.
    tp, fp, fn, tn, flagged : ndarray
        The confusion matrix at each threshold, and `tp + fp`: int64, or float64 with weights.
    precision, ppv, npv, recall, tpr, sensitivity, fnr, fpr, specificity : ndarray
        The rates at each threshold. The last threshold flags every row, so its `npv` is nan.
    f1, jaccard, accuracy, mcc, youden, lift : ndarray
        The scores that combine those rates, at each threshold.
    positive_likelihood_ratio, negative_likelihood_ratio : ndarray
        `tpr / fpr` and `fnr / specificity`.
    positives, negatives, prevalence : int or float
        The size, or weight, of each class, and the positive share.
    pos_label : int, float, bool or str
        The label that was counted as positive.
    is_exact : bool
        False if an accumulator's `max_bytes` merged neighbouring scores into cells. `thresholds`
        are then the lower edges of the cells. The counts at those edges are still exact, and rows
        within a cell count as tied. A method raises ValueError if the cells leave its figure in
        doubt by over 1%.

    See Also
    --------
    threshold_counts : Makes them from rows.
    OperatingPoint : The counts and rates at one threshold.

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
    pos_label: Label = 1
    _cells: Cells = EXACT
    # Sums and accumulators set this in place of the three columns, until one of those is read.
    # ClassVar keeps it out of the dataclass's fields.
    _pending: ClassVar[LazyCounts | None] = None

    # ---- Making counts. The class is frozen, so attributes are set through vars().

    def __post_init__(self) -> None:
        """Replace the caller's columns with checked, read-only copies."""
        table = Table(*as_running_counts(self.thresholds, self.tp, self.fp))
        settings = counts_settings(positive_label(self.pos_label), self._cells)
        checked = self._from_state(settings, [table])
        vars(self).update(vars(checked))

    @classmethod
    def _of(cls, table: Table, pos_label: Label = 1) -> Self:
        """Wrap a table that fastroc made. Its columns become read-only, with no check or copy."""
        for column in table.columns:
            column.setflags(write=False)
        thresholds, tp, fp, cells = table
        counts = object.__new__(cls)
        vars(counts).update(thresholds=thresholds, tp=tp, fp=fp, pos_label=pos_label, _cells=cells)
        return counts

    @classmethod
    def _of_lazy(cls, lazy_counts: LazyCounts, pos_label: Label) -> Self:
        """Return counts whose columns are made when one of them is first read."""
        counts = object.__new__(cls)
        vars(counts).update(_pending=lazy_counts, pos_label=pos_label, _cells=lazy_counts.cells(0))
        return counts

    # Type checkers must not see this, or they would accept every misspelt attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name):
            """Make the pending columns. Python calls this only for an attribute that is not set."""
            # Read `_pending` once, since another thread may clear it.
            pending = self._pending
            if name in COLUMN_NAMES and pending is not None:
                thresholds, tp, fp, _ = pending.tables()
                complete = self._of(Table(thresholds, tp, fp, self._cells), self.pos_label)
                vars(self).update(vars(complete), _pending=None)
            return object.__getattribute__(self, name)

    @property
    def _table(self) -> Table:
        return Table(self.thresholds, self.tp, self.fp, self._cells)

    @property
    def _lazy_counts(self) -> LazyCounts:
        """These counts in the form in which they add."""
        pending = self._pending
        if pending is not None:
            return pending
        tables = self._table.as_tables()
        if self.is_exact:
            return LazyCounts.of(tables)
        return LazyCounts.of_cells(tables, [self._cells], self._cells.score_dtype)

    # ---- Comparing, adding and storing.

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ThresholdCounts):
            return NotImplemented
        if self._summary() != other._summary():
            return False
        return all(map(same_values, self._table.columns, other._table.columns))

    def __hash__(self) -> int:
        return hash(self._summary())

    def _summary(self) -> tuple[object, ...]:
        """Return a few values that equal counts share."""
        dropped_bits, spacing, _ = self._cells
        return self.pos_label, dropped_bits, spacing, len(self.tp), self.positives, self.negatives

    def __repr__(self) -> str:
        title = "ThresholdCounts" if self.is_exact else "ThresholdCounts, coarsened"
        facts = [
            f"{len(self.tp):,} thresholds",
            f"{self.positives:,} positives",
            f"{self.negatives:,} negatives",
        ]
        if self.positives and self.negatives:
            # A figure that coarsening has put in doubt is left out.
            with contextlib.suppress(ValueError):
                facts.append(f"ROC AUC {self.roc_auc():.4f}")
            with contextlib.suppress(ValueError):
                facts.append(f"average precision {self.average_precision():.4f}")
        return f"<{title}: {', '.join(facts)}>"

    def __add__(self, other: ThresholdCounts) -> ThresholdCounts:
        if not isinstance(other, ThresholdCounts):
            return NotImplemented
        check_same_pos_label(self.pos_label, other.pos_label)
        scales = common_scales(self._scales, other._scales)
        total = ThresholdCounts._of_lazy(self._lazy_counts + other._lazy_counts, self.pos_label)
        return total._with_scales(scales)

    def __radd__(self, zero: int) -> ThresholdCounts:
        """Let `sum` work, which starts from 0."""
        if zero == 0:
            return self
        return NotImplemented

    def _state(self) -> tuple[StoredSettings, list[Table]]:
        return counts_settings(self.pos_label, self._cells), [self._table]

    @classmethod
    def _from_state(cls, settings: StoredSettings, tables: list[Table]) -> Self:
        (table,) = tables
        return cls._of(with_stored_cells(table, settings), stored_pos_label(settings))

    # ---- Totals. The rates at each threshold come from `Rates`.

    @property
    def positives(self) -> Count:
        """The number of positive rows, or their weight."""
        pending = self._pending
        if pending is not None:
            return pending.totals().positives.item()
        return self._table.positives

    @property
    def negatives(self) -> Count:
        """The number of negative rows, or their weight."""
        pending = self._pending
        if pending is not None:
            return pending.totals().negatives.item()
        return self._table.negatives

    @property
    def is_exact(self) -> bool:
        """Whether every distinct score still has its own threshold."""
        return self._cells.dropped_bits == 0

    def at_prevalence(self, prevalence: float) -> ThresholdCounts:
        """Return the counts that the same model would have where positives are more or less common.

        The positives stay as they are, and the negatives are reweighted. That also undoes any
        downsampling of the negatives. The ROC curve does not change, and nor do the scores.

        Parameters
        ----------
        prevalence : float in (0, 1)
            The share of positives.

        Returns
        -------
        ThresholdCounts
            Weighted counts, which are coarsened if these are.

        Raises
        ------
        ValueError
            Unless both classes are present.

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.counts_from_totals([1, 0], positives=[90, 10], negatives=[10, 90])
        >>> counts.at(1).ppv, round(counts.at_prevalence(0.01).at(1).ppv, 3)
        (0.9, 0.083)
        """
        table = at_prevalence(self._table, prevalence)
        return ThresholdCounts._of(table, self.pos_label)._with_scales(self._scales)

    def _warns_of_nan(self) -> bool:
        # The last threshold always flags every row, so some of its rates are always undefined.
        # Only a missing class is worth a warning.
        return not (self.positives and self.negatives)

    # ---- Metrics of the ranking.

    def metric(self, name: MetricName) -> float:
        """Return a metric by its name, as when a setting chooses it.

        Parameters
        ----------
        name : str
            "roc_auc", "average_precision", "pr_auc", "gini", "ks", "equal_error_rate",
            "break_even", "best_f1", "log_loss", "brier" or "calibration_error".

        Returns
        -------
        float
            What the method of that name returns.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).metric("gini")
        0.5
        """
        return coarsened.value_of(catalog.named(name, "name"), self._table)

    def _area(self, area: areas.Area) -> float:
        """Return an area under a curve, without making the columns if that can be avoided."""
        pending = self._pending
        if pending is not None:
            from_rows = pending.areas_from_rows(area)
            if from_rows is not None:
                return from_rows.item()
        return area.of_table(self._table)

    def roc_auc(self, max_fpr: float | None = None) -> float:
        """Return the area under the ROC curve.

        It is the chance that a positive outscores a negative, with a tie counting as half.

        Parameters
        ----------
        max_fpr : float in (0, 1], optional
            Use the curve only up to this false positive rate, rescaled so that chance is still 0.5
            (McClish 1989). For the plain area, or the mean recall, use `partial_auc`.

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
        fpr_limit = as_max_fpr(max_fpr)
        if not self.is_exact:
            return coarsened.value_of(catalog.roc_auc(fpr_limit), self._table)
        positives = self.positives
        if catalog.METRICS["roc_auc"].warn_if_undefined(positives, self.negatives):
            return math.nan
        return self._area(areas.roc_area(fpr_limit, is_unweighted=isinstance(positives, int)))

    def partial_auc(
        self,
        *,
        fpr: ArrayLike | None = None,
        recall: ArrayLike | None = None,
        scale: partial.Scale = "raw",
    ) -> float:
        """Return the area under a part of the ROC curve, as R's pROC defines it.

        Parameters
        ----------
        fpr, recall : (low, high)
            The range, from 0 to 1. Give one of the two. Over a range of `fpr` the height of the
            curve is the recall, and over a range of `recall` it is the specificity.
        scale : {"raw", "mean", "mcclish"}
            The area itself, the area divided by the width of the range, or the area rescaled so
            that chance is 0.5 and a perfect model is 1.

        Returns
        -------
        float
            nan, with a warning, unless both classes are present.

        References
        ----------
        - McClish (1989). Analyzing a portion of the ROC curve. Medical Decision Making 9, 190-195.

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1])
        >>> counts.partial_auc(fpr=(0, 0.5)), counts.partial_auc(recall=(0.5, 1), scale="mean")
        (0.25, 0.5)
        """
        return coarsened.reading(
            "The partial AUC",
            lambda table: partial.partial_auc(table, fpr, recall, scale),
            self._table,
        )

    def roc_auc_bounds(self) -> tuple[float, float]:
        """Return an interval that is certain to hold the ROC AUC of the original scores.

        Returns
        -------
        low, high : float
            Equal if `is_exact`. Otherwise `low` counts every pair that shares a cell as lost, and
            `high` as won. They are given however far apart they are.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).roc_auc_bounds()
        (0.75, 0.75)
        """
        if self.is_exact or not (self.positives and self.negatives):
            area = self.roc_auc()
            return area, area
        area = catalog.roc_auc().of_table(self._table)
        max_error = extremes.roc_auc_error(self._table)
        return max(area - max_error, 0.0), min(area + max_error, 1.0)

    def interval(
        self, metric: AnalyticName, confidence: float = 0.95, *, fpr: float | None = None
    ) -> Interval:
        """Return a metric with its confidence interval, for independent rows.

        Parameters
        ----------
        metric, confidence, fpr
            As in `fastroc.compare`.

        Returns
        -------
        Interval
            For coarsened counts, each limit moves out as far as the cells leave the value in doubt.

        Raises
        ------
        ValueError
            If the counts are weighted, since weights do not say how many rows there were.

        See Also
        --------
        compare : The same from rows, with tests between models.
        bootstrap_ci : An interval for any other metric.

        References
        ----------
        - DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more correlated
          receiver operating characteristic curves: a nonparametric approach. Biometrics 44,
          837-845.
        - Wilson (1927). Probable inference, the law of succession, and statistical inference.
          Journal of the American Statistical Association 22, 209-212.

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.counts_from_totals([3, 2, 1], [50, 30, 20], [10, 30, 60])
        >>> print("{:.3f} ({:.3f} to {:.3f})".format(*counts.interval("recall", fpr=0.25)))
        0.650 (0.543 to 0.744)
        """
        return self._interval(influences.named(metric, fpr), confidence, "auto")

    def _interval(self, analytic: Analytic, confidence: float, method: AucMethod) -> Interval:
        confidence = intervals.checked_level(confidence, method)
        estimate = variance.of_table(analytic, self._table)
        coarsened.check_metric(analytic.metric, self._table)
        return intervals.interval(analytic, estimate, confidence, method)

    def roc_auc_ci(self, confidence: float = 0.95, *, method: AucMethod = "auto") -> Interval:
        """Return `interval("roc_auc")`, with a choice of method.

        Parameters
        ----------
        confidence, method
            As in `fastroc.roc_auc_ci`.

        Returns
        -------
        Interval

        See Also
        --------
        fastroc.roc_auc_ci : The same from rows, which may have weights or clusters.

        References
        ----------
        - DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more correlated
          receiver operating characteristic curves: a nonparametric approach. Biometrics 44,
          837-845.
        - Newcombe (2006). Confidence intervals for an effect size measure based on the Mann-Whitney
          statistic. Part 2: asymptotic methods and evaluation. Statistics in Medicine 25, 559-573.

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.counts_from_totals([3, 2, 1], [50, 30, 20], [10, 30, 60])
        >>> [round(value, 3) for value in counts.roc_auc_ci()]
        [0.76, 0.697, 0.823, 0.032]
        """
        return self._interval(influences.ROC_AUC, confidence, method)

    def average_precision(
        self, *, total_positives: float | None = None, interpolated: bool = False
    ) -> float:
        """Return the mean, over the positives, of the precision at each one's own score.

        Parameters
        ----------
        total_positives : int or float, optional
            The number, or weight, of all positives, including any that have no score, such as
            objects that a detector missed. Each of those has a precision of 0.
        interpolated : bool
            Give each positive the best precision at its recall or more, as PASCAL VOC does.

        Returns
        -------
        float
            nan, with a warning, if there are no positives.

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.threshold_counts([1, 0, 0, 1], [0.9, 0.6, 0.3, 0.1])
        >>> counts.average_precision(), counts.average_precision(total_positives=4)
        (0.75, 0.375)
        """
        positives = self.positives
        total = retrieval.as_total_positives(total_positives, positives)
        if catalog.METRICS["average_precision"].warn_if_undefined(total, self.negatives):
            return math.nan
        if not positives:
            return 0.0
        if interpolated:
            mean_of_scored = coarsened.reading(
                "Average precision", retrieval.interpolated_average_precision, self._table
            )
        elif self.is_exact:
            mean_of_scored = self._area(areas.PRECISION_AREA)
        else:
            mean_of_scored = self.metric("average_precision")
        return mean_of_scored * (positives / total)

    def pr_auc(self, method: Literal["davis-goadrich", "trapezoid"] = "davis-goadrich") -> float:
        """Return the area under an interpolated precision-recall curve.

        Parameters
        ----------
        method : {"davis-goadrich", "trapezoid"}
            "davis-goadrich" interpolates the counts between thresholds and integrates exactly.
            That curve is the one that breaking ties at random can reach. "trapezoid" joins the
            points of `precision_recall_curve` with straight lines, which flatters a model with
            many ties.

        Returns
        -------
        float

        References
        ----------
        - Davis and Goadrich (2006). The relationship between precision-recall and ROC curves.
          Proceedings of the 23rd International Conference on Machine Learning, 233-240.

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.threshold_counts([1, 0, 0, 0], [0.5, 0.5, 0.5, 0.5])
        >>> counts.pr_auc(), counts.pr_auc(method="trapezoid")
        (0.25, 0.625)
        """
        check_choice(method, ("davis-goadrich", "trapezoid"), "method")
        return coarsened.value_of(catalog.pr_auc(straight=method == "trapezoid"), self._table)

    def gini(self) -> float:
        """Return the Gini coefficient, or accuracy ratio: `2 * roc_auc() - 1`.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).gini()
        0.5
        """
        if not self.is_exact:
            return self.metric("gini")
        return catalog.gini(self.roc_auc())

    def ks(self) -> float:
        """Return the Kolmogorov-Smirnov statistic: the widest gap between recall and `fpr`.

        The gap counts whichever of the two is higher.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).ks()
        0.5
        """
        return self.metric("ks")

    def equal_error_rate(self) -> float:
        """Return the false positive rate where it equals the false negative rate.

        It interpolates the ROC curve between thresholds.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).equal_error_rate()
        0.5
        """
        return self.metric("equal_error_rate")

    def break_even(self) -> float:
        """Return the value at which precision equals recall.

        That is where as many rows are flagged as are positive. A tie there is split in proportion.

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

    # ---- Curves.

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
        return curves.of_table(curves.ROC, self._table, drop_intermediate)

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
        return curves.of_table(curves.PRECISION_RECALL, self._table, drop_intermediate)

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
        return curves.of_table(curves.DET, self._table, drop_intermediate)

    @overload
    def recall_at(self, fpr: float) -> float: ...
    @overload
    def recall_at(self, fpr: ArrayLike) -> float | Array: ...
    def recall_at(self, fpr: ArrayLike) -> float | Array:
        """Return the height of the ROC curve at a false positive rate.

        It interpolates between thresholds, and takes the top of the curve where that is vertical.
        For a threshold to use, call `best("recall", max_fpr=...)`.

        Parameters
        ----------
        fpr : float or array-like
            From 0 to 1. A rate above 0 that comes to less than one negative row gets a warning.

        Returns
        -------
        float or ndarray
            nan, with a warning, unless both classes are present.

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.counts_from_totals([3, 2, 1], [50, 50, 0], [0, 50, 50])
        >>> counts.recall_at(fpr=[0, 0.25, 0.5])
        array([0.5 , 0.75, 1.  ])
        """
        return coarsened.reading(
            "The recall", lambda table: readings.recall_at(table, fpr), self._table
        )

    @overload
    def fpr_at(self, recall: float) -> float: ...
    @overload
    def fpr_at(self, recall: ArrayLike) -> float | Array: ...
    def fpr_at(self, recall: ArrayLike) -> float | Array:
        """Return the least false positive rate at which the ROC curve reaches a recall.

        It interpolates between thresholds. For a threshold to use, call
        `best("fpr", min_recall=...)`.

        Parameters
        ----------
        recall : float or array-like
            From 0 to 1. A recall below 1 that misses less than one positive row gets a warning.

        Returns
        -------
        float or ndarray
            nan, with a warning, unless both classes are present.

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.counts_from_totals([3, 2, 1], [50, 50, 0], [0, 50, 50])
        >>> counts.fpr_at(recall=0.75)
        0.25
        """
        return coarsened.reading(
            "The false positive rate", lambda table: readings.fpr_at(table, recall), self._table
        )

    @overload
    def precision_at(self, recall: float, *, total_positives: float | None = None) -> float: ...
    @overload
    def precision_at(
        self, recall: ArrayLike, *, total_positives: float | None = None
    ) -> float | Array: ...
    def precision_at(
        self, recall: ArrayLike, *, total_positives: float | None = None
    ) -> float | Array:
        """Return the best precision of any threshold that has at least a given recall.

        Its mean over `np.linspace(0, 1, 101)` is COCO's average precision.

        Parameters
        ----------
        recall : float or array-like
            From 0 to 1.
        total_positives : int or float, optional
            As in `average_precision`. Recall is a share of this.

        Returns
        -------
        float or ndarray
            0 for a recall that is never reached. nan, with a warning, if there are no positives.

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.threshold_counts([1, 0, 0, 1], [0.9, 0.6, 0.3, 0.1])
        >>> counts.precision_at(recall=[0.25, 0.5, 0.75], total_positives=4)
        array([1. , 0.5, 0. ])
        """
        return coarsened.reading(
            "The precision",
            lambda table: retrieval.precision_at(table, recall, total_positives),
            self._table,
        )

    def gains(self, n_bins: int = 10) -> dict[str, Array]:
        """Return the cumulative gains table: what flagging the top tenth, and so on, would find.

        Parameters
        ----------
        n_bins : int
            The number of equal bins. A tie that straddles an edge is split in proportion.

        Returns
        -------
        dict of ndarray
            Down to the end of each bin: the `fraction` of rows flagged, the lowest `threshold`
            reached, the number `flagged`, `tp`, `gain` (which is recall), `precision` and `lift`.
            Within each bin: `bin_rows`, `bin_positives`, `bin_negatives`, `bin_rate` (its share
            of positives) and `bin_lift`.

        Examples
        --------
        >>> import fastroc
        >>> gains = fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.6, 0.1]).gains(2)
        >>> gains["gain"], gains["lift"], gains["bin_rate"]
        (array([0.75, 1.  ]), array([1.5, 1. ]), array([0.75, 0.25]))
        """
        gains = gains_table(self._table, n_bins)
        coarsened.check_gains(self._table, gains)
        return gains

    # ---- Thresholds.

    def table(self) -> dict[str, Array]:
        """Return the threshold, the four counts and every rate, as columns for a data frame.

        Examples
        --------
        >>> import fastroc
        >>> table = fastroc.threshold_counts([1, 0], [0.9, 0.6]).table()
        >>> table["threshold"], table["precision"]
        (array([0.9, 0.6]), array([1. , 0.5]))
        """
        columns = {"threshold": self.thresholds.copy(), "tp": self.tp.copy(), "fp": self.fp.copy()}
        for name in ("fn", "tn", *LISTED_RATES):
            if name != "tpr":  # It would repeat recall.
                columns[name] = getattr(self, name)
        return columns

    def at(self, threshold: ArrayLike) -> OperatingPoint:
        """Return the counts and rates of `score >= threshold`, compared exactly as NumPy would.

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
        point = point_at(self._table, as_threshold(threshold, self.thresholds.dtype))
        coarsened.check_threshold(self._table, point.threshold)
        return point

    def best(
        self,
        objective: RateName | Callable[[OperatingPoint], ArrayLike] = "f1",
        *,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        min_specificity: float | None = None,
        max_flagged: float | None = None,
        confidence: float | None = None,
    ) -> OperatingPoint | None:
        """Return the operating point that maximises an objective within limits.

        The candidates are every distinct score and infinity, which flags nobody. Ties go to the
        highest threshold. It warns if a class is absent, if the scores seem to be reversed, or if
        a limit is finer than the rows can measure.

        Parameters
        ----------
        objective : str or callable
            The name of a rate, such as "f1", "youden" or "recall". "fpr", "fnr" and
            "negative_likelihood_ratio" are minimised. A function is given an `OperatingPoint` of
            arrays, and returns a value for each candidate. Exact counts call it once.
        min_precision, min_recall, max_fpr, min_specificity : float, optional
            Inclusive limits. Rounding in their last digits, as in `1 - 0.9`, loses no candidate.
        max_flagged : int or float, optional
            A budget: the most rows, or weight, to flag. Rows with equal scores are flagged together
            or not at all. It applies to these rows, with or without `confidence`.
        confidence : float in (0, 1), optional
            Make the limits hold in the population that the rows were drawn from, all together and
            with this confidence. Without it they hold on these rows, and fail on new ones about
            half of the time. It needs unweighted, independent rows.

        Returns
        -------
        OperatingPoint or None
            None if no candidate meets the limits with an objective that is not nan, as for "f1"
            with no positives.

        See Also
        --------
        at : The point at a threshold that you give.

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1])
        >>> counts.best("recall", min_precision=0.9)
        OperatingPoint(threshold=0.9, tp=1, fp=0, fn=1, tn=2)
        >>> counts.best(lambda point: -(5 * point.fp + 100 * point.fn))
        OperatingPoint(threshold=0.3, tp=2, fp=1, fn=0, tn=1)

        Four rows cannot show that a precision holds in the population:

        >>> print(counts.best("recall", min_precision=0.9, confidence=0.95))
        None
        """

        def best_of(table: Table) -> int | None:
            limits = as_limits(
                table,
                confidence,
                min_precision=min_precision,
                min_recall=min_recall,
                max_fpr=max_fpr,
                min_specificity=min_specificity,
            )
            if max_flagged is not None:
                limits = search.within_budget(table, limits, max_flagged)
            if callable(objective):
                candidates = candidate_points(table)
                return search.best_by_values(table, candidates, objective(candidates), limits)
            return search.best_by_rate(table, objective, limits)

        def merits_of(table: Table) -> ArrayLike:
            if callable(objective):
                return objective(candidate_points(table))
            return getattr(candidate_points(table), objective)

        best = best_of(self._table)
        coarsened.check_best(self._table, best_of, merits_of, max_flagged)
        if best is None:
            return None
        return point_of_candidate(self._table, best)

    def ks_point(self) -> OperatingPoint | None:
        """Return the operating point at which the gap that `ks` measures is widest.

        Returns
        -------
        OperatingPoint or None
            Its `youden` is the gap, and is negative if low scores mark the positives. None, with a
            warning, unless both classes are present.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 1, 0, 1, 0], [0.9, 0.7, 0.6, 0.3, 0.1]).ks_point()
        OperatingPoint(threshold=0.7, tp=2, fp=0, fn=1, tn=2)
        """
        if lacks_class("KS", self.positives, self.negatives):
            return None
        coarsened.check_metric(catalog.METRICS["ks"], self._table)
        return point_of_candidate(self._table, search.widest_gap(self._table))

    def equal_error_point(self) -> OperatingPoint | None:
        """Return the operating point whose false positive and false negative rates are nearest.

        Returns
        -------
        OperatingPoint or None
            One of the two between which `equal_error_rate` interpolates. None, with a warning,
            unless both classes are present.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).equal_error_point()
        OperatingPoint(threshold=0.6, tp=1, fp=1, fn=1, tn=1)
        """
        if lacks_class("The equal error rate", self.positives, self.negatives):
            return None
        coarsened.check_equal_error_point(self._table)
        return point_of_candidate(self._table, search.nearest_equal_errors(self._table))

    # ---- Calibration: how well the scores serve as probabilities.

    @property
    def has_probabilities(self) -> bool:
        """Whether every score lies from 0 to 1, as `log_loss`, `brier` and `calibration` need."""
        return probabilities.stray_score(self._table.as_tables()) is None

    def log_loss(self) -> float:
        """Return the mean negative logarithm of the probability given to each row's true label.

        As in scikit-learn, scores are kept their dtype's epsilon away from 0 and 1.

        Raises
        ------
        ValueError
            Unless the scores lie from 0 to 1.

        Examples
        --------
        >>> import fastroc
        >>> round(fastroc.threshold_counts([1, 0, 1], [0.9, 0.6, 0.3]).log_loss(), 4)
        0.7419
        """
        return self.metric("log_loss")

    def brier(self) -> float:
        """Return the Brier score: the mean squared distance from each score to its label, 0 or 1.

        Raises
        ------
        ValueError
            Unless the scores lie from 0 to 1.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0], [0.75, 0.5]).brier()
        0.15625
        """
        return self.metric("brier")

    def log_loss_bounds(self) -> tuple[float, float]:
        """Return an interval that is certain to hold the log loss of the original scores.

        Returns
        -------
        low, high : float
            Equal if `is_exact`. Otherwise `low` puts each row at the best end of its cell, and
            `high` at the worst.

        Examples
        --------
        >>> import fastroc
        >>> low, high = fastroc.threshold_counts([1, 0], [0.75, 0.5]).log_loss_bounds()
        >>> round(low, 4), round(high, 4)
        (0.4904, 0.4904)
        """
        if self.is_exact:
            loss = self.log_loss()
            return loss, loss
        return losses.log_loss_bounds(self._table)

    def brier_bounds(self) -> tuple[float, float]:
        """Return an interval that is certain to hold the Brier score of the original scores.

        Returns
        -------
        low, high : float
            Equal if `is_exact`. Otherwise `low` puts each row at the best end of its cell, and
            `high` at the worst.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0], [0.75, 0.5]).brier_bounds()
        (0.15625, 0.15625)
        """
        if self.is_exact:
            loss = self.brier()
            return loss, loss
        return losses.brier_bounds(self._table)

    def calibration(self, n_bins: int = 10, strategy: Strategy = "quantile") -> dict[str, Array]:
        """Return the reliability table: the mean score and the share of positives in each bin.

        Parameters
        ----------
        n_bins : int
            The most bins, up to 1,000,000. Equal scores stay together, and empty bins are left out.
        strategy : {"quantile", "uniform"}
            Bins of equal weight, or of equal width. A score on an edge is in the lower bin, and
            a tie that would leave a quantile bin empty takes that bin.

        Returns
        -------
        dict of ndarray
            `predicted`, `observed` and `weight` (the rows, or their weight), by ascending score.
            A bin of coarsened counts never splits a cell, so `observed` and `weight` stay exact.
            The mean score then lies from `predicted` to a further column, `predicted_high`.

        Raises
        ------
        ValueError
            Unless the scores lie from 0 to 1.

        See Also
        --------
        calibration_error : These bins in one number.
        plot.calibration : Draws them.

        Examples
        --------
        >>> import fastroc
        >>> bins = fastroc.threshold_counts([0, 1, 1, 1], [0.25, 0.5, 0.75, 1.0]).calibration(2)
        >>> bins["predicted"], bins["observed"], bins["weight"]
        (array([0.375, 0.875]), array([0.5, 1. ]), array([2, 2]))
        """
        binning = calibration.as_binning(n_bins, strategy)
        return coarsened.reliability(self._table, binning)

    def calibration_error(self, n_bins: int = 10, strategy: Strategy = "quantile") -> float:
        """Return the expected calibration error: how far the scores are from the rates they claim.

        It is the mean gap between `predicted` and `observed` in `calibration`, with each bin
        counting for its weight. Sampling noise alone makes it positive, the more so in small bins.

        Parameters
        ----------
        n_bins, strategy
            As in `calibration`.

        Raises
        ------
        ValueError
            Unless the scores lie from 0 to 1.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([0, 1, 1, 1], [0.25, 0.5, 0.75, 1.0]).calibration_error(2)
        0.125
        """
        metric = catalog.calibration_error(calibration.as_binning(n_bins, strategy))
        return coarsened.value_of(metric, self._table)

    def calibration_line(self) -> tuple[float, float]:
        """Return the logistic regression of the labels on the logits of the scores.

        Scores of exactly 0 and 1 have no logit and are left out, if none of them is wrong.
        Coarsened counts take each score at the lower edge of its cell.

        Returns
        -------
        intercept, slope : float
            0 and 1 for calibrated scores. A slope below 1 means that the scores are too extreme.
            nan, with a warning, unless both classes are present.

        Raises
        ------
        ValueError
            Unless the scores lie from 0 to 1. Also if a score of 0 or 1 is wrong, if all scores are
            equal, if a threshold separates the classes, or if coarsened cells leave either
            number in doubt by over 0.01.

        References
        ----------
        - Cox (1958). Two further applications of a model for binary regression. Biometrika 45,
          562-565.

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.counts_from_totals([0.1, 0.9], positives=[30, 80], negatives=[70, 20])
        >>> intercept, slope = counts.calibration_line()
        >>> round(intercept, 3), round(slope, 3)
        (0.269, 0.508)
        """
        return coarsened.fitted_line(self._table)

    @overload
    def net_benefit(self, thresholds: float) -> float: ...
    @overload
    def net_benefit(self, thresholds: ArrayLike) -> float | Array: ...
    def net_benefit(self, thresholds: ArrayLike) -> float | Array:
        """Return the net benefit of treating the rows whose score is at least a threshold.

        Someone who treats from a risk of `t` on takes a false positive to cost `t / (1 - t)` of a
        true one. The net benefit is `(tp - fp * t / (1 - t)) / rows`, with the counts of `at(t)`.

        Parameters
        ----------
        thresholds : float or array-like
            Probabilities of at least 0 and below 1.

        Returns
        -------
        float or ndarray

        Raises
        ------
        ValueError
            Unless the scores lie from 0 to 1.

        See Also
        --------
        plot.decision_curve : Draws it.

        References
        ----------
        - Vickers and Elkin (2006). Decision curve analysis: a novel method for evaluating
          prediction models. Medical Decision Making 26, 565-574.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).net_benefit([0.2, 0.5])
        array([0.4375, 0.    ])
        """
        return coarsened.net_benefit(self._table, thresholds)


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
        Class labels: bools, integers, whole floats or strings. Masks of three or more axes are
        flattened, and the other arguments then have their shape.
    y_score : array-like of shape (n,)
        Finite scores, higher for the positive class. Only their order matters.
    sample_weight : array-like of shape (n,), optional
        Weights of zero or more. A row of weight zero sets no threshold.
    pos_label : int, float, bool or str, optional
        The positive class, which is set against all other labels. Without it the labels must be
        0 and 1, or -1 and 1.
    ignore_label : int, float or str, optional
        Rows with this label are dropped, whatever their score and weight. NaN drops the rows whose
        label is missing.

    Returns
    -------
    ThresholdCounts

    See Also
    --------
    counts_from_totals : The same, from the totals at each score.
    class_counts : Counts for each class.
    grouped_counts : Counts for each group of rows.
    Accumulator : Counts of rows that arrive in batches.

    Examples
    --------
    >>> import fastroc
    >>> labels = ["spam", "ham", "spam"]
    >>> counts = fastroc.threshold_counts(labels, [0.9, 0.2, 0.7], pos_label="spam")
    >>> counts.roc_auc(), counts.average_precision()
    (1.0, 1.0)
    """
    arguments = None
    scales = NO_SCALES
    if not _binary.may_be_plain(y_score):
        scores = {"y_score": y_score}
        arguments = read_arguments(y_true, scores, sample_weight, ignore_label=ignore_label)
        scales = arguments.scores[0].scales
    table = _binary.solve(
        _table_of_any_rows,
        y_true,
        y_score,
        sample_weight,
        pos_label,
        ignore_label=ignore_label,
        form="mask",
        arguments=arguments,
    )
    return ThresholdCounts._of(table, positive_label(pos_label))._with_scales(scales)


def _table_of_any_rows(rows: Rows) -> Table:
    """Count rows, of which there may be none, as for a class that a detector never reported."""
    if len(rows.scores) == 0:
        return merging.EMPTY
    return engines.table(rows)


def counts_from_totals(
    score: ArrayLike, positives: ArrayLike, negatives: ArrayLike, *, weighted: bool | None = None
) -> ThresholdCounts:
    """Make counts from totals at each score, as a `GROUP BY score` or a table of ratings gives.

    Parameters
    ----------
    score : array-like of shape (n,)
        Finite scores, in any order. They may repeat.
    positives, negatives : array-like of shape (n,)
        How many rows of each class have that score, or the sum of their weights.
    weighted : bool, optional
        True if the totals are sums of weights, and False if they are numbers of rows, which give
        the intervals that those rows would. By default they are rows if all are whole numbers. So
        pass True for whole weights, as after downsampling, or the intervals will be too narrow.

    Returns
    -------
    ThresholdCounts

    See Also
    --------
    threshold_counts : The same, from rows.

    Examples
    --------
    >>> import fastroc
    >>> counts = fastroc.counts_from_totals([1, 2, 3], [5, 15, 30], [120, 60, 20])
    >>> counts.tp, counts.fp, counts.roc_auc()
    (array([30, 45, 50]), array([ 20,  80, 200]), 0.825)
    """
    scores, positives, negatives, scales = as_totals(score, positives, negatives, weighted)

    # Add up the totals by descending score, and keep the sums at the end of each run of ties.
    order, marks, thresholds = engines.order(Rows(positives > 0, scores))
    is_last_of_score = marks >= LAST
    tp = positives[order].cumsum()[is_last_of_score]
    fp = negatives[order].cumsum()[is_last_of_score]
    return ThresholdCounts._of(Table(thresholds, tp, fp))._with_scales(scales)
