"""What both accumulators share: let batches wait, count them now and then, and keep under a cap."""

import copy
import io
import threading
from collections.abc import Mapping
from typing import Generic, Self

from .. import _tuning
from .._inputs.labels import describe
from .._inputs.padding import as_ignore_label
from .._inputs.values import check_count
from .._tables.merging import ROW_BYTES, check_countable
from .._tables.storage import Stored
from .._tables.tally import Tally
from .._types import Label
from .piles import Batch, Pile

_PIECE_BYTES = 1 << 28  # torch.save cannot write 4 GiB in one piece.
LEAST_BYTES = 1024  # For each table: 32 rows.


class Buffered(Stored, Generic[Batch]):
    """Batches wait in a pile, for as long as they are smaller than their table would be. Counted ones are in a tally.

    Under a cap, the pile takes a quarter and the tally the rest. Neither is changed in place, and both are replaced
    in one assignment, after all the work: so an error or Ctrl-C leaves the state as it was.
    """

    _pile: Pile[Batch]

    def __init__(self, ignore_label: Label | None, max_bytes: int | None) -> None:
        self._ignore_label = as_ignore_label(ignore_label)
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
        loaded = self._from_archive(io.BytesIO(archive), "This state_dict")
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
        self._pile, self._tally, self._pile_bytes = Pile(), Tally.empty(1), _tuning.BUFFER_BYTES
        self._counting_paid = False  # Whether the last pile was larger than its tables.

    def _count(self, batches: list[Batch]) -> Tally:
        raise NotImplementedError

    def _agree_with(self, other: Self) -> None:
        """Take on what `other` knows about the labels, or raise if it contradicts what is known here."""
        raise NotImplementedError

    def _settle(self) -> None:
        """Put any rows that are kept elsewhere on the pile."""

    def _most_waiting(self) -> int:
        """The bytes at which the pile is next looked at."""
        return self._pile_bytes if self._max_bytes is None else min(self._pile_bytes, self._max_bytes // 4)

    def _with(self, batch: Batch) -> tuple[Pile[Batch], Tally]:
        """The state after one more batch, which nobody may write to."""
        if not len(batch.scores):
            return self._pile, self._tally
        pile, most = self._pile.plus(batch), self._most_waiting()
        check_countable(self._tally.weight + pile.weight)
        if pile.nbytes <= most * 7 // 8:  # A tray stops short of the limit, by up to a batch.
            return pile, self._tally
        may_wait = self._max_bytes is None or pile.nbytes < self._max_bytes // 8
        if may_wait and not self._counting_paid and not pile.outweighs_its_tables():
            self._pile_bytes = 2 * pile.nbytes
            return pile, self._tally
        counted = self._count(pile.batches())
        self._counting_paid = len(counted.tables().tp) * ROW_BYTES < pile.nbytes
        return Pile(), self._plus(counted)

    def _plus(self, more: Tally) -> Tally:
        tally = self._tally + more
        if self._max_bytes is None:
            return tally
        return tally.within(self._max_bytes * 3 // 4 // ROW_BYTES // len(tally.bits))

    def _include(self, more: Tally) -> None:
        """Add counts from elsewhere."""
        check_countable(self._tally.weight + self._pile.weight + more.weight)
        self._tally = self._plus(more)

    def _counted(self) -> Tally:
        with self._lock:
            self._settle()
            if batches := self._pile.batches():
                self._pile, self._tally = Pile(), self._plus(self._count(batches))
            return self._tally

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        with self._lock:
            self._settle()
            vars(twin).update(vars(self), _lock=threading.RLock())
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
            total._counted()
        if other._tally.weight or total._max_bytes != self._max_bytes:
            total._include(other._tally)
        for batch in other._pile.batches():
            total._pile, total._tally = total._with(batch)
        return total

    def __radd__(self, zero: int) -> Self:
        return copy.copy(self) if zero == 0 else NotImplemented

    def __repr__(self) -> str:
        state, cap = copy.copy(self), "" if self._max_bytes is None else f", max_bytes={self._max_bytes:,}"
        return f"<{type(self).__name__}: total weight {state._tally.weight + state._pile.weight:,.12g}{cap}>"
