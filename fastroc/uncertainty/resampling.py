"""Run a measurement over resamples. A seed draws the same units for every model and every class."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from .. import _tuning
from .._inputs.values import OptionError, check_count
from .._sorting import engines
from .._sorting.rows import Rows
from .._tables.variance import PADDING, UNSEEN_ROWS
from .._threads import blocks, run_tasks, threads_for
from .._types import Array
from .draws import draw, empty_draws
from .progress import progress_bar
from .sample import Sample
from .sorted_rows import SortedRows

# As text, so that importing fastroc does not import numpy.random.
Seed: TypeAlias = "int | np.random.Generator | None"
# Takes one model's sorted rows for each class, and a matrix of draws. Returns a value, or a row of
# values, for each resample.
Measure = Callable[[Sequence[SortedRows], Array], Array]

# Padding adds four rows: a positive and a negative at the highest score, and two at the lowest.
_PADDING_LABELS = np.array([True, False, True, False])
_PADDING_IS_ON_TOP = np.array([True, True, False, False])

# The kernel for ROC AUC counts this many resamples at once.
_RESAMPLES_PER_VECTOR = 4
# From this many resamples, a batch leaves only a small share of its vectors' lanes empty.
_SHORT_BATCH = 16

# A user's function may be slow, so the progress bar moves after this many calls.
_CALLS_PER_STEP = 16

# Far more than any interval needs. A band's curves then take 1.6 GB.
_MOST_RESAMPLES = 1_000_000


def as_n_resamples(n_resamples: int) -> int:
    """Check the number of resamples."""
    return check_count(n_resamples, 2, "n_resamples", most=_MOST_RESAMPLES)


def class_of_each_unit(units: Array | None, classes: Array) -> Array:
    """Return each unit's class, given each row's. `units` is None if every row is a unit."""
    if units is None:
        return classes
    unit_classes = np.empty(units.max() + 1, classes.dtype)
    unit_classes[units] = classes
    differs = unit_classes[units] != classes
    if differs.any():
        n_mixed = len(np.unique(units[differs]))
        raise OptionError(
            f"stratified is True, but {n_mixed} of the clusters hold more than one class, so no "
            "way of drawing them keeps the class sizes. Leave stratified out."
        )
    return unit_classes


class Resampler:
    """Draws resamples of some rows, and measures each model in them.

    Parameters
    ----------
    samples : list of Sample
        A binary problem, or one for each class. They number their clusters alike.
    unit_classes : ndarray or None
        The class of each unit, to draw the units within their classes.
    n_resamples, seed
        As in `bootstrap_ci`.
    """

    def __init__(
        self, samples: list[Sample], unit_classes: Array | None, n_resamples: int, seed: Seed
    ) -> None:
        self._samples = samples
        self._n_resamples = n_resamples
        if getattr(seed, "ndim", None) == 0:
            seed = check_count(seed, 0, "seed")
        self._entropy = np.random.default_rng(seed).integers(2**63, size=2).tolist()
        self._scratch = threading.local()

        # For each sample, the unit of each row.
        self._units = []
        for sample in samples:
            if sample.clusters is None:
                self._units.append(np.arange(len(sample.positive)))
            else:
                self._units.append(sample.clusters)

        # The first unit of each stratum, and then the number of all units.
        if unit_classes is None:
            n_units = 1 + int(max(units.max() for units in self._units))
            self._strata = np.array([0, n_units])
        else:
            # Renumber the units, so that those of each class are side by side.
            new_numbers = np.empty(len(unit_classes), np.int64)
            new_numbers[unit_classes.argsort(kind="stable")] = np.arange(len(unit_classes))
            self._units = [new_numbers[units] for units in self._units]
            self._strata = np.unique(np.append(0, np.bincount(unit_classes).cumsum()))

    def run(self, measure: Measure, *, padded: bool = False, on_one_thread: bool = False) -> Array:
        """Return what `measure` gives, with a row for each model and a column for each resample.

        A user's function may not be safe on threads, so it is run `on_one_thread`.
        """
        n_models = len(self._samples[0].models)
        models = [self._sorted_classes(model, padded) for model in range(n_models)]

        # The data alone decides the batches, and each has a generator of its own. So the number of
        # threads changes nothing.
        sample_rows = [len(units) for units in self._units]
        batch_size = max(1, _tuning.DRAW_ROWS // max(sample_rows))

        def run_task(resamples: slice) -> Array:
            draws = self._draw(resamples, batch_size, padded)
            values = []
            for step in blocks(0, len(draws), _CALLS_PER_STEP if on_one_thread else len(draws)):
                values.append([measure(classes, draws[step]) for classes in models])
                advance(step.stop - step.start)
            return np.concatenate(values, axis=1)

        # Short batches are joined, so that they fill the kernel's vectors.
        task_size = batch_size
        if batch_size < _SHORT_BATCH:
            task_size = math.lcm(batch_size, _RESAMPLES_PER_VECTOR)
        tasks = blocks(0, self._n_resamples, task_size)
        threads = 1
        if not on_one_thread:
            threads = threads_for(sum(sample_rows) * self._n_resamples)
        with progress_bar(self._n_resamples) as advance:
            return np.concatenate(run_tasks(run_task, tasks, threads), axis=1)

    def with_unseen_rows(self, measure: Measure) -> Array:
        """Return what `measure` gives if the sample had a few more rows at one end of its scores.

        There is a row for each model, and a column for each class at each end.
        """
        n_units = self._strata[-1]
        draws = empty_draws(len(_PADDING_LABELS), n_units + len(_PADDING_LABELS))
        draws[:, :n_units] = 1
        draws[:, n_units:] = UNSEEN_ROWS * np.eye(len(_PADDING_LABELS))
        n_models = len(self._samples[0].models)
        models = (self._sorted_classes(model, padded=True) for model in range(n_models))
        return np.array([measure(classes, draws) for classes in models])

    def _draw(self, resamples: slice, batch_size: int, padded: bool) -> Array:
        """Return the matrix of draws for some resamples, which begin with a new batch."""
        n_units = self._strata[-1]
        n_padding_rows = len(_PADDING_LABELS) if padded else 0
        draws = empty_draws(resamples.stop - resamples.start, n_units + n_padding_rows)
        for batch in blocks(0, len(draws), batch_size):
            seeds = [*self._entropy, resamples.start + batch.start]
            generator = np.random.Generator(np.random.SFC64(seeds))
            draw(generator, self._strata, draws[batch])
            if padded:
                draws[batch, n_units:] = _draw_padding(generator, batch.stop - batch.start)
        return draws

    def _sorted_classes(self, model: int, padded: bool) -> list[SortedRows]:
        """Sort one model's scores in each sample."""
        # A second model gets the opposite scores, so that the two disagree on every padding row.
        is_on_top = _PADDING_IS_ON_TOP if model == 0 else ~_PADDING_IS_ON_TOP

        classes = []
        for sample, units in zip(self._samples, self._units, strict=True):
            rows = Rows(sample.positive, sample.models[model], sample.weights)
            if padded:
                rows, units = _with_padding(sample, rows, units, self._strata[-1], is_on_top)
            classes.append(SortedRows(rows, units, self._scratch))
        return classes


