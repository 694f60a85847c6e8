"""Find the axis of the scores that holds the classes, and line labels and weights up with it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._errors import InputError
from .._types import Array
from .arguments import Argument
from .values import check_rows, squeezed

Shape = tuple[int, ...]


class Axes(NamedTuple):
    """The shape of the scores, and their class axis. Every other axis runs over samples.

    `name` is what messages call the scores.
    """

    shape: Shape
    class_axis: int
    name: str

    @property
    def n_classes(self) -> int:
        return self.shape[self.class_axis]

    def is_weight_for_each_class(self, weights: Array) -> bool:
        """Whether there is a weight for each sample and class, and not one for each sample.

        Weights of any other shape are refused.
        """
        if weights.shape == self.shape:
            return True
        if _has_one_value_per_sample(weights.shape, self.shape, self.class_axis):
            return False

        if self.class_axis == 1:
            # If the lengths differ, that is the plainer thing to report.
            check_rows(self, weights, "sample_weight")
        raise ValueError(
            f"sample_weight has shape {weights.shape} and {self.name} {self.shape}. It needs "
            f"the same shape, with or without axis {self.class_axis}, which holds the classes."
        )

    def as_matrix(self, array: Array) -> Array:
        """Reshape an array that is shaped like the scores to (samples, classes)."""
        if self.class_axis != array.ndim - 1:
            array = np.moveaxis(array, self.class_axis, -1)
        return array.reshape(-1, self.n_classes)

    def as_given(self, matrix: Array) -> Array:
        """Undo `as_matrix`. A matrix of one column gives an array that broadcasts over classes."""
        samples = _without_axis(self.shape, self.class_axis)
        return np.moveaxis(matrix.reshape(*samples, -1), -1, self.class_axis)


def find_axes(
    y_true: Array, score: Argument, class_axis: int | None, classes: Array | None
) -> Axes:
    """Check that the labels, and the `classes` if they are known, fit the scores' class axis.

    That axis is `class_axis`. By default it is the last, unless another could be meant.
    """
    name = score.name
    shape = score.values.shape
    axis = _chosen_axis(shape, class_axis, name)

    # The axes that could hold the classes, going by the shape of the labels.
    possible = [each for each in range(len(shape)) if _labels_fit(y_true.shape, shape, each)]
    if axis not in possible:
        if len(shape) == 2 and axis == 1:
            # If the lengths differ, that is the plainer thing to report.
            check_rows(y_true, score.values, name)
        if class_axis is None:
            choice = f"Classes go on {name}'s last axis"
        else:
            choice = f"class_axis is {class_axis}"
        raise InputError(
            f"y_true has shape {y_true.shape} and {name} {shape}. {choice}, and y_true needs "
            f"the same shape, with or without that axis.{_suggest_axis(possible)}",
            name,
        )
    if not score.values.size:
        check_rows(y_true.ravel(), score.values.ravel(), name)

    # Known classes narrow the choice to the axes of their length.
    if classes is not None:
        possible = [each for each in possible if shape[each] == len(classes)]
        if axis not in possible:
            raise InputError(
                f"{name} has {shape[axis]} columns, but there are {len(classes)} classes. labels "
                "must name one for each column, and every batch must have the same."
                f"{_suggest_axis(possible)}",
                name,
            )

    # The first axis is the batch, so it gives no cause for doubt.
    alternatives = [each for each in possible if each not in (0, axis)]
    if class_axis is None and alternatives:
        raise InputError(
            f"{name} has shape {shape}, and more than one of its axes could hold the classes. Pass "
            f"class_axis={alternatives[0]} if they are on that axis, as in masks shaped (batch, "
            "class, height, width), or class_axis=-1 if they are last.",
            name,
        )
    return Axes(shape, axis, name)


def _chosen_axis(shape: Shape, class_axis: int | None, name: str) -> int:
    """Return the class axis counted from 0, once it is known to hold two or more classes."""
    n_axes = len(shape)
    if n_axes < 2 or class_axis is None:
        axis = n_axes - 1
    elif -n_axes <= class_axis < n_axes:
        axis = int(class_axis) % n_axes
    else:
        raise InputError(
            f"class_axis is {class_axis}, but {name} has shape {shape}, and so no such axis.", name
        )

    if n_axes < 2 or shape[axis] < 2:
        raise InputError(
            f"{name} has shape {shape}, but needs a column for each of two or more classes. Name "
            "their axis with class_axis, or for one class use threshold_counts or Accumulator.",
            name,
        )
    return axis


def _labels_fit(label_shape: Shape, score_shape: Shape, class_axis: int) -> bool:
    """Whether the labels are an indicator for each score, or a label for each sample."""
    if label_shape == score_shape:
        return True
    if score_shape[class_axis] < 2:
        return False
    return _has_one_value_per_sample(label_shape, score_shape, class_axis)


def _has_one_value_per_sample(shape: Shape, score_shape: Shape, class_axis: int) -> bool:
    samples = _without_axis(score_shape, class_axis)
    return shape == samples or squeezed(shape) == squeezed(samples)


def _without_axis(shape: Shape, axis: int) -> Shape:
    return shape[:axis] + shape[axis + 1 :]


def _suggest_axis(possible: list[int]) -> str:
    if not possible:
        return ""
    return f" If the classes are on axis {possible[-1]}, pass class_axis={possible[-1]}."
