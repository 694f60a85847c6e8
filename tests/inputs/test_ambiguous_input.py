"""Input that says what it means is followed, and input that could mean two things is refused."""

import functools
import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray
from scipy import special
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

import fastroc
from fastroc.integrations import dask as on_dask

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*too narrow")

rng = np.random.default_rng(0)
NUMBER = rng.integers(0, 3, 300)
LOGITS = rng.normal(size=(300, 3)) + 2 * np.eye(3)[NUMBER] + 3 * rng.normal(size=(300, 1))
CHANCES = special.softmax(LOGITS, axis=1)
AUCS = [metrics.roc_auc_score(column == NUMBER, CHANCES[:, column]) for column in range(3)]
LEVELS = ["low", "very high", "mid"]
LEVEL = np.array(LEVELS)[NUMBER]


def streamed(y, score, **options):
    """Count one row at a time, each in an accumulator of its own that is then stored."""
    parts = []
    for label, value in zip(y, score, strict=True):
        part = fastroc.Accumulator(**options)
        part.update([label], [value])
        parts.append(pickle.loads(pickle.dumps(part)))
    return sum(parts).compute()


def on_blocks(function):
    def call(y, score, *more, **options):
        arrays = [da.from_array(np.array(each), 1) for each in (y, score, *more)]
        result = function(*arrays, **options)
        return result.compute() if isinstance(result, dd.DataFrame) else result

    return call


BINARY = {
    "threshold_counts": fastroc.threshold_counts,
    "Accumulator": streamed,
    "grouped_counts": lambda y, s, **options: fastroc.grouped_counts(y, s, [0] * len(y), **options),
    "roc_auc_ci": fastroc.roc_auc_ci,
    "evaluate": fastroc.evaluate,
    "dask area": on_blocks(on_dask.roc_auc_score),
    "dask counts": on_blocks(on_dask.threshold_counts),
    "dask groups": lambda y, s, **options: on_blocks(on_dask.grouped_table)(
        y, s, [0] * len(y), **options
    ),
}


# Names of columns.


@pytest.mark.parametrize(
    "names",
    [
        ["p_low", "p_very high", "p_mid"],
        ["low_score", "very high_score", "mid_score"],
        ["P(low)", "P(very high)", "P(mid)"],
        ["LOW", "Very High", "Mid"],
        ["prob.Low", "prob.very.high", "prob.mid"],
    ],
)
def test_names_that_hold_the_classes(names):
    scores = pd.DataFrame(CHANCES, columns=names)
    counts = fastroc.class_counts(LEVEL, scores)
    assert list(counts) == LEVELS
    assert counts.roc_auc(average=None) == pytest.approx(AUCS)

    lazy = dd.from_pandas(scores.assign(y=LEVEL), npartitions=3)
    assert on_dask.class_counts(lazy.y, lazy[names]) == counts
    report = fastroc.evaluate(LEVEL, dict(scores.items()), labels=sorted(LEVELS))
    assert report.models[1].roc_auc == pytest.approx(AUCS[2])


def test_a_shared_start_may_run_into_the_classes():
    scores = pd.DataFrame(np.eye(3), columns=["p_cow", "p_cat", "p_crab"])
    assert fastroc.class_counts(["cow", "cat", "crab"], scores).roc_auc() == 1


@pytest.mark.parametrize("names", [["p2", "p0", "p1"], ["class-2", "class-0", "class-1"]])
def test_names_that_hold_numbers(names):
    counts = fastroc.class_counts(NUMBER, pd.DataFrame(CHANCES[:, [2, 0, 1]], columns=names))
    assert [counts[label].roc_auc() for label in range(3)] == pytest.approx(AUCS)


def test_names_that_only_count_the_columns_settle_nothing():
    scores = pd.DataFrame(np.eye(3)[1:], columns=["V1", "V2", "V3"])
    with pytest.raises(ValueError, match="could start at 0 or at 1"):
        fastroc.class_counts([1, 2], scores)


def test_default_names_say_nothing_of_text_labels():
    labels = sorted(map(str, range(12)))
    scores = pl.DataFrame(np.eye(12))
    assert fastroc.class_counts(labels, scores, labels=labels).roc_auc() == 1
    assert fastroc.roc_auc_score(labels, scores, multi_class="ovr") == 1
    with pytest.raises(ValueError, match="numbered as text"):
        fastroc.class_counts(labels, scores)
    assert fastroc.class_counts(["f2", "f1"], {"f1": [0, 1], "f2": [1, 0]}).roc_auc() == 1


