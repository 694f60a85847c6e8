"""Accumulators: the counts of a stream of batches, equal to those of one call on all the rows."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _device, _segments
from ._binary import order_checked
from ._buffering import LEAST_BYTES, Buffered
from ._inputs.arrays import is_tensor
from ._inputs.batches import IGNORED, Batch, binary_batch, check_alike, class_batch
from ._inputs.labels import as_label, check_default_classes, check_same_classes, check_same_pos_label, positive_label
from ._inputs.matrices import as_classes
from ._kernels.compiling import Array
from ._merging import EMPTY
from ._storage import Settings
from ._tallies import Table
from .counts import ThresholdCounts
from .multiclass import ClassCounts, warn_if_labels_may_start_at_one


class Accumulator(Buffered[ThresholdCounts]):
    """Collect binary labels and scores batch by batch.

    Any batching and any order of merging give the same counts, bit for bit without weights. `a + b` and
    `sum(parts)` merge accumulators, under the smaller of their caps. They can be pickled, and `save` and `load`.

    Parameters
    ----------
    pos_label : int, float, bool or str, optional
        As in `threshold_counts`.
    ignore_label : int, float or str, optional
        Rows with this label are padding, and are dropped whatever their score.
    max_bytes : int, optional
        A cap, of 1024 or more, on the state kept between calls. Past `max_bytes / 32` distinct scores, neighbouring
        ones are merged, only as far as needed: see `ThresholdCounts.is_exact` and `roc_auc_bounds`.

    Examples
    --------
    >>> import fastroc
    >>> accumulator = fastroc.Accumulator(ignore_label=-100)
    >>> accumulator.update([1, 0], [0.9, 0.6])
    >>> accumulator.update([[1, 0, -100]], [[0.3, 0.1, 0.0]])
    >>> accumulator.compute().roc_auc()
    0.75
    """

    def __init__(self, pos_label: Any = None, ignore_label: Any = None, max_bytes: int | None = None) -> None:
        super().__init__(ignore_label, max_bytes)
        self._pos_label = as_label(pos_label, "pos_label")
        if self._ignore_label == positive_label(pos_label):
            raise ValueError(f"ignore_label is {ignore_label!r}, the positive label, so no positive would be counted.")
        self._seen: list[Any] = []

    def update(self, y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None = None) -> None:
        """Add a batch. It is copied, so its buffers can be reused, and one that is refused changes nothing.

        Parameters
        ----------
        y_true, y_score : array-like
            Labels and finite scores, of any one shape. Tensors may require grad and be on any device.
        sample_weight : array-like, optional
            Weights of that shape. Rows of a batch without them weigh 1.

        Examples
        --------
        >>> import fastroc
        >>> accumulator = fastroc.Accumulator()
        >>> accumulator.update([1, 0], [2.5, -1.0], sample_weight=[3, 1])
        >>> accumulator.compute().positives
        3.0
        """
        if _device.suits(y_score) and (counted := self._count_on_device(y_true, y_score, sample_weight)):
            with self._lock:
                seen = self._seen_with([0] * bool(counted.negatives) + [1] * bool(counted.positives))
                self._include(ThresholdCounts(*counted, positive_label(self._pos_label)))
                self._seen = seen
            return
        batch, classes = binary_batch(y_true, y_score, sample_weight, self._pos_label, self._ignore_label)
        with self._lock:
            seen = self._seen_with(classes)
            self._buffer(batch)
            self._seen = seen

    def compute(self) -> ThresholdCounts:
        """Return the counts of all rows so far. Updating may go on, and does not change them.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.Accumulator().compute()
        <ThresholdCounts: 0 thresholds, 0 positives, 0 negatives>
        """
        return self._computed()

    def reset(self) -> None:
        """Forget all rows, and keep the settings.

        Examples
        --------
        >>> import fastroc
        >>> accumulator = fastroc.Accumulator()
        >>> accumulator.update([1, 0], [0.9, 0.6])
        >>> accumulator.reset()
        >>> accumulator.compute().positives
        0
        """
        with self._lock:
            self._clear()
            self._seen = []

    def _count_on_device(self, *columns: Any) -> Table | None:
        given = [column for column in columns if column is not None]
        if self._pos_label not in (None, 1) or not all(map(is_tensor, given)):
            return None
        for column, name in zip(given[1:], ("y_score", "sample_weight"), strict=False):
            check_alike(given[0], column, name)
        flat = [column.detach().to(columns[1].device).reshape(-1) for column in given]
        if self._ignore_label is not None and not isinstance(self._ignore_label, str):
            kept = flat[0].double() != self._ignore_label  # In its own dtype, a uint8 label 255 would equal -1.
            flat = [column[kept] for column in flat]
        rows = _device.order(flat[0], flat[1], flat[2] if flat[2:] else None) if len(flat[0]) else None
        return rows.table() if rows else None

    def _seen_with(self, classes: list[Any]) -> list[Any]:
        """The default labels seen so far. 0 in one batch and -1 in another would be refused by one call, too."""
        if self._pos_label is not None or classes == self._seen:
            return self._seen
        seen = sorted({*self._seen, *classes})
        check_default_classes(seen)
        return seen

    def _count(self, batch: Batch) -> ThresholdCounts:
        return ThresholdCounts(*order_checked(*batch).table(), positive_label(self._pos_label))

    def _nothing(self) -> ThresholdCounts:
        return ThresholdCounts(*EMPTY, positive_label(self._pos_label))

    def _capped(self, counts: ThresholdCounts, most_rows: int) -> ThresholdCounts:
        return counts._within(most_rows)

    def _agree_with(self, other: Self) -> None:
        check_same_pos_label(positive_label(self._pos_label), positive_label(other._pos_label))
        self._seen = self._seen_with(other._seen)

    def _state(self) -> tuple[Settings, list[Table]]:
        with self._lock:
            counts, tables = self._computed()._state()
            options = {"pos_label": self._pos_label, "ignore_label": self._ignore_label, "max_bytes": self._max_bytes}
            return {"options": options, "labels_seen": self._seen, "counts": counts}, tables

    @classmethod
    def _from_state(cls, settings: Settings, tables: list[Table]) -> Self:
        accumulator = cls(**settings["options"])
        accumulator._include(ThresholdCounts._from_state(settings["counts"], tables))
        accumulator._seen = settings["labels_seen"]
        return accumulator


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
        marks, scores = _segments.transposed(batch.marks), _segments.transposed(batch.scores)
        kept = marks != IGNORED if marks.max() == IGNORED else None
        tables = _segments.of_rows(marks == 1, scores, batch.weights, kept).tables()
        return ClassCounts(ThresholdCounts(*table, label) for table, label in zip(tables, self._names(), strict=True))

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
        if counts:
            accumulator._classes = np.array(list(counts))
            accumulator._include(counts)
        return accumulator
