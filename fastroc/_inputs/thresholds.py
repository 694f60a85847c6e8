"""Thresholds: one, several, or one for each class, group or model.

A threshold compares with the scores as it would in the user's own `scores >= threshold`. NumPy
rounds a Python float to the scores' dtype there, but not a NumPy number.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .arrays import as_array
from .indexes import in_order_of_keys
from .labels import describe
from .values import OptionError


def as_threshold(threshold: Any, score_dtype: np.dtype[Any] | None = None) -> Any:
    """Return one threshold in its own type, or a new array of them.

    Given the `score_dtype`, each Python float in a list is rounded to it, as it would be alone.
    """
    if not isinstance(threshold, int | float | np.number):
        if score_dtype is not None and score_dtype.kind == "f" and score_dtype.itemsize < 8:
            with np.errstate(over="ignore"):
                threshold = _with_floats_rounded(threshold, score_dtype.type)
        array = as_array(threshold, "threshold", allow_scalar=True)
        if getattr(threshold, "ndim", None) == 0:
            threshold = array[0]
        else:
            threshold = array.copy()
    if np.asarray(threshold).dtype.kind not in "biuf" or np.isnan(threshold).any():
        raise ValueError("threshold must hold real numbers or infinities, and no NaN.")
    return threshold


def _with_floats_rounded(value: object, float_type: type) -> object:
    if type(value) is float:
        return float_type(value)
    if isinstance(value, list | tuple):
        return [_with_floats_rounded(item, float_type) for item in value]
    return value


def as_thresholds(threshold: Any, keys: Sequence[Any], kind: str) -> list[Any]:
    """Return a threshold for each key, from one number, a sequence, a Series or a mapping.

    `kind` is what the keys are, such as "classes". A mapping may hold None for no threshold.
    """
    if isinstance(threshold, Mapping):
        if set(threshold) != set(keys):
            raise OptionError(
                f"threshold has the {kind} {describe(list(threshold))}, "
                f"but must have {describe(keys)}."
            )
        given = [threshold[key] for key in keys]
    elif isinstance(threshold, list | tuple):
        given = list(threshold)
    else:
        checked = as_threshold(in_order_of_keys(threshold, keys, "threshold"))
        given = [checked] * len(keys) if np.ndim(checked) == 0 else list(checked)

    thresholds = [None if each is None else as_threshold(each) for each in given]
    if len(thresholds) != len(keys) or any(isinstance(each, np.ndarray) for each in thresholds):
        raise OptionError(
            f"threshold must be one number, or one for each of the {len(keys)} {kind}."
        )
    return thresholds
