"""Metrics of hard labels."""

import numpy as np

from .binary import drop_in, million


def predictions():
    y, score = million()
    return y, (score >= 0.6).astype(np.int64)


WORKLOADS = [
    drop_in("f1_score, 1M int64", predictions, "f1_score"),
    drop_in("confusion_matrix, 1M int64", predictions, "confusion_matrix"),
]
