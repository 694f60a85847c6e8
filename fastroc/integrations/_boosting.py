"""What XGBoost's and LightGBM's evaluation metrics share."""

import math
from typing import Protocol, get_args, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from .. import _catalog
from .._engines.rows import Rows
from .._inputs import probabilities
from .._inputs.arrays import as_array, is_matrix, refuse_first
from .._inputs.rows import checked_rows
from .._inputs.values import DROP_OR_MEND, as_max_fpr, as_weights, check_choice, check_finite, check_range
from .._problems.segments import Segments
from .._types import Array, MetricName
from .._warnings import warn
from ..compat.probabilities import brier_score_loss, log_loss
from ..compat.ranking import average_precision_score, roc_auc_score
from ..counts import threshold_counts
from ..multiclass import class_counts
from ..multiclass.averaging import Average


@runtime_checkable
class DataSet(Protocol):
    """XGBoost's `DMatrix`, or LightGBM's `Dataset`."""

    def get_label(self) -> ArrayLike: ...

    def get_weight(self) -> ArrayLike | None: ...


class BoosterMetric:
    """A metric for both interfaces of a library. It is an object so that models which hold one can be pickled."""

    # Older pickles lack these.
    average: Average = "macro"
    from_logits: bool | None = None
    min_relevance: float | None = None

    def __init__(
        self,
        metric: MetricName,
        max_fpr: float | None,
        average: Average,
        from_logits: bool | None,
        min_relevance: float | None,
    ) -> None:
        _catalog.named(metric)
        check_choice(average, get_args(Average), "average")
        check_choice(from_logits, (True, False, None), "from_logits")
        if max_fpr is not None and metric != "roc_auc":
            raise ValueError(f'max_fpr applies to "roc_auc", but metric is {metric!r}.')
        if min_relevance is not None:
            self.min_relevance = check_range(min_relevance, "(-inf, inf)", "min_relevance")
        self.metric, self.max_fpr, self.average, self.from_logits = metric, as_max_fpr(max_fpr), average, from_logits
        name = metric if average == "macro" else f"{metric}_{average}"
        self.__name__: str = name if self.max_fpr == 1 else f"{name}@{self.max_fpr:f}".rstrip("0")

    def __repr__(self) -> str:
        return f"<fastroc metric {self.__name__}>"

    @property
    def definition(self) -> _catalog.Metric:
        return _catalog.roc_auc(self.max_fpr) if self.metric == "roc_auc" else _catalog.named(self.metric)

    def evaluate(
        self, first: ArrayLike, second: ArrayLike | DataSet, weight: ArrayLike | None, query_sizes: ArrayLike | None
    ) -> float:
        """Take (predictions, data set), as the native interfaces give, or (labels, predictions) and the rest."""
        if isinstance(second, DataSet):
            return self.evaluate(second.get_label(), first, second.get_weight(), getattr(second, "get_group", list)())
        weights, sizes = _if_any(weight, "sample_weight"), _if_any(query_sizes, "group")
        labels, scores = self.labels_of(first), as_array(second, "y_score")
        if labels.size == scores.size:  # XGBoost may hand a multilabel matrix over flat.
            labels = labels.reshape(scores.shape) if labels.ndim == 1 else labels
        elif self.min_relevance is not None and is_matrix(scores):
            raise ValueError(
                "min_relevance needs one score for each row, but the booster scores each class. Leave it out, or use "
                "a ranking or regression objective."
            )
        scores = self._as_needed(scores, is_exclusive=labels.size != scores.size)
        if is_matrix(scores):
            if sizes is not None:
                raise ValueError(
                    "The data has queries and several classes. Leave the queries out, or rank by one score."
                )
            return self._over_classes(labels, scores, weights)
        try:
            if sizes is None:
                return self._pooled(labels, scores, weights)
            return self._over_queries(labels, scores, weights, sizes)
        except ValueError:
            _explain_stray_labels(labels)  # The usual advice is about arguments that a booster's metric lacks.
            raise

    def labels_of(self, y_true: ArrayLike) -> Array:
        labels = as_array(y_true, "y_true")
        if self.min_relevance is None:
            return labels
        return check_finite(labels, "y_true", DROP_OR_MEND) >= self.min_relevance

    def _as_needed(self, scores: Array, is_exclusive: bool) -> Array:
        """Margins of separate labels rank as their probabilities do, so only some metrics need them converted."""
        if self.from_logits and is_exclusive and is_matrix(scores):
            return probabilities.softmax(probabilities.check_logits(scores, 1))
        if not self.definition.needs_probabilities:
            return scores
        if self.from_logits:
            return np.exp(-np.logaddexp(0, -check_finite(scores, "y_score").astype(np.float64)))
        if (stray := (scores < 0) | (scores > 1)).any():
            why = f'"{self.metric}" needs probabilities. If the booster gives raw margins, pass from_logits=True.'
            refuse_first(stray, scores, "y_score", why)
        return scores

    def _pooled(self, labels: Array, scores: Array, weights: Array | None) -> float:
        if self.metric == "roc_auc":  # The two areas need no table.
            return roc_auc_score(labels, scores, sample_weight=weights, max_fpr=self.max_fpr)
        if self.metric == "average_precision":
            return average_precision_score(labels, scores, sample_weight=weights)
        return threshold_counts(labels, scores, weights).metric(self.metric)

    def _over_classes(self, labels: Array, scores: Array, weights: Array | None) -> float:
        classes = np.arange(scores.shape[1])
        if self.definition.needs_probabilities and labels.size != scores.size:  # One distribution for each row.
            loss = log_loss if self.metric == "log_loss" else brier_score_loss
            return loss(labels, scores, sample_weight=weights, labels=classes)
        counts = class_counts(labels, scores, weights, classes, from_logits=None if self.from_logits is None else False)
        if self.metric == "roc_auc":
            return float(counts.roc_auc(self.average, "skip", self.max_fpr))
        return float(counts.metric(self.metric, self.average, "skip"))

    def _over_queries(self, labels: Array, scores: Array, weights: Array | None, sizes: Array) -> float:
        """XGBoost has a weight for each query. LightGBM has one for each row, and gives a query their mean."""
        shares = None
        if weights is not None and len(weights) == len(sizes):
            shares, weights = as_weights(weights, sizes), None
        rows, offsets = checked_rows(labels, {"y_score": scores}, weights), np.append(0, sizes.cumsum(dtype=np.int64))
        if offsets[-1] != len(labels) or sizes.min() < 0:
            raise ValueError(f"group must give the size of each query, adding up to the {len(labels)} rows.")
        tables = Segments(Rows(rows.positive, rows.scores[0], rows.weights), np.unique(offsets)).tables()
        counted = (tables.positives > 0) & (tables.negatives > 0)
        shares = (tables.positives + tables.negatives) / sizes[sizes > 0] if shares is None else shares[sizes > 0]
        if not shares[counted].any():
            warn(f"{self.definition.title} is undefined, and so nan: no query holds both classes.")
            return math.nan
        return float(np.average(self.definition.of_tables(tables)[counted], weights=shares[counted]))


def _if_any(values: ArrayLike | None, name: str) -> Array | None:
    """XGBoost gives an empty array where there are none."""
    return None if values is None or not len(array := as_array(values, name)) else array


def _explain_stray_labels(labels: Array) -> None:
    if labels.dtype.kind in "iuf" and (stray := (abs(labels) > 1) & (abs(labels) < np.inf)).any():
        why = (
            "With one score for each row, labels must be 0 and 1. For grades of relevance, give eval_metric the lowest "
            'positive one as min_relevance. For several classes, use an objective such as "multi:softprob" or '
            '"multiclass", which scores each class.'
        )
        refuse_first(stray, labels, "y_true", why)
