"""Columns that are named after the classes, and classes that are numbered as text."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics

import fastroc
from fastroc.integrations import dask as on_dask

from ..entry_points import columns_of
from .frames import CHANCES, FRAMES, NUMBER, WORD, WORDS, named

pytestmark = [
    pytest.mark.filterwarnings("error", "ignore:.*too narrow"),
    pytest.mark.usefixtures("dask_without_threads"),
]
TAGS = columns_of("multilabel")["y"]
TAG_SCORES = columns_of("multilabel")["score"]
AUC_OF_WORD = {
    word: metrics.roc_auc_score(word == WORD, CHANCES[:, column])
    for column, word in enumerate(WORDS)
}


def aucs(counts):
    return {label: counts[label].roc_auc() for label in counts}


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
