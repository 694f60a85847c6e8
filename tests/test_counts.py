"""Rates, summaries and the choice of a threshold."""

import dataclasses
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from sklearn import metrics

import fastroc

from . import oracle
from .samples import problem

SEVEN = [1, 0, 1, 1, 0, 1, 0], [0.8, 0.4, 0.6, 0.7, 0.2, 0.3, 0.1]
EXACT_RATES = {
    "f1": lambda tp, fp, p, n: Fraction(2 * tp, tp + fp + p),
    "youden": lambda tp, fp, p, n: Fraction(tp, p) - Fraction(fp, n),
    "accuracy": lambda tp, fp, p, n: Fraction(tp + n - fp, p + n),
    "recall": lambda tp, fp, p, n: Fraction(tp, p),
    "fpr": lambda tp, fp, p, n: -Fraction(fp, n),
}


@pytest.mark.parametrize("weighted", [False, True])
def test_rates_equal_those_of_the_thresholded_predictions(weighted):
    y, score, weight = problem(3, 30, weighted=weighted)
    counts = fastroc.threshold_counts(y, score, weight)
    for index, row in pd.DataFrame(counts.table()).iterrows():
        given, options = (y, score >= row.threshold), {"sample_weight": weight}
        assert [row.tn, row.fp, row.fn, row.tp] == list(metrics.confusion_matrix(*given, **options).ravel())
        precision, recall = metrics.precision_score(*given, **options), metrics.recall_score(*given, **options)
        specificity = metrics.recall_score(*given, pos_label=0, **options)
        expected = {"precision": precision, "recall": recall, "specificity": specificity, "fpr": 1 - specificity}
        expected |= {"youden": recall + specificity - 1, "lift": precision / np.average(y, weights=weight)}
        expected |= {"f1": metrics.f1_score(*given, **options), "mcc": metrics.matthews_corrcoef(*given, **options)}
        expected["accuracy"] = metrics.accuracy_score(*given, **options)
        assert dict(row[list(expected)]) == pytest.approx(expected, abs=1e-12)
        assert counts.fbeta(2)[index] == pytest.approx(metrics.fbeta_score(*given, beta=2, **options))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int64])
def test_thresholds_mean_what_numpy_means(dtype):
    y = np.arange(33) % 3 == 0
    score = 2**60 + np.arange(33) if dtype is np.int64 else (np.arange(33) % 11 / 10).astype(dtype)
    counts = fastroc.threshold_counts(y, score)
    grid = np.arange(-1, 12) / 10
    points = [
        counts.at(each) for each in [*grid, *grid.tolist(), *score, *score.tolist(), np.inf, -np.inf, np.float64(2**60)]
    ]
    for point in [*points, *map(counts.best, EXACT_RATES)]:
        flagged = score >= point.threshold
        assert (point.tp, point.fp) == ((flagged & y).sum(), (flagged & ~y).sum())
    assert counts.at(grid).tp.tolist() == [((score >= each) & y).sum() for each in grid]
    assert counts.at(grid[:12].reshape(3, 4)).recall.shape == (3, 4)
    with pytest.raises(ValueError, match="NaN"):
        counts.at([0.5, np.nan])


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("objective", EXACT_RATES)
@pytest.mark.parametrize("limits", [{}, {"min_precision": 0.75}, {"min_recall": 0.5, "max_fpr": 0.25}])
def test_best_is_the_highest_threshold_among_exact_optima(objective, limits):
    for seed in range(40):
        y, score, _ = problem(seed, 20)
        rows = [(np.inf, 0, 0), *oracle.table(y, score)]
        _, p, n = rows[-1]
        feasible = [
            (EXACT_RATES[objective](tp, fp, p, n), cut)
            for cut, tp, fp in rows
            if ("min_precision" not in limits or 0 < tp >= limits["min_precision"] * (tp + fp))
            and tp >= limits.get("min_recall", 0) * p
            and fp <= limits.get("max_fpr", 1) * n
        ]
        point = fastroc.threshold_counts(y, score).best(objective, **limits)
        assert (point and point.threshold) == (max(feasible)[1] if feasible else None)


