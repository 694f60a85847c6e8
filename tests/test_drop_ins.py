"""The drop-ins against scikit-learn: signatures, values, shapes, dtypes, and whether they warn."""

import inspect
import itertools
import warnings

import numpy as np
import pytest
from scipy import sparse
from sklearn import datasets, linear_model, metrics, model_selection

import fastroc

from .samples import assert_same_result, class_problem, problem

DROP_INS = [name for name in fastroc.__all__ if hasattr(metrics, name)]
CURVES = ["roc_curve", "precision_recall_curve", "det_curve"]


def check(name, *args, **options):
    results = []
    for library in (fastroc, metrics):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            result = getattr(library, name)(*args, **options)
        results.append((result, any(issubclass(each.category, UserWarning) for each in caught)))
    assert_same_result(results[0][0], results[1][0])
    assert results[0][1] == results[1][1]


def test_signatures():
    assert len(DROP_INS) == 17
    for name in DROP_INS:
        ours, theirs = (inspect.signature(getattr(each, name)).parameters.values() for each in (fastroc, metrics))
        assert [(p.name, p.kind, p.default) for p in ours] == [(p.name, p.kind, p.default) for p in theirs]


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_binary(weighted, dtype):
    for seed in range(8):
        y, score, weight = problem(seed, weighted=weighted)
        score = (score * 4).astype(dtype)
        for name, drop in itertools.product(CURVES, (False, True)):
            check(name, y, score, sample_weight=weight, drop_intermediate=drop, pos_label=seed % 2)
        check("confusion_matrix_at_thresholds", 2 * y - 1, score, sample_weight=weight)
        check("average_precision_score", y + 1, score, sample_weight=weight)
        for max_fpr in (None, 0.01, 0.25, 0.5, 1):
            check("roc_auc_score", y + 1, score, sample_weight=weight, max_fpr=max_fpr)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_narrow_scores_do_not_narrow_the_counts(dtype):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200_000)  # Each class outnumbers float16's largest value.
    score = (rng.normal(size=len(y)) + y).astype(dtype)
    for name in (*CURVES, "confusion_matrix_at_thresholds"):
        ours, theirs = getattr(fastroc, name)(y, score), getattr(metrics, name)(y, score.astype(float))
        assert_same_result(ours[:-1], theirs[:-1])
    for name in ("roc_auc_score", "average_precision_score"):
        assert_same_result(getattr(fastroc, name)(y, score), getattr(metrics, name)(y, score.astype(float)))


@pytest.mark.parametrize("label", [0, 1])
def test_one_class(label):
    for name in ("roc_curve", "precision_recall_curve", "roc_auc_score", "average_precision_score"):
        check(name, [label] * 3, [0.1, 0.5, 0.5])


def test_auc():
    check("auc", [0, 0.2, 0.2, 1], [0, 1, 3, 2])
    check("auc", [3, 2, 0], [1, 2, 2])
    assert fastroc.auc(np.uint8([3, 2, 0]), np.uint8([200, 200, 200])) == 600
    with pytest.raises(ValueError, match="rises and falls"):
        fastroc.auc([0, 2, 1], [1, 1, 1])


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("average", ["macro", "weighted", "micro", "samples", None])
@pytest.mark.parametrize("n", [40, 150])
def test_many_columns(average, n):
    y, probabilities = class_problem(0, n)
    indicators = np.random.default_rng(0).random(probabilities.shape) < probabilities + 0.1
    for weight in (None, np.arange(n) % 4 / 2):
        options = {"average": average, "sample_weight": weight}
        for labels in (y, indicators, indicators * [1, 1, 0, 1]):
            check("average_precision_score", labels, probabilities, **options)
        for labels, max_fpr in ((indicators, None), (indicators, 0.3), (indicators * [1, 1, 0, 1], None)):
            check("roc_auc_score", labels, np.asfortranarray(probabilities - 0.3), max_fpr=max_fpr, **options)
        if average != "samples":
            check("roc_auc_score", np.array(list("abcd"))[y], probabilities, multi_class="ovr", **options)
    if average in ("macro", "weighted"):
        check("roc_auc_score", y * 10, probabilities, multi_class="ovo", average=average)
        for scheme in ("ovo", "ovr"):
            check("roc_auc_score", y.clip(1), probabilities, multi_class=scheme, average=average, labels=range(4))


def test_softmax_in_half_precision_is_accepted_and_logits_are_not():
    y, probabilities = class_problem(0)
    exact = fastroc.roc_auc_score(y, probabilities, multi_class="ovr")
    truncated = (probabilities.astype(np.float32).view(np.uint32) & 0xFFFF0000).view(np.float32)
    for half in (probabilities.astype(np.float16), truncated):
        assert fastroc.roc_auc_score(y, half, multi_class="ovr") == pytest.approx(exact, abs=0.01)
    with pytest.raises(ValueError, match="add up to 1"):
        fastroc.roc_auc_score(y, probabilities * 1.001, multi_class="ovr")


