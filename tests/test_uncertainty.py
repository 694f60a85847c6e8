import signal
import sys

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import fastroc

from . import oracle
from .samples import problem, run_python

Y, S = [0, 1, 0, 1, 1, 0], [0.1, 0.3, 0.4, 0.6, 0.9, 0.7]
Undefined = fastroc.UndefinedMetricWarning


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("clustered", [False, True])
def test_variances_against_the_oracle(clustered):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        y, a, _ = problem(seed, 45)
        b, cluster = (a + rng.normal(size=45)).round(), rng.integers(0, 20, 45) if clustered else None
        aa, ab, bb = (oracle.auc_covariance(y, *pair, cluster) for pair in ((a, a), (a, b), (b, b)))
        interval, error = fastroc.roc_auc_ci(y, a, 0.6, cluster), float(aa + bb - 2 * ab) ** 0.5
        assert interval.standard_error**2 == pytest.approx(float(aa), rel=1e-12)
        assert interval[1:3] == pytest.approx(stats.norm.interval(0.6, interval.estimate, float(aa) ** 0.5))
        z = float(oracle.roc_auc(y, a) - oracle.roc_auc(y, b)) / error
        tails = {"two-sided": 2 * stats.norm.sf(abs(z)), "greater": stats.norm.sf(z), "less": stats.norm.cdf(z)}
        for alternative, pvalue in tails.items():
            test = fastroc.delong_test(y, a, b, alternative, cluster=cluster)
            assert test == pytest.approx((z * error, *stats.norm.interval(0.95, z * error, error), z, pvalue))


def test_degenerate_cases():
    assert fastroc.delong_test(Y, S, np.exp(S)) == (0, 0, 0, 0, 1)
    assert fastroc.bootstrap_ci(Y, S, baseline=S, seed=0) == (0, 0, 0, 0)
    for interval in (fastroc.roc_auc_ci, fastroc.bootstrap_ci):
        with pytest.warns(Undefined, match="at least 2 positive rows"):
            np.testing.assert_array_equal(interval([0, 0, 1], [1, 3, 2]), [0.5, np.nan, np.nan, np.nan])
        with pytest.warns(Undefined, match="at least 2 clusters"):
            assert np.isnan(interval(Y, S, cluster=["one"] * 6).low)
        with pytest.warns(Undefined):
            assert np.isnan(interval([0, 0], [1, 2])).all()
        with pytest.warns(Undefined, match="variance is zero"):
            assert interval(Y, Y) == (1, 1, 1, 0)
        assert 0 <= interval(Y, S).low < interval(Y, S).high <= 1
    with pytest.warns(Undefined, match="variance is zero"):
        assert np.isnan(fastroc.delong_test(Y, Y, [0] * 6).pvalue)
    with pytest.raises(ValueError, match="confidence is 95"):
        fastroc.roc_auc_ci(Y, S, confidence=95)
    with pytest.raises(ValueError, match="b holds NaN"):
        fastroc.delong_test(Y, S, [np.nan] * 6)


def test_tiny_p_values():
    for n in (2000, 200_000):
        y, score, _ = problem(0, n)
        test = fastroc.delong_test(y, score, np.random.default_rng(1).random(n))
        assert 0 < test.pvalue < 1e-20
        assert test.pvalue == pytest.approx(max(2 * stats.norm.sf(test.statistic), sys.float_info.min), rel=1e-9, abs=0)


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "ks"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("cluster", [None, np.arange(200) % 37])
def test_a_seed_fixes_the_result_for_any_threads_and_for_a_callable(metric, weighted, cluster):
    y, score, weight = problem(4, 200, weighted=weighted)
    options = {"n_resamples": 50, "cluster": cluster, "sample_weight": weight, "seed": 3, "baseline": score[::-1]}
    results = []
    for threads in (1, 2, 5):
        fastroc.set_num_threads(threads)
        results.append(fastroc.bootstrap_ci(y, score, metric, **options))
    assert results[0] == results[1] == results[2] != fastroc.bootstrap_ci(y, score, metric, **options | {"seed": 4})
    assert fastroc.bootstrap_ci(y, score, lambda c: getattr(c, metric)(), **options) == pytest.approx(results[0])


