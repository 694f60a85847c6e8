"""The evaluation metric that XGBoost and LightGBM share."""

from __future__ import annotations

import math
from typing import Protocol, get_args, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from .._inputs import probabilities
from .._inputs.arguments import read_arguments
from .._inputs.arrays import as_array, is_matrix
from .._inputs.clues import LEAST_ONE_HOT_ROWS
from .._inputs.errors import refuse_first
from .._inputs.rows import checked_rows
from .._inputs.values import (
    DROP_OR_MEND,
    as_max_fpr,
    as_weights,
    check_choice,
    check_finite,
    check_range,
)
from .._sorting.rows import Rows
from .._sorting.segments import Segments
from .._tables import catalog
from .._tables.table import Tables
from .._types import Array, MetricName
from .._warnings import warn
from ..compat.probabilities import brier_score_loss, log_loss
from ..compat.ranking import average_precision_score, roc_auc_score
from ..counts import threshold_counts
from ..multiclass import class_counts
from ..multiclass.averaging import Average
from ..multiclass.losses import MULTICLASS_LOSSES
from ._sigmoid import sigmoid


@runtime_checkable
class DataSet(Protocol):
    """XGBoost's `DMatrix`, or LightGBM's `Dataset`."""

    def get_label(self) -> ArrayLike: ...

    def get_weight(self) -> ArrayLike | None: ...


class BoosterMetric:
    """A named metric and its options, which are those of `eval_metric`.

    Each library's module adds the `__call__` that the library expects. This is a class, and not a
    closure, so that a model that holds a metric can be pickled.
    """

    # Pickles from before these options were added fall back on the defaults.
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
        check_choice(metric, catalog.METRICS, "metric")
        check_choice(average, get_args(Average), "average")
        check_choice(from_logits, (True, False, None), "from_logits")
        if max_fpr is not None and metric != "roc_auc":
            raise ValueError(f'max_fpr applies to "roc_auc", but metric is {metric!r}.')
        if min_relevance is not None:
            self.min_relevance = check_range(min_relevance, "(-inf, inf)", "min_relevance")
        self.metric = metric
        self.max_fpr = as_max_fpr(max_fpr)
        self.average = average
        self.from_logits = from_logits

        # The name in the training log, such as "roc_auc_weighted@0.1".
        self.__name__: str = metric
        if average != "macro":
            self.__name__ += f"_{average}"
        if self.max_fpr != 1:
            self.__name__ += f"@{self.max_fpr:f}".rstrip("0")

    def __repr__(self) -> str:
        return f"<fastroc metric {self.__name__}>"

    @property
    def definition(self) -> catalog.Metric:
        """The metric's entry in the catalog, with its formula and its direction."""
        if self.metric == "roc_auc":
            return catalog.roc_auc(self.max_fpr)
        return catalog.named(self.metric)

    def evaluate(
        self,
        first: ArrayLike,
        second: ArrayLike | DataSet,
        weight: ArrayLike | None,
        query_sizes: ArrayLike | None,
    ) -> float:
        """Return the metric's value, from the arguments of either of a library's interfaces.

        The native interfaces pass the predictions and then the data set. The scikit-learn
        interfaces pass the labels and then the predictions, with any weights and query sizes.
        """
        if not isinstance(second, DataSet):
            return self._evaluate_arrays(first, second, weight, query_sizes)

        data_set = second
        query_sizes = None
        if hasattr(data_set, "get_group"):
            query_sizes = data_set.get_group()
        return self._evaluate_arrays(
            data_set.get_label(), first, data_set.get_weight(), query_sizes
        )

    def read_labels(self, y_true: ArrayLike) -> Array:
        """Return the labels as an array. With `min_relevance`, grades become booleans."""
        labels = as_array(y_true, "y_true")
        if self.min_relevance is None:
            return labels
        return check_finite(labels, "y_true", DROP_OR_MEND) >= self.min_relevance

    def _evaluate_arrays(
        self,
        y_true: ArrayLike,
        y_score: ArrayLike,
        sample_weight: ArrayLike | None,
        group: ArrayLike | None,
    ) -> float:
        """Find the task from the shapes of the arrays, and return the metric's value for it."""
        weights = _optional_array(sample_weight, "sample_weight")
        query_sizes = _optional_array(group, "group")
        labels = self.read_labels(y_true)
        scores = as_array(y_score, "y_score")

        # XGBoost may flatten the labels of a multilabel task.
        if labels.ndim == 1 and labels.size == scores.size:
            labels = labels.reshape(scores.shape)

        if is_matrix(scores):
            if query_sizes is not None:
                raise ValueError(
                    "The data has queries and several classes. Leave the queries out, or rank by "
                    "one score."
                )
            if labels.size != scores.size:
                return self._multiclass(labels, scores, weights)
            if self.from_logits is not False and _are_one_hot(labels):
                return self._multiclass(labels.argmax(axis=1), scores, weights)
            return self._multilabel(labels, scores, weights)

        scores = self._binary_scores(scores)
        try:
            if query_sizes is None:
                return self._binary(labels, scores, weights)
            return self._mean_over_queries(labels, scores, weights, query_sizes)
        except ValueError:
            # The usual advice about labels names arguments that `eval_metric` does not have.
            _refuse_labels_beyond_one(labels)
            raise

    def _binary_scores(self, scores: Array) -> Array:
        """Return the scores of binary labels, as probabilities if the metric needs those."""
        if not self.definition.needs_probabilities:
            # A sigmoid would not change the ranking, except by rounding large margins into ties.
            return scores
        if self.from_logits:
            return sigmoid(check_finite(scores, "y_score"))
        self._check_probabilities(scores)
        return scores

    def _check_probabilities(self, scores: Array) -> None:
        is_outside = (scores < 0) | (scores > 1)
        if is_outside.any():
            advice = (
                f'"{self.metric}" needs probabilities. If the booster gives raw margins, pass '
                "from_logits=True."
            )
            refuse_first(is_outside, scores, "y_score", advice)

    def _binary(self, labels: Array, scores: Array, weights: Array | None) -> float:
        # The two areas are faster without a table of counts.
        if self.metric == "roc_auc":
            return roc_auc_score(labels, scores, sample_weight=weights, max_fpr=self.max_fpr)
        if self.metric == "average_precision":
            return average_precision_score(labels, scores, sample_weight=weights)
        return threshold_counts(labels, scores, weights).metric(self.metric)

    def _multilabel(self, labels: Array, scores: Array, weights: Array | None) -> float:
        """Return the value where each column is a binary problem of its own."""
        return self._mean_over_classes(labels, self._binary_scores(scores), weights, softmax=False)

    def _multiclass(self, labels: Array, scores: Array, weights: Array | None) -> float:
        """Return the value where each row has one class, and a score for every class."""
        if self.min_relevance is not None:
            raise ValueError(
                "min_relevance needs one score for each row, but the booster scores each class. "
                "Leave it out, or use a ranking or regression objective."
            )
        if self.definition.needs_probabilities and not self.from_logits:
            self._check_probabilities(scores)
        if self.metric not in MULTICLASS_LOSSES:
            return self._mean_over_classes(labels, scores, weights, self.from_logits)

        # These two losses judge each row's whole distribution, and not one class at a time.
        if self.from_logits:
            scores = probabilities.softmax(probabilities.check_logits(scores, 1))
        loss = log_loss if self.metric == "log_loss" else brier_score_loss
        return loss(labels, scores, sample_weight=weights, labels=np.arange(scores.shape[1]))

    def _mean_over_classes(
        self, labels: Array, scores: Array, weights: Array | None, softmax: bool | None
    ) -> float:
        """Average the metric of each class against the rest, skipping classes that are absent."""
        classes = np.arange(scores.shape[1])
        counts = class_counts(labels, scores, weights, classes, from_logits=softmax)
        if self.metric == "roc_auc":
            return float(counts.roc_auc(self.average, "skip", self.max_fpr))
        if self.metric in MULTICLASS_LOSSES:
            # These labels are separate tasks, even if each row happens to have just one.
            return float(counts._average(self.definition, self.average, "skip"))
        return float(counts.metric(self.metric, self.average, "skip"))

    def _mean_over_queries(
        self, labels: Array, scores: Array, weights: Array | None, query_sizes: Array
    ) -> float:
        """Average the metric over the queries that have both classes.

        XGBoost has a weight for each query. LightGBM has one for each row, and gives a query the
        mean weight of its rows.
        """
        has_rows = query_sizes > 0
        if weights is not None and len(weights) == len(query_sizes):
            query_weights = np.asarray(as_weights(weights, query_sizes))[has_rows]
            tables = _count_queries(labels, scores, None, query_sizes)
        else:
            tables = _count_queries(labels, scores, weights, query_sizes)
            query_weights = (tables.positives + tables.negatives) / query_sizes[has_rows]

        has_both_classes = (tables.positives > 0) & (tables.negatives > 0)
        query_weights = query_weights[has_both_classes]
        if not query_weights.any():
            warn(f"{self.definition.title} is undefined, and so nan: no query holds both classes.")
            return math.nan
        values = self.definition.of_tables(tables)[has_both_classes]
        return float(np.average(values, weights=query_weights))


