"""What both accumulators share: buffer batches, count them now and then, and keep under a cap."""

import copy
import io
import threading
from collections.abc import Mapping
from typing import Any, Generic, Self, TypeVar

import numpy as np

from .._inputs.batches import Batch
from .._inputs.labels import as_label, describe
from .._inputs.values import check_count, check_total
from .._tables.merging import ROW_BYTES, join_scores
from .._tables.storage import Stored
from ..counts import ThresholdCounts
from ..multiclass import ClassCounts

Counts = TypeVar("Counts", ThresholdCounts, ClassCounts)

BUFFER_BYTES = 1 << 25
_BATCH_BYTES = 400  # What Python spends on a batch's objects, which matters when batches are tiny.
_PIECE_BYTES = 1 << 28  # torch.save cannot write 4 GiB in one piece.
LEAST_BYTES = 1024  # For each table: 32 rows.


def _tables(counts: ThresholdCounts | ClassCounts) -> list[ThresholdCounts]:
    return [counts] if isinstance(counts, ThresholdCounts) else list(counts.values())


def _rows(counts: ThresholdCounts | ClassCounts) -> int:
    return sum(len(each.tp) for each in _tables(counts))


def _weight(counts: ThresholdCounts | ClassCounts) -> float:
    return max((each.positives + each.negatives for each in _tables(counts)), default=0)


def _joined(batches: list[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    weights = None
    if any(batch.weights is not None for batch in batches):
        weights = np.concatenate([np.ones(len(marks)) if each is None else each for marks, _, each in batches])
    return Batch(np.concatenate([batch.marks for batch in batches]), join_scores([b.scores for b in batches]), weights)


class Buffered(Stored, Generic[Counts]):
    """Raw batches wait in a buffer. Counted ones form a stack of tables, each under half the size of the one below.

    So a row is merged a logarithmic number of times. Under a cap, the buffer takes a quarter and one table the rest.
    """

    def __init__(self, ignore_label: Any, max_bytes: int | None) -> None:
        self._ignore_label = as_label(ignore_label, "ignore_label")
        self._max_bytes = None if max_bytes is None else check_count(max_bytes, LEAST_BYTES, "max_bytes")
        self._lock = threading.RLock()
        self._clear()

    def state_dict(self) -> dict[str, list[bytes]]:
        """Return the counts and the settings, for a checkpoint that `torch.load` accepts as it is by default.

        Returns
        -------
        dict
            Of plain Python values. Later updates do not change it.

        Examples
        --------
        >>> import fastroc
        >>> list(fastroc.Accumulator().state_dict())
        ['archive']
        """
        file = io.BytesIO()
        self.save(file)
        file.seek(0)
        return {"archive": list(iter(lambda: file.read(_PIECE_BYTES), b""))}

    def load_state_dict(self, state_dict: Mapping[str, list[bytes]]) -> None:
        """Replace the rows so far with those of a `state_dict`.

        Settings that this accumulator was not given are taken from there too, and the smaller cap holds.

        Parameters
        ----------
        state_dict : dict

        Raises
        ------
        ValueError
            If it is damaged, or was counted for other classes. Nothing changes then.

        Examples
        --------
        >>> import fastroc
        >>> before, after = fastroc.Accumulator(), fastroc.Accumulator()
        >>> before.update([1, 0], [0.9, 0.2])
        >>> after.load_state_dict(before.state_dict())
        >>> after.compute().roc_auc()
        1.0
        """
        try:
            archive = b"".join(state_dict["archive"])
        except (LookupError, TypeError) as error:
            found = f"has the keys {describe(list(state_dict))}" if isinstance(state_dict, Mapping) else "is no dict"
            raise ValueError(f"state_dict {found}. Pass just what an accumulator's state_dict() returned.") from error
        loaded = self._read(io.BytesIO(archive), "This state_dict")
        with self._lock:
            vars(self).update(vars(self._blank_for(loaded) + loaded), _lock=self._lock)

    def reset(self) -> None:
        raise NotImplementedError

    def _blank_for(self, loaded: Self) -> Self:
        """A twin without rows, to which a loaded state is added."""
        blank = copy.copy(self)
        blank.reset()
        return blank

    def _clear(self) -> None:
        self._batches: list[Batch] = []
        self._parts: list[Counts] = []
        self._buffered_bytes, self._total_weight = 0, 0.0

    def _count(self, batch: Batch) -> Counts:
        raise NotImplementedError

    def _nothing(self) -> Counts:
        raise NotImplementedError

    def _capped(self, counts: Counts, most_rows: int) -> Counts:
        raise NotImplementedError

    def _agree_with(self, other: Self) -> None:
        """Take on what `other` knows about the labels, or raise if it contradicts what is known here."""
        raise NotImplementedError

    def _buffer(self, batch: Batch) -> None:
        if len(batch.marks) == 0:
            return
        total = self._total_weight + (len(batch.marks) if batch.weights is None else float(batch.weights.sum()))
        check_total(total)
        size = self._buffered_bytes + _BATCH_BYTES + batch.nbytes
        if size <= (BUFFER_BYTES if self._max_bytes is None else min(self._max_bytes // 4, BUFFER_BYTES)):
            self._batches.append(batch)
            self._buffered_bytes = size
        else:
            self._flush(batch)
        self._total_weight = total

    def _flush(self, *more: Batch) -> None:
        if batches := [*self._batches, *more]:
            # One assignment, after all the work: an error or Ctrl-C leaves the state as it was.
            self._parts, self._batches, self._buffered_bytes = self._stacked(self._count(_joined(batches))), [], 0

    def _stacked(self, counts: Counts) -> list[Counts]:
        parts: list[Any] = list(self._parts)
        while parts and (self._max_bytes is not None or _rows(parts[-1]) <= 2 * _rows(counts)):
            counts = parts.pop() + counts
        if self._max_bytes is not None:
            counts = self._capped(counts, self._max_bytes * 3 // 4 // ROW_BYTES)
        return [*parts, counts]

    def _include(self, counts: Counts) -> None:
        total = self._total_weight + _weight(counts)
        check_total(total)
        self._parts, self._total_weight = self._stacked(counts), total

    def _computed(self) -> Counts:
        with self._lock:
            self._flush()
            if not self._parts:
                return self._nothing()
            self._parts = [sum(reversed(self._parts[:-1]), self._parts[-1])]
            return self._parts[0]

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        with self._lock:  # Batches and tables are never changed, so the twin can share them.
            vars(twin).update(vars(self), _batches=list(self._batches), _lock=threading.RLock())
        return twin

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Buffered) or other._kind() != self._kind():
            return NotImplemented
        total, other = copy.copy(self), copy.copy(other)
        total._max_bytes = min((each._max_bytes for each in (self, other) if each._max_bytes), default=None)
        total._agree_with(other)
        if total._ignore_label is None:
            total._ignore_label = other._ignore_label
        if total._max_bytes != self._max_bytes:
            total._flush()
            if total._parts:
                total._include(total._nothing())
        for counts in other._parts:
            total._include(counts)
        for batch in other._batches:
            total._buffer(batch)
        return total

    def __radd__(self, zero: int) -> Self:
        return copy.copy(self) if zero == 0 else NotImplemented

    def __repr__(self) -> str:
        cap = "" if self._max_bytes is None else f", max_bytes={self._max_bytes:,}"
        return f"<{type(self).__name__}: total weight {self._total_weight:,.12g}{cap}>"
