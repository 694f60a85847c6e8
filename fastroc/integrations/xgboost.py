"""Evaluation metrics for XGBoost."""

from typing import Any

from ._boosting import BoosterMetric

__all__ = ["eval_metric"]


class _Metric(BoosterMetric):
    def __init__(self, metric: str, max_fpr: float | None) -> None:
        super().__init__(metric, max_fpr)
        # Early stopping minimises a metric unless its name starts like one of XGBoost's own that are maximised.
        self.__name__ = f"auc_{self.__name__}".replace("_auc", "")

    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> Any:
        value, native = self.evaluate(first, second, sample_weight)
        return (self.__name__, value) if native else value


def eval_metric(metric: str = "roc_auc", *, max_fpr: float | None = None) -> _Metric:
    """Make a binary metric for `xgboost.train(custom_metric=...)` and `XGBClassifier(eval_metric=...)`.

    It uses the evaluation set's weights, and early stopping maximises it with no further setting.

    Parameters
    ----------
    metric : {"roc_auc", "average_precision", "ks"}
        Logged as "auc_roc", "auc_average_precision" and "auc_ks": XGBoost reads the direction from the name.
    max_fpr : float, optional
        Makes "roc_auc" the standardised partial area.

    Returns
    -------
    callable

    Examples
    --------
    >>> from fastroc.integrations.xgboost import eval_metric
    >>> metric = eval_metric("roc_auc", max_fpr=0.5)
    >>> metric.__name__, metric([1, 0], [0.9, 0.2])
    ('auc_roc@0.5', 1.0)
    """
    return _Metric(metric, max_fpr)
