"""ROC, precision-recall and DET curves, and rates against the threshold."""

import itertools
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._inputs.values import check_choice
from .._kernels.compiling import Array
from ..counts import ThresholdCounts
from ..points import OperatingPoint
from ..rates import RATE_NAMES
from ..uncertainty.results import RocBand
from ._axes import axes_or_new, draw_legend, set_label
from ._thinning import thin

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Models = ThresholdCounts | Mapping[Any, ThresholdCounts]
Points = OperatingPoint | float | Mapping[Any, OperatingPoint | float | None] | None

_UNIT_RANGE = (-0.02, 1.02)
_CHANCE: dict[str, Any] = {"color": "0.55", "linestyle": "--", "linewidth": 1, "zorder": 1}


class _Model(NamedTuple):
    key: Any
    name: str
    counts: ThresholdCounts
    point: OperatingPoint | None

    def caption(self, measure: str, value: float) -> str:
        figure = f"{measure} = {value:.3f}" + ("" if self.counts.is_exact else ", coarsened")
        return f"{self.name} ({figure})" if self.name else figure


def _own(option: Any, key: Any) -> Any:
    return option.get(key) if isinstance(option, Mapping) else option


def _models(counts: Models, point: Points, **others: Any) -> list[_Model]:
    """Each model to draw. `point` and the other options are one value for all, or a dict by the models' names."""
    named = {"": counts} if isinstance(counts, ThresholdCounts) else counts
    if not isinstance(named, Mapping) or not all(isinstance(each, ThresholdCounts) for each in named.values()):
        raise TypeError("counts must come from threshold_counts or class_counts, or be a dict of ThresholdCounts.")
    for name, option in {"point": point, **others}.items():
        if isinstance(option, Mapping) and (unknown := [key for key in option if key not in named]):
            raise ValueError(f"{name} has an entry for {unknown[0]!r}, but no model has that name.")
    models = []
    for key, each in named.items():
        marked = _own(point, key)
        marked = marked if marked is None or isinstance(marked, OperatingPoint) else each.at(marked)
        models.append(_Model(key, str(key), each, marked))
    return models


def _line(ax: "Axes", x: Array, y: Array, caption: str, kwargs: dict[str, Any], **defaults: Any) -> Any:
    from matplotlib import cbook, lines

    (line,) = ax.plot(*thin(x, y), **defaults | cbook.normalize_kwargs(kwargs, lines.Line2D))
    if "label" not in kwargs:
        set_label(line, caption)
    return line


def _shade(ax: "Axes", line: Any, step: Any = None) -> None:
    ax.fill_between(line.get_xdata(), line.get_ydata(), step=step, color=line.get_color(), alpha=0.15, linewidth=0)


def _mark(ax: "Axes", line: Any, x: Any, y: Any) -> None:
    ax.plot(x, y, "o", color=line.get_color(), markeredgecolor="white", markersize=8, zorder=3)


def _chance(ax: "Axes", heights: tuple[float, float]) -> None:
    """Draw a chance line, unless an earlier model has drawn the same one."""
    drawn = [line for line in ax.lines if getattr(line, "fastroc_chance", None)]
    if not np.isnan(heights).any() and not any(np.allclose(line.get_ydata(), heights, 1e-9, 0) for line in drawn):
        (line,) = ax.plot([0, 1], heights, label=None if drawn else "Chance", **_CHANCE)
        vars(line)["fastroc_chance"] = True