ALPHABETS = {
    "bool": np.array([False, True]),
    "small": np.array([-3, 0, 1, 5], np.int8),
    "floats": np.array([0.0, 1.0, 2.0]),
    "sparse integers": np.array([-(2**62), 7, 2**62]),
    "many": np.arange(400) * 2,
    "strings": np.array(["cat", "dog", "eel"]),
}


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_hard_labels(alphabet):
    rng, classes = np.random.default_rng(0), ALPHABETS[alphabet]
    n = 30 + 3 * len(classes)
    y = rng.choice(classes, n)
    predicted = np.where(rng.random(n) < 0.5, y, rng.choice(classes[1:], n))
    for weight in (None, rng.integers(0, 4, n), rng.integers(1, 64, n) / 16):
        for name in ("accuracy_score", "balanced_accuracy_score", "matthews_corrcoef"):
            check(name, y, predicted, sample_weight=weight)
        check("accuracy_score", y, predicted, sample_weight=weight, normalize=False)
        check("balanced_accuracy_score", y, predicted, sample_weight=weight, adjusted=True)
        for labels in (None, classes[:0:-1]):
            options = {"sample_weight": weight, "labels": labels}
            check("multilabel_confusion_matrix", y, predicted, **options)
            for normalize in (None, "true", "pred", "all"):
                check("confusion_matrix", y, predicted, normalize=normalize, **options)
            for average, zero in zip((None, "macro", "micro", "weighted"), itertools.cycle(("warn", np.nan, 1))):
                check("precision_recall_fscore_support", y, predicted, average=average, zero_division=zero, **options)


@pytest.mark.parametrize("zero_division", ["warn", 0, 1, np.nan])
def test_every_binary_case_of_two_rows(zero_division):
    for y, predicted in itertools.product(itertools.product([0, 1], repeat=2), repeat=2):
        for name in ("precision_score", "recall_score", "f1_score"):
            check(name, y, predicted, zero_division=zero_division)
        for beta in (0, 0.5, np.inf):
            assert_same_result(
                *(each.fbeta_score(y, predicted, beta=beta, zero_division=1) for each in (fastroc, metrics))
            )


@pytest.mark.parametrize(
    "forms", [(np.array, np.array), (sparse.csr_array, sparse.coo_matrix), (np.array, sparse.csc_array)]
)
def test_multilabel_predictions(forms):
    rng = np.random.default_rng(0)
    y, predicted = (form((rng.random((40, 5)) < 0.3).astype(int)) for form in forms)
    for weight in (None, rng.random(40)):
        check("accuracy_score", y, predicted, sample_weight=weight)
        for labels in (None, [3, 0]):
            options = {"sample_weight": weight, "labels": labels}
            for samplewise in (False, True):
                check("multilabel_confusion_matrix", y, predicted, samplewise=samplewise, **options)
            for average in (None, "macro", "micro", "weighted", "samples"):
                check("precision_recall_fscore_support", y, predicted, average=average, beta=2, **options)


def test_a_hundred_thousand_classes_need_no_square_matrix():
    y = np.arange(100_000)
    assert fastroc.f1_score(y, np.where(y % 2, y, 1), average="micro") == 0.5


@pytest.mark.parametrize(
    ("y", "predicted", "options", "message"),
    [
        ([0, 1], [0.2, 0.7], {}, "Apply a threshold"),
        ([0, 1], ["0", "1"], {}, "strings and the other numbers"),
        ([0, 1, 2], [0, 1, 1], {}, 'average is "binary"'),
        (["a", "b"], ["a", "a"], {}, "pos_label is 1"),
        ([0, 1], [0, 1], {"average": "mean"}, "average is 'mean'"),
        ([0, 1], [0, 1], {"average": None, "labels": ["a"]}, "types differ"),
        ([[0, 2], [1, 0]], [[0, 1], [1, 0]], {"average": None}, "holds 2 at position"),
    ],
)
def test_hard_label_refusals(y, predicted, options, message):
    with pytest.raises(ValueError, match=message):
        fastroc.f1_score(y, predicted, **options)


def test_integer_weights_never_wrap_around():
    with pytest.raises(ValueError, match="Pass it as floats"):
        fastroc.confusion_matrix([0, 1, 1], [0, 1, 1], sample_weight=[2**63 - 1] * 3)


def test_as_scorers_in_worker_processes():
    X, y = datasets.make_classification(200, random_state=0)
    model, results = linear_model.LogisticRegression(), []
    for library in (fastroc, metrics):
        scoring = {
            "auc": metrics.make_scorer(library.roc_auc_score, response_method="predict_proba"),
            "ap": metrics.make_scorer(library.average_precision_score, response_method="decision_function"),
            "f1": metrics.make_scorer(library.f1_score),
        }
        search = model_selection.GridSearchCV(model, {"C": [0.01, 1]}, scoring=scoring, refit="auc", n_jobs=2).fit(X, y)
        folds = model_selection.cross_val_score(model, X, y, scoring=scoring["auc"])
        results.append((folds, *(search.cv_results_[f"mean_test_{name}"] for name in scoring)))
    assert_same_result(*results)


@pytest.mark.parametrize("n", [50, 1000, 250_000])
def test_class_weights_drop_the_same_points(n):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, n)
    check("roc_curve", y, rng.normal(size=n), sample_weight=np.where(y, 0.7, 0.3))


def test_no_true_positive_at_all():
    check("f1_score", ["a", "a"], ["a", "a"])
    check("multilabel_confusion_matrix", [0, 1], [1, 0])
    check("precision_recall_fscore_support", [0, 1], [1, 0])
