"""`fastroc.metrics`, the stand-in for `sklearn.metrics`."""

import pickle
import sys

import numpy as np
import pytest
import sklearn.metrics
from sklearn import datasets, linear_model, neighbors

import fastroc
from fastroc import metrics


def test_every_name_is_ours_or_scikit_learns_own():
    names = {}
    exec("from fastroc.metrics import *", names)
    for name in [
        *sklearn.metrics.__all__,
        "plot_roc_curve",
        "plot_confusion_matrix",
        "plot_precision_recall_curve",
    ]:
        home = (
            metrics
            if name in ("get_scorer", "make_scorer")
            else fastroc
            if name in fastroc.__all__
            else sklearn.metrics
        )
        assert names[name] is getattr(home, name) or name == "cluster"
        assert name in dir(metrics)
    assert not hasattr(metrics, "roc_auc_scores")


def test_the_submodules_import_too():
    assert metrics.pairwise.rbf_kernel is sklearn.metrics.pairwise.rbf_kernel
    from fastroc.metrics.cluster import contingency_matrix
    from fastroc.metrics.pairwise import cosine_similarity

    assert contingency_matrix is sklearn.metrics.cluster.contingency_matrix
    assert cosine_similarity is sklearn.metrics.pairwise.cosine_similarity


def test_without_scikit_learn_the_error_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.metrics", None)
    with pytest.raises(
        ImportError, match=r"takes r2_score from scikit-learn.*pip install scikit-learn"
    ):
        from fastroc.metrics import r2_score  # noqa: F401
    assert "f1_score" in dir(metrics)
    assert not hasattr(metrics, "__wrapped__")


@pytest.mark.parametrize("name", sklearn.metrics.get_scorer_names())
def test_scorers_are_scikit_learns_on_our_functions(name):
    ours, theirs = metrics.get_scorer(name), sklearn.metrics.get_scorer(name)
    assert (ours._sign, ours._kwargs, ours._response_method) == (
        theirs._sign,
        theirs._kwargs,
        theirs._response_method,
    )
    assert ours._score_func is getattr(fastroc, theirs._score_func.__name__, theirs._score_func)


@pytest.mark.parametrize(
    "model", [linear_model.LogisticRegression(), neighbors.KNeighborsClassifier()]
)
def test_scorers_score(model):
    X, y = datasets.make_classification(100, flip_y=0.3, random_state=0)
    model.fit(X, y)
    for name in (
        "roc_auc",
        "average_precision",
        "neg_log_loss",
        "neg_brier_score",
        "f1",
        "jaccard_macro",
    ):
        ours, theirs = (
            pickle.loads(pickle.dumps(metrics.get_scorer(name))),
            sklearn.metrics.get_scorer(name),
        )
        weight = np.arange(100)
        assert ours(model, X, y, sample_weight=weight) == pytest.approx(
            theirs(model, X, y, sample_weight=weight)
        )
    assert metrics.get_scorer(len) is len
    with pytest.raises(ValueError, match="get_scorer_names"):
        metrics.get_scorer("auc")
