"""Fast, exact evaluation of classifiers: ROC, precision-recall, AUC and confusion matrices.

scikit-learn's functions are here under their own names, and give the same answers:

>>> import fastroc
>>> y = [1, 0, 1, 1, 0, 1, 0]
>>> score = [0.8, 0.4, 0.6, 0.7, 0.2, 0.3, 0.1]
>>> round(fastroc.roc_auc_score(y, score), 3)
0.917

To ask several questions of the same scores, sort them once with `threshold_counts`:

>>> counts = fastroc.threshold_counts(y, score)
>>> round(counts.average_precision(), 3)
0.95
>>> counts.best("recall", min_precision=0.9)
OperatingPoint(threshold=0.6, tp=3, fp=0, fn=1, tn=3)

Where to go next:

- `class_counts` does the same for several classes, and `grouped_counts` for each group of rows.
- `Accumulator` and `ClassAccumulator` take rows a batch at a time.
- `roc_auc_ci`, `compare` and `bootstrap_ci` give confidence intervals and compare models.
- `evaluate` makes a whole report, with subgroups.
- `plot` draws curves, and `metrics` stands in for all of `sklearn.metrics`.
- `integrations` has modules for PyTorch, XGBoost, LightGBM, Dask and Spark.
"""

from . import integrations as integrations
from . import metrics as metrics
from . import plot
from ._threads import get_num_threads, set_num_threads
from ._warmup import warmup
from ._warnings import UndefinedMetricWarning
from .compat.curves import (
    auc,
    confusion_matrix_at_thresholds,
    det_curve,
    precision_recall_curve,
    roc_curve,
)
from .compat.fscores import (
    f1_score,
    fbeta_score,
    jaccard_score,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
)
from .compat.matrices import (
    accuracy_score,
    balanced_accuracy_score,
    cohen_kappa_score,
    confusion_matrix,
    matthews_corrcoef,
    multilabel_confusion_matrix,
)
from .compat.plots import plot_confusion_matrix, plot_precision_recall_curve, plot_roc_curve
from .compat.probabilities import brier_score_loss, log_loss, top_k_accuracy_score
from .compat.ranking import average_precision_score, roc_auc_score
from .compat.relevance import (
    coverage_error,
    dcg_score,
    label_ranking_average_precision_score,
    label_ranking_loss,
    ndcg_score,
)
from .compat.report import classification_report
from .counts import ThresholdCounts, counts_from_totals, threshold_counts
from .grouped import GroupedAuc, GroupedCounts, grouped_counts, grouped_roc_auc
from .multiclass import ClassCounts, ClassPoints, class_counts
from .points import OperatingPoint
from .report.evaluation import evaluate
from .report.records import ModelReport
from .report.results import Report
from .streaming import Accumulator, ClassAccumulator
from .uncertainty.band import roc_band
from .uncertainty.bootstrap import bootstrap_ci
from .uncertainty.comparison import Comparison, compare
from .uncertainty.delong import delong_test, roc_auc_ci, unpaired_test
from .uncertainty.results import Interval, PairedTest, RocBand

__version__ = "0.1.0"

__all__ = [
    "Accumulator",
    "ClassAccumulator",
    "ClassCounts",
    "ClassPoints",
    "Comparison",
    "GroupedAuc",
    "GroupedCounts",
    "Interval",
    "ModelReport",
    "OperatingPoint",
    "PairedTest",
    "Report",
    "RocBand",
    "ThresholdCounts",
    "UndefinedMetricWarning",
    "accuracy_score",
    "auc",
    "average_precision_score",
    "balanced_accuracy_score",
    "bootstrap_ci",
    "brier_score_loss",
    "class_counts",
    "classification_report",
    "cohen_kappa_score",
    "compare",
    "confusion_matrix",
    "confusion_matrix_at_thresholds",
    "counts_from_totals",
    "coverage_error",
    "dcg_score",
    "delong_test",
    "det_curve",
    "evaluate",
    "f1_score",
    "fbeta_score",
    "get_num_threads",
    "grouped_counts",
    "grouped_roc_auc",
    "jaccard_score",
    "label_ranking_average_precision_score",
    "label_ranking_loss",
    "log_loss",
    "matthews_corrcoef",
    "multilabel_confusion_matrix",
    "ndcg_score",
    "plot",
    "plot_confusion_matrix",
    "plot_precision_recall_curve",
    "plot_roc_curve",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
    "roc_auc_ci",
    "roc_auc_score",
    "roc_band",
    "roc_curve",
    "set_num_threads",
    "threshold_counts",
    "top_k_accuracy_score",
    "unpaired_test",
    "warmup",
]
