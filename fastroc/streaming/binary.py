"""The accumulator of binary batches.

A row passes through up to three places, and is in exactly one of them at a time.

1. The *buffer* takes *plain* batches: NumPy arrays or CPU tensors with float scores and labels of 0
   and 1. See `append_buffer`. It is *flushed* into the next place when it declines a batch, or when
   the rows are read.
2. The *pending* batches have been checked and copied, but not sorted. Other batches start here.
3. The *counts* have a row for each distinct score. `base` decides when pending rows join them.
   Rows that were counted on a GPU or in the buffer's histogram come straight here.
"""

from __future__ import annotations

import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .. import _tuning
from .._inputs import tensors
from .._inputs.categories import common_scales
from .._inputs.labels import as_label, check_same_pos_label, positive_label
from .._inputs.padding import check_positives_count
from .._inputs.positives import check_labels_so_far, check_pos_label, telling_labels
from .._inputs.rows import checked_rows
from .._sorting import engines
from .._sorting.rows import InvalidValues, Rows
from .._storage.settings import StoredSettings
from .._tables.lazy import LazyCounts, UnsortedRows
from .._tables.merging import join_scores
from .._tables.table import Table
from .._types import Count, Label
from ..counts import ThresholdCounts
from .append_buffer import AppendBuffer, suits_a_buffer
from .base import BaseAccumulator, Contents


