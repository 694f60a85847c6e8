"""Partial areas, positives with no score, another prevalence, and rates that are too fine."""

import warnings
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from sklearn import metrics

import fastroc

from . import oracle
from .samples import problem

pytestmark = pytest.mark.filterwarnings("error")
both_weightings = pytest.mark.parametrize("is_weighted", [False, True])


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


def best_precision(rows, least_tp):
    return max((Fraction(tp) / (tp + fp) for _, tp, fp in rows if tp >= least_tp), default=0)


@both_weightings
@pytest.mark.parametrize("n_missed", [0, 5])
def test_precision_when_some_positives_have_no_score(n_missed, is_weighted):
    for seed in range(15):
        y, score, weight = problem(seed, 24, weighted=is_weighted)
        rows = oracle.table(y, score, weight)
        found = rows[-1][1]
        total = found + n_missed
        counts = fastroc.threshold_counts(y, score, weight)
        given = {"total_positives": float(total)} if n_missed else {}

        plain = oracle.average_precision(y, score, weight) * found / total
        assert counts.average_precision(**given) == pytest.approx(float(plain))

        steps = pairwise([0, *(tp for _, tp, _ in rows)])
        area = sum((tp - before) * best_precision(rows, tp) for before, tp in steps) / total
        assert counts.average_precision(interpolated=True, **given) == pytest.approx(float(area))

        expected = [float(best_precision(rows, Fraction(step, 20) * total)) for step in range(21)]
        assert counts.precision_at(np.arange(21) / 20, **given) == pytest.approx(expected)
        assert counts.precision_at(recall=0.5, **given) == pytest.approx(expected[10])


def test_a_detector_that_found_nothing_scores_zero():
    for counts in (fastroc.threshold_counts([0, 0], [2, 1]), fastroc.Accumulator().compute()):
        assert counts.average_precision(total_positives=3) == 0
        assert counts.average_precision(total_positives=3, interpolated=True) == 0
        assert counts.precision_at([0, 0.5], total_positives=3).tolist() == [0, 0]
        assert type(counts.precision_at(0, total_positives=3)) is float
        with pytest.warns(fastroc.UndefinedMetricWarning, match="no positive"):
            assert np.isnan(counts.average_precision(total_positives=0))
        with pytest.warns(fastroc.UndefinedMetricWarning, match="no positive"):
            assert np.isnan(counts.precision_at(0.5))


def test_total_positives_includes_those_that_were_seen():
    counts = fastroc.threshold_counts([1, 1, 1], [3, 2, 1])
    for total in (2, -1, np.inf, np.nan):
        with pytest.raises(ValueError, match="total_positives is"):
            counts.average_precision(total_positives=total)
        with pytest.raises(ValueError, match="total_positives is"):
            counts.precision_at(0.5, total_positives=total)
    tenths = fastroc.threshold_counts([1, 1, 1], [3, 2, 1], np.full(3, 0.1))
    assert tenths.average_precision(total_positives=0.3) == 1
    assert tenths.precision_at(1, total_positives=0.3) == 1


def test_the_error_for_minus_infinity_points_to_total_positives():
    with pytest.raises(ValueError, match="total_positives"):
        fastroc.average_precision_score([1, 0, 1], [0.9, 0.5, -np.inf])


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
