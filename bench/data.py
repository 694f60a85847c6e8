"""Seeded inputs that several benchmarks share, and the switch that makes them tiny."""

from typing import NamedTuple

import numpy as np

# `pytest bench --tiny` sets this. The run then shows only that the benchmarks work.
TINY = False


def sized(n, tiny=2000):
    """Give the size `n`, or at most `tiny` in a tiny run."""
    if TINY:
        return min(n, tiny)
    return n


class Sample(NamedTuple):
    """True labels, a model's output for the same rows, and the rows' weights if they have any."""

    y: np.ndarray
    score: np.ndarray
    weight: np.ndarray | None = None


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def binary(n_rows, dtype="float64", prevalence=0.5, seed=0):
    """Draw int64 labels, and the scores sigmoid(normal + label)."""
    n_rows = sized(n_rows)
    rng = np.random.default_rng(seed)
    y = (rng.random(n_rows) < prevalence).astype(np.int64)
    score = sigmoid(rng.standard_normal(n_rows) + y)
    return Sample(y, score.astype(dtype, copy=False))


def weighted(n_rows, dtype="float64", prevalence=0.5):
    """Draw the same rows as `binary`, with weights that are uniform from 0 to 1."""
    sample = binary(n_rows, dtype, prevalence)
    weight = np.random.default_rng(1).random(len(sample.y))
    return sample._replace(weight=weight)


def logits(n_rows, n_classes, dtype="float64"):
    """Draw a class for each row, and normal logits to which the true class adds 1."""
    n_rows = sized(n_rows)
    n_classes = sized(n_classes, tiny=10)
    rng = np.random.default_rng(0)
    y = rng.integers(0, n_classes, n_rows)
    score = rng.standard_normal((n_rows, n_classes), dtype)
    score[np.arange(n_rows), y] += 1
    return Sample(y, score)


def multiclass(n_rows, n_classes, dtype="float64"):
    """Draw a class for each row, and probabilities that are the softmax of `logits`."""
    sample = logits(n_rows, n_classes)
    odds = np.exp(sample.score)
    odds /= odds.sum(axis=1, keepdims=True)
    return Sample(sample.y, odds.astype(dtype, copy=False))


def two_models(n_rows, prevalence=0.5):
    """Draw weighted binary rows, and a second model's scores, which are close to the first's."""
    sample = weighted(n_rows, prevalence=prevalence)
    noise = np.random.default_rng(2).normal(0, 0.1, len(sample.y))
    first_logits = np.log(sample.score / (1 - sample.score))
    return sample, sigmoid(first_logits + noise)
