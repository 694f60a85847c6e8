"""Names for the types that recur."""

from collections.abc import Mapping
from typing import Any, Literal

from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Label = bool | int | float | str
Keys = ArrayLike | Mapping[Any, ArrayLike]  # Each row's group: a column, or a dict or frame of columns.
Count = int | float  # Rows, or their weight.
MetricName = Literal["roc_auc", "average_precision", "gini", "ks"]
