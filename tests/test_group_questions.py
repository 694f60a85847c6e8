"""What groups answer besides named metrics: points, functions, sums, masks and rankings."""

import itertools
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import fastroc
from fastroc._tables import merging
from fastroc.rates import RATE_NAMES

pytestmark = pytest.mark.filterwarnings("error")
RNG = np.random.default_rng(0)
KEY = RNG.zipf(1.4, 300) % 40
Y = RNG.integers(0, 2, 300)
SCORE = RNG.integers(1, 12, 300) / 12
WEIGHT = RNG.integers(0, 4, 300) * (KEY != 3) / 4
both_weightings = pytest.mark.parametrize("weight", [None, WEIGHT])


def sum_by_key(values):
    return [values[key == KEY].sum() for key in np.unique(KEY)]


@both_weightings
def test_a_point_for_each_group(weight):
    groups = fastroc.grouped_counts(Y, SCORE, KEY, sample_weight=weight)
    mass = np.ones(300) if weight is None else weight
    own = np.linspace(0, 1, len(groups))
    own_of_row = own[np.unique(KEY, return_inverse=True)[1]]
    for threshold, of_row in [(0.5, 0.5), (np.inf, np.inf), (-1, -1), (own, own_of_row)]:
        point = groups.at(threshold)
        is_flagged = of_row <= SCORE
        assert point.tp.tolist() == sum_by_key(mass * Y * is_flagged)
        assert point.tn.tolist() == sum_by_key(mass * (1 - Y) * ~is_flagged)
        assert point.flagged.tolist() == sum_by_key(mass * is_flagged)

    point = groups.at(0.5)
    for name in RATE_NAMES:
        expected = groups.metric(lambda counts, name=name: getattr(counts.at(0.5), name))
        np.testing.assert_allclose(getattr(point, name), expected, rtol=1e-14)
    assert pickle.loads(pickle.dumps(point)) == point
    assert repr(point) == f"<OperatingPoint: {len(groups)} groups>"


def test_a_point_of_groups_has_intervals_and_compares_as_numpy_does():
    groups = fastroc.grouped_counts(Y, np.float32(SCORE), np.arange(300) % 2)
    interval = groups.at(7 / 12).interval("recall")
    assert interval.low.tolist() == [
        groups[key].at(7 / 12).interval("recall").low for key in groups
    ]
    assert groups.at(7 / 12).flagged.sum() == (np.float32(SCORE) >= 7 / 12).sum()
    with pytest.raises(ValueError, match="there are 2 groups"):
        groups.at([0.1, 0.2, 0.3])


def test_any_function_of_each_group():
    groups = fastroc.grouped_counts(Y, SCORE, KEY)
    assert groups.metric(lambda counts: counts.positives).tolist() == sum_by_key(Y)
    assert np.isnan(groups.metric(lambda counts: None)).all()
    assert groups.mean(lambda counts: counts.roc_auc()) == groups.mean("roc_auc")
    with pytest.raises(ValueError, match="a single number") as caught:
        groups.metric(lambda counts: counts.tp)
    assert caught.value.__notes__ == ["The metric raised this for the group 0."]


def test_a_function_warns_once_for_all_groups():
    groups = fastroc.grouped_counts([1, 0, 1, 0, 1], [2, 1, 2, 1, 1], ["a", "a", "b", "b", "c"])
    with pytest.warns(UserWarning, match="2 of the 3 groups. For 'a': .* finer") as caught:
        groups.metric(lambda counts: counts.recall_at(fpr=0.01))
    assert len(caught) == 1


KEY_KINDS = {
    "integers": lambda key: key,
    "text": lambda key: key.astype(str),
    "dates": lambda key: key.astype("datetime64[D]"),
    "categories": lambda key: pd.Series(key.astype(str), dtype="category", name="user"),
    "two columns": lambda key: {"odd": key % 2 == 1, "user": key.astype(str)},
}


