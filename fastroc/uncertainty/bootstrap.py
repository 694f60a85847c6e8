"""Bootstrap intervals. The rows are sorted once, and a resample only redraws how often each is taken."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from .. import _catalog
from .._inputs.arrays import as_array
from .._inputs.lazy import computed
from .._inputs.values import OptionError, check_choice, check_count, check_range
from .._tables.variance import Sizes
from .._types import Array, Label, MetricName
from .._warnings import warn
from ..counts import ThresholdCounts
from ..multiclass import ClassCounts
from ..multiclass.averaging import Average, Undefined, check_options
from . import limits, measures
from .classes import ClassSample, as_class_sample
from .resampling import Measure, Resampler, Seed, class_of_each_unit
from .results import Interval
from .sample import Sample, as_sample

Metric = MetricName | Callable[[ThresholdCounts], float | None] | Callable[[ClassCounts], float | None]
Method = Literal["percentile", "padded"]


def bootstrap_ci(
    y_true: ArrayLike,
    y_score: ArrayLike,
    metric: Metric = "roc_auc",
    baseline: ArrayLike | None = None,
    n_resamples: int = 2000,
    confidence: float = 0.95,
    cluster: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
    seed: Seed = None,
    *,
    stratified: bool | None = None,
    method: Method = "percentile",
    ignore_label: Label | None = None,
    labels: ArrayLike | None = None,
    average: Average = "macro",
    undefined: Undefined = "nan",
    from_logits: bool | None = None,
) -> Interval:
    """Compute a metric with its bootstrap interval.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label, ignore_label
        As in `threshold_counts`, or for a matrix of scores as in `class_counts`. A row is drawn together with its
        weight, so weights are sampling weights, as in `roc_auc_ci`.
    metric : str or callable
        Any name that `ThresholdCounts.metric` takes. Or a function from `ThresholdCounts`, or for a matrix from
        `ClassCounts`, to a number, which may be infinite. It runs on the calling thread.
    baseline : array-like shaped like y_score, optional
        Another model's scores. The result is then the metric of `y_score` minus that of `baseline`, with both
        measured on the same resamples.
    n_resamples : int
        At least 2.
    confidence, cluster
        As in `roc_auc_ci`. Clusters are drawn whole.
    seed : int or numpy.random.Generator, optional
        The same seed gives the same result, on any number of threads.
    stratified : bool, optional
        Whether each class is resampled apart, and so keeps exactly its number of rows, or of clusters. The default
        does so only where the class sizes cannot matter: for "roc_auc", "gini", "ks" and "equal_error_rate" on
        binary rows without clusters.
    method : {"percentile", "padded"}
        "percentile" takes percentiles of the resamples, and widens them for bias. It warns where they tend to be
        too narrow: with few rows or clusters of a class, or a value near 0 or 1. "padded" holds there too. It also
        resamples with half a row of each class added at the highest and at the lowest score, which makes the counts
        weighted, and widens the limits by Student's t.
    labels, from_logits
        For a matrix, as in `class_counts`. Two columns for two classes need `labels`.
    average, undefined
        For a matrix and a metric by name, as in `ClassCounts.metric`.

    Returns
    -------
    Interval
        The limits are nan, with a warning, unless each class has two rows, or occurs in two clusters.

    Examples
    --------
    >>> import fastroc
    >>> y, score = [1, 1, 0, 1, 0, 0] * 50, [0.9, 0.8, 0.7, 0.6, 0.5, 0.4] * 50
    >>> interval = fastroc.bootstrap_ci(y, score, metric="average_precision", seed=0)
    >>> round(interval.low, 2), round(interval.estimate, 2), round(interval.high, 2)
    (0.89, 0.92, 0.94)
    """
    moves_with_prevalence = callable(metric) or _catalog.named(metric).moves_with_prevalence
    confidence = check_range(confidence, "(0, 1)", "confidence")
    n_resamples = check_count(n_resamples, 2, "n_resamples")
    check_choice(stratified, (True, False, None), "stratified")
    check_choice(method, get_args(Method), "method")
    check_options(average, undefined, allow_none=False)
    models = {"y_score": y_score} | ({} if baseline is None else {"baseline": baseline})
    y_true, models, sample_weight, cluster = computed(y_true, models, sample_weight, cluster)
    if has_classes := _has_classes(y_true, models["y_score"], labels, from_logits):
        if pos_label is not None:
            raise OptionError(f"pos_label is {pos_label!r}, but y_score has a column for each class. Pass one column.")
        by_class = as_class_sample(y_true, models, sample_weight, cluster, labels, ignore_label, from_logits)
        job = _of_classes(by_class, metric, bool(stratified), average, undefined)
    else:
        if stratified is None:
            stratified = cluster is None and not moves_with_prevalence
        sample = as_sample(y_true, sample_weight, cluster, pos_label, ignore_label, **models)
        job = _of_binary(sample, metric, stratified)
    estimate = job.estimates[0] - sum(job.estimates[1:])
    if math.isnan(estimate) and callable(metric):
        warn("The interval is undefined, and so nan: the metric has no value on the whole sample.")
    if math.isnan(estimate) or max(job.samples, key=lambda each: min(each.class_units)).too_few():
        return Interval(estimate, math.nan, math.nan, math.nan)
    resampler = Resampler(job.samples, job.unit_classes, n_resamples, seed)
    plain = resampler.run(job.measure, is_foreign=callable(metric))
    padded = resampler.run(job.measure, is_foreign=callable(metric), padded=True) if method == "padded" else None
    better = 'method="padded"'
    if metric == "roc_auc" and baseline is None and not has_classes:
        better += ', or roc_auc_ci with method="score"'
    sizes = _typical_sizes(job.samples, not stratified if callable(metric) else moves_with_prevalence)
    bounds = _bounds(metric, job.samples, plain if padded is None else np.append(plain, padded))
    return limits.interval(estimate, plain, padded, sizes, confidence, bounds, better)


class _Job(NamedTuple):
    """Each model's estimate, and what to resample. `unit_classes` is None unless it is to be stratified."""

    estimates: list[float]
    samples: list[Sample]
    unit_classes: Array | None
    measure: Measure


