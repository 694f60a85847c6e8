"""Decision curves (Vickers and Elkin 2006)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.thresholds import as_threshold
from .._inputs.values import OptionError
from .._types import Array
from ..counts import counts_from_totals
from ._axes import GUIDE_COLOUR, axes_or_new, draw_guide, draw_line
from ._legend import draw_legend, set_label_once
from ._models import Models, as_models
from ._styles import next_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def decision_curve(
    counts: Models,
    ax: Axes | None = None,
    *,
    thresholds: ArrayLike | None = None,
    **kwargs: Any,
) -> Axes:
    """Draw net benefit against the threshold probability, beside treating all and treating none.

    A model is of use at the thresholds where its curve is above both of those lines. Net benefit
    can fall without limit as the threshold nears 1, so the y axis leaves the lowest values out.

    Parameters
    ----------
    thresholds : array-like, optional
        The risks from which someone might reasonably treat, as in `ThresholdCounts.net_benefit`.
        By default 0 to 0.99, in steps of 0.01.
    counts, ax, **kwargs
        As in `roc`. The scores must be probabilities.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import fastroc
    >>> counts = fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1])
    >>> ax = fastroc.plot.decision_curve({"forest": counts}, thresholds=[0.2, 0.5])
    >>> ax.lines[0].get_xydata().tolist()
    [[0.2, 0.4375], [0.5, 0.0]]
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['forest', 'Treat all', 'Treat none']
    """
    # Compute first, so that bad thresholds or scores are refused before a figure opens.
    risks = _as_risks(thresholds)
    models = as_models(counts)
    benefits = [model.counts.net_benefit(risks) for model in models]

    ax = axes_or_new(ax)
    colours = []
    for model, benefit in zip(models, benefits, strict=True):
        caption = model.name or "Model"
        if not model.counts.is_exact:
            caption += " (coarsened)"
        line = draw_line(ax, risks, np.asarray(benefit), caption, next_style(ax), kwargs)
        colours.append(line.get_color())

    # Models of the same rows share one grey line. Other lines take the colours of their curves.
    if len({model.rounded_prevalence for model in models}) == 1:
        colours = [GUIDE_COLOUR] * len(models)
    for model, colour in zip(models, colours, strict=True):
        _draw_treat_all(ax, model.rounded_prevalence, risks, colour)
    draw_guide(ax, (0, 0), "Treat none", x=risks[[0, -1]])

    ax.set(xlabel="Threshold probability", ylabel="Net benefit")
    _set_limits(ax)
    draw_legend(ax, "upper right")
    return ax


def _as_risks(thresholds: ArrayLike | None) -> Array:
    """Return the distinct thresholds in ascending order. `net_benefit` checks their range."""
    if thresholds is None:
        return np.arange(100) / 100
    risks = np.unique(as_threshold(thresholds))
    if len(risks) < 2:
        raise OptionError(
            f"thresholds is {thresholds!r}, but a curve needs two or more, as in "
            "np.linspace(0.05, 0.3, 51). For one, call counts.net_benefit."
        )
    return risks


def _draw_treat_all(ax: Axes, prevalence: float, risks: Array, colour: Any) -> None:
    """Draw the net benefit of treating every row, unless the Axes already have that line."""
    identity = ("Treat all", prevalence, risks[0], risks[-1])
    existing = [vars(line).get("fastroc_guide") for line in ax.lines]
    if np.isnan(prevalence) or identity in existing:
        return

    # That is the decision curve of a model that gives every row a risk of 1.
    certain = counts_from_totals([1.0], [prevalence], [1 - prevalence], weighted=True)
    (line,) = ax.plot(
        risks, certain.net_benefit(risks), "-", color=colour, linewidth=0.9, marker="", zorder=1
    )
    vars(line)["fastroc_guide"] = identity
    set_label_once(ax, line, "Treat all", is_shared=True)


def _set_limits(ax: Axes) -> None:
    """Show all thresholds and positive benefits, and over half of each model's curve."""
    highest = ax.dataLim.ymax
    lowest = -0.1 * highest
    for line in ax.lines:
        if not hasattr(line, "fastroc_guide"):
            median = np.median(np.asarray(line.get_ydata()))
            lowest = np.fmin(lowest, 1.25 * median)

    ax.set_xlim(ax.dataLim.xmin, ax.dataLim.xmax)
    margin = 0.05 * (highest - lowest)
    if margin > 0:
        ax.set_ylim(lowest - margin, highest + margin)
