"""The figures of a report, from rows that have passed the gate."""

import contextlib
import math
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _tuning
from .._tables.variance import AucMethod
from .._types import Array
from ..compat.fscores import f1_score
from ..compat.matrices import accuracy_score, balanced_accuracy_score, confusion_matrix, matthews_corrcoef
from ..counts import ThresholdCounts, threshold_counts
from ..grouped import grouped_roc_auc
from ..points import OperatingPoint
from ..uncertainty.delong import delong_test, roc_auc_ci
from ..uncertainty.results import Interval
from .columns import Rows
from .data import RATES_WITH_INTERVALS
from .results import Calibration, ModelReport, Overall, Report
from .rules import Best, Given


@dataclass(frozen=True)
class Settings:
    """`negated` and `probabilities` are names of scores. Without a `rule`, a row's top score decides its class."""

    negated: frozenset[str]
    probabilities: frozenset[str]
    rule: Given | Best | None
    confidence: float
    method: AucMethod


@contextlib.contextmanager
def warnings_as(notes: list[str]) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        warnings.filterwarnings("ignore", "The scores look reversed")  # A report has its own note, and its own remedy.
        yield
    # `evaluate` has one name for all the methods that suit small samples.
    messages = (str(each.message) for each in caught if issubclass(each.category, UserWarning))
    notes += dict.fromkeys(re.sub('method="(padded|exact)"', 'method="score"', message) for message in messages)


def gathered(notes: Iterable[tuple[str, str]], separator: str = ", ") -> Iterator[str]:
    """Each note once, after the names that it is about."""
    about: dict[str, list[str]] = {}
    for name, note in notes:
        about.setdefault(note, []).append(name)
    for note, names in about.items():
        yield f"{separator.join(names[:6])}{f' and {len(names) - 6:,} more' * (len(names) > 6)}: {note}"


def measure(rows: Rows, settings: Settings) -> Report:
    notes, models = {name: list[str]() for name in rows.scores}, []
    predicted = np.column_stack(list(rows.scores.values())).argmax(axis=1) if rows.has_many_classes else None
    sizes = []
    for place, name in enumerate(rows.scores):
        positive = rows.labels == place if rows.has_many_classes else rows.labels
        sizes.append(int(np.count_nonzero(positive)))
        counts = threshold_counts(positive, rows.scores[name], rows.weights)
        has_both = counts.positives > 0 and counts.negatives > 0
        with warnings_as(notes[name] if has_both else []):
            if settings.rule:
                point = settings.rule.point(name, counts, name in settings.negated)
            else:
                flagged = threshold_counts(positive, predicted == place, rows.weights).at(True)
                point = OperatingPoint(math.nan, flagged.tp, flagged.fp, flagged.positives, flagged.negatives)
            models.append(_model(name, positive, counts, point, rows, settings))
        if not has_both:
            lacking = "positive" if counts.negatives else "negative"
            notes[name].append(f"There are no {lacking} rows to count, so ROC AUC and some rates are undefined.")
    with warnings_as([]):  # Of a class that is absent, which has its note.
        overall = None if predicted is None else _overall(rows, predicted, models)
    return Report(
        rows=len(rows.labels),
        positives=None if overall else sizes[0],
        prevalence=None if overall else counts.prevalence,
        class_names=rows.class_names,
        models=tuple(models),
        overall=overall,
        is_small=min(*sizes, len(rows.labels) - max(sizes)) < _tuning.FEW_UNITS,
        weighted=rows.weights is not None,
        confidence=settings.confidence,
        method=settings.method,
        threshold_rule=settings.rule.wording if settings.rule else "each row's top score",
        notes=tuple(gathered((name, note) for name in notes for note in notes[name])),
    )


def _model(
    name: str, positive: Array, counts: ThresholdCounts, point: OperatingPoint | None, rows: Rows, settings: Settings
) -> ModelReport:
    scores, first = rows.scores[name], next(iter(rows.scores))
    level, is_careful = settings.confidence, settings.method == "score"
    design: dict[str, Any] = {"cluster": rows.clusters, "sample_weight": rows.weights, "confidence": level}
    if is_plain := rows.clusters is None and rows.weights is None:
        area = counts.roc_auc_ci(confidence=level, method=settings.method)
    else:
        area = roc_auc_ci(positive, scores, method=settings.method, **design)
    gini = Interval(2 * area.estimate - 1, 2 * area.low - 1, 2 * area.high - 1, 2 * area.standard_error)
    intervals = {"roc_auc": area, "gini": gini}
    if point and is_plain:
        for rate in RATES_WITH_INTERVALS:
            intervals[rate] = point.interval(rate, level, method="exact" if is_careful else "wilson")
    test, within, calibration = None, None, None
    if name != first and not rows.has_many_classes:
        test = delong_test(positive, scores, rows.scores[first], method="padded" if is_careful else "delong", **design)
    if rows.clusters is not None:
        within = grouped_roc_auc(positive, scores, rows.clusters, sample_weight=rows.weights)
    if name in settings.probabilities:
        bins = counts.calibration()
        mean_score = float(np.average(bins["predicted"], weights=bins["weight"]))
        calibration = Calibration(counts.log_loss(), counts.brier(), mean_score, bins)
    return ModelReport(
        name=name,
        roc_auc=counts.roc_auc(),
        gini=counts.gini(),
        average_precision=counts.average_precision(),
        ks=counts.ks(),
        break_even=counts.break_even(),
        intervals=intervals,
        paired_test=test,
        grouped_roc_auc=within,
        operating_point=point,
        calibration=calibration,
        lower_is_positive=name in settings.negated,
        counts=counts,
    )


def _overall(rows: Rows, predicted: Array, models: list[ModelReport]) -> Overall:
    """The means leave out a class that has no rows."""
    pair: dict[str, Any] = {"y_true": rows.labels, "y_pred": predicted, "sample_weight": rows.weights}
    present = [place for place, model in enumerate(models) if model.counts.positives]
    areas, precisions, sizes = np.transpose(
        [(model.roc_auc, model.average_precision, model.counts.positives) for model in models]
    )[:, present]
    return Overall(
        accuracy=accuracy_score(**pair),
        balanced_accuracy=balanced_accuracy_score(**pair),
        macro_f1=float(f1_score(**pair, labels=present, average="macro")),
        mcc=matthews_corrcoef(**pair),
        macro_roc_auc=float(areas.mean()),
        weighted_roc_auc=float(np.average(areas, weights=sizes)),
        macro_average_precision=float(precisions.mean()),
        confusion_matrix=confusion_matrix(**pair, labels=np.arange(len(models))),
    )
