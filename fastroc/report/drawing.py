"""A report as one figure, made of sections that are stacked from top to bottom.

The first section has the curves of all models. The slices come next, if there are any. Last come
two panels for each model, or one confusion matrix for many classes.
"""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._warnings import collected_warnings
from ..plot import confusion_matrix, precision_recall, roc, thresholds
from ..plot._calibration import calibration_to_thresholds
from . import comparison
from .formatting import format_level
from .records import ModelReport, Overall, ReportData, slice_name
from .text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure

# The models that are drawn, each with its matplotlib colour.
Colours = dict[ModelReport, Any]

# These options keep matplotlib from reading a user's names as mathematics.
_LITERAL_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
# Grey comes last, since guide lines are grey.
_PALETTE = ("blue", "orange", "green", "red", "purple", "brown", "pink", "cyan", "olive", "gray")
_MOST_SLICES_DRAWN = 30
_MODELS_PER_SECTION = 2


class _Section(NamedTuple):
    """A band across the figure: its height in inches, and the function that draws into it."""

    height: float
    draw: Callable[[SubFigure], None]


def draw(report: ReportData, figure: Figure | None) -> Figure:
    """Draw a report into an empty figure, or into a new one from pyplot, and return the figure."""
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure()

    models = _models_to_draw(report)
    sections = _plan_sections(report, _assign_colours(models))
    heights = [section.height for section in sections]

    # One model without a calibration curve has only two panels across.
    is_narrow = len(models) == 1 and models[0].calibration is None
    width = 10.5 if is_narrow else 15
    figure.set(size_inches=(width, sum(heights)), layout_engine="constrained")

    subfigures = figure.subfigures(len(sections), squeeze=False, height_ratios=heights)
    # The warnings are dropped, since the report's notes already say what is undefined.
    with collected_warnings():
        for section, subfigure in zip(sections, subfigures.flat, strict=True):
            section.draw(subfigure)
    return figure


def as_png(report: ReportData) -> tuple[bytes, float]:
    """Return the figure as a PNG file's bytes, and its width in inches."""
    from matplotlib.figure import Figure

    # matplotlib would warn once for each character that its font lacks. The filter applies only to
    # what fastroc draws, so it need not be removed, which would not be safe on threads.
    warnings.filterwarnings("ignore", "Glyph .* missing", module=r"fastroc\.")
    figure = draw(report, Figure())
    with io.BytesIO() as file:
        figure.savefig(file, format="png", dpi=130)
        return file.getvalue(), figure.get_figwidth()


def _models_to_draw(report: ReportData) -> list[ModelReport]:
    """Return the models that have a ROC curve. Of too many classes, return the worst."""
    models = [model for model in report.models if not math.isnan(model.roc_auc)]
    if not models:
        raise ValueError("There is nothing to draw, since the rows hold only one class.")
    if report.overall is not None and len(models) > len(_PALETTE):
        models.sort(key=lambda model: model.roc_auc)
        return models[: len(_PALETTE)]
    return models


def _slices_to_draw(report: ReportData, models: list[ModelReport]) -> list[ReportData]:
    """Return all slices in their order. Of too many slices, return the worst, with the worst first.

    A slice is as bad as the largest loss against the first model, or else as the lowest ROC AUC.
    """
    if len(report.slices) <= _MOST_SLICES_DRAWN:
        return list(report.slices)

    losing_parts = {loss.part for loss in comparison.clear_losses(report)}
    names = {model.name for model in models}

    def priority(part: ReportData) -> tuple[bool, bool, float]:
        drawn = [model for model in part.models if model.name in names]
        values = [model.paired_test.difference for model in drawn if model.paired_test is not None]
        if not values:
            values = [model.roc_auc for model in drawn]
        worst = min((value for value in values if not math.isnan(value)), default=math.inf)
        # Small slices come last, since chance alone would make them the worst.
        return part not in losing_parts, part.is_small, worst

    return sorted(report.slices, key=priority)[:_MOST_SLICES_DRAWN]


def _assign_colours(models: list[ModelReport]) -> Colours:
    """Give each model a colour from the palette, or from a colour map if that has too few."""
    from matplotlib import colormaps

    if len(models) > len(_PALETTE):
        colours = list(colormaps["turbo"](np.linspace(0.05, 0.95, len(models))))
    else:
        colours = [f"tab:{name}" for name in _PALETTE[: len(models)]]
    return dict(zip(models, colours, strict=True))