def _draw_padding(generator: np.random.Generator, n_resamples: int) -> Array:
    """Return how often each resample takes each padding row.

    Gamma weights are those of Rubin's (1981) Bayesian bootstrap, which lets a row have a mean below
    1. They are rounded at random to whole rows, so that unweighted counts stay unweighted.
    """
    shape = (n_resamples, len(_PADDING_LABELS))
    return (generator.gamma(PADDING, size=shape) + generator.random(shape)).astype(np.uint8)


def _with_padding(
    sample: Sample, rows: Rows, units: Array, n_units: int, is_on_top: Array
) -> tuple[Rows, Array]:
    """Return a model's rows and their units, with the padding rows of each class that they have.

    The padding rows are units of their own, numbered from `n_units`.
    """
    # Each weighs what an unseen row would. Without weights, it is repeated that often.
    class_of_padding = np.where(_PADDING_LABELS, 0, 1)
    repeats = np.take(sample.class_rows, class_of_padding).clip(max=1)
    weights = None
    if rows.weights is None:
        repeats *= np.take(sample.unit_weights, class_of_padding).round().astype(int)
    else:
        order = engines.order(Rows(rows.labels, rows.scores), with_thresholds=False)
        padding_weights = np.take(sample.unseen_weights(order), class_of_padding)
        weights = np.append(rows.weights, padding_weights.repeat(repeats))

    padding_scores = np.where(is_on_top, rows.scores.max(), rows.scores.min())
    padding_units = n_units + np.arange(len(_PADDING_LABELS))
    labels = np.append(rows.labels, _PADDING_LABELS.repeat(repeats))
    scores = np.append(rows.scores, padding_scores.repeat(repeats))
    return Rows(labels, scores, weights), np.append(units, padding_units.repeat(repeats))
