"""Evaluation metrics for XGBoost."""

import inspect

import numpy as np
from numpy.typing import ArrayLike

from .._types import MetricName
from .._warnings import warn
from ..multiclass.averaging import Average
from ._boosting import BoosterMetric, DataSet

__all__ = ["eval_metric"]

_USE_TRAIN = "Use xgboost.train(custom_metric=eval_metric(...)) on a DMatrix with qid, which sees all queries at once."


class _Metric(BoosterMetric):
    def __call__(
        self, first: ArrayLike, second: ArrayLike | DataSet, sample_weight: ArrayLike | None = None
    ) -> float | tuple[str, float]:
        if _is_one_query_of_a_ranker():
            if len(np.unique(self.labels_of(first))) < 2:
                raise ValueError(
                    f"A query has only one class, and XGBRanker cannot leave it out of its mean. {_USE_TRAIN}"
                )
            warn(
                "XGBRanker takes its own mean over the queries: by their size, without their weights, and with 1 for "
                f"a query of one row. {_USE_TRAIN}",
                UserWarning,
            )
        value = self.evaluate(first, second, sample_weight, None)
        return (self.__name__, value) if isinstance(second, DataSet) else value


def _is_one_query_of_a_ranker() -> bool:
    """XGBRanker calls a metric on each query just as a classifier does on all rows, so only the caller tells."""
    frame = inspect.currentframe()
    while frame and not frame.f_code.co_qualname.startswith("ltr_metric_decorator."):
        frame = frame.f_back
    return frame is not None


def eval_metric(
    metric: MetricName = "roc_auc",
    *,
    max_fpr: float | None = None,
    average: Average = "macro",
    from_logits: bool | None = None,
    min_relevance: float | None = None,
) -> _Metric:
    """Make a metric for `xgboost.train(custom_metric=...)` and `XGBClassifier(eval_metric=...)`.

    It uses the evaluation set's weights, and early stopping goes in its direction with no further setting. With query
    groups it is the mean over the queries that have both classes. That takes `xgboost.train`: `XGBRanker` cannot.

    Parameters
    ----------
    metric : str
        Any name that `ThresholdCounts.metric` takes. XGBoost reads the direction from the name, so one to maximise
        is logged with "auc" in front: "auc_roc", "auc_pr", "auc_average_precision", "auc_ks".
    max_fpr : float, optional
        Makes "roc_auc" the standardised partial area.
    average : {"macro", "weighted", "micro"}
        With several classes or labels, as in `ClassCounts.metric`. Those that the evaluation set lacks are left out.
    from_logits : bool, optional
        True if the booster gives raw margins, as it does with a custom objective. It matters for several classes, and
        for "log_loss" and "brier".
    min_relevance : float, optional
        For graded labels: the lowest that counts as positive.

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
    made = _Metric(metric, max_fpr, average, from_logits, min_relevance)
    if made.definition.higher_is_better:  # Early stopping minimises unless a name starts like one of XGBoost's own.
        made.__name__ = f"auc_{made.__name__}".replace("_auc", "")
    return made
