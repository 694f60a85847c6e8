import sys
import warnings

import numpy as np
import pytest
from scipy import optimize, stats

import fastroc
from fastroc import _tuning
from fastroc._tables import student

from .. import oracle
from ..samples import problem

Y = [0, 1, 0, 1, 1, 0]
S = [0.1, 0.3, 0.4, 0.6, 0.9, 0.7]
Undefined = fastroc.UndefinedMetricWarning
pytestmark = pytest.mark.filterwarnings("error:.*too narrow an interval")


def binormal(seed, positives, negatives, auc, spread=1.0):
    y = np.arange(positives + negatives) < positives
    noise = np.random.default_rng(seed).normal(size=len(y))
    return y, np.where(y, spread * noise + stats.norm.ppf(auc) * np.hypot(1, spread), noise)


def warned(function, *args, **options):
    """Name DeLong's method where it does not hold. The default then takes the wider one."""
    wider = "score" if function is fastroc.roc_auc_ci else "padded"
    default, wide = function(*args, **options), function(*args, method=wider, **options)
    assert default == wide or (
        wider == "score" and default.low <= wide.low <= wide.high <= default.high
    )
    with pytest.warns(UserWarning, match="too narrow an interval.*Leave method out"):
        return function(*args, method="delong", **options)


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("clustered", [False, True])
def test_variances_against_the_oracle(clustered):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        y, a, _ = problem(seed, 45)
        b = (a + rng.normal(size=45)).round()
        cluster = rng.integers(0, 20, 45) if clustered else None
        aa, ab, bb = (oracle.auc_covariance(y, *pair, cluster) for pair in ((a, a), (a, b), (b, b)))
        interval = warned(fastroc.roc_auc_ci, y, a, 0.6, cluster)
        error = float(aa + bb - 2 * ab) ** 0.5
        assert interval.standard_error**2 == pytest.approx(float(aa), rel=1e-12)
        assert interval[1:3] == pytest.approx(
            stats.norm.interval(0.6, interval.estimate, float(aa) ** 0.5)
        )
        z = float(oracle.roc_auc(y, a) - oracle.roc_auc(y, b)) / error
        tails = {
            "two-sided": 2 * stats.norm.sf(abs(z)),
            "greater": stats.norm.sf(z),
            "less": stats.norm.cdf(z),
        }
        for alternative, pvalue in tails.items():
            test = warned(fastroc.delong_test, y, a, b, alternative, 0.8, cluster)
            assert test == pytest.approx(
                (z * error, *stats.norm.interval(0.8, z * error, error), z, pvalue)
            )


def test_a_sampling_weight_multiplies_its_rows_influence():
    y, a, weight = problem(2, 40, weighted=True)
    b = np.sin(np.arange(40))
    counted = weight > 0

    def influence(score, row, step=1e-6):
        nudged = weight * (1 + step * (np.arange(40) == row))
        return float(oracle.roc_auc(y, score, nudged) - oracle.roc_auc(y, score, weight)) / step

    def error(pulls):
        sides = [pulls[counted & (y == label)] for label in (0, 1)]
        return sum(len(side) / (len(side) - 1) * (side**2).sum() for side in sides) ** 0.5

    of_a, of_b = (np.array([influence(score, row) for row in range(40)]) for score in (a, b))
    interval = warned(fastroc.roc_auc_ci, y, a, sample_weight=weight)
    assert interval[::3] == pytest.approx(
        (float(oracle.roc_auc(y, a, weight)), error(of_a)), rel=1e-5
    )
    test = warned(fastroc.delong_test, y, a, b, sample_weight=weight)
    assert test.difference / test.statistic == pytest.approx(error(of_a - of_b), rel=1e-5)


@pytest.mark.parametrize("method", ["delong", "score"])
def test_one_weight_for_each_class_changes_nothing(method):
    y, score = binormal(0, 100, 150, 0.7)
    weighted = fastroc.roc_auc_ci(y, score, method=method, sample_weight=np.where(y, 0.3, 50))
    assert weighted == pytest.approx(fastroc.roc_auc_ci(y, score, method=method), rel=1e-12)