def roc(
    counts: Models,
    ax: "Axes | None" = None,
    *,
    shade: bool = False,
    point: Points = None,
    band: RocBand | Mapping[Any, RocBand] | None = None,
    chance: bool = True,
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
        An operating point, or a threshold, to mark. A dict gives one for each name.
    band : result of `fastroc.roc_band`, or dict of them, optional
        A pointwise confidence band.
    chance : bool
        Draw the line of a model that guesses.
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
    models, ax = _models(counts, point, band=band), axes_or_new(ax)
    for model in models:
        fpr, tpr, _ = model.counts.roc_curve()
        line = _line(ax, fpr, tpr, model.caption("AUC", model.counts.roc_auc()), kwargs)
        if shade:
            _shade(ax, line)
        if (limits := _own(band, model.key)) is not None:
            area = ax.fill_between(*limits[:3], color=line.get_color(), alpha=0.25, linewidth=0)
            set_label(area, f"{limits.confidence * 100:g}% pointwise band")
        if model.point:
            _mark(ax, line, model.point.fpr, model.point.recall)
    if chance:
        _chance(ax, (0, 1))
    ax.set(xlabel="False positive rate", ylabel="True positive rate", xlim=_UNIT_RANGE, ylim=_UNIT_RANGE)
    draw_legend(ax, "lower right")
    return ax


def precision_recall(
    counts: Models,
    ax: "Axes | None" = None,
    *,
    shade: bool = False,
    point: Points = None,
    chance: bool = True,
    **kwargs: Any,
) -> "Axes":
    """Draw precision-recall curves as steps, so that the area under each is the average precision in the legend.

    Parameters
    ----------
    counts, ax, shade, point, chance, **kwargs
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
    models, ax = _models(counts, point), axes_or_new(ax)
    for model in models:
        precision, recall, _ = model.counts.precision_recall_curve()
        caption = model.caption("AP", model.counts.average_precision())
        line = _line(ax, recall, precision, caption, kwargs, drawstyle="steps-post")
        if shade:
            _shade(ax, line, "post")
        if model.point and np.all(model.point.tp + model.point.fp):  # Flagging nobody has no precision to mark.
            _mark(ax, line, model.point.recall, model.point.precision)
    for model in models if chance else []:
        _chance(ax, (model.counts.prevalence,) * 2)
    ax.set(xlabel="Recall", ylabel="Precision", xlim=_UNIT_RANGE, ylim=_UNIT_RANGE)
    draw_legend(ax, "lower left")
    return ax


def _probit(rates: Array) -> Array:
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
    models, ax = _models(counts, point), axes_or_new(ax)
    for model in models:
        fpr, fnr, _ = model.counts.det_curve()
        line = _line(ax, fpr, fnr, model.caption("EER", model.counts.equal_error_rate()), kwargs)
        if model.point:
            _mark(ax, line, model.point.fpr, 1 - model.point.recall)
    ticks = [0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99, 0.999]
    for set_scale, set_ticks in ((ax.set_xscale, ax.set_xticks), (ax.set_yscale, ax.set_yticks)):
        set_scale("function", functions=(_probit, _from_probit))
        set_ticks(ticks, [f"{tick * 100:g}%" for tick in ticks])
    ax.set(xlabel="False positive rate", ylabel="False negative rate", xlim=(5e-4, 0.9995), ylim=(5e-4, 0.9995))
    draw_legend(ax, "upper right")
    return ax


def thresholds(
    counts: Models,
    ax: "Axes | None" = None,
    *,
    rates: Sequence[str] = ("precision", "recall", "f1"),
    point: Points = None,
    **kwargs: Any,
) -> "Axes":
    """Draw rates against the threshold. One model's rates differ by colour, and several models' by dashes.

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
    models, ax = _models(counts, point), axes_or_new(ax)
    for model in models:
        x, style = model.counts.thresholds.astype(np.float64, copy=False), dict[str, Any](drawstyle="steps-post")
        for rate, dashes in zip(rates, itertools.cycle(["-", "--", ":", "-."])):
            if len(models) > 1:
                style["linestyle"] = dashes
            line = _line(
                ax, x, getattr(model.counts, rate), f"{model.name}: {rate}" if model.name else rate, kwargs, **style
            )
            if len(models) > 1:
                style["color"] = line.get_color()
        for threshold in np.ravel(model.point.threshold) if model.point else []:
            if np.isfinite(threshold):
                ax.axvline(float(threshold), color=style.get("color", "0.35"), linewidth=1, zorder=1)
    ax.set(xlabel="Threshold", ylabel="Rate")
    draw_legend(ax, "lower left")
    return ax
