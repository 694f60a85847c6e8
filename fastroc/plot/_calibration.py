"""Reliability diagrams."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from .._tables.bisection import in_first
from .._tables.calibration import Binning, reliability_at, rows_above_edges
from .._tables.search import rows_flagged_at
from .._types import Array
from ._axes import UNIT_RANGE, axes_or_new, draw_guide, draw_line, finish_square
from ._legend import set_label_once
from ._models import Model, Models, Points, as_models
from ._styles import N_DASH_PATTERNS, Style, dashes, markers, next_model_index

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

# On the way to a threshold, each edge has about this many times fewer rows above it than the last.
_TAIL_STEP = 3
# Axes that reach this many times past the prevalence crowd most bins into a corner, if linear.
_CROWDED = 20
# Logarithmic axes start no lower than this.
_LOWEST_LOG_SHARE = 1e-9


def calibration(
    counts: Models,
    ax: Axes | None = None,
    *,
    n_bins: int = 10,
    strategy: Literal["quantile", "uniform"] = "quantile",
    **kwargs: Any,
) -> Axes:
    """Draw reliability diagrams, with each model's Brier score in the legend.

    Each bin's share of positives is drawn against its mean score. Both axes end just past the
    highest bin, so that the small probabilities of a rare class fill the picture.

    Parameters
    ----------
    n_bins, strategy
        As in `ThresholdCounts.calibration`.
    counts, ax, **kwargs
        As in `roc`. The scores must be probabilities.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import fastroc
    >>> counts = fastroc.threshold_counts([0, 1, 1, 1], [0.25, 0.5, 0.75, 1.0])
    >>> ax = fastroc.plot.calibration(counts, n_bins=2)
    >>> ax.lines[0].get_xydata().tolist()
    [[0.375, 0.5], [0.875, 1.0]]
    """
    # Bin first, so that scores which are not probabilities are refused before a figure opens.
    models = as_models(counts)
    bins_by_model = [model.counts.calibration(n_bins, strategy) for model in models]
    ax = axes_or_new(ax)
    for model, bins in zip(models, bins_by_model, strict=True):
        _draw_bins(ax, model, bins, kwargs)
    return _finish(ax, _linear_limits(_highest_bin(ax)))


def calibration_to_thresholds(counts: Models, ax: Axes, point: Points) -> Axes:
    """Draw reliability diagrams that reach each model's threshold and show the rows it flags.

    This is the panel of a report. Its axes are logarithmic if the event is rare.
    """
    models = as_models(counts, point)
    bins_by_model = [_bins_to_threshold(model) for model in models]
    thresholds = []
    for model, bins in zip(models, bins_by_model, strict=True):
        line = _draw_bins(ax, model, bins, {})
        if model.point is not None and 0 <= model.point.threshold <= 1:
            thresholds.append(float(model.point.threshold))
            vertical = ax.axvline(thresholds[-1], color=line.get_color(), linewidth=0.8, zorder=1)
            vars(vertical)["fastroc_guide"] = "Threshold"
            set_label_once(ax, vertical, "Threshold")

    highest = max([_highest_bin(ax), *thresholds])
    prevalence = max(model.counts.prevalence for model in models)
    if highest <= _CROWDED * prevalence:
        return _finish(ax, _linear_limits(highest))

    # A short linear stretch leads down to 0, for the bins that hold no positive.
    observed = np.concatenate([bins["observed"] for bins in bins_by_model])
    lowest = max(observed.min(initial=highest, where=observed > 0), _LOWEST_LOG_SHARE)
    lowest = 10.0 ** math.floor(math.log10(lowest))
    ax.set_xscale("symlog", linthresh=lowest, linscale=0.5, subs=range(2, 10))
    ax.set_yscale("symlog", linthresh=lowest, linscale=0.5, subs=range(2, 10))
    return _finish(ax, (-0.15 * lowest, 1.25 * highest))


def _bins_to_threshold(model: Model) -> dict[str, Array]:
    """Return the usual bins, with the top one cut in steps down to the rows that are flagged.

    With rare events those rows are a small part of the top bin, whose mean would hide them.
    """
    table = model.counts._table
    edges = rows_above_edges(table, Binning())
    if model.point is None or not model.point.flagged:
        return reliability_at(table, edges)

    top_weight = in_first(table.tp, edges[0]) + in_first(table.fp, edges[0])
    n_steps = round(math.log(top_weight / model.point.flagged, _TAIL_STEP))
    if n_steps > 0:
        weights_above = np.geomspace(model.point.flagged, top_weight, n_steps + 1)[1:-1]
        steps = (table.tp + table.fp).searchsorted(weights_above, "right")
        edges = np.hstack([rows_flagged_at(table, model.point.threshold), steps, edges])
    return reliability_at(table, edges)


def _draw_bins(ax: Axes, model: Model, bins: dict[str, Array], user_style: Style) -> Line2D:
    """Draw one model's bins, with its Brier score in the legend."""
    index = next_model_index(ax)
    style = dashes(index % N_DASH_PATTERNS) | markers(index)
    style["markevery"] = None  # Mark every bin.
    caption = model.caption(f"Brier = {model.counts.brier():#.3g}")
    return draw_line(ax, bins["predicted"], bins["observed"], caption, style, user_style)


def _finish(ax: Axes, limits: tuple[float, float]) -> Axes:
    draw_guide(ax, (0, 1), "Perfectly calibrated")
    return finish_square(
        ax, "Mean predicted probability", "Share of positives", "upper left", limits
    )


def _highest_bin(ax: Axes) -> float:
    """Return the greatest coordinate of any bin on the Axes, whichever call drew it."""
    highest = 0.0
    for line in ax.lines:
        if not hasattr(line, "fastroc_guide"):
            highest = max(highest, np.max(line.get_xydata(), initial=0))
    return highest


def _linear_limits(highest: float) -> tuple[float, float]:
    """Return limits that end just past a probability."""
    if highest == 0:
        return UNIT_RANGE
    scale = min(1.05 * highest, 1)
    low, high = UNIT_RANGE
    return low * scale, high * scale
