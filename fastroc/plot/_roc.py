"""ROC curves, one by one or averaged."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from .._inputs.values import OptionError, check_choice
from .._tables.intervals import AucMethod
from .._tables.summaries import recall_at_fpr
from .._types import Array
from .._warnings import warn
from ..counts import ThresholdCounts
from ..interval import Interval
from ..uncertainty.results import RocBand
from ._axes import (
    axes_or_new,
    draw_band,
    draw_guide,
    draw_line,
    finish_square,
    mark_points,
    shade_under,
)
from ._legend import set_label_once
from ._log_fpr import FINE_RATES, log_limits, lowest_log_rate, use_log_fpr, with_points_on_slopes
from ._models import Model, Models, Points, as_models, option_for
from ._styles import Style, next_style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D


def roc(
    counts: Models,
    ax: Axes | None = None,
    *,
    shade: bool = False,
    point: Points = None,
    band: RocBand | Mapping[Any, RocBand] | None = None,
    chance: bool = True,
    drop_intermediate: bool = True,
    interval: bool | Interval | Mapping[Any, bool | Interval] = False,
    confidence: float = 0.95,
    method: AucMethod = "auto",
    log_fpr: bool = False,
    **kwargs: Any,
) -> Axes:
    """Draw ROC curves, with each one's area in the legend.

    Parameters
    ----------
    counts : ThresholdCounts, ClassCounts or dict of ThresholdCounts
        One curve, one for each class, or one for each name.
    ax : matplotlib Axes, optional
        By default, those of a new figure.
    shade : bool
        Fill the area under each curve.
    point : OperatingPoint, float or dict of them, optional
        An operating point, or a threshold, to mark and name. A dict gives one for each name.
    band : result of `fastroc.roc_band`, or dict of them, optional
        A pointwise confidence band.
    chance : bool
        Draw the line of a model that guesses.
    drop_intermediate : bool
        As in `ThresholdCounts.roc_curve`. The picture is the same unless the curve has markers.
    interval : bool, Interval or dict of them
        Show a confidence interval for the AUC in the legend. True computes it from the counts,
        with `ThresholdCounts.roc_auc_ci`. For weighted or clustered rows, pass the result of
        `fastroc.roc_auc_ci` instead. An `Interval` does not record its level, so none is shown.
    confidence, method
        As in `ThresholdCounts.roc_auc_ci`, for `interval=True`.
    log_fpr : bool
        Make the false positive axis logarithmic, down to the lowest rate that the counts can
        measure. A short linear stretch leads from there to 0. Later calls on the same Axes keep it.
    **kwargs
        Passed to `Axes.plot` for each curve.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import fastroc
    >>> counts = fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1])
    >>> ax = fastroc.plot.roc({"forest": counts}, point=counts.best("youden"), linewidth=2)
    >>> ax.get_legend().get_texts()[0].get_text()
    'forest (AUC = 0.750)'
    >>> counts = fastroc.threshold_counts([1, 1, 0, 1, 0, 0] * 50, [6, 5, 4, 3, 2, 1] * 50)
    >>> ax = fastroc.plot.roc(counts, interval=True, log_fpr=True)
    >>> ax.get_legend().get_texts()[0].get_text()
    'AUC = 0.889, 95% CI 0.853 to 0.925'
    """
    # Work out the captions first, so that a bad argument is refused before anything is drawn.
    check_choice(log_fpr, (True, False), "log_fpr")
    models = as_models(counts, point, band=band, interval=interval)
    captions = [
        _auc_caption(model, option_for(interval, model.key), confidence, method) for model in models
    ]

    ax = axes_or_new(ax)
    if log_fpr or lowest_log_rate(ax) is not None:
        use_log_fpr(ax, models)

    for model, caption in zip(models, captions, strict=True):
        fpr, tpr, _ = model.counts.roc_curve(drop_intermediate=drop_intermediate)
        line = _draw_curve(ax, fpr, tpr, caption, next_style(ax), kwargs)
        if shade:
            shade_under(ax, line)
        model_band = option_for(band, model.key)
        if model_band is not None:
            _draw_confidence_band(ax, line, model_band)
        if model.point is not None:
            mark_points(ax, line, model.point, model.point.fpr, model.point.recall)
    return _finish(ax, chance)


def mean_roc(
    counts: Iterable[ThresholdCounts] | Mapping[Any, ThresholdCounts],
    ax: Axes | None = None,
    *,
    name: str = "Mean",
    each: bool = True,
    chance: bool = True,
    **kwargs: Any,
) -> Axes:
    """Draw the mean of several ROC curves, in a band of one standard deviation.

    The curves are averaged at each false positive rate. The legend gives the mean and the sample
    standard deviation of their areas. These show how the curves spread. They are not a confidence
    interval, because folds share training rows and classes share test rows.

    Parameters
    ----------
    counts : list or dict of ThresholdCounts, or ClassCounts
        The folds, groups or classes, which count equally. One that lacks positives or negatives
        has no curve. The legend and a warning then say how many are left.
    name : str
        For the legend.
    each : bool
        Also draw each curve, faintly.
    ax, chance, **kwargs
        As in `roc`. `kwargs` apply to the mean.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import fastroc
    >>> folds = [fastroc.threshold_counts(y, [4, 3, 2, 1]) for y in ([1, 0, 1, 0], [1, 1, 0, 0])]
    >>> fastroc.plot.mean_roc(folds).get_legend().get_texts()[0].get_text()
    'Mean (AUC = 0.875 ± 0.177)'
    """
    folds, n_given = _counts_to_average(counts)
    ax = axes_or_new(ax)

    fpr = np.linspace(0, 1, 1001)
    lowest = lowest_log_rate(ax)
    if lowest is not None:
        # An earlier call made the axis logarithmic, which needs finer steps near 0.
        fpr = np.union1d(fpr, FINE_RATES[lowest <= FINE_RATES])
    recalls = np.array([recall_at_fpr(fold._table, fpr) for fold in folds])
    mean = recalls.mean(axis=0)
    deviation = recalls.std(axis=0, ddof=1)

    aucs = [fold.roc_auc() for fold in folds]
    summary = f"AUC = {np.mean(aucs):.3f} ± {np.std(aucs, ddof=1):.3f}"
    if len(folds) < n_given:
        summary += f", {len(folds):,} of {n_given:,} curves"
    if not all(fold.is_exact for fold in folds):
        summary += ", coarsened"

    # The mean at a rate of 0 can be above 0, so join it to the origin.
    caption = f"{name} ({summary})"
    style = next_style(ax) | {"linewidth": 2}
    line = draw_line(ax, np.append(0, fpr), np.append(0, mean), caption, style, kwargs)
    low = np.maximum(mean - deviation, 0)
    high = np.minimum(mean + deviation, 1)
    draw_band(ax, line, fpr, low, high, "± 1 standard deviation")

    if each:
        faint = {"color": line.get_color(), "linewidth": 0.5, "alpha": 0.45, "zorder": 1.5}
        for fold in folds:
            fold_fpr, fold_tpr, _ = fold.roc_curve()
            fold_line = _draw_curve(ax, fold_fpr, fold_tpr, None, faint, {})
            set_label_once(ax, fold_line, f"Each of {len(folds):,} curves")
    return _finish(ax, chance)


def _counts_to_average(counts: Any) -> tuple[list[ThresholdCounts], int]:
    """Validate the `counts` of `mean_roc`. Return those with both classes, and the number given."""
    if isinstance(counts, Iterable) and not isinstance(counts, Mapping):
        counts = dict(enumerate(counts))
    given = [model.counts for model in as_models(counts)]
    usable = [fold for fold in given if fold.positives and fold.negatives]
    if len(usable) < 2:
        raise ValueError(
            f"A mean needs two or more counts with both classes, but got {len(usable)}. Draw one "
            "with roc."
        )
    if len(usable) < len(given):
        warn(
            f"{len(given) - len(usable)} of the {len(given)} curves lack positives or negatives, "
            "and are left out."
        )
    return usable, len(given)


def _auc_caption(model: Model, interval: object, confidence: float, method: AucMethod) -> str:
    """Return a curve's entry in the legend, given its own value of the `interval` argument."""
    summary = f"AUC = {model.counts.roc_auc():.3f}"
    if isinstance(interval, Interval):
        _check_interval_is_of(model, interval)
        summary += f", CI {interval.low:.3f} to {interval.high:.3f}"
    elif interval is not None and not isinstance(interval, bool | np.bool_):
        raise OptionError(
            f"interval is {interval!r}, but must be True, False or the result of roc_auc_ci. To "
            "choose a level, pass interval=True with confidence."
        )
    elif interval:
        is_weighted = model.counts.tp.dtype.kind == "f"
        if is_weighted:
            raise ValueError(
                "interval is True, but weighted counts do not say how many rows there were. "
                "Compute it from the rows: interval=fastroc.roc_auc_ci(y_true, y_score, "
                "sample_weight=sample_weight)."
            )
        limits = model.counts.roc_auc_ci(confidence, method=method)
        summary += f", {confidence * 100:g}% CI {limits.low:.3f} to {limits.high:.3f}"
    return model.caption(summary)


