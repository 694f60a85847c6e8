"""Metrics of hard labels, and means over the rows of probabilities."""

import functools

import numpy as np

from ..timing import sized
from .binary import drop_in, million


def predictions(rows=10**6):
    y, score = (column[:rows] for column in million())
    return y, (score >= 0.6).astype(np.int64)


def two_columns():
    y, score = million()
    return y, np.column_stack([1 - score, score])


def ten_classes():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 10, sized(10**6))
    odds = np.exp(rng.normal(size=(len(y), 10)) + 2 * np.eye(10)[y])
    return y, odds / odds.sum(axis=1, keepdims=True)


def ten_predicted():
    y, probabilities = ten_classes()
    return y, probabilities.argmax(axis=1)


WORKLOADS = [
    drop_in("f1_score, 1,000 int64", functools.partial(predictions, 1000), "f1_score"),
    drop_in("f1_score, 1M int64", predictions, "f1_score"),
    drop_in("confusion_matrix, 1M int64", predictions, "confusion_matrix"),
    drop_in("classification_report, 1M int64", predictions, "classification_report"),
    drop_in("classification_report, 1M int64, 10 classes", ten_predicted, "classification_report"),
    drop_in("cohen_kappa_score, 1M int64, 10 classes", ten_predicted, "cohen_kappa_score"),
    drop_in("log_loss, 1M float64", million, "log_loss"),
    drop_in("log_loss, 1M x 2 float64", two_columns, "log_loss"),
    drop_in("log_loss, 1M x 10 float64", ten_classes, "log_loss"),
    drop_in("brier_score_loss, 1M float64", million, "brier_score_loss"),
    drop_in("top_k_accuracy_score, 1M x 10 float64", ten_classes, "top_k_accuracy_score"),
]
