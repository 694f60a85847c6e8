"""`compare`, and the same intervals from counts and from groups."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn import metrics

import fastroc
from fastroc import _tuning, compare

pytestmark = pytest.mark.filterwarnings("error")
approx = pytest.approx
Undefined = fastroc.UndefinedMetricWarning

PEERS = {
    "roc_auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "log_loss": metrics.log_loss,
    "brier": metrics.brier_score_loss,
}
EVERY_METRIC = [*((name, None) for name in [*PEERS, "gini"]), ("recall", 0.2)]


def three_models(n_rows, seed=0, gain=0.3, decimals=12):
    rng = np.random.default_rng(seed)
    y = rng.random(n_rows) < 0.35
    shared = rng.normal(size=n_rows) + y
    scores = [expit(shared + rng.normal(0, 0.6, n_rows) + gain * k * y) for k in range(3)]
    return y, dict(zip("abc", np.round(scores, decimals).clip(0.01, 0.99), strict=True))


def covariance_by_nudging(metric, y, models, weight, cluster):
    """Differentiate a metric by each row's weight, and sum the squares as Obuchowski does."""
    step = 1e-6
    nudges = step * np.diag(weight)
    influences = np.array(
        [
            [metric(y, score, weight + each) - metric(y, score, weight - each) for each in nudges]
            for score in models.values()
        ]
    ) / (2 * step)

    def bessel(rows):
        n_units = len(np.unique(cluster[rows]))
        return n_units / (n_units - 1)

    members = cluster[:, None] == np.unique(cluster)
    positive, negative = (influences * y) @ members, (influences * ~y) @ members
    between = bessel(slice(None)) * positive @ negative.T
    within = bessel(y) * positive @ positive.T + bessel(~y) * negative @ negative.T
    return within + between + between.T


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize("design", ["plain", "weights and clusters"])
def test_variances_are_those_of_scikit_learns_derivatives(name, design, monkeypatch):
    monkeypatch.setattr(_tuning, "INFLUENCE_ROWS", 17)
    y, models = three_models(36, decimals=1)
    del models["c"]
    weight, cluster, options = np.ones(36), np.arange(36), {}
    if design != "plain":
        weight, cluster = 0.5 + np.arange(36) % 3, np.arange(36) % 11
        options = {"sample_weight": weight, "cluster": cluster}

    def metric(y, score, weight):
        return PEERS[name](y, score, sample_weight=weight)

    expected = covariance_by_nudging(metric, y, models, weight, cluster)
    result = compare(y, models, name, **options)
    for index, (model, score) in enumerate(models.items()):
        estimate, low, high, error = result.intervals[model]
        assert (estimate, error**2) == approx((metric(y, score, weight), expected[index, index]))
        assert low < estimate < high


@pytest.mark.parametrize(("name", "fpr"), EVERY_METRIC)
def test_a_large_sample_has_the_spread_of_its_resamples(name, fpr):
    y, models = three_models(6000)
    result = compare(y, models, name, fpr=fpr)
    metric = (lambda counts: counts.recall_at(fpr)) if fpr else name
    options = {"n_resamples": 600, "seed": 0, "method": "percentile", "stratified": False}
    alone = fastroc.bootstrap_ci(y, models["b"], metric, **options)
    paired = fastroc.bootstrap_ci(y, models["b"], metric, models["a"], **options)

    test = result.test("b", "a")
    assert result.intervals["b"] == approx(alone, abs=0.7 * alone.standard_error)
    assert result.intervals["b"].standard_error == approx(alone.standard_error, rel=0.12)
    assert test.difference == approx(paired.estimate)
    assert test.difference / test.statistic == approx(paired.standard_error, rel=0.2)


@pytest.mark.parametrize(("name", "fpr"), EVERY_METRIC)
@pytest.mark.parametrize("n_rows", [24, 900])
def test_counts_streams_and_equal_weights_give_the_interval_of_the_rows(name, fpr, n_rows):
    y, models = three_models(n_rows, decimals=2)
    score = models["a"]
    expected = compare(y, score, name, fpr=fpr, confidence=0.8).intervals["score"]
    stream = fastroc.Accumulator()
    for rows in np.array_split(np.arange(n_rows), 3):
        stream.update(y[rows], score[rows])
    assert stream.compute().interval(name, 0.8, fpr=fpr) == approx(expected)
    assert stream.compute().interval(name, fpr=fpr).low < expected.low
    for options in {"sample_weight": np.full(n_rows, 1e-200)}, {"cluster": np.arange(n_rows)}:
        result = compare(y, score, name, fpr=fpr, confidence=0.8, **options)
        assert result.intervals["score"] == approx(expected)


@pytest.mark.parametrize("name", [*PEERS, "gini"])
def test_the_limits_of_groups_are_those_of_each_alone(name):
    y, models = three_models(1500, decimals=2)
    group = np.sqrt(np.arange(1500)).astype(int).clip(max=22)
    y[group == 5] = False
    groups = fastroc.grouped_counts(y, models["a"], group)
    table = groups.table(name, confidence=0.9)
    with pytest.warns(Undefined):
        expected = np.array([groups[key].interval(name, 0.9)[:3] for key in groups])
    found = np.transpose([table[name], table[f"{name}_low"], table[f"{name}_high"]])
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12)
    assert 0 < np.isnan(found[:, 1]).sum() < 10