@pytest.mark.parametrize(
    "scores",
    [dict(enumerate(CHANCES.T)), pd.DataFrame(CHANCES).add_prefix("p_")],
)
def test_names_in_ascending_order_count_too(scores):
    counts = fastroc.class_counts(NUMBER, scores, labels=[2, 0, 1])
    assert [counts[label].roc_auc() for label in range(3)] == pytest.approx(AUCS)


def test_names_of_a_struct_and_of_an_xarray():
    struct = pl.DataFrame(CHANCES, schema=LEVELS).to_struct()
    for scores in struct, xarray.DataArray(CHANCES, {"level": LEVELS}, ("row", "level")):
        assert fastroc.class_counts(LEVEL, scores).roc_auc(average=None) == pytest.approx(AUCS)


def test_parts_keep_their_columns_of_labels_in_one_order():
    tags = pd.DataFrame(rng.random((40, 3)) < 0.4, columns=["a", "b", "c"])
    flipped = tags[["c", "b", "a"]]
    with pytest.raises(ValueError, match="Keep one order"):
        fastroc.class_counts(tags, tags) + fastroc.class_counts(flipped, flipped)
    with pytest.raises(ValueError, match="Keep one order"):
        accumulated(fastroc.ClassAccumulator(), tags, tags).update(flipped, flipped)
    named = accumulated(fastroc.ClassAccumulator(labels=list(tags)), tags, tags)
    assert accumulated(named, flipped, flipped).compute().positives.tolist() == [*2 * tags.sum()]


def test_labels_that_average_one_a_row_are_not_exclusive():
    counts = fastroc.class_counts([[1, 1, 0], [0, 0, 0], [0, 0, 1]], np.full((3, 3), 0.5))
    assert counts.log_loss() == pytest.approx(np.log(2))


@pytest.mark.parametrize("plot", [fastroc.plot_roc_curve, fastroc.plot_confusion_matrix])
def test_an_estimators_rows_in_another_order_than_the_labels(plot):
    features = pd.DataFrame(LOGITS)
    y = pd.Series(NUMBER == 0)
    with pytest.raises(ValueError, match="X has the index of y"):
        plot(LogisticRegression().fit(features, y), features, y.sort_values())


def test_a_shuffled_dask_column_beside_one_in_memory():
    lazy = dd.from_dict({"y": NUMBER == 0, "score": CHANCES[:, 0]}, npartitions=3)
    assert fastroc.roc_auc_score(NUMBER == 0, lazy.score) == pytest.approx(AUCS[0])
    with pytest.raises(ValueError, match="no fixed order"):
        fastroc.roc_auc_score(NUMBER == 0, lazy.shuffle("y").score)


def test_a_frame_of_labels_and_its_scores_may_each_have_a_prefix():
    tags = pd.DataFrame(np.eye(3, dtype=int)[NUMBER], columns=["is_a", "is_b", "is_c"])
    scores = pd.DataFrame(CHANCES[:, ::-1], columns=["p_c", "p_b", "p_a"])
    assert fastroc.class_counts(tags, scores).roc_auc(average=None) == pytest.approx(AUCS)


def test_names_of_only_some_classes_must_agree_with_the_positions():
    scores = pd.DataFrame(CHANCES, columns=["low", "top", "mid"])
    with pytest.raises(ValueError, match="'mid' would be read for 'very high'"):
        fastroc.class_counts(LEVEL, scores)
    with pytest.raises(ValueError, match="'2_mid' would be read for 'very high'"):
        fastroc.class_counts(LEVEL, scores.set_axis(["0_low", "1_top", "2_mid"], axis=1))
    counts = fastroc.class_counts(LEVEL, scores, labels=LEVELS)
    assert counts.roc_auc(average=None) == pytest.approx(AUCS)


def test_results_are_in_the_frames_order_and_still_add():
    scores = pd.DataFrame(CHANCES, columns=LEVELS)
    counts = fastroc.class_counts(LEVEL, scores)
    points = counts.best("f1")
    assert (scores >= points.threshold).sum().tolist() == (points.tp + points.fp).tolist()
    assert counts + fastroc.class_counts(LEVEL, scores[sorted(LEVELS)]) == counts + counts


# Thresholds.


