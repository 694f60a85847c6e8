"""Draw results with matplotlib, which is imported only when something is drawn. Each function returns the Axes."""

from ._curves import det, gains, precision_recall
from ._matrix import confusion_matrix
from ._roc import mean_roc, roc
from ._scores import calibration, thresholds

__all__ = ["calibration", "confusion_matrix", "det", "gains", "mean_roc", "precision_recall", "roc", "thresholds"]
