"""Metrics of hard labels, and means over the rows of probabilities."""

from functools import partial

import numpy as np

from .. import data
from ..workload import drop_in

# scikit-learn computes the losses of float32 probabilities in float32.
FLOAT32_TOLERANCE = 1e-6


def binary_predictions(n_rows=10**6):
    sample = data.binary(n_rows)
    return data.Sample(sample.y, (sample.score >= 0.6).astype(np.int64))


def multilabel_predictions():
    y, predicted, _ = binary_predictions(300_000 * 20)
    return data.Sample(y.reshape(-1, 20), predicted.reshape(-1, 20))


def two_columns():
    sample = data.binary(10**6)
    return data.Sample(sample.y, np.column_stack([1 - sample.score, sample.score]))


def ten_classes(dtype="float64"):
    return data.multiclass(10**6, 10, dtype)


def ten_class_predictions():
    sample = ten_classes()
    return data.Sample(sample.y, sample.score.argmax(axis=1))


WORKLOADS = [
    drop_in("f1_score, 1,000 int64", partial(binary_predictions, 1000), "f1_score"),
    drop_in("f1_score, 1M int64", binary_predictions, "f1_score"),
    drop_in("f1_score, 300,000 x 20 int64", multilabel_predictions, "f1_score", average="macro"),
    drop_in("confusion_matrix, 1,000 int64", partial(binary_predictions, 1000), "confusion_matrix"),
    drop_in("confusion_matrix, 1M int64", binary_predictions, "confusion_matrix"),
    drop_in("classification_report, 1M int64", binary_predictions, "classification_report"),
    drop_in(
        "classification_report, 1M int64, 10 classes",
        ten_class_predictions,
        "classification_report",
    ),
    drop_in("cohen_kappa_score, 1M int64, 10 classes", ten_class_predictions, "cohen_kappa_score"),
    drop_in("log_loss, 1,000 float64", partial(data.binary, 1000), "log_loss"),
    drop_in("log_loss, 1M float64", partial(data.binary, 10**6), "log_loss"),
    drop_in("log_loss, 1M x 2 float64", two_columns, "log_loss"),
    drop_in("log_loss, 1M x 10 float64", ten_classes, "log_loss"),
    drop_in(
        "log_loss, 1M x 10 float32",
        partial(ten_classes, "float32"),
        "log_loss",
        tolerance=FLOAT32_TOLERANCE,
    ),
    drop_in("brier_score_loss, 1M float64", partial(data.binary, 10**6), "brier_score_loss"),
    drop_in("brier_score_loss, 1M x 10 float64", ten_classes, "brier_score_loss"),
    drop_in("top_k_accuracy_score, 1M x 10 float64", ten_classes, "top_k_accuracy_score"),
]
