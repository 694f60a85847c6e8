"""Methods of the counts, on a table of 1M rows. Each peer is plain NumPy over every row."""

from functools import partial

import numpy as np

from .. import data
from ..workload import Workload


def from_zero(column):
    """Put the origin of a curve before a column."""
    return np.append(0.0, column)


def numpy_best_f1(counts):
    f1 = 2 * counts.tp / (counts.tp + counts.fp + counts.positives)
    return f1.max()


def numpy_best_youden(counts):
    youden = counts.tp / counts.positives - counts.fp / counts.negatives
    return youden.max()


def numpy_best_recall(counts):
    is_precise = counts.tp >= 0.8 * (counts.tp + counts.fp)
    return counts.tp[is_precise].max() / counts.positives


def numpy_roc_auc(counts):
    recall = from_zero(counts.tp / counts.positives)
    fpr = from_zero(counts.fp / counts.negatives)
    return np.trapezoid(recall, fpr)


def numpy_average_precision(counts):
    precision = counts.tp / (counts.tp + counts.fp)
    return np.diff(from_zero(counts.tp)) @ precision / counts.positives


def numpy_pr_auc(counts):
    """Integrate precision over recall, with TP linear in the flagged rows between thresholds."""
    tp = from_zero(counts.tp)
    flagged = from_zero(counts.tp + counts.fp)
    slope = np.diff(tp) / np.diff(flagged)
    intercept = tp[:-1] - slope * flagged[:-1]
    # The first step starts at the origin, so its intercept is 0 and it needs no logarithm.
    log_growth = from_zero(np.log1p(np.diff(flagged[1:]) / flagged[1:-1]))
    step_areas = slope * (np.diff(tp) + intercept * log_growth)
    return step_areas.sum() / counts.positives


def numpy_equal_error_rate(counts):
    """Find the false positive rate at which it and the recall add up to 1."""
    fpr = from_zero(counts.fp / counts.negatives)
    recall = from_zero(counts.tp / counts.positives)
    return np.interp(1, fpr + recall, fpr)


def numpy_gains(counts):
    """Give the recall at each tenth of the rows."""
    flagged = from_zero(counts.tp + counts.fp)
    deciles = np.arange(1, 11) * flagged[-1] / 10
    return np.interp(deciles, flagged, from_zero(counts.tp)) / counts.positives


def numpy_log_loss(counts):
    positives = np.diff(from_zero(counts.tp))
    negatives = np.diff(from_zero(counts.fp))
    total = positives @ np.log(counts.thresholds) + negatives @ np.log1p(-counts.thresholds)
    return -total / (counts.positives + counts.negatives)


def method(name, call, peer):
    """Make the workload of `call(counts)`."""
    return Workload(
        f"{name}, table of 1M rows",
        make=partial(data.binary, 10**6),
        prepare=lambda library, sample: library.threshold_counts(sample.y, sample.score),
        ours=lambda library, counts: call(counts),
        peers={"NumPy over every row": peer},
    )


WORKLOADS = [
    method("best F1", lambda counts: counts.best("f1").f1, numpy_best_f1),
    method("best Youden's J", lambda counts: counts.best("youden").youden, numpy_best_youden),
    method(
        "best recall at 80% precision",
        lambda counts: counts.best("recall", min_precision=0.8).recall,
        numpy_best_recall,
    ),
    method("roc_auc", lambda counts: counts.roc_auc(), numpy_roc_auc),
    method("average_precision", lambda counts: counts.average_precision(), numpy_average_precision),
    method("pr_auc", lambda counts: counts.pr_auc(), numpy_pr_auc),
    method("equal_error_rate", lambda counts: counts.equal_error_rate(), numpy_equal_error_rate),
    method("gains", lambda counts: counts.gains()["gain"], numpy_gains),
    method("log_loss", lambda counts: counts.log_loss(), numpy_log_loss),
]
