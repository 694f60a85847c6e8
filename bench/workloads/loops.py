"""Training loops through the `torchmetrics.Metric` interface, where only the import differs."""

import importlib
from functools import partial

import torch
import torchmetrics

from .. import data
from ..workload import Workload

# Both sides return float32 tensors.
FLOAT32_TOLERANCE = 1e-6


def in_batches(sample, batch_rows):
    """Cut a sample into a list of (preds, target) tensors."""
    preds = torch.from_numpy(sample.score).split(batch_rows)
    target = torch.from_numpy(sample.y).split(batch_rows)
    return list(zip(preds, target, strict=True))


def binary_batches():
    return in_batches(data.binary(10**6, "float32"), 1024)


def logit_batches(n_rows, n_classes, batch_rows):
    return in_batches(data.logits(n_rows, n_classes, "float32"), batch_rows)


def new_metric(module, class_name, batches):
    """Make `module`'s metric for the task that the shape of the batches shows."""
    metric_class = getattr(module, class_name)
    preds, _ = batches[0]
    if preds.ndim == 1:
        return metric_class(task="binary")
    return metric_class(task="multiclass", num_classes=preds.shape[1])


def update_and_compute(metric, batches):
    return update_only(metric, batches).compute().item()


def forward_and_compute(metric, batches):
    for preds, target in batches:
        metric(preds, target)
    return metric.compute().item()


def update_only(metric, batches):
    for preds, target in batches:
        metric.update(preds, target)
    return metric


def swap_module(library):
    return importlib.import_module(f"{library.__name__}.integrations.torchmetrics")


def loop(name, make, class_name, run, **options):
    """Make the workload of `run(metric, batches)`, with a new metric for each call."""

    def ours(library, batches):
        return run(new_metric(swap_module(library), class_name, batches), batches)

    def theirs(batches):
        return run(new_metric(torchmetrics, class_name, batches), batches)

    return Workload(name, make, ours, {"torchmetrics": theirs}, FLOAT32_TOLERANCE, **options)


def three_in_a_collection(module, batches):
    names = "AUROC", "ROC", "PrecisionRecallCurve"
    members = {name: new_metric(module, name, batches) for name in names}
    return update_only(torchmetrics.MetricCollection(members), batches).compute()


def as_arrays(values):
    curves = [*values["ROC"], *values["PrecisionRecallCurve"]]
    return torch.cat([values["AUROC"][None], *curves]).numpy()


WORKLOADS = [
    Workload(
        "`AUROC`, `ROC` and `PrecisionRecallCurve` in a collection, 1M rows in batches of 1,024",
        binary_batches,
        lambda library, batches: three_in_a_collection(swap_module(library), batches),
        {"torchmetrics": partial(three_in_a_collection, torchmetrics)},
        FLOAT32_TOLERANCE,
        read_answer=as_arrays,
    ),
    loop(
        "`AUROC` metric, 1M rows in batches of 1,024",
        binary_batches,
        "AUROC",
        update_and_compute,
    ),
    loop(
        "`AveragePrecision` metric, 1M rows in batches of 1,024",
        binary_batches,
        "AveragePrecision",
        update_and_compute,
    ),
    loop(
        "`AUROC` metric with a value at each step, 1M rows in batches of 1,024",
        binary_batches,
        "AUROC",
        forward_and_compute,
        slow_peers=True,
    ),
    loop(
        "`AUROC` metric on logits of 10 classes, 1M rows in batches of 1,024",
        partial(logit_batches, 10**6, 10, batch_rows=1024),
        "AUROC",
        update_and_compute,
        slow_peers=True,
    ),
    loop(
        "`AUROC.update` alone, 50 batches of 256 x 1,000 logits",
        partial(logit_batches, 50 * 256, 1000, batch_rows=256),
        "AUROC",
        update_only,
        read_answer=lambda metric: metric.compute().item(),
    ),
]
