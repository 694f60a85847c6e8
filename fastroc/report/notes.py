"""A report's notes: what was left out, and what to be wary of.

`evaluate` gives no warnings. Those that arise while it works become notes, beside the notes that
are written here.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .._errors import spelt
from .._tables.variance import FEW_UNITS
from .._warnings import ReversedScoresWarning
from ..counts import ThresholdCounts
from .columns import ScoredRows
from .formatting import format_list, format_metric
from .records import ModelReport, ReportData, slice_name
from .rules import BestThreshold, ThresholdRule

# An AUC below this suggests reversed scores, however wide its interval is.
_REVERSED_AUC = 0.4

# A mean score is far from the prevalence if both of these are passed. The first asks for a gap
# that matters, such as 0.39 against 0.30, and the second for one that chance does not explain.
_FAR_ODDS_RATIO = 1.5
_FAR_STANDARD_ERRORS = 3

# Scores are nearly probabilities if they pass 0 or 1 by at most this share of their span within
# that range. Logits and other margins pass it by much more.
_NEAR_SHARE_OF_SPAN = 0.05


class Remark(NamedTuple):
    """A message about one model, class or slice, which is its `subject`."""

    subject: str
    message: str


def merge(remarks: Iterable[Remark], separator: str = ", ") -> list[str]:
    """Return one note for each distinct message, after all the subjects that it is about."""
    subjects_by_message: dict[str, list[str]] = {}
    for subject, message in remarks:
        subjects_by_message.setdefault(message, []).append(subject)

    notes = []
    for message, subjects in subjects_by_message.items():
        notes.append(f"{format_list(subjects, separator)}: {message}")
    return notes


def from_measuring(name: str, counts: ThresholdCounts, warnings: list[Warning]) -> list[Remark]:
    """Return the remarks on a model, given the warnings from measuring it."""
    if counts.positives > 0 and counts.negatives > 0:
        # A report has its own note on reversed scores, with its own remedy.
        messages = [str(each) for each in warnings if not isinstance(each, ReversedScoresWarning)]
        return [Remark(name, message) for message in dict.fromkeys(messages)]

    # Nearly every metric warns if a class is absent, and one note says it for them all.
    absent = "positive" if counts.negatives > 0 else "negative"
    message = f"There are no {absent} rows to count, so ROC AUC and some rates are undefined."
    return [Remark(name, message)]


def on_method(report: ReportData, rows: ScoredRows, rule: ThresholdRule | None) -> list[str]:
    """Return the notes on what the weights, the clusters and the choice of thresholds imply."""
    notes = []
    if rows.weights is not None:
        notes.append(
            "Intervals and tests treat the weights as sampling weights. If a weight is a number "
            "of repeated rows, the intervals are too wide."
        )
    if rows.clusters is not None:
        notes.append("Intervals and tests treat the rows of a group as one cluster.")
    if not rows.is_simple_sample:
        notes.append(
            "The rates at a threshold have no intervals, because those need independent rows of "
            "equal weight."
        )

    has_thresholds = any(model.operating_point is not None for model in report.models)
    if isinstance(rule, BestThreshold) and has_thresholds:
        notes.append(
            "Thresholds were chosen on these same rows, so expect the rates at them to be worse "
            "on new data."
        )
    return notes


def on_models(report: ReportData, rows: ScoredRows) -> list[str]:
    """Return the notes on each model's threshold and scores. They are judged on all rows."""
    remarks = []
    for model in report.models:
        remarks += _on_missing_threshold(model)
        remarks += _on_reversed_scores(report, model)
        remarks += _on_few_values(model)
        remarks += _on_mean_score(model, rows)
        remarks += _on_near_probabilities(model, rows)
    return merge(remarks)


def _on_missing_threshold(model: ModelReport) -> list[Remark]:
    if model.operating_point is not None:
        return []
    message = "No threshold meets the limits, so the confusion matrix and its rates are left out."
    return [Remark(model.name, message)]


