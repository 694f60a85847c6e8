"""Type aliases that several modules share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Label = bool | int | float | str
# Each row's group: a column, or a dict or frame of columns.
Keys = ArrayLike | Mapping[Any, ArrayLike]
# A number of rows, or the sum of their weights.
Count = int | float
# A number, or an array of them. A union would make every caller narrow it.
OneOrMany = Any
MetricName = Literal[
    "roc_auc",
    "average_precision",
    "pr_auc",
    "gini",
    "ks",
    "equal_error_rate",
    "break_even",
    "best_f1",
    "log_loss",
    "brier",
    "calibration_error",
]
RateName = Literal[
    "precision", "recall", "fpr", "specificity", "f1", "accuracy", "mcc", "youden", "lift",
    "tpr", "fnr", "npv", "jaccard", "positive_likelihood_ratio", "negative_likelihood_ratio",
    "sensitivity", "ppv",
]  # fmt: skip
