"""Converters from a flag's text to its value, for argparse's `type`.

Where one raises a plain ValueError, argparse puts the function's name in the message, as in
"invalid number value: 'x'". The functions are named with that in mind.
"""

from __future__ import annotations

import io
import math
from argparse import ArgumentTypeError
from pathlib import Path


def number(text: str) -> float:
    """Return a float, or an int for a 64-bit integer that a float might round."""
    value = float(text)
    if math.isnan(value):
        raise ValueError(text)
    is_integer = text.lstrip("+-").isdigit()
    if is_integer and 2**53 <= abs(value) <= 2**64:
        return int(text)
    return value


def proportion(text: str) -> float:
    """Return a number from 0 to 1, both included."""
    value = float(text)
    if not 0 <= value <= 1:
        raise ArgumentTypeError(f"{text} is not between 0 and 1")
    return value


def level(text: str) -> float:
    """Return a confidence level, which lies strictly between 0 and 1."""
    value = float(text)
    if not 0 < value < 1:
        raise ArgumentTypeError(f"{text} is not between 0 and 1")
    return value


def budget(text: str) -> float:
    """Return a number of rows, or a sum of weights, which is not negative."""
    value = number(text)
    if value < 0:
        raise ArgumentTypeError(f"{text} is negative")
    return value


def count(text: str) -> int:
    """Return an integer that is not negative."""
    value = int(text)
    if value < 0:
        raise ArgumentTypeError(f"{text} is negative")
    return value


def encoding(text: str) -> str:
    """Return the name of a text encoding that Python knows."""
    try:
        # Unlike `codecs.lookup`, this refuses codecs that do not give text, such as hex.
        io.TextIOWrapper(io.BytesIO(), text)
    except LookupError:
        raise ArgumentTypeError(
            f"{text} is not one of Python's text encodings, such as cp1252"
        ) from None
    return text


def delimiter(text: str) -> str:
    r"""Return the text with each `\t` made a tab, which is hard to type in a shell."""
    return text.replace(r"\t", "\t")


def character(text: str) -> str:
    """Return one character, or the empty string."""
    if len(text) > 1:
        raise ArgumentTypeError(f"{text} is more than one character")
    return text


def figure_path(text: str) -> Path:
    """Return a path that the figure can be written to."""
    if Path(text).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ArgumentTypeError(f"{text} must end in .png, .svg or .pdf")
    return _output_path(text)


def html_path(text: str) -> Path:
    """Return a path that the HTML page can be written to."""
    # Without this check, `--html predictions.csv` would overwrite the predictions.
    if Path(text).suffix.lower() not in (".html", ".htm"):
        raise ArgumentTypeError(f"{text} must end in .html")
    return _output_path(text)


def _output_path(text: str) -> Path:
    """Check the folder now, so that a typing error does not show only after a long run."""
    path = Path(text)
    if not path.parent.is_dir():
        raise ArgumentTypeError(f"the folder {path.parent} does not exist")
    return path
