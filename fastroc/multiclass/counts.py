"""`ClassCounts`: the counts of each class against the rest.

The tables of all classes are held end to end, so that a metric takes one pass over all of them.
A class's own `ThresholdCounts` is a view that is made when it is asked for.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._inputs.categories import common_scales
from .._inputs.clues import UNKNOWN, Clues, stored_clues
from .._inputs.labels import check_same_classes, describe
from .._inputs.thresholds import as_thresholds
from .._inputs.values import as_max_fpr
from .._sorting import pooling
from .._storage.settings import StoredSettings
from .._storage.stored import Stored
from .._tables import catalog, coarsened, merging
from .._tables.areas import PRECISION_AREA, Area, roc_area
from .._tables.cells import Spacing
from .._tables.lazy import LazyCounts
from .._tables.table import Table, Tables
from .._types import Array, Label, MetricName, RateName
from ..counts import ThresholdCounts
from ..points import OperatingPoint
from .averaging import POOLED, Average, Undefined, averaged, check_options
from .losses import check_mean_is_the_loss
from .points import ClassPoints


class ClassCounts(Mapping[Label, ThresholdCounts], Stored):
    """An immutable mapping from each class to its counts against the rest, in column order.

    `class_counts` makes one. `a + b` and `sum(parts)` give the counts of all their rows together.

    Parameters
    ----------
    counts : iterable of ThresholdCounts
        Each one's `pos_label` is its class, so no two may have the same.

    Examples
    --------
    >>> import fastroc
    >>> scores = [[0.8, 0.2], [0.4, 0.6], [0.3, 0.7]]
    >>> counts = fastroc.class_counts(["cat", "dog", "cat"], scores)
    >>> list(counts), counts["dog"].roc_auc()
    (['cat', 'dog'], 0.5)
    """

    _classes: list[Label]
    _column_of_class: dict[Label, int]
    _lazy_counts: LazyCounts
    # What the rows showed beyond their counts, such as that each had one class.
    _clues: Clues = UNKNOWN
    # The dtypes of each class's thresholds and counts, before joining the tables widened them.
    # None means the dtype of the joined tables.
    _dtypes: list[tuple[DTypeLike | None, DTypeLike | None]]

    def __init__(self, counts: Iterable[ThresholdCounts]) -> None:
        by_class = _by_pos_label(list(counts))
        tables = [part._table for part in by_class.values()]
        cells = [table.cells for table in tables]
        lazy_counts = LazyCounts.of_cells(_joined(tables), cells, _shared_score_dtype(tables))
        self._set_counts(list(by_class), lazy_counts)
        self._dtypes = [(table.thresholds.dtype, table.tp.dtype) for table in tables]

    @classmethod
    def _of(cls, classes: list[Label], tables: Tables, clues: Clues = UNKNOWN) -> Self:
        """Wrap tables that fastroc made, with no check or copy."""
        return cls._of_lazy(classes, LazyCounts.of(tables), clues)

    @classmethod
    def _of_lazy(cls, classes: list[Label], lazy_counts: LazyCounts, clues: Clues) -> Self:
        """Return counts whose tables are made when they are first read."""
        counts = object.__new__(cls)
        counts._set_counts(classes, lazy_counts)
        counts._clues = clues
        # An exact class has the dtype of the scores. A coarsened one keeps that of the tables.
        exact = (lazy_counts.score_dtype, None)
        coarse = (None, None)
        counts._dtypes = [coarse if bits else exact for bits in lazy_counts.bits.tolist()]
        return counts

    def _set_counts(self, classes: list[Label], lazy_counts: LazyCounts) -> None:
        self._classes = classes
        self._column_of_class = {label: column for column, label in enumerate(classes)}
        self._lazy_counts = lazy_counts

    @property
    def _tables(self) -> Tables:
        """The tables of all classes, end to end and read-only."""
        tables = self._lazy_counts.tables()
        for column in tables:
            column.setflags(write=False)
        return tables

    def __getitem__(self, label: Label) -> ThresholdCounts:
        column = self._column_of_class[label]
        thresholds, tp, fp = self._tables.table(column).columns

        # Give the class its own dtypes back, since a threshold is compared in the scores' dtype.
        score_dtype, count_dtype = self._dtypes[column]
        table = Table(
            np.asarray(thresholds, score_dtype),
            np.asarray(tp, count_dtype),
            np.asarray(fp, count_dtype),
            self._lazy_counts.cells(column),
        )
        return ThresholdCounts._of(table, self._classes[column])

    def __iter__(self) -> Iterator[Label]:
        return iter(self._column_of_class)

    def __len__(self) -> int:
        return len(self._column_of_class)

    def __hash__(self) -> int:
        return hash(frozenset(self.items()))

    def __repr__(self) -> str:
        title = "ClassCounts" if self.is_exact else "ClassCounts, coarsened"
        return f"<{title}: {len(self):,} classes, {describe(list(self))}>"

    def __add__(self, other: ClassCounts) -> ClassCounts:
        if not isinstance(other, ClassCounts):
            return NotImplemented
        # An accumulator that saw no batch knows no classes, and adds nothing.
        if not self:
            return other
        if not other:
            return self
        scales = common_scales(self._scales, other._scales)
        clues = self._clues.plus(other._clues)
        if self._classes != other._classes and self.keys() == other.keys():
            other = ClassCounts(other[label] for label in self)
        check_same_classes(list(self), list(other))
        total = ClassCounts._of_lazy(self._classes, self._lazy_counts + other._lazy_counts, clues)
        return total._with_scales(scales)

    def __radd__(self, zero: int) -> ClassCounts:
        """Let `sum` work, which starts from 0."""
        if zero == 0:
            return self
        return NotImplemented

    @property
    def is_exact(self) -> bool:
        """Whether no class has been coarsened."""
        return not self._lazy_counts.bits.any()

    @property
    def positives(self) -> Array:
        """Each class's number of positive rows, or their weight."""
        return self._lazy_counts.totals().positives.copy()

    @property
    def negatives(self) -> Array:
        """Each class's number of negative rows, or their weight."""
        return self._lazy_counts.totals().negatives.copy()

    def _state(self) -> tuple[StoredSettings, list[Table]]:
        class_settings = []
        tables = []
        for counts in self.values():
            settings, (table,) = counts._state()
            class_settings.append(settings)
            tables.append(table)
        return {"classes": class_settings, "clues": list(self._clues)}, tables

    @classmethod
    def _from_state(cls, settings: StoredSettings, tables: list[Table]) -> Self:
        parts = []
        for class_settings, table in zip(settings["classes"], tables, strict=True):
            parts.append(ThresholdCounts._from_state(class_settings, [table]))
        counts = cls(parts)
        counts._clues = stored_clues(settings)
        return counts

    def metric(
        self, name: MetricName, average: Average | None = "macro", undefined: Undefined = "nan"
    ) -> float | Array:
        """Return a metric of each class against the rest, averaged over the classes.

        Parameters
        ----------
        name : str
            Any name that `ThresholdCounts.metric` takes. For three or more exclusive classes,
            "log_loss" and "brier" need `average=None`, since their mean is not the multiclass loss.
        average : {"macro", "weighted", "micro", None}
            The plain mean over classes, the mean weighted by their positives, the value for all
            columns pooled, or an array with each class's value.
        undefined : {"nan", "skip", "raise"}
            What to do with a class that lacks the positives or negatives that the metric needs:
            make the result nan with a warning, leave the class out of the mean, or raise
            ValueError. The class's own value is nan.

        Returns
        -------
        float or ndarray

        Raises
        ------
        ValueError
            If the counts are coarsened, and their cells leave the result in doubt by over 1%.

        Examples
        --------
        >>> import fastroc
        >>> scores = [[0.7, 0.2, 0.1], [0.3, 0.3, 0.4], [0.1, 0.4, 0.5]]
        >>> fastroc.class_counts([0, 1, 2], scores).metric("ks", average=None)
        array([1. , 0.5, 1. ])
        """
        # These two have methods of their own, which can often do without the tables.
        if name == "roc_auc":
            return self.roc_auc(average, undefined)
        if name == "average_precision":
            return self.average_precision(average, undefined)

        metric = catalog.named(name, "name")
        if average is not None and self._clues.are_exclusive and self._clues.n_rows > 0:
            check_mean_is_the_loss(name, len(self))
        return self._average(metric, average, undefined)

    def roc_auc(
        self,
        average: Average | None = "macro",
        undefined: Undefined = "nan",
        max_fpr: float | None = None,
    ) -> float | Array:
        """Return the one-vs-rest ROC AUC.

        Parameters
        ----------
        average, undefined
            As in `metric`. A class without positives, or without negatives, is undefined.
        max_fpr : float, optional
            As in `ThresholdCounts.roc_auc`.

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.class_counts([0, 1], [[0.7, 0.2, 0.1], [0.1, 0.6, 0.3]])
        >>> counts.roc_auc(undefined="skip")
        1.0
        """
        fpr_limit = as_max_fpr(max_fpr)
        area = roc_area(fpr_limit, is_unweighted=self.positives.dtype.kind == "i")
        return self._average(catalog.roc_auc(fpr_limit), average, undefined, area)

    def average_precision(
        self, average: Average | None = "macro", undefined: Undefined = "nan"
    ) -> float | Array:
        """Return the one-vs-rest average precision.

        Parameters
        ----------
        average, undefined
            As in `metric`. Only a class without positives is undefined.

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.class_counts([[1, 0], [0, 0]], [[0.9, 0.2], [0.1, 0.3]])
        >>> counts.average_precision(undefined="skip")
        1.0
        """
        metric = catalog.METRICS["average_precision"]
        return self._average(metric, average, undefined, PRECISION_AREA)

    def log_loss(
        self, average: Average | None = "macro", undefined: Undefined = "nan"
    ) -> float | Array:
        """Return the log loss of each class against the rest.

        This is the binary cross-entropy of multilabel models. The cross-entropy of exclusive
        classes reads only each row's true class: for that, use `fastroc.log_loss`. For three or
        more such classes, an average raises ValueError.

        Parameters
        ----------
        average, undefined
            As in `metric`. Only a class without rows is undefined.

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.class_counts([[1, 0], [1, 1]], [[0.5, 0.1], [0.5, 0.9]])
        >>> counts.log_loss(average=None).round(3)
        array([0.693, 0.105])
        """
        return self.metric("log_loss", average, undefined)

    def brier(
        self, average: Average | None = "macro", undefined: Undefined = "nan"
    ) -> float | Array:
        """Return the Brier score of each class against the rest.

        The sum over the classes is the multiclass Brier score. For three or more exclusive classes,
        an average raises ValueError.

        Parameters
        ----------
        average, undefined
            As in `log_loss`.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.class_counts([[1, 0], [1, 1]], [[0.5, 0.0], [0.5, 1.0]]).brier()
        0.125
        """
        return self.metric("brier", average, undefined)

    def _average(
        self,
        metric: catalog.Metric,
        average: Average | None,
        undefined: Undefined,
        area: Area | None = None,
    ) -> float | Array:
        """Return a metric averaged over the classes, or each class's value.

        If the metric is an area under a curve, `area` describes it. An area can be found without
        making each class's table, or a pooled one.
        """
        check_options(average, undefined)
        is_pooled = average == "micro" and len(self._tables.tp) > 0
        classes = POOLED if is_pooled else list(self)
        message = (
            f"{metric.title} is undefined for the classes {{}}, which lack positive or negative "
            "rows."
        )

        def mean(values: Array, undefined: Undefined) -> float | Array:
            return averaged(values, classes, self.positives, average, undefined, message)

        if self.is_exact and is_pooled:
            return mean(self._pooled_value(metric, area), undefined)
        if self.is_exact:
            return mean(self._class_values(metric, area), undefined)

        # The mean of the original scores lies between the means of the classes' limits.
        if is_pooled:
            tables = [self._pooled_cells()]
        else:
            tables = [counts._table for counts in self.values()]
        values, lows, highs = np.array([coarsened.estimate(metric, each) for each in tables]).T
        result = mean(values.copy(), undefined)
        if not np.isnan(result).all():
            coarsened.check(metric.title, result, mean(lows, "skip"), mean(highs, "skip"))
        return result

    def _class_values(self, metric: catalog.Metric, area: Area | None) -> Array:
        """Return a metric for each class, with nan where it is undefined."""
        if area is not None:
            from_rows = self._lazy_counts.areas_from_rows(area)
            if from_rows is not None:
                return from_rows
        return metric.of_tables(self._tables)

    def _pooled_value(self, metric: catalog.Metric, area: Area | None) -> Array:
        """Return a metric of all columns pooled, as an array of one value."""
        if area is not None:
            return np.array([pooling.area(self._tables, area)])
        return metric.of_tables(pooling.table(self._tables).as_tables())

    def _pooled_cells(self) -> Table:
        """Return the table of all columns pooled, on the cells of the coarsest."""
        counts = self._lazy_counts.on_common_cells()
        return pooling.table(counts.tables())._replace(cells=counts.cells(0))

    def at(
        self, threshold: ArrayLike | Mapping[Label, ArrayLike | None] | ClassPoints
    ) -> ClassPoints:
        """Return each class's counts and rates of `score >= threshold`.

        Parameters
        ----------
        threshold : float, array-like of shape (classes,), dict, Series or ClassPoints
            One threshold for all classes, or one for each. Pass the result of `best` on other rows
            to try its thresholds on these.

        Returns
        -------
        ClassPoints

        Examples
        --------
        >>> import fastroc
        >>> scores = [[0.4, 0.2], [0.3, 0.8], [0.1, 0.6]]
        >>> counts = fastroc.class_counts([[1, 0], [0, 1], [0, 1]], scores)
        >>> counts.at(0.5).recall, counts.at([0.4, 0.7]).recall
        (array([0., 1.]), array([1. , 0.5]))
        """
        if isinstance(threshold, ClassPoints):
            threshold = {
                label: None if point is None else point.threshold
                for label, point in threshold.items()
            }
        thresholds = as_thresholds(threshold, list(self), "classes")

        points: dict[Label, OperatingPoint | None] = {}
        for label, class_threshold in zip(self, thresholds, strict=True):
            if class_threshold is None:
                points[label] = None
            else:
                points[label] = self[label].at(class_threshold)
        return ClassPoints(points)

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
    ) -> ClassPoints:
        """Return, for each class, the operating point that maximises an objective within limits.

        Parameters
        ----------
        objective, min_precision, min_recall, max_fpr, min_specificity, max_flagged, confidence
            As in `ThresholdCounts.best`. The budget and the confidence are each class's own.

        Returns
        -------
        ClassPoints
            With None for a class that has no such point.

        Examples
        --------
        >>> import fastroc
        >>> scores = [[0.4, 0.2], [0.3, 0.8], [0.1, 0.6]]
        >>> points = fastroc.class_counts([[1, 0], [0, 1], [0, 1]], scores).best("f1")
        >>> points.threshold, points.mean("f1")
        (array([0.4, 0.6]), 1.0)
        """
        points = {}
        for label, counts in self.items():
            points[label] = counts.best(
                objective,
                min_precision=min_precision,
                min_recall=min_recall,
                max_fpr=max_fpr,
                min_specificity=min_specificity,
                max_flagged=max_flagged,
                confidence=confidence,
            )
        return ClassPoints(points)


