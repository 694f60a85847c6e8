"""Every number in a report: each model's metrics, on all rows and on each slice.

`measure` makes the report of one set of rows, and `measure_slices` calls it for each slice.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .. import _tuning
from .._inputs.groups import Groups, plain_keys
from .._tables import calibration_line
from .._tables.influences import AVERAGE_PRECISION, ROC_AUC, Analytic
from .._tables.intervals import AucMethod, as_gini, interval
from .._tables.variance import FEW_UNITS, Estimate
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
from ..interval import Interval
from ..points import OperatingPoint
from ..uncertainty import significance
from ..uncertainty.results import PairedTest
from ..uncertainty.significance import TestMethod
from . import notes
from .columns import ScoredRows
from .counting import CountedModel, count_models
from .records import RATES_WITH_INTERVALS, CalibrationSummary, ModelReport, Overall
from .results import Report
from .rules import BestThreshold, GivenThresholds, ThresholdRule
from .weak_slices import find_weak_slices

# The methods of the paired test and of the rates that go with each method of the AUC's interval.
_TEST_METHODS: dict[AucMethod, TestMethod] = {"auto": "auto", "delong": "delong", "score": "padded"}
_RATE_METHODS: dict[AucMethod, Any] = {"auto": "auto", "delong": "wilson", "score": "exact"}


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
    """A slice's value in each of the columns that slice the rows, and its rows."""

    key: tuple[Any, ...]
    rows: ScoredRows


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

    slices = []
    for key, part in zip(keys, rows.by_group(groups), strict=True):
        # Rows of no weight count as absent, and so does a slice that has no others. The
        # first row usually shows that it has some.
        if part.weights is None or part.weights[0] > 0 or part.weights.any():
            slices.append(Slice(key, part))
    return slices


def measure_slices(slices: list[Slice], options: ReportOptions, report: Report) -> Report:
    """Return the report of all rows with a report for each slice, at the same thresholds."""
    if isinstance(options.rule, BestThreshold):
        thresholds = {}
        for model in report.models:
            point = model.operating_point
            thresholds[model.name] = None if point is None else point.threshold
        rule = GivenThresholds(thresholds, f"{report.threshold_rule}, on all rows")
        options = replace(options, rule=rule)

    def measure_slice(part: Slice) -> tuple[Report, list[Estimate]]:
        part_report, aucs = measure(part.rows, options)
        return replace(part_report, key=part.key), aucs

    # A short slice's time goes mostly to Python, which runs on one thread at a time.
    threads = 1
    if report.rows >= len(slices) * _tuning.THREADED_SLICE_ROWS:
        threads = threads_for(report.rows)
    parts, aucs = zip(*run_tasks(measure_slice, slices, threads), strict=True)
    return replace(report, slices=parts, _weak_slices=find_weak_slices(aucs, options.confidence))


def measure(rows: ScoredRows, options: ReportOptions) -> tuple[Report, list[Estimate]]:
    """Return the report of these rows, without slices, and each model's estimate of ROC AUC.

    The report's notes are the warnings that arose.
    """
    top_classes = None
    if rows.has_many_classes:
        top_classes = np.column_stack(list(rows.scores.values())).argmax(axis=1)

    # Measure each model, or each class against the rest.
    models = []
    aucs = []
    model_notes = []
    positive_rows = []
    first_model = None
    for index, counted in enumerate(count_models(rows)):
        name = counted.name
        counts = counted.counts
        is_positive = rows.is_positive(index)
        positive_rows.append(int(np.count_nonzero(is_positive)))
        with collected_warnings() as warnings:
            if options.rule is not None:
                point = options.rule.operating_point(name, counts, name in rows.negated)
            else:
                is_flagged = np.asarray(top_classes == index)
                point = _point_of_decisions(is_positive, is_flagged, rows.weights)
            model, auc = _measure_model(counted, first_model, rows, is_positive, point, options)
        models.append(model)
        aucs.append(auc)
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
    report = Report(
        rows=len(rows.labels),
        positives=positives,
        prevalence=prevalence,
        class_names=rows.class_names,
        models=tuple(models),
        overall=overall,
        is_small=smallest_class < FEW_UNITS,
        weighted=rows.weights is not None,
        confidence=options.confidence,
        method=options.method,
        threshold_rule="each row's top score" if options.rule is None else options.rule.description,
        notes=tuple(notes.merge(model_notes)),
    )
    return report, aucs


def _point_of_decisions(
    is_positive: Array, is_flagged: Array, weights: Array | None
) -> OperatingPoint:
    """Return the confusion matrix of decisions that no threshold made, so its threshold is nan."""
    point = threshold_counts(is_positive, is_flagged, weights).at(True)
    return point._at(math.nan)


def _measure_model(
    model: CountedModel,
    first_model: CountedModel | None,
    rows: ScoredRows,
    is_positive: Array,
    point: OperatingPoint | None,
    options: ReportOptions,
) -> tuple[ModelReport, Estimate]:
    """Return a model's metrics, with tests against any `first_model`, and its AUC's estimate."""
    counts = model.counts

    def of_metric(analytic: Analytic) -> _Measured:
        return _measure_with_interval(analytic, model, first_model, options)

    threads = threads_for(len(is_positive))
    auc, average_precision = run_tasks(of_metric, [ROC_AUC, AVERAGE_PRECISION], threads)
    intervals = {
        "roc_auc": auc.interval,
        "gini": as_gini(auc.interval),
        "average_precision": average_precision.interval,
    }
    if point is not None and rows.is_simple_sample:
        method = _RATE_METHODS[options.method]
        for rate in RATES_WITH_INTERVALS:
            intervals[rate] = point.interval(rate, options.confidence, method=method)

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

    report = ModelReport(
        name=model.name,
        roc_auc=auc.interval.estimate,
        gini=intervals["gini"].estimate,
        average_precision=average_precision.interval.estimate,
        ks=counts.ks(),
        break_even=counts.break_even(),
        intervals=intervals,
        paired_test=auc.test,
        average_precision_test=average_precision.test,
        grouped_roc_auc=grouped_auc,
        operating_point=point,
        calibration=calibration,
        lower_is_positive=model.name in rows.negated,
        counts=counts,
    )
    return report, auc.estimate


class _Measured(NamedTuple):
    estimate: Estimate
    interval: Interval
    test: PairedTest | None


def _measure_with_interval(
    analytic: Analytic,
    model: CountedModel,
    first_model: CountedModel | None,
    options: ReportOptions,
) -> _Measured:
    """Return a model's metric with its interval, and a test against any `first_model`."""
    joint = model.estimate(analytic, first_model)
    estimate = joint.estimates[0]
    test = None
    if first_model is not None:
        difference = significance.paired(analytic, joint, 0, 1, _TEST_METHODS[options.method])
        test = significance.t_test(analytic, difference, options.confidence)
    return _Measured(
        estimate, interval(analytic, estimate, options.confidence, options.method), test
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
