"""Evaluation metrics for LightGBM."""

from typing import Any

from ._boosting import BoosterMetric

__all__ = ["eval_metric"]


class _Metric(BoosterMetric):
    # LightGBM's scikit-learn interface passes the weights only to a callable with three parameters.
    def __call__(self, first: Any, second: Any, weight: Any = None) -> tuple[str, float, bool]:
        return self.__name__, self.evaluate(first, second, weight)[0], True


def eval_metric(metric: str = "roc_auc", *, max_fpr: float | None = None) -> _Metric:
    """Make a binary metric for `lightgbm.train(feval=...)` and `LGBMClassifier.fit(eval_metric=...)`.

    It uses the evaluation set's weights, and says that higher is better. Set LightGBM's `metric="None"`, or early
    stopping will watch the log loss as well.

    Parameters
    ----------
    metric : {"roc_auc", "average_precision", "ks"}
        Also its name in the log.
    max_fpr : float, optional
        Makes "roc_auc" the standardised partial area.

    Returns
    -------
    callable

    Examples
    --------
    >>> from fastroc.integrations.lightgbm import eval_metric
    >>> eval_metric("ks")([1, 0], [0.9, 0.2])
    ('ks', 1.0, True)
    """
    return _Metric(metric, max_fpr)