def _plan_sections(report: ReportData, colours: Colours) -> list[_Section]:
    """Return the sections of the figure from top to bottom."""
    models = list(colours)

    # The legends of the curves need more room for each model after the third.
    height = 5 + 0.22 * max(0, len(models) - 3)
    sections = [_Section(height, partial(_draw_curves, report, colours))]

    if report.slices:
        parts = [report, *_slices_to_draw(report, models)]
        height = 1.1 + len(parts) * (0.16 + 0.09 * len(models))
        sections.append(_Section(height, partial(_draw_slices, report, colours, parts)))

    if report.overall is not None:
        height = min(4 + 0.3 * len(report.models), 13)
        sections.append(_Section(height, partial(_draw_class_matrix, report, report.overall)))
    else:
        for start in range(0, len(models), _MODELS_PER_SECTION):
            group = models[start : start + _MODELS_PER_SECTION]
            sections.append(_Section(3.7, partial(_draw_models, report, colours, group)))
    return sections


def _draw_curves(report: ReportData, colours: Colours, subfigure: SubFigure) -> None:
    """Draw the ROC, precision-recall and calibration curves of all models."""
    models = list(colours)
    calibrated = [model for model in models if model.calibration is not None]

    # Long names are shortened in the legends, unless two of them would then read alike.
    labels = {model: _shorten(model.name) for model in models}
    if len(set(labels.values())) < len(models):
        labels = {model: printable(model.name) for model in models}

    def draw_panel(
        ax: Axes, title: str, draw_curves: Callable[..., Axes], shown: list[ModelReport]
    ) -> None:
        ax.set_prop_cycle(color=[colours[model] for model in shown])
        draw_curves({labels[model]: model.counts for model in shown}, ax)
        ax.set_title(title)
        # The constrained layout leaves too little room for the title of a square panel.
        ax.set_box_aspect(None)

    axes = subfigure.subplots(1, 3 if calibrated else 2)
    draw_panel(axes[0], "ROC", roc, models)
    draw_panel(axes[1], "Precision-recall", precision_recall, models)
    if calibrated:
        points = {labels[model]: model.operating_point for model in calibrated}
        draw_reliability = partial(calibration_to_thresholds, point=points)
        draw_panel(axes[2], "Calibration", draw_reliability, calibrated)

    # Mark each model's threshold. One that flags no row has no precision, and gets no dot.
    for model, colour in colours.items():
        point = model.operating_point
        if point is not None and point.tp + point.fp > 0:
            _draw_dot(axes[0], point.fpr, point.recall, colour)
            _draw_dot(axes[1], point.recall, point.precision, colour)

    if report.overall is not None and len(report.models) > len(_PALETTE):
        subfigure.suptitle(f"The {len(models)} classes with the lowest ROC AUC")


def _draw_dot(ax: Axes, x: float, y: float, colour: Any) -> None:
    ax.plot(x, y, "o", color=colour, markeredgecolor="black", markersize=7, zorder=3)


def _draw_slices(
    report: ReportData, colours: Colours, parts: list[ReportData], subfigure: SubFigure
) -> None:
    """Draw a row for each of `parts`, with each model's ROC AUC as a dot on its interval."""
    ax = subfigure.subplots()
    rows = np.arange(len(parts))

    for position, (model, colour) in enumerate(colours.items()):
        # The models are spread evenly over the middle 80% of each row's height.
        heights = rows + 0.8 * ((position + 0.5) / len(colours) - 0.5)
        model_index = report.models.index(model)
        intervals = [part.models[model_index].intervals["roc_auc"] for part in parts]
        estimates, lows, highs, _ = np.transpose(intervals)
        ax.hlines(heights, lows, highs, color=colour)
        ax.plot(estimates, heights, "o", color=colour, markersize=4)

    for row in rows[1:]:
        ax.axhline(row - 0.5, color="0.85", linewidth=0.6)
    ax.set_yticks(rows, _slice_labels(report, parts), **_LITERAL_TEXT)
    ax.set_ylim(len(parts) - 0.5, -0.5)
    ax.set_title(_slices_title(report))


def _slice_labels(report: ReportData, parts: list[ReportData]) -> list[str]:
    """Return the name of each of `parts`, and whether it is small or holds a clear loss."""
    losing_parts = {loss.part for loss in comparison.clear_losses(report)}
    labels = []
    for part in parts:
        label = _shorten(slice_name(report, part), max_length=60)
        if part.is_small:
            label += " (small)"
        if part in losing_parts:
            label += " (clear loss)"
        labels.append(label)
    return labels