@both_weightings
@pytest.mark.parametrize("keys_of", KEY_KINDS.values(), ids=KEY_KINDS)
def test_batches_add_up_to_the_whole(keys_of, weight):
    def counted(rows):
        weights = None if weight is None else weight[rows]
        return fastroc.grouped_counts(
            Y[rows], SCORE[rows], keys_of(KEY[rows]), sample_weight=weights
        )

    whole = counted(slice(None))
    parts = [counted(rows) for rows in np.split(np.arange(300), [7, 100])]
    assert sum(parts) == whole
    assert parts[2] + (parts[0] + parts[1]) == whole
    assert counted(KEY > 5) + counted(KEY <= 5) == whole
    assert (whole + whole).sizes.tolist() == (2 * whole.sizes).tolist()


def test_sums_keep_keys_and_scores_of_different_dtypes_apart():
    first = fastroc.grouped_counts([1, 0], np.float32([0.1, 0.1]), [2**62, 2**62 + 1])
    second = fastroc.grouped_counts(
        [0, 1], [0.1, 0.5], np.uint64([2**62, 2**63]), sample_weight=[0.5, 2]
    )
    total = first + second
    assert list(total) == [2**62, 2**62 + 1, 2**63]
    assert total.sizes.tolist() == [1.5, 1, 2]
    assert total[2**62].roc_auc() == 1


@pytest.mark.parametrize(
    ("keys", "options", "message"),
    [
        (["1", "2"], {}, "cannot be sorted"),
        (np.array([1, 2], "datetime64[ns]"), {}, "Give both one dtype"),
        ({"user": [1, 2]}, {}, "key columns"),
        ([1, 2], {"pos_label": 0}, "pos_label"),
    ],
)
def test_unlike_groups_do_not_add(keys, options, message):
    groups = fastroc.grouped_counts([1, 0], [2, 1], [1, 2])
    with pytest.raises(ValueError, match=message):
        groups + fastroc.grouped_counts([1, 0], [2, 1], keys, **options)


@both_weightings
def test_masks_take_a_key_for_each_image_or_each_pixel(weight):
    labels = np.where((SCORE > 0.8) | (np.arange(300) < 60), 255, Y)
    scores = np.where(labels == 255, np.nan, SCORE)
    names = np.array(["unlabelled", "b", "a", "b", "c"])
    kept = labels != 255
    shape = (5, 6, 10)
    cases = [
        (names.tolist(), names.repeat(60)[kept]),
        (pd.Categorical(names), names.repeat(60)[kept]),
        (KEY.reshape(shape), KEY[kept]),
        (KEY, KEY[kept]),
        (
            {"image": names, "region": KEY.reshape(shape)},
            {"image": names.repeat(60)[kept], "region": KEY[kept]},
        ),
    ]
    for keys, flat_keys in cases:
        found = fastroc.grouped_counts(
            labels.reshape(shape),
            scores.reshape(shape),
            keys,
            sample_weight=None if weight is None else weight.reshape(shape),
            ignore_label=255,
        )
        kept_weight = None if weight is None else weight[kept]
        assert found == fastroc.grouped_counts(
            Y[kept], SCORE[kept], flat_keys, sample_weight=kept_weight
        )


@pytest.mark.parametrize("key_shape", [(6,), (5, 6), (5, 10, 6)])
def test_keys_that_do_not_fit_the_masks_are_refused(key_shape):
    with pytest.raises(ValueError, match="a key for each of the 5 masks"):
        fastroc.grouped_counts(Y.reshape(5, 6, 10), SCORE.reshape(5, 6, 10), np.zeros(key_shape))


def over_tie_orders(y, score, measure):
    """The mean of a measure of the ranked labels, over every order that the scores allow."""
    if not y.any():
        return np.nan
    orders = map(list, itertools.permutations(range(len(y))))
    return np.mean([measure(y[order]) for order in orders if (np.diff(score[order]) <= 0).all()])


