"""Names for the types that recur."""

from typing import Any, Literal

from numpy.typing import NDArray

Array = NDArray[Any]
Label = bool | int | float | str
Count = int | float  # Rows, or their weight.
MetricName = Literal["roc_auc", "average_precision", "gini", "ks"]
