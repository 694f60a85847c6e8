"""`ClassCounts`: one `ThresholdCounts` for each class or label."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._inputs.labels import check_same_classes, describe
from ._inputs.values import as_max_fpr, check_choice
from ._problems.columns import as_columns
from ._tables.storage import Settings, Stored
from ._tables.table import Table
from ._types import Array
from ._warnings import warn
from .counts import ThresholdCounts, pooled


class ClassCounts(Mapping[Any, ThresholdCounts], Stored):
    """An immutable mapping from each class to its counts against the rest, in column order. `class_counts` makes one.

    `a + b` and `sum(parts)` give the counts of all their rows together.

    Examples
    --------
    >>> import fastroc
    >>> counts = fastroc.class_counts(["cat", "dog", "cat"], [[0.8, 0.2], [0.4, 0.6], [0.3, 0.7]])
    >>> list(counts), counts["dog"].roc_auc()
    (['cat', 'dog'], 0.5)
    """

    def __init__(self, counts: Iterable[ThresholdCounts]) -> None:
        self._counts = {each.pos_label: each for each in counts}

    def __getitem__(self, label: Any) -> ThresholdCounts:
        return self._counts[label]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._counts)

    def __len__(self) -> int:
        return len(self._counts)

    def __repr__(self) -> str:
        return f"<ClassCounts{'' if self.is_exact else ', coarsened'}: {len(self):,} classes, {describe(list(self))}>"

    def __add__(self, other: "ClassCounts") -> "ClassCounts":
        if not isinstance(other, ClassCounts):
            return NotImplemented
        if not self or not other:  # An accumulator that saw no batch knows no classes.
            return self or other
        check_same_classes(list(self), list(other))
        return ClassCounts(self[label] + other[label] for label in self)

    def __radd__(self, zero: int) -> "ClassCounts":
        return self if zero == 0 else NotImplemented

    @property
    def is_exact(self) -> bool:
        """Whether no class has been coarsened."""
        return all(each.is_exact for each in self.values())

    def _state(self) -> tuple[Settings, list[Table]]:
        return {"classes": [each._state()[0] for each in self.values()]}, [each._table for each in self.values()]

    @classmethod
    def _from_state(cls, settings: Settings, tables: list[Table]) -> Self:
        parts = zip(settings["classes"], tables, strict=True)
        counts = cls(ThresholdCounts._from_state(each, [table]) for each, table in parts)
        if len(counts) != len(tables):
            raise ValueError("A class is named twice.")
        return counts

    def roc_auc(
        self, average: str | None = "macro", undefined: str = "nan", max_fpr: float | None = None
    ) -> float | Array:
        """Return the one-vs-rest ROC AUC.

        Parameters
        ----------
        average : {"macro", "weighted", "micro", None}
            The plain mean over classes, the mean weighted by their positives, the value for all columns pooled,
            or an array with each class's value.
        undefined : {"nan", "skip", "raise"}
            What a class without positives, or without negatives, does: make the result nan with a warning, stay
            out of the mean, or raise ValueError. Its own value is nan.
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

        def measure(counts: ThresholdCounts) -> float:
            return counts.roc_auc(limit) if counts.positives and counts.negatives else math.nan

        return self._average("ROC AUC", measure, average, undefined)

    def average_precision(self, average: str | None = "macro", undefined: str = "nan") -> float | Array:
        """Return the one-vs-rest average precision.

        Parameters
        ----------
        average, undefined
            As in `roc_auc`. Only a class without positives is undefined.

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

        def measure(counts: ThresholdCounts) -> float:
            return counts.average_precision() if counts.positives else math.nan

        return self._average("Average precision", measure, average, undefined)

    def _average(
        self, name: str, measure: Callable[[ThresholdCounts], float], average: str | None, undefined: str
    ) -> float | Array:
        check_choice(average, ("macro", "weighted", "micro", None), "average")
        check_choice(undefined, ("nan", "skip", "raise"), "undefined")
        parts = list(self.values())
        if average == "micro" and parts:
            parts = [pooled(parts, "all pooled")]
        values = np.array([measure(each) for each in parts])
        defined = ~np.isnan(values)
        if not defined.any() or (undefined != "skip" and not defined.all()):
            lacking = describe([each.pos_label for each, known in zip(parts, defined, strict=True) if not known])
            message = f"{name} is undefined for the classes {lacking}, which lack positive or negative rows."
            if undefined == "raise":
                raise ValueError(message)
            warn(message + ' undefined="skip" leaves such classes out.' * bool(defined.any()))
            return values if average is None else math.nan
        if average is None:
            return values
        weights = np.array([each.positives if average == "weighted" else 1 for each in parts])
        return float(np.average(values[defined], weights=weights[defined]))


def warn_if_labels_may_start_at_one(counts: ClassCounts) -> None:
    """For labels that were taken to be column numbers."""
    if list(counts) == list(range(len(counts))) and counts[0].positives == 0 < counts[0].negatives:
        warn(
            "Label 0 never occurs, and labels were taken to be column numbers. If they start at 1, every class has "
            "the wrong column. Name the class of each column with labels.",
            UserWarning,
        )


def class_counts(
    y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None = None, labels: ArrayLike | None = None
) -> ClassCounts:
    """Count each class against the rest, at every distinct score of its column.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, classes)
        A label for each row, or a dense or sparse matrix of 0 and 1.
    y_score : array-like of shape (n, classes)
        Finite scores. They need not be probabilities.
    sample_weight : array-like of shape (n,), optional
        Weights of zero or more.
    labels : array-like of shape (classes,), optional
        The class of each column. By default, the sorted labels if there is one for each column, and otherwise
        the column numbers.

    Returns
    -------
    ClassCounts

    Examples
    --------
    >>> import fastroc
    >>> scores = [[0.7, 0.2, 0.1], [0.3, 0.3, 0.4], [0.1, 0.4, 0.5]]
    >>> fastroc.class_counts([0, 1, 2], scores).roc_auc(average=None)
    array([1. , 0.5, 1. ])
    """
    columns = as_columns(y_true, y_score, sample_weight, labels, numbered=True)
    tables = columns.by_class().tables()
    counts = ClassCounts(ThresholdCounts(*tables.table(i), label) for i, label in enumerate(columns.classes.tolist()))
    if labels is None and columns.codes is not None:
        warn_if_labels_may_start_at_one(counts)
    return counts
