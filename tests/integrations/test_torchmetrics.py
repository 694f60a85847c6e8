"""The metrics against torchmetrics' own, through its machinery, and in Lightning."""

import copy
import io
import json
import os
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, brier_score_loss, f1_score, roc_auc_score

import fastroc

from ..samples import run_two_ranks

torchmetrics = pytest.importorskip("torchmetrics")

import torch  # noqa: E402
from torchmetrics.utilities.enums import AverageMethod, ClassificationTask  # noqa: E402

from fastroc._sorting import columns, engines  # noqa: E402
from fastroc.integrations.torchmetrics import AUROC, AveragePrecision, CountsMetric  # noqa: E402

TASKS = {"binary": {}, "multiclass": {"num_classes": 3}, "multilabel": {"num_labels": 3}}
# Lightning's own use of torch draws this warning.
ignore_lightnings_warning = pytest.mark.filterwarnings("ignore:.*LeafSpec:FutureWarning")


def sample(task, n=240, pixels=(), seed=0):
    """Logits, and their target."""
    rng = np.random.default_rng(seed)
    target = rng.integers(
        0, 2 + (task == "multiclass"), (n, *[3] * (task == "multilabel"), *pixels)
    )
    signal = np.moveaxis(np.eye(3)[target], -1, 1) if task == "multiclass" else target
    return torch.tensor(rng.normal(size=signal.shape) + signal, dtype=torch.float32), torch.tensor(
        target
    )


def fed(metric, preds, target, size=80):
    for batch in zip(preds.split(size), target.split(size), strict=True):
        metric.update(*batch)
    return metric


def epoch_value(task, preds, target):
    return fed(AUROC(task, **TASKS[task]), preds, target, len(preds)).compute()


@pytest.mark.parametrize("kind", [AUROC, AveragePrecision])
@pytest.mark.parametrize(
    ("task", "options"),
    [("binary", {})]
    + [
        (task, {"average": each})
        for task in ("multiclass", "multilabel")
        for each in ("macro", "weighted", "none", None)
    ]
    + [("multilabel", {"average": "micro"})],
)
def test_steps_and_epochs_equal_those_of_torchmetrics(kind, task, options):
    for pixels, ignore_index, logits in [
        ((), None, True),
        ((), -1, False),
        ((3, 3), 255, True),
        ((2,), None, False),
    ]:
        preds, target = sample(task, pixels=pixels)
        if not logits:
            preds = preds.softmax(dim=1) if task == "multiclass" else preds.sigmoid()
        if ignore_index is not None:
            target.view(-1)[::7] = ignore_index
        settings = {"task": task, "ignore_index": ignore_index, **TASKS[task], **options}
        ours, theirs = kind(**settings), getattr(torchmetrics, kind.__name__)(**settings)
        for batch in zip(preds.split(80), target.split(80), strict=True):
            torch.testing.assert_close(ours(*batch), theirs(*batch))
        torch.testing.assert_close(ours.compute(), theirs.compute())
        assert type(ours).__name__ == type(theirs).__name__


def test_positional_arguments_a_partial_area_and_weights():
    preds, target = sample("binary")
    arguments = "binary", None, None, None, "macro", 0.2, -1, False
    torch.testing.assert_close(
        AUROC(*arguments)(preds, target), torchmetrics.AUROC(*arguments)(preds, target)
    )
    weight = torch.arange(240) % 4
    assert AUROC("binary")(preds, target, weight) == pytest.approx(
        roc_auc_score(target, preds, sample_weight=weight)
    )
    preds, target = sample("multilabel")
    expected = roc_auc_score(target, preds, max_fpr=0.2)
    assert AUROC("multilabel", num_labels=3, max_fpr=0.2)(preds, target) == pytest.approx(expected)


