"""The choice of a threshold, and the intervals at one."""

import warnings
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import fastroc
from fastroc import _tuning
from fastroc._tables.proportions import shown_above
from fastroc.rates import RATES

from .. import oracle
from ..samples import problem

pytestmark = pytest.mark.filterwarnings("ignore:The scores look reversed")
EXACT_RATES = {
    "f1": lambda tp, fp, p, n: Fraction(2 * tp, tp + fp + p),
    "youden": lambda tp, fp, p, n: Fraction(tp, p) - Fraction(fp, n),
    "accuracy": lambda tp, fp, p, n: Fraction(tp + n - fp, p + n),
    "recall": lambda tp, fp, p, n: Fraction(tp, p),
    "fpr": lambda tp, fp, p, n: -Fraction(fp, n),
}


@pytest.fixture(params=["every row", "by blocks"])
def both_searches(request, monkeypatch):
    if request.param == "by blocks":
        monkeypatch.setattr(_tuning, "SEARCH_BLOCKS", 2)
        monkeypatch.setattr(_tuning, "SEARCH_FAN", 3)


@pytest.mark.usefixtures("both_searches")
@pytest.mark.parametrize("objective", EXACT_RATES)
@pytest.mark.parametrize(
    "limits", [{}, {"min_precision": 0.75}, {"min_recall": 0.5, "max_fpr": 0.25}]
)
def test_best_is_the_highest_threshold_among_exact_optima(objective, limits):
    for seed in range(20):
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


@pytest.mark.usefixtures("both_searches")
@pytest.mark.parametrize("scale", [1, 0.1, 1 / 3, 1e-7])
def test_scaling_the_weights_does_not_move_the_best_threshold(scale):
    score, weight = -np.arange(20.0), np.full(20, scale)
    assert (
        fastroc.threshold_counts([0, 1] * 10, score, weight).best("recall", max_fpr=0.3).threshold
        == -5
    )
    assert fastroc.threshold_counts([1, 0] * 10, score, weight).best("youden").threshold == 0


@pytest.mark.parametrize("rate", RATES)
def test_dropping_blocks_finds_what_reading_every_row_does(rate, monkeypatch):
    monkeypatch.setattr(_tuning, "SEARCH_BLOCKS", 4)
    monkeypatch.setattr(_tuning, "SEARCH_FAN", 4)
    rng, sign = np.random.default_rng(0), 1 if RATES[rate].higher_is_better else -1
    for shift in (-1, 0, 0.5, 2, 9):
        y = rng.random(400) < rng.choice([0.05, 0.5, 0.9])
        score = (rng.normal(size=400) + shift * y).round(rng.choice([1, 9]))
        for weight in (None, rng.random(400), np.full(400, 0.1)):
            counts = fastroc.threshold_counts(y, score, weight)
            sure = {
                "min_precision": 0.6,
                "max_fpr": 0.5,
                "confidence": 0.9 if weight is None else None,
            }
            for limits in ({}, {"min_recall": 0.6}, {"min_specificity": 0.8}, sure):
                assert counts.best(rate, **limits) == counts.best(
                    lambda p: sign * getattr(p, rate), **limits
                )


def test_the_rates_to_minimise():
    assert {name for name, rate in RATES.items() if not rate.higher_is_better} == {
        "fpr",
        "fnr",
        "negative_likelihood_ratio",
    }


@pytest.mark.parametrize("weight", [None, np.full(20, 0.1)])
def test_rounding_in_a_limit_loses_no_point(weight):
    counts = fastroc.threshold_counts([1, 0] * 10, -np.arange(20), weight)
    for limits in (
        {"max_fpr": 1 - 0.9},
        {"min_specificity": 0.3 * 3 + 2e-16},
        {"max_fpr": np.float16(0.1)},
    ):
        assert counts.best("recall", **limits).threshold == -2
    assert counts.best("fpr", min_recall=0.1 * 3).threshold == -4
    assert counts.best("fpr", min_recall=np.float32(0.3)).threshold == -4
    assert counts.best("recall", min_precision=0.2 * 3).threshold == -4
    assert counts.best("recall", max_fpr=0.1 - 1e-9).threshold == 0


@pytest.mark.filterwarnings("ignore:.*finer than")
def test_a_limit_near_zero_stays_strict():
    counts = fastroc.counts_from_totals([3, 2, 1], [1, 1, 0], [0, 1, 10**18 - 1])
    assert (
        counts.best("recall", max_fpr=0).threshold
        == counts.best("recall", max_fpr=1e-19).threshold
        == 3
    )
    counts = fastroc.counts_from_totals([3, 2, 1], [1, 1, 0], [0, 1, 9999])
    assert counts.best("recall", max_fpr=1 - 0.9999).threshold == 2


