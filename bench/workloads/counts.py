"""Functions of the counts, on a table of 1M rows: a millisecond is a nanosecond a row. Each peer is plain NumPy."""

import numpy as np

import fastroc

from ..data import standard
from ..timing import Workload


def table():
    return (fastroc.threshold_counts(*standard(10**6)),)


def from_zero(column):
    return np.append(0.0, column)


def scan_f1(counts):
    return (2 * counts.tp / (counts.tp + counts.fp + counts.positives)).max()


def scan_youden(counts):
    return (counts.tp / counts.positives - counts.fp / counts.negatives).max()


def scan_recall(counts):
    return counts.tp[counts.tp >= 0.8 * (counts.tp + counts.fp)].max() / counts.positives


def scan_pr_auc(counts):
    tp, flagged = from_zero(counts.tp), from_zero(counts.tp + counts.fp)
    share = np.diff(tp) / np.diff(flagged)
    logs = from_zero(np.log1p(np.diff(flagged[1:]) / flagged[1:-1]))
    return (share * (np.diff(tp) + (tp[:-1] - share * flagged[:-1]) * logs)).sum() / counts.positives


def scan_equal_error_rate(counts):
    fpr = from_zero(counts.fp / counts.negatives)
    return np.interp(1, fpr + from_zero(counts.tp / counts.positives), fpr)


def scan_gains(counts):
    flagged = from_zero(counts.tp + counts.fp)
    return np.interp(np.arange(1, 11) * flagged[-1] / 10, flagged, from_zero(counts.tp)) / counts.positives


WORKLOADS = [
    Workload(f"{name}, table of 1M rows", table, ours, {"NumPy over every row": scan})
    for name, ours, scan in [
        ("best F1", lambda counts: counts.best("f1").f1, scan_f1),
        ("best Youden's J", lambda counts: counts.best("youden").youden, scan_youden),
        ("best recall at 80% precision", lambda counts: counts.best("recall", min_precision=0.8).recall, scan_recall),
        ("pr_auc", lambda counts: counts.pr_auc(), scan_pr_auc),
        ("equal_error_rate", lambda counts: counts.equal_error_rate(), scan_equal_error_rate),
        ("gains", lambda counts: counts.gains()["gain"], scan_gains),
    ]
]
