"""Drop-ins for scikit-learn's ROC AUC and average precision."""

import math
from typing import Any

from .._binary import order
from .._inputs.labels import check_pos_label, rows_equal, two_classes
from .._inputs.values import as_max_fpr
from .._kernels.compiling import Array


def _greater_label(labels: Array, _: None) -> Array:
    classes = two_classes(labels)
    return labels == classes[-1]


def _named_label(labels: Array, pos_label: Any) -> Array:
    check_pos_label(pos_label, two_classes(labels))
    return rows_equal(labels, pos_label)


def roc_auc_score(y_true: Any, y_score: Any, *, sample_weight: Any = None, max_fpr: float | None = None) -> float:
    """Compute the area under the ROC curve."""
    return order(y_true, y_score, sample_weight, None, _greater_label).roc_auc(as_max_fpr(max_fpr))


def average_precision_score(y_true: Any, y_score: Any, *, pos_label: Any = 1, sample_weight: Any = None) -> float:
    """Compute average precision."""
    area = order(y_true, y_score, sample_weight, pos_label, _named_label).average_precision()
    return 0.0 if math.isnan(area) else area
