"""Every number in a report: each model's metrics, on all rows and on each slice.

`measure` makes the report of one set of rows, and `measure_slices` calls it for each slice.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .. import _tuning
from .._errors import spelling
from .._inputs.groups import Groups, plain_keys
from .._sorting.segments import gather_by_group
from .._tables import calibration_line, catalog, variance
from .._tables.variance import AucMethod
from .._threads import run_tasks, threads_for
from .._types import Array
from .._warnings import collected_warnings, warn
from ..compat.fscores import f1_score
from ..compat.matrices import (
    accuracy_score,
    balanced_accuracy_score,
    confusion_matrix,
    matthews_corrcoef,
)
from ..counts import ThresholdCounts, threshold_counts
from ..grouped import grouped_roc_auc
from ..points import OperatingPoint
from ..uncertainty import delong, placements
from ..uncertainty.results import Interval, PairedTest
from . import notes
from .columns import ScoredRows
from .counting import CountedModel, count_models
from .records import RATES_WITH_INTERVALS, CalibrationSummary, ModelReport, Overall
from .results import Report
from .rules import BestThreshold, GivenThresholds, ThresholdRule

# `evaluate` has one name for all the methods that suit small samples.
_SMALL_SAMPLE_METHODS = {'method="padded"': 'method="score"', 'method="exact"': 'method="score"'}


@dataclass(frozen=True)
class ReportOptions:
    """How the rows are measured.

    Attributes
    ----------
    rule : ThresholdRule or None
        Without a rule, each row's top score decides its class.
    confidence, method
        As in `evaluate`.
    probability_models : frozenset of str
        The models whose calibration is measured. All rows settle this, so that a slice's scores
        are not taken for probabilities because they happen to lie from 0 to 1.
    """

    rule: ThresholdRule | None
    confidence: float
    method: AucMethod
    probability_models: frozenset[str]


class Slice(NamedTuple):
    """A slice's value in each of the columns that slice the rows, and the indices of its rows."""

    key: tuple[Any, ...]
    indices: Array


def find_probability_models(rows: ScoredRows) -> frozenset[str]:
    """Return the names of the columns that can be probabilities of the positive class."""
    names = []
    for name, scores in rows.scores.items():
        if name in rows.negated or scores.dtype.kind != "f":
            continue
        if scores.min() >= 0 and scores.max() <= 1:
            names.append(name)
    return frozenset(names)


def split_into_slices(rows: ScoredRows, groups: Groups) -> list[Slice]:
    """Return a slice for each group, in the order of their keys."""
    key_columns = [plain_keys(column) for column in groups.columns.values()]
    keys = zip(*key_columns, strict=True)

    row_numbers = np.arange(len(groups.codes))
    (order,), offsets = gather_by_group(groups.codes, groups.n_groups, [row_numbers])

    slices = []
    weights = rows.weights
    for key, indices in zip(keys, np.split(order, offsets[1:-1]), strict=True):
        # Rows of no weight count as absent, and so does a slice that has no others. The
        # first row usually shows that it has some.
        if weights is None or weights[indices[0]] > 0 or weights[indices].any():
            slices.append(Slice(key, indices))
    return slices


def measure_slices(
    rows: ScoredRows, slices: list[Slice], options: ReportOptions, report: Report
) -> tuple[Report, ...]:
    """Return a report for each slice, at the thresholds of `report`, which is of all rows."""
    if isinstance(options.rule, BestThreshold):
        thresholds = {}
        for model in report.models:
            point = model.operating_point
            thresholds[model.name] = None if point is None else point.threshold
        rule = GivenThresholds(thresholds, f"{report.threshold_rule}, on all rows")
        options = replace(options, rule=rule)

    def measure_slice(part: Slice) -> Report:
        return replace(measure(rows.take(part.indices), options), key=part.key)

    # A short slice's time goes mostly to Python, which runs on one thread at a time.
    threads = 1
    if len(rows.labels) >= len(slices) * _tuning.THREADED_SLICE_ROWS:
        threads = threads_for(len(rows.labels))
    return tuple(run_tasks(measure_slice, slices, threads))


def measure(rows: ScoredRows, options: ReportOptions) -> Report:
    """Return the report of these rows, without slices. Its notes are the warnings that arose."""
    top_classes = None
    if rows.has_many_classes:
        top_classes = np.column_stack(list(rows.scores.values())).argmax(axis=1)

    # Measure each model, or each class against the rest.
    models = []
    model_notes = []
    positive_rows = []
    first_model = None
    for index, counted in enumerate(count_models(rows)):
        name = counted.name
        counts = counted.counts
        is_positive = rows.is_positive(index)
        positive_rows.append(int(np.count_nonzero(is_positive)))
        with collected_warnings() as warnings, spelling(_SMALL_SAMPLE_METHODS):
            if options.rule is not None:
                point = options.rule.operating_point(name, counts, name in rows.negated)
            else:
                is_flagged = np.asarray(top_classes == index)
                point = _point_of_decisions(is_positive, is_flagged, rows.weights)
            models.append(_measure_model(counted, first_model, rows, is_positive, point, options))
        model_notes += notes.from_measuring(name, counts, warnings)
        if index == 0 and not rows.has_many_classes:
            first_model = counted

    # Describe the rows as a whole.
    positives = None
    prevalence = None
    overall = None
    if top_classes is None:
        positives = positive_rows[0]
        prevalence = models[0].counts.prevalence
    else:
        # These warnings are dropped. They are about an absent class, which has a note already.
        with collected_warnings():
            overall = _measure_all_classes(rows, top_classes, models)

    fewest_negative_rows = len(rows.labels) - max(positive_rows)
    smallest_class = min(min(positive_rows), fewest_negative_rows)
    return Report(
        rows=len(rows.labels),
        positives=positives,
        prevalence=prevalence,
        class_names=rows.class_names,
        models=tuple(models),
        overall=overall,
        is_small=smallest_class < _tuning.FEW_UNITS,
        weighted=rows.weights is not None,
        confidence=options.confidence,
        method=options.method,
        threshold_rule="each row's top score" if options.rule is None else options.rule.description,
        notes=tuple(notes.merge(model_notes)),
    )


