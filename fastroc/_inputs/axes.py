"""Which axis of the scores holds the classes, and how labels and weights line up with it."""

from typing import NamedTuple

import numpy as np

from .._types import Array
from .values import check_rows

Shape = tuple[int, ...]


def _fits(shape: Shape, scores: Shape, class_axis: int) -> bool:
    """Whether there is one value for each sample. Axes of length 1 make no difference."""
    samples = scores[:class_axis] + scores[class_axis + 1 :]
    return [length for length in shape if length != 1] == [length for length in samples if length != 1]


class Axes(NamedTuple):
    """The shape of the scores. `doubt` is a warning, if the class axis was a guess among several."""

    shape: Shape
    class_axis: int
    doubt: str | None

    @property
    def columns(self) -> int:
        return self.shape[self.class_axis]

    def is_weight_for_each_class(self, weights: Array) -> bool:
        shape = weights.shape
        if shape != self.shape and not _fits(shape, self.shape, self.class_axis):
            if self.class_axis == 1:
                check_rows(self, weights, "sample_weight")
            raise ValueError(
                f"sample_weight has shape {shape} and y_score {self.shape}. It needs the same shape, with or without "
                f"axis {self.class_axis}, which holds the classes."
            )
        return shape == self.shape

    def as_matrix(self, array: Array) -> Array:
        """An array shaped like the scores, with a row for each sample."""
        is_last = self.class_axis == array.ndim - 1
        return (array if is_last else np.moveaxis(array, self.class_axis, -1)).reshape(-1, self.columns)

    def as_given(self, matrix: Array) -> Array:
        """The reverse. A single column stands for all."""
        samples = self.shape[: self.class_axis] + self.shape[self.class_axis + 1 :]
        return np.moveaxis(matrix.reshape(*samples, -1), -1, self.class_axis)


def find_axes(y_true: Array, y_score: Array, class_axis: int | None, classes: Array | None) -> Axes:
    labels, scores, axes = y_true.shape, y_score.shape, range(y_score.ndim)
    if len(scores) > 1 and class_axis is not None and not -len(scores) <= class_axis < len(scores):
        raise ValueError(f"class_axis is {class_axis}, but y_score has shape {scores}, and so no such axis.")
    axis = axes[-1 if class_axis is None or len(scores) < 2 else class_axis]
    if len(scores) < 2 or scores[axis] < 2:
        raise ValueError(
            f"y_score has shape {scores}, but needs a column for each of two or more classes. "
            "Name their axis with class_axis, or for one class use threshold_counts or Accumulator."
        )
    possible = [each for each in axes if labels == scores or (scores[each] > 1 and _fits(labels, scores, each))]
    if len(scores) == 2 and axis == 1 and axis not in possible:
        check_rows(y_true, y_score, "y_score")
    if axis not in possible:
        raise ValueError(
            f"y_true has shape {labels} and y_score {scores}. "
            + ("Classes go on y_score's last axis" if class_axis is None else f"class_axis is {class_axis}")
            + ", and y_true needs the same shape, with or without that axis."
            + (f" If the classes are on axis {possible[-1]}, pass class_axis={possible[-1]}." if possible else "")
        )
    if not y_score.size:
        check_rows(y_true.ravel(), y_score.ravel(), "y_score")
    if classes is not None:
        possible = [each for each in possible if scores[each] == len(classes)]
        if axis not in possible:
            raise ValueError(
                f"y_score has {scores[axis]} columns, but there are {len(classes)} classes. labels must name one for "
                "each column, and every batch must have the same."
                + (f" If they are on axis {possible[-1]}, pass class_axis={possible[-1]}." if possible else "")
            )
    rivals = [each for each in possible if each not in (0, axis)]
    if class_axis is not None or not rivals:
        return Axes(scores, axis, None)
    doubt = (
        f"y_score has shape {scores}, and its last axis was taken for the classes. For masks shaped (batch, class, "
        f"height, width) that is the width. Pass class_axis={rivals[0]} if the classes are there, or class_axis=-1."
    )
    return Axes(scores, axis, doubt)
