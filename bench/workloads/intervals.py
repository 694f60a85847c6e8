"""Intervals and tests."""

import numpy as np
import rapidstats
from MLstatkit import Delong_test

import fastroc

from .. import data
from ..timing import Workload
from .binary import million


def two_models():
    y, score = million()
    return y, score, score + np.random.default_rng(1).normal(0, 0.02, len(y))


def bootstrap_rapidstats(y, score):
    low, _, high = rapidstats.Bootstrap(iterations=1000, seed=0).roc_auc(y, score)
    return low, high


WORKLOADS = [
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
