"""Rows that arrive in batches."""

import functools

import numpy as np
import torch
from torchmetrics import classification

import fastroc

from .. import data
from ..timing import Workload
from .binary import SIZES


def batches(n):
    y, score = (torch.from_numpy(column).split(1024) for column in data.standard(n, np.float32))
    return (list(zip(y, score, strict=True)),)


def stream_ours(pairs):
    accumulator = fastroc.Accumulator()
    for y, score in pairs:
        accumulator.update(y, score)
    return accumulator.compute().roc_auc()


def stream_torchmetrics(pairs):
    metric = classification.BinaryAUROC()
    for y, score in pairs:
        metric.update(score, y)
    return metric.compute().item()


WORKLOADS = [
    *(
        Workload(
            f"AUC of {size} rows in torch batches of 1,024",
            functools.partial(batches, SIZES[size]),
            stream_ours,
            {"torchmetrics": stream_torchmetrics},
        )
        for size in ("1M", "10M")
    ),
]
