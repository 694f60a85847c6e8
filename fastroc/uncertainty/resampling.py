"""Run a measurement over resamples. A seed draws the same units for every model and every class."""

import math
import threading
from collections.abc import Callable, Sequence

import numpy as np

from .. import _tuning
from .._engines.rows import Rows
from .._inputs.values import OptionError
from .._kernels.switch import either
from .._threads import blocks, run_tasks, threads_for
from .._types import Array
from . import draws
from .ranking import Ranking
from .sample import Sample

Seed = int | np.random.Generator | None
# Takes one model's ranking of each class, and `times`. Returns a value, or a row of values, for each resample.
Measure = Callable[[Sequence[Ranking], Array], Array]

# The made-up rows: a positive and a negative at the highest score, and the same at the lowest.
_PADDING_LABELS, _PADDING_ON_TOP = np.array([True, False, True, False]), np.array([True, True, False, False])
_PADDING_STEPS = 16  # A made-up row is taken in sixteenths.


def class_of_each_unit(units: Array | None, classes: Array) -> Array:
    """From each row's unit, if it is not the row itself, and each row's class."""
    if units is None:
        return classes
    of_unit = np.empty(units.max() + 1, classes.dtype)
    of_unit[units] = classes
    if (strays := of_unit[units] != classes).any():
        raise OptionError(
            f"stratified is True, but {len(np.unique(units[strays]))} of the clusters hold more than one class, so no "
            "way of drawing them keeps the class sizes. Leave stratified out."
        )
    return of_unit


class Resampler:
    """`samples` has one sample for each class, whose clusters are the units. Without any, the rows are.

    Given `unit_classes`, units are drawn within their class.
    """

    def __init__(self, samples: list[Sample], unit_classes: Array | None, n_resamples: int, seed: Seed) -> None:
        self._samples, self._count, self._scratch = samples, n_resamples, threading.local()
        self._entropy = np.random.default_rng(seed).integers(2**63, size=2).tolist()
        self._units = [np.arange(len(each.positive)) if each.clusters is None else each.clusters for each in samples]
        self._strata = np.array([0, int(max(units.max() for units in self._units)) + 1])
        if unit_classes is not None:  # Renumber the units, so that each class's are side by side.
            numbers = np.empty(len(unit_classes), np.int64)
            numbers[unit_classes.argsort(kind="stable")] = np.arange(len(numbers))
            self._units = [numbers[units] for units in self._units]
            self._strata = np.unique(np.append(0, np.bincount(unit_classes).cumsum()))

    def run(self, measure: Measure, *, padded: bool = False, is_foreign: bool = False) -> Array:
        """Each model's value in each resample. A user's function `is_foreign`: it runs once, on the calling thread."""
        longest, rows = max(map(len, self._units)), sum(map(len, self._units))
        work = rows * self._count // _tuning.DRAWS_PER_SORTED_ROW
        models = [self._rankings(model, work, padded) for model in range(len(self._samples[0].models))]
        # The data alone decides the batches, and each has a generator of its own, so threads change nothing.
        batches = blocks(0, self._count, max(1, _tuning.DRAW_ROWS // longest))

        def run_batch(batch: slice) -> Array:
            generator = np.random.Generator(np.random.SFC64([*self._entropy, batch.start]))
            times = draws.draw(generator, self._strata, batch.stop - batch.start, work)
            if padded:
                weights = generator.gamma(_tuning.PADDING, size=(len(times), len(_PADDING_LABELS)))
                times = np.hstack([times, np.rint(weights * _PADDING_STEPS).clip(max=255).astype(np.uint8)])
            return np.array([measure(each, times) for each in models])

        def run_all() -> Array:
            threads = 1 if is_foreign else threads_for(rows * self._count)
            return np.concatenate(run_tasks(run_batch, batches, threads), axis=1)

        # One decision for all batches, or a small job could run out of patience halfway and compile.
        return run_all() if is_foreign else either(run_all, run_all, work)

    def _rankings(self, model: int, work: int, padded: bool) -> list[Ranking]:
        rankings = []
        for sample, units in zip(self._samples, self._units, strict=True):
            rows = Rows(sample.positive, sample.models[model], sample.weights)
            if padded:  # A second model gets the opposite scores, so that the two disagree on every made-up row.
                rows, units = _padded(rows, units, self._strata[-1], _PADDING_ON_TOP ^ bool(model))
            rankings.append(Ranking(rows, units, work, self._scratch))
        return rankings


def _padded(rows: Rows, units: Array, first_unit: int, on_top: Array) -> tuple[Rows, Array]:
    """The rows, and made-up ones for each class that they have."""
    positive, scores = rows.labels, rows.scores
    weights = np.ones(len(scores)) if rows.weights is None else rows.weights
    added = np.flatnonzero(np.isin(_PADDING_LABELS, [positive.any(), positive.all()]))
    sides = [positive == label for label in _PADDING_LABELS[added]]
    # The geometric mean of a row's weight and a unit's, as the rows of a cluster are neither independent nor copies.
    typical = [
        weights[side].sum() / math.sqrt(side.sum() * np.count_nonzero(np.bincount(units[side]))) for side in sides
    ]
    scores = np.append(scores, np.where(on_top[added], scores.max(), scores.min()))
    padded = Rows(
        np.append(positive, _PADDING_LABELS[added]), scores, np.append(weights, np.divide(typical, _PADDING_STEPS))
    )
    return padded, np.append(units, first_unit + added)
