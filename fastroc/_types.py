"""Names for the types that recur."""

from collections.abc import Mapping
from typing import Any, Literal

from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Label = bool | int | float | str
Keys = ArrayLike | Mapping[Any, ArrayLike]  # Each row's group: a column, or a dict or frame of columns.
Count = int | float  # Rows, or their weight.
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
]
RateName = Literal[
    "precision", "recall", "fpr", "specificity", "f1", "accuracy", "mcc", "youden", "lift",
    "tpr", "fnr", "npv", "jaccard", "positive_likelihood_ratio", "negative_likelihood_ratio",
]  # fmt: skip
