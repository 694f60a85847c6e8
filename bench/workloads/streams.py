"""Rows that arrive in batches, sums of counts, and scores of 16 bits or fewer."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import torch
from sklearn import metrics
from torchmetrics.classification import BinaryAUROC

import fastroc

from .. import data
from ..markdown import row_count
from ..workload import Workload

# The least cap leaves each class 32 cells, so its AUC is only this close to the exact one.
CAPPED_TOLERANCE = 0.02
LEAST_BYTES_PER_CLASS = 1024


def narrow_scores(dtype):
    """Make the workload of an AUC whose scores have 16 bits or fewer."""

    def make():
        y, score, _ = data.binary(10**6, "float32")
        if dtype == "bfloat16":
            # scikit-learn lacks bfloat16, so it gets the same values as float32.
            tensor = torch.from_numpy(score).bfloat16()
            return SimpleNamespace(y=y, score=tensor, peer_score=tensor.float().numpy())
        if dtype == "uint8":
            score = score * 255
        score = score.astype(dtype)
        return SimpleNamespace(y=y, score=score, peer_score=score)

    return Workload(
        f"AUC, 1M {dtype}",
        make=make,
        ours=lambda library, rows: library.roc_auc_score(rows.y, rows.score),
        peers={"scikit-learn": lambda rows: metrics.roc_auc_score(rows.y, rows.peer_score)},
    )


def bfloat16_beside_float16():
    def make():
        y, score, _ = data.binary(10**7, "float32")
        # These values are exact in both formats, so that the two sides have one answer.
        half = torch.from_numpy(score).bfloat16().half()
        return SimpleNamespace(y=y, score=half.bfloat16(), half=half)

    return Workload(
        "AUC, 10M bfloat16",
        make=make,
        ours=lambda library, rows: library.roc_auc_score(rows.y, rows.score),
        peers={"our float16": lambda rows: fastroc.roc_auc_score(rows.y, rows.half)},
    )


def tensor_stream(n_rows, dtype, batch_rows):
    """Draw binary rows as two tensors, and as a list of (y, score) batches of them."""
    sample = data.binary(n_rows, "float32")
    y = torch.from_numpy(sample.y)
    score = torch.from_numpy(sample.score).to(getattr(torch, dtype))
    batches = list(zip(y.split(batch_rows), score.split(batch_rows), strict=True))
    return SimpleNamespace(y=y, score=score, batches=batches)


def accumulate(library, stream):
    accumulator = library.Accumulator()
    for y, score in stream.batches:
        accumulator.update(y, score)
    return accumulator.compute().roc_auc()


def torchmetrics_accumulate(stream):
    metric = BinaryAUROC()
    for y, score in stream.batches:
        metric.update(score, y)
    return metric.compute().item()


def binary_stream(n_rows, dtype, batch_rows, with_torchmetrics=False):
    """Make the workload of an `Accumulator`, beside one call on the same rows."""
    peers = {"our one call": lambda stream: fastroc.roc_auc_score(stream.y, stream.score)}
    if with_torchmetrics:
        peers["torchmetrics"] = torchmetrics_accumulate
    return Workload(
        f"AUC of {row_count(n_rows)} {dtype} in torch batches of {batch_rows:,}",
        make=partial(tensor_stream, n_rows, dtype, batch_rows),
        ours=accumulate,
        peers=peers,
        slow_peers=n_rows >= 10**7,
    )


def streamed_class_counts(library, sample, batch_rows, max_bytes=None):
    """Give the counts of a sample that a `ClassAccumulator` takes in batches."""
    n_rows, n_classes = sample.score.shape
    accumulator = library.ClassAccumulator(range(n_classes), max_bytes=max_bytes)
    for start in range(0, n_rows, batch_rows):
        batch = slice(start, start + batch_rows)
        accumulator.update(sample.y[batch], sample.score[batch])
    return accumulator.compute()


def accumulate_classes(library, sample, batch_rows=1024):
    return streamed_class_counts(library, sample, batch_rows).roc_auc(undefined="skip")


def accumulate_classes_capped(library, sample):
    """Give the middle of the AUC's bounds, since the least cap leaves the AUC itself in doubt."""
    max_bytes = LEAST_BYTES_PER_CLASS * sample.score.shape[1]
    counts = streamed_class_counts(library, sample, batch_rows=256, max_bytes=max_bytes)
    return np.mean([each.roc_auc_bounds() for each in counts.values() if each.positives])


def one_vs_rest_auc(sample):
    return fastroc.roc_auc_score(sample.y, sample.score, multi_class="ovr")


def counted_shards(library, sample, n_shards):
    """Cut a sample into shards, and give the counts of each."""
    n_shards = data.sized(n_shards, tiny=20)
    labels = np.array_split(sample.y, n_shards)
    scores = np.array_split(sample.score, n_shards)
    counts = [library.threshold_counts(y, score) for y, score in zip(labels, scores, strict=True)]
    return SimpleNamespace(counts=counts, y=sample.y, score=sample.score)


WORKLOADS = [
    narrow_scores("float16"),
    narrow_scores("bfloat16"),
    bfloat16_beside_float16(),
    narrow_scores("uint8"),
    binary_stream(100_000, "float32", 32, with_torchmetrics=True),
    binary_stream(10**6, "float32", 1024, with_torchmetrics=True),
    binary_stream(10**7, "float32", 1024, with_torchmetrics=True),
    binary_stream(10**7, "bfloat16", 1024),
    binary_stream(10**7, "float32", 65_536),
    binary_stream(10**7, "bfloat16", 65_536),
    Workload(
        "one-vs-rest AUC, 50,000 x 1,000 float32 in batches of 1,024",
        make=partial(data.multiclass, 50_000, 1000, "float32"),
        ours=accumulate_classes,
        peers={"our one call": one_vs_rest_auc},
    ),
    Workload(
        "one-vs-rest AUC under the least cap, 20,000 x 1,000 float32 in batches of 256",
        make=partial(data.multiclass, 20_000, 1000, "float32"),
        ours=accumulate_classes_capped,
        peers={"our uncapped accumulator": partial(accumulate_classes, fastroc, batch_rows=256)},
        tolerance=CAPPED_TOLERANCE,
    ),
    Workload(
        "sum() of 1,000 counts of 10,000 rows",
        make=partial(data.binary, 10**7),
        prepare=partial(counted_shards, n_shards=1000),
        ours=lambda library, shards: sum(shards.counts).roc_auc(),
        peers={"our one call": lambda shards: fastroc.roc_auc_score(shards.y, shards.score)},
    ),
]
