"""Multiclass and multilabel scores: each class counted against the rest."""

from .counting import class_counts
from .counting import warn_if_labels_may_start_at_one as warn_if_labels_may_start_at_one
from .counts import ClassCounts
from .points import ClassPoints

__all__ = ["ClassCounts", "ClassPoints", "class_counts"]
