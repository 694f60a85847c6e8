import io
import signal
import sys
import warnings

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import fastroc
from fastroc import _tuning
from fastroc._tables import catalog
from fastroc.uncertainty import draws, progress

from .. import reference
from ..samples import class_problem, problem, run_python

Y = [0, 1, 0, 1, 1, 0]
S = [0.1, 0.3, 0.4, 0.6, 0.9, 0.7]
Undefined = fastroc.UndefinedMetricWarning
pytestmark = pytest.mark.filterwarnings("ignore:.*too narrow an interval")


def is_padded(*args, **options):
    """Tell whether the default pads an interval, which is also where plain percentiles warn."""
    default = fastroc.bootstrap_ci(*args, **options)
    with warnings.catch_warnings(record=True, action="always") as caught:
        fastroc.bootstrap_ci(*args, method="percentile", **options)
    has_warned = any("Leave method out" in str(each.message) for each in caught)
    assert has_warned == (default == fastroc.bootstrap_ci(*args, method="padded", **options))
    return has_warned


@pytest.fixture
def small_batches(monkeypatch):
    for name, value in {
        "DRAW_ROWS": 1500,
        "RESAMPLED_TABLE_ROWS": 600,
        "ROWS_PER_THREAD": 8,
    }.items():
        monkeypatch.setattr(_tuning, name, value)


def resamples(y, score, function, n_resamples=2000, **options):
    """What a function of the counts gives in each resample."""
    values = []

    def record(counts):
        values.append(function(counts))
        return len(values)

    fastroc.bootstrap_ci(y, score, record, n_resamples=n_resamples, seed=0, **options)
    # The first call is for the whole sample, and any after the resamples check the interval.
    return np.array(values[1 : 1 + n_resamples])


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("cluster", [None, np.arange(201) % 37])
def test_a_seed_fixes_the_result_for_any_threads_and_any_sort(metric, weighted, cluster):
    y, score, weight = problem(4, 201, weighted=weighted)
    options = {
        "n_resamples": 30,
        "cluster": cluster,
        "sample_weight": weight,
        "seed": 3,
        "baseline": score[::-1],
    }
    with reference.without_the_sorting_kernels():
        expected = fastroc.bootstrap_ci(y, score, metric, **options)
    for threads in (1, 2, 5):
        fastroc.set_num_threads(threads)
        assert fastroc.bootstrap_ci(y, score, metric, **options) == expected
    assert fastroc.bootstrap_ci(y, score, metric, **options | {"seed": 4}) != expected


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("name", catalog.METRICS)
def test_a_name_gives_what_its_function_does(name):
    y, score, weight = problem(4, 200, weighted=True)
    score = 1 / (1 + np.exp(-score))
    stratified = name in ("roc_auc", "gini", "ks", "equal_error_rate")
    for more in ({}, {"sample_weight": weight}, {"method": "padded", "baseline": score[::-1]}):
        options = {"n_resamples": 22, "seed": 3} | more
        by_function = fastroc.bootstrap_ci(
            y, score, lambda c: getattr(c, name)(), stratified=stratified, **options
        )
        assert fastroc.bootstrap_ci(y, score, name, **options) == pytest.approx(
            by_function, rel=1e-12
        )


def test_losses_need_probabilities():
    with pytest.raises(ValueError, match="need probabilities"):
        fastroc.bootstrap_ci(Y, np.arange(6), "log_loss")


