"""Draw results with matplotlib. Each function returns the Axes that it drew on.

matplotlib is imported only when something is drawn.
"""

from ._calibration import calibration
from ._curves import det, gains, precision_recall
from ._decision import decision_curve
from ._matrix import confusion_matrix
from ._roc import mean_roc, roc
from ._scores import thresholds

__all__ = [
    "calibration",
    "confusion_matrix",
    "decision_curve",
    "det",
    "gains",
    "mean_roc",
    "precision_recall",
    "roc",
    "thresholds",
]