@pytest.mark.parametrize("method", ["delong", "score"])
def test_counts_give_the_interval_of_their_rows(method, monkeypatch):
    monkeypatch.setattr(_tuning, "INFLUENCE_ROWS", 37)
    y, score = binormal(1, 90, 200, 0.7)
    interval = fastroc.threshold_counts(y, score.round(1)).roc_auc_ci(0.8, method=method)
    assert interval == pytest.approx(
        fastroc.roc_auc_ci(y, score.round(1), 0.8, method=method), rel=1e-12
    )


def test_weighted_counts_have_no_interval():
    weighted = fastroc.threshold_counts(Y, S, [2] * 6)
    plain = fastroc.threshold_counts(Y * 20, S * 20)
    for call in (weighted.roc_auc_ci, lambda: fastroc.unpaired_test(plain, weighted)):
        with pytest.raises(ValueError, match=r"weighted.*counts_from_totals"):
            call()


def test_coarsened_counts_allow_for_their_bounds():
    y, score = binormal(0, 4000, 12_000, 0.8)
    score[8000:] = -(2 ** np.linspace(3, 1000, 8000))  # These use up the cells.
    accumulator = fastroc.Accumulator(max_bytes=1 << 16)
    accumulator.update(y, score)
    counts = accumulator.compute()
    low, high = counts.roc_auc_bounds()
    interval = counts.roc_auc_ci()
    assert high - low > 0.001
    margin = stats.norm.ppf(0.975) * interval.standard_error
    assert interval[1:3] == pytest.approx((max(low - margin, 0), min(high + margin, 1)))
    test = fastroc.unpaired_test(counts, fastroc.threshold_counts(y, score))
    assert test.high - test.low > high - low + 2.8 * margin
    assert test.pvalue == 1


def test_the_score_interval_is_newcombes_where_the_data_shows_no_more_variance():
    def excess(true):
        variance = (
            true * (1 - true) * (1 + 9 * ((1 - true) / (2 - true) + true / (1 + true))) / (8 * 12)
        )
        return (1 - true) - stats.norm.ppf(0.95) * variance**0.5

    y = np.arange(20) < 8
    low = optimize.brentq(excess, 0.5, 0.999)
    assert fastroc.roc_auc_ci(y, -np.arange(20), 0.9, method="score") == pytest.approx(
        (1, low, 1, 0)
    )
    assert fastroc.roc_auc_ci(y, np.arange(20), 0.9, method="score") == pytest.approx(
        (0, 0, 1 - low, 0)
    )
    copies = np.arange(20).repeat(30)
    assert fastroc.roc_auc_ci(y[copies], -copies, 0.9, copies, method="score").low == pytest.approx(
        low, abs=0.005
    )


def test_the_score_interval_follows_delongs_where_that_is_wider():
    y, score = binormal(0, 1000, 20_000, 0.8, spread=4)
    assert fastroc.roc_auc_ci(y, score, method="score") == pytest.approx(
        fastroc.roc_auc_ci(y, score), abs=0.002
    )


def test_the_default_is_delongs_where_that_holds():
    y, a = binormal(0, 60, 90, 0.75)
    halves = [fastroc.threshold_counts(y, score) for score in (a, a.round())]
    for function, args in [
        (fastroc.roc_auc_ci, (y, a)),
        (fastroc.delong_test, (y, a, a.round())),
        (fastroc.unpaired_test, halves),
    ]:
        assert function(*args) == function(*args, method="delong")


def test_a_few_heavy_rows_or_clusters_count_as_few():
    y, score = binormal(0, 500, 500, 0.7)
    rows = np.arange(1000)
    warned(fastroc.roc_auc_ci, y, score, sample_weight=np.where(rows % 100, 1, 1000))
    warned(fastroc.roc_auc_ci, y, score, cluster=np.where(rows % 5, rows % 5, rows))


