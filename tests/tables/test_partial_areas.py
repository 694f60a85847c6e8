"""Areas over a range of the false positive rate, or of recall."""

import warnings
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from sklearn import metrics

import fastroc

from .. import oracle
from ..samples import both_weightings, problem

pytestmark = pytest.mark.filterwarnings("error")


def area_between(points, low, high):
    """Integrate the straight lines through some (x, y) points over a range of x."""
    area = 0
    for (x0, y0), (x1, y1) in pairwise(points):
        left = max(x0, low)
        right = min(x1, high)
        if left < right:
            middle = (left + right) / 2
            area += (right - left) * (y0 + (y1 - y0) * (middle - x0) / (x1 - x0))
    return area


@both_weightings
@pytest.mark.parametrize("axis", ["fpr", "recall"])
@pytest.mark.parametrize("ends", [(0, 1), (0, 0.3), (0.25, 0.5), (0.9, 1), (0.4, 0.4 + 1e-12)])
def test_partial_areas_against_exact_fractions(ends, axis, is_weighted):
    warnings.filterwarnings("ignore", ".*finer than")
    low, high = map(Fraction, ends)
    for seed in range(15):
        y, score, weight = problem(seed, 24, weighted=is_weighted)
        rows = [(None, 0, 0), *oracle.table(y, score, weight)]
        _, p, n = rows[-1]
        if axis == "fpr":
            points = [(Fraction(fp, n), Fraction(tp, p)) for _, tp, fp in rows]
            diagonal = [(0, 0), (1, 1)]
        else:
            points = [(Fraction(tp, p), 1 - Fraction(fp, n)) for _, tp, fp in rows]
            diagonal = [(0, 1), (1, 0)]
        area = area_between(points, low, high)
        chance = area_between(diagonal, low, high)
        expected = {
            "raw": area,
            "mean": area / (high - low),
            "mcclish": (1 + (area - chance) / (high - low - chance)) / 2,
        }
        counts = fastroc.threshold_counts(y, score, weight)
        for scale, value in expected.items():
            found = counts.partial_auc(**{axis: ends}, scale=scale)
            assert found == pytest.approx(float(value), rel=1e-10, abs=1e-15)


@pytest.mark.parametrize("scale", [1, 1e-300, 1e290])
def test_mcclish_from_zero_is_that_of_scikit_learn(scale):
    y, score, weight = problem(0, 200, weighted=True)
    counts = fastroc.threshold_counts(y, score, scale * weight)
    expected = metrics.roc_auc_score(y, score, sample_weight=weight, max_fpr=0.3)
    assert counts.partial_auc(fpr=(0, 0.3), scale="mcclish") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Give one range"),
        ({"fpr": (0, 1), "recall": (0, 1)}, "Give one range"),
        ({"fpr": (0.3, 0)}, "low below high"),
        ({"recall": (0.3, 0.3)}, "low below high"),
        ({"fpr": 0.3}, "must be a range"),
        ({"recall": (90, 100)}, "divide a percentage"),
        ({"fpr": (0, 1), "scale": "pauc"}, "scale is 'pauc'"),
    ],
)
def test_a_bad_range_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        fastroc.threshold_counts([1, 0], [2, 1]).partial_auc(**arguments)


def test_a_partial_area_needs_both_classes():
    with pytest.warns(fastroc.UndefinedMetricWarning, match="no negative"):
        assert np.isnan(fastroc.threshold_counts([1], [2]).partial_auc(recall=(0, 1)))
