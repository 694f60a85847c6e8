"""What every plot of curves puts on its Axes: lines that differ without colour, bands, marked points and guides."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._types import Array
from ..points import OperatingPoint
from ._legend import draw_legend, explain, set_label
from ._thinning import thin

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

Style = dict[str, Any]  # Keywords of `Axes.plot`.

UNIT_RANGE = (-0.02, 1.02)
DASHED_CURVES = 4  # More patterns than this are hard to tell apart on curves that cross.
_MARKERS = "s^DvPX<*>"  # No circle, which is an operating point. 9 shapes and 4 dashes make 36 pairs.


def axes_or_new(ax: "Axes | None", least_inches: float = 0) -> "Axes":
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=np.maximum(pyplot.rcParams["figure.figsize"], least_inches), layout="constrained")[1]


def next_turn(ax: "Axes") -> int:
    """Count a model, and return how many came before it on these Axes, in any call."""
    turn: int = vars(ax).get("fastroc_models", 0)
    vars(ax)["fastroc_models"] = turn + 1
    return turn


def dashes(turn: int) -> Style:
    """Solid, dashed, dotted, and then a dash with one dot, two dots and so on."""
    return {
        "linestyle": ("-", (0, (4, 1.5)), (0, (1, 1.2)))[turn] if turn < 3 else (0, (5, 1.2) + (1, 1.2) * (turn - 2))
    }


def markers(turn: int) -> Style:
    """A few markers along a curve, staggered so that its neighbours' do not hide them."""
    return {"marker": _MARKERS[turn % len(_MARKERS)], "markersize": 4.5, "markevery": (0.03 + 0.02 * (turn % 7), 0.14)}


def next_style(ax: "Axes") -> Style:
    """Dashes, and markers once those run out. The colour comes from the Axes' own cycle."""
    turn = next_turn(ax)
    return dashes(turn % DASHED_CURVES) | (markers(turn - DASHED_CURVES) if turn >= DASHED_CURVES else {})


def draw_line(
    ax: "Axes",
    x: Array,
    y: Array,
    caption: str | None,
    style: Style,
    kwargs: Style,
    shown: tuple[float, float] | None = None,
) -> "Line2D":
    """Draw one curve. The caller's `kwargs` win over our `style`. `shown` is the part of a falling `x` in view."""
    from matplotlib import cbook, lines

    if "marker" in kwargs or np.isnan(x + y).all():  # matplotlib cannot space markers along an undefined curve.
        style = {name: value for name, value in style.items() if not name.startswith("marke")}
    x, y = thin(x, y, shown)
    if shown and "markevery" in style:  # matplotlib would space markers all the way out to a stray score.
        places = shown[0] + (shown[1] - shown[0]) * np.arange(style["markevery"][0], 1, style["markevery"][1])
        style = style | {"markevery": np.unique((-x[:-1]).searchsorted(-places))[: len(x)]}
    (line,) = ax.plot(x, y, **style | cbook.normalize_kwargs(kwargs, lines.Line2D))
    if caption is not None and "label" not in kwargs:
        set_label(line, caption)
    return line


def shade_under(ax: "Axes", line: "Line2D") -> None:
    step: Any = "post" if line.get_drawstyle() == "steps-post" else None
    ax.fill_between(line.get_xdata(), line.get_ydata(), step=step, color=line.get_color(), alpha=0.15, linewidth=0)


def draw_band(ax: "Axes", line: "Line2D", x: Array, low: Array, high: Array, meaning: str) -> None:
    band = ax.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    vars(band)["fastroc_band"] = True
    explain(ax, band, meaning)


def score_text(score: float) -> str:
    """Four digits, or all of them where a probability would otherwise read as 1."""
    text = f"{score:,.0f}" if 1000 <= abs(score) < 1e9 else f"{score:.4g}"
    return str(score) if text == "1" and score != 1 else text


def threshold_text(threshold: float) -> str:
    return "Nothing flagged" if threshold == np.inf else f"Threshold {score_text(threshold)}"


def mark(ax: "Axes", line: "Line2D", point: OperatingPoint, x: float | Array, y: float | Array) -> None:
    """Mark operating points on a curve. One gives its threshold in the legend, and several each beside itself."""
    is_defined = ~np.isnan(np.ravel(x + y))  # Flagging nobody has no precision or lift to mark.
    x, y, thresholds = (np.ravel(each)[is_defined] for each in (x, y, point.threshold))
    if not len(x):
        return
    (dots,) = ax.plot(x, y, "o", color=line.get_color(), markeredgecolor="black", markersize=7, zorder=3)
    explain(ax, dots, threshold_text(thresholds[0]) if len(x) == 1 else "Thresholds")
    for threshold, *place in zip(thresholds, x, y, strict=True) if len(x) > 1 else []:
        ax.annotate(score_text(threshold), tuple(place), (6, -10), textcoords="offset points", fontsize="x-small")


def draw_guide(ax: "Axes", heights: tuple[float, float], meaning: str = "Chance", colour: Any = "0.6") -> None:
    """Draw a line of reference from x = 0 to 1, unless the same one is there already."""
    drawn = [vars(line).get("fastroc_guide") for line in ax.lines]
    if not np.isnan(heights).any() and heights not in drawn:
        (line,) = ax.plot([0, 1], heights, color=colour, linestyle=(0, (8, 5)), linewidth=0.7, marker="", zorder=1)
        vars(line)["fastroc_guide"] = heights
        explain(ax, line, meaning, is_shared=True)


def finish_square(
    ax: "Axes", xlabel: str, ylabel: str, legend_place: str, limits: tuple[float, float] = UNIT_RANGE
) -> "Axes":
    # The box is square rather than the units equal, so that it stays so if the caller zooms in or takes logarithms.
    ax.set(xlabel=xlabel, ylabel=ylabel, xlim=limits, ylim=limits, box_aspect=1)
    draw_legend(ax, legend_place)
    return ax
