"""`ClassCounts`: every class's table of counts, joined."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import _catalog
from .._inputs.labels import check_same_classes, describe
from .._inputs.matrices import as_thresholds
from .._inputs.values import as_max_fpr
from .._methods.base import NOTICEABLE
from .._problems import pooling
from .._tables import merging
from .._tables.areas import PRECISION_AREA, Area, roc_area
from .._tables.storage import Settings, Stored
from .._tables.table import Table, Tables
from .._tables.tally import Tally
from .._types import Array, Label, MetricName, RateName
from .._warnings import warn
from ..counts import ThresholdCounts
from ..points import OperatingPoint
from .averaging import POOLED, Average, Undefined, averaged, check_options
from .points import ClassPoints


class ClassCounts(Mapping[Label, ThresholdCounts], Stored):
    """An immutable mapping from each class to its counts against the rest, in column order. `class_counts` makes one.

    `a + b` and `sum(parts)` give the counts of all their rows together.

    Parameters
    ----------
    counts : iterable of ThresholdCounts
        Each one's `pos_label` is its class.

    Examples
    --------
    >>> import fastroc
    >>> counts = fastroc.class_counts(["cat", "dog", "cat"], [[0.8, 0.2], [0.4, 0.6], [0.3, 0.7]])
    >>> list(counts), counts["dog"].roc_auc()
    (['cat', 'dog'], 0.5)
    """

    _dtypes: list[tuple[DTypeLike | None, DTypeLike | None]]

    def __init__(self, counts: Iterable[ThresholdCounts]) -> None:
        given = list(counts)
        parts = {each.pos_label: each for each in given}
        if len(parts) < len(given):
            warn(
                f"counts has the pos_labels {describe([each.pos_label for each in given])}, and only the last of each "
                'is kept. Give each its own class, as dataclasses.replace(each, pos_label="cat") does.',
                UserWarning,
            )
        tables = [each._table for each in parts.values()]
        bits = np.array([each._dropped_bits for each in parts.values()], np.int64)
        exact = {table.thresholds.dtype.type for table, n in zip(tables, bits, strict=True) if len(table.tp) and not n}
        self._hold(list(parts), Tally.of(_joined(tables), bits))
        self._tally.exact_dtype = exact.pop() if len(exact) == 1 else None
        self._dtypes = [(table.thresholds.dtype, table.tp.dtype) for table in tables]

    @classmethod
    def _of(cls, classes: list[Label], tables: Tables) -> Self:
        """Wrap tables of our own making, which are neither checked nor copied."""
        return cls._of_tally(classes, Tally.of(tables))

    @classmethod
    def _of_tally(cls, classes: list[Label], tally: Tally) -> Self:
        counts = object.__new__(cls)
        counts._hold(classes, tally)
        counts._dtypes = [(None if bits else tally.exact_dtype, None) for bits in tally.bits.tolist()]
        return counts

    def _hold(self, classes: list[Label], tally: Tally) -> None:
        self._columns = {label: column for column, label in enumerate(classes)}
        self._classes, self._tally = classes, tally

    @property
    def _tables(self) -> Tables:
        for column in (tables := self._tally.tables()):
            column.setflags(write=False)
        return tables

    def __getitem__(self, label: Label) -> ThresholdCounts:
        column = self._columns[label]
        # Joining may have widened this class's columns, and a threshold is compared in its own dtype.
        (thresholds, tp, fp), (scores, counts) = self._tables.table(column), self._dtypes[column]
        table = Table(np.asarray(thresholds, scores), np.asarray(tp, counts), np.asarray(fp, counts))
        return ThresholdCounts._of(table, self._classes[column], int(self._tally.bits[column]))

    def __iter__(self) -> Iterator[Label]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __hash__(self) -> int:
        return hash(frozenset(self.items()))

    def __repr__(self) -> str:
        return f"<ClassCounts{'' if self.is_exact else ', coarsened'}: {len(self):,} classes, {describe(list(self))}>"

    def __add__(self, other: "ClassCounts") -> "ClassCounts":
        if not isinstance(other, ClassCounts):
            return NotImplemented
        if not self or not other:  # An accumulator that saw no batch knows no classes.
            return self or other
        check_same_classes(list(self), list(other))
        return ClassCounts._of_tally(self._classes, self._tally + other._tally)

    def __radd__(self, zero: int) -> "ClassCounts":
        return self if zero == 0 else NotImplemented

    @property
    def is_exact(self) -> bool:
        """Whether no class has been coarsened."""
        return not self._tally.bits.any()

    @property
    def positives(self) -> Array:
        """Each class's number of positive rows, or their weight."""
        return self._tally.totals().positives.copy()

    @property
    def negatives(self) -> Array:
        """Each class's number of negative rows, or their weight."""
        return self._tally.totals().negatives.copy()

    def _state(self) -> tuple[Settings, list[Table]]:
        parts = list(self.values())
        return {"classes": [each._state()[0] for each in parts]}, [each._table for each in parts]

    @classmethod
    def _from_state(cls, settings: Settings, tables: list[Table]) -> Self:
        if len({each["pos_label"] for each in settings["classes"]}) < len(settings["classes"]):
            raise ValueError("A class is repeated.")
        parts = zip(settings["classes"], tables, strict=True)
        return cls(ThresholdCounts._from_state(each, [table]) for each, table in parts)

    def metric(
        self, name: MetricName, average: Average | None = "macro", undefined: Undefined = "nan"
    ) -> float | Array:
        """Return a metric of each class against the rest, averaged over the classes.

        Parameters
        ----------
        name : str
            Any name that `ThresholdCounts.metric` takes.
        average : {"macro", "weighted", "micro", None}
            The plain mean over classes, the mean weighted by their positives, the value for all columns pooled,
            or an array with each class's value.
        undefined : {"nan", "skip", "raise"}
            What a class does that lacks the positives or negatives that the metric needs: make the result nan with
            a warning, stay out of the mean, or raise ValueError. Its own value is nan.

        Returns
        -------
        float or ndarray

        Examples
        --------
        >>> import fastroc
        >>> scores = [[0.7, 0.2, 0.1], [0.3, 0.3, 0.4], [0.1, 0.4, 0.5]]
        >>> fastroc.class_counts([0, 1, 2], scores).metric("ks", average=None)
        array([1. , 0.5, 1. ])
        """
        if name == "roc_auc":
            return self.roc_auc(average, undefined)
        if name == "average_precision":
            return self.average_precision(average, undefined)
        metric = _catalog.named(name, "name")
        value = self._average(metric, average, undefined)
        if metric.bounds and not self.is_exact:
            bounds = [metric.bounds(each._table, each._dropped_bits) for each in self.values() if len(each.tp)]
            low, high = np.array(bounds).T
            if (high - low > NOTICEABLE * high).any():
                warn(
                    f"{metric.title} of a class of these coarsened counts may be off by {(high - low).max():.2g}: "
                    f"see counts[label].{name}_bounds(). Raise max_bytes to narrow them.",
                    UserWarning,
                )
        return value

    def roc_auc(
        self, average: Average | None = "macro", undefined: Undefined = "nan", max_fpr: float | None = None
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
        limit = as_max_fpr(max_fpr)
        area = roc_area(limit, whole=self.positives.dtype.kind == "i")
        return self._average(_catalog.roc_auc(limit), average, undefined, area)

    def average_precision(self, average: Average | None = "macro", undefined: Undefined = "nan") -> float | Array:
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
        return self._average(_catalog.METRICS["average_precision"], average, undefined, PRECISION_AREA)

    def log_loss(self, average: Average | None = "macro", undefined: Undefined = "nan") -> float | Array:
        """Return the log loss of each class against the rest: the binary cross-entropy of multilabel models.

        For the cross-entropy of exclusive classes, which reads only each row's true class, use `fastroc.log_loss`.

        Parameters
        ----------
        average, undefined
            As in `metric`. Only a class without rows is undefined.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.class_counts([[1, 0], [1, 1]], [[0.5, 0.1], [0.5, 0.9]]).log_loss(average=None).round(3)
        array([0.693, 0.105])
        """
        return self.metric("log_loss", average, undefined)

    def brier(self, average: Average | None = "macro", undefined: Undefined = "nan") -> float | Array:
        """Return the Brier score of each class against the rest. Their sum is the multiclass Brier score.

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
        self, metric: _catalog.Metric, average: Average | None, undefined: Undefined, area: Area | None = None
    ) -> float | Array:
        """`area` is the same metric, if it is one that an engine can find without a pooled table."""
        check_options(average, undefined)
        if average == "micro" and len(self._tables.tp):
            tables, classes = self._on_common_cells(), POOLED
            values = np.array([pooling.area(tables, area)]) if area else metric.of_tables(pooling.table(tables).alone())
        else:
            known = self._tally.areas_from_rows(area) if area else None
            classes, values = list(self), metric.of_tables(self._tables) if known is None else known
        complaint = f"{metric.title} is undefined for the classes {{}}, which lack positive or negative rows."
        return averaged(values, classes, self.positives, average, undefined, complaint)

    def _on_common_cells(self) -> Tables:
        if (bits := self._tally.bits.max()) == self._tally.bits.min():
            return self._tables
        return merging.coarsen(self._tables, np.full(len(self), bits))[0]

    def at(self, threshold: ArrayLike | Mapping[Label, ArrayLike | None] | ClassPoints) -> ClassPoints:
        """Return each class's counts and rates of `score >= threshold`.

        Parameters
        ----------
        threshold : float, array-like of shape (classes,), dict or ClassPoints
            One threshold for all classes, or one for each. Pass the result of `best` on other rows to try its
            thresholds on these.

        Returns
        -------
        ClassPoints

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.class_counts([[1, 0], [0, 1], [0, 1]], [[0.4, 0.2], [0.3, 0.8], [0.1, 0.6]])
        >>> counts.at(0.5).recall, counts.at([0.4, 0.7]).recall
        (array([0., 1.]), array([1. , 0.5]))
        """
        if isinstance(threshold, ClassPoints):
            threshold = {label: None if point is None else point.threshold for label, point in threshold.items()}
        pairs = zip(self.items(), as_thresholds(threshold, list(self)), strict=True)
        return ClassPoints({label: None if own is None else each.at(own) for (label, each), own in pairs})

    def best(
        self,
        objective: RateName | Callable[[OperatingPoint], ArrayLike] = "f1",
        *,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        min_specificity: float | None = None,
        confidence: float | None = None,
    ) -> ClassPoints:
        """Return, for each class, the operating point that maximises an objective within limits.

        Parameters
        ----------
        objective, min_precision, min_recall, max_fpr, min_specificity, confidence
            As in `ThresholdCounts.best`. The confidence is each class's own.

        Returns
        -------
        ClassPoints
            With None for a class that has no such point.

        Examples
        --------
        >>> import fastroc
        >>> counts = fastroc.class_counts([[1, 0], [0, 1], [0, 1]], [[0.4, 0.2], [0.3, 0.8], [0.1, 0.6]])
        >>> points = counts.best("f1")
        >>> points.threshold, points.mean("f1")
        (array([0.4, 0.6]), 1.0)
        """
        limits = {"min_precision": min_precision, "min_recall": min_recall, "max_fpr": max_fpr}
        limits |= {"min_specificity": min_specificity, "confidence": confidence}
        return ClassPoints({label: each.best(objective, **limits) for label, each in self.items()})


def _joined(tables: list[Table]) -> Tables:
    """Tables of any dtypes, end to end. Empty ones have no say in the dtypes."""
    thresholds, tp, fp = zip(*([table for table in tables if len(table.tp)] or [merging.EMPTY]), strict=True)
    offsets = np.cumsum([0, *(len(table.tp) for table in tables)])
    return Tables(merging.join_scores(list(thresholds)), np.concatenate(tp), np.concatenate(fp), offsets)
