"""The default intervals hold the population's value, and are not much wider than they must be.

`bench.studies.coverage` has many more designs and trials. Each case here has a ceiling on its
width, as a multiple of 3.92 standard deviations of the estimate.
"""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

import fastroc

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*finer than the rows")


def binormal(rng, positives, negatives, distance):
    y = np.arange(positives + negatives) < positives
    return y, rng.normal(size=len(y)) + distance * y


def auc_of(distance):
    return norm.cdf(distance / 2**0.5)


def recall_of(distance, fpr):
    return norm.sf(norm.isf(fpr) - distance)


def average_precision_of(distance, prevalence):
    recall = (np.arange(100_000) + 0.5) / 100_000
    fpr = norm.sf(distance + norm.isf(recall))
    return np.mean(prevalence * recall / (prevalence * recall + (1 - prevalence) * fpr))


def in_clusters(rng, n_clusters, shared):
    """Draw 300 rows, and two equally good models whose clusters share some of their variance."""
    cluster, y = np.arange(300) * n_clusters // 300, np.arange(300) % 2
    of_clusters = rng.normal(size=(2, n_clusters, 2))[:, cluster, y]
    a, b = shared**0.5 * of_clusters + (1 - shared) ** 0.5 * rng.normal(size=(2, 300)) + y
    return y, a, b, cluster


def auc_in_clusters(rng):
    y, a, _, cluster = in_clusters(rng, 10, 0.1)
    return fastroc.roc_auc_ci(y, a, cluster=cluster)


def difference_in_clusters(rng):
    y, a, b, cluster = in_clusters(rng, 4, 0.4)
    return fastroc.delong_test(y, a, b, cluster=cluster)


def low_scores_seldom_kept(rng):
    y, score = binormal(rng, 2400, 5600, 1.5)
    chance = np.where(score > -0.5, 0.25, 0.015)
    kept = rng.random(len(y)) < chance
    return fastroc.roc_auc_ci(y[kept], score[kept], sample_weight=1 / chance[kept])


def confident_mistakes(rng):
    """Two models agree on every row, and are wrong on 1 in 400. The first is far too sure."""
    y = np.arange(1000) % 2
    side = np.where((y == 1) ^ (rng.random(1000) < 0.0025), 1, -1)
    return y, {"sure": expit(20 * side), "modest": expit(6 * side)}


def patched(metric):
    """The second model is the first, but it scores 1% of the positives below every negative."""

    def trial(rng):
        y, score = binormal(rng, 150, 300, 2.5)
        broken = score - 20 * (y & (rng.random(450) < 0.01))
        return fastroc.compare(
            y, {"a": score, "b": broken}, metric, fpr=0.1 if metric == "recall" else None
        ).test("a", "b")

    return trial


def wholly_missed(rng):
    y, score = binormal(rng, 50, 50, 12)
    return fastroc.roc_auc_ci(y, score - 24 * (y & (rng.random(100) < 0.05)))


def no_mistake_but_the_worst(rng):
    """Most scores are modest. A tenth are all but certain, and 1 in 16 of those is wrong."""
    y = np.arange(400) % 2
    is_sure = np.arange(400) < 40
    side = np.where((y == 1) ^ (is_sure & (rng.random(400) < 1 / 16)), 1, -1)
    return fastroc.compare(y, expit(np.where(is_sure, 20, 4) * side), "log_loss").intervals["score"]


def loss_of(log_odds):
    return np.logaddexp(0, -log_odds) + 0.0025 * log_odds


def from_counts(metric, *design, **options):
    return lambda rng: fastroc.threshold_counts(*binormal(rng, *design)).interval(metric, **options)


def resampled(metric, *design):
    return lambda rng: fastroc.bootstrap_ci(
        *binormal(rng, *design), metric, n_resamples=200, seed=rng
    )


def resampled_loss(rng):
    y, models = confident_mistakes(rng)
    return fastroc.bootstrap_ci(y, models["sure"], "log_loss", n_resamples=200, seed=rng)


CASES = {
    "AUC, many rows": (from_counts("roc_auc", 400, 400, 1), auc_of(1), 1.1),
    "AUC, 30 rows": (from_counts("roc_auc", 15, 15, 1.8), auc_of(1.8), 1.4),
    "AUC, nearly perfect": (from_counts("roc_auc", 15, 15, 2.9), auc_of(2.9), 2.5),
    "AUC, ten positives": (from_counts("roc_auc", 10, 1000, 2.3), auc_of(2.3), 2),
    "AUC, few clusters": (auc_in_clusters, auc_of(1), 1.2),
    "AUC, heavy low scores": (low_scores_seldom_kept, auc_of(1.5), 1.55),
    "AUC, positives wholly missed": (wholly_missed, 0.95, 1.3),
    "difference of AUCs in a rare segment": (patched("roc_auc"), 0.01 * auc_of(2.5), 1.4),
    "difference of recalls in a rare segment": (patched("recall"), 0.01 * recall_of(2.5, 0.1), 2.3),
    "difference, few clusters": (difference_in_clusters, 0, 1.8),
    "precision, rare positives": (
        from_counts("average_precision", 40, 1960, 1),
        average_precision_of(1, 0.02),
        1.6,
    ),
    "precision, 30 rows": (
        from_counts("average_precision", 15, 15, 1),
        average_precision_of(1, 0.5),
        1.6,
    ),
    "recall": (from_counts("recall", 100, 5000, 2, fpr=0.01), recall_of(2, 0.01), 1.25),
    "recall, far tail": (from_counts("recall", 300, 1400, 2, fpr=0.001), recall_of(2, 0.001), 1.5),
    "loss, confident mistakes": (
        lambda rng: fastroc.compare(*confident_mistakes(rng), "log_loss").intervals["sure"],
        loss_of(20),
        1.35,
    ),
    "loss, mistakes among the surest": (
        no_mistake_but_the_worst,
        0.9 * np.logaddexp(0, -4) + 2 / 16,
        1.4,
    ),
    "difference, confident mistakes": (
        lambda rng: fastroc.compare(*confident_mistakes(rng), "log_loss").test("sure", "modest"),
        loss_of(20) - loss_of(6),
        1.85,
    ),
    "bootstrap, nearly perfect": (resampled("roc_auc", 15, 15, 2.9), auc_of(2.9), 3.3),
    "bootstrap, useless model": (resampled("ks", 300, 300, 0), 0, 2.4),
    "bootstrap, far tail": (
        resampled(lambda counts: counts.recall_at(0.001), 300, 300, 2),
        recall_of(2, 0.001),
        1.4,
    ),
    "bootstrap, confident mistakes": (resampled_loss, loss_of(20), 1.6),
}


@pytest.mark.parametrize("name", CASES)
def test_the_default_covers_without_being_vague(name):
    trial, truth, widest = CASES[name]
    rng = np.random.default_rng(0)
    n_trials = 80 if name.startswith("bootstrap") else 500
    estimate, low, high = np.transpose([trial(rng)[:3] for _ in range(n_trials)])
    coverage = np.mean((low <= truth) & (truth <= high))
    width = np.mean(high - low) / (3.92 * estimate.std())
    assert coverage >= 0.92
    assert width <= widest
