"""`ClassCounts` and `ClassPoints`: averages, points, and the joined table behind the mapping."""

import dataclasses
import pickle

import numpy as np
import pytest
from sklearn import metrics

import fastroc
from fastroc._tables.catalog import METRICS
from fastroc.rates import RATE_NAMES


def multilabel(n=90, decimals=2, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.random((n, 4)) < [0.1, 0.3, 0.5, 0.7]
    return y, (0.7 * rng.random((n, 4)) + 0.3 * y * rng.random((n, 4))).round(decimals)


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("weighted", [False, True])
def test_every_metric_has_every_average(name, weighted):
    (y, scores), weight = (
        multilabel(),
        np.arange(360).reshape(90, 4) % 5 / 2 if weighted else np.ones((90, 4)),
    )
    counts = fastroc.class_counts(y, scores, weight if weighted else None)
    each = [
        fastroc.threshold_counts(*columns).metric(name)
        for columns in zip(y.T, scores.T, weight.T, strict=True)
    ]
    assert counts.metric(name, None) == pytest.approx(each)
    assert counts.metric(name) == pytest.approx(np.mean(each))
    assert counts.metric(name, "weighted") == pytest.approx(
        np.average(each, weights=(y * weight).sum(axis=0))
    )
    pooled = fastroc.threshold_counts(y.ravel(), scores.ravel(), weight.ravel())
    assert counts.metric(name, "micro") == pytest.approx(pooled.metric(name))


def test_losses_against_scikit_learn():
    y, scores = multilabel()
    assert fastroc.class_counts(y, scores).log_loss() == pytest.approx(
        metrics.log_loss(y.ravel(), scores.ravel())
    )
    y, scores = np.arange(90) % 4, scores / scores.sum(axis=1, keepdims=True)
    assert fastroc.class_counts(y, scores).brier(None).sum() == pytest.approx(
        metrics.brier_score_loss(y, scores)
    )
    unmeasured = fastroc.class_counts([[1, -1]], [[0.5, 0.5]], ignore_label=-1)
    assert unmeasured.log_loss(undefined="skip") == pytest.approx(np.log(2))
    assert unmeasured.brier(undefined="skip") == 0.25
    assert unmeasured.log_loss(None, "skip").shape == (2,)


@pytest.mark.parametrize("average", ["macro", "weighted", "micro", None])
def test_max_fpr(average):
    y, scores = multilabel()
    expected, counts = (
        metrics.roc_auc_score(y, scores, average=average, max_fpr=0.2),
        fastroc.class_counts(y, scores),
    )
    assert counts.roc_auc(average, max_fpr=0.2) == pytest.approx(expected)
    assert counts.roc_auc(average) != pytest.approx(expected)


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("decimals", [0, 1, 2, 9])
def test_micro_has_the_bits_of_one_call_however_many_ties(decimals):
    y, scores = multilabel(decimals=decimals)
    truth, kept = np.where([1, 0, 1, 0], y, -1), np.s_[:, ::2]
    for counts, columns in (
        (fastroc.class_counts(y, scores), np.s_[:]),
        (fastroc.class_counts(truth, scores, ignore_label=-1), kept),
    ):
        pooled = fastroc.threshold_counts(y[columns].ravel(), scores[columns].ravel())
        for name in ("roc_auc", "average_precision", "ks"):
            assert counts.metric(name, "micro") == pooled.metric(name)


def test_coarsened_classes_pool_on_the_coarsest_cells():
    y, scores = multilabel(6000, 9)
    scores[:, 0] = scores[:, 0].round(1)
    accumulator = fastroc.ClassAccumulator(max_bytes=400_000)
    accumulator.update(y, scores)
    counts = accumulator.compute()
    assert [each.is_exact for each in counts.values()] == [True, False, False, False]
    parts = [fastroc.ThresholdCounts._of(each._table, 1) for each in counts.values()]
    assert counts.roc_auc("micro") == sum(parts).roc_auc()


def test_parts_of_any_dtypes_come_back_as_they_went_in():
    parts = [
        fastroc.threshold_counts(["a", "b"], np.float32([0.7, 0.1]), pos_label="a"),
        fastroc.threshold_counts(["a", "b"], [2**60 + 1, 2**60], [0.5, 1], pos_label="b"),
        fastroc.Accumulator("c").compute(),
    ]
    counts = fastroc.ClassCounts(iter(parts))
    for same in (counts, pickle.loads(pickle.dumps(counts))):
        assert same == counts == dict(zip("abc", parts, strict=True))
        assert hash(same) == hash(counts)
        assert [(each.thresholds.dtype, each.tp.dtype) for each in same.values()][:2] == [
            ("f4", "i8"),
            ("i8", "f8"),
        ]
        assert same.at(0.7)["a"].tp == 1
        assert list(same.positives) == [1, 1, 0]
        assert list(same.negatives) == [1, 0.5, 0]
        assert same.roc_auc(undefined="skip") == 0.5
    assert counts != fastroc.ClassCounts(parts[:2])
    with pytest.raises(ValueError, match="read-only"):
        counts["b"].tp[0] = 3


def test_no_classes():
    counts = fastroc.ClassCounts([])
    with pytest.warns(fastroc.UndefinedMetricWarning):
        assert np.isnan(
            [counts.roc_auc(), counts.metric("ks", "micro"), counts.at(0.5).mean()]
        ).all()


@pytest.mark.parametrize("threshold", [0.4, [0.2, 0.3, 0.4, 0.5], {3: 0.5, 2: 0.4, 1: 0.3, 0: 0.2}])
def test_at_gives_the_figures_of_its_decisions(threshold):
    y, scores = multilabel()
    counts = fastroc.class_counts(y, scores)
    points = counts.at(threshold)
    assert list(points.threshold) == ([0.4] * 4 if threshold == 0.4 else [0.2, 0.3, 0.4, 0.5])
    for average in ("macro", "weighted", "micro"):
        for rate in ("f1", "precision", "recall", "jaccard"):
            expected = getattr(metrics, f"{rate}_score")(
                y, scores >= points.threshold, average=average
            )
            assert points.mean(rate, average) == pytest.approx(expected)
    for name in ("tp", "fp", "fn", "tn", "prevalence", *RATE_NAMES):
        assert list(getattr(points, name)) == [getattr(point, name) for point in points.values()]
    assert pickle.loads(pickle.dumps(points)) == points != counts.at(0.1)


def test_best_beats_every_other_threshold():
    y, scores = multilabel(40)
    points = fastroc.class_counts(y, scores).best("f1")
    tried = [metrics.f1_score(y, scores >= each, average=None) for each in np.unique(scores)]
    assert points.f1 == pytest.approx(np.max(tried, axis=0))
    assert points.mean() == pytest.approx(
        metrics.f1_score(y, scores >= points.threshold, average="macro")
    )
    held_out = fastroc.class_counts(*multilabel(seed=1))
    assert held_out.at(points) == held_out.at(points.threshold)


@pytest.mark.parametrize(
    "options",
    [
        {"objective": "youden"},
        {"min_precision": 0.9},
        {"min_recall": 1},
        {"max_fpr": 0.04},
        {"min_specificity": 0.96},
        {"objective": "precision", "min_recall": 0.3, "confidence": 0.9},
    ],
)
def test_best_takes_the_options_of_one_class(options):
    counts = fastroc.class_counts(*multilabel())
    assert counts.best(**options) == {label: each.best(**options) for label, each in counts.items()}
    assert counts.best(**options) != counts.best(**dict(list(options.items())[:-1]))


def test_a_class_without_a_best_point():
    y, scores = multilabel()
    y[:, 1] = False
    counts = fastroc.class_counts(y, scores)
    with pytest.warns(fastroc.UndefinedMetricWarning):
        points = counts.best()
    assert points[1] is counts.at(points)[1] is None
    assert np.isnan([points.threshold[1], points.f1[1]]).all()
    decisions = scores >= points.threshold
    for average in ("macro", "weighted", "micro"):
        expected = metrics.f1_score(y, decisions, labels=[0, 2, 3], average=average)
        assert points.mean("f1", average, "skip") == pytest.approx(expected)
        with pytest.warns(fastroc.UndefinedMetricWarning, match=r"classes \{1\}"):
            assert np.isnan(points.mean("f1", average))
    with pytest.raises(ValueError, match=r"classes \{1\}"):
        points.mean(undefined="raise")


def test_refusals():
    counts = fastroc.class_counts(*multilabel())
    for threshold in ([0.1, 0.2], np.ones((4, 2)), {0: 0.5}, np.nan, "high"):
        with pytest.raises(ValueError, match="threshold"):
            counts.at(threshold)
    for call in (
        lambda: counts.metric("auc"),
        lambda: counts.roc_auc("samples"),
        lambda: counts.at(0).mean("tp"),
    ):
        with pytest.raises(ValueError, match="must be one of"):
            call()


@pytest.mark.parametrize(
    ("last", "name"), [(3, "roc_auc"), (9, "roc_auc"), (9, "average_precision"), (9, "ks")]
)
def test_micro_of_a_grid_with_thresholds_that_flag_nobody_new(last, name):
    grid = [0.9, 0.8, 0.7, 0.6, 0.5, 0.4]
    first = fastroc.ThresholdCounts(grid, [1, 1, 1, 2, 2, 2], [0, 0, 1, 1, 1, last], "a")
    second = fastroc.ThresholdCounts(grid, [0, 1, 1, 1, 3, 3], [1, 1, 1, 1, 1, 2], "b")
    pooled = fastroc.counts_from_totals(grid, [1, 1, 0, 1, 2, 0], [1, 0, 1, 0, 0, last])
    assert fastroc.ClassCounts([first, second]).metric(name, "micro") == pooled.metric(name)


def test_parts_of_one_class_are_refused_with_advice_that_works():
    parts = [fastroc.threshold_counts([0, 1], scores) for scores in ([0, 1], [1, 0])]
    with pytest.raises(ValueError, match="its own class"):
        fastroc.ClassCounts(parts)
    named = [
        dataclasses.replace(each, pos_label=name)
        for each, name in zip(parts, np.arange(2), strict=True)
    ]
    assert pickle.loads(pickle.dumps(fastroc.ClassCounts(named))).roc_auc() == 0.5