def test_a_series_of_thresholds_goes_by_its_index():
    classes = fastroc.class_counts(LEVEL, CHANCES, labels=LEVELS)
    given = pd.Series({"mid": 0.3, "low": 0.1, "other": 0.9, "very high": 0.2})
    assert classes.at(given).threshold.tolist() == [0.1, 0.2, 0.3]
    assert classes.at(pd.Series([0.3, 0.1, 0.2])).threshold.tolist() == [0.3, 0.1, 0.2]

    groups = fastroc.grouped_counts(NUMBER == 0, CHANCES[:, 0], LEVEL)
    assert groups.at(given).threshold.tolist() == [0.1, 0.3, 0.2]
    assert groups.mean(given, "size") == pytest.approx(given[LEVEL].mean())
    for counts in classes, groups:
        with pytest.raises(ValueError, match=r"no value for 'low'.*to_numpy"):
            counts.at(given.drop("low"))

    models = {"low": CHANCES[:, 0], "mid": CHANCES[:, 1]}
    report = fastroc.evaluate(NUMBER == 0, models, threshold=given)
    assert [model.operating_point.threshold for model in report.models] == [0.1, 0.3]


def test_a_default_index_that_could_also_be_the_classes():
    counts = fastroc.class_counts(NUMBER, CHANCES[:, ::-1], labels=[2, 1, 0])
    given = pd.Series([0.1, 0.5, 0.9])
    with pytest.raises(ValueError, match=r"to_numpy.*to_dict"):
        counts.at(given)
    assert counts.at(given.to_dict())[0].threshold == 0.1


def test_thresholds_by_several_keys_and_by_dates():
    rows = pd.DataFrame({"day": pd.to_datetime(NUMBER, unit="D"), "odd": np.arange(300) % 2})
    for keys in ["day"], ["day", "odd"]:
        medians = rows.assign(score=CHANCES[:, 0]).groupby(keys).score.median()
        groups = fastroc.grouped_counts(NUMBER == 0, CHANCES[:, 0], rows[keys])
        assert groups.at(medians[::-1]).threshold.tolist() == medians.tolist()


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_float_in_a_list_compares_as_it_does_alone(dtype):
    thresholds = [0.1, 0.3, 0.7]
    score = np.array(thresholds, dtype)
    expected = [np.count_nonzero(score >= each) for each in thresholds]
    counts = fastroc.threshold_counts([1, 1, 1], score)
    assert counts.at(thresholds).tp.tolist() == expected
    assert counts.net_benefit(thresholds).tolist() == [counts.net_benefit(t) for t in thresholds]
    assert fastroc.grouped_counts([1, 1, 1], score, [0, 1, 2]).at(thresholds).tp.tolist() == [1] * 3
    assert fastroc.class_counts([[1, 1, 1]], [score]).at(thresholds).tp.tolist() == [1] * 3

    # NumPy does not round the numbers of an array.
    exact = np.array(thresholds)
    assert counts.at(exact).tp.tolist() == (score >= exact[:, None]).sum(axis=1).tolist()


# Options with no axes.


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_options_may_be_arrays_with_no_axes(library):
    wrap = pytest.importorskip(library).asarray
    y, score = NUMBER == 0, CHANCES[:, 0]
    counts = fastroc.threshold_counts(y, score)
    groups = fastroc.grouped_counts(y, score, np.arange(300) % 4)
    for call, value in [
        (lambda option: counts.average_precision(total_positives=option), 400),
        (lambda option: fastroc.roc_auc_score(y, score, max_fpr=option), 0.25),
        (lambda option: counts.best("recall", max_flagged=option), 20),
        (lambda option: counts.best("recall", min_precision=option), 0.75),
        (lambda option: fastroc.bootstrap_ci(y, score, n_resamples=50, seed=option), 3),
        (counts.calibration_error, 5),
        (counts.roc_auc_ci, 0.75),
        (lambda option: groups.precision_at_k(option).tolist(), 3),
        (lambda option: fastroc.fbeta_score(y, score > 0.5, beta=option), 2.0),
        (lambda option: fastroc.top_k_accuracy_score(NUMBER, CHANCES, k=option), 2),
        (lambda option: fastroc.accuracy_score(y, y, normalize=option), False),
        (lambda option: fastroc.class_counts(NUMBER, LOGITS, from_logits=option), True),
        (lambda option: fastroc.class_counts(NUMBER, CHANCES, class_axis=option), 1),
    ]:
        found = call(wrap(value))
        assert (type(found), found) == (type(call(value)), call(value))


# Logits.


@pytest.mark.parametrize("chances", [CHANCES, CHANCES.round(2), CHANCES.astype(np.float16)])
def test_probabilities_get_no_second_softmax(chances):
    for call in fastroc.class_counts, fastroc.evaluate, fastroc.bootstrap_ci:
        with pytest.raises(ValueError, match="holds probabilities"):
            call(NUMBER, chances, from_logits=True)


