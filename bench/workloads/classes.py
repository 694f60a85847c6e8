"""Multiclass and multilabel scores."""

import numpy as np

import fastroc

from .. import data
from ..timing import Growth, Workload, sized
from .binary import drop_in


def multilabel():
    return tuple(column.reshape(-1, sized(1000, 4)) for column in data.standard(10**7, np.float32, 0.05))


def many_classes(n=50_000):
    y, scores = data.multiclass(n, 1000)
    return y, scores.astype(np.float32)


def counted(n=10_000):
    y, scores = many_classes(n)
    return fastroc.class_counts(y, scores, labels=range(scores.shape[1])), y, scores


def micro_of_counts(counts, y, scores):
    return counts.roc_auc("micro")


def micro_of_rows(counts, y, scores):
    return fastroc.roc_auc_score(y, scores, multi_class="ovr", average="micro", labels=list(counts))


def check_micro(answer, *arguments):
    assert answer == micro_of_rows(*arguments)


WORKLOADS = [
    drop_in("one-vs-rest AUC, 1M x 10 float64", lambda: data.multiclass(10**6, 10), "roc_auc_score", multi_class="ovr"),
    drop_in("multilabel AUC, 10,000 x 1,000 float32", multilabel, "roc_auc_score"),
    drop_in("one-vs-rest AUC, 50,000 x 1,000 float32", many_classes, "roc_auc_score", multi_class="ovr"),
    Workload(
        "micro AUC of ClassCounts, 10,000 x 1,000 float32", counted, micro_of_counts, {"our drop-in": micro_of_rows}
    ),
]
GROWTH = [
    Growth("micro AUC of ClassCounts of 1,000 classes, by rows", counted, micro_of_counts, 2000, check_micro),
]