def _are_one_hot(labels: Array) -> bool:
    """Return whether a matrix of labels gives each of many rows exactly one class."""
    if len(labels) < LEAST_ONE_HOT_ROWS:
        return False
    return probabilities.is_one_hot(labels) and bool(np.isin(labels, (0, 1)).all())


def _count_queries(
    labels: Array, scores: Array, weights: Array | None, query_sizes: Array
) -> Tables:
    """Return a table of counts for each query that has rows. A query's rows are consecutive."""
    rows = checked_rows(read_arguments(labels, {"y_score": scores}, weights))
    offsets = np.append(0, query_sizes.cumsum(dtype=np.int64))
    if offsets[-1] != len(labels) or query_sizes.min() < 0:
        raise ValueError(
            f"group must give the size of each query, adding up to the {len(labels)} rows."
        )
    # An empty query repeats an offset.
    queries = Segments(Rows(rows.positive, rows.scores[0], rows.weights), np.unique(offsets))
    return queries.tables()


def _optional_array(values: ArrayLike | None, name: str) -> Array | None:
    """Return weights or query sizes as an array, or None where XGBoost gives an empty one."""
    if values is None:
        return None
    array = as_array(values, name)
    if len(array) == 0:
        return None
    return array


def _refuse_labels_beyond_one(labels: Array) -> None:
    """Raise, with advice for a booster, if labels are grades or class numbers and not binary."""
    if labels.dtype.kind not in "iuf":
        return
    is_beyond_one = (abs(labels) > 1) & np.isfinite(labels)
    if is_beyond_one.any():
        advice = (
            "With one score for each row, labels must be 0 and 1. For grades of relevance, give "
            "eval_metric the lowest positive one as min_relevance. For several classes, use an "
            'objective such as "multi:softprob" or "multiclass", which scores each class.'
        )
        refuse_first(is_beyond_one, labels, "y_true", advice)
