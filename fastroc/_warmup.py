"""Compile ahead of the first call."""

import itertools
from collections.abc import Iterable

import numpy as np
from numpy.typing import DTypeLike

from . import _tuning
from ._kernels.switch import either, insisting
from ._types import Array
from .compat.curves import roc_curve
from .compat.fscores import f1_score
from .compat.ranking import average_precision_score, roc_auc_score
from .streaming import Accumulator, trays
from .uncertainty.bootstrap import bootstrap_ci
from .uncertainty.delong import roc_auc_ci


@insisting("compile")
def warmup(
    score_dtypes: Iterable[DTypeLike] = ("float32", "float64"), *, weighted: bool = False, everything: bool = False
) -> None:
    """Compile, or load from the cache, the kernels of the binary metrics, curves and `Accumulator`.

    Each kernel otherwise compiles when it is first needed. Call this while building a container image, or before
    serving requests or forking workers. It covers int64 and bool labels.

    Parameters
    ----------
    score_dtypes : iterable of dtypes
        The dtypes that scores will have.
    weighted : bool
        Also compile the kernels for `sample_weight`.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.warmup(["float32"])
    """
    rows = np.arange(2 * _tuning.SMALL)
    for dtype in [score_dtypes] if isinstance(score_dtypes, str | type | np.dtype) else score_dtypes:
        for weights, labels in itertools.product((None, np.ones(len(rows)))[: 1 + weighted], (rows % 2, rows % 2 == 1)):
            scores = (rows % 3 * 1.1).astype(dtype)  # So many ties also reach the histogram that stands in for a sort.
            for metric in (roc_auc_score, average_precision_score, roc_curve):
                metric(labels, scores, sample_weight=weights)
            f1_score(rows % 3, labels, sample_weight=weights, average="micro")
            accumulator = Accumulator()
            accumulator.update(labels, scores, weights)
            counts = accumulator.compute() + accumulator.compute()
            counts.roc_auc(), counts.roc_auc(max_fpr=0.5), counts.average_precision(), counts.ks(), counts.pr_auc()
        roc_auc_score(rows[:8] % 2, scores[:8])
        if everything:
            rare = np.eye(_tuning.WIDE_ROWS, _tuning.WIDE_COLUMNS, dtype=bool)
            roc_auc_score(rare, rare.astype(dtype))
            roc_auc_ci(rows % 2, scores)
            for name in ("roc_auc", "average_precision"):
                bootstrap_ci(rows % 2, scores, name, n_resamples=2, method="padded", seed=0)
    if everything:
        _warm_streams(np.arange(_tuning.HISTOGRAM_ROWS) % 2)


def _warm_streams(labels: Array) -> None:
    for weights in None, np.ones(len(labels)):
        capped = Accumulator(max_bytes=1024)
        for _ in range(2):
            capped.update(labels, np.arange(len(labels)) * 1.1, weights)
    for dtype, each in itertools.product(("float16", "float32", "uint8"), (labels, labels == 1)):
        roc_auc_score(each, labels.astype(dtype))  # Such float32 is what bfloat16 is widened to.
    Accumulator().update(labels, labels.astype(np.float16))
    either(trays.compile_for_tensors, lambda: None, 0)