def _check_interval_is_of(model: Model, interval: Interval) -> None:
    """Refuse an interval for another model or metric, which would mislead beside this AUC."""
    # The bounds differ only for coarsened counts, whose rows had an AUC somewhere between them.
    low, high = model.counts.roc_auc_bounds()
    rounding = 1e-9
    if interval.estimate < low - rounding or interval.estimate > high + rounding:
        curve = f"the curve {model.name!r}" if model.name else "the curve"
        raise ValueError(
            f"interval is for an AUC of {interval.estimate:.6f}, but {curve} has "
            f"{model.counts.roc_auc():.6f}. Compute both from the same labels, scores and weights. "
            "For several curves, pass a dict of intervals by name."
        )


def _draw_curve(
    ax: Axes, fpr: Array, tpr: Array, caption: str | None, style: Style, user_style: Style
) -> Line2D:
    """Draw a ROC curve on a linear or a logarithmic axis. The arguments are as in `draw_line`."""
    if lowest_log_rate(ax) is None:
        return draw_line(ax, fpr, tpr, caption, style, user_style)

    x, y = with_points_on_slopes(fpr, tpr)
    line = draw_line(ax, x, y, caption, style, user_style, log_x=True)
    if "marker" in user_style and "markevery" not in user_style:
        # The caller's markers are for the thresholds, and not for the added points.
        line.set_markevery(np.isin(line.get_xdata(), fpr).tolist())
    return line


def _draw_confidence_band(ax: Axes, line: Line2D, band: RocBand) -> None:
    """Draw the result of `roc_band` around its curve."""
    first = 0
    if lowest_log_rate(ax) is not None:
        # The band has no limits between 0 and its next rate, which here is much of the axis.
        first = int(np.searchsorted(band.fpr, 0, "right"))
    meaning = f"{band.confidence * 100:g}% pointwise band"
    draw_band(ax, line, band.fpr[first:], band.low[first:], band.high[first:], meaning)


def _finish(ax: Axes, chance: bool) -> Axes:
    """Add the chance line if it is wanted, the labels and the legend."""
    xlabel = "False positive rate"
    x_limits = None
    chance_fpr = np.array([0, 1])
    legend_place = "lower right"

    lowest = lowest_log_rate(ax)
    if lowest is not None:
        xlabel += " (log scale)"
        x_limits = log_limits(lowest)
        chance_fpr = np.append(0, FINE_RATES)
        legend_place = "upper left"  # The chance line now runs through the lower right corner.

    if chance:
        draw_guide(ax, (0, 1), x=chance_fpr)
    return finish_square(ax, xlabel, "True positive rate", legend_place, x_limits=x_limits)
