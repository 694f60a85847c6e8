"""The drop-ins against scikit-learn: signatures, values, shapes, dtypes, and whether they warn."""

import inspect
import itertools
import warnings

import numpy as np
import pytest
import sklearn
from scipy import sparse
from sklearn import datasets, linear_model, metrics, model_selection

import fastroc
from fastroc import _tuning
from fastroc.compat import confusion

from ..samples import assert_same_result, class_problem, problem

DROP_INS = [name for name in fastroc.__all__ if hasattr(metrics, name)]
PAST_1_9 = tuple(map(int, sklearn.__version__.split(".")[:2])) > (
    1,
    9,
)  # docs/scikit-learn.md has what 1.10 changes.
CURVES = ["roc_curve", "precision_recall_curve", "det_curve"]


def check(name, *args, **options):
    results = []
    for library in (fastroc, metrics):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            result = getattr(library, name)(*args, **options)
        results.append((result, any(issubclass(each.category, UserWarning) for each in caught)))
    ours, theirs = (result for result, _ in results)
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        assert all(
            ours[line] == pytest.approx(theirs[line], abs=1e-12, nan_ok=True) for line in theirs
        )
    elif isinstance(theirs, str):
        assert ours == theirs
    else:
        assert_same_result(ours, theirs)
    assert results[0][1] == results[1][1]


def test_signatures():
    assert len(DROP_INS) == 28
    for name in DROP_INS:
        ours, theirs = (
            inspect.signature(getattr(each, name)).parameters.values()
            for each in (fastroc, metrics)
        )
        if (
            PAST_1_9 and name == "precision_recall_fscore_support"
        ):  # There "warn" stands for None, with a warning.
            theirs = [
                p.replace(default=None) if (p.name, p.default) == ("average", "warn") else p
                for p in theirs
            ]
        assert [(p.name, p.kind, repr(p.default)) for p in ours] == [
            (p.name, p.kind, repr(p.default)) for p in theirs
        ]


@pytest.mark.usefixtures("both_scales")
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_binary(request, weighted, dtype):
    if (
        PAST_1_9 and dtype is np.float32 and not weighted
    ):  # The next test gives it these scores as float64.
        request.applymarker(
            pytest.mark.xfail(
                reason="scikit-learn rounds its rates to float32", raises=AssertionError
            )
        )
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
        ours, theirs = (
            getattr(fastroc, name)(y, score),
            getattr(metrics, name)(y, score.astype(float)),
        )
        assert_same_result(ours[:-1], theirs[:-1])
    for name in ("roc_auc_score", "average_precision_score"):
        assert_same_result(
            getattr(fastroc, name)(y, score), getattr(metrics, name)(y, score.astype(float))
        )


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
        for labels, max_fpr in (
            (indicators, None),
            (indicators, 0.3),
            (indicators * [1, 1, 0, 1], None),
        ):
            check(
                "roc_auc_score",
                labels,
                np.asfortranarray(probabilities - 0.3),
                max_fpr=max_fpr,
                **options,
            )
        if average != "samples":
            check(
                "roc_auc_score",
                np.array(list("abcd"))[y],
                probabilities,
                multi_class="ovr",
                **options,
            )
    if average in ("macro", "weighted"):
        check("roc_auc_score", y * 10, probabilities, multi_class="ovo", average=average)
        for scheme in ("ovo", "ovr"):
            check(
                "roc_auc_score",
                y.clip(1),
                probabilities,
                multi_class=scheme,
                average=average,
                labels=range(4),
            )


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
    "neighbours": np.array([-1, 0], np.int32),
    "many": np.arange(300) * 2,
    "strings": np.array(["cat", "dog", "eel"]),
}


@pytest.mark.parametrize(
    ("alphabet", "engine"),
    [(name, "full size") for name in ALPHABETS] + [("bool", "miniature"), ("many", "miniature")],
)
def test_hard_labels(alphabet, engine, request):
    if engine == "miniature":
        request.getfixturevalue("miniature")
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
            for average, zero in zip(
                (None, "macro", "micro", "weighted"), itertools.cycle(("warn", np.nan, 1))
            ):
                check(
                    "precision_recall_fscore_support",
                    y,
                    predicted,
                    average=average,
                    zero_division=zero,
                    **options,
                )
                check("jaccard_score", y, predicted, average=average, **options)
            check("classification_report", y, predicted, output_dict=weight is None, **options)
            if labels is None or len(labels) > 1:
                for costs in (None, "linear", "quadratic"):
                    check("cohen_kappa_score", y, predicted, weights=costs, **options)


@pytest.mark.parametrize("zero_division", ["warn", 0, 1, np.nan])
def test_every_binary_case_of_two_rows(zero_division):
    for y, predicted in itertools.product(itertools.product([0, 1], repeat=2), repeat=2):
        for name in ("precision_score", "recall_score", "f1_score"):
            check(name, y, predicted, zero_division=zero_division)
        check("classification_report", y, predicted, zero_division=zero_division)
        if zero_division == zero_division:
            check("jaccard_score", y, predicted, zero_division=zero_division, pos_label=0)
        for beta in (0, 0.5, np.inf):
            assert_same_result(
                *(
                    each.fbeta_score(y, predicted, beta=beta, zero_division=1)
                    for each in (fastroc, metrics)
                )
            )