def test_any_function_of_the_counts():
    preds, target = sample("binary")
    counts = fastroc.threshold_counts(target, preds)
    metric = CountsMetric(
        lambda c: {"ks": c.ks(), "recalls": c.recall_at(fpr=[0.1, 0.2]), "nothing": None}
    )
    found = fed(metric, preds, target).compute()
    assert found["ks"] == pytest.approx(counts.ks())
    assert found["recalls"].numpy() == pytest.approx(counts.recall_at(fpr=[0.1, 0.2]))
    assert found["nothing"].isnan()
    preds, target = sample("multiclass")
    log_loss = CountsMetric(lambda k: k[1].log_loss(), "multiclass", num_classes=3)(preds, target)
    expected = torch.nn.functional.binary_cross_entropy(
        preds.softmax(dim=1)[:, 1], (target == 1).float()
    )
    torch.testing.assert_close(log_loss, expected)


@pytest.mark.parametrize("task", TASKS)
def test_a_cap(task):
    preds, target = sample(task, 3000)
    assert not fed(
        CountsMetric(lambda c: c.is_exact, task, max_bytes=8192, **TASKS[task]), preds, target
    ).compute()
    capped = fed(AUROC(task, max_bytes=32768, **TASKS[task]), preds, target).compute()
    assert 0 < abs(capped - epoch_value(task, preds, target)) < 0.01


def test_a_batch_of_small_logits_gets_its_softmax_too():
    preds, target = sample("multiclass")
    preds[80:160] = preds[80:160].sigmoid()
    expected = roc_auc_score(target, preds.double().softmax(dim=1), multi_class="ovr")
    assert fed(AUROC("multiclass", num_classes=3), preds, target).compute() == pytest.approx(
        expected
    )
    assert fed(
        torchmetrics.AUROC("multiclass", num_classes=3), preds, target
    ).compute() != pytest.approx(expected)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
@pytest.mark.parametrize("logits_first", [True, False])
def test_a_batch_of_the_other_kind_is_refused_for_the_life_of_the_metric(logits_first, dtype):
    logits, target = sample("multiclass")
    first, second = (
        each.to(dtype) for each in (logits, logits.softmax(dim=1))[:: 1 if logits_first else -1]
    )
    metric, other = AUROC("multiclass", num_classes=3), AUROC("multiclass", num_classes=3)
    value = metric(first, target)
    other.update(second, target)
    for contradict in (metric, metric.update, lambda *_: metric.merge_state(other)):
        with pytest.raises(ValueError, match="from_logits=False"):
            contradict(second, target)
        assert metric.compute() == value
    metric.reset()
    with pytest.raises(ValueError, match=r"(?i)give every batch the same kind"):
        metric(second, target)


def test_from_logits_settles_it():
    preds, target = sample("multiclass")
    preds[:80] = preds[:80].sigmoid()
    with pytest.raises(ValueError, match="from_logits"):
        fed(AUROC("multiclass", num_classes=3), preds, target)
    for from_logits, scores in [(True, preds.double().softmax(dim=1)), (False, preds)]:
        found = fed(
            AUROC("multiclass", num_classes=3, from_logits=from_logits), preds, target
        ).compute()
        assert found == pytest.approx(roc_auc_score(np.eye(3)[target], scores))


def test_binary_logits_become_probabilities():
    def figures(counts):
        return {"f1": counts.at(0.5).f1, "brier": counts.brier()}

    preds, target = sample("binary")
    metric = CountsMetric(figures, from_logits=True)
    for found in (metric(preds, target), metric.compute()):
        assert found["f1"] == pytest.approx(f1_score(target, preds >= 0))
        assert found["brier"] == pytest.approx(brier_score_loss(target, preds.sigmoid()))

    as_given = CountsMetric(lambda counts: counts.at(0.5).f1, from_logits=False)
    assert as_given(preds, target) == pytest.approx(f1_score(target, preds >= 0.5))


@pytest.mark.parametrize("task", ["binary", "multilabel"])
def test_only_a_threshold_that_may_be_a_probability_is_refused_on_logits(task):
    def value(function, scores):
        def of_one_label(counts):
            return function(counts if task == "binary" else counts[0])

        return CountsMetric(of_one_label, task, **TASKS[task])(scores, target)

    preds, target = sample(task)
    for threshold in (0.5, [0, 0.3], np.linspace(0, 1, 3)):
        with pytest.raises(ValueError, match=r"threshold 0\.[35] could be.*from_logits=True"):
            value(lambda counts, threshold=threshold: counts.at(threshold).f1, preds)
    assert value(lambda counts: counts.at(0).f1, preds) == value(
        lambda counts: counts.at(0.5).f1, preds.sigmoid()
    )
    best = value(lambda counts: counts.at(counts.best().threshold).f1, preds + 0.5)
    assert best == value(lambda counts: counts.best_f1(), preds)


