"""Time awkward distributions of scores, to compare with the standard one."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

import fastroc

from . import data
from .answers import assert_close, numpy_areas
from .markdown import row_count


def tight_clusters(rng, y, score):
    centres = rng.choice([0.1, 0.3, 0.5, 0.7, 0.9], len(y))
    return centres + 1e-6 * score


def cluster_and_spread(rng, y, score):
    in_cluster = rng.random(len(y)) < 0.9
    return np.where(in_cluster, 0.5 + 1e-6 * score, score)


def huge_outlier(rng, y, score):
    score = score.copy()
    score[len(score) // 3] = 1e30
    return score


def logits(rng, y, score):
    return rng.standard_normal(len(y)) + y


# Each makes scores from a random generator, the labels and the standard scores.
DISTRIBUTIONS = {
    "standard": lambda rng, y, score: score,
    "sorted": lambda rng, y, score: np.sort(score),
    "all tied": lambda rng, y, score: np.full(len(y), 0.5),
    "100 values": lambda rng, y, score: score.round(2),
    "tight clusters": tight_clusters,
    "one cluster and a spread": cluster_and_spread,
    "one huge outlier": huge_outlier,
    "saturated sigmoid": lambda rng, y, score: data.sigmoid(30 * logits(rng, y, score)),
    "heavy tails": lambda rng, y, score: rng.standard_cauchy(len(y)) + y,
    "logits": logits,
}
INPUTS = [(10**6, "float64"), (10**7, "float32")]


def input_name(n_rows, dtype):
    return f"{row_count(n_rows)} {dtype}"


def case_name(case):
    (n_rows, dtype), distribution = case
    return f"{distribution}, {input_name(n_rows, dtype)}"


@pytest.fixture(
    scope="module", params=list(itertools.product(INPUTS, DISTRIBUTIONS)), ids=case_name
)
def case(request):
    """Give the names of a distribution and an input, and each metric's call and right answer."""
    (n_rows, dtype), distribution = request.param
    y, standard_score, weight = data.weighted(n_rows)
    score = DISTRIBUTIONS[distribution](np.random.default_rng(2), y, standard_score).astype(dtype)
    auc, average_precision = numpy_areas(data.Sample(y, score))
    weighted_auc, _ = numpy_areas(data.Sample(y, score, weight))
    return SimpleNamespace(
        distribution=distribution,
        input_name=input_name(n_rows, dtype),
        calls={
            "AUC": lambda: fastroc.roc_auc_score(y, score),
            "AP": lambda: fastroc.average_precision_score(y, score),
            "weighted AUC": lambda: fastroc.roc_auc_score(y, score, sample_weight=weight),
        },
        expected={"AUC": auc, "AP": average_precision, "weighted AUC": weighted_auc},
    )


@pytest.mark.benchmark(max_time=0.2)
@pytest.mark.parametrize("metric", ["AUC", "AP", "weighted AUC"])
def test_distribution(cell, measure, case, metric):
    cell("distributions", case.distribution, f"{metric}, {case.input_name}")

    assert_close(measure(case.calls[metric]), case.expected[metric])
