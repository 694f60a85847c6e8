"""The pytest-benchmark cases that `python -m bench` runs. Every call's answer is checked."""

import time

import numpy as np
import pytest

import fastroc

from .workloads import AWKWARD, WORKLOADS

OURS, ONE_THREAD = "fastroc", "fastroc, 1 thread"
CASES = [(each, name) for each in WORKLOADS for name in (*each.peers, OURS, ONE_THREAD)]
CASES += [(each, OURS) for each in AWKWARD]
SECONDS_EACH = 1.5  # On a shared machine, slow spells last for up to about half of this.

_current = {}


def prepared(workload):
    """The workload's input and its reference answer. Only the latest is kept."""
    if _current.get("name") != workload.name:
        _current.clear()
        arguments = workload.make()
        _current.update(name=workload.name, arguments=arguments, answer=next(iter(workload.peers.values()))(*arguments))
    return _current["arguments"], _current["answer"]


@pytest.mark.parametrize(("workload", "library"), CASES, ids=[f"{each.name}: {name}" for each, name in CASES])
def test_time(benchmark, workload, library):
    arguments, expected = prepared(workload)
    call = workload.peers.get(library, workload.ours)
    fastroc.set_num_threads(1 if library == ONE_THREAD else None)
    for _ in range(1 if library in workload.peers else 2):  # Compiling is timed by bench.resources.
        start = time.perf_counter()
        call(*arguments)
    seconds = time.perf_counter() - start
    rounds = int(np.clip(SECONDS_EACH / seconds, 5 if seconds < 1 else 1, 20_000))
    answer = benchmark.pedantic(call, arguments, rounds=rounds)
    benchmark.extra_info.update(workload=workload.name, library=library)
    in_float32 = "torchmetrics" in (library, next(iter(workload.peers)))
    np.testing.assert_allclose(answer, expected, rtol=0, atol=1e-5 if in_float32 else workload.tolerance)
