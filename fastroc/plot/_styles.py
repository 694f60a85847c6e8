"""Dashes and markers that tell curves apart without colour."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Style = dict[str, Any]  # Keyword arguments of `Axes.plot`.

# More dash patterns than this are hard to tell apart on curves that cross.
N_DASH_PATTERNS = 4
# Circles are kept for operating points. Nine shapes and four dash patterns make 36 combinations.
_MARKER_SHAPES = "s^DvPX<*>"
# Solid, dashed and dotted. A pattern is an offset, and then lengths of line and gap in turn.
_SIMPLE_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)))


def next_model_index(ax: Axes) -> int:
    """Return how many models this and earlier calls drew on the Axes, and count one more."""
    index: int = vars(ax).get("fastroc_models", 0)
    vars(ax)["fastroc_models"] = index + 1
    return index


def dashes(index: int) -> Style:
    """Return solid, dashed or dotted, and from then on a dash with one dot, two dots and so on."""
    if index < len(_SIMPLE_DASHES):
        return {"linestyle": _SIMPLE_DASHES[index]}
    n_dots = index - len(_SIMPLE_DASHES) + 1
    pattern = (5, 1.2) + (1, 1.2) * n_dots
    return {"linestyle": (0, pattern)}


def markers(index: int) -> Style:
    """Return a few markers along a curve, staggered so that those of its neighbours stay clear."""
    # Both distances are shares of the Axes' diagonal.
    offset = 0.03 + 0.02 * (index % 7)
    spacing = 0.14
    return {
        "marker": _MARKER_SHAPES[index % len(_MARKER_SHAPES)],
        "markersize": 4.5,
        "markevery": (offset, spacing),
    }


def next_style(ax: Axes) -> Style:
    """Return the next model's dashes, with markers too once the dash patterns have run out.

    The colour is left to the Axes' own cycle.
    """
    index = next_model_index(ax)
    style = dashes(index % N_DASH_PATTERNS)
    if index >= N_DASH_PATTERNS:
        style |= markers(index - N_DASH_PATTERNS)
    return style
