"""The calibration error, the calibration line and net benefit, against the rows themselves."""

import warnings

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

import fastroc
from fastroc import _tuning

from ..samples import forecasts

pytestmark = pytest.mark.filterwarnings("error")


def coarsened_counts(y, score, max_bytes):
    accumulator = fastroc.Accumulator(max_bytes=max_bytes)
    accumulator.update(y, score)
    counts = accumulator.compute()
    assert not counts.is_exact
    return counts


def error_in_bins(y, score, weight, edges):
    bins = np.searchsorted(edges, score)
    return abs(np.bincount(bins, weight * (score - y))).sum() / weight.sum()


def beside_long_ties(edges, score):
    """Add an edge below each score that lies on two edges, or on one and above all other scores."""
    tops = [score[score <= edge].max() for edge in edges] + [score.max()]
    long_ties = [top for top in set(tops) if tops.count(top) > 1]
    return np.sort([*edges, *np.nextafter(long_ties, -1)])


@pytest.mark.parametrize("digits", [1, 2, 9])
@pytest.mark.parametrize("n_bins", [1, 7, 10, 500])
def test_the_calibration_error_of_the_rows(n_bins, digits):
    y, score, weight = forecasts(n_bins, 98, digits)
    inner = np.linspace(0, 1, n_bins + 1)[1:-1]

    counts = fastroc.threshold_counts(y, score)
    edges = beside_long_ties(np.quantile(score, inner), score)
    expected = error_in_bins(y, score, np.ones(98), edges)
    assert counts.calibration_error(n_bins) == pytest.approx(expected)

    repeats = (4 * weight).astype(int)
    counts = fastroc.threshold_counts(y, score, repeats)
    repeated = score.repeat(repeats)
    edges = beside_long_ties(np.quantile(repeated, inner), repeated)
    expected = error_in_bins(y, score, repeats, edges)
    assert counts.calibration_error(n_bins) == pytest.approx(expected)

    counts = fastroc.threshold_counts(y, score, weight)
    expected = error_in_bins(y, score, weight, inner)
    assert counts.calibration_error(n_bins, strategy="uniform") == pytest.approx(expected)

    edges = np.quantile(score, inner, weights=weight, method="inverted_cdf")
    edges = beside_long_ties(edges, score[weight > 0])
    assert counts.calibration_error(n_bins) == pytest.approx(error_in_bins(y, score, weight, edges))


# The errors of these two scores have opposite signs, and all but cancel in one bin.
TIED_Y = np.repeat([1, 0, 1, 0], [60, 30, 780, 130])
TIED_SCORE = np.repeat([0.2, 0.9], [90, 910])


@pytest.mark.parametrize("n_bins", [2, 10, 1000])
@pytest.mark.parametrize("weight", [None, np.full(1000, 2), np.full(1000, 0.37)])
def test_a_long_tie_at_either_end_has_its_own_bin(n_bins, weight):
    for y, score in (TIED_Y, TIED_SCORE), (1 - TIED_Y, 1 - TIED_SCORE):
        counts = fastroc.threshold_counts(y, score, weight)
        assert counts.calibration_error(n_bins) == pytest.approx(0.081)
        assert counts.calibration(n_bins)["predicted"] == pytest.approx(np.unique(score))


def test_a_long_tie_in_the_middle_has_its_own_bin():
    counts = fastroc.counts_from_totals([0.1, 0.5, 0.9], [4, 44, 1], [0, 50, 1])
    assert counts.calibration()["weight"].tolist() == [4, 94, 2]
    assert counts.calibration_error() == pytest.approx((3.6 + 3 + 0.8) / 100)


def test_a_long_tie_has_its_own_bin_wherever_bins_are_made():
    name, expected = "calibration_error", pytest.approx(0.081)
    twice = np.tile(TIED_Y, 2), np.tile(TIED_SCORE, 2)
    groups = fastroc.grouped_counts(*twice, np.repeat(["a", "b"], 1000))
    assert groups.metric(name).tolist() == [expected, expected]
    columns = np.column_stack([1 - TIED_SCORE, TIED_SCORE])
    assert fastroc.class_counts(TIED_Y, columns).metric(name) == expected
    assert fastroc.evaluate(TIED_Y, TIED_SCORE).models[0].calibration_error == expected
    interval = fastroc.bootstrap_ci(TIED_Y, TIED_SCORE, name, n_resamples=200, seed=0)
    assert 0.04 < interval.low < interval.estimate == expected


