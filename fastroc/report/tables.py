"""The titles and cells of a report's tables. The text and the HTML only lay them out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..grouped import GroupedAuc
from ..points import OperatingPoint
from ..uncertainty.results import PairedTest
from . import comparison
from .formatting import (
    format_count,
    format_level,
    format_limits,
    format_metric,
    format_pvalue,
    metric_title,
)
from .records import (
    CALIBRATION_METRICS,
    PROBABILITY_METRICS,
    ModelReport,
    Overall,
    ReportData,
    metrics_of,
    slice_name,
)

# A confusion matrix of more classes is too wide to read, and is not shown.
_MOST_CLASSES_IN_MATRIX = 30

_OVERALL_METRICS = [name for name in Overall._fields if name != "confusion_matrix"]


class Cell(NamedTuple):
    """A value, and a detail such as its interval, which is shown in brackets or small print."""

    value: str
    detail: str = ""


class DisplayTable(NamedTuple):
    """Rows of cells under a title. The first row and the first column are headings."""

    title: str
    rows: list[list[Cell]]


def headline(report: ReportData) -> str:
    """Return the first line of a report, which says how many rows and classes there are."""
    rows = f"{report.rows:,} rows"
    if report.dropped:
        rows += f" ({report.dropped:,} dropped)"
    if report.prevalence is None:
        return f"{rows}, {len(report.class_names):,} classes"

    positives = f"{report.positives:,} positive ({report.class_names[1]})"
    prevalence = "weighted prevalence" if report.weighted else "prevalence"
    return f"{rows}, {positives}, {prevalence} {format_metric(report.prevalence)}"


def findings_and_notes(report: ReportData) -> tuple[list[str], list[str]]:
    """Return the notes that say where a model loses, which are shown first, and the others."""
    findings = comparison.findings(report)
    others = [note for note in report.notes if note not in findings]
    return findings, others


def model_summary(report: ReportData, model: ModelReport) -> dict[str, Cell]:
    """Return a cell for each metric of a model, by title, in the order in which they are shown."""
    level = format_level(report.confidence)

    def titled_cells(names: Sequence[str]) -> dict[str, Cell]:
        cells = {}
        for name, cell in zip(names, _metric_cells(model, names), strict=True):
            if cell.detail:
                cell = Cell(cell.value, f"{level} {cell.detail}")
            cells[metric_title(name)] = cell
        return cells

    summary = titled_cells(["roc_auc"])
    if model.paired_test is not None:
        summary[f"against {report.models[0].name}"] = _test_cell(model.paired_test, level)
    if model.grouped_roc_auc is not None:
        summary["AUC within groups"] = _grouped_auc_cell(model.grouped_roc_auc)
    summary |= titled_cells(["gini", "average_precision"])
    if model.average_precision_test is not None:
        title = f"AP against {report.models[0].name}"
        summary[title] = _test_cell(model.average_precision_test, level)
    summary |= titled_cells(["ks", "break_even"])
    if model.calibration is not None:
        summary |= titled_cells(PROBABILITY_METRICS)
    if model.calibration_line is not None:
        summary |= titled_cells(["calibration_error"])
        summary["calibration slope"] = _calibration_line_cell(*model.calibration_line)
    if model.operating_point is not None:
        rule = report.threshold_rule
        if model.lower_is_positive:
            rule = f"flags scores at or below it; {rule}"
        summary["threshold"] = Cell(str(model.operating_point.threshold), rule)
        summary |= titled_cells(["precision", "recall", "specificity", "npv", "f1"])
    return summary


def _metric_cells(model: ModelReport, names: Sequence[str]) -> list[Cell]:
    """Return a cell for each named metric, with its interval if it has one."""
    metrics = metrics_of(model)
    cells = []
    for name in names:
        if name == "threshold":
            # A rounded threshold would flag other rows.
            cells.append(Cell(str(metrics[name])))
        elif name in model.intervals:
            interval = model.intervals[name]
            limits = format_limits(interval.low, interval.high)
            cells.append(Cell(format_metric(metrics[name]), limits))
        else:
            cells.append(Cell(format_metric(metrics[name])))
    return cells


def _test_cell(test: PairedTest, level: str) -> Cell:
    """Return a difference from the first model, with its interval and p-value as the detail."""
    pvalue = format_pvalue(test.pvalue)
    detail = f"p {pvalue}" if pvalue.startswith("<") else f"p = {pvalue}"
    limits = format_limits(test.low, test.high, signed=True)
    if limits:
        detail = f"{level} {limits}, {detail}"
    return Cell(format_metric(test.difference, signed=True), detail)


def _calibration_line_cell(intercept: float, slope: float) -> Cell:
    if math.isnan(slope):
        return Cell(format_metric(slope))
    return Cell(format_metric(slope), f"intercept {format_metric(intercept)}")


def _grouped_auc_cell(auc: GroupedAuc) -> Cell:
    skipped = f"{auc.n_skipped:,} of {len(auc.groups):,} groups hold one class and are skipped"
    return Cell(format_metric(auc.mean), skipped)


def _count_cell(count: object) -> Cell:
    return Cell(format_count(count))


def _slice_cell(report: ReportData, part: ReportData) -> Cell:
    return Cell(slice_name(report, part), "small" if part.is_small else "")


def _slice_and_size_cells(report: ReportData, part: ReportData) -> list[Cell]:
    return [_slice_cell(report, part), _count_cell(part.rows), _count_cell(part.positives)]


def headings(titles: Sequence[str]) -> list[Cell]:
    """Return the first row of a table. The corner above the row headings is empty."""
    return [Cell(title) for title in ("", *titles)]


def confusion_table(name: str, point: OperatingPoint) -> DisplayTable:
    """Return the confusion matrix of the model `name` at its threshold."""
    rows = [
        headings(["not flagged", "flagged"]),
        [Cell("negative"), _count_cell(point.tn), _count_cell(point.fp)],
        [Cell("positive"), _count_cell(point.fn), _count_cell(point.tp)],
    ]
    return DisplayTable(name, rows)


def breakdown_tables(report: ReportData) -> list[DisplayTable]:
    """Return the tables that go through the classes of a report, or else through its slices."""
    if report.overall is not None:
        tables = [_overall_table(report), _class_table(report)]
        if any(model.calibration is not None for model in report.models):
            tables.append(_class_calibration_table(report))
        if len(report.class_names) <= _MOST_CLASSES_IN_MATRIX:
            tables.append(_class_confusion_table(report.class_names, report.overall))
        return tables
    if not report.slices:
        return []

    model_indices = range(len(report.models))
    losses = comparison.clear_losses(report)
    tables = [_comparison_table(report, index, losses) for index in model_indices[1:]]
    tables += [_slice_table(report, index) for index in model_indices]
    return tables


def _comparison_table(
    report: ReportData, model_index: int, losses: list[comparison.Comparison]
) -> DisplayTable:
    """Return the ROC AUC of the first model beside that of a later one, in each slice."""
    first_name = report.models[0].name
    name = report.models[model_index].name
    losing_parts = {loss.part for loss in losses if loss.model_name == name}

    rows = [headings(["rows", "positives", first_name, name, "difference", "p", ""])]
    for part in (report, *report.slices):
        model = part.models[model_index]
        test = model.paired_test
        assert test is not None
        limits = format_limits(test.low, test.high, signed=True)
        row = [
            *_slice_and_size_cells(report, part),
            Cell(format_metric(part.models[0].roc_auc)),
            Cell(format_metric(model.roc_auc)),
            Cell(format_metric(test.difference, signed=True), limits),
            Cell(format_pvalue(test.pvalue)),
            Cell("clearly worse" if part in losing_parts else ""),
        ]
        rows.append(row)

    level = format_level(report.confidence)
    return DisplayTable(f"ROC AUC of {name} against {first_name} in each slice, with {level}", rows)


def _slice_table(report: ReportData, model_index: int) -> DisplayTable:
    """Return the main metrics of one model, with a row for each slice."""
    model = report.models[model_index]
    names = ["roc_auc", "average_precision"]
    if model.operating_point is not None:
        names += ["recall", "specificity"]

    rows = [headings(["rows", "positives", *map(metric_title, names)])]
    for part in report.slices:
        row = _slice_and_size_cells(report, part)
        rows.append(row + _metric_cells(part.models[model_index], names))
    title = f"{model.name} in each slice, with {format_level(report.confidence)}"
    return DisplayTable(title, rows)


def _overall_table(report: ReportData) -> DisplayTable:
    """Return the metrics of many classes together, on all rows and in each slice."""
    rows = [headings(["rows", *map(metric_title, _OVERALL_METRICS)])]
    for part in (report, *report.slices):
        row = [_slice_cell(report, part), _count_cell(part.rows)]
        for name in _OVERALL_METRICS:
            row.append(Cell(format_metric(getattr(part.overall, name))))
        rows.append(row)

    if not report.slices:
        # One long row reads better as a column.
        rows = [list(column) for column in zip(*rows, strict=True)]
    return DisplayTable("All classes", rows)


def _class_table(report: ReportData) -> DisplayTable:
    """Return the main metrics of each class against the rest."""
    names = ["roc_auc", "average_precision"]
    thresholds = [metrics_of(model)["threshold"] for model in report.models]
    if not all(math.isnan(threshold) for threshold in thresholds):
        names.append("threshold")
    names += ["recall", "precision", "f1"]

    size = "weight" if report.weighted else "rows"
    rows = [headings([size, *map(metric_title, names)])]
    for model in report.models:
        row = [Cell(model.name), _count_cell(model.counts.positives)]
        rows.append(row + _metric_cells(model, names))

    level = format_level(report.confidence)
    title = f"Each class against the rest, by {report.threshold_rule}, with {level}"
    return DisplayTable(title, rows)


def _class_calibration_table(report: ReportData) -> DisplayTable:
    """Return how well the scores of each class serve as probabilities."""
    names = ["mean_score", *CALIBRATION_METRICS]
    rows = [headings(["mean score", "error", "intercept", "slope"])]
    for model in report.models:
        rows.append([Cell(model.name), *_metric_cells(model, names)])
    return DisplayTable("Calibration of each class", rows)


def _class_confusion_table(class_names: Sequence[str], overall: Overall) -> DisplayTable:
    """Return the confusion matrix of many classes."""
    rows = [headings(class_names)]
    for name, counts in zip(class_names, overall.confusion_matrix, strict=True):
        rows.append([Cell(name), *map(_count_cell, counts)])
    return DisplayTable("True class down, and the class with the top score across", rows)
