"""Validation of scores for many classes: logits, axes, padding, gaps and weights."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import special
from sklearn import metrics

import fastroc
from fastroc._inputs.probabilities import softmax

from ..samples import assert_same_counts

pytestmark = pytest.mark.filterwarnings("error")


def logits(n=300, k=3, seed=0):
    """Each row has an offset of its own, which a softmax removes."""
    rng = np.random.default_rng(seed)
    y = rng.integers(0, k, n)
    return y, rng.normal(size=(n, k)) + 2 * np.eye(k)[y] + 3 * rng.normal(size=(n, 1))


def tasks(shape=(60, 3)):
    rng = np.random.default_rng(1)
    y = (rng.random(shape) < 0.4).astype(float)
    return y, rng.normal(size=shape).round(1) + y, rng.random(shape) < 0.3


@pytest.mark.parametrize("one_hot", [False, True])
def test_logits_get_an_error_whose_advice_works(one_hot):
    y, z = logits()
    truth, chances = np.eye(3)[y] if one_hot else y, special.softmax(z, axis=1)
    with pytest.raises(ValueError, match=r"from_logits=True.*from_logits=False"):
        fastroc.class_counts(truth, z)
    as_they_are = fastroc.class_counts(truth, z, from_logits=False)
    assert as_they_are.roc_auc() == pytest.approx(metrics.roc_auc_score(np.eye(3)[y], z))
    right = metrics.roc_auc_score(y, chances, multi_class="ovr")
    assert fastroc.class_counts(truth, z, from_logits=True).roc_auc() == pytest.approx(right)
    assert fastroc.class_counts(truth, chances.round(2)).roc_auc() == pytest.approx(right, abs=0.01)
    with pytest.raises(ValueError, match=r"from_logits=True\)\.roc_auc\(\)"):
        fastroc.roc_auc_score(y, z, multi_class="ovr")


def test_the_advice_for_two_columns_works():
    y, z = logits(k=2)
    for function in (
        fastroc.roc_auc_score,
        fastroc.average_precision_score,
        fastroc.threshold_counts,
    ):
        with pytest.raises(ValueError, match=r"logits y_score\[:, 1\] - y_score\[:, 0\]"):
            function(y, z)
    assert (
        fastroc.roc_auc_score(y, z[:, 1] - z[:, 0])
        == fastroc.class_counts(y, z, from_logits=True)[1].roc_auc()
    )


def test_multilabel_logits_get_no_softmax():
    y, z, _ = tasks()
    assert fastroc.class_counts(y, z).roc_auc() == pytest.approx(metrics.roc_auc_score(y, z))
    with pytest.raises(ValueError, match="from_logits=False"):
        fastroc.class_counts(y, z, from_logits=True)


@pytest.mark.parametrize("k", [2, 11, 32, 33, 300])
def test_a_rows_softmax_depends_on_that_row_alone(k):
    z = (5 * logits(500, k)[1]).astype(np.float32)
    whole, order = softmax(z), np.random.default_rng(0).permutation(k)
    np.testing.assert_allclose(whole, special.softmax(z.astype(float), axis=1), rtol=1e-14)
    for size in (1, 13):
        assert np.array_equal(
            np.concatenate([softmax(z[i : i + size]) for i in range(0, 500, size)]), whole
        )
    assert np.array_equal(softmax(np.asfortranarray(z)), whole)
    assert np.array_equal(softmax(z[:, order]), whole[:, order])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int8])
def test_confident_rows_keep_their_order(dtype):
    z = np.array([[0, 20], [0, 25], [0, 30], [-5, 30]], dtype)
    assert list(fastroc.class_counts([0, 0, 1, 1], z, from_logits=True).roc_auc(None)) == [1, 1]


def test_logits_too_far_apart_for_float64():
    y, z = [0, 1, 1], np.array([[0, 50.0], [0, 60], [0, 2000]])
    with pytest.raises(ValueError, match="log-odds"):
        fastroc.class_counts(y, z, from_logits=True)
    assert fastroc.class_counts(y, z - z[:, ::-1], from_logits=False).roc_auc() == 1
    assert (
        fastroc.class_counts([0, 1, 1], [[1e308, -1e308], *z[1:]], from_logits=True).roc_auc() == 1
    )


def test_a_logit_may_rule_a_class_out():
    assert fastroc.class_counts([0, 1], [[0, -np.inf], [1, 2]], from_logits=True).roc_auc() == 1
    for bad in ([-np.inf, -np.inf], [np.inf, 0], [np.nan, 0]):
        with pytest.raises(ValueError, match=r"position \(1, 0\)"):
            fastroc.class_counts([0, 1], [[0, 1], bad], from_logits=True)


@pytest.mark.parametrize("axis", [0, 1, 2, -1])
@pytest.mark.parametrize("for_each_class", [False, True])
def test_masks_are_their_pixels(axis, for_each_class):
    y, z = logits(120)
    y[::7], weight = 255, np.arange(360 if for_each_class else 120).reshape(120, -1) % 4
    options = {"ignore_label": 255, "from_logits": True}

    def shaped(matrix):
        return np.moveaxis(matrix.reshape(4, 5, 6, -1), -1, axis)

    masks = fastroc.class_counts(
        y.reshape(4, 5, 6), shaped(z), shaped(weight), class_axis=axis, **options
    )
    assert masks == fastroc.class_counts(y[y < 3], z[y < 3], weight[y < 3], from_logits=True)
    truth, z, gaps = tasks((120, 3))
    truth[gaps] = 255
    masks = fastroc.class_counts(
        shaped(truth), shaped(z), shaped(weight), ignore_label=255, class_axis=axis
    )
    assert masks == fastroc.class_counts(truth, z, weight, ignore_label=255)


def test_a_shape_that_leaves_doubt_is_refused():
    y, z, _ = tasks((4, 3, 8, 8))
    with pytest.raises(ValueError, match=r"class_axis=1.*class_axis=-1"):
        fastroc.class_counts(y, z)
    assert len(fastroc.class_counts(y, z, class_axis=-1)) == 8
    assert len(fastroc.class_counts(y, z, class_axis=1)) == 3
    with pytest.raises(ValueError, match="class_axis=1"):
        fastroc.class_counts(y, z, labels=list("abc"))
    with pytest.raises(ValueError, match="class_axis=1"):
        fastroc.class_counts(y[:, 0], z)
    with pytest.raises(ValueError, match="class_axis=1"):
        fastroc.class_counts(y[:, 0, 0, :3], z[:, :, 0, :3], from_logits=True)
    assert len(fastroc.class_counts(y[:, 0, 0], z[:, :, 0].swapaxes(1, 2), from_logits=True)) == 3
    assert len(fastroc.class_counts(y[:, :, 0], z[:, :, 0], labels=range(8))) == 8


@pytest.mark.parametrize("padding", [-100, 255, -1, 3, 9999])
def test_padding_that_could_be_a_class(padding):
    y, scores = [0, 1, padding], np.eye(3)
    with pytest.raises(ValueError, match=rf"column {2 * (padding > 0)}.*ignore_label={padding}"):
        fastroc.class_counts(y, scores)
    assert fastroc.class_counts(y, scores, labels=y).roc_auc() == 1
    assert fastroc.class_counts(y, scores, ignore_label=padding).roc_auc(undefined="skip") == 1
    with pytest.raises(ValueError, match="ignore_label"):
        fastroc.class_counts([0, 1, padding], np.eye(2)[[0, 1, 0]])


def test_drop_ins_take_every_label_for_a_class_as_scikit_learn_does():
    assert fastroc.roc_auc_score([-100, 0, 1], np.eye(3), multi_class="ovr") == 1
    assert fastroc.roc_auc_score([-1, 0, 1], np.eye(3), multi_class="ovr") == 1


@pytest.mark.parametrize(
    "y", [[1, 2, 3], [-1, 1], [10, 20, 30], [3, 4, 5, 6, 7], list("abc"), list(range(300))]
)
def test_ordinary_labels_get_no_warning(y):
    assert fastroc.class_counts(y, np.eye(len(y))).roc_auc() == 1


def test_an_ignored_background_class():
    assert fastroc.class_counts([0, 1, 2], np.eye(3), ignore_label=0).roc_auc(undefined="skip") == 1
    (accumulator := fastroc.ClassAccumulator(ignore_label=0)).update([0, 1, 2], np.eye(3))
    assert accumulator.compute().roc_auc(undefined="skip") == 1


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("gap", [np.nan, -1, -100])
@pytest.mark.parametrize("weights", [None, (60,), (60, 3)])
def test_each_task_counts_its_own_rows(gap, weights):
    y, z, gaps = tasks()
    gaps[5] = True
    weight = None if weights is None else np.random.default_rng(0).integers(0, 4, weights) / 2
    given = (
        weight
        if weights is None
        else np.where(gaps if weight.ndim == 2 else gaps.all(axis=1), np.nan, weight)
    )
    counts = fastroc.class_counts(
        np.where(gaps, gap, y), np.where(gaps, np.nan, z), given, ignore_label=gap
    )
    for task, kept in enumerate(~gaps.T):
        own = None if weight is None else np.broadcast_to(weight.T, (3, 60))[task, kept]
        assert_same_counts(
            counts[task], fastroc.threshold_counts(y[kept, task], z[kept, task], own)
        )


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("task", [0, 1, 2])
def test_a_task_that_was_never_measured(task):
    y, z, _ = tasks()
    y[:, task] = np.nan
    areas = fastroc.class_counts(y, z, ignore_label=np.nan).roc_auc(None, "skip")
    assert list(np.isnan(areas)) == [each == task for each in range(3)]


def test_nan_stands_for_every_missing_label():
    y, z, gaps = tasks()
    holed = np.where(gaps, np.nan, y)
    expected = fastroc.class_counts(holed, z, ignore_label=np.nan)
    nullable = pd.DataFrame(holed, columns=list("abc")).astype("Int64")
    for truth in (
        nullable,
        pl.from_pandas(nullable),
        np.ma.masked_array(y, gaps),
        np.where(gaps, None, y).tolist(),
    ):
        assert fastroc.class_counts(truth, z, ignore_label=np.nan) == expected
    names = pd.Series(["b", None, "a"])
    assert fastroc.class_counts(names, [[0, 1], [5, 5], [1, 0]], ignore_label=np.nan).roc_auc() == 1


def test_errors_name_the_callers_place():
    y, z = np.array([[255, 0], [1, 0]]), np.full((2, 3, 2), 1 / 3)
    options = {"ignore_label": 255, "class_axis": 1}
    with pytest.raises(ValueError, match=r"y_true holds 1 at position \(1, 0\)"):
        fastroc.class_counts(y, z, labels=[0, 2, 3], **options)
    with pytest.raises(ValueError, match=r"sample_weight holds -1.0 at position \(1, 1\)"):
        fastroc.class_counts(y, z, [[-5, 1], [1, -1]], **options)
    z[0, 0, 0] = z[1, 2, 0] = np.nan
    with pytest.raises(ValueError, match=r"y_score holds NaN at position \(1, 2, 0\)"):
        fastroc.class_counts(y, z, **options)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"class_axis": 2}, "no such axis"),
        ({"class_axis": 1.0}, "must be an integer"),
        ({"from_logits": "yes"}, "from_logits is 'yes'"),
        ({"y_true": [0, 1]}, "same length"),
        ({"y_true": [], "y_score": np.empty((0, 2))}, "empty"),
        ({"y_score": [0.1, 0.2, 0.3]}, "a column for each"),
        ({"y_true": [7, 7, 7], "ignore_label": 7}, "nothing to count"),
        ({"sample_weight": [1, 1]}, "same length"),
        ({"sample_weight": np.ones((3, 3))}, r"sample_weight has shape \(3, 3\)"),
        ({"sample_weight": [0, 0, 1], "y_true": [0, 1, 7], "ignore_label": 7}, "nothing to count"),
        ({"labels": [0, 1, 2]}, "labels must name one for each column"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(ValueError, match=message):
        fastroc.class_counts(**{"y_true": [0, 1, 0], "y_score": np.eye(2)[[0, 1, 0]]} | changes)


def test_batches_of_every_form_join():
    y, z = logits(40)
    gaps = np.arange(30).reshape(10, 3) % 4 == 0
    batches = [
        (y[:10], z[:10], None),
        (np.where(gaps, -1, np.eye(3)[y[10:20]]), z[10:20], None),
        (y[20:30], z[20:30], np.full(10, 2)),
        (y[30:], z[30:], 3 * gaps),
    ]
    weights = np.concatenate([np.ones((10, 3)), ~gaps, np.full((10, 3), 2), 3 * gaps])
    for size in (2, 3, 4):
        accumulator = fastroc.ClassAccumulator(ignore_label=-1, from_logits=False)
        for batch in [*batches[:size], ([-1], z[:1]), ([], [])]:
            accumulator.update(*batch)
        rows = slice(10 * size)
        counts = accumulator.compute()
        assert counts == fastroc.class_counts(y[rows], z[rows], weights[rows], from_logits=False)
        assert (counts.positives.dtype.kind == "i") == (size == 2)


@pytest.mark.parametrize("gap", [np.nan, -1, -100])
def test_unnamed_gaps_and_padding_get_advice_that_works(gap):
    y, scores = (
        np.array([[1, gap], [0, 1], [gap, 0]]),
        np.array([[0.8, 0.9], [0.2, 0.7], [0.9, 0.1]]),
    )
    with pytest.raises(ValueError, match="class_counts as ignore_label"):
        fastroc.class_counts(y, scores)
    assert fastroc.class_counts(y, scores, ignore_label=gap).roc_auc() == 1
    if gap == gap:
        with pytest.raises(ValueError, match="threshold_counts as ignore_label"):
            fastroc.threshold_counts(y[:, 0], scores[:, 0])
    assert fastroc.threshold_counts(y[:, 0], scores[:, 0], ignore_label=gap).roc_auc() == 1


def test_pandas_own_missing_value_as_ignore_label():
    y = pd.Series([1, None, 0], dtype="Int64")
    assert fastroc.class_counts(y, [[0, 1], [5, 5], [1, 0]], ignore_label=pd.NA).roc_auc() == 1


def test_one_hot_labels_in_small_batches_show_logits_together():
    rng, accumulator = np.random.default_rng(0), fastroc.ClassAccumulator()
    for _ in range(4):
        accumulator.update(np.eye(3)[rng.integers(0, 3, 16)], rng.normal(size=(16, 3)))
    restored = pickle.loads(pickle.dumps(accumulator))
    for refused in accumulator, restored, fastroc.ClassAccumulator() + restored:
        with pytest.raises(ValueError, match="from_logits=True"):
            refused.compute()

    # One row with two labels shows that the labels are separate tasks after all.
    restored.update([[1, 1, 0]], [[0.5, 2.0, -1.0]])
    assert restored.compute().positives.sum() == 66


@pytest.mark.parametrize("offset", [2**62, -(2**62)])
def test_integer_logits_that_float64_would_tie_are_refused_and_the_advice_works(offset):
    logits = np.array([[3, 1, 0], [0, 2, 1], [1, 0, 2]]) + offset
    with pytest.raises(ValueError, match="Subtract each row's greatest"):
        fastroc.class_counts([0, 1, 2], logits, from_logits=True)
    advised = (logits - logits.max(axis=1, keepdims=True)).astype(float)
    assert fastroc.class_counts([0, 1, 2], advised, from_logits=True).roc_auc() == 1
