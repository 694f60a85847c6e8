"""Fast, exact evaluation of classifiers: ROC, precision-recall, AUC and confusion matrices."""

from ._threads import get_num_threads, set_num_threads
from ._warnings import UndefinedMetricWarning
from .compat.curves import auc, confusion_matrix_at_thresholds, det_curve, precision_recall_curve, roc_curve
from .compat.fscores import f1_score, fbeta_score, precision_recall_fscore_support, precision_score, recall_score
from .compat.matrices import accuracy_score, balanced_accuracy_score, confusion_matrix, matthews_corrcoef, multilabel_confusion_matrix
from .multiclass import ClassCounts, class_counts
from .grouped import grouped_roc_auc
from .streaming import Accumulator, ClassAccumulator
from .uncertainty.bootstrap import bootstrap_ci, roc_band
from .uncertainty.delong import delong_test, roc_auc_ci
from .points import OperatingPoint
from .compat.ranking import average_precision_score, roc_auc_score
from .counts import ThresholdCounts, threshold_counts

__version__ = "0.1.0"
