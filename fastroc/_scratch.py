"""Scratch memory, kept between calls.

The C library gives a large array's pages back to the system as soon as it is freed. The next call
must then fault each one in again, which can take four times as long as sorting what it holds.

An array from `empty` *leases* a block. Once the array and all its views are gone, the block is
*idle*, and the next array of about that size gets it. Nothing has to end a lease, so an error or
Ctrl-C cannot lose one, and memory that anyone still holds is never handed out again. A block is
claimed by popping it from a dict, which is a single step, so threads and forks need no lock.
"""

from __future__ import annotations

import _thread
import contextlib
import os
import time
import weakref
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _tuning
from ._types import Array


class _Lease(NamedTuple):
    array: weakref.ref[Any]
    block: memoryview
    n_bytes: int
    start_time: float


# Every block's latest lease, by the lease's id, with the oldest first.
_leases: dict[int, _Lease] = {}
# Until this time, a thread is known to be watching for large blocks that lie idle.
_watched_until = 0.0


def _forget_all() -> None:
    """A forked child has no watching thread, and would have to copy any page that it wrote to."""
    global _watched_until
    _leases.clear()
    _watched_until = 0.0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_all)


def empty(length: int, dtype: DTypeLike = np.float64) -> Array:
    """Do as `np.empty` does, for an array that no caller of fastroc will be given."""
    # The length alone settles it for small input, where looking up the dtype would show.
    if length < _tuning.LEAST_SCRATCH_ROWS:
        return np.empty(length, dtype)
    n_bytes = length * np.dtype(dtype).itemsize
    if n_bytes < _tuning.LEAST_SCRATCH_BYTES:
        return np.empty(length, dtype)

    block = _claim_idle_block(n_bytes)
    is_new = block is None
    if block is None:
        _drop_outgrown_block(n_bytes)
        if _leased_bytes() + n_bytes > _tuning.LASTING_SCRATCH_BYTES:
            # The idle blocks do not suit this large call, so they must not add to its peak.
            release(keep_bytes=_tuning.LASTING_SCRATCH_BYTES)
        # The spare room suits later arrays that are a little longer. Unused pages cost nothing.
        block_bytes = n_bytes + min(n_bytes // 8, _tuning.LEAST_SCRATCH_BYTES)
        block = np.empty(block_bytes, np.uint8).data

    # Since the block is not itself an array, this array is the base of all its views.
    array = np.frombuffer(block, dtype, length)
    lease = _Lease(weakref.ref(array), block, len(block), time.monotonic())
    _leases[id(lease)] = lease
    # While a block was claimed, a watching thread may have found too little held, and ended.
    if is_new or n_bytes > _tuning.WATCHED_SCRATCH_BYTES:
        _stay_within_bounds(lease)
    return array


def _stay_within_bounds(latest: _Lease) -> None:
    """Do not keep the latest block if it is too much, and see that large blocks go back in time."""
    n_bytes = held_bytes()
    if n_bytes > _tuning.MOST_SCRATCH_BYTES:
        _leases.pop(id(latest), None)
    if n_bytes > _tuning.LASTING_SCRATCH_BYTES:
        _start_watching()


def held_bytes() -> int:
    """Return the size of all the blocks, whether leased or idle."""
    return sum(lease.n_bytes for lease in _leases.copy().values())


def _leased_bytes() -> int:
    return sum(lease.n_bytes for lease in _leases.copy().values() if lease.array() is not None)


def _claim_idle_block(n_bytes: int) -> memoryview | None:
    """Return the latest idle block that suits, which is the likeliest to be in the cache."""
    most_bytes = n_bytes + n_bytes // 2
    for lease in reversed(_leases.copy().values()):
        is_free = n_bytes <= lease.n_bytes <= most_bytes and lease.array() is None
        if is_free and _leases.pop(id(lease), None) is lease:
            return lease.block
    return None


def _drop_outgrown_block(n_bytes: int) -> None:
    """Free the largest idle block that is too small, so that a new one takes its place."""
    outgrown = [
        lease
        for lease in _leases.copy().values()
        if lease.n_bytes < n_bytes and lease.array() is None
    ]
    if outgrown:
        largest = max(outgrown, key=lambda lease: lease.n_bytes)
        _leases.pop(id(largest), None)


def release(keep_bytes: int = 0, min_age: float = 0.0) -> None:
    """Free the idle blocks whose lease is `min_age` seconds old, but keep some of the latest."""
    now = time.monotonic()
    for key, lease in reversed(_leases.copy().items()):
        if lease.array() is not None:
            continue
        if lease.n_bytes <= keep_bytes:
            keep_bytes -= lease.n_bytes
        elif now - lease.start_time >= min_age:
            _leases.pop(key, None)


def _start_watching() -> None:
    if time.monotonic() > _watched_until:
        # Unlike `threading`, this takes one step, which Ctrl-C cannot leave half done. No thread
        # can start once the interpreter is exiting.
        with contextlib.suppress(RuntimeError):
            _thread.start_new_thread(_watch, ())


def _watch() -> None:
    """Free large blocks once they lie idle, and end when none is left."""
    global _watched_until
    seconds = _tuning.SCRATCH_IDLE_SECONDS
    while held_bytes() > _tuning.LASTING_SCRATCH_BYTES:
        _watched_until = time.monotonic() + 2 * seconds
        time.sleep(seconds)
        release(_tuning.LASTING_SCRATCH_BYTES, min_age=seconds)
        # Cleared before the next look, so that a block which comes after that starts a new thread.
        _watched_until = 0.0