def test_multilabel_logits_become_probabilities():
    def figures(counts):
        return {"f1": counts[1].at(0.5).f1, "micro": counts.roc_auc("micro")}

    preds, target = sample("multilabel")
    preds = 100 * preds
    found = CountsMetric(figures, "multilabel", num_labels=3, from_logits=True)(preds, target)
    assert found["f1"] == pytest.approx(f1_score(target[:, 1], preds[:, 1] >= 0))
    assert found["micro"] == pytest.approx(roc_auc_score(target, preds, average="micro"))


def test_the_sigmoid_ties_no_logits_and_moves_none_across_a_half():
    logits = [-2000, -1000, -1e-30, 0, 1e-30, 50, 60, 1000]
    seen = []
    metric = CountsMetric(seen.append, from_logits=True)
    metric(torch.tensor(logits), torch.arange(8) % 2)
    probabilities = seen[0].thresholds[::-1]
    assert (np.diff(probabilities) > 0).all()
    assert probabilities == pytest.approx([0, 0, 0.5, 0.5, 0.5, 1, 1, 1])
    assert 0 <= probabilities[0] <= probabilities[-1] <= 1
    assert (probabilities >= 0.5).tolist() == [logit >= 0 for logit in logits]


@pytest.mark.parametrize("task", TASKS)
def test_options_may_be_enums(task):
    preds, target = sample(task)
    metric = AUROC(ClassificationTask(task), average=AverageMethod.WEIGHTED, **TASKS[task])
    expected = torchmetrics.AUROC(task, average="weighted", **TASKS[task])
    torch.testing.assert_close(metric(preds, target), expected(preds, target))
    assert type(metric).__name__ == type(expected).__name__


@pytest.mark.parametrize("move", ["cpu", "double", "half", "share_memory"])
def test_a_running_window_can_be_moved(move):
    preds, target = sample("binary")
    running = fed(torchmetrics.wrappers.Running(AUROC("binary"), window=2), preds, target)
    getattr(running, move)()
    assert running.compute() == pytest.approx(roc_auc_score(target[80:], preds[80:]))


def test_a_refused_update_is_not_counted():
    preds, target = sample("binary")
    metric = AUROC("binary")
    with pytest.raises(ValueError, match="NaN"):
        metric.update(preds * torch.nan, target)
    assert not metric.update_called


def test_other_names_are_those_of_torchmetrics():
    module = fastroc.integrations.torchmetrics
    for name in ("F1Score", "MetricCollection"):
        assert getattr(module, name) is getattr(torchmetrics, name)
        assert name in dir(module)
    assert module.AUROC is not torchmetrics.AUROC
    with pytest.raises(AttributeError, match="F2Score"):
        _ = module.F2Score


@pytest.mark.parametrize("task", TASKS)
def test_a_collection_stores_and_sorts_its_rows_once(task, monkeypatch):
    engine, name = (engines, "table") if task == "binary" else (columns, "tables")
    count = getattr(engine, name)
    counted = []

    def recording_count(rows):
        counted.append(len(rows.scores))
        return count(rows)

    preds, target = sample(task)
    members = {
        "auc": AUROC(task, **TASKS[task]),
        "gini": CountsMetric(lambda counts: 2 * counts.roc_auc() - 1, task, **TASKS[task]),
        "ks": CountsMetric(lambda counts: counts.metric("ks"), task, **TASKS[task]),
        "pr": CountsMetric(lambda counts: counts.metric("pr_auc"), task, **TASKS[task]),
    }
    collection = fed(torchmetrics.MetricCollection(members), preds, target)
    assert list(collection.compute_groups.values()) == [["auc", "gini", "ks", "pr"]]
    monkeypatch.setattr(engine, name, recording_count)
    found = collection.compute()
    assert counted == [240]
    assert found["auc"] == epoch_value(task, preds, target)


