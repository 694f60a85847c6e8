"""From a value for each class to one figure."""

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
POOLED: list[Label] = ["all pooled"]


def check_options(average: Average | None, undefined: Undefined, *, allow_none: bool = True) -> None:
    check_choice(average, get_args(Average) + (None,) * allow_none, "average")
    check_choice(undefined, get_args(Undefined), "undefined")


def averaged(
    values: Array,
    classes: Sequence[Label],
    positives: Array,
    average: Average | None,
    undefined: Undefined,
    complaint: str,
) -> float | Array:
    """Values of nan are undefined. `complaint` says so, and has `{}` where their classes go."""
    defined = ~np.isnan(values)
    if not defined.any() or (undefined != "skip" and not defined.all()):
        message = complaint.format(describe([classes[column] for column in np.flatnonzero(~defined).tolist()]))
        if undefined == "raise":
            raise ValueError(message)
        warn(message + ' undefined="skip" leaves such classes out.' * bool(defined.any()))
        return values if average is None else math.nan
    if average is None:
        return values
    if average != "weighted":
        return float(values[defined].mean())
    if not (weighty := defined & (positives > 0)).any():
        return averaged(np.full(len(values), np.nan), classes, positives, average, undefined, complaint)
    return float(np.average(values[weighty], weights=positives[weighty]))
