"""A report as plain data: a dict for JSON, and the columns of a DataFrame."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._inputs.values import check_count
from .._types import Array
from ..uncertainty.results import NO_TEST
from .records import (
    CALIBRATION_METRICS,
    CONFUSION_CELLS,
    PROBABILITY_METRICS,
    RANKING_METRICS,
    RATES_WITH_INTERVALS,
    THRESHOLD_METRICS,
    ModelReport,
    ReportData,
    metrics_of,
    slice_name,
)

_METRICS_WITH_INTERVALS = ("roc_auc", "gini", "average_precision", *RATES_WITH_INTERVALS)
# The fields of a model's tests, and what starts the names of each one's columns in the table.
_TESTS = {"paired_test": "", "average_precision_test": "average_precision_"}

# The columns of the table that `digits` does not turn into text.
_UNROUNDED_COLUMNS = frozenset(
    ["slice", "model", "class", "rows", "positives", "is_small", "threshold", *CONFUSION_CELLS]
)
_UNKNOWN_LIMITS = (math.nan, math.nan)


def as_dict(report: ReportData) -> dict[str, Any]:
    """Return a report and its slices as dicts, lists and scalars that JSON can hold."""
    result = _report_fields(report)
    if report.slices:
        result["by"] = report.by
        result["slices"] = [_slice_fields(part) for part in report.slices]
    return _as_json_value(result)


def _slice_fields(part: ReportData) -> dict[str, Any]:
    """Return the fields of a slice, after its key. The key is a list only for several columns."""
    key = part.key[0] if len(part.key) == 1 else part.key
    return {"key": key, **_report_fields(part)}


def _report_fields(report: ReportData) -> dict[str, Any]:
    """Return the fields that a report and each of its slices have in common."""
    pos_label = None
    overall = None
    if report.overall is None:
        pos_label = report.class_names[1]
    else:
        overall = report.overall._asdict()

    return {
        "rows": report.rows,
        "positives": report.positives,
        "prevalence": report.prevalence,
        "dropped": report.dropped,
        "is_small": report.is_small,
        "pos_label": pos_label,
        "weighted": report.weighted,
        "method": report.method,
        "threshold_rule": report.threshold_rule,
        "overall": overall,
        "models": [_model_fields(report, model) for model in report.models],
        "notes": report.notes,
    }


def _model_fields(report: ReportData, model: ModelReport) -> dict[str, Any]:
    """Return the fields of one model. Every key is present, with None for what is left out."""
    fields = {
        "name": model.name,
        **_metric_fields(RANKING_METRICS, model, report.confidence),
        "lower_is_positive": model.lower_is_positive,
        "grouped_roc_auc": None,
        **dict.fromkeys(_TESTS),
        "operating_point": None,
        "calibration": None,
    }
    if model.grouped_roc_auc is not None:
        fields["grouped_roc_auc"] = {
            "mean": model.grouped_roc_auc.mean,
            "groups": len(model.grouped_roc_auc.groups),
            "skipped": model.grouped_roc_auc.n_skipped,
        }
    for name in _TESTS:
        test = getattr(model, name)
        if test is not None:
            fields[name] = {"against": report.models[0].name, **test._asdict()}
    if model.operating_point is not None:
        fields["operating_point"] = _metric_fields(THRESHOLD_METRICS, model, report.confidence)
    if model.calibration is not None:
        fields["calibration"] = model.calibration._asdict()
        fields["calibration"] |= _metric_fields(CALIBRATION_METRICS, model, report.confidence)
    return fields


def _metric_fields(names: Sequence[str], model: ModelReport, confidence: float) -> dict[str, Any]:
    """Return the named metrics. One that can have an interval is followed by `<name>_ci`."""
    metrics = metrics_of(model)
    fields = {}
    for name in names:
        fields[name] = metrics[name]
        if name in model.intervals:
            interval = model.intervals[name]
            limits = {"low": interval.low, "high": interval.high, "confidence": confidence}
            fields[f"{name}_ci"] = limits
        elif name in _METRICS_WITH_INTERVALS:
            fields[f"{name}_ci"] = None
    return fields


def _as_json_value(value: Any) -> Any:
    """Convert a value and all that it holds to Python's own types. Dates and such become text."""
    if isinstance(value, dict):
        return {key: _as_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_as_json_value(item) for item in value]
    if isinstance(value, float | np.floating):
        # JSON cannot spell nan or infinity.
        return float(value) if math.isfinite(value) else None
    if isinstance(value, np.integer | np.bool_):
        value = value.item()
    if value is None or isinstance(value, int):
        return value
    return str(value)


