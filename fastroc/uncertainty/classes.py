"""Multiclass and multilabel input, as a binary sample for each class. Their rows share units."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.classes import ClassRows, check_class_options, class_rows
from .._inputs.groups import as_grouping
from .._inputs.labels import encode
from .._inputs.matrices import as_classes
from .._inputs.padding import as_ignore_label, padded_labels
from .._inputs.values import OptionError
from .._problems import columns
from .._types import Array, Label
from ..multiclass import ClassCounts, warn_if_labels_may_start_at_one
from .resampling import class_of_each_unit
from .sample import Sample


class ClassSample(NamedTuple):
    """Each model's checked rows and counts, and each row's unit. A row of no weight has none, and gets -1."""

    models: list[ClassRows]
    counts: list[ClassCounts]
    units: Array

    def _sample(self, which: int | slice, label: Label) -> Sample:
        """One column, or a slice of them pooled."""
        rows = self.models[0]

        def entries(array: Array) -> Array:
            return np.broadcast_to(array.reshape(len(array), -1), rows.scores.shape)[:, which]

        weights = entries(np.ones(len(self.units), bool) if rows.weights is None else rows.weights)
        counted, columns = weights > 0, np.arange(len(rows.classes))[which]
        positive = entries(rows.labels) if rows.labels.ndim == 2 else entries(rows.labels) == columns
        scores = [entries(each.scores)[counted] for each in self.models]
        kept = None if weights.dtype == bool else weights[counted]
        return Sample(positive[counted], kept, entries(self.units)[counted], scores, label)

    def by_class(self) -> list[Sample]:
        samples = (self._sample(column, label) for column, label in enumerate(self.counts[0]))
        return [each for each in samples if len(each.positive)]

    def pooled(self) -> Sample:
        return self._sample(slice(None), 1)

    def unit_classes(self) -> Array:
        labels, counted = self.models[0].labels, self.units >= 0
        if labels.ndim == 2 and (labels.sum(axis=1) != 1).any():
            raise OptionError(
                "stratified is True, but y_true is multilabel, so no way of drawing rows keeps every label's size. "
                "Leave stratified out."
            )
        return class_of_each_unit(self.units[counted], (labels if labels.ndim == 1 else labels.argmax(axis=1))[counted])


def as_class_sample(
    y_true: ArrayLike,
    models: dict[str, ArrayLike],
    sample_weight: ArrayLike | None,
    cluster: ArrayLike | None,
    labels: ArrayLike | None,
    ignore_label: Label | None,
    from_logits: bool | None,
) -> ClassSample:
    check_class_options(None, from_logits)
    classes, checked = None if labels is None else as_classes(labels), []
    for name, scores in models.items():
        try:
            checked.append(
                class_rows(y_true, scores, sample_weight, classes, ignore_label=ignore_label, from_logits=from_logits)
            )
        except ValueError as error:
            raise ValueError(str(error).replace("y_score", name)) from None
    rows, other = checked[0], checked[-1].scores.shape
    if rows.scores.shape != other:
        raise ValueError(f"y_score has shape {rows.scores.shape} but baseline has {other}. They must match.")
    counts = [ClassCounts._of(rows.classes.tolist(), columns.tables(each)) for each in checked]
    if labels is None and rows.labels.ndim == 1 and ignore_label != 0:
        warn_if_labels_may_start_at_one(counts[0])
    units = np.arange(len(rows.labels)) if cluster is None else _clusters(cluster, y_true, rows, ignore_label)
    if rows.weights is not None:
        counted = rows.weights.reshape(len(units), -1).any(axis=1)
        units[counted], units[~counted] = encode(units[counted])[1], -1
    return ClassSample(checked, counts, units)


def _clusters(cluster: ArrayLike, y_true: ArrayLike, rows: ClassRows, ignore_label: Label | None) -> Array:
    """The cluster of each row that is not wholly padding."""
    ignored = None if ignore_label is None else padded_labels(y_true, as_ignore_label(ignore_label))[1]
    if ignored is None:
        return as_grouping(cluster, rows.labels, "cluster").codes
    kept: Array = ~np.logical_and.reduce(ignored.reshape(len(ignored), -1), axis=1)
    return as_grouping(cluster, kept, "cluster").among(kept).codes
