"""`bootstrap_ci`. The rows are sorted once, and a resample only redraws how often each is taken."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.arguments import Arguments
from .._inputs.values import OptionError, as_returned_number, check_choice, check_range
from .._tables import catalog
from .._tables.intervals import warn_of_narrow_method
from .._tables.variance import SampleSizes
from .._types import Array, Label, MetricName
from .._warnings import collected_warnings, warn
from ..counts import ThresholdCounts
from ..interval import Interval
from ..multiclass import ClassCounts
from ..multiclass.averaging import Average, Undefined, check_options
from ..multiclass.losses import MULTICLASS_LOSSES
from . import measures, percentiles
from .classes import ClassSample, as_class_sample
from .percentiles import Resampled
from .resampling import Measure, Resampler, Seed, as_n_resamples, class_of_each_unit
from .sample import Sample, as_sample, read_sample

MetricOrFunction = (
    MetricName | Callable[[ThresholdCounts], float | None] | Callable[[ClassCounts], float | None]
)
Method = Literal["auto", "percentile", "padded"]


def bootstrap_ci(
    y_true: ArrayLike,
    y_score: ArrayLike,
    metric: MetricOrFunction = "roc_auc",
    baseline: ArrayLike | None = None,
    n_resamples: int = 2000,
    confidence: float = 0.95,
    cluster: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
    seed: Seed = None,
    *,
    stratified: bool | None = None,
    method: Method = "auto",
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
        As in `threshold_counts`, or for a matrix of scores as in `class_counts`. A row is drawn
        together with its weight, so weights are sampling weights, as in `roc_auc_ci`.
    metric : str or callable
        Any name that `ThresholdCounts.metric` takes, or a function from `ThresholdCounts` to a
        number, which may be infinite. For a matrix, the function gets `ClassCounts`. It runs on
        the calling thread: for the sample, for each resample, and a few more times to check the
        interval. For exclusive classes, "log_loss" and "brier" are the multiclass losses of
        `log_loss` and `brier_score_loss`, whatever the `average`.
    baseline : array-like shaped like y_score, optional
        Another model's scores. The result is then the metric of `y_score` minus that of
        `baseline`, with both measured on the same resamples.
    n_resamples : int
        From 2 to 1,000,000.
    confidence, cluster
        As in `roc_auc_ci`. Clusters are drawn whole.
    seed : int or numpy.random.Generator, optional
        The same seed gives the same result, on any number of threads.
    stratified : bool, optional
        Whether each class is resampled apart, and so keeps its number of rows or clusters. The
        default does so only where the class sizes cannot matter: for "roc_auc", "gini", "ks" and
        "equal_error_rate", on binary rows without clusters.
    method : {"auto", "percentile", "padded"}
        "percentile" takes percentiles of the resamples. They are too narrow for a maximum such as
        KS, and with few rows or clusters of a class, a value near 0 or 1, or one that a few extreme
        rows decide. "padded" holds there too. It widens them for bias and by Student's t, and also
        resamples with a few rows of each class added at the highest and at the lowest score. "auto"
        widens them for bias alone where that is enough, and is otherwise "padded".
    labels, from_logits
        For a matrix, as in `class_counts`. Two columns for two classes need `labels`.
    average, undefined
        For a matrix and a metric by name, as in `ClassCounts.metric`.

    Returns
    -------
    Interval
        The limits are nan, with a warning, unless each class has two rows, or occurs in two
        clusters.

    See Also
    --------
    compare : The common metrics with no resampling, which is far quicker.
    roc_band : A band for the whole ROC curve.

    References
    ----------
    - Efron and Tibshirani (1993). An Introduction to the Bootstrap. Chapman and Hall.

    Examples
    --------
    >>> import fastroc
    >>> y, score = [1, 1, 0, 1, 0, 0] * 50, [0.9, 0.8, 0.7, 0.6, 0.5, 0.4] * 50
    >>> interval = fastroc.bootstrap_ci(y, score, metric="average_precision", seed=0)
    >>> round(interval.low, 2), round(interval.estimate, 2), round(interval.high, 2)
    (0.87, 0.92, 0.94)
    """
    moves_with_prevalence = callable(metric) or catalog.named(metric).moves_with_prevalence
    confidence = check_range(confidence, "(0, 1)", "confidence")
    n_resamples = as_n_resamples(n_resamples)
    check_choice(stratified, (True, False, None), "stratified")
    check_choice(method, get_args(Method), "method")
    check_options(average, undefined, allow_none=False)

    # Validate the rows, and measure each model on all of them.
    models = {"y_score": y_score}
    if baseline is not None:
        models["baseline"] = baseline
    arguments = read_sample(y_true, models, sample_weight, cluster, ignore_label)
    has_class_columns = _has_class_columns(arguments, labels, from_logits)
    if has_class_columns:
        if pos_label is not None:
            raise OptionError(
                f"pos_label is {pos_label!r}, but y_score has a column for each class. "
                "Pass one column."
            )
        class_sample = as_class_sample(arguments, labels, from_logits)
        plan = _plan_for_classes(class_sample, metric, bool(stratified), average, undefined)
    else:
        if stratified is None:
            stratified = cluster is None and not moves_with_prevalence
        sample = as_sample(arguments, pos_label)
        plan = _plan_for_binary(sample, metric, stratified)

    estimate = plan.estimates[0]
    if baseline is not None:
        estimate -= plan.estimates[1]
    if not _can_resample(plan, estimate, metric):
        return Interval(estimate, math.nan, math.nan, math.nan)

    # A function may be like precision, unless it is stratified.
    is_like_precision = not stratified if callable(metric) else moves_with_prevalence
    sizes = _typical_sizes(plan.samples, is_like_precision)
    resampler = Resampler(plan.samples, plan.unit_classes, n_resamples, seed)
    return _interval(plan, metric, resampler, sizes, confidence, method)