@pytest.mark.parametrize(
    "forms",
    [(np.array, np.array), (sparse.csr_array, sparse.coo_matrix), (np.array, sparse.csc_array)],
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
                check(
                    "precision_recall_fscore_support",
                    y,
                    predicted,
                    average=average,
                    beta=2,
                    **options,
                )
                check("jaccard_score", y, predicted, average=average, **options)
            check("classification_report", y, predicted, output_dict=weight is not None, **options)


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
        ([[]], [[]], {"average": "macro"}, "At least one column"),
        (np.empty((3, 0)), np.empty((3, 0)), {"average": "samples"}, "At least one column"),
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
            "ap": metrics.make_scorer(
                library.average_precision_score, response_method="decision_function"
            ),
            "f1": metrics.make_scorer(library.f1_score),
        }
        search = model_selection.GridSearchCV(
            model, {"fit_intercept": [True, False]}, scoring=scoring, refit="auc", n_jobs=2
        ).fit(X, y)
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


@pytest.mark.parametrize(
    ("true", "predicted"), list(itertools.product([bool, np.uint8, np.float32], [bool, int, float]))
)
def test_the_report_prints_classes_as_they_were_given(true, predicted):
    for y in ([0, 1, 1], [1, 1, 1]):
        check(
            "classification_report",
            np.array(y, true),
            np.array([0, 0, 1], predicted),
            zero_division=0,
        )


def test_the_reports_other_options():
    rng = np.random.default_rng(0)
    y, predicted = rng.integers(0, 3, (2, 200))
    names = ["a", "a name that is longer than the rest", "c"]
    for options in (
        {"digits": 0},
        {"digits": 14},
        {"target_names": names},
        {"target_names": names, "labels": [2, 1], "output_dict": True},
        {"labels": [2, 7, 0, 1], "sample_weight": rng.random(200)},
    ):
        check("classification_report", y, predicted, **options)
    with pytest.raises(ValueError, match="2 names for 3 classes"):
        fastroc.classification_report(y, predicted, target_names=names[:2])


def test_kappa_undefined_and_refused():
    check("cohen_kappa_score", [1, 1], [1, 1])
    check("cohen_kappa_score", [1, 2], [3, 3], labels=[1, 2], replace_undefined_by=-0.5)
    assert fastroc.cohen_kappa_score(
        [0, 0, 1, 1], [0, 1, 1, 1], sample_weight=[1e299] * 4
    ) == pytest.approx(0.5)
    with pytest.raises(ValueError, match="y1 has 2 rows but y2 has 1"):
        fastroc.cohen_kappa_score([0, 1], [0])


@pytest.mark.parametrize("block_cells", [24, 1 << 16])
@pytest.mark.parametrize("classes", [2, 5])
def test_means_over_rows(classes, block_cells, monkeypatch):
    monkeypatch.setattr(_tuning, "LOSS_BLOCK_CELLS", block_cells)
    y, proba = class_problem(0, 50, classes)
    proba[:2], names = (
        np.eye(classes)[0],
        np.array(list("abcde"))[:classes],
    )  # Certain, and once wrong.
    y[:2], columns = (0, 1), proba[:, 1] if classes == 2 else np.asfortranarray(proba)
    for weight in (None, np.arange(50) % 4 / 2):
        for name, options in (
            ("log_loss", {}),
            ("log_loss", {"normalize": False}),
            ("brier_score_loss", {}),
            ("brier_score_loss", {"scale_by_half": classes > 2}),
        ):
            options |= {"sample_weight": weight}
            check(name, y * 3 + 2, columns, **options)
            check(name, names[y], proba, **options)
            check(name, np.eye(classes)[y], proba, **options)
            check(name, names[y.clip(1)], proba, labels=names, **options)
        for k, normalize in (1, True), (2, False), (3, True):
            options = {"k": k, "normalize": normalize, "sample_weight": weight}
            check("top_k_accuracy_score", names[y], columns, **options)
            check(
                "top_k_accuracy_score",
                y.clip(1),
                (columns * 10).astype(int) - 3,
                labels=range(classes),
                **options,
            )


def test_the_advice_for_two_columns_gives_top_1_accuracy():
    y, proba = [1, 1, 0], np.array([[0.45, 0.55], [0.4, 0.6], [0.1, 0.9]])
    with pytest.raises(ValueError, match=r"pass y_score\.argmax\(axis=1\)"):
        fastroc.top_k_accuracy_score(y, proba, k=1)
    assert fastroc.top_k_accuracy_score(y, proba.argmax(axis=1), k=1) == 2 / 3


