"""How many threads to use, and running tasks on them."""

import contextlib
import contextvars
import itertools
import operator
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, TypeVarTuple

from . import _tuning

_Task = TypeVar("_Task")
_Prepared = TypeVarTuple("_Prepared")
_Result = TypeVar("_Result")

_ENVIRONMENT = ("FASTROC_NUM_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS")
_MOST_THREADS = 256

_chosen: int | None = None
_pool: ThreadPoolExecutor


def _reset_pool() -> None:
    """Threads start on demand. A forked child inherits none of them, so it needs a pool of its own."""
    global _pool
    _pool = ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="fastroc")


_reset_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_pool)


def set_num_threads(n: int | None) -> None:
    """Set the most threads that one call may use, for the whole process.

    Parameters
    ----------
    n : int or None
        At least 1. None restores the default that `get_num_threads` describes.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.set_num_threads(1)
    >>> fastroc.get_num_threads()
    1
    >>> fastroc.set_num_threads(None)
    """
    global _chosen
    if n is not None and operator.index(n) < 1:
        raise ValueError(f"n is {n}, but a call needs at least 1 thread. Pass None for the default.")
    _chosen = None if n is None else operator.index(n)


def get_num_threads() -> int:
    """Return the most threads that one call may use.

    Returns
    -------
    int
        The value given to `set_num_threads`. Without one, the number of CPUs that the process may run on, lowered
        to the first of FASTROC_NUM_THREADS, NUMBA_NUM_THREADS and OMP_NUM_THREADS that holds a positive integer.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.get_num_threads() >= 1
    True
    """
    if _chosen is not None:
        return _chosen
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for name in _ENVIRONMENT:
        value = os.environ.get(name, "").partition(",")[0].strip()  # OpenMP lists one count for each nesting level.
        if value.isdecimal() and int(value) > 0:
            return min(int(value), cpus)
    return cpus


def threads_for(rows: int) -> int:
    """How many threads a job of this size is worth."""
    return (
        1
        if rows < 2 * _tuning.ROWS_PER_THREAD
        else min(get_num_threads(), rows // _tuning.ROWS_PER_THREAD, _MOST_THREADS)
    )


def even_slices(length: int, parts: int) -> list[slice]:
    return [slice(length * part // parts, length * (part + 1) // parts) for part in range(parts)]


def blocks(start: int, stop: int, size: int) -> list[slice]:
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


def run_in_order(
    prepare: Callable[[_Task], tuple[*_Prepared]],
    place: Callable[[*_Prepared], Callable[[], _Result] | None],
    tasks: Sequence[_Task],
    threads: int,
) -> list[_Result]:
    """Prepare tasks on any thread, place them one at a time in their order, and run the step that `place` returns.

    No thread waits for its turn: it leaves its task for whichever thread finishes the one before. Returns the steps'
    results, in no particular order.
    """
    parked: dict[int, tuple[*_Prepared]] = {}
    lock, turn = threading.Lock(), 0

    def work(number: int) -> list[_Result]:
        nonlocal turn
        parked[number], steps = prepare(tasks[number]), []
        with lock:
            while turn in parked:
                steps.append(place(*parked.pop(turn)))
                turn += 1
        return [step() for step in steps if step]

    return list(itertools.chain(*run_tasks(work, range(len(tasks)), threads)))


def run_tasks(work: Callable[[_Task], _Result], tasks: Sequence[_Task], threads: int) -> list[_Result]:
    """Map `work` over the tasks, keeping their order.

    The caller works too and never waits for a helper that has not started, so calls may nest or overlap.
    """
    if threads == 1 or len(tasks) <= 1:
        return [work(task) for task in tasks]
    results: list[Any] = [None] * len(tasks)
    remaining = deque(enumerate(tasks))

    def drain() -> None:
        try:
            while True:
                try:
                    position, task = remaining.popleft()
                except IndexError:
                    return
                results[position] = work(task)
        finally:
            remaining.clear()  # After an error or Ctrl-C, the other threads stop at the end of their task.

    helpers = []
    with contextlib.suppress(RuntimeError):  # No thread can start once the interpreter is exiting.
        for _ in range(min(threads, len(tasks)) - 1):
            helpers.append(_pool.submit(contextvars.copy_context().run, drain))
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results
