"""Evaluation metrics for LightGBM."""

from numpy.typing import ArrayLike

from .._types import MetricName
from ..multiclass.averaging import Average
from ._boosting import BoosterMetric, DataSet

__all__ = ["eval_metric"]


class _Metric(BoosterMetric):
    # LightGBM's scikit-learn interface passes weights and queries only to a callable with four parameters.
    def __call__(
        self,
        first: ArrayLike,
        second: ArrayLike | DataSet,
        weight: ArrayLike | None = None,
        group: ArrayLike | None = None,
    ) -> tuple[str, float, bool]:
        return self.__name__, self.evaluate(first, second, weight, group), self.definition.higher_is_better


def eval_metric(
    metric: MetricName = "roc_auc",
    *,
    max_fpr: float | None = None,
    average: Average = "macro",
    from_logits: bool | None = None,
    min_relevance: float | None = None,
) -> _Metric:
    """Make a metric for `lightgbm.train(feval=...)`, and for `fit(eval_metric=...)` of a classifier or a ranker.

    It uses the evaluation set's weights, and tells early stopping which direction is better. With query groups it is
    the mean over the queries that have both classes. Set LightGBM's `metric="None"`, or early stopping will watch the
    objective's own metric as well.

    Parameters
    ----------
    metric : str
        Any name that `ThresholdCounts.metric` takes. It is also the name in the log.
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
    >>> from fastroc.integrations.lightgbm import eval_metric
    >>> eval_metric("ks")([1, 0], [0.9, 0.2])
    ('ks', 1.0, True)
    """
    return _Metric(metric, max_fpr, average, from_logits, min_relevance)
