"""Counts at another prevalence."""

import numpy as np
import pytest
from sklearn import metrics

import fastroc

from ..samples import both_weightings, problem

pytestmark = pytest.mark.filterwarnings("error")


@both_weightings
def test_another_prevalence_is_a_weight_on_the_negatives(is_weighted):
    y, score, weight = problem(0, 200, weighted=is_weighted)
    rare = fastroc.threshold_counts(y + 3, score, weight, pos_label=4).at_prevalence(0.01)

    if weight is None:
        weight = np.ones(200)
    positives = weight @ y
    weight = np.where(y, weight, weight * 99 * positives / (weight @ (1 - y)))
    assert (rare.prevalence, rare.positives) == pytest.approx((0.01, positives))
    assert rare.pos_label == 4
    assert rare.average_precision() == pytest.approx(
        metrics.average_precision_score(y, score, sample_weight=weight)
    )
    assert rare.at(1).ppv == pytest.approx(
        metrics.precision_score(y, score >= 1, sample_weight=weight)
    )
    with pytest.raises(ValueError, match="weights"):
        rare.at(1).interval("ppv")


def test_a_prevalence_must_be_possible():
    counts = fastroc.threshold_counts([1, 0], [2, 1])
    for prevalence in (0, 1, 5, np.nan, 1e-305):
        with pytest.raises(ValueError, match="prevalence is"):
            counts.at_prevalence(prevalence)
    with pytest.raises(ValueError, match="no negative rows"):
        fastroc.threshold_counts([1], [2]).at_prevalence(0.1)
