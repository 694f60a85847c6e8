"""A confidence band for the ROC curve."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.values import check_count, check_range
from .._tables.table import Table
from .._types import Array, Label
from . import limits
from .ranking import Ranking
from .resampling import Resampler, Seed
from .results import RocBand
from .sample import as_sample


def roc_band(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    n_resamples: int = 2000,
    confidence: float = 0.95,
    cluster: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
    seed: Seed = None,
) -> RocBand:
    """Compute a pointwise bootstrap band for the ROC curve, which `fastroc.plot.roc` can draw.

    Pointwise means that the level holds at each false positive rate alone. The chance that the whole true curve
    lies within the band is lower. The ends of every curve rest on a few rows, so the resamples are always padded,
    as by `bootstrap_ci(method="padded")`.

    Parameters
    ----------
    y_true, y_score, n_resamples, confidence, cluster, sample_weight, pos_label, seed
        As in `bootstrap_ci`, for binary input.

    Returns
    -------
    RocBand

    Examples
    --------
    >>> import fastroc
    >>> band = fastroc.roc_band([1, 1, 0, 1, 0, 0] * 50, [0.9, 0.8, 0.7, 0.6, 0.5, 0.4] * 50, seed=0)
    >>> print(band.fpr[20], band.low[20] < 2 / 3 < band.high[20])
    0.1 True
    """
    confidence = check_range(confidence, "(0, 1)", "confidence")
    n_resamples = check_count(n_resamples, 2, "n_resamples")
    sample = as_sample(y_true, sample_weight, cluster, pos_label, y_score=y_score)
    resampler = Resampler([sample], sample.positive if cluster is None else None, n_resamples, seed)
    fpr = np.arange(201) / 200
    undefined = np.full_like(fpr, math.nan)

    def curve(table: Table) -> Array:
        if not all(table.totals):
            return undefined
        return np.interp(fpr * table.negatives, np.append(0, table.fp), np.append(0, table.tp)) / table.positives

    def measure(rankings: Sequence[Ranking], times: Array) -> Array:
        return np.array([curve(table) for table in rankings[0].each_table(times)])

    if sample.too_few() or len(curves := limits.defined(resampler.run(measure, padded=True)[0])) < 2:
        return RocBand(fpr, undefined, undefined, confidence)
    seen = np.asarray(sample.counts(sample.models[0]).recall_at(fpr=fpr))
    stretch = limits.stretch(sample.sizes(), confidence)
    low, high = (seen + stretch * (limit - seen) for limit in limits.percentiles(curves, confidence))
    return RocBand(fpr, low.clip(0, seen), high.clip(seen, 1), confidence)
