"""What both accumulators share: when to count the pending rows, the cap, sums and checkpoints."""

from __future__ import annotations

import copy
import io
import math
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, Self

from numpy.typing import ArrayLike

from .. import _tuning
from .._inputs.arguments import Arguments, read_arguments
from .._inputs.categories import NO_SCALES, common_scales
from .._inputs.labels import describe
from .._inputs.padding import as_ignore_label
from .._inputs.values import check_count
from .._storage.stored import Stored
from .._tables.lazy import LazyCounts
from .._tables.merging import ROW_BYTES, check_countable, rounded_down
from .._types import Array, Count, Label
from .pending import Batch, PendingBatches

MIN_BYTES_PER_TABLE = 1024  # The smallest cap, which leaves a table 32 thresholds.
# The share of the cap that pending rows get. The counts get the rest.
_PENDING_SHARE = 0.25
# A full `AppendBuffer` stops short of the limit on pending rows by up to one batch. So this share
# of the limit counts as reaching it.
_NEARLY_FULL = 0.875
_PIECE_BYTES = 1 << 28  # torch.save cannot write 4 GiB in one piece.


@dataclass(eq=False, repr=False, slots=True)
class Contents(Generic[Batch]):
    """The rows of an accumulator, of which some are counted and the others pending.

    Contents are never changed. An accumulator does all the work of an update on new contents, and
    only then stores them. So a batch counts whole or not at all, and copies share memory.
    """

    counted: LazyCounts
    pending: PendingBatches[Batch]
    # The size of `pending` at which to decide whether to count it.
    pending_limit: int
    # Whether the rows that last reached that limit were larger than their tables. If so, the next
    # rows are counted at the limit too, with no estimate first.
    counting_saved_memory: bool = False

    @property
    def weight(self) -> Count:
        """The number of rows, or their weight. No class has more than this."""
        return self.counted.weight + self.pending.weight

    def replace(self, counted: LazyCounts, pending: PendingBatches[Batch]) -> Contents[Batch]:
        return Contents(counted, pending, self.pending_limit, self.counting_saved_memory)


