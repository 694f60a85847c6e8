"""The top of each group's ranking, with ties and weights."""

import itertools
import math

import numpy as np
import pytest
from sklearn import metrics

import fastroc

from .rows import KEY, SCORE, Y

pytestmark = pytest.mark.filterwarnings("error")


def over_tie_orders(y, score, measure):
    """The mean of a measure of the ranked labels, over every order that the scores allow."""
    if not y.any():
        return np.nan
    orders = map(list, itertools.permutations(range(len(y))))
    return np.mean([measure(y[order]) for order in orders if (np.diff(score[order]) <= 0).all()])


@pytest.mark.parametrize("k", [1, 2, 4, 10**30])
def test_rankings_are_the_mean_over_every_way_to_break_ties(k):
    rng = np.random.default_rng(1)
    y = rng.random((30, 5)) < 0.3
    score = rng.integers(0, 3, (30, 5))
    users = fastroc.grouped_counts(y.ravel(), score.ravel(), np.arange(150) // 5)

    def dcg(labels):
        return sum(1 / math.log2(rank + 2) for rank in np.flatnonzero(labels[:k]))

    for found, measure in [
        (users.ndcg_at_k(k), lambda labels: dcg(labels) / dcg(np.sort(labels)[::-1])),
        (users.reciprocal_rank(), lambda labels: 1 / (labels.argmax() + 1)),
        (users.reciprocal_rank(k), lambda labels: labels[:k].any() / (labels.argmax() + 1)),
        (users.hit_rate_at_k(k), lambda labels: labels[:k].any()),
    ]:
        expected = [over_tie_orders(*user, measure) for user in zip(y, score, strict=True)]
        assert found == pytest.approx(expected, nan_ok=True)


def test_ndcg_is_that_of_scikit_learn():
    y = Y.reshape(10, 30)
    score = SCORE.reshape(10, 30)
    users = fastroc.grouped_counts(Y, SCORE, np.arange(300) // 30)
    assert users.ndcg_at_k(7).mean() == pytest.approx(metrics.ndcg_score(y, score, k=7))


def rankings_of(groups):
    return np.array([groups.ndcg_at_k(3), groups.reciprocal_rank(), groups.hit_rate_at_k(3)])


def test_a_row_takes_as_many_places_as_it_weighs():
    repeats = np.random.default_rng(2).integers(1, 4, 300)
    repeated = fastroc.grouped_counts(Y.repeat(repeats), SCORE.repeat(repeats), KEY.repeat(repeats))
    weighted = fastroc.grouped_counts(Y, SCORE, KEY, sample_weight=repeats)
    np.testing.assert_allclose(rankings_of(weighted), rankings_of(repeated))


def test_a_constant_model_scores_as_chance_does():
    n = 100_000
    user = fastroc.grouped_counts(np.arange(n) == 0, np.zeros(n), np.zeros(n))
    assert user.reciprocal_rank() == pytest.approx((1 / np.arange(1, n + 1)).mean())
    assert user.hit_rate_at_k(10) == pytest.approx(10 / n)
    assert user.ndcg_at_k(1) == pytest.approx(1 / n)


def test_rankings_of_no_positives_and_of_endless_ties():
    assert np.isnan(rankings_of(fastroc.grouped_counts([0, 0], [2, 1], [1, 2]))).all()
    endless = fastroc.grouped_counts([0, 1], [1, 1], [7, 7], sample_weight=[1e12, 1])
    assert endless.hit_rate_at_k(10) == pytest.approx(1e-11, rel=1e-3, abs=0)
    with pytest.raises(ValueError, match="too long to average"):
        endless.reciprocal_rank()
    for method in (endless.ndcg_at_k, endless.hit_rate_at_k, endless.reciprocal_rank):
        with pytest.raises(ValueError, match="k is 0"):
            method(0)
