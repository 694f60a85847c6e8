"""The classes and the functions that replace those of torchmetrics.

Each metric has a *family* of eight: a class and a function for each of three tasks, and a class and
a function that take the task. They differ only in their signatures, which are read from the objects
that they replace.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, get_args

import torch
import torchmetrics.classification
import torchmetrics.functional.classification
from torch import Tensor
from torchmetrics.utilities.plot import plot_curve

from ._counting import Counting, Task, as_text
from ._metric import CountsMetric, never_compiled
from ._options import by_name, checked_options
from ._raw_scores import Counts
from ._values import FIGURES, Figure, as_tensors

_PACKAGE = __name__.rpartition(".")[0]
_TASKS: tuple[Task, ...] = get_args(Task)
# What torchmetrics' tools read from a metric's class.
_TRAITS = ("higher_is_better", "plot_lower_bound", "plot_upper_bound", "plot_legend_name")

_DOCSTRING = """fastroc's `{name}`, with the arguments and the results of torchmetrics' own.

    It is exact unless `thresholds` bins the scores. `validate_args` has no effect, since input is
    always checked. These further arguments go by keyword.

    Parameters
    ----------
    from_logits : bool, optional
        Whether the scores are logits. By default they are if any is outside [0, 1]: any of the
        epoch, or for the multiclass task any of the first batch.
    undefined : {{"warn", "skip", "nan", "raise"}}
        What a class without positives or negatives does to a mean. "warn" leaves it out with a
        warning. The others are as in `fastroc.ClassCounts.roc_auc`.
    max_bytes : int, optional
        A cap on the state, as in `fastroc.Accumulator`.

    Examples
    --------
    >>> import torch
    >>> from fastroc.integrations.torchmetrics.{module} import {name}
    >>> preds, target = torch.tensor({preds}), torch.tensor({target})
    >>> result = {call}
    """
# For each task, the scores and the target of the example, and the argument that gives their width.
_EXAMPLES = {
    "binary": ([0.9, 0.2], [1, 0], []),
    "multiclass": ([[0.8, 0.2], [0.3, 0.7]], [0, 1], ["num_classes=2"]),
    "multilabel": ([[0.8, 0.2], [0.3, 0.7]], [[1, 0], [0, 1]], ["num_labels=2"]),
}


class _CurveMetric(CountsMetric):
    """The base of every family's classes. Those set the three attributes."""

    # The name of the figure, the task unless it is an argument, and the arguments' signature.
    _figure_name = ""
    _fixed_task = None  # type: Task | None
    _signature = inspect.Signature()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        arguments = {"task": self._fixed_task} | by_name(self._signature, args, kwargs)
        request, counting, others = checked_options(FIGURES[self._figure_name], arguments)
        torchmetrics.Metric.__init__(self, **others)
        self._set_up(request, **counting)

    def _value_of(self, counts: Counts) -> Any:
        return as_tensors(self._function(counts), self._value_dtype(), self.device)


class _PointMetric(_CurveMetric):
    def plot(self, val: Any = None, ax: Any = None) -> Any:
        """Plot one rate or several, by default that of `compute`. Returns the figure and axes."""
        return self._plot(self.compute()[0] if val is None else val, ax)


class _WholeCurveMetric(_CurveMetric):
    def plot(self, curve: Any = None, score: Any = None, ax: Any = None, labels: Any = None) -> Any:  # type: ignore[override]
        """Plot a curve, by default that of `compute`. Returns the figure and axes.

        `score` is each curve's figure in the legend. True gives the area under its straight lines.
        """
        x, y, thresholds = self.compute() if curve is None else curve
        names = "False positive rate", "True positive rate"
        if self._figure_name == "precision_recall_curve":
            x, y = y, x
            names = "Recall", "Precision"

        if score is True:
            score = _area_under(x, y)
        elif score is False:
            score = None
        title = type(self).__name__
        return plot_curve((x, y, thresholds), score, ax, names, name=title, labels=labels)


def _area_under(x: Tensor | list[Tensor], y: Tensor | list[Tensor]) -> Tensor:
    if isinstance(x, list):
        return torch.stack([_area_under(*curve) for curve in zip(x, y, strict=True)])
    return torch.trapezoid(torch.nan_to_num(y), x).abs()


_BASES = {"number": _CurveMetric, "point": _PointMetric, "curve": _WholeCurveMetric}