def _slices_title(report: ReportData) -> str:
    """Return the title of the slices' panel, which says if some are left out, and which."""
    level = format_level(report.confidence)
    if len(report.slices) <= _MOST_SLICES_DRAWN:
        return f"ROC AUC in each slice, with {level}"

    order = "Ordered from the lowest ROC AUC"
    if report.models[-1].paired_test is not None:
        order = "Ordered from the worst result against the first model"
    if any(part.is_small for part in report.slices):
        order += ", with small slices last"
    shown = f"{_MOST_SLICES_DRAWN} of the {len(report.slices):,} slices"
    return f"ROC AUC in {shown}, with {level}\n{order}"


def _draw_class_matrix(report: ReportData, overall: Overall, subfigure: SubFigure) -> None:
    """Draw the confusion matrix of many classes."""
    _draw_confusion_matrix(report, overall.confusion_matrix, "Greys", subfigure.subplots())


def _draw_models(
    report: ReportData, colours: Colours, models: list[ModelReport], subfigure: SubFigure
) -> None:
    """Draw two panels for each of `models`: its rates, and its confusion matrix."""
    # The last section keeps the columns of those above it, even if it has a model fewer.
    models_across = min(len(colours), _MODELS_PER_SECTION)
    grid = subfigure.add_gridspec(1, 2 * models_across, width_ratios=[1.35, 1] * models_across)
    for position, model in enumerate(models):
        rates_ax = subfigure.add_subplot(grid[2 * position])
        _draw_rates(model, colours[model], rates_ax)
        matrix_ax = subfigure.add_subplot(grid[2 * position + 1])
        _draw_model_matrix(report, model, colours[model], matrix_ax)


def _draw_rates(model: ModelReport, colour: Any, ax: Axes) -> None:
    """Draw a model's rates against the threshold, with a line at the threshold in use."""
    thresholds(model.counts, ax, color=colour)
    ax.set_title(_shorten(model.name), **_LITERAL_TEXT)

    if model.lower_is_positive:
        # The counts are of negated scores, so mirror the curves back to the user's scale.
        for line in ax.lines:
            line.set_xdata(np.negative(line.get_xdata()))
        left, right = ax.get_xlim()
        ax.set(xlim=(-right, -left), xlabel="Threshold (lower scores are flagged)")

    if model.operating_point is not None:
        threshold = float(model.operating_point.threshold)
        if math.isfinite(threshold):
            ax.axvline(threshold, color="0.3", linewidth=0.8, zorder=1)

    # Leave room above the curves, so that every model's legend can be in the same place.
    ax.set(ylim=(-0.03, 1.2), yticks=np.linspace(0, 1, 6), anchor="C")
    ax.legend(loc="upper center", ncols=3, fontsize="small", columnspacing=1, framealpha=1)


def _draw_model_matrix(report: ReportData, model: ModelReport, colour: Any, ax: Axes) -> None:
    """Draw a model's confusion matrix in shades of its colour, or say why it has none."""
    from matplotlib.colors import LinearSegmentedColormap

    point = model.operating_point
    if point is None:
        ax.set_axis_off()
        ax.text(0.5, 0.5, "No threshold meets the limits", ha="center")
        return

    shades = LinearSegmentedColormap.from_list("", ["white", colour])
    _draw_confusion_matrix(report, [[point.tn, point.fp], [point.fn, point.tp]], shades, ax)
    title = f"{_shorten(model.name)}\nat threshold {float(point.threshold):.6g}"
    ax.set_title(title, fontsize="medium", **_LITERAL_TEXT)


def _draw_confusion_matrix(report: ReportData, matrix: Any, colour_map: Any, ax: Axes) -> None:
    """Draw a confusion matrix, with each cell shaded by its share of the true class."""
    labels = [_shorten(name) for name in report.class_names]
    confusion_matrix(matrix, ax, labels=labels, shares="true", cmap=colour_map, vmax=1)


def _shorten(name: str, max_length: int = 28) -> str:
    """Cut the middle out of a long name. Similar names tend to differ at one of their ends."""
    name = printable(name)
    if len(name) <= max_length:
        return name
    end = "…" + name[-12:]
    return name[: max_length - len(end)] + end