def _point_of_decisions(
    is_positive: Array, is_flagged: Array, weights: Array | None
) -> OperatingPoint:
    """Return the confusion matrix of decisions that no threshold made, so its threshold is nan."""
    point = threshold_counts(is_positive, is_flagged, weights).at(True)
    return OperatingPoint(math.nan, point.tp, point.fp, point.positives, point.negatives)


def _measure_model(
    model: CountedModel,
    first_model: CountedModel | None,
    rows: ScoredRows,
    is_positive: Array,
    point: OperatingPoint | None,
    options: ReportOptions,
) -> ModelReport:
    """Return the metrics of a model, with a test against `first_model` if that is given."""
    counts = model.counts
    intervals = _auc_intervals(model, rows, options)
    if point is not None and rows.is_simple_sample:
        intervals |= _rate_intervals(point, options)

    paired_test = None
    if first_model is not None:
        paired_test = _paired_test(model, first_model, options)

    grouped_auc = None
    if rows.clusters is not None:
        scores = rows.scores[model.name]
        grouped_auc = grouped_roc_auc(
            is_positive, scores, rows.clusters, sample_weight=rows.weights
        )

    calibration = None
    if model.name in options.probability_models:
        calibration = _summarize_calibration(counts)
        _warn_of_calibration_line(counts)

    roc_auc = intervals["roc_auc"].estimate
    return ModelReport(
        name=model.name,
        roc_auc=roc_auc,
        gini=catalog.gini(roc_auc),
        average_precision=counts.average_precision(),
        ks=counts.ks(),
        break_even=counts.break_even(),
        intervals=intervals,
        paired_test=paired_test,
        grouped_roc_auc=grouped_auc,
        operating_point=point,
        calibration=calibration,
        lower_is_positive=model.name in rows.negated,
        counts=counts,
    )


def _auc_intervals(
    model: CountedModel, rows: ScoredRows, options: ReportOptions
) -> dict[str, Interval]:
    """Return the intervals of ROC AUC and of Gini, which is `2 * AUC - 1`."""
    if rows.is_simple_sample:
        estimate = variance.of_table(model.counts._table)
    elif model.placements is None:
        estimate = variance.UNDEFINED
    else:
        estimate = placements.estimate(model.sample, model.placements)
    auc = variance.interval(estimate, options.confidence, options.method)
    gini = Interval(
        estimate=2 * auc.estimate - 1,
        low=2 * auc.low - 1,
        high=2 * auc.high - 1,
        standard_error=2 * auc.standard_error,
    )
    return {"roc_auc": auc, "gini": gini}


def _rate_intervals(point: OperatingPoint, options: ReportOptions) -> dict[str, Interval]:
    """Return the intervals of the rates at a threshold, by name."""
    method: Any = "exact" if options.method == "score" else "wilson"
    intervals: dict[str, Interval] = {}
    for rate in RATES_WITH_INTERVALS:
        intervals[rate] = point.interval(rate, options.confidence, method=method)
    return intervals


def _paired_test(model: CountedModel, other: CountedModel, options: ReportOptions) -> PairedTest:
    """Test the ROC AUC of `model` minus that of `other`."""
    if model.placements is None or other.placements is None:
        return delong.undefined_test(math.nan)
    method: delong.TestMethod = "padded" if options.method == "score" else "delong"
    return delong.paired_test(
        model.sample, model.placements, other.placements, options.confidence, method
    )


def _summarize_calibration(counts: ThresholdCounts) -> CalibrationSummary:
    """Return the metrics that read the scores as probabilities."""
    bins = counts.calibration()
    mean_score = float(np.average(bins["predicted"], weights=bins["weight"]))
    return CalibrationSummary(counts.log_loss(), counts.brier(), mean_score, bins)


def _warn_of_calibration_line(counts: ThresholdCounts) -> None:
    """Say why the calibration line is nan, if it is. It is fitted only when it is used."""
    try:
        calibration_line.check(counts._table)
    except ValueError as error:
        warn(str(error))


def _measure_all_classes(
    rows: ScoredRows, top_classes: Array, classes: list[ModelReport]
) -> Overall:
    """Return the metrics of many classes together. The means leave out a class with no rows."""
    present = [index for index, each in enumerate(classes) if each.counts.positives > 0]
    aucs = np.array([classes[index].roc_auc for index in present])
    average_precisions = np.array([classes[index].average_precision for index in present])
    class_sizes = np.array([classes[index].counts.positives for index in present], np.float64)

    labels = rows.labels
    weights = rows.weights
    macro_f1 = f1_score(labels, top_classes, labels=present, average="macro", sample_weight=weights)
    every_class = np.arange(len(classes))
    matrix = confusion_matrix(labels, top_classes, labels=every_class, sample_weight=weights)
    return Overall(
        accuracy=accuracy_score(labels, top_classes, sample_weight=weights),
        balanced_accuracy=balanced_accuracy_score(labels, top_classes, sample_weight=weights),
        macro_f1=float(macro_f1),
        mcc=matthews_corrcoef(labels, top_classes, sample_weight=weights),
        macro_roc_auc=float(aucs.mean()),
        weighted_roc_auc=float(np.average(aucs, weights=class_sizes)),
        macro_average_precision=float(average_precisions.mean()),
        confusion_matrix=matrix,
    )
