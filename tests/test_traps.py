"""Ordinary input that means something other than its positions say, at every entry point."""

import warnings

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics

import fastroc
from fastroc.integrations import dask as on_dask

from .entry_points import ENTRY_POINTS, ROWS, columns_of

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*too narrow")

# The adapters of the others hand arrays to the entry point, whatever they are given.
TAKE_CONTAINERS = [
    entry for entry in ENTRY_POINTS if entry.is_installed and "containers" not in entry.exempt
]
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]

WORDS = ["low", "mid", "high"]
NUMBER = columns_of("multiclass")["y"]
CHANCES = columns_of("multiclass")["score"]
WORD = np.array(WORDS)[NUMBER]
TAGS = columns_of("multilabel")["y"]
TAG_SCORES = columns_of("multilabel")["score"]
AUC_OF_WORD = {
    word: metrics.roc_auc_score(word == WORD, CHANCES[:, column])
    for column, word in enumerate(WORDS)
}


@pytest.fixture(autouse=True)
def _dask_without_threads():
    with dask.config.set(scheduler="synchronous"):
        yield


def named(matrix, names, order=(0, 1, 2)):
    """Return a dict of a matrix's columns under their names, in some order."""
    return {names[column]: matrix[:, column].copy() for column in order}


def aucs(counts):
    return {label: counts[label].roc_auc() for label in counts}


def quietly(entry, columns):
    """Return an entry point's numbers, whatever it says of so few rows."""
    with warnings.catch_warnings(action="ignore"):
        return entry(columns)


def streamed(y_true, y_score, **options):
    accumulator = fastroc.ClassAccumulator(**options)
    for row in range(0, len(y_true), 2):  # No batch has every class.
        accumulator.update(y_true[row : row + 2], y_score[row : row + 2])
    return accumulator.compute()


# Columns that are named after the classes.


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("count", [fastroc.class_counts, streamed])
@pytest.mark.parametrize("labels", [None, ["mid", "high", "low"]])
def test_columns_go_by_their_names(frame, count, labels):
    counts = count(WORD, frame(named(CHANCES, WORDS)), labels=labels)
    assert list(counts) == (labels or WORDS)
    assert aucs(counts) == pytest.approx(AUC_OF_WORD)


@pytest.mark.parametrize(
    ("classes", "names"),
    [
        ([2, 0, 1], [2, 0, 1]),
        ([2, 0, 1], ["2", "0", "1"]),
        ([10.0, -1.0, 9.0], ["10.0", "-1", "9"]),
        (["10", "2", "1"], [10, 2, 1]),
    ],
)
def test_a_name_may_be_a_number_or_spell_one(classes, names):
    y = np.array(classes)[NUMBER]
    counts = fastroc.class_counts(y, pd.DataFrame(CHANCES, columns=names))
    assert aucs(counts) == pytest.approx(dict(zip(classes, AUC_OF_WORD.values(), strict=True)))


def test_names_of_bools():
    scores = pl.DataFrame({"true": [0.9, 0.2], "false": [0.1, 0.8]})
    assert repr(aucs(fastroc.class_counts([True, False], scores))) == "{True: 1.0, False: 1.0}"


def test_names_settle_which_class_is_absent():
    scores = pd.DataFrame([[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0, 0, 1]], columns=[1, 2, 3])
    counts = fastroc.class_counts([1, 2, -100], scores, ignore_label=-100)
    assert list(counts) == [1, 2, 3]
    assert counts.roc_auc(undefined="skip") == 1


