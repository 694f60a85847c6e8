"""The names "log_loss" and "brier" mean the multiclass losses wherever rows have one class."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

import fastroc

pytestmark = pytest.mark.filterwarnings("error")

LOSSES = {"log_loss": metrics.log_loss, "brier": metrics.brier_score_loss}


def exclusive(n_classes, n_rows=600):
    rng = np.random.default_rng(n_classes)
    y = rng.integers(0, n_classes, n_rows)
    return y, rng.normal(size=(n_rows, n_classes)) + np.eye(n_classes)[y]


def bootstrap(*arguments, **options):
    return fastroc.bootstrap_ci(*arguments, **{"n_resamples": 200, "seed": 0} | options)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("n_classes", [2, 3, 6])
def test_the_bootstrap_estimates_the_multiclass_loss(name, n_classes):
    y, logits = exclusive(n_classes)
    chances, labels = softmax(logits, axis=1), range(n_classes)
    expected = pytest.approx(LOSSES[name](y, chances))
    assert bootstrap(y, logits, name, from_logits=True).estimate == expected
    assert bootstrap(y, chances, name, from_logits=False).estimate == expected
    assert bootstrap(np.eye(n_classes)[y], chances, name).estimate == expected
    assert bootstrap(y, chances, name, labels=labels, average="micro").estimate == expected

    weight = np.arange(600) % 4 / 3
    weighted = bootstrap(y, chances, name, labels=labels, sample_weight=weight)
    assert weighted.estimate == pytest.approx(LOSSES[name](y, chances, sample_weight=weight))

    other = softmax(2 * logits, axis=1)
    difference = LOSSES[name](y, chances) - LOSSES[name](y, other)
    assert bootstrap(y, chances, name, other, labels=labels).estimate == pytest.approx(difference)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("method", ["percentile", "padded"])
def test_the_interval_is_that_of_a_mean_over_rows(name, method):
    # The model is wrong, so that its Brier score is above 1. The last class never occurs.
    y, logits = exclusive(3, 2000)
    chances = softmax(np.column_stack([-2 * logits, np.zeros(2000)]), axis=1)
    row_losses = -np.log(chances[np.arange(2000), y])
    if name == "brier":
        row_losses = ((chances - np.eye(4)[y]) ** 2).sum(axis=1)
    error = row_losses.std() / np.sqrt(2000)

    interval = bootstrap(y, chances, name, labels=range(4), method=method, n_resamples=1000)
    assert interval.estimate == pytest.approx(row_losses.mean())
    assert interval.standard_error == pytest.approx(error, rel=0.1)
    limits = row_losses.mean() + np.array([-1.96, 1.96]) * error
    assert [interval.low, interval.high] == pytest.approx(limits, abs=error / 2)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("weight", [None, np.arange(600) % 4 / 3])
def test_counts_refuse_a_mean_that_would_pass_for_the_multiclass_loss(name, weight):
    y, logits = exclusive(3)
    chances = softmax(logits, axis=1)
    counts = fastroc.class_counts(y, chances, weight)
    for average in "macro", "weighted", "micro":
        with pytest.raises(ValueError, match=r"two numbers.*average=None"):
            counts.metric(name, average)
    each = [LOSSES[name](y == k, chances[:, k], sample_weight=weight) for k in range(3)]
    assert getattr(counts, name)(average=None) == pytest.approx(each)

    # Scores of separate models have no multiclass loss to estimate.
    with pytest.raises(ValueError, match="two numbers"):
        bootstrap(y, chances / 2, name, from_logits=False)

    y, logits = exclusive(2)
    counts = fastroc.class_counts(y, logits, weight, from_logits=True)
    expected = LOSSES[name](y, softmax(logits, axis=1), sample_weight=weight)
    assert counts.metric(name) == pytest.approx(expected)


def test_separate_labels_keep_the_mean_of_their_binary_losses():
    rng = np.random.default_rng(0)
    chances = rng.random((600, 3))
    y = rng.random((600, 3)) < chances
    expected = pytest.approx(metrics.log_loss(y.ravel(), chances.ravel()))
    assert bootstrap(y, chances, "log_loss").estimate == expected
    assert fastroc.class_counts(y, chances).log_loss() == expected


@pytest.mark.parametrize("resample", [fastroc.bootstrap_ci, fastroc.roc_band])
def test_too_many_resamples_are_refused(resample):
    with pytest.raises(ValueError, match=r"n_resamples is 1,000,001.*at most 1,000,000"):
        resample([1, 0, 1, 0], [4, 3, 2, 1], n_resamples=10**6 + 1)
