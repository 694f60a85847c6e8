"""The accumulator of multiclass and multilabel batches."""

from __future__ import annotations

import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .. import _tuning
from .._inputs.categories import common_scales
from .._inputs.classes import ClassOptions, ClassRows, as_class_options, class_batch
from .._inputs.clues import NO_CLUES, Clues
from .._inputs.labels import check_same_classes
from .._inputs.matrices import as_classes
from .._inputs.probabilities import softmax
from .._sorting import columns
from .._storage.settings import StoredSettings
from .._tables.lazy import LazyCounts, UnsortedRows
from .._tables.table import Table
from .._types import Array, Label
from ..multiclass import ClassCounts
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
        The axis of `y_score` that holds the classes. It may be left out if, in the first batch of
        three or more axes, only the last axis can.
    from_logits : bool, optional
        As in `class_counts`: True applies a softmax, which the logits of exclusive classes need.

    See Also
    --------
    Accumulator : The same for one column of scores.
    class_counts : The same for rows that are all at hand.

    Examples
    --------
    >>> import fastroc
    >>> accumulator = fastroc.ClassAccumulator(from_logits=True)
    >>> accumulator.update([0, 1], [[2.0, 0.1, -1.0], [0.3, 1.2, 0.0]])
    >>> accumulator.update([2], [[-0.5, 0.2, 0.9]])
    >>> accumulator.compute().roc_auc()
    1.0
    """

    # What the batches so far have shown, for the checks that need all the rows.
    _clues: Clues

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
        options = as_class_options(labels, class_axis, from_logits)
        self._class_axis = options.class_axis
        self._from_logits = options.from_logits

        # `_labels` are the classes that the user named. `_classes` are the same, or else those
        # that the first batch showed.
        self._labels: Array | None = None
        if options.classes is not None:
            self._labels = options.classes.copy()
            self._check_cap(self._labels)
        self._classes = self._labels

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
        arguments = self._read_batch(y_true, y_score, sample_weight)
        with self._lock:
            options = ClassOptions(self._classes, self._class_axis, self._from_logits)
            rows = class_batch(arguments, options, self._clues)
            if rows is None:
                return
            self._check_cap(rows.classes)
            scales = common_scales(self._scales, arguments.scores[0].scales)

            # The arrays may be views of the caller's. Logits wait as they are, and get their
            # softmax when they are counted: its float64 results would take twice the memory.
            batch = ClassRows(
                rows.classes,
                rows.labels.copy(),
                rows.scores.copy(),
                copy.copy(rows.weights),
                rows.is_counted,
            )
            self._contents = self._with_batch(self._contents, batch)
            self._classes = rows.classes
            self._scales = scales
            self._clues = rows.clues

    def compute(self) -> ClassCounts:
        """Return the counts of all rows so far. Updating may go on, and does not change them.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.ClassAccumulator(labels=["cat", "dog"]).compute()
        <ClassCounts: 2 classes, {'cat', 'dog'}>
        """
        with self._lock:
            self._clues.check()
            return self._all_counts()._with_scales(self._scales)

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

    def _clear(self) -> None:
        super()._clear()
        self._clues = NO_CLUES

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

    # ---- Counting.

    def _as_counted(self, scores: Array) -> Array:
        if not self._from_logits:
            return scores
        if scores.dtype == np.float64:
            return softmax(scores, out=scores)
        # Few classes are sorted a column at a time, where the wide shortcut reads many by rows.
        is_narrow = scores.shape[1] < _tuning.WIDE_COLUMNS
        return softmax(scores, out=np.empty(scores.shape, order="F" if is_narrow else "C"))

    def _count(self, batches: list[ClassRows]) -> LazyCounts:
        rows = columns.joined(batches)
        if self._from_logits and len(batches) == 1:
            # Joining made no copy, and other accumulators may share the batch.
            rows = rows._replace(scores=rows.scores.astype(np.float64))
        rows = rows._replace(scores=self._as_counted(rows.scores))

        if rows.weights is not None:
            return LazyCounts.of(columns.tables(rows))
        n_counted = len(rows.scores)
        if rows.is_counted is not None:
            n_counted = np.count_nonzero(rows.is_counted, axis=0)

        # Put off the tables, since areas can be computed without them. Validation leaves no
        # ignored entry positive.
        positives = columns.positives(rows)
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
            clues = self._clues
        if not counts.weight:
            counts = LazyCounts.empty(len(classes))
        return ClassCounts._of_lazy(classes, counts, clues)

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
        self._clues = self._clues.plus(other._clues)
        if self._from_logits is not None:
            self._clues = self._clues._replace(add_up_to_one=True)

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

        accumulator._clues = counts._clues
        accumulator._classes = as_classes(classes)
        accumulator._check_cap(accumulator._classes)
        accumulator._contents = accumulator._with_counts(accumulator._contents, counts._lazy_counts)
        return accumulator
