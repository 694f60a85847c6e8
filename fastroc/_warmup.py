"""Compile ahead of the first call, by making calls that reach each kernel."""

import itertools
from collections.abc import Iterable

import numpy as np
from numpy.typing import DTypeLike

from . import _tuning
from ._engines.rows import Rows
from ._kernels.switch import either, insisting
from ._types import Array, MetricName
from .compat.curves import roc_curve
from .compat.fscores import f1_score
from .compat.ranking import average_precision_score, roc_auc_score
from .counts import threshold_counts
from .grouped import grouped_counts
from .streaming import Accumulator, trays
from .uncertainty.bootstrap import bootstrap_ci
from .uncertainty.delong import delong_test

_AREAS: list[MetricName] = ["roc_auc", "average_precision"]


@insisting("compile")
def warmup(
    score_dtypes: Iterable[DTypeLike] = ("float32", "float64"), *, weighted: bool = False, everything: bool = False
) -> None:
    """Compile, or load from the cache, the kernels of the binary metrics, curves and `Accumulator`.

    Otherwise each compiles when large input first needs it, or after small input has spent a fraction of a second
    without it. Call this while building a container image, or before timing, serving requests or forking workers.

    Parameters
    ----------
    score_dtypes : iterable of dtypes
        The dtypes that scores will have.
    weighted : bool
        Also compile the kernels for `sample_weight`.
    everything : bool
        Also compile those for weights, classes, groups, intervals, memory caps and scores of 16 bits or fewer.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.warmup(["float32"])
    """
    rows = np.arange(_tuning.SMALL + 1)
    labels = rows % 2
    for weights in (None, rows % 7 / 2) if weighted or everything else (None,):
        f1_score(rows % 3, labels, sample_weight=weights, average="micro")
        for dtype in [score_dtypes] if isinstance(score_dtypes, str | type | np.dtype) else score_dtypes:
            # Long ties, a long range of distinct scores and few rows each take their own way through the kernels.
            _warm_binary(labels, (rows % 3 * 1.1).astype(dtype), weights)
            some = Rows(labels, (rows % 101 * 1.1).astype(dtype), weights).cut(slice(2 * _tuning.LEAF))
            _warm_binary(*some)
            roc_auc_score(labels, labels.astype(dtype))  # Round float32 scores take the histogram.
            _warm_binary(*some.cut(slice(100)))
            if everything:
                _warm_the_rest(*some)
    if everything:
        _warm_narrow_scores(np.arange(_tuning.HISTOGRAM_ROWS) % 2)


def _warm_binary(labels: Array, scores: Array, weights: Array | None) -> None:
    for metric in (roc_auc_score, average_precision_score, roc_curve):
        metric(labels, scores, sample_weight=weights)
    roc_auc_score(labels, scores, sample_weight=weights, max_fpr=0.5)
    counts = threshold_counts(labels, scores, weights)
    for each in (labels, labels == 1):
        accumulator = Accumulator()
        accumulator.update(each[:1000], scores[:1000], None if weights is None else weights[:1000])
        counts += accumulator.compute()
    counts.roc_curve(), counts.roc_auc(), counts.roc_auc(max_fpr=0.5), counts.average_precision()
    counts.ks(), counts.pr_auc(), counts.gini()


def _warm_the_rest(labels: Array, scores: Array, weights: Array | None) -> None:
    rare = np.eye(_tuning.WIDE_ROWS, _tuning.WIDE_COLUMNS, dtype=bool)
    roc_auc_score(rare, rare.astype(scores.dtype))
    roc_auc_score(rare[:64, :2], rare[:64, :2].astype(scores.dtype), max_fpr=0.5)
    grouped_counts(labels, scores, np.arange(len(labels)) % 3, sample_weight=weights).table(_AREAS)
    delong_test(labels, scores, scores[::-1], sample_weight=weights, method="padded")
    for name, cluster in itertools.product(_AREAS, (None, np.arange(len(labels)) // 4)):
        bootstrap_ci(labels, scores, name, None, 2, 0.95, cluster, weights, seed=0, method="padded")
    capped = Accumulator(max_bytes=1024)
    for _ in range(2):
        capped.update(labels, scores, weights)
    capped.compute().ks()


def _warm_narrow_scores(labels: Array) -> None:
    for dtype, each in itertools.product(("float16", "float32", "uint8"), (labels, labels == 1)):
        roc_auc_score(each, labels.astype(dtype))  # Such float32 is what bfloat16 is widened to.
    for weights in (None, np.ones(2)):  # A report on many classes counts its decisions so.
        threshold_counts(labels[:2], labels[:2].astype(np.uint8), weights)
    Accumulator().update(labels, labels.astype(np.float16))
    either(trays.compile_for_tensors, lambda: None, 0)