def _docstring(name: str, figure: Figure, task: Task | None, *, is_class: bool) -> str:
    preds, target, width = _EXAMPLES[task or "binary"]
    arguments = [*width] if task else ['task="binary"']
    if figure.shape == "point":
        arguments.append(f"{figure.option}=0.5")

    module = "functional.classification"
    call = f"{name}({', '.join(['preds', 'target', *arguments])})"
    if is_class:
        module = "classification"
        call = f"{name}({', '.join(arguments)})(preds, target)"
    return _DOCSTRING.format(name=name, module=module, preds=preds, target=target, call=call)


def _new_class(figure: Figure, task: Task | None, original: Any, traits_from: Any) -> Any:
    """Return the class that replaces `original`."""
    constructor = original.__new__ if task is None else original.__init__
    _, *parameters = inspect.signature(constructor).parameters.values()
    members = {name: getattr(traits_from, name) for name in _TRAITS}
    members["__module__"] = _PACKAGE
    members["__doc__"] = _docstring(original.__name__, figure, task, is_class=True)
    members["__signature__"] = members["_signature"] = inspect.Signature(parameters)
    members["_figure_name"] = figure.function_name
    members["_fixed_task"] = task
    return type(original.__name__, (_BASES[figure.shape],), members)


def _classes(figure: Figure) -> dict[Any, Any]:
    """Return a family's classes, by the class that each replaces."""
    originals = {}
    by_task = {}
    for task in _TASKS:
        original = originals[task] = getattr(
            torchmetrics.classification, task.title() + figure.class_name
        )
        by_task[task] = _new_class(figure, task, original, traits_from=original)
    original = getattr(torchmetrics.classification, figure.class_name)
    any_task = _new_class(figure, None, original, traits_from=originals["binary"])

    # A collection made from a list logs each metric under its class name. In torchmetrics that name
    # includes the task, so `AUROC("binary")` makes a `BinaryAUROC` here too.
    def new(cls: Any, *args: Any, **kwargs: Any) -> Any:
        if cls is any_task:
            arguments = by_name(cls._signature, args, kwargs)
            task = as_text(arguments.pop("task"))
            if task in _TASKS:
                return by_task[task](**arguments)
        return object.__new__(cls)

    any_task.__new__ = staticmethod(new)
    for task_class in by_task.values():
        any_task.register(task_class)
    return {original: any_task} | {originals[task]: by_task[task] for task in _TASKS}


def _new_function(figure: Figure, task: Task | None, original: Any) -> Callable[..., Any]:
    """Return the function that replaces `original`."""
    signature = inspect.signature(original)

    def function(*args: Any, **kwargs: Any) -> Any:
        arguments: dict[str, Any] = {"task": task} | by_name(signature, args, kwargs)
        preds = arguments.pop("preds")
        target = arguments.pop("target")
        request, options, others = checked_options(figure, arguments)
        if others:
            raise TypeError(f"{original.__name__}() has no argument {next(iter(others))!r}.")

        counting = Counting()
        counting._set_up_counting(**options)
        counting._add_batch(preds, target, None)
        value = request(counting._current_state().accumulator.compute())
        return as_tensors(value, torch.float32, preds.device)

    result: Any = functools.wraps(original, ("__name__", "__qualname__"))(never_compiled(function))
    del result.__wrapped__
    result.__module__ = f"{_PACKAGE}.functional.classification"
    result.__doc__ = _docstring(original.__name__, figure, task, is_class=False)
    result.__signature__ = signature
    return result


def _functions(figure: Figure) -> dict[Any, Any]:
    """Return a family's functions, by the function that each replaces."""
    functions = {}
    for task in (*_TASKS, None):
        name = f"{task}_{figure.function_name}" if task else figure.function_name
        original = getattr(torchmetrics.functional.classification, name)
        functions[original] = _new_function(figure, task, original)
    return functions


# Our classes by name, and all our objects by the identity of those that they replace.
CLASSES: dict[str, Any] = {}
REPLACEMENTS: dict[int, Any] = {}
for _figure in FIGURES.values():
    # An older torchmetrics lacks some of the metrics.
    if hasattr(torchmetrics.classification, _figure.class_name):
        _family = _classes(_figure)
        CLASSES.update((each.__name__, each) for each in _family.values())
        _family |= _functions(_figure)
        REPLACEMENTS.update((id(original), ours) for original, ours in _family.items())