@pytest.mark.parametrize("objective", [*RATES, lambda point: point.fbeta(2)])
def test_no_row_is_flagged_for_a_label_without_positives(objective):
    with pytest.warns(fastroc.UndefinedMetricWarning, match="no positive"):
        point = fastroc.threshold_counts([0, 0, 0], [0.2, 0.3, 0.1]).best(objective)
    assert (point and point.threshold) == (
        np.inf if objective in ("fpr", "specificity", "accuracy") else None
    )


def test_one_class_serves_a_callers_own_objective_and_warns_otherwise():
    normal = fastroc.threshold_counts([0] * 10, np.arange(10))
    assert normal.best(lambda point: point.fp, max_fpr=0.2).threshold == 8
    with pytest.warns(fastroc.UndefinedMetricWarning, match="no negative"):
        assert fastroc.threshold_counts([1, 1], [0.2, 0.3]).best().threshold == 0.2
    with pytest.warns(fastroc.UndefinedMetricWarning):
        assert fastroc.Accumulator().compute().best() is None


@pytest.mark.parametrize(
    "objective", ["f1", "youden", "precision", lambda point: -point.fp - point.fn]
)
def test_reversed_scores_warn_and_the_advice_works(objective):
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.3
    score = rng.normal(size=3000) - y
    for weight in (None, rng.random(3000)):
        with pytest.warns(UserWarning, match=r"reversed: the ROC AUC is 0\.2"):
            fastroc.threshold_counts(y, score, weight).best(objective)
    with warnings.catch_warnings(action="error"):
        point = fastroc.threshold_counts(y, -score).best(objective)
        fastroc.threshold_counts(y, rng.normal(size=3000)).best(objective)
    assert np.count_nonzero(y & (score <= -point.threshold)) == point.tp