def _by_pos_label(parts: list[ThresholdCounts]) -> dict[Label, ThresholdCounts]:
    """Return the counts by their `pos_label`, or raise if two have the same."""
    by_class = {part.pos_label: part for part in parts}
    if len(by_class) < len(parts):
        labels = [part.pos_label for part in parts]
        raise ValueError(
            f"counts has the pos_labels {describe(labels)}, of which some are the same. "
            'Give each its own class, as dataclasses.replace(each, pos_label="cat") does.'
        )
    return by_class


def _shared_score_dtype(tables: list[Table]) -> type | None:
    """Return the dtype of the scores, if all tables that show theirs have the same."""
    dtypes: set[type | None] = set()
    for table in tables:
        if not table.dropped_bits and len(table.tp):
            dtypes.add(table.thresholds.dtype.type)
        elif table.dropped_bits and table.cells.spacing == Spacing.MIRRORED:
            dtypes.add(table.cells.score_dtype)
    if len(dtypes) == 1:
        return dtypes.pop()
    return None


def _joined(tables: list[Table]) -> Tables:
    """Return tables of any dtypes end to end, in dtypes that hold them all."""
    sizes = [len(table.tp) for table in tables]
    offsets = np.cumsum([0, *sizes])

    # Empty tables have no say in the dtypes.
    filled = [table for table in tables if len(table.tp)]
    if not filled:
        filled = [merging.EMPTY]
    thresholds = merging.join_scores([table.thresholds for table in filled])
    tp = np.concatenate([table.tp for table in filled])
    fp = np.concatenate([table.fp for table in filled])
    return Tables(thresholds, tp, fp, offsets)
