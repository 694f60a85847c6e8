"""Labels that may not be classes of their own: padding, and other spellings of a class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._types import Label

# PyTorch and Hugging Face pad labels with -100, and segmentation masks are padded with 255.
USUAL_PADDING = (-100, 255)

# Padding lies further than this beyond every class. Among classes that are bytes, 255 does not.
_PADDING_GAP = 50


def likely_padding(ascending: Sequence[Any]) -> Label | None:
    """Return a usual value for padding that stands far from all the other labels, or None."""
    if len(ascending) < 2:
        return None
    for label, neighbour in (ascending[0], ascending[1]), (ascending[-1], ascending[-2]):
        if label in USUAL_PADDING and abs(label - neighbour) > _PADDING_GAP:
            return label
    return None


def spelling_key(label: Label) -> str:
    """Return what the spellings of one label share, such as "Yes" and "yes ", or 1 and "1.0"."""
    return str(label).strip().casefold().removesuffix(".0")
