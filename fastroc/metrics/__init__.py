"""A replacement for `sklearn.metrics` that has all of its names.

A name gives fastroc's function where there is one, and otherwise scikit-learn's own object.
scikit-learn is imported only when one of its names is asked for.
"""

import contextlib
import functools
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
from ..compat.relevance import coverage_error as coverage_error
from ..compat.relevance import dcg_score as dcg_score
from ..compat.relevance import (
    label_ranking_average_precision_score as label_ranking_average_precision_score,
)
from ..compat.relevance import label_ranking_loss as label_ranking_loss
from ..compat.relevance import ndcg_score as ndcg_score
from ..compat.report import classification_report as classification_report

# The public names that fastroc defines: those imported above.
_DROP_IN_NAMES = [
    name
    for name, value in list(globals().items())
    if getattr(value, "__module__", "").startswith("fastroc.")
]

# A scorer's metric, and the keyword arguments that `make_scorer` needs for it.
_ScorerRecipe = tuple[Callable[..., Any], dict[str, Any]]


def _scorer_recipes() -> dict[str, _ScorerRecipe]:
    """Return the recipe for each of scikit-learn's named scorers whose metric fastroc has."""
    on_any_score = {"response_method": ("decision_function", "predict_proba")}
    on_probabilities: dict[str, Any] = {"response_method": "predict_proba"}
    as_loss = on_probabilities | {"greater_is_better": False}
    recipes: dict[str, _ScorerRecipe] = {
        "accuracy": (accuracy_score, {}),
        "balanced_accuracy": (balanced_accuracy_score, {}),
        "matthews_corrcoef": (matthews_corrcoef, {}),
        "average_precision": (average_precision_score, on_any_score),
        "roc_auc": (roc_auc_score, on_any_score),
        "top_k_accuracy": (top_k_accuracy_score, on_any_score),
        "neg_brier_score": (brier_score_loss, as_loss),
        "neg_log_loss": (log_loss, as_loss),
    }

    for scheme in ("ovo", "ovr"):
        options = on_probabilities | {"multi_class": scheme}
        recipes[f"roc_auc_{scheme}"] = (roc_auc_score, options)
        recipes[f"roc_auc_{scheme}_weighted"] = (roc_auc_score, options | {"average": "weighted"})

    for metric in (precision_score, recall_score, f1_score, jaccard_score):
        name = metric.__name__.removesuffix("_score")
        recipes[name] = (metric, {"average": "binary"})
        for average in ("macro", "micro", "samples", "weighted"):
            recipes[f"{name}_{average}"] = (metric, {"pos_label": None, "average": average})
    return recipes


_SCORER_RECIPES = _scorer_recipes()


def _import_sklearn_metrics(needed_for: str) -> ModuleType:
    """Import `sklearn.metrics`. If it is missing, the error says what it was `needed_for`."""
    try:
        return importlib.import_module("sklearn.metrics")
    except ModuleNotFoundError as error:
        message = (
            f"fastroc.metrics takes {needed_for} from scikit-learn, which is missing: "
            "pip install scikit-learn."
        )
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
    sklearn_metrics = _import_sklearn_metrics("scorers")
    if isinstance(scoring, str) and scoring in _SCORER_RECIPES:
        metric, options = _SCORER_RECIPES[scoring]
        return sklearn_metrics.make_scorer(metric, **options)
    return sklearn_metrics.get_scorer(scoring)


# These score probabilities or a ranking, which the labels from a classifier's `predict` are not.
# DCG and NDCG are not among them, since a ranker's `predict` does return scores.
_METRICS_OF_SCORES = frozenset(
    {
        "average_precision_score",
        "brier_score_loss",
        "coverage_error",
        "d2_brier_score",
        "d2_log_loss_score",
        "label_ranking_average_precision_score",
        "label_ranking_loss",
        "log_loss",
        "roc_auc_score",
        "top_k_accuracy_score",
    }
)


def make_scorer(score_func: Callable[..., float], **options: Any) -> Any:
    """Make a scorer as scikit-learn does, but never score hard decisions by default.

    Parameters
    ----------
    score_func : callable
        A metric.
    **options
        Those of `sklearn.metrics.make_scorer`. A metric of scores, such as `roc_auc_score`, needs
        a `response_method`.

    Returns
    -------
    callable
        For the `scoring` argument of `cross_val_score`, `GridSearchCV` and the like.

    Examples
    --------
    >>> from fastroc.metrics import make_scorer, roc_auc_score
    >>> make_scorer(roc_auc_score, response_method="predict_proba", max_fpr=0.1)
    make_scorer(roc_auc_score, response_method='predict_proba', max_fpr=0.1)
    """
    metric = score_func.func if isinstance(score_func, functools.partial) else score_func
    name = getattr(metric, "__name__", None)
    if name in _METRICS_OF_SCORES and options.get("response_method") in (None, "default"):
        raise ValueError(
            f"{name} needs scores, but with no response_method it would be given the labels from "
            'predict. Pass response_method="predict_proba" or "decision_function", or "predict" if '
            "that does return scores, as a regressor's does."
        )
    return _import_sklearn_metrics("scorers").make_scorer(score_func, **options)


def _public_names() -> list[str]:
    """Return the public names of both libraries, which needs scikit-learn."""
    sklearn_metrics = _import_sklearn_metrics("the rest of its names")
    return sorted({*_DROP_IN_NAMES, *sklearn_metrics.__all__})


def __getattr__(name: str) -> Any:
    """Return scikit-learn's object for a public name that this module lacks."""
    if name == "__all__":
        return _public_names()
    # Tools probe modules for names such as `__wrapped__`, which must not import scikit-learn.
    if not name.startswith("_"):
        sklearn_metrics = _import_sklearn_metrics(name)
        if hasattr(sklearn_metrics, name):
            return getattr(sklearn_metrics, name)
    raise AttributeError(f"Neither fastroc nor sklearn.metrics has a public name {name!r}.")


def __dir__() -> list[str]:
    """List this module's names, with scikit-learn's too if it is installed."""
    names = set(globals())
    with contextlib.suppress(ModuleNotFoundError):
        names.update(_public_names())
    return list(names)
