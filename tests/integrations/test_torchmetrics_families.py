"""Every class and function that replaces one of torchmetrics, and the import lines for them."""

import doctest
import functools
import importlib
import inspect
import io
import pickle

import numpy as np
import pytest
from sklearn import metrics

import fastroc

torchmetrics = pytest.importorskip("torchmetrics")

import torch  # noqa: E402

import fastroc.integrations.torchmetrics as ours  # noqa: E402
from fastroc.integrations.torchmetrics import _bins  # noqa: E402
from fastroc.integrations.torchmetrics._values import FIGURES  # noqa: E402

from .test_torchmetrics import TASKS, fed, sample  # noqa: E402

OWN_OPTIONS = {
    "max_fpr": 0.4,
    "fpr_range": (0.29, 0.55),
    "min_precision": 0.63,
    "min_recall": 0.63,
    "min_specificity": 0.63,
    "min_sensitivity": 0.63,
}
every_figure = pytest.mark.parametrize("figure", FIGURES.values(), ids=FIGURES)


def assert_close(found, expected, tolerance=1e-5):
    torch.testing.assert_close(
        found, expected, equal_nan=True, check_dtype=False, atol=tolerance, rtol=0
    )


def class_of(library, figure, task):
    return getattr(library.classification, task.title() + figure.class_name)


def options_of(figure, task):
    # torchmetrics has `max_fpr` only for the binary task.
    if figure.option is None or (figure.option == "max_fpr" and task != "binary"):
        return dict(TASKS[task])
    return {figure.option: OWN_OPTIONS[figure.option], **TASKS[task]}


@every_figure
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("thresholds", [None, 23, [0.0, 0.2, 0.45, 0.6, 1.0]], ids=str)
@pytest.mark.parametrize("are_logits", [False, True])
def test_classes_and_functions_give_what_torchmetrics_does(
    figure, task, thresholds, are_logits, monkeypatch
):
    monkeypatch.setattr(_bins, "_LEAST_UNBINNED", 1)
    preds, target = sample(task, pixels=(2,))
    if not are_logits:
        preds = preds.softmax(dim=1) if task == "multiclass" else preds.sigmoid()
    target.view(-1)[::7] = -1
    options = options_of(figure, task) | {"thresholds": thresholds, "ignore_index": -1}

    # Beside a vertical step, torchmetrics' LogAUC may interpolate from the wrong end.
    tolerance = 2e-4 if figure.class_name == "LogAUC" else 1e-5
    assert_agree = functools.partial(assert_close, tolerance=tolerance)

    mine, theirs = (class_of(library, figure, task)(**options) for library in (ours, torchmetrics))
    for batch in zip(preds.split(120), target.split(120), strict=True):
        assert_agree(mine(*batch), theirs(*batch))
    expected = theirs.compute()
    assert_agree(pickle.loads(pickle.dumps(mine)).compute(), expected)

    any_task = getattr(ours.classification, figure.class_name)(task, **options)
    assert type(any_task) is type(mine)
    assert_agree(fed(any_task, preds, target).compute(), expected)
    for name, more in (
        (figure.function_name, {"task": task}),
        (f"{task}_{figure.function_name}", {}),
    ):
        found, expected = (
            getattr(library.functional.classification, name)(preds, target, **options, **more)
            for library in (ours, torchmetrics)
        )
        assert_agree(found, expected)


def test_log_auc_follows_the_steps_of_the_curve():
    # The recall is 1/3 up to a rate of 0.25, then 2/3 up to 0.75.
    target = torch.tensor([1, 0, 1, 0, 0, 1, 0])
    found = ours.functional.logauc(torch.linspace(1, 0, 7), target, "binary", fpr_range=(0.1, 0.6))
    assert found == pytest.approx((np.log(0.25 / 0.1) / 3 + np.log(0.6 / 0.25) * 2 / 3) / np.log(6))


@pytest.mark.parametrize("thresholds", [None, 23])
@pytest.mark.parametrize(
    ("name", "average"),
    [
        ("ROC", "micro"),
        ("ROC", "macro"),
        ("PrecisionRecallCurve", "micro"),
        ("EER", "micro"),
        ("EER", "macro"),
        ("LogAUC", "macro"),
        ("AUROC", "weighted"),
        ("AveragePrecision", "none"),
    ],
)
def test_averages_over_classes(name, average, thresholds):
    preds, target = sample("multiclass")
    options = {"num_classes": 3, "average": average, "thresholds": thresholds}
    if name == "LogAUC":
        options["fpr_range"] = OWN_OPTIONS["fpr_range"]
    found = getattr(ours.classification, f"Multiclass{name}")(**options)(preds, target)
    # torchmetrics' own classes fail on a binned micro average, but its functions do not.
    (function,) = (each.function_name for each in FIGURES.values() if each.class_name == name)
    expected = getattr(torchmetrics.functional.classification, f"multiclass_{function}")(
        preds, target, **options
    )
    assert_close(found, expected)