@pytest.mark.parametrize("dtype", [np.uint8, bool])
def test_the_advice_works_for_scores_that_have_no_negative(dtype):
    y, score = np.arange(40) < 20, (np.arange(40) // 20).astype(dtype)
    with pytest.warns(UserWarning, match=r"count -1\.0 \* y_score"):
        fastroc.threshold_counts(y, score).best()
    assert fastroc.threshold_counts(y, -1.0 * score).best().f1 == 1


def test_a_few_reversed_rows_warn_when_nobody_is_flagged():
    with pytest.warns(UserWarning, match="reversed"):
        assert (
            fastroc.threshold_counts([1, 1, 0, 0], [1, 2, 3, 4]).best("youden").threshold == np.inf
        )


@pytest.mark.parametrize("rate", [0.001, 0.3, 0.9, 0.999])
@pytest.mark.parametrize("risk", [1e-4, 0.05, 0.7])
def test_the_binomial_test_is_exact(rate, risk):
    for trials in (1, 7, 29, 400, 50_000):
        hits = np.arange(trials + 1)
        assert (
            shown_above(hits, np.array(trials), rate, risk)
            == (stats.binom.sf(hits - 1, trials, rate) <= risk)
        ).all()


def test_confidence_holds_a_limit_to_its_clopper_pearson_bound():
    counts = fastroc.threshold_counts([1, 0] * 200, -np.arange(400))
    for confidence, risk, more in [
        (0.95, 0.05, {}),
        (0.8, 0.2, {}),
        (0.9, 0.05, {"min_recall": 0.01}),
    ]:
        fp = max(k for k in range(200) if stats.beta.isf(risk, k + 1, 200 - k) <= 0.2)
        assert counts.best("recall", max_fpr=0.2, confidence=confidence, **more).fp == fp
        assert counts.best("recall", min_specificity=0.8, confidence=confidence, **more).fp == fp
    tp = min(k for k in range(1, 201) if stats.beta.ppf(0.05, k, 201 - k) >= 0.9)
    assert counts.best("fpr", min_recall=0.9, confidence=0.95).tp == tp
    for rows, found in (28, False), (29, True):  # 0.9 ** 29 is the first power under 0.05.
        perfect = fastroc.counts_from_totals([1, 0], [rows, 0], [0, 100])
        assert bool(perfect.best("recall", min_precision=0.9, confidence=0.95)) == found
    assert perfect.best("recall", min_precision=1, confidence=0.95) is None


def test_confidence_needs_limits_and_rows():
    with pytest.raises(ValueError, match="there are none"):
        fastroc.threshold_counts([1, 0], [1, 0]).best(confidence=0.95)
    with pytest.raises(ValueError, match="confidence is 95"):
        fastroc.threshold_counts([1, 0], [1, 0]).best(min_recall=0.5, confidence=95)
    with pytest.raises(ValueError, match=r"sums of weights.*bootstrap_ci\(\.\.\., sample_weight"):
        fastroc.threshold_counts([1, 0], [1, 0], [2, 3]).best(min_recall=0.5, confidence=0.95)


def test_a_precision_holds_in_the_population():
    rng, misses, found = np.random.default_rng(0), np.zeros(2), 0
    for _ in range(300):
        y = rng.random(3000) < 0.3
        counts = fastroc.threshold_counts(y, rng.normal(size=3000) + 2 * y)
        cuts = [counts.best("recall", min_precision=0.9, confidence=each) for each in (None, 0.95)]
        found += bool(cuts[1])
        cuts = np.array([point.threshold if point else 9 for point in cuts])
        misses += 0.3 * stats.norm.sf(cuts - 2) < 9 * 0.7 * stats.norm.sf(cuts)
    assert found > 285
    assert misses[0] > 120
    assert 3 < misses[1] < 24


def test_a_precision_just_short_everywhere_does_not_pass_by_luck():
    rng = np.random.default_rng(0)
    samples = (
        fastroc.threshold_counts(rng.random(3000) < 0.8999, np.arange(3000)) for _ in range(300)
    )
    assert (
        sum(bool(counts.best("recall", min_precision=0.9, confidence=0.95)) for counts in samples)
        < 24
    )


SHARES = {
    "precision": (26, 40),
    "recall": (26, 41),
    "tpr": (26, 41),
    "fnr": (15, 41),
    "fpr": (14, 72),
}
SHARES |= {"specificity": (58, 72), "npv": (58, 73), "accuracy": (84, 113), "jaccard": (26, 55)}


@pytest.mark.parametrize("method", ["wilson", "exact"])
@pytest.mark.parametrize("rate", SHARES)
def test_intervals_of_shares_against_scipy(rate, method):
    counts, (hits, trials) = fastroc.counts_from_totals([1, 0], [26, 15], [14, 58]), SHARES[rate]
    interval, share = counts.at(1).interval(rate, 0.9, method=method), hits / trials
    limits = stats.binomtest(hits, trials).proportion_ci(0.9, method)
    assert interval == pytest.approx(
        (share, *limits, np.sqrt(share * (1 - share) / trials)), abs=1e-9
    )
    assert {type(each) for each in interval} == {float}
    assert counts.at([1, 1]).interval(rate, 0.9, method=method).high.tolist() == [interval.high] * 2


@pytest.mark.parametrize(
    ("rate", "truth"),
    [
        ("f1", lambda tpr, fpr: 80 * tpr / (40 * tpr + 70 * fpr + 40)),
        ("youden", lambda tpr, fpr: tpr - fpr),
        ("positive_likelihood_ratio", lambda tpr, fpr: tpr / fpr),
        ("negative_likelihood_ratio", lambda tpr, fpr: (1 - tpr) / (1 - fpr)),
    ],
)
def test_combined_intervals_cover_the_population(rate, truth):
    tp, fp = np.meshgrid(np.arange(41), np.arange(71))
    with warnings.catch_warnings(action="ignore"):
        points = fastroc.OperatingPoint(0, tp, fp, fn=40 - tp, tn=70 - fp)
        estimate, low, high, error = points.interval(rate)
    for tpr, fpr in (0.6, 0.4), (0.9, 0.2), (0.5, 0.03):
        chances = stats.binom.pmf(tp, 40, tpr) * stats.binom.pmf(fp, 70, fpr)
        assert 0.93 < chances[(low <= truth(tpr, fpr)) & (truth(tpr, fpr) <= high)].sum() < 0.99
    assert estimate[35, 20] == pytest.approx(truth(0.5, 0.5))
    assert error[35, 20] == pytest.approx((high - low)[35, 20] / 3.92, rel=0.05)


@pytest.mark.parametrize("trials", [1, 4, 9, 13, 39, 50, 100])
@pytest.mark.filterwarnings("error")
def test_the_default_interval_covers_every_rate_and_is_wilsons_or_exact(trials):
    hits = np.arange(trials + 1)
    points = fastroc.OperatingPoint(0 * hits, hits, 0 * hits, fn=trials - hits, tn=1)
    _, low, high, _ = points.interval("recall")
    rates = np.append(low[1:] - 1e-9, high[:-1] + 1e-9)  # Coverage is least just beyond a limit.
    chances = stats.binom.pmf(hits[:, None], trials, rates)
    covers = (low[:, None] <= rates) & (rates <= high[:, None])
    assert (chances * covers).sum(axis=0).min() >= 0.92

    for each in range(trials + 1):
        fewest = min(each, trials - each)
        is_rare = 1 <= fewest <= 3 or (fewest == 0 and trials < 50)
        expected = stats.binomtest(each, trials).proportion_ci(
            method="exact" if is_rare else "wilson"
        )
        assert (low[each], high[each]) == pytest.approx(expected)
        alone = fastroc.OperatingPoint(0, each, 0, fn=trials - each, tn=1).interval("recall")
        assert alone[1:3] == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:The 'wilson' method tends")
def test_intervals_at_the_edges():
    counts = fastroc.counts_from_totals([2, 1, 0], [9, 1, 0], [0, 5, 5])
    for method in ("auto", "wilson", "exact"):
        assert (
            counts.at(1).interval("recall", method=method).high,
            counts.at(2).interval("fpr", method=method).low,
        ) == (1, 0)
        with pytest.warns(fastroc.UndefinedMetricWarning, match="no row is flagged"):
            assert np.isnan(counts.at(3).interval("precision", method=method)).all()
    with pytest.warns(UserWarning, match="Leave method out"):
        counts.at(2).interval("recall", method="wilson")
    with warnings.catch_warnings(action="error"):
        assert counts.at(2).interval("positive_likelihood_ratio", method="exact").high == np.inf
    with pytest.raises(ValueError, match="bootstrap_ci"):
        counts.at(1).interval("mcc")
    with pytest.raises(ValueError, match="sums of weights"):
        fastroc.threshold_counts([1, 0], [1, 0], [2, 3]).at(1).interval("recall")


@pytest.mark.usefixtures("both_searches")
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("objective", ["recall", "f1"])
def test_the_best_threshold_within_a_budget(objective, is_weighted):
    for seed in range(10):
        y, score, weight = problem(seed, 30, weighted=is_weighted)
        rows = [(np.inf, 0, 0), *oracle.table(y, score, weight)]
        _, p, n = rows[-1]
        counts = fastroc.threshold_counts(y, score, weight)
        for budget in (0, 1, 7, 12.5, 1000, np.inf):
            _, expected = max(
                (EXACT_RATES[objective](tp, fp, p, n), cut)
                for cut, tp, fp in rows
                if tp + fp <= budget
            )
            point = counts.best(objective, max_flagged=budget)
            assert point.threshold == expected
            assert counts.best(lambda p: getattr(p, objective), max_flagged=budget) == point


def test_a_budget_joins_the_other_limits_and_forgives_rounding():
    counts = fastroc.threshold_counts(np.arange(200) < 100, -np.arange(200))
    assert counts.best("recall", max_flagged=0.29 * 100).flagged == 29
    assert counts.best("recall", max_flagged=40, min_recall=0.5) is None
    assert counts.best("recall", max_flagged=90, min_precision=0.8, confidence=0.9).flagged == 90
    tenths = fastroc.threshold_counts([1, 1, 1, 0], [4, 3, 2, 1], np.full(4, 0.1))
    assert tenths.best("recall", max_flagged=0.3).threshold == 2
    classes = fastroc.class_counts([[1, 1], [1, 1], [0, 0]], [[3, 2], [2, 3], [1, 1]])
    assert classes.best("recall", max_flagged=1).flagged.tolist() == [1, 1]


def test_a_budget_is_a_number_of_rows():
    counts = fastroc.threshold_counts([1, 0], [0.9, 0.1])
    for budget in (-1, np.nan, "9"):
        with pytest.raises(ValueError, match="max_flagged is"):
            counts.best("recall", max_flagged=budget)
    assert counts.best("recall", max_flagged=0).flagged == 0


def test_a_share_is_refused_as_a_budget():
    y, score = np.arange(200) < 100, -np.arange(200)
    for weight, advice in (None, 10), (np.full(200, 2.5), 25), (np.full(200, 0.5), 5):
        counts = fastroc.threshold_counts(y, score, weight)
        with pytest.raises(ValueError, match=rf"max_flagged is 0\.05.*pass {advice}\."):
            counts.best("recall", max_flagged=0.05)
        assert counts.best("recall", max_flagged=advice).recall == 0.1


def test_a_budget_below_one_is_a_weight_among_small_weights():
    y, score = np.arange(200) < 100, np.arange(200) < 4
    shares = fastroc.threshold_counts(y, score, np.full(200, 1 / 200, np.float32))
    assert shares.best("recall", max_flagged=0.05).recall == pytest.approx(0.04)
    light = fastroc.threshold_counts(y, -np.arange(200), np.full(200, 0.01))
    assert light.best("recall", max_flagged=0.05).recall == pytest.approx(0.05)
