"""Bootstrap intervals. The rows are sorted once, and a resample only redraws how often each is taken."""

import math
import threading
from collections.abc import Callable, Iterator
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _catalog, _engines, _kernels
from .._engines.rows import Rows
from .._inputs.values import check_count, check_range
from .._tables import summaries
from .._tables.table import Table
from .._tables.variance import warn_of_zero_variance
from .._threads import blocks, run_tasks, threads_for
from .._types import Array, MetricName
from .._warnings import warn
from ..counts import ThresholdCounts
from .results import Interval, RocBand
from .sample import Sample, as_sample

Metric = MetricName | Callable[[ThresholdCounts], float]
Seed = int | np.random.Generator | None

TASK_ROWS = 1 << 22  # A thread comes back to Python, and so to Ctrl-C, after about this much work.


class _Resampler:
    """One model's rows in score order. A seed draws the same units for every model of a sample."""

    def __init__(self, sample: Sample, scores: Array) -> None:
        (order, last), rows = _engines.order(Rows(sample.positive, scores)), len(scores)
        if sample.clusters is None:
            positives_so_far = np.cumsum(sample.positive)
            strata = [0, positives_so_far[-1], rows]
            units = np.where(sample.positive, positives_so_far - 1, strata[1] + np.arange(rows) - positives_so_far)
        else:
            strata, units = [0, sample.clusters.max() + 1], sample.clusters
        weights = None if sample.weights is None else sample.weights[order]
        marks = sample.positive[order] + 2 * last.astype(np.uint8)
        self._rows = np.array(strata), units.astype(order.dtype)[order], marks, weights
        self._thresholds, self._pos_label = scores[order[last]], sample.pos_label

    def _scratch(self) -> tuple[Array, Array, Array]:
        strata, _, _, weights = self._rows
        tp, fp = np.empty((2, len(self._thresholds) + 1), np.int64 if weights is None else np.float64)
        return np.empty(strata[-1], np.uint8), tp, fp  # The chance of drawing one unit 256 times is below 1e-500.

    def measure(self, metric: _catalog.Metric, seeds: Array) -> Array:
        values, rows, local = np.empty(len(seeds)), len(self._rows[1]), threading.local()

        def run(part: slice) -> None:
            if not hasattr(local, "scratch"):
                local.scratch = self._scratch()
            times, tp, fp = local.scratch
            for i in range(part.start, part.stop):
                size = _kernels.resample.resample_table(seeds[i], *self._rows, times, None, tp, fp)
                table = Table(tp[:size], tp[:size], fp[:size])
                values[i] = metric.of_table(table) if all(table.totals) else math.nan

        threads = threads_for(rows * len(seeds))
        run_tasks(run, blocks(0, len(seeds), max(1, min(TASK_ROWS // rows, len(seeds) // threads))), threads)
        return values

    def counts(self, seeds: Array) -> Iterator[ThresholdCounts | None]:
        """Each resample's counts, or None if it lacks a class, as a draw of clusters can."""
        (times, tp, fp), kept = self._scratch(), np.empty(len(self._thresholds) + 1, np.int64)
        for seed in seeds.tolist():
            size = _kernels.resample.resample_table(seed, *self._rows, times, kept, tp, fp)
            counts = ThresholdCounts(self._thresholds[kept[:size]], tp[:size].copy(), fp[:size].copy(), self._pos_label)
            yield counts if counts.positives and counts.negatives else None


def _seeds(seed: Seed, n_resamples: int) -> Array:
    return np.random.default_rng(seed).integers(2**63, size=check_count(n_resamples, 2, "n_resamples"))


def _usable(values: Array) -> Array:
    """The resamples whose value is defined. If fewer than two are, one of nan."""
    usable = values[np.isfinite(values).reshape(len(values), -1).all(axis=1)]
    if len(usable) < len(values):
        warn(f"The metric is undefined in {len(values) - len(usable)} of {len(values)} resamples, which are left out.")
    return usable if len(usable) > 1 else np.full_like(values[:2], math.nan)


def _percentiles(values: Array, confidence: float, bias: float = 0.0) -> Array:
    normal = NormalDist()
    deviate = normal.inv_cdf((1 - confidence) / 2)
    return np.quantile(values, [normal.cdf(2 * bias + deviate), normal.cdf(2 * bias - deviate)], axis=0)


def _bias(values: Array, estimate: float) -> float:
    """Efron's (1981) bias correction. Resampling inflates a maximum, such as KS, and plain percentiles follow it."""
    below = ((values < estimate).sum() + (values <= estimate).sum() + 1) / (2 * len(values) + 2)
    return NormalDist().inv_cdf(below)


def bootstrap_ci(
    y_true: ArrayLike,
    y_score: ArrayLike,
    metric: Metric = "roc_auc",
    baseline: ArrayLike | None = None,
    n_resamples: int = 2000,
    confidence: float = 0.95,
    cluster: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    seed: Seed = None,
) -> Interval:
    """Compute a metric with its bias-corrected percentile bootstrap interval.

    Positives and negatives are resampled apart, so each keeps its number. With `cluster`, whole clusters are drawn.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label
        As in `threshold_counts`. A row is drawn together with its weight.
    metric : {"roc_auc", "average_precision", "ks"} or callable
        A callable takes a `ThresholdCounts` and returns a number. It runs on the calling thread.
    baseline : array-like of shape (n,), optional
        Another model's scores. The result is then the metric of `y_score` minus that of `baseline`, with both
        measured on the same resamples.
    n_resamples : int
        At least 2.
    confidence, cluster
        As in `roc_auc_ci`.
    seed : int or numpy.random.Generator, optional
        The same seed gives the same result, on any number of threads.

    Returns
    -------
    estimate, low, high, standard_error : float
        A named tuple. The limits are nan, with a warning, unless each class has two rows, or occurs in two clusters.

    Examples
    --------
    >>> import fastroc
    >>> y, score = [1, 1, 0, 1, 0, 0] * 50, [0.9, 0.8, 0.7, 0.6, 0.5, 0.4] * 50
    >>> interval = fastroc.bootstrap_ci(y, score, metric="average_precision", seed=0)
    >>> round(interval.low, 2), round(interval.estimate, 2), round(interval.high, 2)
    (0.89, 0.92, 0.94)
    """
    if not callable(metric):
        _catalog.named(metric)
    confidence, seeds = check_range(confidence, "(0, 1)", "confidence"), _seeds(seed, n_resamples)
    models = {"y_score": y_score} | ({} if baseline is None else {"baseline": baseline})
    sample = as_sample(y_true, sample_weight, cluster, pos_label, **models)
    function = metric if callable(metric) else getattr(ThresholdCounts, metric)

    def resampled(scores: Array) -> Array:
        resampler = _Resampler(sample, scores)
        if not callable(metric):
            return resampler.measure(_catalog.named(metric), seeds)
        return np.array([_number(function(each)) if each else math.nan for each in resampler.counts(seeds)])

    estimate = float(np.subtract.reduce([_number(function(sample.counts(scores))) for scores in sample.models]))
    if sample.too_few():
        return Interval(estimate, math.nan, math.nan, math.nan)
    by_model = [resampled(scores) for scores in sample.models]
    values = _usable(np.subtract.reduce(by_model))
    if np.ptp(values) == 0 and (values.any() or np.ptp(by_model[0]) == 0):  # Else two models simply rank alike.
        warn_of_zero_variance("roc_auc_ci")
    low, high = _percentiles(values, confidence, _bias(values, estimate)).tolist()
    return Interval(estimate, low, high, float((values - values[0]).std(ddof=1)))


def _number(value: Any) -> float:
    if value is None:
        return math.nan
    if np.ndim(value) or np.asarray(value).dtype.kind not in "biuf":
        raise ValueError(f"metric must return a single number, but it returned a {type(value).__name__}.")
    return float(value)


def roc_band(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    n_resamples: int = 2000,
    confidence: float = 0.95,
    cluster: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    seed: Seed = None,
) -> RocBand:
    """Compute a pointwise percentile bootstrap band for the ROC curve, which `fastroc.plot.roc` can draw.

    Pointwise means that the level holds at each false positive rate alone. The chance that the whole true curve
    lies within the band is lower.

    Parameters
    ----------
    y_true, y_score, n_resamples, confidence, cluster, sample_weight, pos_label, seed
        As in `bootstrap_ci`.

    Returns
    -------
    fpr, low, high : ndarray
        False positive rates from 0 to 1 in steps of 0.005, and the limits of the true positive rate at each.
    confidence : float

    Examples
    --------
    >>> import fastroc
    >>> band = fastroc.roc_band([1, 1, 0, 1, 0, 0] * 50, [0.9, 0.8, 0.7, 0.6, 0.5, 0.4] * 50, seed=0)
    >>> print(band.fpr[20], band.low[20] < 2 / 3 < band.high[20])
    0.1 True
    """
    confidence, seeds = check_range(confidence, "(0, 1)", "confidence"), _seeds(seed, n_resamples)
    sample = as_sample(y_true, sample_weight, cluster, pos_label, y_score=y_score)
    fpr = np.arange(201) / 200
    undefined = np.full_like(fpr, math.nan)
    if sample.too_few():
        return RocBand(fpr, undefined, undefined, confidence)
    resamples = _Resampler(sample, sample.models[0]).counts(seeds)
    curves = np.array([summaries.recall_at(each.tp, each.fp, fpr) if each else undefined for each in resamples])
    low, high = _percentiles(_usable(curves), confidence)
    return RocBand(fpr, low, high, confidence)