class Accumulator(BaseAccumulator[Rows]):
    """Collect binary labels and scores batch by batch.

    Any batching gives the counts of one call on all the rows, bit for bit if there are no weights.
    `a + b` and `sum(parts)` merge accumulators in any order, under the smallest of their caps.
    An accumulator can be pickled, or stored with `save` and `load`.

    Parameters
    ----------
    pos_label : int, float, bool or str, optional
        As in `threshold_counts`.
    ignore_label : int, float or str, optional
        Rows with this label are padding, and are dropped whatever their score. NaN also matches
        nulls.
    max_bytes : int, optional
        A cap, of 1024 or more, on the state that is kept between calls. Past `max_bytes / 32`
        distinct scores, neighbouring scores are merged as far as needed. A figure that this leaves
        in doubt by over 1% raises ValueError. See `ThresholdCounts.is_exact`.

    See Also
    --------
    ClassAccumulator : The same for several classes.
    integrations.torch.merge_across_ranks : Adds up the accumulators of a distributed run.

    Examples
    --------
    >>> import fastroc
    >>> accumulator = fastroc.Accumulator(ignore_label=-100)
    >>> accumulator.update([1, 0], [0.9, 0.6])
    >>> accumulator.update([[1, 0, -100]], [[0.3, 0.1, 0.0]])
    >>> accumulator.compute().roc_auc()
    0.75
    """

    # The latest rows, if they came in plain batches. They are not part of `_contents` yet.
    _buffer: AppendBuffer | None
    # The `telling_labels` of the rows in `_contents`, to refuse a mix such as -1, 0 and 1.
    _labels_seen: list[Label]

    def __init__(
        self,
        pos_label: Label | None = None,
        ignore_label: Label | None = None,
        max_bytes: int | None = None,
    ) -> None:
        super().__init__(ignore_label, max_bytes)
        self._pos_label = as_label(pos_label, "pos_label")
        check_positives_count(self._ignore_label, self._pos_label)

    def update(
        self, y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> None:
        """Add a batch. If it is refused, or memory runs out, the accumulator is as it was before.

        After Ctrl-C the batch has counted whole or not at all, and the totals of `compute` say
        which. The batch is copied, so the caller may reuse its arrays.

        Parameters
        ----------
        y_true, y_score : array-like
            Labels and finite scores, of any one shape. Tensors may require grad, and may be on any
            device.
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
        with self._lock:
            # Most batches are like the one before, and fit in the buffer.
            if self._buffer is not None and self._buffer.append(y_true, y_score, sample_weight):
                return

            # There is no buffer, or it declined. Flush it, and plan a larger one.
            wanted_rows = 0
            if self._buffer is not None:
                wanted_rows = _tuning.BUFFER_GROWTH * self._buffer.n_rows
                self._flush_buffer()

            # Two fast paths take labels of 0 and 1. Each declines whatever it cannot handle.
            if self._pos_label in (None, 1):
                if self._try_counting_on_device(y_true, y_score, sample_weight):
                    return
                if self._try_new_buffer(y_true, y_score, sample_weight, wanted_rows):
                    return

            # Full validation accepts any other batch, or says what is wrong with it.
            self._validate_and_add(y_true, y_score, sample_weight)

    def compute(self) -> ThresholdCounts:
        """Return the counts of all rows so far. Updating may go on, and does not change them.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.Accumulator().compute()
        <ThresholdCounts: 0 thresholds, 0 positives, 0 negatives>
        """
        with self._lock:
            counts = self._all_counts()._with_scales(self._scales)
            labels_seen = self._labels_seen

        if self._pos_label is not None and not counts.positives:
            check_pos_label(self._pos_label, labels_seen)
        return counts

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

    def _clear(self) -> None:
        super()._clear()
        self._buffer = None
        self._labels_seen = []

    # ---- The steps of `update`. Each does all that can fail before it stores anything.

    def _try_counting_on_device(
        self, y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None
    ) -> bool:
        """Count a large batch on its GPU, and return True. Return False for any other batch."""
        if not tensors.stays_on_device(y_score):
            return False
        try:
            rows = tensors.on_device(y_true, y_score, sample_weight, self._ignore_label, "batch")
            if rows is None:
                return False
            table = engines.table(Rows(*rows))
        except InvalidValues:
            return False
        except tensors.memory_errors():
            return False
        self._add_table(table)
        return True

    def _try_new_buffer(
        self,
        y_true: ArrayLike,
        y_score: ArrayLike,
        sample_weight: ArrayLike | None,
        wanted_rows: int,
    ) -> bool:
        """Start a buffer with a plain batch, and return True. Return False for any other batch."""
        # After a label of -1, a label of 0 is an error, which the buffer would not notice.
        if -1 in self._labels_seen or not suits_a_buffer(y_true, y_score, self._ignore_label):
            return False

        free_bytes = self._pending_limit(self._contents) - self._contents.pending.nbytes
        is_weighted = sample_weight is not None
        buffer = AppendBuffer(
            y_true, y_score, is_weighted, self._ignore_label, wanted_rows, free_bytes
        )
        if not buffer.append(y_true, y_score, sample_weight):
            return False

        if buffer.nbytes <= free_bytes:
            self._buffer = buffer
        else:
            # This one batch takes the pending rows over their limit.
            self._add_buffer(buffer)
        return True

    def _validate_and_add(
        self, y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None
    ) -> None:
        arguments = self._read_batch(y_true, y_score, sample_weight)
        batch = checked_rows(arguments, self._pos_label, batch=True)
        scales = common_scales(self._scales, arguments.scores[0].scales)
        # The scores and any weights may be views of the caller's arrays.
        rows = Rows(batch.positive, batch.scores[0].copy(), copy.copy(batch.weights))
        self._add_rows(rows, batch.classes)
        self._scales = scales

    def _flush_buffer(self) -> None:
        if self._buffer is not None:
            self._add_buffer(self._buffer)

    def _add_buffer(self, buffer: AppendBuffer) -> None:
        if buffer.has_histogram:
            self._add_table(buffer.table())
        else:
            rows = buffer.close()
            positives = int(np.count_nonzero(rows.labels))
            self._add_rows(rows, _labels_present(positives, len(rows.labels) - positives))

    def _add_rows(self, rows: Rows, labels: list[Label]) -> None:
        """Add checked rows, whose distinct labels were `labels`."""
        labels_seen = self._labels_seen_with(labels)
        self._store(self._with_batch(self._contents, rows), labels_seen)

    def _add_table(self, table: Table) -> None:
        """Add the counts of rows whose labels were 0 and 1."""
        labels_seen = self._labels_seen_with(_labels_present(table.positives, table.negatives))
        counts = LazyCounts.of(table.as_tables())
        self._store(self._with_counts(self._contents, counts), labels_seen)

    def _store(self, contents: Contents[Rows], labels_seen: list[Label]) -> None:
        """Adopt new contents, which include the rows of any buffer."""
        # There is no call between these lines, so neither an error nor Ctrl-C can come between.
        self._contents = contents
        self._labels_seen = labels_seen
        self._buffer = None

    def _labels_seen_with(self, labels: list[Label]) -> list[Label]:
        """Return the labels seen so far and these, or raise if one call would refuse the mix."""
        if labels == self._labels_seen:
            return self._labels_seen
        all_labels = telling_labels([*self._labels_seen, *labels], self._pos_label)
        check_labels_so_far(all_labels, self._pos_label)
        return all_labels

    # ---- Counting.

    def _count(self, batches: list[Rows]) -> LazyCounts:
        rows = _joined(batches)
        if rows.weights is not None:
            return LazyCounts.of(engines.table(rows).as_tables())

        # Put off the table, since an area can be computed without it.
        positives = np.array([np.count_nonzero(rows.labels)], np.int64)
        unsorted = UnsortedRows(
            tables=lambda: engines.table(rows).as_tables(),
            areas=lambda area: np.array([engines.area(rows, area)]),
            positives=positives,
            negatives=len(rows.labels) - positives,
        )
        return LazyCounts.of_rows(unsorted, rows.scores.dtype)

    def _all_counts(self) -> ThresholdCounts:
        return ThresholdCounts._of_lazy(self._count_all(), positive_label(self._pos_label))

    # ---- Adding and storing.

    def _merge_settings(self, other: Self) -> None:
        check_same_pos_label(positive_label(self._pos_label), positive_label(other._pos_label))
        if self._pos_label is None:
            self._pos_label = other._pos_label
        self._labels_seen = self._labels_seen_with(other._labels_seen)

    def _empty_copy_for(self, loaded: Self) -> Self:
        empty = super()._empty_copy_for(loaded)
        # In a sum, no pos_label means 1. Here it means whatever the checkpoint has.
        if self._pos_label is None:
            empty._pos_label = loaded._pos_label
        return empty

    def _state(self) -> tuple[StoredSettings, list[Table]]:
        with self._lock:
            counts_settings, tables = self._all_counts()._state()
            settings = {
                "options": {
                    "pos_label": self._pos_label,
                    "ignore_label": self._ignore_label,
                    "max_bytes": self._max_bytes,
                },
                "labels_seen": self._labels_seen,
                "counts": counts_settings,
            }
            return settings, tables

    @classmethod
    def _from_state(cls, settings: StoredSettings, tables: list[Table]) -> Self:
        accumulator = cls(**settings["options"])

        counts = ThresholdCounts._from_state(settings["counts"], tables)
        check_same_pos_label(positive_label(accumulator._pos_label), counts.pos_label)
        accumulator._contents = accumulator._with_counts(accumulator._contents, counts._lazy_counts)

        labels_seen = settings["labels_seen"]
        if not isinstance(labels_seen, list) or not all(map(_is_label, labels_seen)):
            raise ValueError(f"labels_seen is {labels_seen!r}.")
        accumulator._labels_seen = telling_labels(labels_seen, accumulator._pos_label)
        if accumulator._pos_label is None:
            check_labels_so_far(accumulator._labels_seen, None)
        return accumulator


def _is_label(value: object) -> bool:
    is_nan = value != value
    return isinstance(value, Label) and not is_nan


def _labels_present(positives: Count, negatives: Count) -> list[Label]:
    """Return those of the labels 0 and 1 that have any rows."""
    labels: list[Label] = []
    if negatives:
        labels.append(0)
    if positives:
        labels.append(1)
    return labels


def _joined(batches: list[Rows]) -> Rows:
    """Concatenate batches. If any has weights, the rows of the others weigh 1."""
    if len(batches) == 1:
        return batches[0]
    labels = np.concatenate([batch.labels for batch in batches])
    scores = join_scores([batch.scores for batch in batches])
    if all(batch.weights is None for batch in batches):
        return Rows(labels, scores)

    weights = []
    for batch in batches:
        if batch.weights is None:
            weights.append(np.ones(len(batch.labels)))
        else:
            weights.append(batch.weights)
    return Rows(labels, scores, np.concatenate(weights))
