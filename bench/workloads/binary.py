"""Areas and curves of one column of scores."""

import functools

import numpy as np
import rapidstats
import scors
import torch
from sklearn import metrics
from torchmetrics.functional import classification as functional

import fastroc

from .. import data
from ..timing import Workload, sized


def numpy_auc(y, score):
    """Sort each class, and search one in the other."""
    positives, negatives = np.sort(score[y == 1]), np.sort(score[y == 0])
    wins = negatives.searchsorted(positives, "left").sum() + negatives.searchsorted(positives, "right").sum()
    return wins / (2 * len(positives) * len(negatives))


def on_tensors(metric):
    return lambda y, score: metric(torch.from_numpy(score), torch.from_numpy(y)).item()


AUC_PEERS = {
    "scikit-learn": metrics.roc_auc_score,
    "scors": scors.roc_auc,
    "rapidstats": rapidstats.metrics.roc_auc,
    "torchmetrics": on_tensors(functional.binary_auroc),
    "NumPy recipe": numpy_auc,
}
AP_PEERS = {
    "scikit-learn": metrics.average_precision_score,
    "scors": scors.average_precision,
    "rapidstats": rapidstats.metrics.average_precision,
    "torchmetrics": on_tensors(functional.binary_average_precision),
}
CURVES = ["roc_curve", "precision_recall_curve", "det_curve"]
SIZES = {"100": 100, "1,000": 1000, "10,000": 10_000, "100,000": 100_000, "1M": 10**6, "10M": 10**7}


def auc(size, dtype, prevalence=0.5):
    name = f"AUC, {size} {dtype}" + ("" if prevalence == 0.5 else f", {prevalence:.0%} positive")
    return Workload(name, lambda: data.standard(SIZES[size], dtype, prevalence), fastroc.roc_auc_score, AUC_PEERS)


def drop_in(name, make, function, **options):
    ours, theirs = (functools.partial(getattr(library, function), **options) for library in (fastroc, metrics))
    return Workload(name, make, ours, {"scikit-learn": theirs})


def million():
    return data.standard(10**6)


def weighted(metric):
    return lambda y, score, weight: metric(y, score, sample_weight=weight)


SCALING = [auc(size, "float32") for size in SIZES]
WORKLOADS = [
    *SCALING,
    auc("10M", "float32", 0.01),
    auc("1M", "float64"),
    auc("10M", "float64"),
    Workload(
        "weighted AUC, 1M float64",
        lambda: (*million(), np.random.default_rng(1).random(sized(10**6))),
        weighted(fastroc.roc_auc_score),
        {
            "scikit-learn": weighted(metrics.roc_auc_score),
            "scors": scors.roc_auc,
            "rapidstats": rapidstats.metrics.roc_auc,
        },
    ),
    Workload("average precision, 1M float64", million, fastroc.average_precision_score, AP_PEERS),
    *(
        drop_in(f"{function}, {size} float64", functools.partial(data.standard, SIZES[size]), function)
        for size, functions in {
            "1,000": ["average_precision_score", "roc_curve"],
            "100,000": CURVES,
            "1M": CURVES,
        }.items()
        for function in functions
    ),
]
