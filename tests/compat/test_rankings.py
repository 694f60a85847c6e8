"""The drop-ins for rankings, the rankings of groups, and the advice that their errors give."""

import collections
import itertools
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import metrics

import fastroc

pytestmark = pytest.mark.filterwarnings("error")
GRADED = ["dcg_score", "ndcg_score"]
BINARY = ["label_ranking_average_precision_score", "label_ranking_loss", "coverage_error"]
each_drop_in = pytest.mark.parametrize("name", GRADED + BINARY)


def close(expected):
    return pytest.approx(expected, rel=1e-12, abs=1e-12, nan_ok=True)


def drawn(name, shape, share=0.4, levels=1000, seed=0):
    rng = np.random.default_rng(seed)
    grades = rng.integers(1, 4 if name in GRADED else 2, shape)
    return grades * (rng.random(shape) < share), rng.integers(-levels, levels, shape) / 4


def gain_in_order(grades, k):
    return sum(grade / math.log2(rank + 2) for rank, grade in enumerate(grades[:k]))


def by_definition(name, y, score, k=None):
    """One row's value, from every pair of its items or every order that its scores allow."""
    if name in GRADED:
        orders = map(list, itertools.permutations(range(len(y))))
        allowed = [order for order in orders if (np.diff(score[order]) <= 0).all()]
        gain = np.mean([gain_in_order(y[order], k) for order in allowed])
        best = gain_in_order(sorted(y, reverse=True), k)
        return gain if name == "dcg_score" or not best else gain / best

    true = score[y == 1]
    if name == "coverage_error":
        return max([(score >= each).sum() for each in true], default=0)
    if name == "label_ranking_loss":
        return np.mean([other >= each for each in true for other in score[y == 0]] or [0])
    return np.mean([(true >= each).sum() / (score >= each).sum() for each in true] or [1])


@each_drop_in
def test_drop_ins_follow_their_definitions(name):
    y, score = drawn(name, (30, 5), levels=2)
    y[0] = 0
    y[1] = 1
    weight = np.random.default_rng(1).random(30)
    for options in [{}, {"k": 1}, {"k": 3}, {"k": 10**30}] if name in GRADED else [{}]:
        values = [by_definition(name, *row, **options) for row in zip(y, score, strict=True)]
        found = getattr(fastroc, name)(y, score, sample_weight=weight, **options)
        assert found == close(np.average(values, weights=weight))
        assert type(found) is float


@each_drop_in
@pytest.mark.parametrize("is_miniature", [False, True])
def test_drop_ins_match_scikit_learn(name, is_miniature, request):
    if is_miniature:
        request.getfixturevalue("miniature")
    # The widths lie on both sides of the kernels' vectors and runs.
    cases = itertools.product([2, 7, 8, 9, 255, 256, 257, 700], [0, 0.02, 0.5, 1], [2, 10**6])
    for seed, (width, share, levels) in enumerate(cases):
        y, score = drawn(name, (5, width), share, levels, seed)
        y[2] = 0
        score = score.astype([np.float32, np.float64][seed % 3 % 2])
        tops = [{"k": 3}, {"k": 40, "ignore_ties": True}] if name in GRADED else []
        for options in [{}, *tops]:
            expected = getattr(metrics, name)(y, score, **options)
            assert getattr(fastroc, name)(y, score, **options) == close(expected), (seed, options)


@each_drop_in
def test_no_result_depends_on_the_way_that_places_are_found(name, request):
    y, score = drawn(name, (40, 30), levels=9)
    counted = getattr(fastroc, name)(y, score)
    request.getfixturevalue("miniature")
    assert getattr(fastroc, name)(y, score) == pytest.approx(counted, rel=1e-15)


@each_drop_in
def test_scores_of_any_dtype_keep_their_order(name):
    y, score = drawn(name, (20, 9), levels=6)
    ranks = (4 * score + 6).astype(np.int64)
    function = getattr(fastroc, name)
    for same_order in [
        ranks + 2**62,
        ranks.astype(np.uint64) + 2**63,
        ranks.astype(np.int8),
        ranks.astype(np.float16),
        ranks.astype(">f8"),
        1 + ranks * np.finfo(np.longdouble).eps,
        np.asfortranarray(score),
    ]:
        assert function(y, same_order) == function(y, score)
    assert function(y, ranks > 5) == function(y, 1.0 * (ranks > 5))


@each_drop_in
@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_labels_may_be_sparse(name, container):
    y, score = drawn(name, (20, 9))
    assert getattr(fastroc, name)(container(y), score) == getattr(fastroc, name)(y, score)


def test_gains_may_be_fractions_or_for_dcg_negative():
    y, score = np.random.default_rng(0).normal(size=(2, 20, 9))
    for base in 2, math.e, 10:
        expected = metrics.dcg_score(y, score, log_base=base)
        assert fastroc.dcg_score(y, score, log_base=base) == close(expected)
    assert fastroc.ndcg_score(abs(y), score) == close(metrics.ndcg_score(abs(y), score))


