"""Plots that have the score itself along one axis."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from .._inputs.values import check_choice
from ..counts import ThresholdCounts
from ..rates import RATE_NAMES
from ._axes import (
    DASHED_CURVES,
    UNIT_RANGE,
    Style,
    axes_or_new,
    dashes,
    draw_guide,
    draw_line,
    finish_square,
    markers,
    next_turn,
    score_text,
    threshold_text,
)
from ._legend import draw_legend, explain
from ._models import Model, Models, Points, as_models

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _usual_scores(counts: ThresholdCounts) -> list[float]:
    """The highest and lowest score, but for those that lie further from the bulk than the bulk is wide.

    The bulk is each class without 1%, or one row, at either end. By class, since rare positives are no outliers.
    """
    scores, ends = counts.thresholds.astype(np.float64), []
    for flagged in (counts.tp, counts.fp):
        if total := flagged[-1]:
            one_row = 1 if flagged.dtype.kind == "i" else np.diff(flagged, prepend=0).max()
            tail = min(max(total / 100, one_row), total / 3)
            ends += [scores[flagged.searchsorted(tail, "right")], scores[flagged.searchsorted(total - tail)]]
    low, high = min(ends), max(ends)
    near = scores[(low - (high - low) <= scores) & (scores <= high + (high - low))] if low < high else scores
    return [near[0], near[-1]]


def _marked(model: Model) -> list[float]:
    return [threshold for threshold in np.ravel(model.point.threshold) if np.isfinite(threshold)] if model.point else []


def _set_threshold_axis(ax: "Axes", models: list[Model]) -> None:
    """Fit the axis to these models, and to those of earlier calls."""
    shown, reach = vars(ax).setdefault("fastroc_scores", ([], []))
    for model in models:
        if len(model.counts.thresholds):
            shown += _usual_scores(model.counts) + _marked(model)
            reach += model.counts.thresholds[[0, -1]].tolist()
    beyond = []
    if shown and (low := float(min(shown))) < (high := float(max(shown))):
        margin = 0.03 * high - 0.03 * low
        low, high = ax.set_xlim(low - margin, high + margin)
        beyond = [score_text(score) for score in (min(reach), max(reach)) if not low <= score <= high]
    ax.set_xlabel(f"Threshold (scores reach {' and '.join(beyond)})" if beyond else "Threshold")


def thresholds(
    counts: Models,
    ax: "Axes | None" = None,
    *,
    rates: Sequence[str] = ("precision", "recall", "f1"),
    point: Points = None,
    **kwargs: Any,
) -> "Axes":
    """Draw rates against the threshold. Rates differ by their dashes, and several models by colour and marker.

    The axis leaves out stray scores that lie far from the rest, and its label then says how far they reach.

    Parameters
    ----------
    counts, ax, point, **kwargs
        As in `roc`. A point is marked by a vertical line.
    rates : sequence of str
        Names of rates of `ThresholdCounts`.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import fastroc
    >>> ax = fastroc.plot.thresholds(fastroc.threshold_counts([1, 0], [0.9, 0.6]), rates=["recall", "fpr"])
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['recall', 'fpr']
    """
    rates = [rates] if isinstance(rates, str) else rates
    for rate in rates:
        check_choice(rate, RATE_NAMES, "rates")
    models, ax = as_models(counts, point), axes_or_new(ax)
    _set_threshold_axis(ax, models)
    low, high = sorted(ax.get_xlim())
    for model in models:
        x, turn = model.counts.thresholds.astype(np.float64, copy=False), next_turn(ax)
        style: Style = {"drawstyle": "steps-post"} | (markers(turn - 1) if turn else {})
        for order, rate in enumerate(rates):
            if len(models) == 1:
                caption: str | None = f"{model.name}: {rate}" if model.name else rate
            else:
                caption = None if order else model.name
            line = draw_line(ax, x, getattr(model.counts, rate), caption, style | dashes(order), kwargs, (high, low))
            if len(models) > 1:
                style["color"] = line.get_color()
        for threshold in _marked(model):
            upright = ax.axvline(threshold, color=style.get("color", "0.3"), linewidth=0.8, zorder=1)
            explain(ax, upright, threshold_text(threshold))
    for order, rate in enumerate(rates if len(models) > 1 else []):
        explain(ax, ax.plot([], [], color="0.5", **dashes(order))[0], rate, is_shared=True)
    ax.set_ylabel("Rate")
    draw_legend(ax, "lower left")
    return ax


def calibration(
    counts: Models,
    ax: "Axes | None" = None,
    *,
    n_bins: int = 10,
    strategy: Literal["quantile", "uniform"] = "quantile",
    **kwargs: Any,
) -> "Axes":
    """Draw reliability diagrams: each bin's share of positives against its mean score. The legend has the Brier score.

    Both axes end just past the highest bin, so that the small probabilities of a rare class fill the picture.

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
    >>> ax = fastroc.plot.calibration(fastroc.threshold_counts([0, 1, 1, 1], [0.25, 0.5, 0.75, 1.0]), n_bins=2)
    >>> ax.lines[0].get_xydata().tolist()
    [[0.375, 0.5], [0.875, 1.0]]
    """
    tables = [(model, model.counts.calibration(n_bins, strategy)) for model in as_models(counts)]
    ax = axes_or_new(ax)
    for model, bins in tables:
        turn = next_turn(ax)
        style = dashes(turn % DASHED_CURVES) | markers(turn) | {"markevery": None}
        caption = model.caption(f"Brier = {model.counts.brier():#.3g}")
        draw_line(ax, bins["predicted"], bins["observed"], caption, style, kwargs)
    draw_guide(ax, (0, 1), "Perfectly calibrated")
    top = max(
        (np.max(line.get_xydata(), initial=0) for line in ax.lines if not hasattr(line, "fastroc_guide")), default=0
    )
    limits = np.multiply(UNIT_RANGE, min(1.05 * top, 1) or 1)
    return finish_square(ax, "Mean predicted probability", "Share of positives", "upper left", tuple(limits))