def test_metrics_that_may_come_to_differ_share_no_state():
    class WithOwnUpdate(CountsMetric):
        def update(self, preds, target):
            super().update(preds, target)

    preds, target = sample("binary")
    used_before = fed(AUROC("binary"), -preds, target)
    members = {
        "plain": AveragePrecision("binary"),
        "padded": AUROC("binary", ignore_index=-1),
        "capped": AUROC("binary", max_bytes=1 << 20),
        "used before": used_before,
        "subclass": WithOwnUpdate(lambda counts: counts.roc_auc()),
    }
    collection = fed(torchmetrics.MetricCollection(members), preds, target)
    assert len(collection.compute_groups) == len(members)
    found = collection.compute()
    assert found["plain"] == pytest.approx(average_precision_score(target, preds))
    assert found["used before"] == 0.5


def test_a_class_may_be_ruled_out_in_the_first_batch():
    preds, target = sample("multiclass")
    preds[::5, 0] = -torch.inf
    torch.testing.assert_close(
        *(kind("multiclass", num_classes=3)(preds, target) for kind in (AUROC, torchmetrics.AUROC))
    )


def test_only_rows_that_count_decide_on_logits():
    preds, target = sample("multiclass")
    metric = AUROC("multiclass", num_classes=3, ignore_index=-100)
    metric.update(preds[:0], target[:0])
    metric.update(preds, torch.full_like(target, -100))
    with pytest.raises(ValueError, match="holds 5"):
        metric.update(preds, torch.full_like(target, 5))
    metric.update(
        torch.cat([preds.softmax(dim=1), preds]), torch.cat([target, torch.full_like(target, -100)])
    )
    torch.testing.assert_close(metric.compute(), epoch_value("multiclass", preds, target))


def test_an_absent_class_is_never_counted_as_zero():
    preds, target = torch.tensor([[5.0, 0, 0], [0, 5, 0]]), torch.tensor([0, 1])
    with pytest.warns(fastroc.UndefinedMetricWarning, match="left out"):
        assert AUROC("multiclass", num_classes=3)(preds, target) == 1
    assert AveragePrecision("multiclass", num_classes=3, undefined="skip")(preds, target) == 1
    with pytest.raises(ValueError, match="undefined"):
        AUROC("multiclass", num_classes=3, undefined="raise")(preds, target)
    for metric, batch in [
        (AUROC("multiclass", num_classes=3, undefined="nan"), (preds, target)),
        (AUROC("multiclass", num_classes=3, average=None), (preds, target)),
        (AUROC("binary"), (preds[0], torch.ones(3))),
    ]:
        with pytest.warns(fastroc.UndefinedMetricWarning):
            assert metric(*batch).isnan().any()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: AUROC("ternary"), "task is 'ternary'"),
        (lambda: AUROC("multiclass"), "num_classes is None"),
        (lambda: AveragePrecision("multilabel", num_classes=3), "num_labels is None"),
        (lambda: AUROC("binary", thresholds=1), "thresholds is 1"),
        (lambda: AUROC("binary", max_fpr=2), "max_fpr"),
        (lambda: AUROC("binary", max_bytes=1), "max_bytes"),
        (lambda: AUROC("binary", average="samples"), "average"),
        (lambda: AveragePrecision("binary", undefined="zero"), "undefined"),
        (lambda: AUROC("binary", pos_label=1), "pos_label"),
        (lambda: CountsMetric("ks"), "callable"),
        (lambda: AUROC("multiclass", num_classes=3)(*sample("multilabel")), "without axis 1"),
        (lambda: AUROC("multilabel", num_labels=3)(*sample("multiclass")), "shape of preds itself"),
        (lambda: AUROC("multiclass", num_classes=4)(*sample("multiclass")), "3 columns"),
        (lambda: AUROC("binary")(*sample("binary")[::-1]), "y_true is target"),
        (lambda: AUROC("binary")(torch.rand(3), torch.tensor([0, 1, -100])), "ignore_index"),
        (
            lambda: AUROC("multiclass", num_classes=3)(torch.rand(3), torch.tensor(0)),
            "classes go on axis 1",
        ),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("task", TASKS)