def test_groups_refuse_limits_that_they_cannot_give():
    y, models = three_models(60)
    group = np.arange(60) % 2
    groups = fastroc.grouped_counts(y, models["a"], group)
    with pytest.raises(ValueError, match=r"'ks'.*bootstrap_ci"):
        groups.table(["roc_auc", "ks"], 0.95)
    with pytest.raises(ValueError, match="confidence is 95"):
        groups.table(confidence=95)
    with pytest.raises(ValueError, match="weighted"):
        fastroc.grouped_counts(y, models["a"], group, sample_weight=1 + group).table(confidence=0.9)


@pytest.mark.parametrize(("name", "fpr"), EVERY_METRIC)
def test_coarsened_counts_enclose_the_exact_interval(name, fpr):
    y, models = three_models(60_000)
    stream = fastroc.Accumulator(max_bytes=1 << 18)
    stream.update(y, models["a"])
    assert not stream.compute().is_exact
    exact = fastroc.threshold_counts(y, models["a"]).interval(name, fpr=fpr)
    rough = stream.compute().interval(name, fpr=fpr)
    slack = 0.1 * exact.standard_error
    assert exact.low - 0.01 < rough.low < exact.low + slack
    assert exact.high - slack < rough.high < exact.high + 0.01


def test_the_recall_of_a_sharp_cut_off_has_wilsons_interval():
    # No positive scores near the threshold, so only the positives' own sampling matters.
    counts = fastroc.counts_from_totals([2, 1, 0], [700, 0, 300], [0, 5000, 5000])
    expected = stats.binomtest(700, 1000).proportion_ci(method="wilson")
    assert counts.interval("recall", fpr=0.1)[1:3] == approx(expected, abs=1e-4)


def test_a_rate_that_few_negatives_reach_leaves_the_recall_open():
    y, models = three_models(1500)
    counts = fastroc.threshold_counts(y, models["c"])
    assert counts.interval("recall", fpr=0.002).low == 0 < counts.interval("recall", fpr=0.02).low
    assert counts.interval("recall", fpr=0.999).high == 1


@pytest.mark.parametrize(("name", "fpr"), EVERY_METRIC)
def test_perfect_models_get_intervals_of_some_width(name, fpr):
    y = np.arange(400) % 2
    perfect = np.where(y, 0.999, 0.001) + np.arange(400) * 1e-9
    result = compare(y, {"a": perfect, "b": perfect}, name, fpr=fpr)
    _, low, high, _ = result.intervals["a"]
    assert 0.004 < high - low < 0.1
    assert (result.statistic, result.pvalue, result.test("a", "b").pvalue) == (0, 1, 1)


def test_the_test_of_all_models_is_walds():
    y, models = three_models(400, gain=0.15)
    result = compare(y, models)
    variances = {
        pair: (result.test(*pair).difference / result.test(*pair).statistic) ** 2
        for pair in ("ba", "ca", "cb")
    }
    shared = (variances["ba"] + variances["ca"] - variances["cb"]) / 2
    contrasts = np.array([result.test(later, "a").difference for later in "bc"])
    covariance = [[variances["ba"], shared], [shared, variances["ca"]]]
    statistic = contrasts @ np.linalg.solve(covariance, contrasts)
    assert (result.statistic, result.pvalue) == approx((statistic, stats.chi2.sf(statistic, 2)))
    assert result.test("c", "b") == approx(fastroc.delong_test(y, models["c"], models["b"]))
    assert result.test("b", "c") == approx(fastroc.delong_test(y, models["b"], models["c"]))


@pytest.mark.parametrize(("name", "fpr"), EVERY_METRIC)
@pytest.mark.parametrize("n_rows", [40, 900])
def test_copies_and_the_order_of_models_change_nothing(name, fpr, n_rows):
    y, models = three_models(n_rows)
    result = compare(y, models, name, fpr=fpr)
    shuffled = {"c": models["c"], "copy": models["c"], "a": models["a"], "b": models["b"]}
    other = compare(y, shuffled, name, fpr=fpr)
    assert (other.statistic, other.pvalue) == approx((result.statistic, result.pvalue))
    assert other.test("copy", "c")[::4] == (0, 1)

    del models["c"]
    pair = compare(y, models, name, fpr=fpr)
    test = result.test("a", "b")
    assert (pair.statistic, pair.pvalue) == approx((test.statistic**2, test.pvalue))


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "log_loss"])
@pytest.mark.parametrize(("n_rows", "n_clusters"), [(40, 40), (600, 600), (600, 6)])
def test_equal_models_are_seldom_called_different(name, n_rows, n_clusters):
    cluster = np.arange(n_rows) % n_clusters
    pvalues = [
        compare(*three_models(n_rows, seed, gain=0), name, cluster=cluster).pvalue
        for seed in range(200)
    ]
    assert np.mean(np.array(pvalues) < 0.05) <= 0.08


