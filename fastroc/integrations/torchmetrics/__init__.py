"""A replacement for `torchmetrics`: change the package's name in any import line.

Every metric that comes from a sorted curve is fastroc's, as a class for each task, as the class
that takes a `task`, and as a function. `CountsMetric` logs any other function of the counts. Any
other name, such as `F1Score` or `MetricCollection`, is torchmetrics' own object.

>>> import torch
>>> from fastroc.integrations.torchmetrics.classification import BinaryAUROC
>>> BinaryAUROC()(torch.tensor([20.0, 19, 18, 17]), torch.tensor([1, 1, 0, 0]))
tensor(1.)
"""

from __future__ import annotations

from typing import Any

import torchmetrics

from .._metric_state import MetricState
from . import _mirrors, _values
from ._families import CLASSES
from ._metric import CountsMetric as CountsMetric

# Pickles look for the classes here. Older ones also name these two.
globals().update(CLASSES)
_Part = MetricState
_area = _values.exact_area

_mirrors.install()

__all__ = sorted({"CountsMetric", *torchmetrics.__all__})


def __getattr__(name: str) -> Any:
    return _mirrors.attribute_of(torchmetrics, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
