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

from typing import TYPE_CHECKING

from . import _lazy, compat

# Every call needs NumPy and the kernels' loader, whose hooks must be in place before any fork.
from ._warmup import warmup as warmup

__version__ = "0.2.0"

# The public names of each module. A module is imported when one of its names is first used.
_NAMES = {
    "_threads": ["get_num_threads", "set_num_threads"],
    "_warmup": ["warmup"],
    "_warnings": ["UndefinedMetricWarning"],
    "counts": ["ThresholdCounts", "counts_from_totals", "threshold_counts"],
    "grouped": ["GroupedAuc", "GroupedCounts", "grouped_counts", "grouped_roc_auc"],
    "interval": ["Interval"],
    "multiclass": ["ClassCounts", "ClassPoints", "class_counts"],
    "points": ["OperatingPoint"],
    "report.evaluation": ["evaluate"],
    "report.records": ["ModelReport"],
    "report.results": ["Report"],
    "streaming": ["Accumulator", "ClassAccumulator"],
    "uncertainty.band": ["roc_band"],
    "uncertainty.bootstrap": ["bootstrap_ci"],
    "uncertainty.comparison": ["Comparison", "compare"],
    "uncertainty.delong": ["delong_test", "roc_auc_ci", "unpaired_test"],
    "uncertainty.results": ["PairedTest", "RocBand"],
}
_NAMES.update({f"compat.{module}": names for module, names in compat.DROP_INS.items()})

# Type checkers, editors and PyInstaller find the same names in this stub, which never runs.
if TYPE_CHECKING:
    from . import integrations as integrations
    from . import metrics as metrics
    from . import plot as plot
    from ._threads import get_num_threads as get_num_threads
    from ._threads import set_num_threads as set_num_threads
    from ._warnings import UndefinedMetricWarning as UndefinedMetricWarning
    from .compat.curves import auc as auc
    from .compat.curves import confusion_matrix_at_thresholds as confusion_matrix_at_thresholds
    from .compat.curves import det_curve as det_curve
    from .compat.curves import precision_recall_curve as precision_recall_curve
    from .compat.curves import roc_curve as roc_curve
    from .compat.fscores import f1_score as f1_score
    from .compat.fscores import fbeta_score as fbeta_score
    from .compat.fscores import jaccard_score as jaccard_score
    from .compat.fscores import precision_recall_fscore_support as precision_recall_fscore_support
    from .compat.fscores import precision_score as precision_score
    from .compat.fscores import recall_score as recall_score
    from .compat.matrices import accuracy_score as accuracy_score
    from .compat.matrices import balanced_accuracy_score as balanced_accuracy_score
    from .compat.matrices import cohen_kappa_score as cohen_kappa_score
    from .compat.matrices import confusion_matrix as confusion_matrix
    from .compat.matrices import matthews_corrcoef as matthews_corrcoef
    from .compat.matrices import multilabel_confusion_matrix as multilabel_confusion_matrix
    from .compat.plots import plot_confusion_matrix as plot_confusion_matrix
    from .compat.plots import plot_precision_recall_curve as plot_precision_recall_curve
    from .compat.plots import plot_roc_curve as plot_roc_curve
    from .compat.probabilities import brier_score_loss as brier_score_loss
    from .compat.probabilities import log_loss as log_loss
    from .compat.probabilities import top_k_accuracy_score as top_k_accuracy_score
    from .compat.ranking import average_precision_score as average_precision_score
    from .compat.ranking import roc_auc_score as roc_auc_score
    from .compat.relevance import coverage_error as coverage_error
    from .compat.relevance import dcg_score as dcg_score
    from .compat.relevance import (
        label_ranking_average_precision_score as label_ranking_average_precision_score,
    )
    from .compat.relevance import label_ranking_loss as label_ranking_loss
    from .compat.relevance import ndcg_score as ndcg_score
    from .compat.report import classification_report as classification_report
    from .counts import ThresholdCounts as ThresholdCounts
    from .counts import counts_from_totals as counts_from_totals
    from .counts import threshold_counts as threshold_counts
    from .grouped import GroupedAuc as GroupedAuc
    from .grouped import GroupedCounts as GroupedCounts
    from .grouped import grouped_counts as grouped_counts
    from .grouped import grouped_roc_auc as grouped_roc_auc
    from .interval import Interval as Interval
    from .multiclass import ClassCounts as ClassCounts
    from .multiclass import ClassPoints as ClassPoints
    from .multiclass import class_counts as class_counts
    from .points import OperatingPoint as OperatingPoint
    from .report.evaluation import evaluate as evaluate
    from .report.records import ModelReport as ModelReport
    from .report.results import Report as Report
    from .streaming import Accumulator as Accumulator
    from .streaming import ClassAccumulator as ClassAccumulator
    from .uncertainty.band import roc_band as roc_band
    from .uncertainty.bootstrap import bootstrap_ci as bootstrap_ci
    from .uncertainty.comparison import Comparison as Comparison
    from .uncertainty.comparison import compare as compare
    from .uncertainty.delong import delong_test as delong_test
    from .uncertainty.delong import roc_auc_ci as roc_auc_ci
    from .uncertainty.delong import unpaired_test as unpaired_test
    from .uncertainty.results import PairedTest as PairedTest
    from .uncertainty.results import RocBand as RocBand
else:
    __getattr__, __dir__ = _lazy.attach(__name__, ["integrations", "metrics", "plot"], _NAMES)
    __all__ = [name for name in __dir__() if name not in ("integrations", "metrics")]