@pytest.mark.parametrize("size", [2, 17, 301, 4099])
# With fewer deviations, some totals overshoot and are drawn again.
@pytest.mark.parametrize("deviations", [4, 1.5])
def test_draws_are_multinomial(size, deviations, monkeypatch):
    monkeypatch.setattr(_tuning, "SHORTFALL_DEVIATIONS", deviations)
    generator = np.random.default_rng(0)
    strata = np.array([0, 3, 3 + size])
    all_times = draws.empty_draws(1500, 3 + size)
    for batch in np.split(all_times, 100):
        draws.draw(generator, strata, batch)
    times = all_times[:, 3:]
    assert (times.sum(axis=1) == size).all()
    assert stats.chisquare(times.sum(axis=0)).pvalue > 0.001
    shares = np.bincount(times.ravel()) / times.size
    assert shares == pytest.approx(
        stats.binom.pmf(range(len(shares)), size, 1 / size), abs=2 / times.size**0.5
    )
    # Units that lie side by side, or share a word, are unrelated.
    for half in times[:, : size // 2], times[:, ::2]:
        share = half.shape[1] / size
        assert half.sum(axis=1).var() == pytest.approx(size * share * (1 - share), rel=0.15)


def drawn_weights(y, **options):
    """For each resample, the weight that each row got. Row i scores i, so the counts show it."""

    def weights(counts):
        drawn = np.bincount(counts.thresholds, np.diff(counts.tp + counts.fp, prepend=0), len(y))
        assert drawn[counts.thresholds].all()
        return drawn

    return resamples(y, np.arange(len(y)), weights, **{"n_resamples": 300} | options)


def test_rows_keep_their_weight_and_classes_their_size_only_if_stratified():
    y = np.arange(90) % 3 == 1
    weight = 2.0 ** (np.arange(90) % 4)
    within, across = (
        drawn_weights(y, sample_weight=weight, stratified=each) / weight for each in (True, None)
    )
    for times in (within, across):
        assert (times % 1 == 0).all()
        assert (times.sum(axis=1) == 90).all()
    assert (within[:, y].sum(axis=1) == 30).all()
    assert across[:, y].sum(axis=1).var() == pytest.approx(20, rel=0.25)
    assert fastroc.bootstrap_ci(y, weight, seed=0, stratified=False) != fastroc.bootstrap_ci(
        y, weight, seed=0
    )


def test_clusters_are_drawn_whole():
    cluster = np.arange(30) % 10
    times = drawn_weights(np.arange(30) // 10 == 1, cluster=cluster).reshape(-1, 3, 10)
    assert (times == times[:, :1]).all()
    assert (times[:, 0].sum(axis=1) == 10).all()
    assert (
        drawn_weights(cluster > 5, cluster=cluster, stratified=True)[:, 6:10].sum(axis=1) == 4
    ).all()
    with pytest.raises(ValueError, match="10 of the clusters hold more than one class"):
        drawn_weights(np.arange(30) // 10 == 1, cluster=cluster, stratified=True)


def test_draws_that_lack_a_class_are_left_out():
    options = {"cluster": range(6), "n_resamples": 400, "seed": 0}
    with pytest.warns(Undefined, match="resamples, which are left out"):
        by_function = fastroc.bootstrap_ci(Y, S, lambda counts: counts.roc_auc(), **options)
    with warnings.catch_warnings(action="error"):
        assert fastroc.bootstrap_ci(Y, S, **options) == pytest.approx(by_function)


def test_a_function_must_return_a_number():
    with pytest.warns(Undefined, match="no value on the whole sample"):
        assert np.isnan(fastroc.bootstrap_ci(Y, S, lambda counts: None)).all()
    with pytest.raises(ValueError, match="single number, but it returned a ndarray"):
        fastroc.bootstrap_ci(Y, S, lambda counts: counts.recall)


def test_models_that_rank_alike_do_not_differ():
    alike = fastroc.bootstrap_ci(Y * 40, S * 40, baseline=np.exp(S * 40), seed=0)
    assert alike[::3] == (0, 0)
    assert -0.04 < alike.low < 0 < alike.high < 0.04


@pytest.mark.parametrize("method", ["auto", "percentile", "padded"])
def test_infinite_resamples_count(method):
    def odds(counts):
        point = counts.at(89.5)
        return point.tp / point.fp if point.fp >= 1 else np.inf

    y = (np.arange(100) % 2 == 0) | (np.arange(100) > 93)
    options = {"n_resamples": 100, "seed": 0, "method": method}
    estimate, low, high, error = fastroc.bootstrap_ci(y, np.arange(100), odds, **options)
    assert (0 <= low < estimate, high, error) == (True, np.inf, np.inf)
    assert fastroc.bootstrap_ci(y, np.arange(100), lambda counts: -odds(counts), **options)[
        1:3
    ] == (-np.inf, -low)


def test_the_bootstrap_agrees_with_delong_and_with_plain_resampling():
    rng = np.random.default_rng(0)
    y, a, _ = problem(1, 1500)
    b = a + rng.normal(size=1500)
    options = {"confidence": 0.8, "n_resamples": 1000, "seed": 0}
    assert fastroc.bootstrap_ci(y, a, **options) == pytest.approx(
        fastroc.roc_auc_ci(y, a, 0.8), abs=0.003
    )
    paired = fastroc.delong_test(y, a, b, confidence=0.8)
    assert fastroc.bootstrap_ci(y, a, baseline=b, **options)[:3] == pytest.approx(
        paired[:3], abs=0.003
    )
    spread = np.std(
        [
            metrics.average_precision_score(y[rows], a[rows])
            for rows in rng.integers(0, 1500, (200, 1500))
        ]
    )
    assert fastroc.bootstrap_ci(
        y, a, "average_precision", **options
    ).standard_error == pytest.approx(spread, rel=0.15)


def test_bias_moves_a_limit_out_and_never_in():
    y, score, _ = problem(0, 300)
    values = resamples(y, score, fastroc.ThresholdCounts.ks, stratified=True)
    interval = fastroc.bootstrap_ci(y, score, "ks", seed=0)
    low, high = np.quantile(values, [0.025, 0.975])
    assert interval.low < low - 2 * (np.median(values) - interval.estimate) < low - 0.01
    assert interval.high == pytest.approx(high, abs=1e-3)
    plain = fastroc.bootstrap_ci(y, score, "ks", seed=0, method="percentile")
    assert plain[1:3] == pytest.approx((low, high), abs=1e-3)

    # A minimum is biased the other way.
    mirrored = fastroc.bootstrap_ci(
        y, score, lambda counts: 1 - counts.ks(), seed=0, stratified=True
    )
    assert mirrored[1:3] == pytest.approx((1 - interval.high, 1 - interval.low))

    def threshold(counts):
        return counts.thresholds[counts.youden.argmax()]

    for seed in range(5):
        y, score, _ = problem(seed, 100)
        interval = fastroc.bootstrap_ci(y, score, threshold, n_resamples=100, seed=0)
        low, high = np.quantile(resamples(y, score, threshold, n_resamples=100), [0.025, 0.975])
        assert score.min() <= interval.low <= low <= high <= interval.high <= score.max()


def test_shaky_intervals_are_padded():
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    fair = rng.normal(size=200) + y
    superb = rng.normal(size=200) + 3.3 * y
    options = {"n_resamples": 100, "seed": 0}
    assert not is_padded(y, fair, **options)
    for metric in ("roc_auc", "average_precision"):
        assert is_padded(y[:40], fair[:40], metric, **options)
        assert is_padded(y, superb, metric, **options)
        assert is_padded(y, fair, metric, cluster=np.arange(200) // 40, **options)


def test_heavy_negatives_leave_precision_few_rows_to_rest_on():
    y, score = binormal(0, 2000, 1)
    options = {"n_resamples": 100, "seed": 0}
    heavy = {"sample_weight": np.where(y, 1, 100)}
    assert not is_padded(y, score, "roc_auc", **heavy, **options)
    assert not is_padded(y, score, "average_precision", **options)
    assert is_padded(y, score, "average_precision", **heavy, **options)


def test_padding_leaves_counts_unweighted():
    def lower_limit(counts):
        return counts.at(0.5).interval("recall").low

    for cluster in None, np.arange(60) // 6:
        assert is_padded(*binormal(0, 30, 4), lower_limit, cluster=cluster, n_resamples=20, seed=0)


def recall_in_tail(counts):
    return counts.recall_at(fpr=0.001)


def fpr_in_tail(counts):
    return counts.fpr_at(recall=0.999)


def binormal(seed, n_each, distance):
    """Draw so many rows of each class, whose normal scores have means this far apart."""
    y = np.arange(2 * n_each) % 2
    return y, np.random.default_rng(seed).normal(size=len(y)) + distance * y


@pytest.mark.filterwarnings("ignore:.*finer than the rows")
@pytest.mark.parametrize("weight", [None, 1e-3, 1e3])
def test_only_a_function_of_a_far_tail_is_padded(weight):
    y, score = binormal(0, 1500, 2)
    options = {"n_resamples": 100, "seed": 0}
    if weight is not None:
        options["sample_weight"] = np.full(len(y), weight)

    assert is_padded(y, score, recall_in_tail, **options)
    assert is_padded(1 - y, -score, fpr_in_tail, **options)
    assert is_padded(y, score, lambda counts: counts.roc_auc(max_fpr=0.001), **options)
    for function in (
        lambda counts: counts.recall_at(fpr=0.02),
        lambda counts: counts.at(3).recall,
        lambda counts: counts.roc_auc(),
    ):
        assert not is_padded(y, score, function, **options)


def test_the_far_tail_of_a_baseline_or_of_one_class_is_padded():
    y, score = binormal(0, 1500, 3)
    options = {"n_resamples": 50, "seed": 0}
    assert is_padded(y, -score, recall_in_tail, baseline=score, **options)
    matrix = np.column_stack([-score, score])
    options |= {"labels": [0, 1], "from_logits": True}
    assert is_padded(y, matrix, lambda counts: recall_in_tail(counts[1]), **options)


def test_a_function_warns_of_the_sample_and_not_of_each_resample():
    with pytest.warns(UserWarning, match="finer than the rows can measure") as caught:
        fastroc.bootstrap_ci(*binormal(0, 300, 2), recall_in_tail, n_resamples=20, method="padded")
    assert len(caught) == 1


def test_a_maximum_near_chance_is_padded_but_not_a_proportion_as_near_zero():
    options = {"n_resamples": 400, "seed": 0}
    y, score = binormal(0, 300, 0.2)
    for metric in ("ks", lambda counts: counts.youden.max()):
        assert is_padded(y, score, metric, **options)
    assert not is_padded(*binormal(0, 300, 0.8), "ks", **options)

    cutoff = np.sort(score[y == 1])[-18]
    assert not is_padded(y, score, lambda counts: counts.at(cutoff).recall, **options)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "delay", "is_shown"),
    [(Terminal, 0, True), (Terminal, 60, False), (io.StringIO, 0, False)],
)
def test_only_a_long_bootstrap_on_a_terminal_shows_progress(stream, delay, is_shown, monkeypatch):
    monkeypatch.setattr(progress, "DELAY_SECONDS", delay)
    monkeypatch.setattr(sys, "stderr", stream())
    fastroc.bootstrap_ci(*binormal(0, 300, 1), lambda counts: counts.ks(), n_resamples=50, seed=0)
    shown = sys.stderr.getvalue()
    assert ("16/50" in shown) if is_shown else (shown == "")


def test_the_padded_calibration_error_of_true_probabilities_reaches_zero():
    rng = np.random.default_rng(0)
    lower_limits = []
    for _ in range(300):
        probability = rng.random(500)
        y = rng.random(500) < probability
        interval = fastroc.bootstrap_ci(
            y, probability, "calibration_error", n_resamples=200, seed=rng, method="padded"
        )
        lower_limits.append(interval.low)
    assert lower_limits.count(0) / 300 >= 0.95

    squared = fastroc.bootstrap_ci(y, probability**2, "calibration_error", seed=0, method="padded")
    assert 0 < squared.low < 1 / 6 < squared.high


@pytest.mark.parametrize("average", ["macro", "weighted", "micro"])
@pytest.mark.parametrize("name", ["roc_auc", "average_precision"])
@pytest.mark.parametrize("multilabel", [False, True])
def test_many_classes_against_scikit_learn_on_the_same_resamples(average, name, multilabel):
    y, scores = class_problem(0, 90, 3)
    weight = np.arange(90) % 4 * 0.5 if multilabel else None
    marks = np.eye(3, dtype=int)[y] | (multilabel & (np.arange(90) % 5 == 0))[:, None]
    options = {"n_resamples": 5, "sample_weight": weight}
    drawn = drawn_weights(y == 0, **options)

    def expected(score):
        return np.array(
            [
                getattr(metrics, f"{name}_score")(marks, score, average=average, sample_weight=w)
                for w in drawn
            ]
        )

    values = expected(scores) - expected(scores[::-1])
    y_true = marks if multilabel else y
    for metric in (name, lambda counts: counts.metric(name, average)):
        interval = fastroc.bootstrap_ci(
            y_true, scores, metric, scores[::-1], average=average, seed=0, **options
        )
        assert interval.standard_error == pytest.approx(values.std(ddof=1))
        assert interval.low <= values.min() + 1e-12 < values.max() - 1e-12 <= interval.high


def test_the_options_for_many_classes():
    y, scores = class_problem(0, 90, 3)
    options = {"n_resamples": 20, "seed": 0, "cluster": np.arange(90) // 2}
    expected = fastroc.bootstrap_ci(y, scores, **options)
    assert expected.estimate == pytest.approx(metrics.roc_auc_score(y, scores, multi_class="ovr"))
    assert fastroc.bootstrap_ci(y, scores[:, ::-1], labels=[2, 1, 0], **options) == pytest.approx(
        expected
    )
    logits = np.log(scores) + np.arange(90)[:, None]
    assert fastroc.bootstrap_ci(y, logits, from_logits=True, **options) == pytest.approx(
        expected, abs=0.01
    )
    padded = options | {"cluster": np.append(7, options["cluster"]), "ignore_label": -1}
    assert (
        fastroc.bootstrap_ci(np.append(-1, y), np.vstack([[0, 0, 1], scores]), **padded) == expected
    )
    binary = fastroc.bootstrap_ci(y == 0, scores[:, 0], **options)
    assert (
        fastroc.bootstrap_ci(np.append(-1, y == 0), np.append(0, scores[:, 0]), **padded) == binary
    )
    assert (
        resamples(y, scores, lambda counts: counts.positives, n_resamples=20, stratified=True) == 30
    ).all()
    unused = np.c_[scores, np.zeros(90)]
    with pytest.warns(Undefined, match='undefined="skip"'):
        assert np.isnan(fastroc.bootstrap_ci(y, unused, **options)).all()
    for method in ("percentile", "padded"):
        skipping = fastroc.bootstrap_ci(y, unused, undefined="skip", method=method, **options)
        assert skipping == fastroc.bootstrap_ci(y, scores, method=method, **options)


def test_bad_input_for_many_classes():
    y, scores = class_problem(0, 90, 3)
    for arguments, options, message in [
        ((y, scores), {"pos_label": 1}, "pos_label is 1"),
        ((y, scores), {"average": None}, "average is None"),
        ((y, scores), {"baseline": scores * np.nan}, "baseline holds NaN"),
        ((y, scores), {"baseline": np.c_[scores, 0 * y]}, r"baseline has \(90, 4\)"),
        ((scores > 0.3, scores), {"stratified": True}, "multilabel"),
        ((y == 0, scores[:, :2]), {}, r"y_score\[:, 1\]"),
        ((y == 0, scores[:, 0]), {"labels": [0, 1]}, "labels and from_logits are for"),
    ]:
        with pytest.raises(ValueError, match=message):
            fastroc.bootstrap_ci(*arguments, **options)


def test_the_band_is_close_to_the_percentiles_of_the_curve():
    y, score, _ = problem(0, 2000)
    band = fastroc.roc_band(y, score, n_resamples=100, confidence=0.8, seed=0)
    heights = resamples(
        y, score, lambda c: c.recall_at(fpr=band.fpr[40::40]), n_resamples=100, stratified=True
    )
    assert np.array([band.low[40::40], band.high[40::40]]) == pytest.approx(
        np.quantile(heights, [0.1, 0.9], 0), abs=4e-3
    )
    assert (band.low[-1], band.high[-1], band.confidence) == (1, 1, 0.8)


def test_the_band_follows_weights_and_clusters():
    y, score, _ = problem(0, 300)
    options = {"n_resamples": 100, "seed": 0}
    plain = fastroc.roc_band(y, score, **options)
    weighted = fastroc.roc_band(y, score, sample_weight=np.where(y & (score < 0), 20, 1), **options)
    assert weighted.high[60] < plain.low[60]
    rows = np.arange(300).repeat(9)
    copies, declared = (
        fastroc.roc_band(y[rows], score[rows], cluster=each, **options) for each in (None, rows)
    )
    width = [np.mean(each.high - each.low) for each in (plain, copies, declared)]
    assert width[1:] == pytest.approx([width[0] / 3, width[0]], rel=0.2)


def test_the_band_leaves_room_where_no_row_was_misranked():
    y = np.arange(60) % 2
    band = fastroc.roc_band(y, y + np.arange(60) / 100, n_resamples=400, seed=0)
    assert band.low[0] == 0
    assert band.low[100] == pytest.approx(stats.beta.ppf(0.025, 30.5, 0.5), abs=0.03)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX timers")
def test_ctrl_c_stops_a_long_bootstrap():
    assert "stopped" in run_python("""
        import signal, numpy as np, fastroc
        y, score = np.arange(300_000) % 2, np.random.default_rng(0).random(300_000)
        fastroc.bootstrap_ci(y, score, n_resamples=2)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        try:
            fastroc.bootstrap_ci(y, score, n_resamples=1_000_000)
        except KeyboardInterrupt:
            print("stopped")
    """)


def test_the_interval_of_a_loss_against_a_baseline_lies_below_zero():
    rng = np.random.default_rng(0)
    y = np.arange(600) % 2
    weak, strong = rng.normal(size=(2, 600)) + y * [[0.5], [1.5]]
    ours = fastroc.bootstrap_ci(y, weak, baseline=strong, seed=0)
    delong = fastroc.delong_test(y, weak, strong)
    assert ours.low < ours.estimate < ours.high < 0
    assert (ours.low, ours.high) == pytest.approx((delong.low, delong.high), abs=0.01)