def _has_classes(y_true: ArrayLike, y_score: ArrayLike, labels: ArrayLike | None, from_logits: bool | None) -> bool:
    """Two columns for one of labels are usually a binary `predict_proba`, which the binary gate explains."""
    shape = as_array(y_score, "y_score").shape
    is_matrix = len(shape) == 2 and shape[1] > 1
    if labels is None and from_logits is None:
        return is_matrix and (shape[1] > 2 or np.shape(y_true)[1:] == (2,))
    if not is_matrix:
        raise OptionError(
            f"labels and from_logits are for a column for each class, but y_score has shape {shape}. Leave them out, "
            "and name the positive class with pos_label."
        )
    return True


def _of_binary(sample: Sample, metric: Metric, stratified: bool) -> _Job:
    counts = [sample.counts(scores) for scores in sample.models]
    classes = class_of_each_unit(sample.clusters, sample.positive) if stratified else None
    if callable(metric):
        measure = measures.OfCounts(metric, sample.pos_label)
        return _Job([measures.as_number(measure.function(each)) for each in counts], [sample], classes, measure)
    return _Job([each.metric(metric) for each in counts], [sample], classes, measures.Named(metric, False))


def _of_classes(sample: ClassSample, metric: Metric, stratified: bool, average: Average, undefined: Undefined) -> _Job:
    classes = sample.unit_classes() if stratified else None
    if callable(metric):
        samples = sample.by_class()
        measure = measures.OfClassCounts(metric, [each.pos_label for each in samples])
        estimates = [measures.as_number(measure.function(each)) for each in sample.counts]
        return _Job(estimates, samples, classes, measure)
    estimates = [float(each.metric(metric, average, undefined)) for each in sample.counts]
    samples = [sample.pooled()] if average == "micro" else sample.by_class()
    samples = [each for each in samples if _catalog.named(metric).is_defined(*np.array(each.class_rows))]
    return _Job(estimates, samples, classes, measures.Named(metric, average == "weighted"))


def _typical_sizes(samples: list[Sample], like_precision: bool) -> Sizes:
    """The harmonic mean over classes, since a class's bias and variance go as one over its size."""
    sizes_of = Sample.sizes_for_precision if like_precision else Sample.sizes
    sizes = np.array([sizes_of(each) for each in samples if all(each.class_rows)], float)
    rows, units = (sizes[0] if len(sizes) == 1 else 1 / (1 / sizes).mean(axis=0)).tolist()
    return Sizes(tuple(rows), tuple(units))


def _bounds(metric: Metric, samples: list[Sample], values: Array) -> tuple[float, float]:
    """The metric's range. A function that never passes 0, 1 or the scores themselves is taken to be unable to."""
    if not callable(metric):
        return _catalog.named(metric).span
    if len(samples) == 1 and np.isfinite(values).all():
        scores = np.concatenate(samples[0].models)
        if np.isin(values, scores).all():
            return float(scores.min()), float(scores.max())
    return -math.inf if (values < 0).any() else 0.0, math.inf if (values > 1).any() else 1.0
