"""The accumulator of binary batches."""

from typing import Any, Self

from numpy.typing import ArrayLike

from .. import _engines
from .._engines.rows import Rows, Unclean
from .._inputs.arrays import is_tensor
from .._inputs.batches import Batch, binary_batch, check_alike
from .._inputs.labels import as_label, check_default_classes, check_same_pos_label, describe, positive_label
from .._problems import binary
from .._tables.merging import EMPTY
from .._tables.storage import Settings
from .._tables.table import Table
from .._warnings import warn
from ..counts import ThresholdCounts
from .buffering import Buffered

_LABELS_KEPT = 7  # One more than a message shows.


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
        if binary.stays_on_device(y_score) and (counted := self._count_on_device(y_true, y_score, sample_weight)):
            with self._lock:
                seen = self._seen_with([0] * bool(counted.negatives) + [1] * bool(counted.positives))
                self._include(ThresholdCounts._of(counted, positive_label(self._pos_label)))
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
        rows = binary.on_device(flat[0], flat[1], flat[2] if flat[2:] else None) if len(flat[0]) else None
        try:
            return _engines.table(rows) if rows else None
        except Unclean:
            return None

    def _seen_with(self, classes: list[Any]) -> list[Any]:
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

    def _count(self, batch: Batch) -> ThresholdCounts:
        return ThresholdCounts(*_engines.table(Rows(*batch)), positive_label(self._pos_label))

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
        accumulator, counts = cls(**settings["options"]), ThresholdCounts._from_state(settings["counts"], tables)
        check_same_pos_label(positive_label(accumulator._pos_label), counts.pos_label)
        accumulator._include(counts)
        if not isinstance(seen := settings["labels_seen"], list) or None in seen:
            raise ValueError(f"labels_seen is {seen!r}.")
        accumulator._seen = accumulator._seen_with([as_label(label, "labels_seen") for label in seen])
        return accumulator
