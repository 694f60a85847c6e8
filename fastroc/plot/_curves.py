"""Precision-recall, DET, gains and lift curves."""

from __future__ import annotations

from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from .._types import Array
from ._axes import (
    GUIDE_COLOUR,
    UNIT_RANGE,
    axes_or_new,
    draw_guide,
    draw_line,
    finish_square,
    mark_points,
    shade_under,
)
from ._legend import draw_legend
from ._models import Models, Points, as_models
from ._styles import next_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DET_TICKS = (0.001, 0.01, 0.1, 0.5, 0.9, 0.99)
_DET_LIMITS = (0.0005, 0.995)


def precision_recall(
    counts: Models,
    ax: Axes | None = None,
    *,
    shade: bool = False,
    point: Points = None,
    chance: bool = True,
    drop_intermediate: bool = False,
    **kwargs: Any,
) -> Axes:
    """Draw precision-recall curves, with each one's average precision in the legend.

    The curves are drawn as steps, so that the area under each is its average precision.

    Parameters
    ----------
    counts, ax, shade, point, chance, drop_intermediate, **kwargs
        As in `roc`. The chance line is level, at the weighted prevalence.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import fastroc
    >>> counts = fastroc.threshold_counts([1, 0, 0, 1], [0.9, 0.6, 0.3, 0.1])
    >>> ax = fastroc.plot.precision_recall(counts, shade=True)
    >>> ax.get_legend().get_texts()[0].get_text()
    'AP = 0.750'
    """
    models = as_models(counts, point)
    ax = axes_or_new(ax)
    colour_by_prevalence = {}
    for model in models:
        precision, recall, _ = model.counts.precision_recall_curve(
            drop_intermediate=drop_intermediate
        )
        caption = model.caption(f"AP = {model.counts.average_precision():.3f}")
        style = next_style(ax) | {"drawstyle": "steps-post"}
        line = draw_line(ax, recall, precision, caption, style, kwargs)
        if shade:
            shade_under(ax, line)
        if model.point is not None:
            mark_points(ax, line, model.point, model.point.recall, model.point.precision)
        colour_by_prevalence[model.rounded_prevalence] = line.get_color()

    if chance:
        # One chance line is grey. Several take the colours of their curves.
        is_common = len(colour_by_prevalence) == 1
        for prevalence, colour in colour_by_prevalence.items():
            draw_guide(ax, (prevalence, prevalence), colour=GUIDE_COLOUR if is_common else colour)
    return finish_square(ax, "Recall", "Precision", "lower left")


def _probit(rates: Array) -> Array:
    """Return the normal deviate of each rate. Rates of 0 and 1 land far outside the Axes."""
    clipped = np.clip(rates, 1e-15, 1 - 1e-15)
    with np.errstate(invalid="ignore"):  # An undefined curve is nan.
        return np.vectorize(NormalDist().inv_cdf, otypes=[float])(clipped)


def _from_probit(deviates: Array) -> Array:
    return np.vectorize(NormalDist().cdf, otypes=[float])(deviates)


def det(counts: Models, ax: Axes | None = None, *, point: Points = None, **kwargs: Any) -> Axes:
    """Draw detection error trade-off curves, with each one's equal error rate in the legend.

    Both axes are scaled by normal deviates, so normally distributed scores give straight lines.

    Parameters
    ----------
    counts, ax, point, **kwargs
        As in `roc`.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import fastroc
    >>> ax = fastroc.plot.det(fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]))
    >>> ax.get_legend().get_texts()[0].get_text()
    'EER = 0.500'
    """
    models = as_models(counts, point)
    ax = axes_or_new(ax)
    for model in models:
        fpr, fnr, _ = model.counts.det_curve()
        caption = model.caption(f"EER = {model.counts.equal_error_rate():.3f}")
        line = draw_line(ax, fpr, fnr, caption, next_style(ax), kwargs)
        if model.point is not None:
            mark_points(ax, line, model.point, model.point.fpr, 1 - model.point.recall)

    ax.set_xscale("function", functions=(_probit, _from_probit))
    ax.set_yscale("function", functions=(_probit, _from_probit))
    tick_labels = [f"{tick * 100:g}%" for tick in _DET_TICKS]
    ax.set_xticks(_DET_TICKS, tick_labels)
    ax.set_yticks(_DET_TICKS, tick_labels)
    return finish_square(
        ax, "False positive rate", "False negative rate", "upper right", _DET_LIMITS
    )


def gains(
    counts: Models,
    ax: Axes | None = None,
    *,
    lift: bool = False,
    n_bins: int = 100,
    point: Points = None,
    chance: bool = True,
    **kwargs: Any,
) -> Axes:
    """Draw the share of positives that are caught against the share of rows that are flagged.

    The legend gives each curve's value for the top tenth of the rows.

    Parameters
    ----------
    lift : bool
        Draw the lift instead: the positives caught, divided by those that chance would catch.
    n_bins : int
        The number of equal steps, as in `ThresholdCounts.gains`.
    counts, ax, point, chance, **kwargs
        As in `roc`.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import fastroc
    >>> counts = fastroc.threshold_counts([1, 0, 1] + [0] * 7, range(10, 0, -1))
    >>> fastroc.plot.gains(counts).get_legend().get_texts()[0].get_text()
    'gain at 10% = 0.500'
    >>> fastroc.plot.gains(counts, lift=True).get_legend().get_texts()[0].get_text()
    'lift at 10% = 5.00'
    """
    # Bin first, so that a bad `n_bins` is refused before a figure opens.
    models = as_models(counts, point)
    steps_by_model = [model.counts.gains(n_bins) for model in models]
    ax = axes_or_new(ax)
    for model, steps in zip(models, steps_by_model, strict=True):
        tenths = model.counts.gains(10)
        if lift:
            x = steps["fraction"]
            y = steps["lift"]
            summary = f"lift at 10% = {tenths['lift'][0]:.2f}"
        else:
            # Gains start at the origin, where lift is undefined.
            x = np.append(0, steps["fraction"])
            y = np.append(0, steps["gain"])
            summary = f"gain at 10% = {tenths['gain'][0]:.3f}"
        line = draw_line(ax, x, y, model.caption(summary), next_style(ax), kwargs)

        marked = model.point
        if marked is not None:
            share_flagged = (marked.tp + marked.fp) / (marked.positives + marked.negatives)
            height = marked.lift if lift else marked.recall
            mark_points(ax, line, marked, share_flagged, height)

    if chance:
        draw_guide(ax, (1, 1) if lift else (0, 1))
    xlabel = "Share of rows flagged"
    if not lift:
        return finish_square(ax, xlabel, "Share of positives caught", "lower right")
    top = 1.05 * max(1, ax.dataLim.ymax)
    ax.set(xlabel=xlabel, ylabel="Lift", xlim=UNIT_RANGE, ylim=(0, top))
    draw_legend(ax, "upper right")
    return ax
