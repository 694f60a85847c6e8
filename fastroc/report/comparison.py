"""Where a later model is clearly worse than the first, allowing for the number of tests.

Among many slices, some will have a small p-value by chance. Bonferroni's correction allows for
that: a loss is clear only if its p-value is below `1 - confidence` over the number of tests.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from .._tables.variance import FEW_UNITS
from .formatting import format_list, format_metric
from .records import ModelReport, ReportData, slice_name


class Comparison(NamedTuple):
    """A later model's ROC AUC minus the first model's, in `part`: the report or a slice."""

    part: ReportData
    model_name: str
    difference: float
    pvalue: float


def clear_losses(report: ReportData) -> list[Comparison]:
    """Return the comparisons that a later model clearly loses, with the largest loss first."""
    comparisons = _trusted_comparisons(report)
    losses = []
    for each in comparisons:
        adjusted_pvalue = each.pvalue * len(comparisons)
        if each.difference < 0 and adjusted_pvalue < 1 - report.confidence:
            losses.append(each)
    return sorted(losses, key=lambda loss: loss.difference)


def _trusted_comparisons(report: ReportData) -> list[Comparison]:
    """Return the tests on all rows and in each slice whose p-values can be relied on."""
    if report.key:
        # A slice does not know how many others there are. The report that holds it judges it.
        return []

    comparisons = []
    for part in (report, *report.slices):
        for model in part.models:
            test = model.paired_test
            if test is None or math.isnan(test.pvalue):
                continue
            # DeLong's p-value is too low in a small sample. The other methods allow for that.
            if report.method != "delong" or not _is_small_sample(part, model):
                comparisons.append(Comparison(part, model.name, test.difference, test.pvalue))
    return comparisons


def _is_small_sample(part: ReportData, model: ModelReport) -> bool:
    """Return whether there are few rows of a class, or few clusters."""
    if part.is_small:
        return True
    if model.grouped_roc_auc is None:
        return False
    return len(model.grouped_roc_auc.groups) < FEW_UNITS


def findings(report: ReportData) -> list[str]:
    """Return the sentences that say where a model clearly loses, or is clearly weak."""
    return _on_losses(report) + _on_weak_slices(report)


def _on_weak_slices(report: ReportData) -> list[str]:
    """Return a sentence for each model that is clearly worse in some slices than in the others."""
    places_by_model: dict[str, list[str]] = {}
    for index, number, median in report._weak_slices:
        part = report.slices[number]
        model = part.models[index]
        aucs = f"{format_metric(model.roc_auc)} against a median of {format_metric(median)}"
        name = model.name if report.overall is None else f"Class {model.name}"
        places_by_model.setdefault(name, []).append(f"{slice_name(report, part)} ({aucs})")

    sentences = []
    for name, places in places_by_model.items():
        sentences.append(
            f"{name} has a clearly lower ROC AUC in {format_list(places, separator='; ')} than in "
            "the other slices. This allows for the number of slices."
        )
    return sentences


def _on_losses(report: ReportData) -> list[str]:
    """Return a sentence for each model that is clearly worse than the first, which says where."""
    losses = clear_losses(report)
    first, *later_models = report.models

    sentences = []
    for model in later_models:
        places = []
        for loss in losses:
            if loss.model_name != model.name:
                continue
            place = "all rows" if loss.part is report else slice_name(report, loss.part)
            places.append(f"{place} ({format_metric(loss.difference, signed=True)})")
        if not places:
            continue

        sentence = f"{model.name} has a clearly lower ROC AUC than {first.name} in "
        sentence += format_list(places, separator="; ") + "."
        if report.slices:
            sentence += " This allows for the number of slices."
        sentences.append(sentence)
    return sentences
