"""Precision-recall, DET, gains and lift curves."""

from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from .._types import Array
from ._axes import UNIT_RANGE, axes_or_new, draw_guide, draw_line, finish_square, mark, next_style, shade_under
from ._legend import draw_legend
from ._models import Models, Points, as_models

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def precision_recall(
    counts: Models,
    ax: "Axes | None" = None,
    *,
    shade: bool = False,
    point: Points = None,
    chance: bool = True,
    drop_intermediate: bool = False,
    **kwargs: Any,
) -> "Axes":
    """Draw precision-recall curves as steps, so that the area under each is the average precision in the legend.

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
    >>> ax = fastroc.plot.precision_recall(fastroc.threshold_counts([1, 0, 0, 1], [0.9, 0.6, 0.3, 0.1]), shade=True)
    >>> ax.get_legend().get_texts()[0].get_text()
    'AP = 0.750'
    """
    models, ax = as_models(counts, point), axes_or_new(ax)
    colours = {}
    for model in models:
        precision, recall, _ = model.counts.precision_recall_curve(drop_intermediate=drop_intermediate)
        caption = model.caption(f"AP = {model.counts.average_precision():.3f}")
        line = draw_line(ax, recall, precision, caption, next_style(ax) | {"drawstyle": "steps-post"}, kwargs)
        colours[round(model.counts.prevalence, 12)] = line.get_color()
        if shade:
            shade_under(ax, line)
        if model.point:
            mark(ax, line, model.point, model.point.recall, model.point.precision)
    for prevalence, colour in colours.items() if chance else []:
        draw_guide(ax, (prevalence, prevalence), colour=colour if len(colours) > 1 else "0.6")
    return finish_square(ax, "Recall", "Precision", "lower left")


def _probit(rates: Array) -> Array:
    with np.errstate(invalid="ignore"):  # An undefined curve is nan.
        return np.vectorize(NormalDist().inv_cdf, otypes=[float])(np.clip(rates, 1e-15, 1 - 1e-15))


def _from_probit(deviates: Array) -> Array:
    return np.vectorize(NormalDist().cdf, otypes=[float])(deviates)


def det(counts: Models, ax: "Axes | None" = None, *, point: Points = None, **kwargs: Any) -> "Axes":
    """Draw detection error trade-off curves on normal deviate axes, with each equal error rate in the legend.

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
    models, ax = as_models(counts, point), axes_or_new(ax)
    for model in models:
        fpr, fnr, _ = model.counts.det_curve()
        caption = model.caption(f"EER = {model.counts.equal_error_rate():.3f}")
        line = draw_line(ax, fpr, fnr, caption, next_style(ax), kwargs)
        if model.point:
            mark(ax, line, model.point, model.point.fpr, 1 - model.point.recall)
    ticks = [0.001, 0.01, 0.1, 0.5, 0.9, 0.99]
    for set_scale, set_ticks in ((ax.set_xscale, ax.set_xticks), (ax.set_yscale, ax.set_yticks)):
        set_scale("function", functions=(_probit, _from_probit))
        set_ticks(ticks, [f"{tick * 100:g}%" for tick in ticks])
    return finish_square(ax, "False positive rate", "False negative rate", "upper right", (5e-4, 0.995))


def gains(
    counts: Models,
    ax: "Axes | None" = None,
    *,
    lift: bool = False,
    n_bins: int = 100,
    point: Points = None,
    chance: bool = True,
    **kwargs: Any,
) -> "Axes":
    """Draw the share of positives that flagging the top rows would catch, with that of the top tenth in the legend.

    Parameters
    ----------
    lift : bool
        Draw instead how many times as many positives that is as chance would catch.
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
    >>> [fastroc.plot.gains(counts, lift=lift).get_legend().get_texts()[0].get_text() for lift in (False, True)]
    ['gain at 10% = 0.500', 'lift at 10% = 5.00']
    """
    models, ax = as_models(counts, point), axes_or_new(ax)
    for model in models:
        steps, tenths = model.counts.gains(n_bins), model.counts.gains(10)
        if lift:
            x, y, figure = steps["fraction"], steps["lift"], f"lift at 10% = {tenths['lift'][0]:.2f}"
        else:
            x, y = np.append(0, steps["fraction"]), np.append(0, steps["gain"])
            figure = f"gain at 10% = {tenths['gain'][0]:.3f}"
        line = draw_line(ax, x, y, model.caption(figure), next_style(ax), kwargs)
        if at := model.point:
            mark(ax, line, at, (at.tp + at.fp) / (at.positives + at.negatives), at.lift if lift else at.recall)
    if chance:
        draw_guide(ax, (1, 1) if lift else (0, 1))
    if not lift:
        return finish_square(ax, "Share of rows flagged", "Share of positives caught", "lower right")
    ax.set(xlabel="Share of rows flagged", ylabel="Lift", xlim=UNIT_RANGE, ylim=(0, 1.05 * max(1, ax.dataLim.ymax)))
    draw_legend(ax, "upper right")
    return ax