def test_one_column_of_probabilities():
    for y, pos_label in itertools.product(
        ([0, 0], [1, 1], [-1, -1], [2, 2], [-1, 1], [True, False]), (None, 1)
    ):
        check("brier_score_loss", y, [0.2, 0.7], pos_label=pos_label)
    check("brier_score_loss", ["no", "yes"], [[0.2], [0.7]], pos_label="no")
    check("log_loss", [0, 1] * 50, [1, 0] * 50)
    check("log_loss", [[1, 0], [0, 1], [0, 1]], [0.2, 0.7, 0.0], sample_weight=[1, 2, 3])
    assert fastroc.log_loss([0, 1], y_pred=[0.2, 0.7]) == fastroc.log_loss([0, 1], [0.2, 0.7])
    for dtype in (np.float16, np.float32):  # Each is clipped at its own epsilon.
        assert fastroc.log_loss([0, 1], np.array([1, 0], dtype)) == pytest.approx(
            -np.log(float(np.finfo(dtype).eps))
        )


@pytest.mark.parametrize(
    ("name", "y", "proba", "options", "message"),
    [
        ("log_loss", [0, 1], [0.5, 1.5], {}, "y_proba holds 1.5 at row 1"),
        (
            "log_loss",
            [0, 1],
            [[0.5, 0.5], [np.nan, 1]],
            {},
            r"y_proba holds NaN at position \(1, 0\)",
        ),
        ("log_loss", [1, 1], [0.5, 0.5], {}, "Name both with labels"),
        ("log_loss", [0, 1, 2], [0.5] * 3, {}, "y_proba has one column"),
        ("log_loss", [0, 1], [[0.2, 0.3, 0.5]] * 2, {}, "y_proba has 3 columns"),
        ("log_loss", [0, 2], [0.5, 0.5], {"labels": [0, 1]}, "holds 2 at row 1"),
        ("log_loss", [0, 1], [0.5, 0.5], {"y_pred": [0.5, 0.5]}, "once"),
        ("log_loss", [[]], [[]], {}, "shape"),
        ("log_loss", np.eye(3), [0.5] * 3, {}, "must match"),
        ("brier_score_loss", np.eye(2), [0.5] * 2, {}, "must match"),
        ("brier_score_loss", [0, 1], [-0.1, 1], {}, "holds -0.1 at row 0"),
        ("brier_score_loss", ["a", "b"], [0, 1], {}, "pos_label"),
        ("brier_score_loss", ["a", "b"], [0, 1], {"pos_label": "c"}, "pos_label is 'c'"),
        ("top_k_accuracy_score", [0, 1, 2], np.eye(3), {"labels": [2, 1, 0]}, "sorted order"),
        ("top_k_accuracy_score", [0, 1, 2], np.eye(3) * np.nan, {}, "NaN"),
    ],
)
def test_refusals_of_means_over_rows(name, y, proba, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(fastroc, name)(y, proba, **options)


@pytest.mark.parametrize("rewritten", [-(2**40), 3, 2**40])
def test_labels_rewritten_between_the_two_passes_stay_in_bounds(rewritten, monkeypatch):
    y, survey = np.arange(300) % 3, confusion._survey

    def survey_and_rewrite(*sides):
        found = survey(*sides)
        y[100] = rewritten
        return found

    monkeypatch.setattr(confusion, "_survey", survey_and_rewrite)
    with pytest.raises(RuntimeError, match="changed while"):
        fastroc.confusion_matrix(y, y)


@pytest.mark.parametrize("name", ["log_loss", "brier_score_loss", "top_k_accuracy_score"])
def test_every_label_is_a_class_as_in_scikit_learn(name):
    check(name, [0, 1, -100], np.eye(3))


@pytest.mark.parametrize("n_rows", [200, 255 * 4, 255 * 4 + 254])
def test_wide_multilabel_counts(n_rows):
    rng = np.random.default_rng(0)
    y = rng.random((n_rows, 400)) < np.linspace(0, 1, 400)
    predicted = rng.random(y.shape) < np.linspace(0.5, 1, 400)
    ours = fastroc.multilabel_confusion_matrix(y, predicted)
    assert np.array_equal(ours, metrics.multilabel_confusion_matrix(y, predicted))


@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, lambda each: each[::-1]])
@pytest.mark.parametrize("dtype", ["i8", "u1", "f2", "f4", ">i4", "g"])
def test_indicators_of_any_dtype_and_layout(both_scales, dtype, layout):
    y, predicted = (layout(each) for each in np.random.default_rng(0).integers(0, 2, (2, 90, 7)))
    expected = metrics.multilabel_confusion_matrix(y, predicted)
    given = y.astype(dtype)
    assert np.array_equal(fastroc.multilabel_confusion_matrix(given, predicted), expected)

    given[89, 5] = 2
    with pytest.raises(ValueError, match="must hold 0 and 1"):
        fastroc.multilabel_confusion_matrix(given, predicted)
