"""Matrices whose rows each rank some items."""

from functools import partial

import numpy as np

from .. import data
from ..workload import Workload, drop_in

DEPTH = 20


def graded(n_rows, n_items):
    """Draw grades from 0 to 3, and normal scores to which each grade adds a third."""
    rng = np.random.default_rng(0)
    grades = rng.integers(0, 4, (data.sized(n_rows, tiny=20), n_items))
    return data.Sample(grades, rng.standard_normal(grades.shape) + grades / 3)


def relevant(n_rows, n_items, prevalence):
    """Draw int64 labels, and the scores sigmoid(normal + label)."""
    rng = np.random.default_rng(0)
    y = (rng.random((data.sized(n_rows, tiny=20), n_items)) < prevalence).astype(np.int64)
    return data.Sample(y, data.sigmoid(rng.standard_normal(y.shape) + y))


def few_relevant():
    return relevant(5000, 3000, 0.003)


def ndcg_by_argpartition(sample):
    """The usual recipe for labels of 0 and 1. It validates nothing, and breaks ties by chance."""
    top = np.argpartition(sample.score, -DEPTH, axis=1)[:, -DEPTH:]
    descending = np.take_along_axis(sample.score, top, axis=1).argsort(axis=1)[:, ::-1]
    ranked = np.take_along_axis(top, descending, axis=1)
    discounts = 1 / np.log2(np.arange(DEPTH) + 2)
    gains = np.take_along_axis(sample.y, ranked, axis=1) @ discounts
    # A row with no relevant item gains nothing, so any best gain gives it 0.
    best = discounts.cumsum()[sample.y.sum(axis=1).clip(1, DEPTH) - 1]
    return (gains / best).mean()


WORKLOADS = [
    drop_in("NDCG, 20,000 x 50, grades of 0 to 3", partial(graded, 20_000, 50), "ndcg_score"),
    drop_in(
        "label-ranking average precision, 20,000 x 50",
        partial(relevant, 20_000, 50, 0.5),
        "label_ranking_average_precision_score",
        slow_peers=True,
    ),
    Workload(
        "NDCG at 20, 5,000 x 3,000, 0.3% relevant",
        make=few_relevant,
        ours=lambda library, sample: library.ndcg_score(sample.y, sample.score, k=DEPTH),
        peers={"NumPy's argpartition": ndcg_by_argpartition},
        is_offered_by=lambda library: hasattr(library, "ndcg_score"),
    ),
    drop_in("NDCG, 500 x 3,000, grades of 0 to 3", partial(graded, 500, 3000), "ndcg_score"),
]
