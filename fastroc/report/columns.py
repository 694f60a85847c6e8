"""`evaluate`'s arguments through the gate: named columns of scores, for two classes or for many."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._inputs.arrays import as_array
from .._inputs.classes import class_rows
from .._inputs.coded import columns_of
from .._inputs.groups import as_grouping
from .._inputs.labels import positive_label
from .._inputs.matrices import as_classes
from .._inputs.rows import checked_rows
from .._inputs.values import OptionError
from .._types import Array, Label


@dataclass(frozen=True)
class Rows:
    """`labels` are whether each row is positive, or for many classes the place of its class among the `scores`."""

    labels: Array
    class_names: tuple[str, ...]
    scores: dict[str, Array]
    weights: Array | None
    clusters: Array | None

    @property
    def has_many_classes(self) -> bool:
        return self.labels.dtype != bool

    def take(self, rows: Array) -> "Rows":
        scores = {name: column[rows] for name, column in self.scores.items()}
        weights, clusters = (None if column is None else column[rows] for column in (self.weights, self.clusters))
        return Rows(self.labels[rows], self.class_names, scores, weights, clusters)


def named_columns(scores: Any) -> dict[str, Any] | None:
    """The columns of a dict or a frame, or None for any other container."""
    if (pairs := list(scores.items()) if isinstance(scores, Mapping) else columns_of(scores)) is None:
        return None
    if not pairs or len(named := {str(name): column for name, column in pairs}) < len(pairs):
        raise ValueError(f"scores has the columns {[name for name, _ in pairs]}. Pass one or more, named apart.")
    return named


def has_many_classes(scores: Any, labels: Any) -> bool:
    return labels is not None or (named_columns(scores) is None and as_array(scores, "scores").shape[1:] > (1,))


def _names(found: list[Any], given: Sequence[str] | None) -> tuple[str, ...]:
    names = tuple(map(str, found if given is None else given))
    if len(names) != len(found) or (given is not None and len(set(names)) < len(names)):
        raise OptionError(f"class_names is {given!r}, but must hold {len(found)} different names.")
    return names


def _codes(cluster: Any, labels: Array) -> Array | None:
    return None if cluster is None else as_grouping(cluster, labels, "cluster").codes


def of_two_classes(
    y_true: Any, scores: Any, weights: Any, cluster: Any, pos_label: Label | None, names: Sequence[str] | None
) -> Rows:
    title = getattr(scores, "name", None)
    models = named_columns(scores)
    arguments = {"scores": scores} if models is None else {f"scores[{name!r}]": models[name] for name in models}
    try:
        rows = checked_rows(y_true, arguments, weights, pos_label)
    except ValueError as error:
        if len(arguments) > 1 and pos_label is None and "pos_label" in str(error):
            error.args = (f"{error} If the columns of scores are classes and not models, name those with labels.",)
        raise
    positive = positive_label(pos_label)
    others = [label for label in rows.classes if label != positive]
    shown = [
        others[0] if len(others) == 1 else "rest",
        next((each for each in rows.classes if each == positive), positive),
    ]
    columns = dict(zip(models or [title if title and isinstance(title, str) else "score"], rows.scores, strict=True))
    return Rows(rows.positive, _names(shown, names), columns, rows.weights, _codes(cluster, rows.positive))


def _in_order_of(classes: Array | None, scores: Any) -> Any:
    """Columns that are named after the classes go by their names, and others by their places."""
    columns, names = named_columns(scores) or {}, [] if classes is None else list(map(str, classes.tolist()))
    order = names if sorted(names) == sorted(columns) else list(columns)
    if order == list(columns) and not isinstance(scores, Mapping):
        return scores
    return np.column_stack([as_array(columns[name], f"scores[{name!r}]") for name in order])


def of_many_classes(
    y_true: Any,
    scores: Any,
    weights: Any,
    cluster: Any,
    labels: Any,
    from_logits: bool | None,
    names: Sequence[str] | None,
) -> Rows:
    try:
        classes = None if labels is None else as_classes(labels)
        scores = _in_order_of(classes, scores)
        rows = class_rows(y_true, scores, weights, classes, from_logits=from_logits)
    except ValueError as error:
        error.args = (str(error).replace("y_score", "scores"),)
        raise
    if rows.labels.ndim > 1 or (rows.weights is not None and rows.weights.ndim > 1):
        raise ValueError("evaluate takes one label and one weight for each row. For several, use class_counts.")
    shown = _names(rows.classes.tolist(), names)
    columns = dict(zip(shown, np.ascontiguousarray(rows.scores.T), strict=True))
    return Rows(rows.labels, shown, columns, rows.weights, _codes(cluster, rows.labels))


def reversed_models(lower_is_positive: bool | Collection[str], rows: Rows) -> frozenset[str]:
    if isinstance(lower_is_positive, bool | np.bool_):
        return frozenset(rows.scores if lower_is_positive else ())
    names = [lower_is_positive] if isinstance(lower_is_positive, str) else lower_is_positive
    if not isinstance(names, Collection) or not set(map(str, names)) <= set(rows.scores):
        raise OptionError(f"lower_is_positive is {names!r}, but must be a bool, or names among {list(rows.scores)}.")
    return frozenset(map(str, names))


def negated(scores: Array, name: str) -> Array:
    if scores.dtype.kind == "f":
        return -scores
    if max(-int(scores.min()), int(scores.max())) >= 2**63:
        raise ValueError(f"The scores of {name!r} reach 2**63, and so cannot be negated. Rank them first.")
    return -scores.astype(np.int64)
