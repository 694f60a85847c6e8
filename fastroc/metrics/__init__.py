"""A stand-in for `sklearn.metrics`: fastroc's function where it has the name, and otherwise scikit-learn's own object.

scikit-learn is imported only when one of its names is asked for.
"""

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..compat.curves import auc as auc
from ..compat.curves import confusion_matrix_at_thresholds as confusion_matrix_at_thresholds
from ..compat.curves import det_curve as det_curve
from ..compat.curves import precision_recall_curve as precision_recall_curve
from ..compat.curves import roc_curve as roc_curve
from ..compat.fscores import f1_score as f1_score
from ..compat.fscores import fbeta_score as fbeta_score
from ..compat.fscores import jaccard_score as jaccard_score
from ..compat.fscores import precision_recall_fscore_support as precision_recall_fscore_support
from ..compat.fscores import precision_score as precision_score
from ..compat.fscores import recall_score as recall_score
from ..compat.matrices import accuracy_score as accuracy_score
from ..compat.matrices import balanced_accuracy_score as balanced_accuracy_score
from ..compat.matrices import cohen_kappa_score as cohen_kappa_score
from ..compat.matrices import confusion_matrix as confusion_matrix
from ..compat.matrices import matthews_corrcoef as matthews_corrcoef
from ..compat.matrices import multilabel_confusion_matrix as multilabel_confusion_matrix
from ..compat.plots import plot_confusion_matrix as plot_confusion_matrix
from ..compat.plots import plot_precision_recall_curve as plot_precision_recall_curve
from ..compat.plots import plot_roc_curve as plot_roc_curve
from ..compat.probabilities import brier_score_loss as brier_score_loss
from ..compat.probabilities import log_loss as log_loss
from ..compat.probabilities import top_k_accuracy_score as top_k_accuracy_score
from ..compat.ranking import average_precision_score as average_precision_score
from ..compat.ranking import roc_auc_score as roc_auc_score
from ..compat.report import classification_report as classification_report

_OURS = [name for name, value in list(globals().items()) if getattr(value, "__module__", "").startswith("fastroc.")]

_ANY_SCORE = {"response_method": ("decision_function", "predict_proba")}
_PROBABILITY = {"response_method": "predict_proba"}
# Each scorer's function, and what `make_scorer` must be told about it.
_SCORERS: dict[str, tuple[Callable[..., Any], dict[str, Any]]] = {
    "accuracy": (accuracy_score, {}),
    "balanced_accuracy": (balanced_accuracy_score, {}),
    "matthews_corrcoef": (matthews_corrcoef, {}),
    "average_precision": (average_precision_score, _ANY_SCORE),
    "roc_auc": (roc_auc_score, _ANY_SCORE),
    "top_k_accuracy": (top_k_accuracy_score, _ANY_SCORE),
    "neg_brier_score": (brier_score_loss, _PROBABILITY | {"greater_is_better": False}),
    "neg_log_loss": (log_loss, _PROBABILITY | {"greater_is_better": False}),
}
_SCORERS |= {
    f"roc_auc_{scheme}{suffix}": (roc_auc_score, _PROBABILITY | {"multi_class": scheme} | options)
    for scheme in ("ovo", "ovr")
    for suffix, options in (("", {}), ("_weighted", {"average": "weighted"}))
}
_SCORERS |= {
    function.__name__.removesuffix("_score") + suffix: (function, options)
    for function in (precision_score, recall_score, f1_score, jaccard_score)
    for suffix, options in [("", {"average": "binary"})]
    + [(f"_{mean}", {"pos_label": None, "average": mean}) for mean in ("macro", "micro", "samples", "weighted")]
}


def _theirs(name: str) -> ModuleType:
    try:
        return importlib.import_module("sklearn.metrics")
    except ModuleNotFoundError as error:
        message = f"fastroc.metrics takes {name} from scikit-learn, which is missing: pip install scikit-learn."
        raise ModuleNotFoundError(message, name=error.name) from error


def get_scorer(scoring: str | Callable[..., float] | None) -> Any:
    """Return scikit-learn's scorer of this name, computed by fastroc if it has the metric.

    Parameters
    ----------
    scoring : str, callable or None
        One of `get_scorer_names()`. Anything but a string is returned as it is.

    Returns
    -------
    callable
        For the `scoring` argument of `cross_val_score`, `GridSearchCV` and the like.

    Examples
    --------
    >>> from fastroc.metrics import get_scorer
    >>> get_scorer("roc_auc")
    make_scorer(roc_auc_score, response_method=('decision_function', 'predict_proba'))
    """
    if not isinstance(scoring, str) or scoring not in _SCORERS:
        return _theirs("scorers").get_scorer(scoring)
    function, options = _SCORERS[scoring]
    return _theirs("scorers").make_scorer(function, **options)


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return sorted({*_OURS, *_theirs("the rest of its names").__all__})
    if name.startswith("_") or not hasattr(_theirs(name), name):
        raise AttributeError(f"Neither fastroc nor sklearn.metrics has a public name {name!r}.")
    return getattr(_theirs(name), name)


def __dir__() -> list[str]:
    try:
        return [*{*globals(), *__getattr__("__all__")}]
    except ModuleNotFoundError:
        return [*globals()]