def drawn_weights(y, **options):
    """For each resample, the weight that each row got. Row i scores i, so the counts give it away."""
    draws = []

    def record(counts):
        draws.append(np.bincount(counts.thresholds, np.diff(counts.tp + counts.fp, prepend=0), len(y)))
        assert draws[-1][counts.thresholds].all()
        return len(draws)

    fastroc.bootstrap_ci(y, np.arange(len(y)), record, seed=0, **options)
    return np.array(draws[1:])


def test_rows_are_drawn_evenly_within_their_class_and_keep_their_weight():
    y, weight = np.arange(30) % 3 == 1, 2.0 ** (np.arange(30) % 4)
    times = drawn_weights(y, sample_weight=weight) / weight
    assert (times % 1 == 0).all()
    assert (times[:, y].sum(axis=1) == 10).all()
    assert (times[:, ~y].sum(axis=1) == 20).all()
    assert stats.chisquare(times.sum(axis=0)).pvalue > 0.001
    assert times[:, y].var() == pytest.approx(0.9, abs=0.05)


def test_clusters_are_drawn_whole():
    times = drawn_weights(np.arange(30) // 10 == 1, cluster=np.arange(30) % 10).reshape(-1, 3, 10)
    assert (times == times[:, :1]).all()
    assert (times[:, 0].sum(axis=1) == 10).all()


def test_draws_of_clusters_that_lack_a_class_are_left_out():
    for metric in ("average_precision", lambda counts: counts.average_precision()):
        with pytest.warns(Undefined, match="resamples, which are left out"):
            assert fastroc.bootstrap_ci(Y, S, metric, cluster=range(6), seed=0).low > 0


def test_the_bootstrap_agrees_with_delong_and_with_plain_resampling():
    rng = np.random.default_rng(0)
    y, a, _ = problem(1, 1500)
    b = a + rng.normal(size=1500)
    assert fastroc.bootstrap_ci(y, a, seed=0) == pytest.approx(fastroc.roc_auc_ci(y, a), abs=0.003)
    assert fastroc.bootstrap_ci(y, a, baseline=b, seed=0)[:3] == pytest.approx(
        fastroc.delong_test(y, a, b)[:3], abs=0.003
    )
    draws = (np.concatenate([rng.choice(np.flatnonzero(y == c), (y == c).sum()) for c in (0, 1)]) for _ in range(300))
    spread = np.std([metrics.average_precision_score(y[rows], a[rows]) for rows in draws])
    assert fastroc.bootstrap_ci(y, a, "average_precision", seed=0).standard_error == pytest.approx(spread, rel=0.15)


def test_the_band_is_the_percentiles_of_the_curve_at_each_point():
    y, score, _ = problem(0, 300)
    band = fastroc.roc_band(y, score, n_resamples=200, seed=0)
    curves = []
    fastroc.bootstrap_ci(y, score, lambda c: curves.append(c.roc_curve()[:2]) or len(curves), n_resamples=200, seed=0)
    for point in (7, 101):
        heights = [np.interp(band.fpr[point], *curve) for curve in curves[1:]]
        assert [band.low[point], band.high[point]] == pytest.approx(np.quantile(heights, [0.025, 0.975]))
    assert band.low[-1] == band.high[-1] == 1


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX timers")
def test_ctrl_c_stops_a_bootstrap_of_hours():
    assert "stopped" in run_python("""
        import signal, numpy as np, fastroc
        y, score = np.arange(300_000) % 2, np.random.default_rng(0).random(300_000)
        fastroc.bootstrap_ci(y, score, n_resamples=2)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        try:
            fastroc.bootstrap_ci(y, score, n_resamples=5_000_000)
        except KeyboardInterrupt:
            print("stopped")
    """)


def test_clusters_that_are_all_alike_have_zero_variance():
    rows = np.tile(np.arange(13), 3)
    with pytest.warns(Undefined, match="variance is zero"):
        assert np.isnan(fastroc.delong_test(rows % 2, np.sin(rows), np.cos(rows), cluster=np.arange(39) // 13).pvalue)


def test_the_interval_is_bias_corrected():
    (y, score, _), values = problem(0, 300), []
    interval = fastroc.bootstrap_ci(y, score, lambda counts: values.append(counts.ks()) or values[-1], seed=0)
    bias = stats.norm.ppf(stats.percentileofscore(values[1:], interval.estimate, "mean") / 100)
    assert bias < -0.1
    expected = np.quantile(values[1:], stats.norm.cdf(stats.norm.interval(0.95, 2 * bias)))
    assert interval[1:3] == pytest.approx(expected, abs=1e-3)
