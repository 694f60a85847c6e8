"""Rates against the threshold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._inputs.values import check_choice
from ..counts import ThresholdCounts
from ..rates import RATE_NAMES
from ._axes import (
    axes_or_new,
    draw_line,
    score_text,
    threshold_text,
)
from ._legend import draw_legend, set_label_once
from ._models import Model, Models, Points, as_models
from ._styles import Style, dashes, markers, next_model_index

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def thresholds(
    counts: Models,
    ax: Axes | None = None,
    *,
    rates: Sequence[str] = ("precision", "recall", "f1"),
    point: Points = None,
    **kwargs: Any,
) -> Axes:
    """Draw rates, such as precision and recall, against the threshold.

    Rates differ by their dashes, and several models by their colours and markers. The axis leaves
    out scores that lie far from the rest, and its label then says how far they reach.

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
    >>> counts = fastroc.threshold_counts([1, 0], [0.9, 0.6])
    >>> ax = fastroc.plot.thresholds(counts, rates=["recall", "fpr"])
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['recall', 'fpr']
    """
    if isinstance(rates, str):
        rates = [rates]
    for rate in rates:
        check_choice(rate, RATE_NAMES, "rates")
    models = as_models(counts, point)
    ax = axes_or_new(ax)

    _fit_threshold_axis(ax, models)
    for model in models:
        _draw_rates(ax, model, rates, kwargs, is_only_model=len(models) == 1)
    if len(models) > 1:
        # The legend has named the models. Empty grey lines add what each dash pattern means.
        for rate_index, rate in enumerate(rates):
            (sample_line,) = ax.plot([], [], color="0.5", **dashes(rate_index))
            set_label_once(ax, sample_line, rate, is_shared=True)

    ax.set_ylabel("Rate")
    draw_legend(ax, "lower left")
    return ax


def _draw_rates(
    ax: Axes, model: Model, rates: Sequence[str], user_style: Style, *, is_only_model: bool
) -> None:
    """Draw one model's rates, and a vertical line at each of its marked thresholds.

    An only model has a colour and a legend entry for each rate. One of several has one of each.
    """
    x = model.counts.thresholds.astype(np.float64, copy=False)
    low, high = sorted(ax.get_xlim())
    style: Style = {"drawstyle": "steps-post"}
    model_index = next_model_index(ax)
    if model_index > 0:
        style |= markers(model_index - 1)

    for rate_index, rate in enumerate(rates):
        caption: str | None
        if is_only_model:
            caption = f"{model.name}: {rate}" if model.name else rate
        else:
            caption = model.name if rate_index == 0 else None
        y = getattr(model.counts, rate)
        rate_style = style | dashes(rate_index)
        line = draw_line(ax, x, y, caption, rate_style, user_style, visible=(high, low))
        if not is_only_model:
            style["color"] = line.get_color()

    for threshold in _marked_thresholds(model):
        vertical = ax.axvline(threshold, color=style.get("color", "0.3"), linewidth=0.8, zorder=1)
        set_label_once(ax, vertical, threshold_text(threshold))


def _marked_thresholds(model: Model) -> list[float]:
    """Return the thresholds of the model's points. An infinite one has no place on the axis."""
    if model.point is None:
        return []
    return [threshold for threshold in np.ravel(model.point.threshold) if np.isfinite(threshold)]


def _fit_threshold_axis(ax: Axes, models: list[Model]) -> None:
    """Set the limits and the label of the x axis for these models and those of earlier calls."""
    # The scores that must be in view, and each model's highest and lowest score.
    to_show, extremes = vars(ax).setdefault("fastroc_scores", ([], []))
    for model in models:
        scores = model.counts.thresholds
        if len(scores):
            to_show.extend(_range_without_outliers(model.counts))
            to_show.extend(_marked_thresholds(model))
            extremes.extend(scores[[0, -1]].tolist())

    ax.set_xlabel("Threshold")
    low = float(min(to_show, default=0))
    high = float(max(to_show, default=0))
    if low == high:
        return
    margin = 0.03 * high - 0.03 * low  # Scaled first, since high - low could overflow.
    low, high = ax.set_xlim(low - margin, high + margin)

    ends = (min(extremes), max(extremes))
    out_of_view = [score_text(score) for score in ends if not low <= score <= high]
    if out_of_view:
        ax.set_xlabel(f"Threshold (scores reach {' and '.join(out_of_view)})")


def _range_without_outliers(counts: ThresholdCounts) -> tuple[float, float]:
    """Return the lowest and the highest score that are not outliers.

    The central range covers each class but for 1%, or one row, at either end. It goes by class
    because rare positives with high scores are not outliers. An outlier lies further from the
    central range than that range is wide.
    """
    scores = counts.thresholds.astype(np.float64)
    central_ends = []
    for flagged in (counts.tp, counts.fp):
        total = flagged[-1]
        if total == 0:
            continue
        # Weighted counts do not know their rows, so take the heaviest score for one row.
        is_unweighted = flagged.dtype.kind == "i"
        one_row = 1 if is_unweighted else np.diff(flagged, prepend=0).max()
        tail = min(max(total / 100, one_row), total / 3)
        central_ends.append(scores[flagged.searchsorted(tail, "right")])
        central_ends.append(scores[flagged.searchsorted(total - tail)])

    low = min(central_ends)
    high = max(central_ends)
    if low < high:
        width = high - low
        scores = scores[(low - width <= scores) & (scores <= high + width)]
    return scores[-1], scores[0]
