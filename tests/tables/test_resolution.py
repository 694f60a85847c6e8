"""Readings that are finer than the counts: within a cell, or under one row."""

import numpy as np
import pytest

import fastroc

from ..samples import problem

pytestmark = pytest.mark.filterwarnings("error")


def test_coarsened_counts_answer_as_their_cells_would():
    y, score, _ = problem(3, 5000)
    score = score + np.random.default_rng(0).random(5000)
    stream = fastroc.Accumulator(max_bytes=100_000)
    stream.update(y, score)
    coarse = stream.compute()
    edges = coarse.thresholds[::-1]
    tied = fastroc.threshold_counts(y, edges[edges.searchsorted(score, "right") - 1])
    assert not coarse.at_prevalence(0.1).is_exact
    assert coarse.partial_auc(fpr=(0.1, 0.3)) == tied.partial_auc(fpr=(0.1, 0.3))
    assert coarse.precision_at(0.5) == tied.precision_at(0.5)
    assert coarse.precision_at(0.5) <= fastroc.threshold_counts(y, score).precision_at(0.5)


# Each asks about an error rate: of false positives, or of false negatives.
QUESTIONS_OF_NEGATIVES = [
    lambda counts, rate: counts.recall_at(fpr=[0, rate, 0.5]),
    lambda counts, rate: counts.partial_auc(fpr=(0, rate)),
    lambda counts, rate: counts.best("recall", max_fpr=rate),
    lambda counts, rate: counts.best(lambda point: point.tp, min_specificity=1 - rate),
]
QUESTIONS_OF_POSITIVES = [
    lambda counts, rate: counts.fpr_at(recall=[0.5, 1 - rate, 1]),
    lambda counts, rate: counts.partial_auc(recall=(1 - rate, 1)),
    lambda counts, rate: counts.best("fpr", min_recall=1 - rate),
]


@pytest.mark.parametrize("weight", [None, 0.01, 100])
@pytest.mark.parametrize("ask", QUESTIONS_OF_NEGATIVES + QUESTIONS_OF_POSITIVES)
def test_a_rate_finer_than_one_row_warns(ask, weight):
    y = np.arange(110) < 10
    score = np.random.default_rng(0).normal(size=110) + 2 * y
    counts = fastroc.threshold_counts(y, score, weight and np.full(110, weight))
    n_rows = 100 if ask in QUESTIONS_OF_NEGATIVES else 10
    ask(counts, 1 / n_rows)
    with pytest.warns(UserWarning, match=f"finer than .* hold {n_rows}[.]"):
        ask(counts, 0.9 / n_rows)


def test_no_errors_at_all_and_limits_with_a_confidence_do_not_warn():
    counts = fastroc.threshold_counts([1, 1, 0, 0], [4, 2, 3, 1])
    assert (counts.recall_at(fpr=0), counts.fpr_at(recall=1)) == (0.5, 0.5)
    assert counts.best("recall", max_fpr=0).recall == 0.5
    assert counts.best("recall", max_fpr=1e-6, confidence=0.95) is None
