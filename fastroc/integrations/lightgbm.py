"""Evaluation metrics for LightGBM."""

from __future__ import annotations

from numpy.typing import ArrayLike

from .._types import MetricName
from ..multiclass.averaging import Average
from ._boosting import BoosterMetric, DataSet

__all__ = ["eval_metric"]


class _Metric(BoosterMetric):
    """A metric as LightGBM calls it. Pickled models name this class."""

    def __call__(
        self,
        first: ArrayLike,
        second: ArrayLike | DataSet,
        weight: ArrayLike | None = None,
        group: ArrayLike | None = None,
    ) -> tuple[str, float, bool]:
        """Return the metric's name, its value, and whether higher is better.

        LightGBM's scikit-learn interface counts the parameters, and passes both weights and query
        sizes only if there are four.
        """
        value = self.evaluate(first, second, weight, group)
        return self.__name__, value, self.definition.higher_is_better


def eval_metric(
    metric: MetricName = "roc_auc",
    *,
    max_fpr: float | None = None,
    average: Average = "macro",
    from_logits: bool | None = None,
    min_relevance: float | None = None,
) -> _Metric:
    """Make a metric for `lightgbm.train(feval=...)` or an estimator's `fit(eval_metric=...)`.

    The metric uses the evaluation set's weights, and tells early stopping which direction is
    better. With query groups, its value is the mean over the queries that have both classes.

    Set LightGBM's `metric="None"`, or early stopping will also watch the objective's own metric.

    Parameters
    ----------
    metric : str
        Any name that `ThresholdCounts.metric` takes. It is also the name in the log.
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
    >>> from fastroc.integrations.lightgbm import eval_metric
    >>> eval_metric("ks")([1, 0], [0.9, 0.2])
    ('ks', 1.0, True)
    """
    return _Metric(metric, max_fpr, average, from_logits, min_relevance)