@pytest.mark.parametrize("strategy", ["quantile", "uniform"])
def test_the_error_is_that_of_the_bins_however_the_scores_tie(strategy):
    rng = np.random.default_rng(0)
    for _ in range(200):
        n_scores, n_bins = rng.integers(1, 14, 2)
        positives, negatives = rng.integers(1, 6, (2, n_scores)) ** rng.integers(0, 4, n_scores)
        counts = fastroc.counts_from_totals(rng.random(n_scores), positives, negatives)
        bins = counts.calibration(n_bins, strategy)
        expected = np.average(abs(bins["predicted"] - bins["observed"]), weights=bins["weight"])
        assert counts.calibration_error(n_bins, strategy) == pytest.approx(expected)
        assert len(bins["weight"]) <= n_bins


@pytest.mark.parametrize("method", ["calibration", "calibration_error", "gains"])
def test_too_many_bins_are_refused(method):
    counts = fastroc.threshold_counts([1, 0], [0.9, 0.1])
    with pytest.raises(ValueError, match=r"n_bins is 1,000,001.*at most 1,000,000"):
        getattr(counts, method)(10**6 + 1)


def test_the_calibration_error_of_more_rows_than_products_can_hold():
    counts = fastroc.counts_from_totals([0.25, 0.75], [2**60, 0], [0, 2**60])
    assert counts.calibration_error() == 0.75


@pytest.mark.parametrize("arguments", [{"n_bins": 0}, {"n_bins": 2.5}, {"strategy": "equal"}])
def test_bad_bins_are_refused(arguments):
    with pytest.raises(ValueError, match=f"{next(iter(arguments))} is"):
        fastroc.threshold_counts([1, 0], [0.9, 0.1]).calibration_error(**arguments)


def test_a_coarsened_calibration_error_is_refused_only_if_it_is_imprecise():
    y, score, _ = forecasts(0, 20_000)
    exact = fastroc.threshold_counts(y, score).calibration_error()
    assert coarsened_counts(y, score, 400_000).calibration_error() == pytest.approx(exact, rel=0.01)
    with pytest.raises(ValueError, match="calibration error is in doubt"):
        coarsened_counts(y, score, 4096).calibration_error()


def fitted_line(y, score, weight=None):
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    with warnings.catch_warnings(action="ignore"):
        model.fit(logit(np.asarray(score, float))[:, None], y, weight)
    return model.intercept_[0], model.coef_[0, 0]


@pytest.mark.parametrize("n_rows", [12, 300, 20_000])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_calibration_line_is_the_logistic_fit(n_rows, dtype, monkeypatch):
    monkeypatch.setattr(_tuning, "SHORT_BLOCK_ROWS", 250)
    y, score, weight = forecasts(1, n_rows)
    for scores in (score, 1 - score, score**4, score.round(1).clip(0.05, 0.95)):
        scores = scores.astype(dtype)
        line = fastroc.threshold_counts(y, scores).calibration_line()
        assert line == pytest.approx(fitted_line(y, scores), abs=1e-7)
        assert [type(number) for number in line] == [float, float]
        for scale in (1, 1e-300, 1e290):
            line = fastroc.threshold_counts(y, scores, scale * weight).calibration_line()
            assert line == pytest.approx(fitted_line(y, scores, weight), abs=1e-7)


@pytest.mark.parametrize("gap", [1e-1, 1e-4, 1e-9])
@pytest.mark.parametrize("n_rows", [10, 10_000])
def test_the_line_of_classes_that_barely_overlap(gap, n_rows):
    side = np.linspace(0.2, 30, n_rows)
    logits = np.concatenate([1 - side, [1 - gap, 1 + gap], 1 + side])
    y = np.concatenate([np.zeros(n_rows), [1, 0], np.ones(n_rows)])
    score = expit(logits)
    intercept, slope = fastroc.threshold_counts(y, score).calibration_line()

    # At the greatest likelihood, the residuals are uncorrelated with both regressors.
    residuals = y - expit(intercept + slope * logit(score))
    assert residuals.sum() == pytest.approx(0, abs=1e-8)
    assert residuals @ (logit(score) - 1) == pytest.approx(0, abs=1e-6 * gap)


def test_two_scores_are_fitted_exactly_however_rare_a_class_is():
    counts = fastroc.counts_from_totals([0.5, expit(1)], [1, 10**15], [10**15, 1])
    assert counts.calibration_line() == pytest.approx((-np.log(1e15), 2 * np.log(1e15)))


@pytest.mark.parametrize(
    "score",
    [
        [0.1, 0.2, 0.8, 0.9],
        [0.9, 0.8, 0.2, 0.1],
        [0.1, 0.5, 0.5, 0.9],
        [0, 0, 1, 1],
        [0, 0, 0.3, 0.6],
    ],
)
def test_separated_classes_have_no_line(score):
    with pytest.raises(ValueError, match="classes are separated"):
        fastroc.threshold_counts([0, 0, 1, 1], score).calibration_line()


@pytest.mark.parametrize("score", [0, 0.3, 1])
def test_a_constant_has_no_line(score):
    with pytest.raises(ValueError, match="every row has the same score"):
        fastroc.threshold_counts([1, 0, 0], [score] * 3).calibration_line()


