import numpy as np
import pytest
from scipy import sparse
from sklearn import metrics

import fastroc

from ..samples import assert_same_counts, class_problem


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("n", [40, 150])
def test_each_class_is_a_binary_problem(n):
    y, scores = class_problem(1, n)
    names, scores = np.array(list("dbca")), (scores - 0.25).astype(np.float32)
    for weight in (None, np.arange(n) % 3 / 2):
        counts = fastroc.class_counts(names[y], scores, weight, labels=names, from_logits=False)
        assert list(counts) == list(names)
        for column, name in enumerate(names):
            assert_same_counts(
                counts[name], fastroc.threshold_counts(y == column, scores[:, column], weight)
            )
        for average in ("macro", "weighted", "micro", None):
            given, options = (np.eye(4)[y], scores), {"average": average, "sample_weight": weight}
            assert counts.roc_auc(average) == pytest.approx(
                metrics.roc_auc_score(*given, **options)
            )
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


def test_labels_that_may_start_at_one_are_refused():
    y, scores, accumulator = [1, 2], np.eye(3)[:2], fastroc.ClassAccumulator()
    accumulator.update(y, scores)
    for compute in (lambda: fastroc.class_counts(y, scores), accumulator.compute):
        with pytest.raises(ValueError, match="could start at 0 or at 1"):
            compute()
    assert fastroc.class_counts(y, scores, labels=[1, 2, 3]).roc_auc(undefined="skip") == 1
