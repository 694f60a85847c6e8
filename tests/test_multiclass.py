import numpy as np
import pytest
from scipy import sparse
from sklearn import metrics

import fastroc

from . import oracle
from .samples import assert_same_counts, class_problem, problem


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("n", [40, 150])
def test_each_class_is_a_binary_problem(n):
    y, scores = class_problem(1, n)
    names, scores = np.array(list("dbca")), (scores - 0.25).astype(np.float32)
    for weight in (None, np.arange(n) % 3 / 2):
        counts = fastroc.class_counts(names[y], scores, weight, labels=names, from_logits=False)
        assert list(counts) == list(names)
        for column, name in enumerate(names):
            assert_same_counts(counts[name], fastroc.threshold_counts(y == column, scores[:, column], weight))
        for average in ("macro", "weighted", "micro", None):
            given, options = (np.eye(4)[y], scores), {"average": average, "sample_weight": weight}
            assert counts.roc_auc(average) == pytest.approx(metrics.roc_auc_score(*given, **options))
            assert counts.average_precision(average) == pytest.approx(
                metrics.average_precision_score(*given, **options)
            )


def test_labels_without_positives():
    y = np.eye(4, dtype=int)[[0, 0, 1, 1, 2, 2]]
    for labels in (y, sparse.csr_array(y), y.argmax(axis=1)):
        counts = fastroc.class_counts(labels, 0.1 + 0.6 * y)
        assert counts.average_precision(undefined="skip") == counts.roc_auc("weighted", "skip") == 1
        np.testing.assert_array_equal(counts.roc_auc(None, "skip"), [1, 1, 1, np.nan])
        with pytest.warns(fastroc.UndefinedMetricWarning, match=r"classes \{3\}"):
            assert np.isnan(counts.average_precision())
        with pytest.raises(ValueError, match=r"classes \{3\}"):
            counts.roc_auc(undefined="raise")


def test_columns_are_never_matched_to_labels_by_guessing():
    with pytest.raises(ValueError, match="name the classes with labels"):
        fastroc.class_counts(["a", "c"], np.eye(3)[:2])
    with pytest.raises(ValueError, match="holds 'z' at row 1"):
        fastroc.class_counts(["a", "z"], np.eye(2), labels=["a", "b"])


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name_of", [lambda g: g, lambda g: g * 10**15 - 7, lambda g: g.astype(str)])
def test_grouped_auc_against_the_oracle(weighted, name_of):
    y, score, weight = problem(2, 300, weighted=weighted)
    groups = name_of(np.random.default_rng(0).zipf(1.4, 300) % 40)
    mass = weight if weighted else np.ones(300)
    rows = {name: groups == name for name in np.unique(groups)}
    valid = {name: each for name, each in rows.items() if len(set(y[each & (mass > 0)])) == 2}
    areas = [float(oracle.roc_auc(y[each], score[each], mass[each])) for each in valid.values()]
    for weighting, counted in (("size", mass), ("positives", mass * y), ("uniform", None)):
        result = fastroc.grouped_roc_auc(y, score, groups, weighting, sample_weight=weight)
        sizes = None if counted is None else [counted[each].sum() for each in valid.values()]
        assert result.mean == pytest.approx(np.average(areas, weights=sizes), abs=1e-14)
    assert list(result.groups) == list(rows)
    assert list(result.values[~np.isnan(result.values)]) == pytest.approx(areas, abs=1e-14)
    assert result.n_skipped == len(rows) - len(valid) > 0


def test_grouped_auc_without_a_usable_group():
    with pytest.warns(fastroc.UndefinedMetricWarning, match="no group"):
        assert np.isnan(fastroc.grouped_roc_auc([0, 1], [0.1, 0.2], [1, 2]).mean)
    with pytest.raises(ValueError, match="groups holds NaN at row 1"):
        fastroc.grouped_roc_auc([0, 1], [0.1, 0.2], [1, np.nan])


def test_labels_that_may_start_at_one_get_a_warning():
    y, scores, accumulator = [1, 2], np.eye(3)[:2], fastroc.ClassAccumulator()
    accumulator.update(y, scores)
    for compute in (lambda: fastroc.class_counts(y, scores), accumulator.compute):
        with pytest.warns(UserWarning, match="If they start at 1"):
            compute()
    assert fastroc.class_counts(y, scores, labels=[1, 2, 3]).roc_auc(undefined="skip") == 1


def test_days_as_groups():
    days = np.array(["2024-05-02", "2024-05-01"] * 2, "M8[D]")
    result = fastroc.grouped_roc_auc([1, 1, 0, 0], [0.9, 0.1, 0.5, 0.5], days)
    assert dict(zip(result.groups, result.values, strict=True)) == {days[0]: 1, days[1]: 0}
