"""ROC curves, one by one or averaged."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from .._warnings import warn
from ..counts import ThresholdCounts
from ..uncertainty.results import RocBand
from ._axes import axes_or_new, draw_band, draw_guide, draw_line, finish_square, mark, next_style, shade_under
from ._legend import explain
from ._models import Models, Points, as_models, own

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _finish(ax: "Axes", chance: bool) -> "Axes":
    if chance:
        draw_guide(ax, (0, 1))
    return finish_square(ax, "False positive rate", "True positive rate", "lower right")


def roc(
    counts: Models,
    ax: "Axes | None" = None,
    *,
    shade: bool = False,
    point: Points = None,
    band: RocBand | Mapping[Any, RocBand] | None = None,
    chance: bool = True,
    drop_intermediate: bool = True,
    **kwargs: Any,
) -> "Axes":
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
    """
    models, ax = as_models(counts, point, band=band), axes_or_new(ax)
    for model in models:
        fpr, tpr, _ = model.counts.roc_curve(drop_intermediate=drop_intermediate)
        line = draw_line(ax, fpr, tpr, model.caption(f"AUC = {model.counts.roc_auc():.3f}"), next_style(ax), kwargs)
        if shade:
            shade_under(ax, line)
        if (limits := own(band, model.key)) is not None:
            draw_band(ax, line, limits.fpr, limits.low, limits.high, f"{limits.confidence * 100:g}% pointwise band")
        if model.point:
            mark(ax, line, model.point, model.point.fpr, model.point.recall)
    return _finish(ax, chance)


def mean_roc(
    counts: Iterable[ThresholdCounts] | Mapping[Any, ThresholdCounts],
    ax: "Axes | None" = None,
    *,
    name: str = "Mean",
    each: bool = True,
    chance: bool = True,
    **kwargs: Any,
) -> "Axes":
    """Draw the mean of several ROC curves at each false positive rate, in a band of one standard deviation.

    The legend gives the mean and the sample standard deviation of their areas. That is the spread of the curves, and
    no confidence interval: folds share training rows, and classes share test rows.

    Parameters
    ----------
    counts : list or dict of ThresholdCounts, or ClassCounts
        The folds, groups or classes, which count equally. One that lacks positives or negatives is left out, with
        a warning.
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
    is_list = isinstance(counts, Iterable) and not isinstance(counts, Mapping)
    models = as_models(dict(enumerate(counts)) if is_list else counts)  # type: ignore[arg-type]
    parts = [model.counts for model in models if model.counts.positives and model.counts.negatives]
    if len(parts) < 2:
        raise ValueError(f"A mean needs two or more counts with both classes, but got {len(parts)}. Draw one with roc.")
    if len(parts) < len(models):
        warn(f"{len(models) - len(parts)} of the {len(models)} curves lack positives or negatives, and are left out.")
    ax, fpr = axes_or_new(ax), np.linspace(0, 1, 1001)
    heights = np.array([part.recall_at(fpr=fpr) for part in parts])
    mean, spread, areas = heights.mean(axis=0), heights.std(axis=0, ddof=1), [part.roc_auc() for part in parts]
    coarsened = "" if all(part.is_exact for part in parts) else ", coarsened"
    caption = f"{name} (AUC = {np.mean(areas):.3f} ± {np.std(areas, ddof=1):.3f}{coarsened})"
    line = draw_line(ax, np.append(0, fpr), np.append(0, mean), caption, next_style(ax) | {"linewidth": 2}, kwargs)
    draw_band(ax, line, fpr, np.maximum(mean - spread, 0), np.minimum(mean + spread, 1), "± 1 standard deviation")
    faint = {"color": line.get_color(), "linewidth": 0.5, "alpha": 0.45, "zorder": 1.5}
    for part in parts if each else []:
        explain(ax, draw_line(ax, *part.roc_curve()[:2], None, faint, {}), f"Each of {len(parts):,} curves")
    return _finish(ax, chance)
