"""The named metrics, on one table and on many, and calibration."""

import decimal
import warnings
from decimal import Decimal
from typing import get_args

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

import fastroc
from fastroc._tables import calibration
from fastroc._tables.catalog import METRICS
from fastroc._tables.table import Tables
from fastroc._types import MetricName, RateName
from fastroc.rates import RATES

from ..samples import forecasts


def test_the_types_name_what_the_tables_hold():
    assert (get_args(MetricName), get_args(RateName)) == (tuple(METRICS), tuple(RATES))
    with pytest.raises(ValueError, match="name is 'auc'"):
        fastroc.threshold_counts([1, 0], [1, 0]).metric("auc")


@pytest.mark.parametrize("name", METRICS)
def test_joined_tables_give_each_ones_own_value(name, monkeypatch):
    monkeypatch.setattr("fastroc._tuning.TABLE_BLOCK_ROWS", 7)
    parts = [
        fastroc.threshold_counts(*forecasts(n, n, 1 + n % 3)[:2]) for n in (1, 2, 3, 5, 40, 300, 1)
    ]
    parts.append(fastroc.threshold_counts([1, 1], [0.2, 0.7]))
    for place in (0, 3, 10):
        parts.insert(place, fastroc.Accumulator().compute())
    joined = METRICS[name].of_tables(Tables.join([part._table.as_tables() for part in parts]))
    warnings.simplefilter("ignore", fastroc.UndefinedMetricWarning)
    np.testing.assert_array_equal(joined, [getattr(part, name)() for part in parts])
    np.testing.assert_array_equal(joined, [part.metric(name) for part in parts])
    assert np.isnan(METRICS[name].of_tables(parts[0]._table.as_tables())).all()


@pytest.mark.parametrize("name", METRICS)
def test_what_the_catalog_says_of_a_metric_is_true(name):
    (y, score, _), metric = forecasts(0), METRICS[name]
    value = fastroc.threshold_counts(y, score).metric(name)
    better = fastroc.threshold_counts(y, 0.05 * score + 0.95 * y).metric(name)
    assert (better > value) == metric.higher_is_better
    rarer = fastroc.threshold_counts(y, score, np.where(y, 1, 4)).metric(name)
    assert (rarer != pytest.approx(value)) == metric.moves_with_prevalence
    assert (
        fastroc.threshold_counts(y, score**2).metric(name) != value
    ) == metric.needs_probabilities
    for scale in (1e-300, 1e290):
        assert fastroc.threshold_counts(y, score, np.full(len(y), scale)).metric(
            name
        ) == pytest.approx(value)


def test_best_f1_is_that_of_the_best_threshold():
    y, score, weight = forecasts(0, digits=2)
    best = max(metrics.f1_score(y, score >= cut, sample_weight=weight) for cut in np.unique(score))
    assert fastroc.threshold_counts(y, score, weight).best_f1() == pytest.approx(best)


def exact_pr_auc(counts):
    with decimal.localcontext(prec=40):
        area = last_tp = last = Decimal(0)
        for tp, fp in zip(
            map(Decimal, counts.tp.tolist()), map(Decimal, counts.fp.tolist()), strict=True
        ):
            if tp > last_tp:
                share = (tp - last_tp) / (tp + fp - last)
                area += share * (
                    tp - last_tp + (last and (last_tp - share * last) * ((tp + fp) / last).ln())
                )
            last_tp, last = tp, tp + fp
        return float(area / last_tp)


