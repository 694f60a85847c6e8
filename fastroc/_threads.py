"""How many threads to use, and running tasks on them."""

from __future__ import annotations

import contextvars
import functools
import operator
import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from . import _tuning
from ._cpus import usable_cpus

_Task = TypeVar("_Task")
_Prepared = TypeVar("_Prepared")
_Result = TypeVar("_Result")

_ENVIRONMENT = ("FASTROC_NUM_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS")
_MOST_THREADS = 256

_chosen: int | None = None


class _Pool:
    """Threads that start on demand, and run the jobs that are put on one queue.

    Ctrl-C can strike between any two steps of Python code. It can leave a lock of
    `concurrent.futures` held for ever, but putting a job on a SimpleQueue is a single step.
    """

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._n_threads = 0

    def submit(self, jobs: list[Callable[[], None]]) -> None:
        """Queue jobs that may also be left undone, and see that there is a thread for each."""
        while self._n_threads < len(jobs):
            try:
                threading.Thread(target=self._serve, name="fastroc", daemon=True).start()
            except RuntimeError:  # No thread can start once the interpreter is exiting.
                return
            self._n_threads += 1
        for job in jobs:
            self._jobs.put(job)

    def _serve(self) -> None:
        while True:
            self._jobs.get()()


_pool = _Pool()


def _replace_pool() -> None:
    """A forked child inherits none of the threads, so it needs a pool of its own."""
    global _pool
    _pool = _Pool()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_replace_pool)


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
    if n is not None:
        n = operator.index(n)
        if n < 1:
            raise ValueError(
                f"n is {n}, but a call needs at least 1 thread. Pass None for the default."
            )
    _chosen = n


def get_num_threads() -> int:
    """Return the most threads that one call may use.

    Returns
    -------
    int
        The value given to `set_num_threads`. Without one, it is the number of CPUs that the process
        may use, within its container's quota. That is lowered to the first of FASTROC_NUM_THREADS,
        NUMBA_NUM_THREADS and OMP_NUM_THREADS that holds a positive integer.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.get_num_threads() >= 1
    True
    """
    if _chosen is not None:
        return _chosen
    cpus = usable_cpus()
    for name in _ENVIRONMENT:
        # OpenMP lists one count for each level of nesting.
        value = os.environ.get(name, "").partition(",")[0].strip()
        if value.isdecimal() and int(value) > 0:
            return min(int(value), cpus)
    return cpus


def threads_for(rows: int, rows_per_thread: int | None = None) -> int:
    """Return how many threads a job of this many rows is worth."""
    worthwhile = rows // (rows_per_thread or _tuning.ROWS_PER_THREAD)
    if worthwhile < 2:
        return 1
    return min(worthwhile, get_num_threads(), _MOST_THREADS)


def even_slices(length: int, parts: int) -> list[slice]:
    """Cut a length into this many slices, whose sizes differ by at most 1."""
    return [slice(length * part // parts, length * (part + 1) // parts) for part in range(parts)]


def blocks(start: int, stop: int, size: int) -> list[slice]:
    """Cut a range into slices of one size. The last may be shorter."""
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


def run_in_order(
    prepare: Callable[[_Task], _Prepared],
    place: Callable[[_Prepared], Callable[[], _Result] | None],
    tasks: Sequence[_Task],
    threads: int,
) -> list[_Result]:
    """Run tasks of three steps, of which the second depends on the tasks before.

    `prepare` runs on any thread. `place` gets its result, one task at a time and in their order,
    and returns the last step, if there is one. That runs on any thread again. Returns the results
    of the last steps, in no particular order.

    No thread waits for its turn. It leaves its task to whichever thread places the one before.
    """
    waiting: dict[int, _Prepared] = {}
    results = []
    lock = threading.Lock()
    next_to_place = 0

    def work(number: int) -> None:
        nonlocal next_to_place
        waiting[number] = prepare(tasks[number])
        last_steps = []
        with lock:
            while next_to_place in waiting:
                last_steps.append(place(waiting.pop(next_to_place)))
                next_to_place += 1
        for step in last_steps:
            if step is not None:
                results.append(step())

    run_tasks(work, range(len(tasks)), threads)
    return results


def _run_one_of(jobs: deque[functools.partial[None]]) -> None:
    try:
        job = jobs.popleft()
    except IndexError:
        return
    job()


def run_tasks(
    work: Callable[[_Task], _Result], tasks: Sequence[_Task], threads: int
) -> list[_Result]:
    """Map `work` over the tasks, keeping their order.

    The calling thread works too, and never waits for a helper thread that has not started. So calls
    may nest or overlap.
    """
    if threads == 1 or len(tasks) <= 1:
        return [work(task) for task in tasks]
    results: list[Any] = [None] * len(tasks)
    remaining = deque(enumerate(tasks))
    errors: list[BaseException] = []

    def work_until_done() -> None:
        try:
            while True:
                try:
                    position, task = remaining.popleft()
                except IndexError:
                    return
                results[position] = work(task)
        finally:
            # After an error or Ctrl-C, the other threads stop at the end of their task.
            remaining.clear()

    def assist(busy: threading.Lock, context: contextvars.Context) -> None:
        # A helper holds its lock while it works. If the caller has it, the helper is too late.
        if not busy.acquire(blocking=False):
            return
        try:
            context.run(work_until_done)
        except BaseException as error:
            errors.append(error)
        finally:
            busy.release()

    locks = [threading.Lock() for _ in range(min(threads, len(tasks)) - 1)]
    jobs = deque(functools.partial(assist, lock, contextvars.copy_context()) for lock in locks)
    _pool.submit([functools.partial(_run_one_of, jobs)] * len(jobs))
    work_until_done()
    # Take back the jobs that no helper was free for, or the pool's queue would keep their arrays.
    jobs.clear()
    for lock in locks:
        lock.acquire()
    if errors:
        raise errors[0]
    return results
