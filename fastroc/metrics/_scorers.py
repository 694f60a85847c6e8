"""scikit-learn's scorers, on fastroc's functions."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .. import compat
from ._sklearn import import_sklearn_metrics

# The name of a scorer's metric, and the keyword arguments that `make_scorer` needs for it.
_ScorerRecipe = tuple[str, dict[str, Any]]


def _scorer_recipes() -> dict[str, _ScorerRecipe]:
    """Return the recipe for each of scikit-learn's named scorers whose metric fastroc has."""
    on_any_score = {"response_method": ("decision_function", "predict_proba")}
    on_probabilities: dict[str, Any] = {"response_method": "predict_proba"}
    as_loss = on_probabilities | {"greater_is_better": False}
    recipes: dict[str, _ScorerRecipe] = {
        "accuracy": ("accuracy_score", {}),
        "balanced_accuracy": ("balanced_accuracy_score", {}),
        "matthews_corrcoef": ("matthews_corrcoef", {}),
        "average_precision": ("average_precision_score", on_any_score),
        "roc_auc": ("roc_auc_score", on_any_score),
        "top_k_accuracy": ("top_k_accuracy_score", on_any_score),
        "neg_brier_score": ("brier_score_loss", as_loss),
        "neg_log_loss": ("log_loss", as_loss),
    }

    for scheme in ("ovo", "ovr"):
        options = on_probabilities | {"multi_class": scheme}
        recipes[f"roc_auc_{scheme}"] = ("roc_auc_score", options)
        recipes[f"roc_auc_{scheme}_weighted"] = ("roc_auc_score", options | {"average": "weighted"})

    for name in ("precision", "recall", "f1", "jaccard"):
        metric = f"{name}_score"
        recipes[name] = (metric, {"average": "binary"})
        for average in ("macro", "micro", "samples", "weighted"):
            recipes[f"{name}_{average}"] = (metric, {"pos_label": None, "average": average})
    return recipes


_SCORER_RECIPES = _scorer_recipes()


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
    sklearn_metrics = import_sklearn_metrics("scorers")
    if isinstance(scoring, str) and scoring in _SCORER_RECIPES:
        metric, options = _SCORER_RECIPES[scoring]
        return sklearn_metrics.make_scorer(getattr(compat, metric), **options)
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
    return import_sklearn_metrics("scorers").make_scorer(score_func, **options)
