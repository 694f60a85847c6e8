"""Areas and curves of one column of scores."""

from functools import partial

import rapidstats
import scors
import torch
from sklearn import metrics
from torchmetrics.functional.classification import binary_auroc, binary_average_precision

from .. import data
from ..answers import numpy_auc
from ..markdown import row_count
from ..workload import Workload, drop_in


def on_arrays(metric):
    """Make a peer of a function that takes the labels and the scores."""
    return lambda sample: metric(sample.y, sample.score)


def on_tensors(metric):
    """Make a peer of a torchmetrics function, which takes the scores first."""

    def peer(sample):
        return metric(torch.from_numpy(sample.score), torch.from_numpy(sample.y)).item()

    return peer


AUC_PEERS = {
    "scikit-learn": on_arrays(metrics.roc_auc_score),
    "scors": on_arrays(scors.roc_auc),
    "rapidstats": on_arrays(rapidstats.metrics.roc_auc),
    "torchmetrics": on_tensors(binary_auroc),
    "NumPy recipe": numpy_auc,
}
AVERAGE_PRECISION_PEERS = {
    "scikit-learn": on_arrays(metrics.average_precision_score),
    "scors": on_arrays(scors.average_precision),
    "rapidstats": on_arrays(rapidstats.metrics.average_precision),
    "torchmetrics": on_tensors(binary_average_precision),
}


def auc(n_rows, dtype, prevalence=0.5):
    name = f"AUC, {row_count(n_rows)} {dtype}"
    if prevalence != 0.5:
        name += f", {prevalence:.0%} positive"
    return Workload(
        name,
        make=partial(data.binary, n_rows, dtype, prevalence),
        ours=lambda library, sample: library.roc_auc_score(sample.y, sample.score),
        peers=AUC_PEERS,
        slow_peers=n_rows >= 10**7,
    )


def average_precision(n_rows, dtype):
    return Workload(
        f"average precision, {row_count(n_rows)} {dtype}",
        make=partial(data.binary, n_rows, dtype),
        ours=lambda library, sample: library.average_precision_score(sample.y, sample.score),
        peers=AVERAGE_PRECISION_PEERS,
        slow_peers=n_rows >= 10**7,
    )


def weighted_auc(n_rows):
    def call(library, sample):
        return library.roc_auc_score(sample.y, sample.score, sample_weight=sample.weight)

    return Workload(
        f"weighted AUC, {row_count(n_rows)} float64",
        make=partial(data.weighted, n_rows),
        ours=call,
        peers={
            "scikit-learn": partial(call, metrics),
            "scors": lambda sample: scors.roc_auc(sample.y, sample.score, sample.weight),
            "rapidstats": lambda sample: rapidstats.metrics.roc_auc(
                sample.y, sample.score, sample.weight
            ),
        },
    )


def curve(function, n_rows):
    name = f"{function}, {row_count(n_rows)} float64"
    return drop_in(name, partial(data.binary, n_rows), function)


WORKLOADS = [
    auc(100, "float32"),
    auc(1000, "float32"),
    auc(10_000, "float32"),
    auc(100_000, "float32"),
    auc(10**6, "float32"),
    auc(10**7, "float32"),
    auc(10**7, "float32", prevalence=0.01),
    auc(15_000, "float64"),
    auc(10**6, "float64"),
    auc(10**7, "float64"),
    weighted_auc(1000),
    weighted_auc(10**6),
    average_precision(1000, "float64"),
    average_precision(10**6, "float64"),
    average_precision(10**7, "float32"),
    curve("roc_curve", 1000),
    curve("roc_curve", 100_000),
    curve("precision_recall_curve", 100_000),
    curve("det_curve", 100_000),
    curve("roc_curve", 10**6),
    curve("precision_recall_curve", 10**6),
    curve("det_curve", 10**6),
]