def test_two_models_near_one_are_warned_of_but_not_one_of_them():
    (y, best), (_, good), (_, fair) = (
        binormal(seed, 100, 100, auc) for seed, auc in enumerate((0.995, 0.98, 0.7))
    )
    warned(fastroc.delong_test, y, best, good)
    warned(
        fastroc.unpaired_test, fastroc.threshold_counts(y, fair), fastroc.threshold_counts(y, best)
    )
    assert fastroc.delong_test(y, best, fair).low > 0


def test_the_padded_test():
    y, a = binormal(0, 40, 60, 0.8)
    plain, padded = (
        fastroc.delong_test(y, a, a.round(), "less", 0.9, method=each)
        for each in ("delong", "padded")
    )
    error = ((plain.difference / plain.statistic) ** 2 + 0.5 / 40**2 + 0.5 / 60**2) ** 0.5
    t = plain.difference / error
    assert padded == pytest.approx(
        (t * error, *stats.t.interval(0.9, 39, t * error, error), t, stats.t.cdf(t, 39))
    )


@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_the_unpaired_test_is_welchs(alternative):
    samples = binormal(0, 35, 40, 0.7), binormal(1, 50, 90, 0.6)
    counts = [fastroc.threshold_counts(*each) for each in samples]
    moments = []
    for y, score in samples:
        interval = fastroc.roc_auc_ci(y, score)
        moments += [interval.estimate, interval.standard_error * len(y) ** 0.5, len(y)]
    test = fastroc.unpaired_test(*counts, alternative=alternative)
    assert test[3:] == pytest.approx(
        stats.ttest_ind_from_stats(*moments, equal_var=False, alternative=alternative)
    )
    touching = fastroc.unpaired_test(*counts, confidence=1 - fastroc.unpaired_test(*counts).pvalue)
    assert min(abs(touching.low), abs(touching.high)) < 1e-12
    padded = fastroc.unpaired_test(*counts, method="padded")
    assert padded.low < test.low < test.difference == padded.difference < test.high < padded.high


@pytest.mark.parametrize("freedom", [1, 1.3, 4, 30, 1e4, 1e9])
def test_students_t(freedom):
    for value in (-1, 0, 1e-6, 0.5, 2, 8, 30):
        assert student.upper_tail(value, freedom) == pytest.approx(
            stats.t.sf(value, freedom), rel=1e-10, abs=0
        )
    assert student.critical_value(0.99, freedom) == pytest.approx(
        stats.t.ppf(0.995, freedom), rel=1e-10
    )


def test_critical_values_of_many_samples_at_once():
    freedoms = np.array([1.0, 7, 49, 7, 50, 300, 1e6])
    assert student.critical_value(0.95, freedoms) == pytest.approx(
        stats.t.ppf(0.975, freedoms), rel=1e-8
    )


@pytest.mark.parametrize("n_terms", [1, 2, 3, 8, 51])
def test_the_tails_of_chi_square_and_f(n_terms):
    for squares in (0, 0.3, 4, 90, 700):
        assert student.joint_tail(squares, n_terms) == pytest.approx(
            stats.chi2.sf(squares, n_terms), rel=1e-9, abs=0
        )
        for freedom in (1, 4.5, 200):
            expected = stats.f.sf(squares / n_terms, n_terms, freedom)
            assert student.joint_tail(squares, n_terms, freedom) == pytest.approx(
                expected, rel=1e-9, abs=0
            )