def test_copies_resets_moves_merges_and_refused_steps(task):
    preds, target = sample(task)
    half, whole = epoch_value(task, preds[:120], target[:120]), epoch_value(task, preds, target)
    metric = fed(AUROC(task, compute_on_cpu=True, **TASKS[task]), preds[:120], target[:120])
    with pytest.raises(ValueError, match="NaN"):
        metric(preds * torch.nan, target)
    assert metric.update_count == 2
    moved = metric.clone().to("cpu", torch.bfloat16).set_dtype(torch.float16)
    for twin in (metric.clone(), copy.deepcopy(metric), pickle.loads(pickle.dumps(metric)), moved):
        twin(preds[120:].requires_grad_(), target[120:])
        assert (twin.compute(), metric.compute()) == (whole, half)
    rest = fed(AUROC(task, **TASKS[task]), preds[120:], target[120:])
    metric.merge_state(rest)
    assert metric.compute() == whole
    metric.reset()
    assert fed(metric, preds[:120], target[:120]).compute() == half
    assert metric.to(torch.float64).compute().dtype == torch.float64
    assert fed(AUROC(task, **TASKS[task]).to("meta"), preds, target).compute().device.type == "meta"


@pytest.mark.parametrize("task", TASKS)
def test_persistent_state(task):
    preds, target = sample(task)
    before, after = (torch.nn.ModuleDict({"auc": AUROC(task, **TASKS[task])}) for _ in range(2))
    fed(before.auc, preds[:100], target[:100])
    assert not before.state_dict()
    before.auc.persistent(True)
    torch.save(before.state_dict(), file := io.BytesIO())
    fed(after.auc, preds, target).compute()
    after.load_state_dict(torch.load(io.BytesIO(file.getvalue())))
    assert after.auc.compute() == before.auc.compute()
    assert fed(after.auc, preds[100:], target[100:]).compute() == epoch_value(task, preds, target)


@pytest.mark.parametrize(
    "groups", [True, False, [["auc", "ap"], ["positives"], ["zeros"], ["accuracy"]]]
)
@pytest.mark.parametrize("on_step", [False, True])
def test_collections_keep_every_row_once(groups, on_step):
    preds, target = sample("binary", 797)
    members = {
        "auc": AUROC("binary"),
        "ap": AveragePrecision("binary", dist_sync_on_step=on_step),
        "positives": CountsMetric(lambda counts: counts.positives),
        "zeros": CountsMetric(lambda counts: counts.negatives, ignore_index=0),
        "accuracy": torchmetrics.Accuracy("binary"),
    }
    collection = torchmetrics.MetricCollection(members, compute_groups=groups).clone(prefix="val_")
    for _ in range(2):
        collection.reset()
        for step, batch in enumerate(zip(preds.split(100), target.split(100), strict=True)):
            (collection if step % 3 == 2 else collection.update)(*batch)
        found = collection.compute()
        assert (found["val_positives"], found["val_zeros"]) == (target.sum(), 0)
        assert found["val_auc"] == pytest.approx(roc_auc_score(target, preds))
        assert found["val_ap"] == pytest.approx(fastroc.average_precision_score(target, preds))


@pytest.mark.usefixtures("close_figures")
def test_wrappers_arithmetic_and_plots():
    preds, target = sample("multiclass")
    each = torchmetrics.ClasswiseWrapper(
        AUROC("multiclass", num_classes=3, average=None), labels=["a", "b", "c"]
    )
    assert each(preds, target)["multiclassauroc_b"] == pytest.approx(
        roc_auc_score(target == 1, preds.softmax(1)[:, 1])
    )
    preds, target = sample("binary")
    running = fed(torchmetrics.wrappers.Running(AUROC("binary"), window=2), preds, target)
    assert running.compute() == epoch_value("binary", preds[80:], target[80:])
    tracker = torchmetrics.MetricTracker(AUROC("binary"))
    for sign in (-1, 1):
        tracker.increment()
        tracker.update(sign * preds, target)
    assert tracker.best_metric(return_step=True) == (pytest.approx(roc_auc_score(target, preds)), 1)
    assert (2 * AUROC("binary") - 1)(preds, target) == pytest.approx(
        2 * roc_auc_score(target, preds) - 1
    )
    ax = fed(AUROC("binary"), preds, target).plot()[1]
    assert ax.lines[0].get_ydata() == pytest.approx(roc_auc_score(target, preds))