@pytest.mark.parametrize("scale", [1, 0.1, 2**45])
def test_the_pr_area_of_gentle_and_steep_steps(scale, monkeypatch):
    monkeypatch.setattr("fastroc._tuning.ROWS_PER_THREAD", 500)
    monkeypatch.setattr("fastroc._tuning.SHORT_BLOCK_ROWS", 100)
    fastroc.set_num_threads(3)
    rng = np.random.default_rng(0)
    sizes = rng.integers(0, 3, (2, 4000)) * np.where(rng.random(4000) < 0.01, 50, 1) * scale
    counts = fastroc.counts_from_totals(np.arange(4000), *sizes)
    tables = Tables.join([counts._table.as_tables()] * 2)
    results = [counts.pr_auc("trapezoid"), counts.pr_auc(), *METRICS["pr_auc"].of_tables(tables)]
    perfect = fastroc.counts_from_totals(np.arange(4000), sizes[0], np.zeros(4000))
    assert perfect.pr_auc() == pytest.approx(1, abs=0 if scale >= 1 else 1e-15)
    precision, recall, _ = counts.precision_recall_curve()
    assert results == pytest.approx(
        [metrics.auc(recall, precision), *[exact_pr_auc(counts)] * 3], rel=0, abs=2e-15
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("weighted", [False, True])
def test_losses_against_scikit_learn(dtype, weighted, monkeypatch):
    monkeypatch.setattr("fastroc._tuning.TABLE_BLOCK_ROWS", 7)
    y, score, weight = forecasts(0, digits=2)
    y[:4], score[:4] = [1, 0, 1, 0], [0, 1, 1, 0]
    score, weight = score.astype(dtype), weight if weighted else None
    counts, tolerance = fastroc.threshold_counts(y, score, weight), 20 * float(np.finfo(dtype).eps)
    assert counts.log_loss() == pytest.approx(
        metrics.log_loss(y, score, sample_weight=weight), rel=tolerance
    )
    assert counts.brier() == pytest.approx(
        metrics.brier_score_loss(y, score, sample_weight=weight), rel=tolerance
    )
    assert (counts.log_loss_bounds(), counts.brier_bounds()) == (
        (counts.log_loss(),) * 2,
        (counts.brier(),) * 2,
    )


def test_losses_take_one_class_and_hard_labels():
    assert fastroc.threshold_counts([0, 0], [0.5, 0.5]).log_loss() == pytest.approx(np.log(2))
    assert fastroc.threshold_counts([0, 1, 1, 1], [False, False, True, True]).brier() == 0.25
    with pytest.warns(fastroc.UndefinedMetricWarning, match="no rows"):
        assert np.isnan(fastroc.Accumulator().compute().log_loss())
    assert not len(fastroc.Accumulator().compute().calibration()["weight"])


@pytest.mark.parametrize(
    "method",
    [
        "log_loss",
        "brier",
        "calibration",
        "calibration_error",
        "calibration_line",
        "log_loss_bounds",
        "brier_bounds",
    ],
)
@pytest.mark.parametrize("stray", [-0.5, 1.5])
def test_calibration_needs_probabilities(method, stray):
    counts = fastroc.threshold_counts([1, 0, 1], [0.2, stray, 0.7])
    assert fastroc.threshold_counts([1, 0], [1, 0]).has_probabilities
    assert not counts.has_probabilities
    with pytest.raises(ValueError, match=f"include {stray}"):
        getattr(counts, method)()


def test_a_score_that_is_exactly_a_quantile_is_in_the_lower_bin():
    # The tertiles are 0.2 and 0.3. scikit-learn rounds both to just below.
    bins = fastroc.threshold_counts([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]).calibration(3)
    assert bins["weight"].tolist() == [2, 1, 1]


@pytest.mark.parametrize("strategy", ["quantile", "uniform"])
@pytest.mark.parametrize("digits", [1, 2, 9])
@pytest.mark.parametrize("n_bins", [1, 7, 10, 500])
def test_the_reliability_table_against_scikit_learn(strategy, digits, n_bins):
    y, score, weight = forecasts(n_bins, 98, digits)
    repeats = (4 * weight).astype(int)
    bins = fastroc.threshold_counts(y, score).calibration(n_bins, strategy)
    observed, predicted = calibration_curve(y, score, n_bins=n_bins, strategy=strategy)
    assert list(bins) == ["predicted", "observed", "weight"]
    # scikit-learn pools a tie that spans a quantile bin with the scores below it.
    has_long_tie = (strategy, digits, n_bins) == ("quantile", 1, 10)
    if not has_long_tie:
        assert bins["observed"] == pytest.approx(observed)
        assert bins["predicted"] == pytest.approx(predicted)
    assert (bins["weight"].sum(), bins["weight"] @ bins["observed"]) == pytest.approx((98, y.sum()))
    weighted = fastroc.threshold_counts(y, score, repeats).calibration(n_bins, strategy)
    for name, column in (
        fastroc.threshold_counts(y.repeat(repeats), score.repeat(repeats))
        .calibration(n_bins, strategy)
        .items()
    ):
        assert weighted[name] == pytest.approx(column)


@pytest.mark.parametrize("scale", [0.1, 1e-9, 1 / 3])
def test_quantile_bins_share_fractional_weights_equally(scale):
    y, score, _ = forecasts(0, 100)
    assert fastroc.threshold_counts(y, score, np.full(100, scale)).calibration(5)[
        "weight"
    ] == pytest.approx([20 * scale] * 5)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("max_bytes", [4096, 50_000])
def test_coarsened_counts_say_how_far_they_can_be_off(dtype, max_bytes):
    y, score, _ = forecasts(0, 20_000)
    y[:4], score[:4] = [1, 0, 1, 0], [0, 1, 1, 0]
    score, accumulator = score.astype(dtype), fastroc.Accumulator(max_bytes=max_bytes)
    accumulator.update(y, score)
    coarse, exact = accumulator.compute(), fastroc.threshold_counts(y, score)
    assert not coarse.is_exact
    for name in ("log_loss", "brier"):
        low, high = getattr(coarse, f"{name}_bounds")()
        assert low < exact.metric(name) < high < 1.3 * low
        if max_bytes == 4096:
            with pytest.raises(ValueError, match=f"{low:.4g} to {high:.4g}"):
                coarse.metric(name)
        else:
            assert low <= coarse.metric(name) <= high
    bins = calibration.reliability(coarse._table, calibration.Binning(4))
    groups = np.split(np.argsort(score), bins["weight"].cumsum()[:-1])
    assert bins["observed"] == pytest.approx([y[rows].mean() for rows in groups])
    means = [score[rows].mean() for rows in groups]
    assert ((bins["predicted"] < means) & (means < bins["predicted_high"])).all()
    assert (bins["predicted_high"] - bins["predicted"]).max() < 0.1


def test_pair_counts_of_joined_tables_past_64_bits():
    counts = fastroc.counts_from_totals(
        [0.9, 0.5, 0.1], [3 * 2**40, 2**40, 0], [0, 2**40, 3 * 2**40]
    )
    assert counts.metric("roc_auc") == counts.roc_auc() == 31 / 32