@pytest.mark.parametrize("names", [None, ["z", "y", "x"], ["V1", "V2", "V3"], [3, 2, 1], [1, 1, 0]])
@pytest.mark.parametrize("labels", [None, [2, 0, 1]])
def test_other_names_leave_columns_in_their_places(names, labels):
    found = fastroc.class_counts(NUMBER, pd.DataFrame(CHANCES, columns=names), labels=labels)
    assert found == fastroc.class_counts(NUMBER, CHANCES, labels=labels)


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("labels", [None, ["mid", "high", "low"]])
def test_scores_and_weights_follow_a_frame_of_labels(frame, labels):
    tags = np.where(np.arange(TAGS.size).reshape(TAGS.shape) % 7, TAGS, -1)
    weights = np.arange(TAGS.size).reshape(TAGS.shape) % 5
    found = fastroc.class_counts(
        frame(named(tags, WORDS)),
        frame(named(TAG_SCORES, WORDS, (2, 0, 1))),
        frame(named(weights, WORDS, (1, 0, 2))),
        labels,
        ignore_label=-1,
    )
    for column, key in enumerate(WORDS if labels else range(3)):
        kept = tags[:, column] >= 0
        expected = metrics.roc_auc_score(
            tags[kept, column], TAG_SCORES[kept, column], sample_weight=weights[kept, column]
        )
        assert found[key].roc_auc() == pytest.approx(expected)


def test_an_error_names_the_column_where_the_user_has_it():
    scores = pd.DataFrame(named(CHANCES, WORDS))
    scores.loc[5, "low"] = np.inf
    with pytest.raises(ValueError, match=r"y_score holds inf at position \(5, 0\)"):
        fastroc.class_counts(WORD, scores)


def test_intervals_reports_and_dask_go_by_the_names():
    scores = pd.DataFrame(named(CHANCES, WORDS))
    expected = pytest.approx(np.mean(list(AUC_OF_WORD.values())))
    assert fastroc.bootstrap_ci(WORD, scores, n_resamples=20, seed=0).estimate == expected
    assert fastroc.bootstrap_ci(WORD, scores, baseline=scores[sorted(WORDS)], seed=0).estimate == 0

    report = fastroc.evaluate(WORD, scores, labels=sorted(WORDS))
    assert {model.name: model.roc_auc for model in report.models} == pytest.approx(AUC_OF_WORD)

    lazy = dd.from_pandas(scores.assign(y=WORD), npartitions=5)
    assert aucs(on_dask.class_counts(lazy.y, lazy[WORDS])) == pytest.approx(AUC_OF_WORD)


def test_dask_invents_no_names():
    frame = pd.DataFrame(CHANCES, columns=["a", "b", "c"]).assign(y=np.array([3, 1, 2])[NUMBER])
    lazy = dd.from_pandas(frame, npartitions=2)
    counts = on_dask.class_counts(lazy.y, lazy[["a", "b", "c"]], labels=[3, 1, 2])
    assert counts.roc_auc(average=None) == pytest.approx(list(AUC_OF_WORD.values()))


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("roc_auc_score", {"multi_class": "ovr"}),
        ("average_precision_score", {}),
        ("log_loss", {}),
        ("brier_score_loss", {}),
        ("top_k_accuracy_score", {}),
    ],
)
@pytest.mark.parametrize("prefix", ["", "p_"])
def test_drop_ins_refuse_columns_in_another_order(frame, name, options, prefix):
    ours, theirs = getattr(fastroc, name), getattr(metrics, name)
    names = [prefix + word for word in WORDS]
    with pytest.raises(
        ValueError, match=rf"by position.*'{prefix}high', '{prefix}low', '{prefix}mid'"
    ):
        ours(WORD, frame(named(CHANCES, names)), **options)

    advised = ours(WORD, frame(named(CHANCES, names, (2, 0, 1))), **options)
    assert advised == pytest.approx(theirs(WORD, CHANCES[:, [2, 0, 1]], **options))


@pytest.mark.parametrize("name", ["roc_auc_score", "f1_score"])
def test_drop_ins_compare_the_names_of_two_frames(name):
    function = getattr(fastroc, name)
    truth = pd.DataFrame(named(TAGS, WORDS))
    with pytest.raises(ValueError, match=r"y_true's columns.*'low', 'mid', 'high'"):
        function(truth, truth[sorted(WORDS)], average="macro")
    assert function(truth, truth, average="macro") == 1


# Classes that are numbered as text.


