"""Multiclass and multilabel input, as a binary sample for each class.

The samples share their units, so a resample draws a row with all of its columns.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.arguments import Arguments
from .._inputs.classes import ClassRows, as_class_options, class_rows
from .._inputs.groups import as_grouping
from .._inputs.labels import describe, encode, positions_in
from .._inputs.probabilities import add_up_to_one, is_one_hot, row_sums
from .._inputs.values import OptionError
from .._sorting import columns
from .._types import Array, Label
from ..multiclass import ClassCounts
from .resampling import class_of_each_unit
from .sample import Sample

# The unit of a row that has no weight, and so is never drawn.
_NO_UNIT = -1


class ClassSample(NamedTuple):
    """Each model's validated rows and its counts, and the number of each row's unit."""

    models: list[ClassRows]
    counts: list[ClassCounts]
    units: Array

    @property
    def has_distributions(self) -> bool:
        """Whether each row has one class, and every model's scores in a row add up to 1."""
        if not self.models[0].clues.are_exclusive:
            return False
        return all(add_up_to_one(row_sums(model.scores)) for model in self.models)

    def by_class(self) -> list[Sample]:
        """Return a sample for each class against the rest, unless its column is all padding."""
        samples = []
        for column, label in enumerate(self.counts[0]):
            sample = self._sample_of(column, label)
            if len(sample.positive):
                samples.append(sample)
        return samples

    def pooled(self) -> Sample:
        """Return one sample of all the columns' entries, as a micro average takes them."""
        return self._sample_of(slice(None), pos_label=1)

    def unit_classes(self) -> Array:
        """Return the class of each unit, for stratified resamples."""
        labels = self.models[0].labels
        if labels.ndim == 2:
            if not is_one_hot(labels):
                raise OptionError(
                    "stratified is True, but y_true is multilabel, so no way of drawing rows keeps "
                    "every label's size. Leave stratified out."
                )
            labels = labels.argmax(axis=1)
        has_unit = self.units != _NO_UNIT
        return class_of_each_unit(self.units[has_unit], labels[has_unit])

    def _sample_of(self, selection: int | slice, pos_label: Label) -> Sample:
        """Return the entries of one column, or of a slice of columns, as a binary sample."""
        rows = self.models[0]

        def selected(values: Array) -> Array:
            """Take the selected entries, given a value for each row or for each entry."""
            matrix = np.broadcast_to(values.reshape(len(values), -1), rows.scores.shape)
            return matrix[:, selection]

        positive = selected(rows.labels)
        if rows.labels.ndim == 1:
            positive = positive == np.arange(len(rows.classes))[selection]

        is_kept = np.ones(positive.shape, bool)
        weights = None
        if rows.weights is not None:
            is_kept = selected(rows.weights) > 0
            weights = selected(rows.weights)[is_kept]
        elif rows.is_counted is not None:
            is_kept = selected(rows.is_counted)

        return Sample(
            positive=positive[is_kept],
            weights=weights,
            clusters=selected(self.units)[is_kept],
            models=[selected(model.scores)[is_kept] for model in self.models],
            pos_label=pos_label,
        )


def as_class_sample(
    arguments: Arguments, labels: ArrayLike | None, from_logits: bool | None
) -> ClassSample:
    """Validate and count the rows, from the arguments of `read_sample`."""
    shapes = [score.values.shape for score in arguments.scores]
    if shapes[0] != shapes[-1]:
        raise ValueError(
            f"y_score has shape {shapes[0]} but baseline has {shapes[-1]}. They must match."
        )

    # Validate each model's scores.
    options = as_class_options(labels, None, from_logits)
    rows = class_rows(arguments, options)
    checked_models = [rows]
    if len(arguments.scores) > 1:
        baseline = class_rows(arguments, options, model=1)
        if baseline.classes.tolist() != rows.classes.tolist():
            baseline = _in_order_of(rows, baseline)
        checked_models.append(baseline)

    # Count them.
    counts = []
    for model in checked_models:
        counts.append(ClassCounts._of(rows.classes.tolist(), columns.tables(model), model.clues))

    # Number the units that have any weight.
    cluster = arguments.keys["cluster"]
    if cluster is None:
        units = np.arange(len(rows.labels))
    else:
        units = _cluster_codes(cluster, arguments.labels.ignored, rows)
    if rows.weights is not None:
        has_weight = rows.weights.reshape(len(units), -1).any(axis=1)
        _, renumbered = encode(units[has_weight])
        units[has_weight] = renumbered
        units[~has_weight] = _NO_UNIT
    return ClassSample(checked_models, counts, units)


def _in_order_of(rows: ClassRows, baseline: ClassRows) -> ClassRows:
    """Return a baseline with its columns in the order of the classes of `rows`."""
    columns = positions_in(baseline.classes, rows.classes)
    if (columns < 0).any():
        raise ValueError(
            f"y_score has the classes {describe(rows.classes)} but baseline has "
            f"{describe(baseline.classes)}. Name their columns alike."
        )
    return rows._replace(scores=baseline.scores[:, columns])


def _cluster_codes(cluster: object, is_padding: Array | None, rows: ClassRows) -> Array:
    """Return the cluster of each row that is not wholly padding."""
    if is_padding is None:
        return as_grouping(cluster, rows.labels, "cluster").codes

    is_kept: Array = ~np.logical_and.reduce(is_padding.reshape(len(is_padding), -1), axis=1)
    return as_grouping(cluster, is_kept, "cluster").among(is_kept).codes
