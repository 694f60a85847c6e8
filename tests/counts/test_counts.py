"""Making counts, and their rates and summaries."""

import copy
import dataclasses
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from sklearn import metrics

import fastroc
from fastroc.rates import LISTED_RATES, RATE_NAMES

from ..samples import problem

SEVEN = [1, 0, 1, 1, 0, 1, 0], [0.8, 0.4, 0.6, 0.7, 0.2, 0.3, 0.1]


@pytest.mark.parametrize("weighted", [False, True])
def test_rates_equal_those_of_the_thresholded_predictions(weighted):
    y, score, weight = problem(3, 30, weighted=weighted)
    counts = fastroc.threshold_counts(y, score, weight)
    for index, row in pd.DataFrame(counts.table()).iterrows():
        given, options = (y, score >= row.threshold), {"sample_weight": weight}
        assert [row.tn, row.fp, row.fn, row.tp] == list(
            metrics.confusion_matrix(*given, **options).ravel()
        )
        precision, recall = (
            metrics.precision_score(*given, **options),
            metrics.recall_score(*given, **options),
        )
        specificity = metrics.recall_score(*given, pos_label=0, **options)
        expected = {
            "precision": precision,
            "recall": recall,
            "specificity": specificity,
            "fpr": 1 - specificity,
        }
        expected |= {
            "youden": recall + specificity - 1,
            "lift": precision / np.average(y, weights=weight),
        }
        expected |= {
            "f1": metrics.f1_score(*given, **options),
            "mcc": metrics.matthews_corrcoef(*given, **options),
        }
        expected["accuracy"] = metrics.accuracy_score(*given, **options)
        assert dict(row[list(expected)]) == pytest.approx(expected, abs=1e-12)
        assert counts.fbeta(2)[index] == pytest.approx(
            metrics.fbeta_score(*given, beta=2, **options)
        )


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int64])
def test_thresholds_mean_what_numpy_means(dtype):
    y = np.arange(33) % 3 == 0
    score = 2**60 + np.arange(33) if dtype is np.int64 else (np.arange(33) % 11 / 10).astype(dtype)
    counts = fastroc.threshold_counts(y, score)
    grid = np.arange(-1, 12) / 10
    points = [
        counts.at(each)
        for each in [
            *grid,
            *grid.tolist(),
            *score,
            *score.tolist(),
            np.inf,
            -np.inf,
            np.float64(2**60),
        ]
    ]
    for point in [*points, *map(counts.best, RATE_NAMES)]:
        flagged = score >= point.threshold
        assert (point.tp, point.fp) == ((flagged & y).sum(), (flagged & ~y).sum())
    assert counts.at(grid).tp.tolist() == [((score >= each) & y).sum() for each in grid]
    assert counts.at(grid[:12].reshape(3, 4)).recall.shape == (3, 4)
    with pytest.raises(ValueError, match="NaN"):
        counts.at([0.5, np.nan])


def test_summaries_by_hand():
    counts = fastroc.threshold_counts(*SEVEN)
    assert (
        counts.break_even(),
        counts.ks(),
        counts.gini(),
        counts.equal_error_rate(),
    ) == pytest.approx((3 / 4, 3 / 4, 5 / 6, 1 / 4))
    tied = fastroc.threshold_counts([1, 1, 0, 0, 0, 0], [0.9, 0.5, 0.5, 0.5, 0.5, 0.1])
    assert tied.break_even() == (1 + 1 / 4) / 2
    gains = tied.gains(3)
    assert (gains["tp"].tolist(), gains["threshold"].tolist()) == ([1.25, 1.75, 2], [0.5, 0.5, 0.1])
    assert gains["lift"].tolist() == [1.875, 1.3125, 1]


@pytest.mark.parametrize("seed", range(6))
def test_summaries_against_scipy(seed):
    y, score, weight = problem(seed, weighted=True)
    ks = stats.ks_2samp(score[y == 1], score[y == 0]).statistic
    assert (
        fastroc.threshold_counts(y, score).ks()
        == fastroc.threshold_counts(y, -score).ks()
        == pytest.approx(ks)
    )
    counts = fastroc.threshold_counts(y, score, weight)
    tp, fp = np.r_[0, counts.tp], np.r_[0, counts.fp]
    area = sum(
        integrate.quad(lambda t, a=a, b=b, c=c, d=d: b * (a + b * t) / (a + c + (b + d) * t), 0, 1)[
            0
        ]
        for a, b, c, d in zip(tp, np.diff(tp), fp, np.diff(fp), strict=False)
    )
    assert counts.pr_auc() == pytest.approx(area / tp[-1], abs=1e-9)
    precision, recall, _ = metrics.precision_recall_curve(y, score, sample_weight=weight)
    assert counts.pr_auc("trapezoid") == pytest.approx(metrics.auc(recall, precision))
    fpr, tpr, _ = counts.roc_curve()
    crossing = np.interp(0, fpr - (1 - tpr), 1 - tpr)
    assert counts.equal_error_rate() == pytest.approx(crossing)


