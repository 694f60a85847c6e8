"""How the text, the HTML, the figure and the notes write numbers and the names of metrics."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import Any

# Below this, four decimals would show one digit of a number at most.
_SMALLEST_FIXED_POINT = 0.0005

# A sentence lists this many models or slices, and counts the others.
_MOST_LISTED = 6

_METRIC_TITLES = {
    "break_even": "break-even point",
    "brier": "Brier score",
    "f1": "F1",
    "gini": "Gini",
    "ks": "KS",
    "macro_f1": "macro F1",
    "macro_roc_auc": "macro ROC AUC",
    "mcc": "MCC",
    "npv": "NPV",
    "roc_auc": "ROC AUC",
    "weighted_roc_auc": "weighted ROC AUC",
    "youden": "Youden's J",
}


def metric_title(name: str) -> str:
    """Return what a reader calls a metric: "ROC AUC" for "roc_auc", "log loss" for "log_loss"."""
    return _METRIC_TITLES.get(name, name.replace("_", " "))


def format_metric(value: float, *, signed: bool = False) -> str:
    """Write a metric to four decimals, or with an exponent if tiny. `signed` adds a plus sign."""
    if math.isnan(value):
        return "undefined"
    sign = "+" if signed else ""
    if 0 < abs(value) < _SMALLEST_FIXED_POINT:
        return f"{value:{sign}.2e}"
    return f"{value:{sign}.4f}"


def format_limits(low: float, high: float, *, signed: bool = False) -> str:
    """Write the limits of an interval, or nothing if they are undefined."""
    if math.isnan(low):
        return ""
    return f"{format_metric(low, signed=signed)} to {format_metric(high, signed=signed)}"


def format_pvalue(pvalue: float) -> str:
    """Write a p-value to four decimals, or to three digits if tiny."""
    if pvalue <= sys.float_info.min:
        # The tests give this floor in place of any p-value that is too small for a float.
        return "< 1e-300"
    if 0 < pvalue < _SMALLEST_FIXED_POINT:
        return f"{pvalue:.3g}"
    return format_metric(pvalue)


def format_count(count: Any) -> str:
    """Write a number of rows in full, or a sum of weights to about six digits."""
    if count % 1 == 0 or count >= 1e5:
        return f"{count:,.0f}"
    return f"{count:,.6g}"


def format_list(items: Sequence[str], separator: str) -> str:
    """Join the first few items, and say how many more there are."""
    listed = separator.join(items[:_MOST_LISTED])
    n_unlisted = len(items) - _MOST_LISTED
    if n_unlisted > 0:
        return f"{listed} and {n_unlisted:,} more"
    return listed


def format_level(confidence: float) -> str:
    """Write a confidence level, as in "95% CI"."""
    return f"{confidence * 100:g}% CI"