def test_nearly_identical_models_keep_the_digits_of_their_difference():
    y, models = three_models(200_000)
    order = models["a"].argsort()
    middle = 100_000 + np.flatnonzero(np.diff(y[order][100_000:]))[0]
    swapped = models["a"].copy()
    swapped[order[[middle, middle + 1]]] = swapped[order[[middle + 1, middle]]]
    # One pair changes, so each of its rows has an influence as large as the difference.
    with pytest.warns(UserWarning, match="too narrow"):
        test = fastroc.delong_test(y, models["a"], swapped, method="delong")
    assert abs(test.statistic) == approx(0.5**0.5, rel=1e-4)


@pytest.mark.parametrize("name", PEERS)
def test_folds_are_ranked_apart_and_count_equally(name):
    y, models = three_models(900)
    fold = np.array(["x", "y", "y", "z"])[np.arange(900) % 4]
    weight = np.arange(900) % 3
    each = [
        compare(
            y[fold == k], pd.DataFrame(models)[fold == k], name, sample_weight=weight[fold == k]
        )
        for k in "xyz"
    ]
    result = compare(y, models, name, folds=fold, sample_weight=weight)
    estimates, _, _, errors = np.transpose([one.intervals["b"] for one in each])
    assert result.intervals["b"][::3] == approx((estimates.mean(), np.hypot.reduce(errors) / 3))
    differences = [one.test("b", "a").difference for one in each]
    assert result.test("b", "a").difference == approx(np.mean(differences))


def test_rows_that_recur_in_repeated_folds_count_once_as_clusters():
    y, models = three_models(300)
    row = np.tile(np.arange(300), 4)
    repeated = compare(y[row], models["a"][row], folds=np.arange(1200) // 300, cluster=row)
    assert repeated.intervals["score"] == approx(fastroc.roc_auc_ci(y, models["a"]))


def test_a_matrix_is_refused_with_advice_for_either_meaning():
    y, models = three_models(60)
    with pytest.raises(ValueError, match=r"columns are models, name them.*positive class's column"):
        compare(y, np.column_stack([models["a"], models["b"]]))


def test_the_result_is_plain_data():
    y, models = three_models(300)
    frame = pd.DataFrame(models).set_axis([3, 1, 2], axis=1)
    result = compare(np.where(y, "ill", "well"), frame, "gini", pos_label="ill")
    table = pd.DataFrame(result.table()).set_index("model")
    assert table.index.tolist() == ["3", "1", "2"]
    assert table.loc["1"].tolist() == [
        *result.intervals["1"][:3],
        *result.test(1, 3)[:3],
        result.test(1, 3).pvalue,
    ]
    assert table.loc["3", "difference":].isna().all()
    assert result.intervals["1"].estimate == approx(2 * metrics.roc_auc_score(y, models["b"]) - 1)
    assert result.test(2, 2) == (0, 0, 0, 0, 1)
    assert pickle.loads(pickle.dumps(result)) == result
    with pytest.raises(ValueError, match="b is 'old', but must be one of '3', '1', '2'"):
        result.test(1, "old")
    assert np.isnan(compare(y, models["a"]).pvalue)


def test_what_cannot_be_estimated_is_nan_with_a_warning():
    y, models = three_models(60)
    with pytest.warns(Undefined, match="no positive rows"):
        assert np.isnan(compare(0 * y, models).table()["roc_auc"]).all()
    with pytest.warns(Undefined, match="at least 2 positive rows"):
        result = compare(np.arange(60) == 7, models, "average_precision")
    assert np.isnan([result.pvalue, result.intervals["a"].low, *result.test("b", "a")[1:]]).all()
    with pytest.warns(Undefined, match="as many rows or clusters of each class as there are"):
        assert np.isnan(compare(y, models, cluster=np.arange(60) % 2).pvalue)

    # A loss needs only one class.
    for options in {}, {"cluster": np.arange(60) // 2, "sample_weight": np.full(60, 2)}:
        estimate, low, high, _ = compare(0 * y, models, "brier", **options).intervals["a"]
        assert low < estimate == approx(np.mean(models["a"] ** 2))
        assert estimate < high < estimate + 0.2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "ks"}, "no interval in closed form.*bootstrap_ci"),
        ({"metric": len}, "no interval in closed form"),
        ({"metric": "auc"}, "must be one of 'roc_auc'"),
        ({"metric": "recall"}, "needs fpr"),
        ({"metric": "recall", "fpr": 0}, r"fpr is 0, but must be a number in \(0, 1\)"),
        ({"fpr": 0.1}, "fpr is for the metric"),
        ({"confidence": 95}, "confidence is 95"),
        ({"metric": "log_loss"}, r"scores\['a'\] runs from 0 to 7.*need probabilities"),
        ({"folds": [0, 1, 0, 1, 0, 1, 0, 1]}, "fold 0 has positives in 0 rows and negatives in 4"),
        ({"folds": [0] * 4 + [1] * 4, "cluster": [0] * 4 + [1] * 4}, "positives in 1 clusters"),
        ({"folds": [0, 1]}, "folds has 2"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        compare([0, 1] * 4, {"a": np.arange(8), "b": np.ones(8)}, **options)
