"""A report as one figure: the models together on top, and then a pair of panels for each."""

import io
import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import plot
from .._warnings import UndefinedMetricWarning
from . import wording
from .data import slice_name
from .text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure

    from .results import ModelReport, Overall, Report

Colours = dict["ModelReport", Any]

_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
_MOST_SLICES = 30
# Grey comes last, since guides are grey.
_PALETTE = ("blue", "orange", "green", "red", "purple", "brown", "pink", "cyan", "olive", "gray")


def _short(name: str, most: int = 28) -> str:
    name = printable(name)
    return name if len(name) <= most else f"{name[: most - 13]}…{name[-12:]}"


def _colours(count: int) -> list[Any]:
    from matplotlib import colormaps

    if count > len(_PALETTE):
        return list(colormaps["turbo"](np.linspace(0.05, 0.95, count)))
    return [f"tab:{name}" for name in _PALETTE[:count]]


def draw(report: "Report", figure: "Figure | None") -> "Figure":
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure()
    models = [model for model in report.models if not math.isnan(model.roc_auc)]
    if report.overall and len(models) > len(_PALETTE):
        models = sorted(models, key=lambda model: model.roc_auc)[: len(_PALETTE)]
    if not models:
        raise ValueError("There is nothing to draw, since the rows hold only one class.")
    colours = dict(zip(models, _colours(len(models)), strict=True))

    # Each shelf is its height in inches, and the function that fills it.
    shelves: list[tuple[float, Callable[[SubFigure], None]]] = []
    shelves.append((5 + 0.22 * max(0, len(models) - 3), partial(_curves, report, colours)))
    if report.slices:
        lines = (1 + min(len(report.slices), _MOST_SLICES)) * (0.16 + 0.09 * len(models))
        shelves.append((1.1 + lines, partial(_slices, report, colours)))
    if report.overall:
        shelves.append((min(4 + 0.3 * len(report.models), 13), partial(_all_classes, report, report.overall)))
    else:
        shelves += (
            (3.7, partial(_pairs, report, colours, models[start : start + 2])) for start in range(0, len(models), 2)
        )

    heights = [height for height, _ in shelves]
    is_narrow = len(models) == 1 and not models[0].calibration
    figure.set(size_inches=(10.5 if is_narrow else 15, sum(heights)), layout_engine="constrained")
    with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
        for (_, fill), shelf in zip(
            shelves, figure.subfigures(len(heights), squeeze=False, height_ratios=heights).flat, strict=True
        ):
            fill(shelf)
    return figure


def _curves(report: "Report", colours: Colours, shelf: "SubFigure") -> None:
    calibrated = [model for model in colours if model.calibration]
    panels: list[tuple[Any, str, Any]] = [
        (plot.roc, "ROC", colours),
        (plot.precision_recall, "Precision-recall", colours),
    ]
    panels += [(plot.calibration, "Calibration", calibrated)] if calibrated else []
    roc_axes, precision_axes, *_ = axes = shelf.subplots(1, len(panels))
    caption = _short if len({_short(model.name) for model in colours}) == len(colours) else printable
    for ax, (function, title, models) in zip(axes, panels, strict=True):
        ax.set_prop_cycle(color=[colours[model] for model in models])
        function({caption(model.name): model.counts for model in models}, ax).set_title(title)
    for model, colour in colours.items():
        if (point := model.operating_point) and point.tp + point.fp:
            for ax, place in (roc_axes, (point.fpr, point.recall)), (precision_axes, (point.recall, point.precision)):
                ax.plot(*place, "o", color=colour, markeredgecolor="black", markersize=7, zorder=3)
    if report.overall and len(report.models) > len(_PALETTE):
        shelf.suptitle(f"The {len(colours)} classes with the lowest ROC AUC")