@pytest.mark.parametrize(
    "name", ["roc_auc", "average_precision", "pr_auc", "ks", "equal_error_rate", "break_even"]
)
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


def test_columns_of_unequal_length_make_no_counts():
    with pytest.raises(ValueError, match="same length"):
        fastroc.ThresholdCounts(np.array([0.9, 0.5]), np.array([1, 2]), np.array([1]))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (([0.9, 0.5, 0.1], [5, 9, 2], [0, 1, 2]), "tp holds 2 at row 2"),
        (([0.9, 0.5], [1, 2], [3, 1]), "fp holds 1 at row 1"),
        (([0.5, 0.9], [1, 2], [0, 1]), "thresholds holds 0.9 at row 1.*counts_from_totals"),
        (([0.5, 0.5], [1, 2], [0, 1]), "thresholds holds 0.5 at row 1"),
        (([0.9, np.nan], [1, 2], [0, 1]), "thresholds holds NaN at row 1"),
        (([0.9, 0.5], [-1, 2], [0, 1]), "tp holds -1 at row 0"),
        (([0.9, 0.5], [1, np.inf], [0, 1]), "tp holds inf at row 1"),
        (([0.9], [2**62], [2**62]), "too many"),
    ],
)
def test_counts_out_of_order_are_refused(columns, message):
    with pytest.raises(ValueError, match=message):
        fastroc.ThresholdCounts(*columns)


def test_constructed_counts_share_nothing_with_the_caller():
    columns = np.array([np.inf, 0.9, 0.5, 0.1]), np.array([0, 1, 2, 2]), np.array([0, 0, 1, 2])
    counts = fastroc.ThresholdCounts(*columns)  # A first row that flags nobody is dropped.
    for column in columns:
        column[:] = 0
    assert counts == fastroc.threshold_counts([1, 1, 0, 0], [0.9, 0.5, 0.5, 0.1])
    assert dataclasses.replace(counts, pos_label="yes").pos_label == "yes"


def test_counts_and_points_compare_by_value():
    y, score = SEVEN
    counts = fastroc.threshold_counts(y, score)
    for value in (counts, counts.best(), counts.at([0.3, 0.5]), counts.at([])):
        assert len({value, pickle.loads(pickle.dumps(value)), copy.deepcopy(value)}) == 1
        assert value != "counts"
    assert len({counts, fastroc.threshold_counts(y, score, np.ones(7))}) == 1
    others = [
        (y[::-1], score),
        (y, np.add(score, 1)),
        (y, score, np.full(7, 2)),
        (np.multiply(y, 2), score, None, 2),
    ]
    assert all(counts != fastroc.threshold_counts(*each) for each in others)
    assert counts.at(0.5) != counts.at(0.55) != counts.at([0.55])
    assert fastroc.threshold_counts([1], [2**60 + 1]) != fastroc.threshold_counts([1], [2.0**60])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, ">f8", np.int8, bool])
def test_totals_give_the_counts_of_their_rows(dtype):
    rng = np.random.default_rng(0)
    score, (positives, negatives) = (
        rng.integers(0, 30, 40).astype(dtype),
        rng.integers(0, 3, (2, 40)),
    )
    rows = (
        np.repeat([1, 0], [positives.sum(), negatives.sum()]),
        np.r_[score.repeat(positives), score.repeat(negatives)],
    )
    counts, expected = (
        fastroc.counts_from_totals(score, 1.0 * positives, negatives),
        fastroc.threshold_counts(*rows),
    )
    assert (counts, counts.tp.dtype, counts.thresholds.dtype) == (
        expected,
        np.int64,
        expected.thresholds.dtype,
    )
    halved = fastroc.counts_from_totals(score, positives / 2, negatives / 2)
    assert halved == fastroc.threshold_counts(*rows, np.full(len(rows[0]), 0.5))


def test_totals_stay_exact_and_are_checked():
    assert (
        fastroc.counts_from_totals([1, 1], [2**60, 1], np.uint8([200, 200])).at(1).tp == 2**60 + 1
    )
    for columns, message in [
        (([1, 2], [1, -1], [1, 1]), "positives holds -1 at row 1"),
        (([1, np.nan], [1, 1], [1, 1]), "score holds NaN at row 1"),
        (([1, 2], [1, 1], [1]), "negatives has 1"),
        (([1], [0], [0]), "nothing to count"),
        (([], [], []), "nothing to count"),
    ]:
        with pytest.raises(ValueError, match=message):
            fastroc.counts_from_totals(*columns)


