"""From a value for each class to one figure."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np

from .._inputs.labels import describe
from .._inputs.values import check_choice
from .._types import Array, Label
from .._warnings import warn

Average = Literal["macro", "weighted", "micro"]
Undefined = Literal["nan", "skip", "raise"]
# A micro average pools the classes into one, which messages call by this name.
POOLED: list[Label] = ["all pooled"]


def check_options(
    average: Average | None, undefined: Undefined, *, allow_none: bool = True
) -> None:
    """Raise unless `average` and `undefined` are among their choices."""
    averages = get_args(Average)
    if allow_none:
        averages += (None,)
    check_choice(average, averages, "average")
    check_choice(undefined, get_args(Undefined), "undefined")


def averaged(
    values: Array,
    classes: Sequence[Label],
    positives: Array,
    average: Average | None,
    undefined: Undefined,
    message: str,
) -> float | Array:
    """Return the average of a value for each class, or the values if `average` is None.

    A value of nan is undefined. `message` says why, and has `{}` where such classes are named.
    For a micro average, the caller has already pooled the classes into one.
    """
    is_defined = ~np.isnan(values)
    can_average = is_defined.any() and (undefined == "skip" or is_defined.all())
    if not can_average:
        _report_undefined(classes, is_defined, undefined, message)
        return values if average is None else math.nan

    if average is None:
        return values
    if average != "weighted":
        return float(values[is_defined].mean())

    has_weight = is_defined & (positives > 0)
    if not has_weight.any():
        _report_undefined(classes, np.zeros(len(values), bool), undefined, message)
        return math.nan
    return float(np.average(values[has_weight], weights=positives[has_weight]))


def _report_undefined(
    classes: Sequence[Label], is_defined: Array, undefined: Undefined, message: str
) -> None:
    """Name the undefined classes in a warning, or in an error if `undefined` is "raise"."""
    undefined_classes = [classes[column] for column in np.flatnonzero(~is_defined).tolist()]
    message = message.format(describe(undefined_classes))
    if undefined == "raise":
        raise ValueError(message)
    if is_defined.any():
        message += ' undefined="skip" leaves such classes out.'
    warn(message)