@pytest.mark.parametrize("k", [1, 2, 4, 10**30])
def test_rankings_are_the_mean_over_every_way_to_break_ties(k):
    rng = np.random.default_rng(1)
    y = rng.random((30, 5)) < 0.3
    score = rng.integers(0, 3, (30, 5))
    users = fastroc.grouped_counts(y.ravel(), score.ravel(), np.arange(150) // 5)

    def dcg(labels):
        return sum(1 / math.log2(rank + 2) for rank in np.flatnonzero(labels[:k]))

    for found, measure in [
        (users.ndcg_at_k(k), lambda labels: dcg(labels) / dcg(np.sort(labels)[::-1])),
        (users.reciprocal_rank(), lambda labels: 1 / (labels.argmax() + 1)),
        (users.reciprocal_rank(k), lambda labels: labels[:k].any() / (labels.argmax() + 1)),
        (users.hit_rate_at_k(k), lambda labels: labels[:k].any()),
    ]:
        expected = [over_tie_orders(*user, measure) for user in zip(y, score, strict=True)]
        assert found == pytest.approx(expected, nan_ok=True)


def test_ndcg_is_that_of_scikit_learn():
    y = Y.reshape(10, 30)
    score = SCORE.reshape(10, 30)
    users = fastroc.grouped_counts(Y, SCORE, np.arange(300) // 30)
    assert users.ndcg_at_k(7).mean() == pytest.approx(metrics.ndcg_score(y, score, k=7))


def rankings_of(groups):
    return np.array([groups.ndcg_at_k(3), groups.reciprocal_rank(), groups.hit_rate_at_k(3)])


def test_a_row_takes_as_many_places_as_it_weighs():
    repeats = np.random.default_rng(2).integers(1, 4, 300)
    repeated = fastroc.grouped_counts(Y.repeat(repeats), SCORE.repeat(repeats), KEY.repeat(repeats))
    weighted = fastroc.grouped_counts(Y, SCORE, KEY, sample_weight=repeats)
    np.testing.assert_allclose(rankings_of(weighted), rankings_of(repeated))


def test_a_constant_model_scores_as_chance_does():
    n = 100_000
    user = fastroc.grouped_counts(np.arange(n) == 0, np.zeros(n), np.zeros(n))
    assert user.reciprocal_rank() == pytest.approx((1 / np.arange(1, n + 1)).mean())
    assert user.hit_rate_at_k(10) == pytest.approx(10 / n)
    assert user.ndcg_at_k(1) == pytest.approx(1 / n)


def test_rankings_of_no_positives_and_of_endless_ties():
    assert np.isnan(rankings_of(fastroc.grouped_counts([0, 0], [2, 1], [1, 2]))).all()
    endless = fastroc.grouped_counts([0, 1], [1, 1], [7, 7], sample_weight=[1e12, 1])
    assert endless.hit_rate_at_k(10) == pytest.approx(1e-11, rel=1e-3, abs=0)
    with pytest.raises(ValueError, match="too long to average"):
        endless.reciprocal_rank()
    for method in (endless.ndcg_at_k, endless.hit_rate_at_k, endless.reciprocal_rank):
        with pytest.raises(ValueError, match="k is 0"):
            method(0)


@pytest.mark.parametrize("keys_of", [lambda rows: rows % 7, lambda rows: (rows // 9).astype(str)])
def test_a_long_sum_merges_each_row_only_a_few_times(monkeypatch, keys_of):
    rng = np.random.default_rng(0)
    y, score, keys = rng.integers(0, 2, 2560), rng.random(2560), keys_of(np.arange(2560))
    batches = zip(*(np.split(column, 128) for column in (y, score, keys)), strict=True)
    counts = [fastroc.grouped_counts(*batch) for batch in batches]
    merged_rows, add = [], merging.add

    def counted_add(first, second):
        merged_rows.append(len(first.tp) + len(second.tp))
        return add(first, second)

    monkeypatch.setattr(merging, "add", counted_add)
    halves = sum(counts[:50]), sum(counts[50:])
    assert halves[0] + halves[1] == fastroc.grouped_counts(y, score, keys)
    assert halves[0] == fastroc.grouped_counts(y[:1000], score[:1000], keys[:1000])
    assert sum(merged_rows) < 12 * len(y)


def test_keys_that_do_not_compare_are_refused_at_the_plus_however_few_they_are():
    many = fastroc.grouped_counts([0, 1] * 50, range(100), ["a"] * 100)
    with pytest.raises((TypeError, ValueError), match="groups"):
        many + fastroc.grouped_counts([1], [0], [7])
