"""Intervals and tests."""

import warnings
from functools import partial
from types import SimpleNamespace

import numpy as np
import rapidstats
from MLstatkit import Delong_test
from sklearn import metrics

import fastroc

from .. import data
from ..workload import Workload

N_RESAMPLES = 1000
# Two bootstraps draw different resamples. Their scaled ends then differ with a standard deviation
# of about 0.06, at any number of rows.
BOOTSTRAP_TOLERANCE = 0.19


def paired_rows():
    sample, second_score = data.two_models(10**6)
    return SimpleNamespace(y=sample.y, a=sample.score, b=second_score, weight=sample.weight)


def mlstatkit_statistic(rows):
    statistic, _ = Delong_test(rows.y, rows.a, rows.b, return_ci=False, return_auc=False)
    # MLstatkit subtracts the first model's AUC from the second's.
    return -statistic


def weighted_test(library, rows):
    test = library.delong_test(rows.y, rows.a, rows.b, sample_weight=rows.weight)
    return {"difference": test.difference, "statistic": test.statistic}


def sklearn_weighted_difference(rows):
    """Compute the two areas alone, since no peer has a weighted test."""
    auc_a = metrics.roc_auc_score(rows.y, rows.a, sample_weight=rows.weight)
    auc_b = metrics.roc_auc_score(rows.y, rows.b, sample_weight=rows.weight)
    return {"difference": auc_a - auc_b}


def scaled_ends(low, high, sample):
    """Scale an interval's ends by the root of the rows, so that one tolerance suits any size."""
    return np.array([low, high]) * np.sqrt(len(sample.y))


def bootstrap(library, sample):
    interval = library.bootstrap_ci(sample.y, sample.score, n_resamples=N_RESAMPLES, seed=0)
    return scaled_ends(interval.low, interval.high, sample)


def rapidstats_bootstrap(sample):
    resampler = rapidstats.Bootstrap(iterations=N_RESAMPLES, seed=0)
    low, _, high = resampler.roc_auc(sample.y, sample.score)
    return scaled_ends(low, high, sample)


def rare_events():
    sample, second_score = data.two_models(10**6, prevalence=0.02 if data.TINY else 0.002)
    return SimpleNamespace(y=sample.y, a=sample.score, b=second_score)


def precision_test(library, rows):
    result = library.compare(rows.y, {"a": rows.a, "b": rows.b}, "average_precision")
    return result.test("a", "b").difference


def precision_bootstrap(rows):
    """Resample once, as the quickest method does. The default may run a padded pass too."""
    with warnings.catch_warnings(action="ignore"):
        interval = fastroc.bootstrap_ci(
            rows.y, rows.a, "average_precision", baseline=rows.b, seed=0, method="percentile"
        )
    return interval.estimate


def sklearn_precision_difference(rows):
    return metrics.average_precision_score(rows.y, rows.a) - metrics.average_precision_score(
        rows.y, rows.b
    )


WORKLOADS = [
    Workload(
        "paired DeLong test, 1M rows",
        make=paired_rows,
        ours=lambda library, rows: library.delong_test(rows.y, rows.a, rows.b).statistic,
        peers={"MLstatkit": mlstatkit_statistic},
        slow_peers=True,
    ),
    Workload(
        "weighted paired DeLong test, 1M rows",
        make=paired_rows,
        ours=weighted_test,
        peers={"scikit-learn's two areas alone": sklearn_weighted_difference},
        slow_peers=True,
    ),
    Workload(
        "paired test of average precision, 1M rows, 0.2% positive",
        make=rare_events,
        ours=precision_test,
        peers={
            "scikit-learn's two areas alone": sklearn_precision_difference,
            "2,000 of our resamples": precision_bootstrap,
        },
        slow_peers=True,
        is_offered_by=lambda library: hasattr(library, "compare"),
    ),
    Workload(
        "bootstrap_ci, 1,000 resamples of 100,000 rows",
        make=partial(data.binary, 100_000),
        ours=bootstrap,
        peers={"rapidstats": rapidstats_bootstrap},
        tolerance=BOOTSTRAP_TOLERANCE,
        slow_peers=True,
    ),
]