@pytest.mark.parametrize("pattern", ["{}", "{}.0", "LABEL_{}", "{} stars", "{}.5"])
def test_classes_numbered_as_text(pattern):
    names = [pattern.format(number) for number in range(12)]
    y, scores = np.array(names * 2), np.tile(0.02 + 0.76 * np.eye(12), (2, 1))
    message = "numbered as text.* comes before .*labels"

    assert fastroc.class_counts(y, scores, labels=names).roc_auc() == 1
    assert fastroc.class_counts(y, pd.DataFrame(scores, columns=names)).roc_auc() == 1

    for call in (
        fastroc.ClassAccumulator().update,
        fastroc.class_counts,
        fastroc.evaluate,
        lambda *rows: fastroc.bootstrap_ci(*rows, n_resamples=5),
    ):
        with pytest.raises(ValueError, match=message):
            call(y, scores)
    assert fastroc.log_loss(y, scores) == pytest.approx(metrics.log_loss(y, scores))


@pytest.mark.parametrize(
    "names", [list("0123456789"), ["08", "09", "10"], ["a10", "b2", "c1"], ["10", "2", "other"]]
)
def test_text_whose_order_is_not_in_doubt(names):
    assert fastroc.class_counts(names, np.eye(len(names))).roc_auc() == 1


# An index in another order.

SHUFFLED = np.random.default_rng(0).permutation(ROWS)


def with_index(column, index):
    container = pd.Series if column.ndim == 1 else pd.DataFrame
    return container(column, index=index)


@pytest.mark.parametrize("entry", TAKE_CONTAINERS, ids=str)
def test_a_reordered_index_is_refused_and_a_default_one_is_not(entry):
    plain = entry.columns(weighted="weights" not in entry.exempt)
    names = list(plain)
    if entry.name == "evaluate" and entry.kind == "multiclass":
        names.remove("score")  # Without `labels`, a frame's columns would be models.

    def under(indexes):
        indexed = {name: with_index(plain[name], index) for name, index in indexes.items()}
        return quietly(entry, plain | indexed)

    expected = quietly(entry, plain)
    np.testing.assert_equal(under(dict.fromkeys(names, SHUFFLED)), expected)
    np.testing.assert_equal(under(dict.fromkeys(names) | {"y": SHUFFLED}), expected)
    for name in names[1:]:
        with pytest.raises(ValueError, match=f"^{entry.arguments[name]} has the index of"):
            under(dict.fromkeys(names, SHUFFLED) | {name: SHUFFLED[::-1]})


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(4),
        pd.Index([7, 3, 9, 5]),
        pd.Index(list("dcab")),
        pd.date_range("2024-01-01", periods=4),
        pd.MultiIndex.from_product([["a", "b"], [1, 2]]),
    ],
)
def test_the_advice_on_an_index_works(index):
    y = pd.Series([1, 0, 1, 0], index)
    score = pd.Series([0.9, 0.2, 0.7, 0.4], index).sort_values()
    with pytest.raises(ValueError, match=r"y_score.reindex\(y_true.index\).*y_score.to_numpy\(\)"):
        fastroc.roc_auc_score(y, score)
    assert fastroc.roc_auc_score(y, score.reindex(y.index)) == 1
    assert fastroc.roc_auc_score(y, score.to_numpy()) == 0.25


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([0, 1, 2, 3]),
        pd.Index([3, 2, 1, 9]),
        pd.Index([2, 0, 3, 1], dtype="Int64"),
        pd.Index([0, None, 3, 1], dtype="Int64"),
        pd.Index(list("abcd")),
        pd.date_range("2024-01-01", periods=4),
        pd.MultiIndex.from_product([[1, 0], [1, 2]]),
    ],
)
def test_indexes_that_are_no_reordering(index):
    y = pd.Series([1, 0, 1, 0], [2, 0, 3, 1])
    assert fastroc.roc_auc_score(y, pd.Series([0.9, 0.2, 0.7, 0.4], index)) == 1


def test_indexes_among_models_keys_and_totals():
    y = np.arange(ROWS) % 2
    first = pd.Series(CHANCES[:, 0], SHUFFLED)
    second = pd.Series(CHANCES[:, 1], SHUFFLED[::-1])
    with pytest.raises(ValueError, match="b has the index of a"):
        fastroc.delong_test(y, first, second)
    with pytest.raises(ValueError, match=r"groups\['day'\] has the index of y_score"):
        fastroc.grouped_counts(y, first, {"day": second > 0.3})
    with pytest.raises(ValueError, match="negatives has the index of positives"):
        fastroc.counts_from_totals(y, first, second)
    with pytest.raises(ValueError, match="cluster has the index of y_true"):
        fastroc.bootstrap_ci(pd.Series(NUMBER), CHANCES, cluster=second, n_resamples=5)

    scores = pd.DataFrame(named(CHANCES, WORDS), index=SHUFFLED)
    for labels in (WORDS, sorted(WORDS)):
        with pytest.raises(ValueError, match="scores has the index of y_true"):
            fastroc.evaluate(pd.Series(WORD), scores, labels=labels)


