"""The options of torchmetrics' metrics: which go where, and their checks."""

from __future__ import annotations

import inspect
from typing import Any, NamedTuple, get_args

import numpy as np

from ..._inputs.values import OptionError, as_max_fpr, check_choice, check_range
from ._bins import as_thresholds
from ._counting import as_text
from ._values import Figure, Request, Undefined

_COUNTING_OPTIONS = ("num_classes", "num_labels", "ignore_index", "max_bytes")
_AVERAGES = {
    "number": ("macro", "weighted", "micro", "none", None),
    "curve": ("macro", "micro", "none", None),
    "point": (None,),
}


class Options(NamedTuple):
    """What to compute, the arguments of `Counting`, and those that neither knows."""

    request: Request
    counting: dict[str, Any]
    others: dict[str, Any]


def by_name(signature: inspect.Signature, args: tuple[Any, ...], kwargs: Any) -> dict[str, Any]:
    """Return every argument by name, with the defaults. Keywords may go beyond the signature."""
    known = {name: value for name, value in kwargs.items() if name in signature.parameters}
    bound = signature.bind(*args, **known)
    bound.apply_defaults()
    bound.arguments.pop("kwargs", None)
    return bound.arguments | kwargs


def checked_options(figure: Figure, arguments: dict[str, Any]) -> Options:
    """Check a metric's arguments, which include its task, and sort them by who takes them."""
    others = dict(arguments)
    others.pop("validate_args", None)  # Input is always checked.
    counting = {name: others.pop(name, None) for name in _COUNTING_OPTIONS}
    task = counting["task"] = as_text(others.pop("task"))
    thresholds = counting["thresholds"] = as_thresholds(others.pop("thresholds", None))

    from_logits = others.pop("from_logits", None)
    normalization = others.pop("normalization", "sigmoid")
    check_choice(normalization, ("sigmoid", None), "normalization")
    if normalization is None and from_logits is None:
        from_logits = False
    counting["from_logits"] = from_logits

    average = as_text(others.pop("average", None))
    check_choice(average, _AVERAGES[figure.shape], "average")
    undefined = others.pop("undefined", "warn")
    check_choice(undefined, get_args(Undefined), "undefined")

    own = {}
    if figure.option is not None:
        own[figure.option] = _checked_option(figure.option, others.pop(figure.option, None))

    # A curve keeps the order of its thresholds. Every other figure walks along them.
    if thresholds is not None and figure.shape != "curve":
        thresholds = np.sort(thresholds)
    request = Request(
        name=figure.function_name,
        options=own,
        average=None if average == "none" else average,
        undefined=undefined,
        thresholds=thresholds,
        needs_sigmoid=False if task == "multiclass" else from_logits,
    )
    return Options(request, counting, others)


def _checked_option(name: str, value: Any) -> Any:
    if name == "max_fpr":
        return as_max_fpr(value)
    if name != "fpr_range":
        return check_range(value, "[0, 1]", name)

    if np.shape(value) != (2,) or not value[0] < value[1]:
        raise OptionError(f"fpr_range is {value!r}, but must be a lower rate and a higher one.")
    return tuple(check_range(rate, "(0, 1]", "each rate of fpr_range") for rate in value)