@pytest.mark.parametrize("logits", [np.log(CHANCES), np.zeros((300, 3)), rng.random((300, 3))])
def test_logits_may_be_small_or_logarithms(logits):
    expected = metrics.roc_auc_score(NUMBER, special.softmax(logits, axis=1), multi_class="ovr")
    counts = fastroc.class_counts(NUMBER, logits, from_logits=True)
    assert counts.roc_auc() == pytest.approx(expected)


def test_a_stream_keeps_the_class_axis_that_a_batch_has_shown():
    accumulator = fastroc.ClassAccumulator()
    accumulator.update(NUMBER[:291].reshape(3, 97), CHANCES[:291].reshape(3, 97, 3))
    accumulator.update(NUMBER[291:].reshape(3, 3), CHANCES[291:].reshape(3, 3, 3))
    assert accumulator.compute() == fastroc.class_counts(NUMBER, CHANCES)


# Labels.


@pytest.mark.parametrize("name", BINARY)
@pytest.mark.parametrize(
    ("y", "pos_label", "message"),
    [
        ([0, 1, -100, 0, 1], 1, "ignore_label=-100"),
        ([0, 1, 255, 2, 1], 2, "ignore_label=255"),
        (["yes", "no", "Yes", "no", "yes"], "yes", "'Yes'"),
        (["yes", "no", "yes ", "no", "yes"], "yes", "'yes '"),
        (["1", "1", "1", "1", "1"], 1, "pos_label is 1"),
        ([0, 1, 0, 1, 0], 2, "pos_label is 2"),
    ],
)
def test_labels_that_would_pass_for_negatives(name, y, pos_label, message):
    with pytest.raises(ValueError, match=message):
        BINARY[name](y, [0.1, 0.8, 0.9, 0.3, 0.7], pos_label=pos_label)


@pytest.mark.parametrize("count", [fastroc.threshold_counts, streamed])
@pytest.mark.parametrize(
    ("y", "pos_label"),
    [
        ([0, 255], 255),
        ([0, 255], 0),
        ([-1, 0, 1], 1),
        (list(range(256)), 7),
        (["yes", "no", "No"], "yes"),
    ],
)
def test_other_labels_are_plain_negatives(count, y, pos_label):
    counts = count(y, np.arange(len(y)), pos_label=pos_label)
    assert (counts.positives, counts.negatives) == (1, len(y) - 1)


def test_another_spelling_of_the_ignored_label():
    with pytest.raises(ValueError, match="'PAD', and ignore_label is 'pad'"):
        fastroc.threshold_counts(["a", "pad", "PAD"], [1, 2, 3], pos_label="a", ignore_label="pad")


def test_a_refused_batch_of_another_type_changes_nothing():
    accumulator = fastroc.Accumulator(pos_label=1)
    accumulator.update([0, 1], [0.1, 0.8])
    before = accumulator.compute()
    with pytest.raises(ValueError, match="pos_label is 1"):
        accumulator.update(["0", "1"], [0.2, 0.9])
    assert accumulator.compute() == before


def test_two_spellings_in_the_place_of_an_absent_class():
    with pytest.raises(ValueError, match="both 'Cat' and 'cat'"):
        fastroc.class_counts(["Cat", "cat", "dog"], np.eye(3))


@pytest.mark.parametrize(
    "labels", [["A", "a", "b"], [1, 2, 3], [10, 20, 30], [1, 2, 3, 5, 6, 7], list(range(1, 256))]
)
def test_sorted_labels_go_to_unnamed_columns(labels):
    assert fastroc.class_counts(labels, np.eye(len(labels))).roc_auc() == 1


@pytest.mark.parametrize("function", [fastroc.log_loss, fastroc.brier_score_loss])
def test_unsorted_labels_in_a_drop_in(function):
    with pytest.raises(ValueError, match="sorted order"):
        function(LEVEL, CHANCES, labels=LEVELS)
    advised = function(LEVEL, CHANCES[:, np.argsort(LEVELS)], labels=sorted(LEVELS))
    assert advised == pytest.approx(function(NUMBER, CHANCES))


def test_weighted_kappa_of_ordered_categories():
    order = ["low", "mid", "very high"]
    first = pd.Categorical(LEVEL, order[::-1], ordered=True)
    second = np.roll(LEVEL, 1)
    expected = metrics.cohen_kappa_score(LEVEL, second, weights="linear")
    assert fastroc.cohen_kappa_score(first, second, weights="linear") == pytest.approx(expected)

    first = pd.Categorical(LEVEL, LEVELS, ordered=True)
    with pytest.raises(ValueError, match="Pass the categories as labels"):
        fastroc.cohen_kappa_score(first, second, weights="linear")
    advised = fastroc.cohen_kappa_score(first, second, weights="linear", labels=LEVELS)
    expected = metrics.cohen_kappa_score(NUMBER, np.roll(NUMBER, 1), weights="linear")
    assert advised == pytest.approx(expected)