# Ordered categories as scores.


def ordered_in_arrow(values, categories):
    ranks = [None if value is None else categories.index(value) for value in values]
    return pa.DictionaryArray.from_arrays(pa.array(ranks, pa.int8()), categories, ordered=True)


ORDERED = {
    "pandas": lambda values, order: pd.Series(pd.Categorical(values, order, ordered=True)),
    "pandas array": lambda values, order: pd.Categorical(values, order, ordered=True),
    "pandas frame": lambda values, order: ORDERED["pandas"](values, order).to_frame("risk"),
    "pandas on arrow": lambda values, order: pd.Series(
        pd.arrays.ArrowExtensionArray(ordered_in_arrow(values, order))
    ),
    "polars": lambda values, order: pl.Series(values, dtype=pl.Enum(order)),
    "polars frame": lambda values, order: ORDERED["polars"](values, order).to_frame("risk"),
    "arrow": ordered_in_arrow,
    "arrow chunks": lambda values, order: pa.chunked_array(
        [ordered_in_arrow(part, order) for part in (values[:1], values[1:])]
    ),
    "arrow table": lambda values, order: pa.table({"risk": ordered_in_arrow(values, order)}),
}


@pytest.mark.parametrize("container", ORDERED)
def test_words_rank_in_their_declared_order(container):
    make, y = ORDERED[container], [0, 0, 1, 1]
    counts = fastroc.threshold_counts(y, make(["low", "mid", "mid", "high"], WORDS))
    assert counts.roc_auc() == 0.875
    assert counts.thresholds.tolist() == [2, 1, 0]
    with pytest.raises(ValueError, match="missing value at row 1"):
        fastroc.threshold_counts(y, make(["low", None, "mid", "high"], WORDS))
    with pytest.raises(ValueError, match="numbers do not ascend"):
        fastroc.roc_auc_score(y, make(["3", "2", "2", "1"], ["3", "2", "1"]))
    assert fastroc.roc_auc_score(y, make(["2", "9", "9", "10"], ["2", "9", "10"])) == 0.875


def ranks_only(entry):
    return entry.kind in ("binary", "multilabel") and "monotone" not in entry.exempt


@pytest.mark.parametrize("entry", list(filter(ranks_only, TAKE_CONTAINERS)), ids=str)
def test_ordered_categories_at_every_entry_point(entry):
    columns = entry.columns()
    ranks = (columns["score"] * 3).astype(np.int64)

    def graded(categories):
        dtype = pd.CategoricalDtype(categories, ordered=True)
        return columns | {"score": with_index(np.array(categories)[ranks], None).astype(dtype)}

    expected = quietly(entry, columns | {"score": ranks})
    np.testing.assert_equal(quietly(entry, graded(WORDS)), expected)

    # Numbers keep their values, and must not contradict the declared order.
    expected = quietly(entry, columns | {"score": ranks + 5})
    np.testing.assert_equal(quietly(entry, graded([5, 6, 7])), expected)
    with pytest.raises(ValueError, match="numbers do not ascend"):
        entry(graded([3, 2, 1]))


def test_bins_and_totals_rank_in_their_order():
    bins = pd.cut(pd.Series([0.1, 0.5, 0.6, 0.9]), [0, 0.3, 0.7, 1])
    assert fastroc.evaluate([0, 0, 1, 1], bins).models[0].roc_auc == 0.875
    grades = pd.Categorical(["mid", "high", "low"], WORDS, ordered=True)
    assert fastroc.counts_from_totals(grades, [1, 1, 0], [1, 0, 1]).roc_auc() == 0.875