def test_the_words_of_each_field():
    y, score, weight = problem(3, 60, weighted=True)
    counts, cut = fastroc.threshold_counts(y, score, weight), np.median(score)
    given, options, point = (y, score >= cut), {"sample_weight": weight}, counts.at(cut)
    recall = metrics.recall_score(*given, **options)
    expected = {
        "tpr": recall,
        "fnr": 1 - recall,
        "npv": metrics.precision_score(*given, pos_label=0, **options),
    }
    expected["jaccard"] = metrics.jaccard_score(*given, **options)
    ratios = "positive_likelihood_ratio", "negative_likelihood_ratio"
    expected |= dict(zip(ratios, metrics.class_likelihood_ratios(*given, **options), strict=True))
    assert {name: getattr(point, name) for name in expected} == pytest.approx(expected)
    row = np.count_nonzero(counts.thresholds >= cut) - 1
    assert {name: getattr(counts, name)[row] for name in expected} == pytest.approx(expected)


def test_rates_at_the_ends_of_the_table():
    counts = fastroc.threshold_counts(*SEVEN)
    assert np.isnan(counts.npv[-1])
    assert counts.at(0.8).positive_likelihood_ratio == np.inf
    with pytest.warns(fastroc.UndefinedMetricWarning, match="every row is flagged"):
        assert np.isnan(counts.at(0).npv)
    with pytest.warns(fastroc.UndefinedMetricWarning, match="no positives"):
        assert np.isnan(fastroc.threshold_counts([0, 0], [1, 2]).fnr).all()


@pytest.mark.parametrize("dtype", [np.float32, np.longdouble, np.int64])
def test_points_give_plain_numbers(dtype):
    counts = fastroc.threshold_counts([1, 0, 1, 1, 0], np.array([5, 4, 3, 2, 1], dtype))
    point = counts.best()
    assert (
        {type(getattr(point, name)) for name in (*RATE_NAMES, "prevalence")}
        == {type(point.fbeta(2))}
        == {float}
    )
    plain = point.to_dict()
    assert plain == {
        name: getattr(point, name) for name in ("threshold", "tp", "fp", "fn", "tn", *LISTED_RATES)
    }
    assert {type(value) for value in plain.values()} == {int, float}
    nobody = json.loads(json.dumps(counts.at(np.inf).to_dict(), allow_nan=False))
    assert (nobody["recall"], "threshold" in nobody, "precision" in nobody) == (0, False, False)
    assert json.loads(json.dumps(counts.at([9, 4]).to_dict(), allow_nan=False))["precision"] == [
        None,
        0.5,
    ]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.filterwarnings("ignore:.*finer than")
def test_reading_the_roc_curve(seed):
    y, score, weight = problem(seed, 40, weighted=bool(seed % 2))
    counts, grid = (
        fastroc.threshold_counts(y, score, weight),
        np.linspace(0.0013, 0.9987, 24).reshape(4, 6),
    )
    fpr, tpr, _ = metrics.roc_curve(y, score, sample_weight=weight)
    assert counts.recall_at(grid) == pytest.approx(np.interp(grid, fpr, tpr))
    assert counts.fpr_at(grid) == pytest.approx(np.interp(grid, tpr, fpr))
    assert counts.recall_at(fpr) == pytest.approx([tpr[fpr == each].max() for each in fpr])
    assert counts.fpr_at(tpr) == pytest.approx([fpr[tpr == each].min() for each in tpr])


def test_readings_survive_rounding_and_check_their_rates():
    counts = fastroc.threshold_counts([1, 0] * 100, -np.arange(200))
    assert counts.recall_at([1 - 0.9, 0.29, 0]).tolist() == [0.11, 0.3, 0.01]
    assert (counts.fpr_at(0.07), counts.fpr_at(np.float32(0.1)), type(counts.fpr_at(1))) == (
        0.06,
        0.09,
        float,
    )
    assert counts.recall_at([]).shape == (0,)
    for rate in (95, [0.5, np.nan], -0.1):
        with pytest.raises(ValueError, match="recall holds"):
            counts.fpr_at(rate)
    with pytest.warns(fastroc.UndefinedMetricWarning, match="no negative"):
        assert np.isnan(fastroc.threshold_counts([1], [1]).recall_at([0.1, 0.2])).all()


@pytest.mark.parametrize("seed", range(6))
def test_the_thresholds_of_ks_and_of_equal_errors(seed):
    y, score, weight = problem(seed, 40, weighted=bool(seed % 2))
    for counts in (fastroc.threshold_counts(y, each, weight) for each in (score, -score)):
        widest, even = counts.ks_point(), counts.equal_error_point()
        assert (widest, even) == (counts.at(widest.threshold), counts.at(even.threshold))
        assert abs(widest.youden) == pytest.approx(counts.ks())
        assert abs(even.fpr - even.fnr) == pytest.approx(abs(counts.fpr - counts.fnr).min())
    for method in ("ks_point", "equal_error_point"):
        with pytest.warns(fastroc.UndefinedMetricWarning):
            assert getattr(fastroc.threshold_counts([1], [1]), method)() is None