def test_degenerate_cases():
    counts = fastroc.threshold_counts
    assert warned(fastroc.delong_test, Y * 20, S * 20, np.exp(S * 20)) == (0, 0, 0, 0, 1)
    # A sample cannot show that two models always rank alike.
    alike = fastroc.delong_test(Y, S, np.exp(S))
    assert (alike.difference, alike.pvalue, alike.low < -0.2) == (0, 1, True)
    for interval in (
        fastroc.roc_auc_ci,
        fastroc.bootstrap_ci,
        lambda y, score: counts(y, score).roc_auc_ci(),
    ):
        with pytest.warns(Undefined, match="at least 2 positive rows"):
            np.testing.assert_array_equal(
                interval([0, 0, 1], [1, 3, 2]), [0.5, np.nan, np.nan, np.nan]
            )
        with pytest.warns(Undefined):
            assert np.isnan(interval([0, 0], [1, 2])).all()
        with warnings.catch_warnings(action="error"):
            estimate, low, high, error = interval(Y, Y)
        assert (estimate, low < 0.6, high, error) == (1, True, 1, 0)
    assert warned(fastroc.roc_auc_ci, Y, Y) == (1, 1, 1, 0)
    for interval in (fastroc.roc_auc_ci, fastroc.bootstrap_ci, fastroc.roc_band):
        with pytest.warns(Undefined, match="at least 2 clusters"):
            assert np.isnan(interval(Y, S, cluster=["one"] * 6).low).all()
    for test in (
        lambda **how: fastroc.delong_test(Y, Y, [0] * 6, **how),
        lambda **how: fastroc.unpaired_test(counts(Y, Y), counts(Y, [0] * 6), **how),
    ):
        assert np.isnan(warned(test).pvalue)
        assert test().pvalue > 0.05
    with pytest.warns(Undefined, match="at least 2 negative rows"):
        assert np.isnan(fastroc.unpaired_test(counts(Y, S), counts([1, 1, 0], [3, 2, 1]))[1:]).all()


def test_bad_options():
    counts = fastroc.threshold_counts(Y, S)
    for function, args in [
        (fastroc.roc_auc_ci, (Y, S)),
        (counts.roc_auc_ci, ()),
        (fastroc.delong_test, (Y, S, S)),
        (fastroc.unpaired_test, (counts, counts)),
        (fastroc.bootstrap_ci, (Y, S)),
    ]:
        with pytest.raises(ValueError, match="confidence is 95"):
            function(*args, confidence=95)
        with pytest.raises(ValueError, match="method is 'wald'"):
            function(*args, method="wald")
    with pytest.raises(TypeError, match="counts_b is of type list"):
        fastroc.unpaired_test(counts, S)


def test_tiny_p_values():
    for n in (2000, 200_000):
        y, score, _ = problem(0, n)
        test = fastroc.delong_test(y, score, np.random.default_rng(1).random(n))
        assert 0 < test.pvalue < 1e-20
        assert test.pvalue == pytest.approx(
            max(2 * stats.norm.sf(test.statistic), sys.float_info.min), rel=1e-9, abs=0
        )


def test_clusters_that_are_all_alike_have_zero_variance():
    rows = np.tile(np.arange(13), 3)
    arguments = rows % 2, np.sin(rows), np.cos(rows)
    assert np.isnan(warned(fastroc.delong_test, *arguments, cluster=np.arange(39) // 13).pvalue)


@pytest.mark.parametrize("cluster", [None, np.arange(400) // 2])
@pytest.mark.parametrize("scales", [(1e-300, 1e-300), (1e290, 1e290), (1e-200, 1e200)])
def test_the_scale_of_a_class_of_weights_changes_nothing(scales, cluster):
    y, a = binormal(0, 150, 250, 0.7)
    weight = np.random.default_rng(1).uniform(1, 2, 400)
    scaled = weight * np.where(y, *scales)
    for function, scores in (fastroc.roc_auc_ci, [a]), (fastroc.delong_test, [a, a.round()]):
        expected = function(y, *scores, sample_weight=weight, cluster=cluster)
        assert function(y, *scores, sample_weight=scaled, cluster=cluster) == pytest.approx(
            expected
        )


def test_the_variance_of_counts_beyond_what_a_float_holds_exactly():
    def standard_error(n):
        counts = fastroc.counts_from_totals([2, 1, 0], [3 * n, 2 * n, n], [n, 2 * n, 3 * n])
        return counts.roc_auc_ci().standard_error

    assert standard_error(2**56) * 2**16 == pytest.approx(standard_error(2**24), rel=1e-7)