def test_categories_without_one_order_are_refused():
    chunks = [ordered_in_arrow(["low"], WORDS), ordered_in_arrow(["high"], WORDS[::-1])]
    for scores in (pd.Categorical(["low", "high"]), pa.chunked_array(chunks)):
        with pytest.raises(ValueError, match="must hold numbers"):
            fastroc.roc_auc_score([0, 1], scores)
    with pytest.raises(ValueError, match="must hold numbers"):
        fastroc.log_loss([0, 1], pd.Categorical(["low", "high"], ["low", "high"], ordered=True))


@pytest.mark.parametrize("has_classes", [False, True])
def test_batches_must_share_their_categories(has_classes):
    def fed(accumulator, categories):
        y, scores = [0, 1], pd.Categorical(["low", "high"], categories, ordered=True)
        if has_classes:
            y, scores = [[0, 0], [1, 1]], pd.DataFrame({"a": scores, "b": scores})
        accumulator.update(y, scores)
        return accumulator

    new = fastroc.ClassAccumulator if has_classes else fastroc.Accumulator
    accumulator = fed(fed(new(), WORDS), WORDS)
    before = accumulator.compute()
    assert before.roc_auc() == 1

    with pytest.raises(ValueError, match=r"\{'low', 'high'\}, but other rows had \{'low', 'mid'"):
        fed(accumulator, ["low", "high"])
    with pytest.raises(ValueError, match="same categories"):
        accumulator + fed(new(), ["low", "high"])
    assert accumulator.compute() == before

    accumulator.reset()
    assert fed(accumulator, ["low", "high"]).compute().roc_auc() == 1


def test_dask_ranks_only_categories_that_all_blocks_share():
    frame = pd.DataFrame({"y": [0, 0, 1, 1], "risk": ["low", "mid", "mid", "high"]})
    lazy = dd.from_pandas(frame, npartitions=2)
    known = lazy.risk.astype(pd.CategoricalDtype(WORDS, ordered=True))
    assert on_dask.roc_auc_score(lazy.y, known) == 0.875
    assert on_dask.threshold_counts(lazy.y, known).roc_auc() == 0.875

    unknown = lazy.risk.astype("category").cat.as_ordered()
    with pytest.raises(ValueError, match="must hold numbers"):
        on_dask.roc_auc_score(lazy.y, unknown)
    with pytest.raises(ValueError, match="must hold numbers"):
        on_dask.class_counts(lazy.y, lazy.assign(a=unknown, b=known)[["a", "b"]])


# Totals that are sums of weights.


def test_whole_totals_may_be_weights():
    totals = [0.9, 0.1], [30, 10], [100, 900]
    weighted = fastroc.counts_from_totals(*totals, weighted=True)
    assert weighted == fastroc.threshold_counts(
        [1, 1, 0, 0], [0.9, 0.1, 0.9, 0.1], [30.0, 10.0, 100.0, 900.0]
    )
    with pytest.raises(ValueError, match="sums of weights"):
        weighted.at(0.5).interval("precision")

    rows = fastroc.counts_from_totals([0.9, 0.1], [30.0, 10.0], [100, 900], weighted=False)
    expected = fastroc.counts_from_totals(*totals).at(0.5).interval("precision")
    assert rows.at(0.5).interval("precision") == expected


def test_rows_cannot_be_fractions():
    with pytest.raises(ValueError, match=r"negatives holds 0.5 at row 1.*weighted=True"):
        fastroc.counts_from_totals([2, 1], [1, 1], [1, 0.5], weighted=False)
    with pytest.raises(ValueError, match="weighted is 'yes'"):
        fastroc.counts_from_totals([2, 1], [1, 1], [1, 1], weighted="yes")


# A column of vectors.

VECTORS = {
    "pandas lists": pd.Series,
    "pandas arrays": lambda rows: pd.Series([np.array(row) for row in rows]),
    "pandas on arrow": lambda rows: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(rows))),
    "polars list": pl.Series,
    "polars array": lambda rows: pl.Series(rows).list.to_array(3),
    "arrow list": lambda rows: pa.array([rows[-1], *rows])[1:],
    "arrow chunks": lambda rows: pa.chunked_array([rows[:1], rows[1:]]),
    "arrow fixed size": lambda rows: pa.FixedSizeListArray.from_arrays(pa.array(rows).flatten(), 3),
}


