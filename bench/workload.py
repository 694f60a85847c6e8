"""What a workload is. `pytest bench` and `python -m bench.revision` run the same ones."""

from collections.abc import Callable
from dataclasses import dataclass

from sklearn import metrics

from .answers import TOLERANCE


@dataclass(frozen=True, eq=False)
class Workload:
    """One task, as fastroc does it and as its peers do.

    Attributes
    ----------
    name : str
        Its row in the tables.
    make : callable
        `make()` gives the inputs, as one object. It is not timed.
    ours : callable
        `ours(library, inputs)` does the task. `library` is fastroc, or another revision of it.
    peers : dict of callable
        `peer(inputs)` does the same task. The first peer's answer is the reference. A peer whose
        name starts with "our" is another call of fastroc's own.
    tolerance : float
        How far an answer may lie from the reference, at any size of input.
    slow_peers : bool
        Whether other libraries take seconds over it, and so are run only once.
    prepare : callable
        `prepare(library, inputs)` replaces the inputs, for a task that starts from one of the
        library's own objects. It is not timed.
    read_answer : callable
        Turns what a side returns into the answer to check. It is not timed.
    is_offered_by : callable
        `is_offered_by(library)` is false for a revision that is too old to do the task.
    """

    name: str
    make: Callable
    ours: Callable
    peers: dict[str, Callable]
    tolerance: float = TOLERANCE
    slow_peers: bool = False
    prepare: Callable = lambda library, inputs: inputs
    read_answer: Callable = lambda result: result
    is_offered_by: Callable = lambda library: True


def drop_in(name, make, function, *, tolerance=TOLERANCE, slow_peers=False, **options):
    """Make the workload of a function that scikit-learn also has. `make` gives a `Sample`."""

    def call(library, sample):
        return getattr(library, function)(sample.y, sample.score, **options)

    peers = {"scikit-learn": lambda sample: call(metrics, sample)}

    def is_offered_by(library):
        return hasattr(library, function)

    return Workload(name, make, call, peers, tolerance, slow_peers, is_offered_by=is_offered_by)
