"""An epoch through the `torchmetrics.Metric` interface, where only the import differs."""

import functools

import numpy as np
import torch
import torchmetrics

from fastroc.integrations import torchmetrics as ours

from .. import data
from ..timing import Workload, sized


def in_batches(preds, target):
    return (list(zip(torch.from_numpy(preds).split(1024), torch.from_numpy(target).split(1024), strict=True)),)


def binary_rows():
    y, score = data.standard(sized(1_000_000), np.float32)
    return in_batches(score, y)


def logits_of_ten_classes():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 10, sized(1_000_000))
    return in_batches(rng.standard_normal((len(y), 10), np.float32) + np.eye(10, dtype=np.float32)[y], y)


def epoch(library, name, step, options, batches):
    metric = getattr(library, name)(**options)
    for batch in batches:
        getattr(metric, step)(*batch)
    return metric.compute().item()


def workload(title, make, name, step="update", **options):
    mine, theirs = (functools.partial(epoch, library, name, step, options) for library in (ours, torchmetrics))
    return Workload(f"{title}, 1M rows in batches of 1,024", make, mine, {"torchmetrics": theirs}, tolerance=1e-6)


WORKLOADS = [
    workload("`AUROC` metric", binary_rows, "AUROC", task="binary"),
    workload("`AveragePrecision` metric", binary_rows, "AveragePrecision", task="binary"),
    workload("`AUROC` metric with a value at each step", binary_rows, "AUROC", "forward", task="binary"),
    workload(
        "`AUROC` metric on logits of 10 classes", logits_of_ten_classes, "AUROC", task="multiclass", num_classes=10
    ),
]
