"""What a workload is, and how it is timed."""

import os
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastroc._kernels.switch import insisting

TINY = bool(os.environ.get("FASTROC_BENCH_TINY"))  # Every size shrinks, to show only that the benchmarks still run.
_LEAST_TURNS = 3
_TURN_SECONDS = 0.1  # A side keeps its turn this long, so that quick calls find their caches warm.


def sized(n, tiny=2000):
    """Every size goes through this."""
    return min(n, tiny) if TINY else n


class Workload(NamedTuple):
    """`make()` gives the arguments of `ours` and of each peer. The first peer's answer is the reference.

    A peer may be another call of fastroc's own. With a `tolerance` of None the sides answer different questions,
    and each asserts what it needs to.
    """

    name: str
    make: Callable
    ours: Callable
    peers: dict[str, Callable]
    tolerance: float | None = 1e-9


class Growth(NamedTuple):
    """`call(*make(n))`, timed at `size` and at ten times it. `check(answer, *arguments)` asserts that it is right."""

    name: str
    make: Callable
    call: Callable
    size: int
    check: Callable


class Timing(NamedTuple):
    answer: object
    least: float
    median: float


def compile_for(*calls):
    """Small input would otherwise switch to the kernels only midway through its timing."""
    for call in () if TINY else calls:
        with insisting("compile"):
            call()


def in_turn(calls, seconds_each=1.0):
    """Time calls alternately, since a shared machine has slow spells. Each is called once before, which compiles it."""
    answers, seconds = {}, {name: [] for name in calls}
    for name, call in calls.items():
        start = time.perf_counter()
        answers[name] = call()
        if TINY:
            seconds[name].append(time.perf_counter() - start)
    for turn in range(0 if TINY else max(_LEAST_TURNS, round(seconds_each / _TURN_SECONDS))):
        for name, call in calls.items():
            spent = sum(seconds[name])
            if spent > seconds_each and (turn >= _LEAST_TURNS or spent > 4 * seconds_each):
                continue
            stop = time.perf_counter() + _TURN_SECONDS
            while (start := time.perf_counter()) < stop:
                call()
                seconds[name].append(time.perf_counter() - start)
    return {name: Timing(answers[name], min(each), statistics.median(each)) for name, each in seconds.items()}


def assert_close(answer, expected, tolerance):
    if isinstance(expected, str):
        assert answer == expected
    elif isinstance(expected, tuple):
        for ours, theirs in zip(answer, expected, strict=True):
            assert_close(ours, theirs, tolerance)
    else:
        np.testing.assert_allclose(answer, expected, rtol=0, atol=tolerance)
