"""Multiclass and multilabel scores: each class counted against the rest."""

from .counting import class_counts
from .counts import ClassCounts
from .points import ClassPoints

__all__ = ["ClassCounts", "ClassPoints", "class_counts"]
