"""Multiclass and multilabel scores."""

from functools import partial
from types import SimpleNamespace

import numpy as np
from sklearn import metrics

import fastroc

from .. import data
from ..workload import Workload, drop_in


def multilabel():
    """Draw 10,000 rows of 1,000 labels, of which 5% are positive."""
    sample = data.binary(10**7, "float32", prevalence=0.05)
    n_labels = data.sized(1000, tiny=4)
    return data.Sample(sample.y.reshape(-1, n_labels), sample.score.reshape(-1, n_labels))


def weighted_classes():
    sample = data.multiclass(300_000, 7)
    return sample._replace(weight=np.random.default_rng(1).random(len(sample.y)))


def weighted_auc(library, sample):
    y, score, weight = sample
    return library.roc_auc_score(y, score, multi_class="ovr", sample_weight=weight)


def with_class_counts(library, sample):
    counts = library.class_counts(sample.y, sample.score, labels=range(sample.score.shape[1]))
    return SimpleNamespace(counts=counts, sample=sample)


def micro_auc_of_rows(sample):
    return fastroc.roc_auc_score(
        sample.y,
        sample.score,
        multi_class="ovr",
        average="micro",
        labels=range(sample.score.shape[1]),
    )


WORKLOADS = [
    drop_in(
        "one-vs-rest AUC, 1,000 x 10 float64",
        partial(data.multiclass, 1000, 10),
        "roc_auc_score",
        multi_class="ovr",
    ),
    drop_in(
        "one-vs-rest AUC, 1M x 10 float64",
        partial(data.multiclass, 10**6, 10),
        "roc_auc_score",
        multi_class="ovr",
        slow_peers=True,
    ),
    Workload(
        "weighted one-vs-rest AUC, 300,000 x 7 float64",
        weighted_classes,
        weighted_auc,
        {"scikit-learn": partial(weighted_auc, metrics)},
    ),
    drop_in("multilabel AUC, 10,000 x 1,000 float32", multilabel, "roc_auc_score", slow_peers=True),
    drop_in(
        "one-vs-rest AUC, 50,000 x 1,000 float32",
        partial(data.multiclass, 50_000, 1000, "float32"),
        "roc_auc_score",
        multi_class="ovr",
        slow_peers=True,
    ),
    Workload(
        "micro AUC of ClassCounts, 10,000 x 1,000 float32",
        make=partial(data.multiclass, 10_000, 1000, "float32"),
        prepare=with_class_counts,
        ours=lambda library, inputs: inputs.counts.roc_auc("micro"),
        peers={"our drop-in": lambda inputs: micro_auc_of_rows(inputs.sample)},
    ),
]