def test_a_cost_is_called_once_and_may_choose_to_flag_nobody():
    counts, calls = fastroc.threshold_counts([0, 1, 0], [0.9, 0.5, 0.1]), []
    point = counts.best(lambda p: calls.append(p.precision) or -(100 * p.fp + p.fn))
    assert (point.threshold, point.tp, point.fp, len(calls)) == (np.inf, 0, 0, 1)
    with pytest.warns(fastroc.UndefinedMetricWarning, match="no row is flagged"):
        assert np.isnan(point.precision)
    with pytest.raises(ValueError, match="a number for each"):
        counts.best(lambda p: 1.0)
    with pytest.raises(ValueError, match="min_precision is 90"):
        counts.best("recall", min_precision=90)


def test_summaries_by_hand():
    counts = fastroc.threshold_counts(*SEVEN)
    assert (counts.break_even(), counts.ks(), counts.gini(), counts.equal_error_rate()) == pytest.approx(
        (3 / 4, 3 / 4, 5 / 6, 1 / 4)
    )
    tied = fastroc.threshold_counts([1, 1, 0, 0, 0, 0], [0.9, 0.5, 0.5, 0.5, 0.5, 0.1])
    assert tied.break_even() == (1 + 1 / 4) / 2
    gains = tied.gains(3)
    assert (gains["tp"].tolist(), gains["threshold"].tolist()) == ([1.25, 1.75, 2], [0.5, 0.5, 0.1])
    assert gains["lift"].tolist() == [1.875, 1.3125, 1]


@pytest.mark.parametrize("seed", range(6))
def test_summaries_against_scipy(seed):
    y, score, weight = problem(seed, weighted=True)
    ks = stats.ks_2samp(score[y == 1], score[y == 0]).statistic
    assert fastroc.threshold_counts(y, score).ks() == fastroc.threshold_counts(y, -score).ks() == pytest.approx(ks)
    counts = fastroc.threshold_counts(y, score, weight)
    tp, fp = np.r_[0, counts.tp], np.r_[0, counts.fp]
    area = sum(
        integrate.quad(lambda t, a=a, b=b, c=c, d=d: b * (a + b * t) / (a + c + (b + d) * t), 0, 1)[0]
        for a, b, c, d in zip(tp, np.diff(tp), fp, np.diff(fp), strict=False)
    )
    assert counts.pr_auc() == pytest.approx(area / tp[-1], abs=1e-9)
    precision, recall, _ = metrics.precision_recall_curve(y, score, sample_weight=weight)
    assert counts.pr_auc("trapezoid") == pytest.approx(metrics.auc(recall, precision))
    fpr, tpr, _ = counts.roc_curve()
    crossing = np.interp(0, fpr - (1 - tpr), 1 - tpr)
    assert counts.equal_error_rate() == pytest.approx(crossing)


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "pr_auc", "ks", "equal_error_rate", "break_even"])
def test_undefined_is_nan_with_a_warning(name):
    for counts in (fastroc.threshold_counts([0, 0], [0.1, 0.2]), fastroc.Accumulator().compute()):
        with pytest.warns(fastroc.UndefinedMetricWarning, match="no positive"):
            assert np.isnan(getattr(counts, name)())
        assert "0 positives" in repr(counts)


def test_counts_are_immutable_and_summarise_themselves():
    counts = fastroc.threshold_counts(*problem(0, 50_000))
    with pytest.raises(ValueError, match="read-only"):
        counts.tp[0] = 5
    with pytest.raises(dataclasses.FrozenInstanceError):
        counts.tp = None
    assert len(repr(counts)) < 150
    assert f"{counts.roc_auc():.4f}" in repr(counts)


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("scale", [1, 0.1, 1 / 3, 1e-7])
def test_scaling_the_weights_does_not_move_the_best_threshold(scale):
    score, weight = -np.arange(20.0), np.full(20, scale)
    assert fastroc.threshold_counts([0, 1] * 10, score, weight).best("recall", max_fpr=0.3).threshold == -5
    assert fastroc.threshold_counts([1, 0] * 10, score, weight).best("youden").threshold == 0


def test_columns_of_unequal_length_make_no_counts():
    with pytest.raises(ValueError, match="same length"):
        fastroc.ThresholdCounts(np.array([0.9, 0.5]), np.array([1, 2]), np.array([1]))