def _slices(report: "Report", colours: Colours, shelf: "SubFigure") -> None:
    ax, parts = shelf.subplots(), [report, *report.slices[:_MOST_SLICES]]
    for turn, (model, colour) in enumerate(colours.items()):
        place, heights = report.models.index(model), np.arange(len(parts)) + 0.8 * ((turn + 0.5) / len(colours) - 0.5)
        areas, lows, highs, _ = np.transpose([part.models[place].intervals["roc_auc"] for part in parts])
        ax.hlines(heights, lows, highs, color=colour)
        ax.plot(areas, heights, "o", color=colour, markersize=4)
    for line in range(1, len(parts)):
        ax.axhline(line - 0.5, color="0.85", linewidth=0.6)
    names = [_short(slice_name(report, part), 60) + " (small)" * part.is_small for part in parts]
    ax.set_yticks(range(len(parts)), names, **_PLAIN)
    which = f"the first {_MOST_SLICES} slices" if len(report.slices) > _MOST_SLICES else "each slice"
    ax.set(title=f"ROC AUC in {which}, with {wording.level(report)}", ylim=(len(parts) - 0.5, -0.5))


def _all_classes(report: "Report", overall: "Overall", shelf: "SubFigure") -> None:
    labels = map(_short, report.class_names)
    plot.confusion_matrix(
        overall.confusion_matrix, shelf.subplots(), labels=labels, shares="true", cmap="Greys", vmax=1
    )


def _pairs(report: "Report", colours: Colours, models: list["ModelReport"], shelf: "SubFigure") -> None:
    across = min(len(colours), 2)
    grid = shelf.add_gridspec(1, 2 * across, width_ratios=[1.35, 1] * across)
    for turn, model in enumerate(models):
        _rates(model, colours[model], shelf.add_subplot(grid[2 * turn]))
        _matrix(report, model, colours[model], shelf.add_subplot(grid[2 * turn + 1]))


def _rates(model: "ModelReport", colour: Any, ax: "Axes") -> None:
    plot.thresholds(model.counts, ax, color=colour).set_title(_short(model.name), **_PLAIN)
    if model.lower_is_positive:  # Back from the negated scores to the user's.
        for line in ax.lines:
            line.set_xdata(np.negative(line.get_xdata()))
        ax.set(xlim=np.negative(ax.get_xlim()[::-1]), xlabel="Threshold (lower scores are flagged)")
    if model.operating_point and math.isfinite(threshold := float(model.operating_point.threshold)):
        ax.axvline(threshold, color="0.3", linewidth=0.8, zorder=1)
    ax.set(ylim=(-0.03, 1.2), yticks=np.linspace(0, 1, 6), anchor="C")  # Room for a legend that is the same in all.
    ax.legend(loc="upper center", ncols=3, fontsize="small", columnspacing=1, framealpha=1)


def _matrix(report: "Report", model: "ModelReport", colour: Any, ax: "Axes") -> None:
    from matplotlib.colors import LinearSegmentedColormap

    if not (point := model.operating_point):
        ax.set_axis_off()
        ax.text(0.5, 0.5, "No threshold meets the limits", ha="center")
        return
    shades, labels = LinearSegmentedColormap.from_list("", ["white", colour]), map(_short, report.class_names)
    plot.confusion_matrix(
        [[point.tn, point.fp], [point.fn, point.tp]], ax, labels=labels, shares="true", cmap=shades, vmax=1
    )
    ax.set_title(f"{_short(model.name)}\nat threshold {float(point.threshold):.6g}", fontsize="medium", **_PLAIN)


def as_png(report: "Report") -> tuple[bytes, float]:
    """The picture, and its width in inches."""
    from matplotlib.figure import Figure

    with warnings.catch_warnings(), io.BytesIO() as file:
        warnings.filterwarnings("ignore", "Glyph .* missing")  # One for each character that the font lacks.
        figure = draw(report, Figure())
        figure.savefig(file, format="png", dpi=130)
        return file.getvalue(), figure.get_figwidth()