def test_one_class_has_no_line():
    with pytest.warns(fastroc.UndefinedMetricWarning, match="no negative"):
        assert np.isnan(fastroc.threshold_counts([1, 1], [0.2, 0.7]).calibration_line()).all()


def test_the_line_leaves_out_certainties_and_refuses_wrong_ones():
    y, score, _ = forecasts(0)
    expected = pytest.approx(fitted_line(y, score))
    assert fastroc.threshold_counts([*y, 0, 1], [*score, 0, 1]).calibration_line() == expected
    for label in (0, 1):
        labels, scores = [*y, label], [*score, 1 - label]
        with pytest.raises(ValueError, match=rf"row scores {1 - label}.*np\.clip"):
            fastroc.threshold_counts(labels, scores).calibration_line()
        clipped = np.clip(scores, 0.001, 0.999)
        line = fastroc.threshold_counts(labels, clipped).calibration_line()
        assert line == pytest.approx(fitted_line(labels, clipped))


def test_a_report_has_a_note_in_place_of_a_line_that_is_refused():
    y, score, _ = forecasts(0)
    for scores, reason in ([*score, 0], "np.clip"), ([0.3] * (len(y) + 1), "same score"):
        report = fastroc.evaluate([*y, 1], scores)
        assert np.isnan(report.models[0].calibration_line).all()
        assert reason in " ".join(report.notes)


def calibration_panel(report):
    figure = report.plot(Figure())
    return next(ax for ax in figure.axes if ax.get_title() == "Calibration")


@pytest.mark.parametrize("weight", [None, np.full(50_000, 0.3)])
def test_the_reports_panel_shows_the_flagged_rows_of_a_rare_event(weight):
    rng = np.random.default_rng(0)
    score = expit(rng.normal(-8, 2, 50_000))
    y = rng.random(50_000) < score
    ax = calibration_panel(fastroc.evaluate(y, score, sample_weight=weight, threshold=0.1))
    is_flagged = score >= 0.1
    last_bin = ax.lines[0].get_xydata()[-1]
    assert last_bin == pytest.approx([score[is_flagged].mean(), y[is_flagged].mean()])
    assert min(ax.get_xlim()[1], ax.get_ylim()[1]) > last_bin.max() > 0.1
    assert ax.get_xscale() == ax.get_yscale() == "symlog"

    # A threshold that flags no row is in view too.
    assert calibration_panel(fastroc.evaluate(y, score, threshold=0.99)).get_xlim()[1] > 0.99


def test_the_reports_panel_has_the_usual_bins_of_a_common_event():
    y, score, _ = forecasts(0)
    report = fastroc.evaluate(y, score)
    ax = calibration_panel(report)
    assert ax.lines[0].get_xdata() == pytest.approx(report.models[0].calibration.bins["predicted"])
    assert ax.get_xscale() == "linear"


def test_a_coarsened_line_is_refused_only_if_it_is_imprecise():
    y, score, _ = forecasts(0, 20_000)
    assert coarsened_counts(y, score, 200_000).calibration_line() == pytest.approx(
        fitted_line(y, score), abs=0.01
    )
    with pytest.raises(ValueError, match="calibration line is in doubt"):
        coarsened_counts(y, score, 4096).calibration_line()


@pytest.mark.parametrize("is_weighted", [False, True])
def test_net_benefit_is_the_mean_gain_of_the_treated_rows(is_weighted):
    y, score, weight = forecasts(0, digits=1)
    if not is_weighted:
        weight = None
    counts = fastroc.threshold_counts(y, score, weight)
    risks = [0, 0.05, 0.2, 0.5, 0.7, 0.99]
    expected = [
        np.average((score >= risk) * np.where(y, 1, -risk / (1 - risk)), weights=weight)
        for risk in risks
    ]
    assert counts.net_benefit(risks) == pytest.approx(expected)
    assert counts.net_benefit(0.2) == pytest.approx(expected[2])
    assert type(counts.net_benefit(0.2)) is float
    assert counts.net_benefit(np.reshape(risks, (2, 3))).shape == (2, 3)


def test_net_benefit_refuses_what_is_no_risk():
    counts = fastroc.threshold_counts([1, 0], [0.9, 0.1])
    for risk in (1, -0.1, [0.1, 20], np.nan):
        with pytest.raises(ValueError, match="threshold"):
            counts.net_benefit(risk)
    with pytest.raises(ValueError, match=r"include 1\.0000000000000002"):
        fastroc.threshold_counts([1, 0], [1 + 2e-16, 0.1]).net_benefit(0.5)
    with pytest.warns(fastroc.UndefinedMetricWarning, match="no rows"):
        assert np.isnan(fastroc.Accumulator().compute().net_benefit(0.5))
