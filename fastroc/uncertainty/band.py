"""A confidence band for the ROC curve."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.values import check_range
from .._tables.summaries import recall_at_fpr
from .._tables.table import Table
from .._types import Array, Label
from . import percentiles
from .resampling import Resampler, Seed, as_n_resamples
from .results import RocBand
from .sample import as_sample, read_sample
from .sorted_rows import SortedRows

# The band has limits at this many equal steps of the false positive rate.
_N_STEPS = 200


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

    Pointwise means that the level holds at each false positive rate alone. The chance that the
    whole true curve lies within the band is lower. The ends of every curve rest on a few rows, so
    the resamples are always padded, as by `bootstrap_ci(method="padded")`.

    Parameters
    ----------
    y_true, y_score, n_resamples, confidence, cluster, sample_weight, pos_label, seed
        As in `bootstrap_ci`, for binary input.

    Returns
    -------
    RocBand

    See Also
    --------
    plot.roc : Draws it.
    roc_auc_ci : An interval for the area.

    References
    ----------
    - Efron and Tibshirani (1993). An Introduction to the Bootstrap. Chapman and Hall.

    Examples
    --------
    >>> import fastroc
    >>> y = [1, 1, 0, 1, 0, 0] * 50
    >>> band = fastroc.roc_band(y, [0.9, 0.8, 0.7, 0.6, 0.5, 0.4] * 50, seed=0)
    >>> print(band.fpr[20], band.low[20] < 2 / 3 < band.high[20])
    0.1 True
    """
    confidence = check_range(confidence, "(0, 1)", "confidence")
    n_resamples = as_n_resamples(n_resamples)
    sample = as_sample(read_sample(y_true, {"y_score": y_score}, sample_weight, cluster), pos_label)

    # Rows are drawn within their class. A cluster may hold both, so clusters are not.
    unit_classes = sample.positive if cluster is None else None
    resampler = Resampler([sample], unit_classes, n_resamples, seed)

    fpr = np.arange(_N_STEPS + 1) / _N_STEPS
    undefined = np.full_like(fpr, math.nan)
    if sample.warn_if_too_few():
        return RocBand(fpr, undefined, undefined, confidence)

    def measure_curves(classes: Sequence[SortedRows], draws: Array) -> Array:
        (rows,) = classes
        return np.array([_heights(table, fpr) for table in rows.each_table(draws)])

    (all_curves,) = resampler.run(measure_curves, padded=True)
    curves = percentiles.drop_undefined(all_curves)
    if len(curves) < 2:
        return RocBand(fpr, undefined, undefined, confidence)

    # Widen the percentiles about the sample's own curve, which always lies within the band.
    recall = recall_at_fpr(sample.counts(sample.models[0])._table, fpr)
    low, high = percentiles.central_range(curves, confidence)
    widening = percentiles.widening_factor(sample.sizes, confidence)
    low = recall + widening * (low - recall)
    high = recall + widening * (high - recall)
    return RocBand(fpr, low.clip(0, recall), high.clip(recall, 1), confidence)


def _heights(table: Table, fpr: Array) -> Array:
    """Return the recall at each false positive rate, or nan if the table lacks a class."""
    if not all(table.totals):
        return np.full_like(fpr, math.nan)
    tp = np.interp(fpr * table.negatives, np.append(0, table.fp), np.append(0, table.tp))
    return tp / table.positives
