"""Multiclass and multilabel input, as a binary sample for each class.

The samples share their units, so a resample draws a row with all of its columns.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.classes import ClassRows, check_class_options, class_rows
from .._inputs.groups import as_grouping
from .._inputs.indexes import warn_if_reordered
from .._inputs.labels import encode
from .._inputs.matrices import as_classes
from .._inputs.padding import as_ignore_label, padded_labels
from .._inputs.probabilities import doubt_about_sums, row_sums
from .._inputs.values import OptionError
from .._sorting import columns
from .._types import Array, Label
from ..multiclass import ClassCounts, warn_if_labels_may_start_at_one
from ..multiclass.losses import are_exclusive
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
        counts = self.counts[0]
        labels = self.models[0].labels
        if not are_exclusive(counts.positives, counts.negatives):
            return False
        if labels.ndim == 2 and (labels.sum(axis=1) != 1).any():
            return False
        return not any(doubt_about_sums(row_sums(model.scores)) for model in self.models)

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
            if (labels.sum(axis=1) != 1).any():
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

        # Weights of dtype bool only mark which entries are padding.
        is_kept = np.ones(positive.shape, bool)
        weights = None
        if rows.weights is not None:
            is_kept = selected(rows.weights) > 0
            if rows.weights.dtype != bool:
                weights = selected(rows.weights)[is_kept]

        return Sample(
            positive=positive[is_kept],
            weights=weights,
            clusters=selected(self.units)[is_kept],
            models=[selected(model.scores)[is_kept] for model in self.models],
            pos_label=pos_label,
        )


def as_class_sample(
    y_true: ArrayLike,
    models: dict[str, ArrayLike],
    sample_weight: ArrayLike | None,
    cluster: ArrayLike | None,
    labels: ArrayLike | None,
    ignore_label: Label | None,
    from_logits: bool | None,
) -> ClassSample:
    """Validate and count the rows. `models` has each matrix of scores under its argument's name."""
    check_class_options(None, from_logits)
    warn_if_reordered(y_true, {"cluster": cluster})
    classes = None if labels is None else as_classes(labels)

    # Validate each model's scores.
    checked_models = []
    for name, scores in models.items():
        try:
            rows = class_rows(
                y_true,
                scores,
                sample_weight,
                classes,
                ignore_label=ignore_label,
                from_logits=from_logits,
                score_name=name,
            )
        except ValueError as error:
            # The shared validation calls every matrix of scores by this name.
            raise ValueError(str(error).replace("y_score", name)) from None
        checked_models.append(rows)

    rows = checked_models[0]
    baseline_shape = checked_models[-1].scores.shape
    if rows.scores.shape != baseline_shape:
        raise ValueError(
            f"y_score has shape {rows.scores.shape} but baseline has {baseline_shape}. "
            "They must match."
        )

    # Count them.
    counts = []
    for model in checked_models:
        counts.append(ClassCounts._of(rows.classes.tolist(), columns.tables(model)))
    if labels is None and rows.labels.ndim == 1 and ignore_label != 0:
        warn_if_labels_may_start_at_one(counts[0])

    # Number the units that have any weight.
    if cluster is None:
        units = np.arange(len(rows.labels))
    else:
        units = _cluster_codes(cluster, y_true, rows, ignore_label)
    if rows.weights is not None:
        has_weight = rows.weights.reshape(len(units), -1).any(axis=1)
        _, renumbered = encode(units[has_weight])
        units[has_weight] = renumbered
        units[~has_weight] = _NO_UNIT
    return ClassSample(checked_models, counts, units)


def _cluster_codes(
    cluster: ArrayLike, y_true: ArrayLike, rows: ClassRows, ignore_label: Label | None
) -> Array:
    """Return the cluster of each row that is not wholly padding."""
    is_padding = None
    if ignore_label is not None:
        _, is_padding = padded_labels(y_true, as_ignore_label(ignore_label))
    if is_padding is None:
        return as_grouping(cluster, rows.labels, "cluster").codes

    is_kept: Array = ~np.logical_and.reduce(is_padding.reshape(len(is_padding), -1), axis=1)
    return as_grouping(cluster, is_kept, "cluster").among(is_kept).codes
