"""Rows that arrive in batches, sums of counts, and scores of 16 bits or fewer."""

import functools

import numpy as np
import torch
from sklearn import metrics
from torchmetrics import classification

import fastroc

from .. import data
from ..timing import Growth, Workload, sized
from .binary import SIZES
from .classes import many_classes


def narrow(dtype):
    """The scores as they are given to us, and as they are given to scikit-learn, which lacks bfloat16."""
    y, score = data.standard(10**6, np.float32)
    if dtype == "bfloat16":
        tensor = torch.from_numpy(score).bfloat16()
        return y, tensor, tensor.float().numpy()
    return y, *[(score * 255 if dtype == "uint8" else score).astype(dtype)] * 2


def batches(n, rows=1024, dtype=torch.float32):
    """Pairs of tensors, and the same rows as two arrays, with float32 scores."""
    y, score = data.standard(n, np.float32)
    pairs = zip(torch.from_numpy(y).split(rows), torch.from_numpy(score).to(dtype).split(rows), strict=True)
    return list(pairs), y, score


def stream_ours(pairs, *whole):
    accumulator = fastroc.Accumulator()
    for y, score in pairs:
        accumulator.update(y, score)
    return accumulator.compute().roc_auc()


def stream_torchmetrics(pairs, *whole):
    metric = classification.BinaryAUROC()
    for y, score in pairs:
        metric.update(score, y)
    return metric.compute().item()


def stream_classes(y, scores, rows=1024, max_bytes=None):
    accumulator = fastroc.ClassAccumulator(range(scores.shape[1]), max_bytes=max_bytes)
    for start in range(0, len(y), rows):
        accumulator.update(y[start : start + rows], scores[start : start + rows])
    return accumulator.compute().roc_auc(undefined="skip")


def stream_capped(y, scores):
    """Under the least cap that there is: 32 cells for each class."""
    return stream_classes(y, scores, 256, 1024 * scores.shape[1])


def check_capped(answer, y, scores):
    assert abs(answer - stream_classes(y, scores)) < 0.02


def shards(count):
    """Counts of 10,000 rows each, accumulators that have counted the same, and all the rows."""
    y, score = data.standard(sized(count, 20) * 10_000)
    parts = list(zip(*(np.array_split(column, sized(count, 20)) for column in (y, score)), strict=True))
    accumulators = [fastroc.Accumulator() for _ in parts]
    for accumulator, part in zip(accumulators, parts, strict=True):
        accumulator.update(*part)
        accumulator.compute().ks()
    return [fastroc.threshold_counts(*part) for part in parts], accumulators, y, score


def sum_counts(counts, *rest):
    return sum(counts).roc_auc()


def check_sum(answer, counts, accumulators, y, score):
    assert answer == fastroc.roc_auc_score(y, score)


WORKLOADS = [
    *(
        Workload(
            f"AUC, 1M {dtype}",
            functools.partial(narrow, dtype),
            lambda y, score, _: fastroc.roc_auc_score(y, score),
            {"scikit-learn": lambda y, _, score: metrics.roc_auc_score(y, score)},
        )
        for dtype in ("float16", "bfloat16", "uint8")
    ),
    *(
        Workload(
            f"AUC of {size} rows in torch batches of 1,024",
            functools.partial(batches, SIZES[size]),
            stream_ours,
            {"torchmetrics": stream_torchmetrics},
        )
        for size in ("1M", "10M")
    ),
    *(
        Workload(
            f"AUC of 10M {dtype} in torch batches of {rows:,}",
            functools.partial(batches, 10**7, rows, getattr(torch, dtype)),
            stream_ours,
            {"our one call on float32": lambda pairs, y, score: fastroc.roc_auc_score(y, score)},
            tolerance,
        )
        for rows in (1024, 65_536)
        for dtype, tolerance in (("float32", 0), ("bfloat16", 1e-3))  # Rounding to bfloat16 ties some scores.
    ),
    Workload(
        "one-vs-rest AUC, 50,000 x 1,000 float32 in batches of 1,024",
        many_classes,
        stream_classes,
        {"scikit-learn": functools.partial(metrics.roc_auc_score, multi_class="ovr")},
    ),
    Workload(
        "one-vs-rest AUC under the least cap, 20,000 x 1,000 float32 in batches of 256",
        functools.partial(many_classes, 20_000),
        stream_capped,
        {"our uncapped accumulator": functools.partial(stream_classes, rows=256)},
        0.02,
    ),
    Workload(
        "sum() of 1,000 counts of 10,000 rows",
        functools.partial(shards, 1000),
        sum_counts,
        {"our accumulators": lambda counts, accumulators, *rows: sum(accumulators).compute().roc_auc()},
    ),
]
GROWTH = [
    Growth("sum() of counts of 10,000 rows, by counts", shards, sum_counts, 100, check_sum),
    Growth(
        "ClassAccumulator of 1,000 classes under the least cap, by rows",
        many_classes,
        stream_capped,
        2000,
        check_capped,
    ),
]
