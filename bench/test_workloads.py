"""Time each workload on fastroc and on each of its peers, and check every answer."""

import functools

import pytest

import fastroc

from .answers import assert_close
from .workloads import TOPICS

# torchmetrics sums its areas in float32.
TORCHMETRICS_TOLERANCE = 1e-5


class LoadedWorkload:
    """A workload with its inputs, and the reference answer once that is known."""

    def __init__(self, workload):
        self.workload = workload
        self.inputs = workload.prepare(fastroc, workload.make())
        self.reference_peer = next(iter(workload.peers))

    def call_of(self, side):
        """Give the call of fastroc or of a peer, ready to run with no arguments."""
        if side == "fastroc":
            return functools.partial(self.workload.ours, fastroc, self.inputs)
        return functools.partial(self.workload.peers[side], self.inputs)

    @functools.cached_property
    def reference(self):
        """The first peer's answer. Its benchmark sets this, unless `-k` has left that out."""
        call = self.call_of(self.reference_peer)
        return self.workload.read_answer(call())


@pytest.fixture(scope="module")
def load():
    """Give a function that loads a workload. Only the latest stays in memory."""
    return functools.lru_cache(maxsize=1)(LoadedWorkload)


def cases():
    """Yield each side of each workload. The peers come first, to give the reference answer."""
    for topic, workloads in TOPICS.items():
        for workload in workloads:
            for side in [*workload.peers, "fastroc"]:
                yield pytest.param(topic, workload, side, id=f"{topic}: {workload.name}: {side}")


@pytest.mark.parametrize(("topic", "workload", "side"), list(cases()))
def test_workload(cell, measure, load, topic, workload, side):
    loaded = load(workload)
    is_ours = side == "fastroc" or side.startswith("our ")
    cell(topic, workload.name, side)

    result = measure(loaded.call_of(side), once=workload.slow_peers and not is_ours)

    answer = workload.read_answer(result)
    if side == loaded.reference_peer:
        # Every other side is checked against this answer.
        loaded.reference = answer
    elif side == "torchmetrics":
        assert_close(answer, loaded.reference, TORCHMETRICS_TOLERANCE)
    else:
        assert_close(answer, loaded.reference, workload.tolerance)