@pytest.mark.parametrize("task", TASKS)
def test_inside_a_compiled_step(task):
    preds, target = sample(task)
    metric = AUROC(task, **TASKS[task])

    @torch.compile(backend="eager")
    def step(first, second):
        metric.update(*first)
        return metric(*second), metric.compute()

    found = step((preds[:120], target[:120]), (preds[120:], target[120:]))
    assert found == (epoch_value(task, preds[120:], target[120:]), epoch_value(task, preds, target))


@pytest.mark.filterwarnings("ignore:.*torch.jit.script", "ignore:This property will be removed")
def test_a_model_that_holds_one_can_be_scripted():
    model = torch.nn.Linear(2, 1)
    model.auc = AUROC("binary")
    assert torch.jit.script(model)(torch.ones(2)) == model(torch.ones(2))


def test_ranks_merge_through_the_given_function_and_must_agree_on_logits():
    preds, target = sample("multiclass")

    def with_other_rank(other_preds):
        sent = []
        ranks = [
            AUROC(
                "multiclass",
                num_classes=3,
                distributed_available_fn=lambda: True,
                dist_sync_fn=lambda own, group: sent.append(own) or sent,
            )
            for _ in range(2)
        ]
        fed(ranks[0], other_preds, target[:100]).compute()
        return fed(ranks[1], preds[100:], target[100:]).compute()

    assert with_other_rank(preds[:100]) == epoch_value("multiclass", preds, target)
    with pytest.raises(ValueError, match="one rank"):
        with_other_rank(preds[:100].softmax(dim=1))


@ignore_lightnings_warning
def test_lightning_logs_the_same_and_stops_at_the_same_epoch(tmp_path):
    pytest.importorskip("lightning")
    from . import lightning_runs

    ours, theirs = (
        lightning_runs.fit(library, tmp_path / name)
        for name, library in lightning_runs.LIBRARIES.items()
    )
    assert 2 < len(ours.epochs) == len(theirs.epochs) < lightning_runs.MOST_EPOCHS
    assert ours.steps == pytest.approx(theirs.steps)
    assert ours.epochs == [pytest.approx(epoch) for epoch in theirs.epochs]
    assert {"train_auc_epoch", "val_auc", "val_MulticlassAveragePrecision"} <= ours.epochs[
        -1
    ].keys()


@ignore_lightnings_warning
def test_lightning_resumes_with_persistent_state(tmp_path):
    pytest.importorskip("lightning")
    from . import lightning_runs

    library = lightning_runs.LIBRARIES["ours"]
    straight = lightning_runs.fit(library, tmp_path / "straight", epochs=2, persistent=True)
    folder = tmp_path / "resumed"
    lightning_runs.fit(library, folder, epochs=1, persistent=True)
    checkpoint = (folder / "last.ckpt").rename(tmp_path / "last.ckpt")
    assert torch.load(checkpoint)["state_dict"]["ever.parts"]
    # Lightning warns if the folder of checkpoints is not empty.
    shutil.rmtree(folder)
    resumed = lightning_runs.fit(library, folder, epochs=2, persistent=True, resume=checkpoint)
    assert resumed.epochs == straight.epochs[1:]
    assert (
        resumed.ever.compute() == straight.ever.compute() != straight.epochs[1]["train_auc_epoch"]
    )


def test_lightning_on_two_processes(tmp_path):
    pytest.importorskip("lightning")
    command = [sys.executable, "-m", "tests.integrations.lightning_runs", tmp_path]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1", "OMP_NUM_THREADS": "1"}
    commands = [[*command, rank] for rank in "01"]
    run_two_ranks(commands, cwd=Path(__file__).parents[2], env=environment)
    for rank in "01":
        found = json.loads((tmp_path / f"{rank}.json").read_text())
        assert len(found["ours"]) == 2
        assert found["ours"] == [pytest.approx(epoch) for epoch in found["theirs"]]
        assert found["uneven"] == found["empty"] == pytest.approx(found["alone"])
        assert found["repeated"] != pytest.approx(found["alone"])
        assert found["never updated"] == pytest.approx(found["alone"]["val_auc"])