def test_the_macro_precision_recall_curve_has_each_classes_best_recall():
    preds, target = sample("multiclass", 30)
    precision, recall, _ = ours.PrecisionRecallCurve("multiclass", num_classes=3, average="macro")(
        preds, target
    )
    curves = [metrics.precision_recall_curve(target == k, preds.softmax(1)[:, k]) for k in range(3)]
    expected = [
        np.mean([r[p >= floor - 1e-6].max() for p, r, _ in curves]) for floor in precision.numpy()
    ]
    assert recall.numpy() == pytest.approx(expected)


@every_figure
def test_each_has_its_originals_signature_and_an_example_that_runs(figure):
    for task in ("", *TASKS):
        function_name = f"{task}_{figure.function_name}".lstrip("_")
        function, original = (
            getattr(each.functional.classification, function_name) for each in (ours, torchmetrics)
        )
        assert inspect.signature(function) == inspect.signature(original)
        assert pickle.loads(pickle.dumps(function)) is function
        for value in function, class_of(ours, figure, task):
            examples = doctest.DocTestParser().get_doctest(value.__doc__, {}, value.__name__, "", 0)
            assert doctest.DocTestRunner().run(examples) == (0, 4)


def test_arguments_go_in_torchmetrics_order():
    preds, target = sample("multiclass")
    for call in (
        lambda library: library.classification.MulticlassAUROC(3, "weighted", 11, -1)(
            preds, target
        ),
        lambda library: library.classification.MulticlassROC(3, 11, "macro")(preds, target),
        lambda library: library.RecallAtFixedPrecision("multiclass", 0.6, 11, 3)(preds, target),
        lambda library: library.functional.auroc(preds, target, "multiclass", None, 3, None, None),
    ):
        assert_close(call(ours), call(torchmetrics))


@pytest.mark.parametrize(
    ("module", "name", "is_ours"),
    [
        ("", "ROC", True),
        (".classification", "BinaryEER", True),
        (".classification.auroc", "MultilabelAUROC", True),
        (".functional", "average_precision", True),
        (".functional.classification.roc", "binary_roc", True),
        (".functional.classification", "roc", True),
        (".classification", "BinaryF1Score", False),
        (".functional", "f1_score", False),
        (".functional.regression", "r2_score", False),
        (".wrappers", "Running", False),
        (".utilities.data", "dim_zero_cat", False),
        ("", "__version__", False),
    ],
)
def test_any_import_line_works(module, name, is_ours):
    mirror = importlib.import_module(ours.__name__ + module)
    found = getattr(mirror, name)
    assert (found is not getattr(importlib.import_module(f"torchmetrics{module}"), name)) == is_ours
    assert not is_ours or (callable(found) and name in dir(mirror))


def test_stars_and_mistakes_in_import_lines():
    names = {}
    exec(f"from {ours.__name__}.classification import *", names)
    assert (
        names["BinaryROC"]
        is ours.classification.BinaryROC
        is not torchmetrics.classification.BinaryROC
    )
    with pytest.raises(ModuleNotFoundError, match="clasification"):
        importlib.import_module(f"{ours.__name__}.clasification")
    with pytest.raises(ImportError, match="BinaryRoc"):
        exec(f"from {ours.__name__}.classification import BinaryRoc")


def test_large_logits_stay_apart_and_thresholds_are_probabilities():
    logits, target = torch.tensor([20.0, 19, 18, 17, -1]), torch.tensor([1, 1, 0, 0, 0])
    fpr, tpr, thresholds = ours.functional.roc(logits, target, "binary")
    assert torch.trapezoid(tpr, fpr) == 1
    assert thresholds[1:].tolist() == pytest.approx(logits.sigmoid().tolist())
    for raw in {"from_logits": False}, {"normalization": None}:
        assert ours.classification.BinaryROC(**raw)(logits, target)[2].tolist() == [np.inf, *logits]
    small = ours.classification.BinaryROC(from_logits=True)(torch.tensor([0.0, 0.5]), target[1:3])
    assert small[2][-1] == 0.5


@pytest.mark.parametrize("thresholds", [None, 15])
def test_a_batch_of_small_logits_is_treated_like_the_rest(thresholds, monkeypatch):
    monkeypatch.setattr(_bins, "_LEAST_UNBINNED", 1)
    preds, target = sample("binary")
    preds[:80] = preds[:80].sigmoid()
    found = fed(ours.ROC("binary", thresholds), preds, target).compute()
    assert_close(found, torchmetrics.functional.roc(preds, target, "binary", thresholds))


def test_a_curves_thresholds_flag_their_own_rows():
    preds, target = sample("binary")
    exact = ours.functional.precision_recall_curve(preds, target, "binary")
    assert_close(ours.functional.precision_recall_curve(preds, target, "binary", exact[2]), exact)