def _interval(
    plan: _Plan,
    metric: MetricOrFunction,
    resampler: Resampler,
    sizes: SampleSizes,
    confidence: float,
    method: Method,
) -> Interval:
    """Run the resamples that a method needs, and turn their values into limits."""
    # A function has given its warnings on the whole sample, so those of the resamples are dropped.
    with collected_warnings():
        values = resampler.run(plan.measure, on_one_thread=callable(metric))
    resampled = Resampled(plan.estimates, values, sizes, _range_of(metric, plan, values))

    # A metric by name is undefined only where a class is absent, as it is in no usable sample.
    if callable(metric) or len(resampled.values) < 2:
        percentiles.drop_undefined(percentiles.differences(values))
    if len(resampled.values) < 2:
        return Interval(resampled.estimate, math.nan, math.nan, math.nan)

    needs_padding = method == "padded" or percentiles.are_too_narrow(resampled)
    if not needs_padding:
        with collected_warnings():
            with_unseen = resampler.with_unseen_rows(plan.measure)
        needs_padding = percentiles.rest_on_extreme_rows(resampled, with_unseen)

    if method == "percentile":
        if needs_padding:
            warn_of_narrow_method(method)
        return percentiles.plain_interval(resampled, confidence)
    if not needs_padding:
        return percentiles.widened_interval(resampled, None, confidence)

    with collected_warnings():
        padded_values = resampler.run(plan.measure, on_one_thread=callable(metric), padded=True)
    bounds = _range_of(metric, plan, np.append(values, padded_values))
    return percentiles.widened_interval(
        resampled._replace(bounds=bounds), padded_values, confidence
    )


class _Plan(NamedTuple):
    """What to resample, and what to measure in each resample.

    Attributes
    ----------
    estimates : list of float
        Each model's value on the whole sample.
    samples : list of Sample
        A binary problem, or one for each class.
    unit_classes : ndarray or None
        The class of each unit, if the resamples are stratified.
    measure : Measure
    """

    estimates: list[float]
    samples: list[Sample]
    unit_classes: Array | None
    measure: Measure


def _has_class_columns(
    arguments: Arguments, labels: ArrayLike | None, from_logits: bool | None
) -> bool:
    """Return whether `y_score` has a column for each class, and is not a binary model's scores."""
    shape = arguments.scores[0].values.shape
    is_matrix = len(shape) == 2 and shape[1] > 1
    if labels is None and from_logits is None:
        # Two columns beside one of labels are usually a binary model's `predict_proba`. The
        # validation of binary input has the advice for that.
        return is_matrix and (shape[1] > 2 or arguments.labels.values.shape[1:] == (2,))
    if not is_matrix:
        raise OptionError(
            "labels and from_logits are for a column for each class, but y_score has shape "
            f"{shape}. Leave them out, and name the positive class with pos_label."
        )
    return True


