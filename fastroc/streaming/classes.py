"""The accumulator of multiclass and multilabel batches."""

from __future__ import annotations

import copy
import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.classes import ClassRows, check_class_options, class_batch
from .._inputs.labels import check_same_classes
from .._inputs.matrices import as_classes
from .._inputs.probabilities import doubt_about_small_batches, softmax
from .._inputs.scores import common_scales, scales_of
from .._sorting import columns
from .._storage.settings import StoredSettings
from .._tables.lazy import LazyCounts, UnsortedRows
from .._tables.table import Table
from .._types import Array, Label
from .._warnings import warn
from ..multiclass import ClassCounts, warn_if_labels_may_start_at_one
from .base import MIN_BYTES_PER_TABLE, BaseAccumulator


class ClassAccumulator(BaseAccumulator[ClassRows]):
    """Collect multiclass or multilabel batches.

    It can be added, pickled, saved and loaded as an `Accumulator` can.

    Parameters
    ----------
    labels : array-like, optional
        The class of each column. By default the first batch decides, as it would in
        `class_counts`. A batch may lack a class, so pass this unless labels are column numbers.
    ignore_label : int, float or str, optional
        Rows with this label are dropped. In a multilabel matrix, single entries are. NaN also
        matches nulls.
    max_bytes : int, optional
        As in `Accumulator`. The classes share it equally, and each needs at least 1024 bytes.
    class_axis : int, optional
        The axis of `y_score` that holds the classes. By default it is the last, with a warning if
        another axis could be meant.
    from_logits : bool, optional
        As in `class_counts`: True applies a softmax, which the logits of exclusive classes need.

    Examples
    --------
    >>> import fastroc
    >>> accumulator = fastroc.ClassAccumulator(from_logits=True)
    >>> accumulator.update([0, 1], [[2.0, 0.1, -1.0], [0.3, 1.2, 0.0]])
    >>> accumulator.update([2], [[-0.5, 0.2, 0.9]])
    >>> accumulator.compute().roc_auc()
    1.0
    """

    def __init__(
        self,
        labels: ArrayLike | None = None,
        ignore_label: Label | None = None,
        max_bytes: int | None = None,
        *,
        class_axis: int | None = None,
        from_logits: bool | None = None,
    ) -> None:
        super().__init__(ignore_label, max_bytes)
        check_class_options(class_axis, from_logits)
        self._class_axis = None if class_axis is None else int(class_axis)
        self._from_logits = None if from_logits is None else bool(from_logits)

        # `_labels` are the classes that the user named. `_classes` are the same, or else those
        # that the first batch showed.
        self._labels: Array | None = None
        if labels is not None:
            self._labels = as_classes(labels).copy()
            self._check_cap(self._labels)
        self._classes = self._labels

        # The kinds of warning that were given. Copies share this set, and `reset` keeps it, so
        # that each kind is given once.
        self._warned: set[str] = set()

    def update(
        self, y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> None:
        """Add a batch. If it is refused, or memory runs out, the accumulator is as it was before.

        After Ctrl-C the batch has counted whole or not at all, and the totals of `compute` say
        which. The batch is copied, so the caller may reuse its arrays.

        Parameters
        ----------
        y_true : array-like of shape (...) or (..., classes)
            A label for each sample, or 0 and 1 for each class.
        y_score : array-like of shape (..., classes)
            Finite scores, with the classes on `class_axis`.
        sample_weight : array-like of shape (...) or (..., classes), optional
            A weight for each sample, or for each sample and class.

        Examples
        --------
        >>> import fastroc
        >>> accumulator = fastroc.ClassAccumulator(labels=["cat", "dog"])
        >>> accumulator.update(["dog"], [[0.2, 0.8]])
        >>> accumulator.compute()["dog"].positives
        1
        """
        with self._lock:
            rows = class_batch(
                y_true,
                y_score,
                sample_weight,
                self._classes,
                ignore_label=self._ignore_label,
                class_axis=self._class_axis,
                from_logits=self._from_logits,
                warned=self._warned,
            )
            if rows is None:
                return
            self._check_cap(rows.classes)
            scales = common_scales(self._scales, scales_of(y_score))

            # The arrays may be views of the caller's. Logits wait as they are, and get their
            # softmax when they are counted: its float64 results would take twice the memory.
            batch = ClassRows(
                rows.classes, rows.labels.copy(), rows.scores.copy(), copy.copy(rows.weights)
            )
            self._contents = self._with_batch(self._contents, batch)
            self._classes = rows.classes
            self._scales = scales

    def compute(self) -> ClassCounts:
        """Return the counts of all rows so far. Updating may go on, and does not change them.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.ClassAccumulator(labels=["cat", "dog"]).compute()
        <ClassCounts: 2 classes, {'cat', 'dog'}>
        """
        counts = self._all_counts()
        self._warn_if_label_zero_is_missing(counts)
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

    def _check_cap(self, classes: Array) -> None:
        needed = MIN_BYTES_PER_TABLE * len(classes)
        if self._max_bytes is not None and self._max_bytes < needed:
            raise ValueError(
                f"max_bytes is {self._max_bytes}, but {len(classes)} classes need at least "
                f"{needed}."
            )

    def _class_list(self) -> list[Label]:
        if self._classes is None:
            return []
        return self._classes.tolist()

    # ---- Warnings that no single batch has enough rows for.

    def _warn_if_label_zero_is_missing(self, counts: ClassCounts) -> None:
        """Warn if labels that were taken for column numbers may be numbered from 1."""
        if self._labels is not None or self._ignore_label == 0 or "start" in self._warned:
            return
        positives = counts.positives.sum()
        if not positives:
            return
        # With one label for each row, the positives of all classes add up to the rows.
        is_multiclass = math.isclose(positives, counts.positives[0] + counts.negatives[0])
        if is_multiclass and warn_if_labels_may_start_at_one(counts):
            self._warned.add("start")

    def _warn_if_scores_may_be_logits(self, rows: ClassRows, first_batch_rows: int) -> None:
        """Warn if joined batches turn out to have one-hot labels, but not probabilities."""
        if self._from_logits is not None or "logits" in self._warned:
            return
        message = doubt_about_small_batches(rows.labels, rows.scores, first_batch_rows)
        if message:
            warn(message, UserWarning)
            self._warned.add("logits")

    # ---- Counting.

    def _as_counted(self, scores: Array) -> Array:
        if not self._from_logits:
            return scores
        if scores.dtype == np.float64:
            return softmax(scores, out=scores)
        return softmax(scores)

    def _count(self, batches: list[ClassRows]) -> LazyCounts:
        rows = columns.joined(batches)
        self._warn_if_scores_may_be_logits(rows, len(batches[0].scores))
        if self._from_logits and len(batches) == 1:
            # Joining made no copy, and other accumulators may share the batch.
            rows = rows._replace(scores=rows.scores.astype(np.float64))
        rows = rows._replace(scores=self._as_counted(rows.scores))

        # Boolean weights only mark the entries that are not ignored.
        if rows.weights is None:
            n_counted = len(rows.scores)
        elif rows.weights.dtype == bool:
            n_counted = np.count_nonzero(rows.weights, axis=0)
        else:
            return LazyCounts.of(columns.tables(rows))

        # Put off the tables, since areas can be computed without them. Validation leaves no
        # ignored entry positive.
        positives = columns.positives(rows._replace(weights=None))
        unsorted = UnsortedRows(
            tables=lambda: columns.tables(rows),
            areas=lambda area: columns.areas(rows, area),
            positives=positives,
            negatives=n_counted - positives,
        )
        return LazyCounts.of_rows(unsorted, rows.scores.dtype)

    def _all_counts(self) -> ClassCounts:
        with self._lock:
            counts = self._count_all()
            classes = self._class_list()
        if not counts.weight:
            counts = LazyCounts.empty(len(classes))
        return ClassCounts._of_lazy(classes, counts)

    # ---- Adding and storing.

    def _is_softmax_decided(self) -> bool:
        """Return whether `from_logits` was given, or rows were added without a softmax."""
        return self._from_logits is not None or self._contents.weight > 0

    def _merge_settings(self, other: Self) -> None:
        if self._classes is not None and other._classes is not None:
            check_same_classes(self._class_list(), other._class_list())
        both_decided = self._is_softmax_decided() and other._is_softmax_decided()
        if both_decided and bool(self._from_logits) != bool(other._from_logits):
            raise ValueError(
                f"One side has from_logits={self._from_logits} and the other "
                f"{other._from_logits}, so they cannot be added. Give both the same."
            )

        if self._from_logits is None:
            self._from_logits = other._from_logits
        if self._class_axis is None:
            self._class_axis = other._class_axis
        if self._labels is None:
            self._labels = other._labels
        if self._classes is None:
            self._classes = other._classes
        if self._classes is not None:
            self._check_cap(self._classes)
        # Go on sharing the set with this side's copies, unless the other side adds to it.
        if not other._warned <= self._warned:
            self._warned = self._warned | other._warned

    def _state(self) -> tuple[StoredSettings, list[Table]]:
        with self._lock:
            counts_settings, tables = self._all_counts()._state()
            options = {
                "labels": None if self._labels is None else self._labels.tolist(),
                "ignore_label": self._ignore_label,
                "max_bytes": self._max_bytes,
                "class_axis": self._class_axis,
                "from_logits": self._from_logits,
            }
            return {"options": options, "counts": counts_settings}, tables

    @classmethod
    def _from_state(cls, settings: StoredSettings, tables: list[Table]) -> Self:
        accumulator = cls(**settings["options"])
        counts = ClassCounts._from_state(settings["counts"], tables)
        classes = list(counts)
        if accumulator._labels is not None:
            check_same_classes(accumulator._class_list(), classes)
        if not classes:
            return accumulator

        accumulator._classes = as_classes(classes)
        accumulator._check_cap(accumulator._classes)
        accumulator._contents = accumulator._with_counts(accumulator._contents, counts._lazy_counts)
        return accumulator
