"""What XGBoost's and LightGBM's evaluation metrics share."""

from typing import Any

from .._inputs.values import as_max_fpr, check_choice
from ..compat.ranking import average_precision_score, roc_auc_score
from ..counts import threshold_counts


class BoosterMetric:
    """A metric for both interfaces of a library. It is an object so that models which hold one can be pickled."""

    def __init__(self, metric: str, max_fpr: float | None) -> None:
        check_choice(metric, ("roc_auc", "average_precision", "ks"), "metric")
        if max_fpr is not None and metric != "roc_auc":
            raise ValueError(f'max_fpr applies to "roc_auc", but metric is {metric!r}.')
        self.metric, self.max_fpr = metric, as_max_fpr(max_fpr)
        self.__name__ = metric if self.max_fpr == 1 else f"{metric}@{self.max_fpr:f}".rstrip("0")

    def __repr__(self) -> str:
        return f"<fastroc metric {self.__name__}>"

    def evaluate(self, first: Any, second: Any, weight: Any) -> tuple[float, bool]:
        """Take (predictions, data set) or (labels, predictions). Returns the value, and whether it was the former."""
        native = hasattr(second, "get_label")
        labels, scores, weight = (second.get_label(), first, second.get_weight()) if native else (first, second, weight)
        if weight is not None and len(weight) == 0:  # XGBoost's way to say that there are none.
            weight = None
        if self.metric == "ks":
            return threshold_counts(labels, scores, weight).ks(), native
        if self.metric == "average_precision":
            return average_precision_score(labels, scores, sample_weight=weight), native
        return roc_auc_score(labels, scores, sample_weight=weight, max_fpr=self.max_fpr), native