def _plan_for_binary(sample: Sample, metric: MetricOrFunction, stratified: bool) -> _Plan:
    counts_of_models = [sample.counts(scores) for scores in sample.models]
    unit_classes = None
    if stratified:
        unit_classes = class_of_each_unit(sample.clusters, sample.positive)

    measure: Measure
    if callable(metric):
        measure = measures.FunctionOfCounts(metric, sample.pos_label)
        estimates = [as_returned_number(measure.function(counts)) for counts in counts_of_models]
    else:
        measure = measures.NamedMetric(metric, weighs_classes=False)
        estimates = [counts.metric(metric) for counts in counts_of_models]
    return _Plan(estimates, [sample], unit_classes, measure)


def _plan_for_classes(
    sample: ClassSample,
    metric: MetricOrFunction,
    stratified: bool,
    average: Average,
    undefined: Undefined,
) -> _Plan:
    unit_classes = None
    if stratified:
        unit_classes = sample.unit_classes()

    measure: Measure
    if callable(metric):
        samples = sample.by_class()
        labels = [each.pos_label for each in samples]
        measure = measures.FunctionOfClassCounts(metric, labels)
        estimates = [as_returned_number(measure.function(counts)) for counts in sample.counts]
        return _Plan(estimates, samples, unit_classes, measure)

    if metric in MULTICLASS_LOSSES and sample.has_distributions:
        measure = measures.MulticlassLoss(metric, len(sample.counts[0]))
        estimates = [measure.of_counts(counts) for counts in sample.counts]
        return _Plan(estimates, sample.by_class(), unit_classes, measure)

    measure = measures.NamedMetric(metric, weighs_classes=average == "weighted")
    estimates = [float(counts.metric(metric, average, undefined)) for counts in sample.counts]
    all_samples = [sample.pooled()] if average == "micro" else sample.by_class()

    # A class that has no value on the whole sample has none in any resample.
    samples = []
    for each in all_samples:
        positives, negatives = np.array(each.class_rows)
        if catalog.named(metric).is_defined(positives, negatives):
            samples.append(each)
    return _Plan(estimates, samples, unit_classes, measure)


def _can_resample(plan: _Plan, estimate: float, metric: MetricOrFunction) -> bool:
    """Return whether there is an interval to find. If there is none, the user has been warned."""
    if math.isnan(estimate):
        # A metric by name has given its own warning.
        if callable(metric):
            warn(
                "The interval is undefined, and so nan: the metric has no value on the whole "
                "sample."
            )
        return False
    largest = max(plan.samples, key=lambda sample: min(sample.class_units))
    return not largest.warn_if_too_few()


def _typical_sizes(samples: list[Sample], is_like_precision: bool) -> SampleSizes:
    """Return the sizes of one sample, or their mean over the samples of many classes."""
    all_sizes = []
    for sample in samples:
        if not all(sample.class_rows):
            continue
        if is_like_precision:
            all_sizes.append(sample.sizes_for_precision())
        else:
            all_sizes.append(sample.sizes)
    if len(all_sizes) == 1:
        return all_sizes[0]

    # The mean is harmonic, since a class's bias and variance go as one over its size.
    reciprocals = 1 / np.array(all_sizes, float)
    rows, units = (1 / reciprocals.mean(axis=0)).tolist()
    return SampleSizes(tuple(rows), tuple(units))


def _range_of(metric: MetricOrFunction, plan: _Plan, values: Array) -> tuple[float, float]:
    """Return the least and the greatest value that a metric can take.

    For a function, they are judged from the `values` that it gave in the resamples.
    """
    if isinstance(plan.measure, measures.MulticlassLoss):
        return plan.measure.span
    if not callable(metric):
        return catalog.named(metric).span

    # A function that always gives one of the scores is a threshold.
    if len(plan.samples) == 1 and np.isfinite(values).all():
        scores = np.concatenate(plan.samples[0].models)
        if np.isin(values, scores).all():
            return float(scores.min()), float(scores.max())

    # A function that never passes 0, or 1, is taken to be unable to.
    least = -math.inf if (values < 0).any() else 0.0
    greatest = math.inf if (values > 1).any() else 1.0
    return least, greatest
