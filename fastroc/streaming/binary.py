"""The accumulator of binary batches."""

import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .. import _engines, _tuning
from .._engines.rows import Rows, Unclean
from .._inputs.labels import as_label, check_default_classes, check_same_pos_label, describe, positive_label
from .._inputs.padding import check_positives_count
from .._inputs.rows import CheckedRows, checked_rows
from .._kernels.switch import either
from .._problems import binary
from .._tables.merging import join_scores
from .._tables.storage import Settings
from .._tables.table import Table
from .._tables.tally import Tally, Uncounted
from .._types import Count, Label
from .._warnings import warn
from ..counts import ThresholdCounts
from .buffering import Buffered
from .trays import Tray, as_padding, size_of, tray_for

_LABELS_KEPT = 7  # One more than a message shows.


class Accumulator(Buffered[Rows]):
    """Collect binary labels and scores batch by batch.

    Any batching and any order of merging give the same counts, bit for bit without weights. `a + b` and
    `sum(parts)` merge accumulators, under the smaller of their caps. They can be pickled, and `save` and `load`.

    Parameters
    ----------
    pos_label : int, float, bool or str, optional
        As in `threshold_counts`.
    ignore_label : int, float or str, optional
        Rows with this label are padding, and are dropped whatever their score. NaN also matches nulls.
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

    _tray: Tray | None
    _seen: list[Label]

    def __init__(
        self, pos_label: Label | None = None, ignore_label: Label | None = None, max_bytes: int | None = None
    ) -> None:
        super().__init__(ignore_label, max_bytes)
        self._pos_label = as_label(pos_label, "pos_label")
        check_positives_count(self._ignore_label, self._pos_label)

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
        with self._lock:
            if self._tray and self._tray.take(y_true, y_score, sample_weight):
                return
            tray_rows = _tuning.TRAY_GROWTH * self._tray.filled if self._tray else 0
            self._settle()
            if binary.stays_on_device(y_score) and self._update_on_device(y_true, y_score, sample_weight):
                return
            if isinstance(batch := self._admitted(y_true, y_score, sample_weight, tray_rows), Tray):
                self._tray = batch
                if batch.nbytes > self._most_waiting() - self._pile.nbytes:
                    self._settle()
            else:
                seen = self._seen_with(batch.classes)
                rows = Rows(batch.positive, batch.scores[0].copy(), copy.copy(batch.weights))
                (self._pile, self._tally), self._seen = self._with(rows), seen

    def compute(self) -> ThresholdCounts:
        """Return the counts of all rows so far. Updating may go on, and does not change them.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.Accumulator().compute()
        <ThresholdCounts: 0 thresholds, 0 positives, 0 negatives>
        """
        with self._lock:
            counts, seen = self._computed(), self._seen
        if self._pos_label is not None and seen and self._pos_label not in seen and not counts.positives:
            warn(
                f"pos_label is {self._pos_label!r}, which has not occurred: the labels so far are {describe(seen)}. "
                "If one of those is the positive class, pass it as pos_label.",
                UserWarning,
            )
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
        self._tray, self._seen = None, []

    def _update_on_device(self, y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None) -> bool:
        is_plain = self._pos_label in (None, 1)
        if not (rows := is_plain and binary.on_device(y_true, y_score, sample_weight, self._ignore_label, "batch")):
            return False
        try:
            counted = _engines.table(rows)
        except Unclean:
            return False
        seen = self._seen_with(_labels_of(*counted.totals))
        self._include(Tally.of(counted.alone()))
        self._seen = seen
        return True

    def _admitted(
        self, y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None, tray_rows: int
    ) -> Tray | CheckedRows:
        """The batch in a new tray if one takes it, and otherwise as the gate gives it."""

        def checked() -> Tray | CheckedRows:
            scores, ignored = {"y_score": y_score}, self._ignore_label
            return checked_rows(y_true, scores, sample_weight, self._pos_label, ignore_label=ignored, batch=True)

        kind, padding = tray_for(y_true, y_score), as_padding(self._ignore_label)
        if kind is None or padding is None or self._pos_label not in (None, 1) or -1 in self._seen:
            return checked()

        def in_tray() -> Tray | CheckedRows:
            room = self._most_waiting() - self._pile.nbytes
            tray = kind(y_true, y_score, sample_weight is not None, padding, tray_rows, room)
            return tray if tray.take(y_true, y_score, sample_weight) else checked()

        return either(in_tray, checked, size_of(y_score))

    def _settle(self) -> None:
        if not self._tray:
            return
        if counted := self._tray.table():
            state, (positives, negatives) = (self._pile, self._plus(Tally.of(counted.alone()))), counted.totals
        else:
            rows = self._tray.rows()
            positives = int(np.count_nonzero(rows.labels))
            state, negatives = self._with(rows), len(rows.labels) - positives
        seen = self._seen_with(_labels_of(positives, negatives))
        (self._pile, self._tally), self._seen, self._tray = state, seen, None

    def _seen_with(self, classes: list[Label]) -> list[Label]:
        """The labels seen so far. 0 in one batch and -1 in another would be refused by one call, too."""
        if classes == self._seen:
            return self._seen
        seen = sorted({*self._seen, *classes}, key=lambda each: (each != self._pos_label, isinstance(each, str), each))
        if self._pos_label is None:
            check_default_classes(seen)
        return seen[:_LABELS_KEPT]

    def _blank_for(self, loaded: Self) -> Self:
        blank = super()._blank_for(loaded)
        blank._pos_label = loaded._pos_label if self._pos_label is None else self._pos_label
        return blank

    def _count(self, batches: list[Rows]) -> Tally:
        rows = _joined(batches)
        if rows.weights is not None:
            return Tally.of(_engines.table(rows).alone())
        positives = np.array([np.count_nonzero(rows.labels)], np.int64)
        uncounted = Uncounted(
            lambda: _engines.table(rows).alone(),
            lambda area: np.array([_engines.area(rows, area)]),
            positives,
            len(rows.labels) - positives,
        )
        return Tally.of_rows(uncounted, rows.scores.dtype)

    def _computed(self) -> ThresholdCounts:
        return ThresholdCounts._of_tally(self._counted(), positive_label(self._pos_label))

    def _agree_with(self, other: Self) -> None:
        check_same_pos_label(positive_label(self._pos_label), positive_label(other._pos_label))
        self._pos_label = other._pos_label if self._pos_label is None else self._pos_label
        self._seen = self._seen_with(other._seen)

    def _state(self) -> tuple[Settings, list[Table]]:
        with self._lock:
            counts, tables = self._computed()._state()
            options = {"pos_label": self._pos_label, "ignore_label": self._ignore_label, "max_bytes": self._max_bytes}
            return {"options": options, "labels_seen": self._seen, "counts": counts}, tables

    @classmethod
    def _from_state(cls, settings: Settings, tables: list[Table]) -> Self:
        accumulator, counts = cls(**settings["options"]), ThresholdCounts._from_state(settings["counts"], tables)
        check_same_pos_label(positive_label(accumulator._pos_label), counts.pos_label)
        accumulator._include(counts._tally)
        seen = settings["labels_seen"]
        if not isinstance(seen, list) or not all(isinstance(each, Label) and each == each for each in seen):
            raise ValueError(f"labels_seen is {seen!r}.")
        accumulator._seen = accumulator._seen_with(seen)
        return accumulator


def _labels_of(positives: Count, negatives: Count) -> list[Label]:
    return [label for label, count in enumerate((negatives, positives)) if count]


def _joined(batches: list[Rows]) -> Rows:
    if len(batches) == 1:
        return batches[0]
    weights = None
    if any(batch.weights is not None for batch in batches):
        weights = np.concatenate([np.ones(len(labels)) if each is None else each for labels, _, each in batches])
    labels, scores, _ = zip(*batches, strict=True)
    return Rows(np.concatenate(labels), join_scores(list(scores)), weights)