def _on_reversed_scores(report: ReportData, model: ModelReport) -> list[Remark]:
    looks_reversed = model.roc_auc < _REVERSED_AUC or model.intervals["roc_auc"].high < 0.5
    if not looks_reversed:
        return []

    if report.overall is not None:
        advice = "Check that each class has the right column of scores."
    else:
        action = "drop" if model.lower_is_positive else "pass"
        advice = (
            "Check that the positive class is the right one. If the scores are reversed, "
            f"{action} {spelt('lower_is_positive=True')}."
        )
    return [Remark(model.name, f"ROC AUC is clearly below 0.5. {advice}")]


def _on_few_values(model: ModelReport) -> list[Remark]:
    """Remark on scores that look like the output of `predict`, and not of `predict_proba`."""
    n_values = len(model.counts.thresholds)
    if n_values == 1:
        return [Remark(model.name, "Every row has the same score, so the rows are not ranked.")]
    if n_values == 2:
        message = (
            "The scores have only two values, as decisions do, so ROC AUC is just the balanced "
            "accuracy. If the model also gives probabilities, evaluate those."
        )
        return [Remark(model.name, message)]
    return []


def _on_mean_score(model: ModelReport, rows: ScoredRows) -> list[Remark]:
    """Remark on probabilities whose mean is far from the prevalence, and not by chance."""
    if model.calibration is None or math.isnan(model.roc_auc):
        return []
    mean = model.calibration.mean_score
    prevalence = model.counts.prevalence

    # Compare the two as odds, multiplied out so that a mean of 0 or 1 needs no division.
    lower, higher = sorted([mean * (1 - prevalence), prevalence * (1 - mean)])
    if higher <= _FAR_ODDS_RATIO * lower:
        return []

    # If the scores were right, the prevalence would have this variance at most.
    variance = mean * (1 - mean) / _effective_sample_size(rows)
    if (mean - prevalence) ** 2 <= _FAR_STANDARD_ERRORS**2 * variance:
        return []

    subject = f"{model.name} (mean {format_metric(mean)}, prevalence {format_metric(prevalence)})"
    message = (
        "The mean score is far from the prevalence, so do not read the scores as probabilities "
        "for these rows. Class weights and resampling are common causes. ROC AUC is not affected."
    )
    return [Remark(subject, message)]


def _effective_sample_size(rows: ScoredRows) -> float:
    """Return Kish's effective number of independent rows. A cluster counts as one row."""
    weights = rows.weights
    if rows.clusters is not None:
        weights = np.bincount(rows.clusters, weights)
    if weights is None:
        return len(rows.labels)
    shares = weights / weights.sum(dtype=np.float64)
    return 1 / float(np.square(shares).sum())


def _on_near_probabilities(model: ModelReport, rows: ScoredRows) -> list[Remark]:
    """Remark on scores that have no calibration only because they pass 0 or 1 by a little."""
    scores = rows.scores[model.name]
    if model.calibration is not None or model.lower_is_positive or scores.dtype.kind != "f":
        return []

    lowest = scores.min()
    highest = scores.max()
    excess = max(-float(lowest), float(highest) - 1)
    span = min(float(highest), 1) - max(float(lowest), 0)
    if excess > _NEAR_SHARE_OF_SPAN * span:
        return []

    # `str` writes every digit that the dtype needs, where a rounded score could read as 1.
    subject = f"{model.name} (scores from {lowest!s} to {highest!s})"
    message = (
        "Calibration is left out, because a score is just outside 0 to 1. If the scores are "
        "probabilities, clip them to that range."
    )
    return [Remark(subject, message)]


def on_slices(report: ReportData) -> list[str]:
    """Return the notes of all slices, merged. Of a small slice, only its size is noted."""
    too_small = f"The estimates are rough, with fewer than {FEW_UNITS} rows of a class."
    if report.method == "delong":
        too_small += f" For intervals that hold, leave {spelt('method')} out."

    remarks = []
    for part in report.slices:
        name = slice_name(report, part)
        if part.is_small:
            remarks.append(Remark(name, too_small))
        else:
            remarks += [Remark(name, note) for note in part.notes]
    # A slice's own name can hold commas.
    return merge(remarks, separator="; ")