@pytest.mark.parametrize("scale", [None, 0.1, 1 / 3])
def test_each_bin_of_gains_has_its_own_counts(scale):
    y = (np.random.default_rng(0).random(100) < np.linspace(0.9, 0.1, 100)).astype(int)
    gains = fastroc.threshold_counts(y, -np.arange(100), scale and np.full(100, scale)).gains(5)
    own, unit = y.reshape(5, 20).sum(axis=1), scale or 1
    assert gains["threshold"].tolist() == [-19, -39, -59, -79, -99]
    expected = {
        "bin_rows": np.full(5, 20 * unit),
        "bin_positives": own * unit,
        "bin_negatives": (20 - own) * unit,
    }
    for name, column in (
        expected | {"bin_rate": own / 20, "bin_lift": own / 20 / y.mean()}
    ).items():
        assert gains[name] == pytest.approx(column)


def test_the_last_bin_of_gains_reaches_rows_of_next_to_no_weight():
    gains = fastroc.threshold_counts([0, 1], [2, 1], [1, 1e-30]).gains(2)
    assert (gains["gain"].tolist(), gains["threshold"].tolist()) == ([0, 1], [2, 1])


def test_the_clinical_names_and_the_number_flagged():
    counts = fastroc.counts_from_totals([2, 1], positives=[30, 10], negatives=[20, 140])
    point = counts.at(2)
    assert (point.sensitivity, point.ppv, point.flagged) == (0.75, 0.6, 50)
    assert counts.sensitivity.tolist() == [0.75, 1]
    assert counts.ppv.tolist() == [0.6, 0.2]
    assert counts.flagged.tolist() == [50, 200]
    assert point.interval("sensitivity") == point.interval("recall")
    assert point.interval("ppv") == point.interval("precision")


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int32, np.uint32, np.float16])
@pytest.mark.parametrize("shape", [(), (2,)])
def test_a_point_of_narrow_cells_does_not_overflow(dtype, shape):
    limits = np.finfo(dtype) if dtype is np.float16 else np.iinfo(dtype)
    cells = np.array([0.75, 0.5, 1, 0.875]) * float(limits.max)
    tp, fp, fn, tn = cells.astype(dtype)
    narrow = fastroc.OperatingPoint(
        0.5, np.full(shape, tp)[()], np.full(shape, fp)[()], fn=fn, tn=tn
    )
    wide = fastroc.OperatingPoint(0.5, int(tp), int(fp), fn=int(fn), tn=int(tn))
    for name in ("flagged", "prevalence", *RATE_NAMES):
        assert getattr(narrow, name) == pytest.approx(getattr(wide, name), rel=1e-14)


def test_a_point_is_made_as_it_prints():
    point = fastroc.threshold_counts([1, 0, 1, 1, 0, 0, 0], [7, 6, 5, 4, 3, 2, 1]).at(5)
    assert repr(point) == "OperatingPoint(threshold=5, tp=2, fp=1, fn=1, tn=3)"
    made = fastroc.OperatingPoint(threshold=5, tp=2, fp=1, fn=1, tn=3)
    assert (made, repr(made), made.recall, made.specificity) == (point, repr(point), 2 / 3, 0.75)

    # By position, the last two could be meant as the totals.
    with pytest.raises(TypeError):
        fastroc.OperatingPoint(5, 2, 1, 3, 4)
    for bad in (-1, np.nan, [2, -1]):
        with pytest.raises(ValueError, match="fn holds"):
            fastroc.OperatingPoint(5, 2, 1, fn=bad, tn=3)


@pytest.mark.parametrize("dtype", ["bool", "i1", ">i4", "i8", "f2", ">f4", "f8", "longdouble"])
def test_thresholds_keep_their_dtype_and_have_no_negative_zero(dtype):
    y = np.array([1, 0, 1, 0])
    score = np.array([1, -0.0, -0.0, 1]).astype(dtype)
    expected = np.array([1, 0], np.dtype(dtype).newbyteorder("="))
    of_rows = fastroc.threshold_counts(y, score)
    of_totals = fastroc.counts_from_totals(score, y, 1 - y)
    of_report = fastroc.evaluate(y, {"a": score, "b": score}).models[0].counts
    for counts in (of_rows, of_totals, of_report):
        np.testing.assert_array_equal(counts.thresholds, expected, strict=True)
        assert not np.signbit(counts.thresholds).any()
