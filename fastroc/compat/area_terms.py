"""The options and warnings that the areas of one column and of a matrix share."""

from __future__ import annotations

from typing import Literal

AreaAverage = Literal["macro", "micro", "weighted", "samples", None]
MultiClass = Literal["raise", "ovr", "ovo"]

NO_ROC_AUC = "ROC AUC is undefined, and so nan, where only one class is present."
NO_AVERAGE_PRECISION = (
    "Average precision is undefined where there are no positives, and counts as 0 there."
)
