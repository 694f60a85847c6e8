"""Validation of the labels and scores that `evaluate` is given, for two classes or for many."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._errors import InputError
from .._inputs.arguments import Arguments
from .._inputs.classes import as_class_options, class_rows
from .._inputs.groups import Groups, as_grouping
from .._inputs.labels import positive_label
from .._inputs.rows import checked_rows
from .._inputs.values import OptionError
from .._sorting.segments import gather_by_group
from .._types import Array, Label


@dataclass(frozen=True)
class ScoredRows:
    """Validated rows, with a named column of scores for each model or for each class.

    Attributes
    ----------
    labels : ndarray
        For two classes, whether each row is positive. For many, the index of each row's class
        among the columns of `scores`.
    class_names : tuple of str
        The negative and the positive class, or the class of each column.
    scores : dict of ndarray
        Higher scores mean the positive class.
    weights, clusters : ndarray or None
        Each row's weight, and the integer code of its cluster.
    negated : frozenset of str
        The models for which the user's low scores mean the positive class. Their columns in
        `scores` have been negated.
    """

    labels: Array
    class_names: tuple[str, ...]
    scores: dict[str, Array]
    weights: Array | None
    clusters: Array | None
    negated: frozenset[str] = frozenset()

    @property
    def has_many_classes(self) -> bool:
        return self.labels.dtype != bool

    @property
    def is_simple_sample(self) -> bool:
        """Whether the rows are independent and of equal weight, as the rates' intervals need."""
        return self.weights is None and self.clusters is None

    def is_positive(self, column_index: int) -> Array:
        """Return whether each row is positive for one of the columns of scores."""
        if self.has_many_classes:
            return self.labels == column_index
        return self.labels

    def by_group(self, groups: Groups) -> list[ScoredRows]:
        """Return a copy of the rows of each group."""
        columns = [self.labels, self.weights, self.clusters, *self.scores.values()]
        gathered, offsets = gather_by_group(groups.codes, groups.n_groups, columns)

        parts = []
        for start, stop in itertools.pairwise(offsets.tolist()):
            cut: list[Any] = [None if each is None else each[start:stop] for each in gathered]
            labels, weights, clusters, *scores = cut
            by_name = dict(zip(self.scores, scores, strict=True))
            part = ScoredRows(labels, self.class_names, by_name, weights, clusters, self.negated)
            parts.append(part)
        return parts


def of_two_classes(
    arguments: Arguments,
    model_names: list[str],
    pos_label: Label | None,
    class_names: Sequence[str] | None,
) -> ScoredRows:
    """Validate the scores of one or more models. The options are those of `evaluate`."""
    try:
        rows = checked_rows(replace(arguments, keys={}), pos_label)
    except InputError as error:
        # Several columns beside labels that need a `pos_label` may well be one for each class.
        if len(model_names) > 1 and pos_label is None and error.argument == "y_true":
            error.add_note(
                "If the columns of scores are classes and not models, name those with labels."
            )
        raise

    classes = _negative_and_positive_class(rows.classes, positive_label(pos_label))
    return ScoredRows(
        labels=rows.positive,
        class_names=_checked_class_names(class_names, classes),
        scores=dict(zip(model_names, rows.scores, strict=True)),
        weights=rows.weights,
        clusters=_cluster_codes(arguments.keys["cluster"], rows.positive),
    )


def of_many_classes(
    arguments: Arguments, labels: Any, from_logits: bool | None, class_names: Sequence[str] | None
) -> ScoredRows:
    """Validate one model's scores for each class. The options are those of `evaluate`."""
    rows = class_rows(arguments, as_class_options(labels, None, from_logits))
    has_weight_matrix = rows.weights is not None and rows.weights.ndim > 1
    if rows.labels.ndim > 1 or has_weight_matrix:
        raise ValueError(
            "evaluate takes one label and one weight for each row. For several, use class_counts."
        )

    names = _checked_class_names(class_names, rows.classes.tolist())
    score_columns = np.ascontiguousarray(rows.scores.T)
    return ScoredRows(
        labels=rows.labels,
        class_names=names,
        scores=dict(zip(names, score_columns, strict=True)),
        weights=rows.weights,
        clusters=_cluster_codes(arguments.keys["cluster"], rows.labels),
    )


def with_direction(rows: ScoredRows, lower_is_positive: bool | Collection[str]) -> ScoredRows:
    """Negate the scores that `lower_is_positive` names, so that higher is positive in all."""
    names = _models_to_negate(lower_is_positive, list(rows.scores))
    scores = dict(rows.scores)
    for name in names:
        scores[name] = _negate(scores[name], name)
    return replace(rows, scores=scores, negated=names)


def _models_to_negate(lower_is_positive: Any, model_names: list[str]) -> frozenset[str]:
    """Return the models that `lower_is_positive` means: all, none, or those that it names."""
    if isinstance(lower_is_positive, bool | np.bool_):
        return frozenset(model_names if lower_is_positive else [])
    if isinstance(lower_is_positive, str):
        lower_is_positive = [lower_is_positive]

    if isinstance(lower_is_positive, Collection):
        names = frozenset(str(name) for name in lower_is_positive)
        if names.issubset(model_names):
            return names
    raise OptionError(
        f"lower_is_positive is {lower_is_positive!r}, but must be a bool, or names among "
        f"{model_names}."
    )


def _negate(scores: Array, model_name: str) -> Array:
    """Return the negated scores. Integers become int64, since their own type could overflow."""
    if scores.dtype.kind == "f":
        return -scores
    largest_magnitude = max(-int(scores.min()), int(scores.max()))
    if largest_magnitude >= 2**63:
        raise ValueError(
            f"The scores of {model_name!r} reach 2**63, and so cannot be negated. Rank them first."
        )
    return -scores.astype(np.int64)


def _negative_and_positive_class(classes: Collection[Any], pos_label: Label) -> list[Any]:
    """Return the two classes as the labels spell them. Several negative ones are "rest"."""
    positive = pos_label
    negatives = []
    for label in classes:
        if label == pos_label:
            # The label can be True or 1.0 where `pos_label` is 1.
            positive = label
        else:
            negatives.append(label)
    negative = negatives[0] if len(negatives) == 1 else "rest"
    return [negative, positive]


def _checked_class_names(class_names: Sequence[str] | None, classes: list[Any]) -> tuple[str, ...]:
    """Return a name for each class: the one that the user gave, or else its label as text."""
    if class_names is None:
        return tuple(str(label) for label in classes)

    names = tuple(str(name) for name in class_names)
    if len(names) != len(classes) or len(set(names)) < len(names):
        raise OptionError(
            f"class_names is {class_names!r}, but must hold {len(classes)} different names."
        )
    return names


def _cluster_codes(cluster: Any, labels: Array) -> Array | None:
    if cluster is None:
        return None
    return as_grouping(cluster, labels, "cluster").codes
