"""Evaluation metrics for XGBoost."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._types import MetricName
from ..multiclass.averaging import Average
from ._boosting import BoosterMetric, DataSet

__all__ = ["eval_metric"]

# XGBoost passes a custom metric on as text, with six decimals.
_DECIMALS = 6
_ROUNDING_STEP = 10.0**-_DECIMALS
# Rounding hides over 1% of a gain below this.
_SMALL_GAIN = 100 * _ROUNDING_STEP


class _Metric(BoosterMetric):
    """A metric as XGBoost calls it. Pickled models name this class."""

    def __call__(
        self, first: ArrayLike, second: ArrayLike | DataSet, sample_weight: ArrayLike | None = None
    ) -> float | tuple[str, float]:
        """Return the name and the value to `xgboost.train`, or the value alone to an estimator."""
        callbacks = _callbacks_of_training()
        value = self.evaluate(first, second, sample_weight, query_sizes=None)

        if self.definition.needs_probabilities and _best_rounds_tie(
            callbacks, self.__name__, value
        ):
            gain = self._of_constant(first, second, sample_weight) - value
            if abs(gain) < _SMALL_GAIN:
                raise ValueError(
                    f'Early stopping cannot tell the rounds apart: "{self.metric}" is {value:.3g}, '
                    "and XGBoost rounds a custom metric to six decimals. It does not round its "
                    'own, so set eval_metric to "rmse" (the root of the Brier score), "logloss" or '
                    '"mlogloss". Or wrap this metric in a function that multiplies it by 1e9.'
                )

        if isinstance(second, DataSet):
            return self.__name__, value
        return value

    def _of_constant(
        self, first: ArrayLike, second: ArrayLike | DataSet, sample_weight: ArrayLike | None
    ) -> float:
        """Return the metric of a model that gives every row the mean of these predictions."""
        if isinstance(second, DataSet):
            return self.evaluate(_levelled(first), second, sample_weight, query_sizes=None)
        return self.evaluate(first, _levelled(second), sample_weight, query_sizes=None)


def _levelled(predictions: ArrayLike) -> ArrayLike:
    return np.full_like(predictions, np.mean(np.asarray(predictions), axis=0, dtype=np.float64))


def _callbacks_of_training() -> list[Any]:
    """Return the callbacks of the training that calls the metric, or raise if it would misuse it.

    A metric's arguments look the same whoever calls it, so only the call stack can tell.
    """
    frame = inspect.currentframe()
    while frame is not None:
        caller = frame.f_code.co_qualname
        if caller.startswith("ltr_metric_decorator."):
            raise ValueError(
                "XGBRanker calls a metric on one query at a time, and its own mean of the values "
                "is wrong for this metric. Use xgboost.train(custom_metric=eval_metric(...)) on a "
                "DMatrix with qid, which shows the metric all queries at once."
            )
        if caller == "CallbackContainer.after_iteration":
            _refuse_several_workers()
            return frame.f_locals["self"].callbacks
        frame = frame.f_back
    return []


def _refuse_several_workers() -> None:
    from xgboost import collective

    if collective.get_world_size() > 1:
        raise ValueError(
            "Distributed XGBoost logs the plain mean of each worker's value, which is not the "
            "metric of all rows. Train with a metric of XGBoost's own, and evaluate the "
            "predictions afterwards with fastroc.integrations.dask or fastroc.Accumulator."
        )


def _best_rounds_tie(callbacks: list[Any], name: str, loss: float) -> bool:
    """Return whether early stopping watches a loss whose two lowest values round to the same."""
    for callback in callbacks:
        for history in getattr(callback, "stopping_history", {}).values():
            # Cross-validation records a mean and a standard deviation for each round.
            losses = [np.ravel(entry)[0] for entry in history.get(name, [])]
            if losses:
                lowest, next_lowest, *_ = sorted([*losses, round(loss, _DECIMALS)])
                return next_lowest - lowest < _ROUNDING_STEP / 2
    return False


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
    both classes. For those use `xgboost.train`.

    The metric raises ValueError where XGBoost would misuse it: under `XGBRanker`, in distributed
    training, and if early stopping cannot tell a rare event's losses apart in six decimals.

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
