"""Evaluation metrics for XGBoost."""

from __future__ import annotations

import inspect

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array, MetricName
from .._warnings import warn
from ..multiclass.averaging import Average
from ._boosting import BoosterMetric, DataSet

__all__ = ["eval_metric"]

_RANKER_ADVICE = (
    "Use xgboost.train(custom_metric=eval_metric(...)) on a DMatrix with qid, which sees all "
    "queries at once."
)


class _Metric(BoosterMetric):
    """A metric as XGBoost calls it. Pickled models name this class."""

    def __call__(
        self, first: ArrayLike, second: ArrayLike | DataSet, sample_weight: ArrayLike | None = None
    ) -> float | tuple[str, float]:
        """Return the name and the value to `xgboost.train`, or the value alone to an estimator."""
        if _is_called_by_a_ranker():
            _check_ranker_query(self.read_labels(first))
        value = self.evaluate(first, second, sample_weight, query_sizes=None)
        if isinstance(second, DataSet):
            return self.__name__, value
        return value


def _is_called_by_a_ranker() -> bool:
    """Return whether `XGBRanker` is calling the metric, which it does on one query at a time.

    The arguments look just like a classifier's, so only the call stack can tell.
    """
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_code.co_qualname.startswith("ltr_metric_decorator."):
            return True
        frame = frame.f_back
    return False


def _check_ranker_query(labels: Array) -> None:
    """Refuse a query of one class, and warn that `XGBRanker` averages the others its own way."""
    if len(np.unique(labels)) < 2:
        raise ValueError(
            "A query has only one class, and XGBRanker cannot leave it out of its mean. "
            f"{_RANKER_ADVICE}"
        )
    warn(
        "XGBRanker takes its own mean over the queries: by their size, without their weights, and "
        f"with 1 for a query of one row. {_RANKER_ADVICE}",
        UserWarning,
    )


def eval_metric(
    metric: MetricName = "roc_auc",
    *,
    max_fpr: float | None = None,
    average: Average = "macro",
    from_logits: bool | None = None,
    min_relevance: float | None = None,
) -> _Metric:
    """Make a metric for `xgboost.train(custom_metric=...)` or `XGBClassifier(eval_metric=...)`.

    The metric uses the evaluation set's weights, and early stopping goes in the right direction
    with no further setting. With query groups, its value is the mean over the queries that have
    both classes. For those use `xgboost.train`, since `XGBRanker` takes a mean of its own.

    Parameters
    ----------
    metric : str
        Any name that `ThresholdCounts.metric` takes. XGBoost reads the direction from the name in
        the log, so a metric to maximise gets "auc" in front: "auc_roc", "auc_pr", "auc_ks".
    max_fpr : float, optional
        Makes "roc_auc" the standardised partial area up to this false positive rate.
    average : {"macro", "weighted", "micro"}
        How to average over several classes or labels, as in `ClassCounts.metric`. Those that the
        evaluation set lacks are left out.
    from_logits : bool, optional
        True if the booster gives raw margins, as it does with a custom objective. It matters for
        several classes, and for metrics of probabilities such as "log_loss" and "brier".
    min_relevance : float, optional
        For graded labels, the lowest grade that counts as positive.

    Returns
    -------
    callable
        The metric, for either of the library's interfaces. It can be pickled.

    Examples
    --------
    >>> from fastroc.integrations.xgboost import eval_metric
    >>> metric = eval_metric("roc_auc", max_fpr=0.5)
    >>> metric.__name__, metric([1, 0], [0.9, 0.2])
    ('auc_roc@0.5', 1.0)
    """
    booster_metric = _Metric(metric, max_fpr, average, from_logits, min_relevance)
    if booster_metric.definition.higher_is_better:
        # Early stopping minimises, unless the name starts like one of XGBoost's own, as "auc" is.
        short_name = booster_metric.__name__.replace("_auc", "")
        booster_metric.__name__ = f"auc_{short_name}"
    return booster_metric
