"""Seeded inputs."""

import numpy as np

from .timing import sized


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def standard(n, dtype=np.float64, prevalence=0.5, seed=0):
    """int64 labels, and scores sigmoid(normal + label)."""
    rng, n = np.random.default_rng(seed), sized(n)
    y = (rng.random(n) < prevalence).astype(np.int64)
    return y, sigmoid(rng.standard_normal(n) + y).astype(dtype)


def _with_outlier(score):
    score[len(score) // 3] = 1e30
    return score


# Each takes a random generator, the labels and the standard scores.
DISTRIBUTIONS = {
    "sorted": lambda rng, y, score: np.sort(score),
    "all tied": lambda rng, y, score: np.full(len(y), 0.5),
    "100 values": lambda rng, y, score: score.round(2),
    "tight clusters": lambda rng, y, score: rng.choice([0.1, 0.3, 0.5, 0.7, 0.9], len(y)) + 1e-6 * score,
    "one cluster and a spread": lambda rng, y, score: np.where(rng.random(len(y)) < 0.9, 0.5 + 1e-6 * score, score),
    "one huge outlier": lambda rng, y, score: _with_outlier(score),
    "saturated sigmoid": lambda rng, y, score: sigmoid(30 * (rng.standard_normal(len(y)) + y)),
    "heavy tails": lambda rng, y, score: rng.standard_cauchy(len(y)) + y,
    "logits": lambda rng, y, score: rng.standard_normal(len(y)) + y,
}


def multiclass(n, classes):
    rng, n, classes = np.random.default_rng(0), sized(n), sized(classes, 10)
    y = rng.integers(0, classes, n)
    odds = np.exp(rng.standard_normal((n, classes)) + np.eye(classes)[y])
    return y, odds / odds.sum(axis=1, keepdims=True)
