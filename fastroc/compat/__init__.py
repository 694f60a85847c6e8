"""The drop-ins: functions with scikit-learn's names, signatures and conventions.

scikit-learn's special cases, such as an average precision of 0 without positives, live here and
nowhere else in fastroc. Pickled scorers name the module of each drop-in, so none of them may move.
"""

from typing import TYPE_CHECKING

from .. import _lazy

# The drop-ins of each module. `fastroc` and `fastroc.metrics` both have them all.
DROP_INS = {
    "curves": [
        "auc",
        "confusion_matrix_at_thresholds",
        "det_curve",
        "precision_recall_curve",
        "roc_curve",
    ],
    "fscores": [
        "f1_score",
        "fbeta_score",
        "jaccard_score",
        "precision_recall_fscore_support",
        "precision_score",
        "recall_score",
    ],
    "matrices": [
        "accuracy_score",
        "balanced_accuracy_score",
        "cohen_kappa_score",
        "confusion_matrix",
        "matthews_corrcoef",
        "multilabel_confusion_matrix",
    ],
    "plots": ["plot_confusion_matrix", "plot_precision_recall_curve", "plot_roc_curve"],
    "probabilities": ["brier_score_loss", "log_loss", "top_k_accuracy_score"],
    "ranking": ["average_precision_score", "roc_auc_score"],
    "relevance": [
        "coverage_error",
        "dcg_score",
        "label_ranking_average_precision_score",
        "label_ranking_loss",
        "ndcg_score",
    ],
    "report": ["classification_report"],
}

if TYPE_CHECKING:
    from . import averages as averages
else:
    __getattr__, __dir__ = _lazy.attach(__name__, ["averages"], DROP_INS)
