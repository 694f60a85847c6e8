"""The accumulator of multiclass and multilabel batches."""

import math
from typing import Any, Self

from numpy.typing import ArrayLike

from .._inputs.batches import IGNORED, Batch, class_batch
from .._inputs.labels import check_same_classes
from .._inputs.matrices import as_classes
from .._problems import segments
from .._tables.merging import EMPTY
from .._tables.storage import Settings
from .._tables.table import Table
from .._types import Array
from ..counts import ThresholdCounts
from ..multiclass import ClassCounts, warn_if_labels_may_start_at_one
from .buffering import LEAST_BYTES, Buffered


class ClassAccumulator(Buffered[ClassCounts]):
    """Collect multiclass or multilabel batches. It merges, pickles, saves and loads as `Accumulator` does.

    Parameters
    ----------
    labels : array-like, optional
        The class of each column. By default the first batch decides, as `class_counts` would. So name them unless
        labels are column numbers.
    ignore_label : int, float or str, optional
        Rows with this label are dropped. In a multilabel matrix, single entries are.
    max_bytes : int, optional
        As in `Accumulator`. The classes share it equally, and each needs at least 1024 bytes.

    Examples
    --------
    >>> import fastroc
    >>> accumulator = fastroc.ClassAccumulator()
    >>> accumulator.update([0, 1], [[2.0, 0.1, -1.0], [0.3, 1.2, 0.0]])
    >>> accumulator.update([2], [[-0.5, 0.2, 0.9]])
    >>> accumulator.compute().roc_auc()
    1.0
    """

    def __init__(self, labels: ArrayLike | None = None, ignore_label: Any = None, max_bytes: int | None = None) -> None:
        super().__init__(ignore_label, max_bytes)
        self._labels = None if labels is None else self._affordable(as_classes(labels).copy())
        self._classes = self._labels

    def update(self, y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None = None) -> None:
        """Add a batch. It is copied, and one that is refused changes nothing.

        Parameters
        ----------
        y_true : array-like of shape (...) or (..., classes)
            A label for each sample, or 0 and 1 for each class.
        y_score : array-like of shape (..., classes)
            Finite scores, with the classes on the last axis.
        sample_weight : array-like of shape (...), optional
            A weight for each sample.

        Examples
        --------
        >>> import fastroc
        >>> accumulator = fastroc.ClassAccumulator(labels=["cat", "dog"])
        >>> accumulator.update(["dog"], [[0.2, 0.8]])
        >>> accumulator.compute()["dog"].positives
        1
        """
        with self._lock:
            if checked := class_batch(y_true, y_score, sample_weight, self._classes, self._ignore_label):
                known, self._classes = self._classes, self._affordable(checked[1])
                try:
                    self._buffer(checked[0])
                except BaseException:
                    self._classes = known
                    raise

    def compute(self) -> ClassCounts:
        """Return the counts of all rows so far. Updating may go on, and does not change them.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.ClassAccumulator(labels=["cat", "dog"]).compute()
        <ClassCounts: 2 classes, {'cat', 'dog'}>
        """
        counts = self._computed()
        positives = sum(each.positives for each in counts.values())
        # Positives that add up to the rows mean one label a row. A single batch could not tell that 0 never occurs.
        if self._labels is None and positives and math.isclose(positives, self._total_weight):
            warn_if_labels_may_start_at_one(counts)
        return counts

    def reset(self) -> None:
        """Forget all rows, and keep the settings.

        Examples
        --------
        >>> import fastroc
        >>> accumulator = fastroc.ClassAccumulator()
        >>> accumulator.update([1], [[0.2, 0.8]])
        >>> accumulator.reset()
        >>> len(accumulator.compute())
        0
        """
        with self._lock:
            self._clear()
            self._classes = self._labels

    def _affordable(self, classes: Array) -> Array:
        if self._max_bytes is not None and self._max_bytes < LEAST_BYTES * len(classes):
            least = LEAST_BYTES * len(classes)
            raise ValueError(f"max_bytes is {self._max_bytes}, but {len(classes)} classes need at least {least}.")
        return classes

    def _names(self) -> list[Any]:
        return [] if self._classes is None else self._classes.tolist()

    def _count(self, batch: Batch) -> ClassCounts:
        marks, scores = segments.transposed(batch.marks), segments.transposed(batch.scores)
        kept = marks != IGNORED if marks.max() == IGNORED else None
        tables = segments.of_rows(marks == 1, scores, batch.weights, kept).tables()
        return ClassCounts(ThresholdCounts(*tables.table(i), label) for i, label in enumerate(self._names()))

    def _nothing(self) -> ClassCounts:
        return ClassCounts(ThresholdCounts(*EMPTY, label) for label in self._names())

    def _capped(self, counts: ClassCounts, most_rows: int) -> ClassCounts:
        return ClassCounts(each._within(most_rows // len(counts)) for each in counts.values())

    def _agree_with(self, other: Self) -> None:
        if self._classes is not None and other._classes is not None:
            check_same_classes(self._names(), other._names())
        classes = other._classes if self._classes is None else self._classes
        self._classes = None if classes is None else self._affordable(classes)
        self._labels = other._labels if self._labels is None else self._labels

    def _state(self) -> tuple[Settings, list[Table]]:
        with self._lock:
            counts, tables = self._computed()._state()
            labels = None if self._labels is None else self._labels.tolist()
            options = {"labels": labels, "ignore_label": self._ignore_label, "max_bytes": self._max_bytes}
            return {"options": options, "counts": counts}, tables

    @classmethod
    def _from_state(cls, settings: Settings, tables: list[Table]) -> Self:
        accumulator, counts = cls(**settings["options"]), ClassCounts._from_state(settings["counts"], tables)
        if accumulator._labels is not None:
            check_same_classes(accumulator._names(), list(counts))
        if counts:
            accumulator._classes = accumulator._affordable(as_classes(list(counts)))
            accumulator._include(counts)
        return accumulator