# Ordered categories in parts.


def graded(categories):
    return pd.Categorical(["low", "high"], categories, ordered=True)


def accumulated(accumulator, *batch):
    accumulator.update(*batch)
    return accumulator


def two_columns(scores):
    return [[0, 0], [1, 1]], pd.DataFrame({"a": scores, "b": scores})


@pytest.mark.parametrize(
    "count",
    [
        lambda scores: fastroc.threshold_counts([0, 1], scores),
        lambda scores: fastroc.counts_from_totals(scores, [0, 1], [1, 0]),
        lambda scores: fastroc.grouped_counts([0, 1], scores, ["a", "a"]),
        lambda scores: fastroc.class_counts(*two_columns(scores)),
        lambda scores: accumulated(fastroc.Accumulator(), [0, 1], scores),
        lambda scores: accumulated(fastroc.Accumulator(), [0, 1], scores).compute(),
        lambda scores: accumulated(fastroc.ClassAccumulator(), *two_columns(scores)),
        lambda scores: accumulated(fastroc.ClassAccumulator(), *two_columns(scores)).compute(),
    ],
)
def test_parts_with_other_categories_do_not_add(count):
    part = count(graded(["low", "mid", "high"]))
    stored = pickle.loads(pickle.dumps(part + part))
    with pytest.raises(ValueError, match="same categories"):
        stored + count(graded(["low", "high"]))


# Scorers.


@pytest.mark.parametrize(
    "metric",
    [
        fastroc.roc_auc_score,
        metrics.average_precision_score,
        functools.partial(fastroc.roc_auc_score, max_fpr=0.5),
        fastroc.log_loss,
    ],
)
def test_a_scorer_of_scores_needs_a_response_method(metric):
    with pytest.raises(ValueError, match="response_method"):
        fastroc.metrics.make_scorer(metric)
    y = NUMBER == 0
    model = LogisticRegression().fit(LOGITS, y)
    scorer = fastroc.metrics.make_scorer(metric, response_method="predict_proba")
    assert scorer(model, LOGITS, y) == metric(y, model.predict_proba(LOGITS)[:, 1])
    assert fastroc.metrics.make_scorer(fastroc.accuracy_score)(model, LOGITS, y) == model.score(
        LOGITS, y
    )


# No rows, and too many classes.


@pytest.mark.parametrize(
    "counts",
    [
        lambda: fastroc.threshold_counts([], []),
        lambda: fastroc.threshold_counts(np.empty(0, bool), np.empty(0, np.float32), np.empty(0)),
        lambda: fastroc.threshold_counts([-1], [0.7], ignore_label=-1),
        lambda: fastroc.Accumulator().compute(),
    ],
)
def test_a_class_with_no_detections(counts):
    assert counts().average_precision(total_positives=3) == 0
    assert counts().precision_at([0, 0.5], total_positives=3).tolist() == [0, 0]
    found = fastroc.threshold_counts([1, 0], [0.9, 0.5])
    assert (counts() + found).average_precision(total_positives=4) == 0.25
    with pytest.warns(fastroc.UndefinedMetricWarning):
        assert np.isnan(counts().roc_auc())


@pytest.mark.parametrize("name", [name for name in BINARY if name != "Accumulator"])
def test_weights_that_are_all_zero(name):
    weights = np.zeros(2)
    if name.startswith("dask"):
        weights = da.from_array(weights, 1)
    with pytest.raises(ValueError, match="nothing to count"):
        BINARY[name]([0, 1], [0.1, 0.9], sample_weight=weights)


def test_a_confusion_matrix_of_too_many_classes():
    ids = np.arange(40_000)
    for call in fastroc.confusion_matrix, fastroc.cohen_kappa_score:
        with pytest.raises(ValueError, match="40,000 classes"):
            call(ids, ids)
        with pytest.raises(ValueError, match="40,000 classes"):
            call([0, 1], [0, 1], labels=ids)
    assert fastroc.confusion_matrix(ids, ids, labels=[3, 4]).tolist() == [[1, 0], [0, 1]]
    assert fastroc.multilabel_confusion_matrix(ids, ids).shape == (40_000, 2, 2)
