"""What the plots of curves draw on their Axes: lines, bands, marked points and reference lines.

Several calls can draw on the same Axes. What a later call needs to know is kept on the Axes and
their artists, in attributes whose names start with `fastroc_`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array
from ..points import OperatingPoint
from ._legend import draw_legend, set_label, set_label_once
from ._styles import Style
from ._thinning import thin

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

# The limits of an axis from 0 to 1, with a margin that keeps the frame off the curves.
UNIT_RANGE = (-0.02, 1.02)
GUIDE_COLOUR = "0.6"


def axes_or_new(ax: Axes | None, min_inches: float = 0) -> Axes:
    """Return the given Axes, or those of a new figure that is at least `min_inches` each way."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    size = np.maximum(pyplot.rcParams["figure.figsize"], min_inches)
    _, ax = pyplot.subplots(figsize=size, layout="constrained")
    return ax


def draw_line(
    ax: Axes,
    x: Array,
    y: Array,
    caption: str | None,
    style: Style,
    user_style: Style,
    *,
    visible: tuple[float, float] | None = None,
    log_x: bool = False,
) -> Line2D:
    """Draw one curve, thinned if it is long, with `caption` in the legend unless that is None.

    `user_style` is the caller's keyword arguments, which override `style`. If `x` falls and only
    a part of it is in view, `visible` gives the high and the low end of that part. `log_x` says
    that `x` is a rate on a logarithmic axis.
    """
    from matplotlib import cbook, lines

    # Leave our markers out if the caller has others. matplotlib also fails to space them along a
    # curve that is undefined throughout.
    if "marker" in user_style or np.isnan(x + y).all():
        style = {name: value for name, value in style.items() if not name.startswith("marke")}

    x, y = thin(x, y, visible, log_x=log_x)
    if visible is not None and "markevery" in style:
        style = style | {"markevery": _marker_positions(x, visible, style["markevery"])}

    style = style | cbook.normalize_kwargs(user_style, lines.Line2D)
    (line,) = ax.plot(x, y, **style)
    if caption is not None and "label" not in user_style:
        set_label(line, caption)
    return line


def _marker_positions(
    x: Array, visible: tuple[float, float], markevery: tuple[float, float]
) -> Array:
    """Return the positions in a falling `x` that space markers evenly over its visible part.

    matplotlib would space them along the whole curve, all the way out to the furthest outlier.
    """
    high, low = visible
    offset, spacing = markevery
    wanted_x = high + (low - high) * np.arange(offset, 1, spacing)
    # Negate, since the search needs rising values. Without the last one, no result is past the end.
    positions = np.searchsorted(-x[:-1], -wanted_x)
    return np.unique(positions)[: len(x)]


def shade_under(ax: Axes, line: Line2D) -> None:
    """Fill the area under a curve in its own colour, following its steps if it has them."""
    step: Any = "post" if line.get_drawstyle() == "steps-post" else None
    x, y = line.get_data()
    ax.fill_between(x, y, step=step, color=line.get_color(), alpha=0.15, linewidth=0)


def draw_band(ax: Axes, line: Line2D, x: Array, low: Array, high: Array, meaning: str) -> None:
    """Draw a band in the colour of a curve, with its `meaning` in the legend."""
    band = ax.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    vars(band)["fastroc_band"] = True  # The legend keeps clear of bands, but may cover shading.
    set_label_once(ax, band, meaning)


def score_text(score: float) -> str:
    """Format a score to four digits, or in full where that would make it read as exactly 1."""
    if 1000 <= abs(score) < 1e9:
        return f"{score:,.0f}"
    text = f"{score:.4g}"
    if text == "1" and score != 1:
        return str(score)
    return text


def threshold_text(threshold: float) -> str:
    """Return the legend's entry for a marked threshold."""
    if threshold == np.inf:
        return "Nothing flagged"
    return f"Threshold {score_text(threshold)}"


def mark_points(
    ax: Axes, line: Line2D, point: OperatingPoint, x: float | Array, y: float | Array
) -> None:
    """Mark one or more operating points of a curve, at the coordinates `x` and `y`.

    A single point has its threshold in the legend. Several have theirs written beside them.
    """
    # A threshold that flags no row has no precision or lift to mark.
    is_defined = ~np.isnan(np.ravel(x + y))
    if not is_defined.any():
        return
    x = np.ravel(x)[is_defined]
    y = np.ravel(y)[is_defined]
    thresholds = np.ravel(point.threshold)[is_defined]

    (dots,) = ax.plot(
        x, y, "o", color=line.get_color(), markeredgecolor="black", markersize=7, zorder=3
    )
    if len(thresholds) == 1:
        set_label_once(ax, dots, threshold_text(thresholds[0]))
        return

    set_label_once(ax, dots, "Thresholds")
    for threshold, point_x, point_y in zip(thresholds, x, y, strict=True):
        ax.annotate(
            score_text(threshold),
            xy=(point_x, point_y),
            xytext=(6, -10),
            textcoords="offset points",
            fontsize="x-small",
        )


def draw_guide(
    ax: Axes,
    heights: tuple[float, float],
    meaning: str = "Chance",
    colour: Any = GUIDE_COLOUR,
    *,
    x: ArrayLike = (0, 1),
) -> None:
    """Draw a reference line through the given heights at x = 0 and x = 1.

    Nothing is drawn if a height is undefined, or if the Axes already have that line. `x` is
    where the line has points. It needs many if it is to bend on a logarithmic axis.
    """
    existing = [vars(line).get("fastroc_guide") for line in ax.lines]
    if np.isnan(heights).any() or heights in existing:
        return
    y = np.interp(np.asarray(x), (0, 1), heights)
    (line,) = ax.plot(x, y, color=colour, linestyle=(0, (8, 5)), linewidth=0.7, marker="", zorder=1)
    vars(line)["fastroc_guide"] = heights
    set_label_once(ax, line, meaning, is_shared=True)


def finish_square(
    ax: Axes,
    xlabel: str,
    ylabel: str,
    legend_place: str,
    limits: tuple[float, float] = UNIT_RANGE,
    *,
    x_limits: tuple[float, float] | None = None,
) -> Axes:
    """Label the Axes, make them square, and draw the legend.

    Both axes get the same `limits`, unless the x axis has its own.
    """
    # A square box stays square if the caller zooms in or takes logarithms. Equal units would not.
    ax.set(xlabel=xlabel, ylabel=ylabel, xlim=x_limits or limits, ylim=limits, box_aspect=1)
    draw_legend(ax, legend_place)
    return ax