@pytest.mark.parametrize("task", TASKS)
def test_a_binned_state_does_not_grow(task, monkeypatch):
    monkeypatch.setattr(_bins, "_LEAST_UNBINNED", 300)
    preds, target = sample(task, 6000)
    options = {"task": task, "thresholds": 10, **TASKS[task]}
    by_update, by_forward = fed(ours.AUROC(**options), preds, target), ours.AUROC(**options)
    for batch in zip(preds.split(80), target.split(80), strict=True):
        by_forward(*batch)
    for metric in by_update, by_forward:
        assert len(pickle.dumps(metric.parts)) < 12_000

    by_update.persistent(True)
    torch.save(by_update.state_dict(), file := io.BytesIO())
    restored = ours.AUROC(**options)
    restored.load_state_dict(torch.load(io.BytesIO(file.getvalue())))
    restored.update(preds[:0], target[:0])
    expected = torchmetrics.AUROC(**options)(preds, target)
    assert_close([restored.compute(), by_forward.compute()], [expected] * 2)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("is_stated", [False, True])
def test_all_share_one_state_in_a_collection(task, is_stated):
    def members():
        return {
            name: class_of(ours, each, task)(**options_of(each, task))
            for name, each in FIGURES.items()
        }

    preds, target = sample(task)
    groups = [list(FIGURES)[::-1]] if is_stated else True
    collection = fed(ours.MetricCollection(members(), compute_groups=groups), preds, target)
    assert len(collection.compute_groups) == 1
    assert_close(
        collection.compute(), {name: each(preds, target) for name, each in members().items()}
    )


def test_a_stated_group_of_unlike_metrics_is_refused():
    members = {"binned": ours.AUROC("binary", thresholds=5), "exact": ours.AUROC("binary")}
    collection = ours.MetricCollection(members, compute_groups=[list(members)])
    with pytest.raises(ValueError, match="Leave compute_groups out"):
        fed(collection, *sample("binary")).compute()


@every_figure
@pytest.mark.parametrize("thresholds", [None, 5])
def test_a_class_without_positives_is_nan_with_a_warning(figure, thresholds):
    for task in "binary", "multilabel":
        preds, target = sample(task)
        target.view(240, -1)[:, 0] = 0
        options = options_of(figure, task) | {"thresholds": thresholds}
        if figure.shape == "number":
            options["average"] = None
        with pytest.warns(fastroc.UndefinedMetricWarning):
            value = class_of(ours, figure, task)(**options)(preds, target)
        rates = value if figure.shape == "number" else value[figure.shape == "curve"]
        if task == "multilabel":
            assert not rates[1].isnan().any()
            rates = rates[0]
        assert rates.isnan().any()


def test_a_capped_figure_in_doubt_is_refused():
    preds, target = sample("binary", 20_000)
    exact = ours.classification.BinaryLogAUC()(preds, target).item()
    assert ours.classification.BinaryLogAUC(max_bytes=1 << 18)(preds, target) == pytest.approx(
        exact, rel=0.01
    )
    with pytest.raises(ValueError, match="LogAUC is in doubt"):
        ours.classification.BinaryLogAUC(max_bytes=1024)(preds, target)


@every_figure
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.usefixtures("close_figures")
def test_plots_draw_the_value(figure, task):
    metric = fed(class_of(ours, figure, task)(**options_of(figure, task)), *sample(task))
    value = metric.compute()
    if figure.shape != "curve":
        _, ax = metric.plot()
        rates = value if figure.shape == "number" else value[0]
        assert [line.get_ydata()[0] for line in ax.lines] == pytest.approx(rates.view(-1).tolist())
        return
    theirs = fed(class_of(torchmetrics, figure, task)(**TASKS[task]), *sample(task))
    (_, ax), (_, expected) = metric.plot(score=True), theirs.plot(score=True)
    assert [line.get_label() for line in ax.lines] == [line.get_label() for line in expected.lines]
    assert (ax.get_xlabel(), ax.get_title()) == (expected.get_xlabel(), expected.get_title())
    assert ax.lines[-1].get_xydata() == pytest.approx(expected.lines[-1].get_xydata(), abs=1e-6)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: ours.ROC("binary", [0.5, 2.0]), ValueError, "thresholds is"),
        (lambda: ours.ROC("binary", "many"), ValueError, "thresholds is"),
        (lambda: ours.ROC("binary", average="weighted"), ValueError, "average is 'weighted'"),
        (lambda: ours.ROC("binary", normalization="softmax"), ValueError, "normalization"),
        (lambda: ours.LogAUC("binary", fpr_range=(0, 0.1)), ValueError, "fpr_range"),
        (lambda: ours.LogAUC("binary", fpr_range=(0.2, 0.1)), ValueError, "fpr_range"),
        (lambda: ours.RecallAtFixedPrecision("binary", 70), ValueError, "min_precision is 70"),
        (lambda: ours.RecallAtFixedPrecision("binary"), TypeError, "min_precision"),
        (
            lambda: ours.functional.roc(*sample("binary"), "binary", k=3),
            TypeError,
            "no argument 'k'",
        ),
    ],
)
def test_refusals(make, error, message):
    with pytest.raises(error, match=message):
        make()