@pytest.mark.parametrize(
    "entry", [entry for entry in TAKE_CONTAINERS if entry.columns()["score"].ndim == 2], ids=str
)
def test_a_column_of_vectors_is_a_matrix(entry):
    warnings.simplefilter("ignore", UserWarning)
    columns = entry.columns()
    expected = entry(columns)
    for container, make in VECTORS.items():
        vectors = {name: make(each.tolist()) for name, each in columns.items() if each.ndim == 2}
        np.testing.assert_equal(entry(columns | vectors), expected, err_msg=container)


def test_a_dask_column_of_vectors(tmp_path):
    pd.DataFrame({"y": NUMBER, "p": CHANCES.tolist()}).to_parquet(tmp_path / "rows.parquet")
    lazy = dd.read_parquet(tmp_path / "rows.parquet").repartition(npartitions=3)
    assert on_dask.class_counts(lazy.y, lazy.p) == fastroc.class_counts(NUMBER, CHANCES)


@pytest.mark.parametrize("frame", FRAMES)
def test_a_frame_of_one_column_of_vectors(frame):
    scores = frame({"p": CHANCES.tolist()})
    assert fastroc.class_counts(NUMBER, scores) == fastroc.class_counts(NUMBER, CHANCES)


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([1.0], "2 at row 0, and 1 at row 1"),
        ([], "2 at row 0, and 0 at row 1"),
        (None, "y_score holds .* at row 1"),
        ([0.5, None], r"y_score holds .* at position \(1, 1\)"),
    ],
)
def test_faulty_vectors(make, row, message):
    with pytest.raises(ValueError, match=message):
        fastroc.class_counts([0, 1, 1], make([[0.5, 0.5], row, [0.2, 0.8]]))


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array])
def test_vectors_of_labels_may_have_gaps(make):
    tags = make([[1, None], [0, 1], [None, 0]])
    scores = [[0.8, 0.9], [0.2, 0.7], [0.9, 0.1]]
    assert fastroc.class_counts(tags, scores, ignore_label=np.nan).roc_auc() == 1


def test_arrow_dictionary_of_string_views():
    words = pa.array(["ham", "spam"], pa.string_view())
    y, score = pa.DictionaryArray.from_arrays([0, 1, 0, 1], words), [1, 2, 3, 4]
    assert fastroc.roc_auc_score(y, score) == 0.75
    assert list(fastroc.grouped_counts([0, 0, 1, 1], score, y)) == ["ham", "spam"]

    holed = pa.DictionaryArray.from_arrays(pa.array([0, 1, None, 1]), words)
    counts = fastroc.threshold_counts(holed, score, pos_label="spam", ignore_label=np.nan)
    assert counts.roc_auc() == 1
    with pytest.raises(ValueError, match="y_true holds a missing value at row 2"):
        fastroc.roc_auc_score(holed, score)


# Messages.


@pytest.mark.parametrize("stray", [1 + 2**-52, 1.0000001, -1e-300])
def test_a_score_just_outside_0_to_1_is_shown_in_full(stray):
    y, scores = [0, 1], [0.2, stray]
    counts = fastroc.threshold_counts(y, scores)
    for call in (
        counts.brier,
        counts.log_loss,
        counts.calibration,
        lambda: fastroc.log_loss(y, scores),
        lambda: fastroc.brier_score_loss(y, scores),
    ):
        with pytest.raises(ValueError, match=repr(stray)):
            call()


def test_minus_infinity_may_mark_positives_that_were_never_found():
    with pytest.raises(ValueError, match=r"average_precision\(total_positives="):
        fastroc.average_precision_score([1, 0, 1, 1], [0.9, 0.5, -np.inf, -np.inf])
    with pytest.raises(ValueError, match="holds inf") as caught:
        fastroc.average_precision_score([1, 0], [np.inf, 0.5])
    assert "total_positives" not in str(caught.value)

    found = fastroc.threshold_counts([1, 0], [0.9, 0.5])
    assert found.average_precision(total_positives=3) == pytest.approx(1 / 3)