class _Estimate(NamedTuple):
    """A value in the table, with the limits of its interval if its column has those."""

    value: Any
    limits: tuple[float, float] | None = None


def as_table(report: ReportData, digits: int | None) -> dict[str, Array]:
    """Return the columns of `Report.table`: numbers, or texts with `digits` decimals."""
    if digits is not None:
        digits = check_count(digits, 0, "digits")

    rows = []
    for part in (report, *report.slices):
        for model in part.models:
            rows.append(_table_row(report, part, model))

    columns = {}
    for name in rows[0]:
        estimates = [row[name] for row in rows]
        if digits is not None and name not in _UNROUNDED_COLUMNS:
            columns[name] = np.array([_as_text(name, each, digits) for each in estimates])
            continue
        columns[name] = np.array([each.value for each in estimates])
        if estimates[0].limits is not None:
            lows, highs = zip(*(each.limits for each in estimates), strict=True)
            columns[f"{name}_low"] = np.array(lows)
            columns[f"{name}_high"] = np.array(highs)
    return columns


def _table_row(report: ReportData, part: ReportData, model: ModelReport) -> dict[str, _Estimate]:
    """Return the row for one model in `part`, which is the report itself or one of its slices.

    All rows have the same columns. Where only other models have a value, this row has nan.
    """
    if report.overall is None:
        name_column = "model"
        positives: Any = part.positives
    else:
        name_column = "class"
        positives = model.counts.positives
    row = {
        "slice": _Estimate(slice_name(report, part)),
        name_column: _Estimate(model.name),
        "rows": _Estimate(part.rows),
        "positives": _Estimate(positives),
        "is_small": _Estimate(part.is_small),
    }

    names = [*RANKING_METRICS, *THRESHOLD_METRICS]
    if any(each.calibration is not None for each in report.models):
        names += [*PROBABILITY_METRICS, *CALIBRATION_METRICS]
    names_with_limits = set[str]().union(*(each.intervals for each in report.models))
    metrics = metrics_of(model)
    for name in names:
        limits = None
        if name in model.intervals:
            limits = model.intervals[name].low, model.intervals[name].high
        elif name in names_with_limits:
            limits = _UNKNOWN_LIMITS
        row[name] = _Estimate(metrics[name], limits)

    for name, prefix in _TESTS.items():
        if getattr(report.models[-1], name) is None:
            continue
        # The first model has no test, since the others are tested against it.
        test = getattr(model, name) or NO_TEST
        row[f"{prefix}difference"] = _Estimate(test.difference, (test.low, test.high))
        row[f"{prefix}pvalue"] = _Estimate(test.pvalue)
    return row


def _as_text(column: str, estimate: _Estimate, digits: int) -> str:
    """Write an estimate as a paper would, as in "0.76 (0.73 to 0.80)"."""
    if column.endswith("pvalue"):
        if estimate.value < 0.001:
            return "<0.001"
        return _rounded(estimate.value, 3)

    value = _rounded(estimate.value, digits)
    low, high = estimate.limits or _UNKNOWN_LIMITS
    if math.isnan(low):
        return value
    return f"{value} ({_rounded(low, digits)} to {_rounded(high, digits)})"


def _rounded(number: float, digits: int) -> str:
    return "" if math.isnan(number) else f"{number:.{digits}f}"