@pytest.mark.parametrize("name", GRADED)
def test_ignoring_ties_takes_one_order(name):
    function = getattr(fastroc, name)
    assert function([[1, 0]], [[5, 5]], k=1) == 0.5
    assert function([[1, 0]], [[5, 5]], k=1, ignore_ties=True) in (0, 1)


@pytest.mark.parametrize(
    ("name", "y", "options", "message"),
    [
        ("ndcg_score", [[1, -1]], {}, r"-1 at position \(0, 1\).* 0 or more"),
        ("ndcg_score", [[1, 0]], {"k": 0}, "k is 0"),
        ("ndcg_score", [[1, 0]], {"ignore_ties": "no"}, "ignore_ties"),
        ("ndcg_score", [1, 0], {}, r"reshape both arguments to \(1, -1\)"),
        ("dcg_score", [[1], [0]], {}, r"reshape both arguments to \(1, -1\)"),
        ("dcg_score", [["a", "b"]], {}, "must hold numbers"),
        ("dcg_score", [[1, 0]], {"log_base": 1}, "log_base is 1"),
        ("dcg_score", [[1, 0, 0]], {}, "They must match"),
        ("coverage_error", [[1, -1]], {}, "Pass y_true == 1"),
        ("label_ranking_loss", [[2, 1]], {}, "grades of relevance"),
    ],
)
def test_what_drop_ins_refuse(name, y, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(fastroc, name)(y, [[0.5, 0.1]], **options)


@each_drop_in
def test_drop_ins_refuse_columns_in_another_order(name):
    y, score = (pd.DataFrame(each, columns=list("abc")) for each in drawn(name, (9, 3)))
    assert getattr(fastroc, name)(y, score) == getattr(fastroc, name)(y.values, score.values)
    with pytest.raises(ValueError, match="Put them in the order"):
        getattr(fastroc, name)(y, score[list("cab")])


def queries(**options):
    return fastroc.grouped_counts([1, 0, 1, 0, 1, 0], [6, 5, 4, 3, 2, 1], list("aaabbc"), **options)


def test_the_mean_of_a_ranking_counts_each_query_once():
    groups = queries()
    assert groups.mean("average_precision") == close((5 / 6 + 1 / 2) / 2)
    assert groups.mean("average_precision", "size") == close((3 * 5 / 6 + 2 / 2) / 5)
    assert groups.mean(groups.reciprocal_rank()) == 0.75
    assert groups.mean({"c": 0, "b": 0, "a": 3}) == 1
    assert groups.mean() == groups.mean("roc_auc", "size") != groups.mean("roc_auc", "uniform")


def test_positives_with_no_row_count_as_if_ranked_below_every_depth():
    y, score = drawn("coverage_error", (40, 6), share=0.2, levels=3)
    n_missed = np.random.default_rng(1).integers(0, 4, 40)
    totals = y.sum(axis=1) + n_missed
    retrieved = fastroc.grouped_counts(y, score, np.arange(40))

    # The missed positives follow a run of negatives that fills the depth.
    more_y = np.c_[y, np.zeros((40, 10)), np.arange(3) < n_missed[:, np.newaxis]]
    more_score = np.c_[score, np.full((40, 10), -8), np.full((40, 3), -9)]
    whole = fastroc.grouped_counts(more_y, more_score, np.arange(40))
    for k in 1, 4, 12:
        assert retrieved.recall_at_k(k, total_positives=totals) == close(whole.recall_at_k(k))
        assert retrieved.ndcg_at_k(k, total_positives=totals) == close(whole.ndcg_at_k(k))

    sums = [
        row.sum() * by_definition(BINARY[0], row, each) for row, each in zip(y, score, strict=True)
    ]
    expected = [each / total if total else np.nan for each, total in zip(sums, totals, strict=True)]
    assert retrieved.average_precision(total_positives=totals) == close(expected)
    assert retrieved.average_precision() == close(retrieved.metric("average_precision"))


def test_totals_go_by_key():
    by_key = {"z": 9, "c": 0, "b": 2, "a": 4}
    for totals in [4, 2, 0], by_key, pd.Series(by_key), collections.Counter("aabbaa"):
        assert queries().recall_at_k(3, total_positives=totals) == close([0.5, 0.5, np.nan])


@pytest.mark.parametrize(
    ("totals", "message"),
    [
        ([1, 2, 0], "is 1 for the group 'a', which already holds 2"),
        ([2, 1, -1], "is -1 for the group 'c'"),
        ([2, 1.5, 0], "holds 1.5 at row 1"),
        ([2, np.nan, 0], "holds NaN"),
        ([2, 1], "2 values"),
        (5, "a single int"),
        (collections.defaultdict(int, a=2, b=1), "no value for 'c'"),
    ],
)
def test_totals_that_cannot_be_right(totals, message):
    with pytest.raises(ValueError, match=f"total_positives.*{message}"):
        queries().average_precision(total_positives=totals)


def test_totals_for_more_numbered_queries_than_were_run():
    groups = fastroc.grouped_counts([1, 1], [2, 1], [0, 2])
    totals = pd.Series([2, 9, 4])
    with pytest.raises(ValueError, match=r"pass total_positives.to_dict\(\)"):
        groups.recall_at_k(1, total_positives=totals)
    assert groups.recall_at_k(1, total_positives=totals.to_dict()).tolist() == [0.5, 0.25]


def test_fractional_weights_suit_only_average_precision():
    groups = queries(sample_weight=[0.5, 0.5, 0.5, 0.5, 0.5, 0.5])
    for name in "precision_at_k", "recall_at_k", "ndcg_at_k", "hit_rate_at_k", "reciprocal_rank":
        with pytest.raises(ValueError, match="sample_weight holds fractions"):
            getattr(groups, name)(2)
    assert groups.average_precision([2, 1, 0.5]) == close(queries().average_precision([4, 2, 1]))

    values = queries().reciprocal_rank()
    assert np.ma.average(np.ma.masked_invalid(values), weights=[0.1, 0.3, 0.6]) == close(0.625)


def test_a_matrix_takes_a_key_for_each_row():
    y, score = drawn("coverage_error", (6, 6))
    users = np.array(list("fedcba"))
    flat = fastroc.grouped_counts(y.ravel(), score.ravel(), users.repeat(6))
    assert fastroc.grouped_counts(y, score, users) == flat
    assert fastroc.grouped_roc_auc(y, score, users).mean == close(flat.mean())
    with pytest.raises(ValueError, match="a key for each of the 6 rows"):
        fastroc.grouped_counts(y, score, users[:5])


def test_the_items_of_frames_are_matched_by_name():
    y, score = (pd.DataFrame(each, columns=[30, 10, 20]) for each in drawn(BINARY[0], (9, 3)))
    weight = score.abs() * 4
    expected = fastroc.grouped_counts(y, score, y.index, sample_weight=weight)
    moved = score[[10, 20, 30]].copy()
    found = fastroc.grouped_counts(y, moved, y.index, sample_weight=weight[[20, 30, 10]])
    assert found == expected
    moved.iloc[4, 0] = np.inf
    with pytest.raises(ValueError, match=r"inf at position \(4, 0\)"):
        fastroc.grouped_counts(y, moved, y.index)


@pytest.mark.parametrize("grades", [[2, 0, 1, 3], [1, 0, 0.5, 1]])
def test_every_reader_of_binary_labels_has_advice_for_grades(grades):
    score = [4, 3, 2, 1]
    for call in [
        lambda: fastroc.grouped_counts(grades, score, [0] * 4),
        lambda: fastroc.threshold_counts(grades, score),
        lambda: fastroc.average_precision_score(grades, score),
        lambda: fastroc.class_counts([grades], [score]),
        lambda: fastroc.coverage_error(sparse.csr_array([grades]), [score]),
    ]:
        with pytest.raises(ValueError, match=r"use ndcg_score, or .* y_true >= lowest_relevant"):
            call()


def test_the_advice_on_masked_scores_leaves_them_out():
    y = np.array([[True, False, True, False]])
    scores = np.array([[-np.inf, 0.6, 0.4, 0.1]])
    with pytest.raises(ValueError, match=r"np.where\(np.isneginf.* ignore_label=np.nan"):
        fastroc.grouped_counts(y, scores, [7])
    labels = np.where(np.isneginf(scores), np.nan, y)
    users = fastroc.grouped_counts(labels, scores, [7], ignore_label=np.nan)
    assert users == fastroc.grouped_counts(y[:, 1:], scores[:, 1:], [7])

    with pytest.raises(ValueError, match="set y_true to 0 there, and then clip"):
        fastroc.ndcg_score(y, scores)
    found = fastroc.ndcg_score(y * np.isfinite(scores), np.clip(scores, -1e300, 1e300))
    assert found == close(users.ndcg_at_k(4)[0])


@pytest.mark.parametrize("container", [list, pd.Series, pl.Series])
def test_the_advice_on_uneven_rows_keeps_them_apart(container):
    y = container([[0, 1], [0, 0, 1]])
    rows = container([[0.9, 0.8], [0.1, 0.2, 0.3]])
    for function in fastroc.ndcg_score, fastroc.class_counts, fastroc.top_k_accuracy_score:
        with pytest.raises(ValueError, match=r"np.concatenate\(rows\) to grouped_counts"):
            function([1, 2], rows)
    keys = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    groups = fastroc.grouped_counts(np.concatenate(y), np.concatenate(rows), keys)
    assert groups.reciprocal_rank().tolist() == [0.5, 1]
    padded = fastroc.ndcg_score([[0, 1, 0], [0, 0, 1]], [[0.9, 0.8, -1], [0.1, 0.2, 0.3]])
    assert padded == close(groups.mean(groups.ndcg_at_k(3)))
