"""The accumulator of multiclass and multilabel batches."""

import copy
import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.classes import ClassRows, check_class_options, class_batch
from .._inputs.labels import check_same_classes
from .._inputs.matrices import as_classes
from .._inputs.probabilities import doubt_about_small_batches
from .._problems import columns
from .._tables.storage import Settings
from .._tables.table import Table
from .._tables.tally import Tally, Uncounted
from .._types import Array, Label
from .._warnings import warn
from ..multiclass import ClassCounts, warn_if_labels_may_start_at_one
from .buffering import LEAST_BYTES, Buffered


class ClassAccumulator(Buffered[ClassRows]):
    """Collect multiclass or multilabel batches. It merges, pickles, saves and loads as `Accumulator` does.

    Parameters
    ----------
    labels : array-like, optional
        The class of each column. By default the first batch decides, as `class_counts` would. So name them unless
        labels are column numbers.
    ignore_label : int, float or str, optional
        Rows with this label are dropped. In a multilabel matrix, single entries are. NaN also matches nulls.
    max_bytes : int, optional
        As in `Accumulator`. The classes share it equally, and each needs at least 1024 bytes.
    class_axis : int, optional
        The axis of `y_score` that holds the classes. By default the last, with a warning if another could be.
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
        self._labels = None if labels is None else self._affordable(as_classes(labels).copy())
        self._classes = self._labels
        self._warned: set[str] = set()  # Shared with copies, and kept over a reset: each warning is given once.

    def update(self, y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None = None) -> None:
        """Add a batch. It is copied, and one that is refused changes nothing.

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
            if rows:
                classes = self._affordable(rows.classes)
                own = ClassRows(classes, rows.labels.copy(), rows.scores.copy(), copy.copy(rows.weights))
                (self._pile, self._tally), self._classes = self._with(own), classes

    def compute(self) -> ClassCounts:
        """Return the counts of all rows so far. Updating may go on, and does not change them.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.ClassAccumulator(labels=["cat", "dog"]).compute()
        <ClassCounts: 2 classes, {'cat', 'dog'}>
        """
        counts = self._computed()
        if self._labels is None and "start" not in self._warned and (positives := counts.positives.sum()):
            # Positives that add up to the rows mean one label a row. One batch could not tell that 0 never occurs.
            is_exclusive = math.isclose(positives, counts.positives[0] + counts.negatives[0])
            if is_exclusive and self._ignore_label != 0 and warn_if_labels_may_start_at_one(counts):
                self._warned.add("start")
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

    def _names(self) -> list[Label]:
        return [] if self._classes is None else self._classes.tolist()

    def _count(self, batches: list[ClassRows]) -> Tally:
        rows = columns.joined(batches)
        is_open = self._from_logits is None and "logits" not in self._warned
        if is_open and (doubt := doubt_about_small_batches(rows.labels, rows.scores, len(batches[0].scores))):
            self._warned.add("logits")
            warn(doubt, UserWarning)
        if rows.weights is not None and rows.weights.dtype != bool:
            return Tally.of(columns.tables(rows))
        positives = columns.positives(rows._replace(weights=None))  # The gate leaves no ignored entry positive.
        counted = len(rows.scores) if rows.weights is None else np.count_nonzero(rows.weights, axis=0)
        uncounted = Uncounted(
            lambda: columns.tables(rows), lambda area: columns.areas(rows, area), positives, counted - positives
        )
        return Tally.of_rows(uncounted, rows.scores.dtype)

    def _computed(self) -> ClassCounts:
        with self._lock:
            tally, names = self._counted(), self._names()
        return ClassCounts._of_tally(names, tally if tally.weight else Tally.empty(len(names)))

    def _has_a_scale(self) -> bool:
        """Whether it is settled that its scores do, or do not, go through a softmax."""
        return self._from_logits is not None or bool(self._pile.weight or self._tally.weight)

    def _agree_with(self, other: Self) -> None:
        if self._classes is not None and other._classes is not None:
            check_same_classes(self._names(), other._names())
        stated = {bool(each._from_logits) for each in (self, other) if each._has_a_scale()}
        if len(stated) > 1:
            raise ValueError(
                f"One side has from_logits={self._from_logits} and the other {other._from_logits}, so they cannot be "
                "added. Give both the same."
            )
        self._from_logits = other._from_logits if self._from_logits is None else self._from_logits
        self._class_axis = other._class_axis if self._class_axis is None else self._class_axis
        self._warned = self._warned if other._warned <= self._warned else self._warned | other._warned
        classes = other._classes if self._classes is None else self._classes
        self._classes = None if classes is None else self._affordable(classes)
        self._labels = other._labels if self._labels is None else self._labels

    def _state(self) -> tuple[Settings, list[Table]]:
        with self._lock:
            counts, tables = self._computed()._state()
            labels = None if self._labels is None else self._labels.tolist()
            options = {"labels": labels, "ignore_label": self._ignore_label, "max_bytes": self._max_bytes}
            # These are left out unless they are set, so that a release that lacks them reads all other files.
            newer = {"class_axis": self._class_axis, "from_logits": self._from_logits}
            options |= {name: value for name, value in newer.items() if value is not None}
            return {"options": options, "counts": counts}, tables

    @classmethod
    def _from_state(cls, settings: Settings, tables: list[Table]) -> Self:
        accumulator, counts = cls(**settings["options"]), ClassCounts._from_state(settings["counts"], tables)
        if accumulator._labels is not None:
            check_same_classes(accumulator._names(), list(counts))
        if counts:
            accumulator._classes = accumulator._affordable(as_classes(list(counts)))
            accumulator._include(counts._tally)
        return accumulator
