"""Draw results with matplotlib, which is imported only when something is drawn. Each function returns the Axes."""

from ._curves import det, precision_recall, roc, thresholds
from ._matrix import confusion_matrix

__all__ = ["confusion_matrix", "det", "precision_recall", "roc", "thresholds"]