class BaseAccumulator(Stored, Generic[Batch]):
    """An accumulator of checked batches. Each subclass checks and counts its own kind of batch.

    The *cap* is `max_bytes`, which the pending rows and the counts share.
    """

    _contents: Contents[Batch]

    def __init__(self, ignore_label: Label | None, max_bytes: int | None) -> None:
        self._ignore_label = as_ignore_label(ignore_label)
        if max_bytes is not None:
            max_bytes = check_count(max_bytes, MIN_BYTES_PER_TABLE, "max_bytes")
        self._max_bytes = max_bytes
        self._lock = threading.RLock()
        self._clear()

    def _read_batch(
        self, y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None
    ) -> Arguments:
        """Read the arguments of `update`, in which a single value counts as one row."""
        scores = {"y_score": y_score}
        return read_arguments(
            y_true, scores, sample_weight, ignore_label=self._ignore_label, allow_scalar=True
        )

    # ---- What a subclass defines or extends.

    def reset(self) -> None:
        raise NotImplementedError

    def _clear(self) -> None:
        self._contents = Contents(LazyCounts.empty(1), PendingBatches(), _tuning.PENDING_BYTES)
        self._scales = NO_SCALES

    def _count(self, batches: list[Batch]) -> LazyCounts:
        """Return the counts of some batches."""
        raise NotImplementedError

    def _as_counted(self, scores: Array) -> Array:
        """Return the scores that `_count` would rank, such as the softmax of pending logits.

        `scores` may be overwritten.
        """
        return scores

    def _merge_settings(self, other: Self) -> None:
        """Adopt what `other` knows about the labels, or raise if the two disagree."""
        raise NotImplementedError

    def _flush_buffer(self) -> None:
        """Move any rows that the subclass keeps elsewhere into the contents."""

    # ---- Making new contents. These methods store nothing.

    def _with_batch(self, contents: Contents[Batch], batch: Batch) -> Contents[Batch]:
        """Return the contents with one more batch. Nobody may write to its arrays afterwards."""
        if len(batch.scores) == 0:
            return contents
        pending = contents.pending.with_batch(batch)
        check_countable(contents.counted.weight + pending.weight)

        # Below the limit, the rows just wait.
        if pending.nbytes <= self._pending_limit(contents) * _NEARLY_FULL:
            return contents.replace(contents.counted, pending)

        # If few scores are tied, the rows are smaller than their tables would be. Let them wait
        # until they have doubled, if the cap allows that.
        can_double = 2 * pending.nbytes < self._pending_cap()
        might_wait = can_double and not contents.counting_saved_memory
        if might_wait and pending.nbytes <= pending.estimated_table_bytes(self._as_counted):
            return Contents(contents.counted, pending, pending_limit=2 * pending.nbytes)

        # Otherwise sort and count them now.
        new_counts = self._count(pending.batches())
        table_bytes = len(new_counts.tables().tp) * ROW_BYTES
        return Contents(
            self._capped(contents.counted + new_counts),
            PendingBatches(),
            contents.pending_limit,
            counting_saved_memory=table_bytes < pending.nbytes,
        )

    def _with_counts(self, contents: Contents[Batch], counts: LazyCounts) -> Contents[Batch]:
        """Return the contents with rows that were counted elsewhere."""
        check_countable(contents.weight + counts.weight)
        return contents.replace(self._capped(contents.counted + counts), contents.pending)

    def _with_none_pending(self, contents: Contents[Batch]) -> Contents[Batch]:
        """Return the contents with all their rows counted."""
        batches = contents.pending.batches()
        if not batches:
            return contents
        counted = self._capped(contents.counted + self._count(batches))
        return contents.replace(counted, PendingBatches())

    def _pending_limit(self, contents: Contents[Batch]) -> int:
        return int(min(contents.pending_limit, self._pending_cap()))

    def _pending_cap(self) -> float:
        """Return the most bytes that the cap allows the pending rows."""
        if self._max_bytes is None:
            return math.inf
        return math.floor(self._max_bytes * _PENDING_SHARE)

    def _capped(self, counts: LazyCounts) -> LazyCounts:
        """Return counts that are coarsened as far as the cap requires, if at all."""
        if self._max_bytes is None:
            return counts
        n_tables = len(counts.bits)
        counts_cap = math.floor(self._max_bytes * (1 - _PENDING_SHARE))
        bytes_per_table = counts_cap // n_tables
        return counts.coarsened(bytes_per_table // ROW_BYTES)

    # ---- Reading, copying and adding.

    def _count_all(self) -> LazyCounts:
        """Count the rows that are still waiting, and return the counts of all rows."""
        with self._lock:
            self._flush_buffer()
            self._contents = self._with_none_pending(self._contents)
            return self._contents.counted

    def _round_down(self, edges: Array) -> None:
        """Replace each score so far by the greatest of some ascending edges that it reaches."""
        with self._lock:
            tables = rounded_down(self._count_all().tables(), edges)
            self._contents = Contents(
                LazyCounts.of(tables), PendingBatches(), _tuning.PENDING_BYTES
            )

    def __copy__(self) -> Self:
        """Return an independent accumulator, without copying or sorting any rows."""
        duplicate = object.__new__(type(self))
        with self._lock:
            self._flush_buffer()
            vars(duplicate).update(vars(self))
        duplicate._lock = threading.RLock()
        return duplicate

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, BaseAccumulator) or other._kind() != self._kind():
            return NotImplemented
        # Another thread may be updating either side, so work on copies.
        total = copy.copy(self)
        other = copy.copy(other)

        # Merge the settings.
        has_new_cap = other._max_bytes is not None and (
            total._max_bytes is None or other._max_bytes < total._max_bytes
        )
        if has_new_cap:
            total._max_bytes = other._max_bytes
        if total._ignore_label is None:
            total._ignore_label = other._ignore_label
        total._scales = common_scales(total._scales, other._scales)
        total._merge_settings(other)

        # Add the rows. A new cap applies to this side's rows too, even if the other has none.
        contents = total._contents
        if has_new_cap:
            contents = total._with_none_pending(contents)
        if has_new_cap or other._contents.counted.weight:
            contents = total._with_counts(contents, other._contents.counted)
        for batch in other._contents.pending.batches():
            contents = total._with_batch(contents, batch)
        total._contents = contents
        return total

    def __radd__(self, zero: int) -> Self:
        """Let `sum` work, which starts from 0."""
        if zero == 0:
            return copy.copy(self)
        return NotImplemented

    def __repr__(self) -> str:
        with self._lock:
            self._flush_buffer()
            facts = f"total weight {self._contents.weight:,.12g}"
        if self._max_bytes is not None:
            facts += f", max_bytes={self._max_bytes:,}"
        return f"<{type(self).__name__}: {facts}>"

    # ---- Checkpoints.

    def state_dict(self) -> dict[str, list[bytes]]:
        """Return the counts and the settings, in a form that `torch.load` accepts by default.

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
        archive = file.getbuffer()
        starts = range(0, len(archive), _PIECE_BYTES)
        return {"archive": [bytes(archive[start : start + _PIECE_BYTES]) for start in starts]}

    def load_state_dict(self, state_dict: Mapping[str, list[bytes]]) -> None:
        """Replace the rows so far with those of a `state_dict`.

        Settings that this accumulator was not given come from the `state_dict` too. If both have a
        cap, the smaller one holds.

        Parameters
        ----------
        state_dict : dict
            What an accumulator's `state_dict` returned.

        Raises
        ------
        ValueError
            If it is damaged, or was counted for other classes. Nothing changes then.

        Examples
        --------
        >>> import fastroc
        >>> before = fastroc.Accumulator()
        >>> before.update([1, 0], [0.9, 0.2])
        >>> after = fastroc.Accumulator()
        >>> after.load_state_dict(before.state_dict())
        >>> after.compute().roc_auc()
        1.0
        """
        try:
            archive = b"".join(state_dict["archive"])
        except (LookupError, TypeError) as error:
            problem = "is not a dict"
            if isinstance(state_dict, Mapping):
                problem = f"has the keys {describe(list(state_dict))}"
            raise ValueError(
                f"state_dict {problem}. Pass just what an accumulator's state_dict() returned."
            ) from error
        loaded = self._from_archive(io.BytesIO(archive), "This state_dict")

        # Adding merges the settings, or raises. Then take over everything but the sum's lock.
        with self._lock:
            restored = self._empty_copy_for(loaded) + loaded
            restored._lock = self._lock
            vars(self).update(vars(restored))

    def _empty_copy_for(self, loaded: Self) -> Self:
        """Return an accumulator with these settings and no rows, to which `loaded` is added."""
        empty = copy.copy(self)
        empty.reset()
        return empty
