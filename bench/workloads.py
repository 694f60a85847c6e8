"""Every workload, with the call that each library makes for it. The first peer's answer is the reference."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
import polars_ds
import rapidstats
import scors
import torch
from MLstatkit import Delong_test
from sklearn import metrics
from torchmetrics import classification
from torchmetrics.functional import classification as functional

import fastroc

from . import data


class Workload(NamedTuple):
    name: str
    make: Callable
    ours: Callable
    peers: dict[str, Callable]
    tolerance: float = 1e-9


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


def predictions():
    y, score = million()
    return y, (score >= 0.6).astype(np.int64)


def multilabel():
    return tuple(column.reshape(10_000, 1000) for column in data.standard(10**7, np.float32, 0.05))


def batches(n):
    y, score = (torch.from_numpy(column).split(1024) for column in data.standard(n, np.float32))
    return (list(zip(y, score, strict=True)),)


def stream_ours(pairs):
    accumulator = fastroc.Accumulator()
    for y, score in pairs:
        accumulator.update(y, score)
    return accumulator.compute().roc_auc()


def stream_torchmetrics(pairs):
    metric = classification.BinaryAUROC()
    for y, score in pairs:
        metric.update(score, y)
    return metric.compute().item()


def grouped():
    columns = (*million(), np.random.default_rng(1).integers(0, 10_000, 10**6))
    return (pl.DataFrame(dict(zip(("y", "score", "user"), columns, strict=True))),)


def grouped_polars_ds(frame):
    return frame.group_by("user").agg(auc=polars_ds.query_roc_auc("y", "score"))["auc"].mean()


def two_models():
    y, score = million()
    return y, score, score + np.random.default_rng(1).normal(0, 0.02, len(y))


def bootstrap_rapidstats(y, score):
    low, _, high = rapidstats.Bootstrap(iterations=1000, seed=0).roc_auc(y, score)
    return low, high


SCALING = [auc(size, "float32") for size in SIZES]
WORKLOADS = [
    *SCALING,
    auc("10M", "float32", 0.01),
    auc("1M", "float64"),
    auc("10M", "float64"),
    Workload(
        "weighted AUC, 1M float64",
        lambda: (*million(), np.random.default_rng(1).random(10**6)),
        weighted(fastroc.roc_auc_score),
        {
            "scikit-learn": weighted(metrics.roc_auc_score),
            "scors": scors.roc_auc,
            "rapidstats": rapidstats.metrics.roc_auc,
        },
    ),
    Workload("average precision, 1M float64", million, fastroc.average_precision_score, AP_PEERS),
    drop_in("roc_curve, 1M float64", million, "roc_curve"),
    drop_in("f1_score, 1M int64", predictions, "f1_score"),
    drop_in("confusion_matrix, 1M int64", predictions, "confusion_matrix"),
    drop_in("one-vs-rest AUC, 1M x 10 float64", lambda: data.multiclass(10**6, 10), "roc_auc_score", multi_class="ovr"),
    drop_in("multilabel AUC, 10,000 x 1,000 float32", multilabel, "roc_auc_score"),
    *(
        Workload(
            f"AUC of {size} rows in torch batches of 1,024",
            functools.partial(batches, SIZES[size]),
            stream_ours,
            {"torchmetrics": stream_torchmetrics},
        )
        for size in ("1M", "10M")
    ),
    Workload(
        "AUC in 10,000 groups, 1M rows",
        grouped,
        lambda frame: fastroc.grouped_roc_auc(frame["y"], frame["score"], frame["user"], "uniform").mean,
        {"polars-ds": grouped_polars_ds},
    ),
    Workload(
        "paired DeLong test, 1M rows",
        two_models,
        lambda y, a, b: fastroc.delong_test(y, a, b).statistic,
        {"MLstatkit": lambda y, a, b: -Delong_test(y, a, b, return_ci=False, return_auc=False)[0]},
    ),
    Workload(
        "1,000 resamples of 100,000 rows",
        lambda: data.standard(100_000),
        lambda y, score: fastroc.bootstrap_ci(y, score, n_resamples=1000, seed=0)[1:3],
        {"rapidstats": bootstrap_rapidstats},
        tolerance=6e-4,  # The two draw different resamples.
    ),
]
AWKWARD = [
    Workload(
        f"{name}, {size} {dtype}",
        functools.partial(data.awkward, name, SIZES[size], dtype),
        fastroc.roc_auc_score,
        {"NumPy recipe": numpy_auc},
    )
    for size in ("1M", "10M")
    for dtype in ("float32", "float64")
    for name in data.DISTRIBUTIONS
]
