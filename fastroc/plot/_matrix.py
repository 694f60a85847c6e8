"""The confusion matrix as a heat map."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.arrays import as_array
from .._inputs.values import check_numeric
from ._axes import PLAIN, axes_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ANNOTATED = 30


def _cell_text(value: float, whole: bool) -> str:
    return f"{value:,.0f}" if whole or value >= 100 else f"{value:.2g}" if value < 1 else f"{value:.3g}"


def confusion_matrix(
    matrix: ArrayLike, ax: "Axes | None" = None, *, labels: Iterable[Any] | None = None, **kwargs: Any
) -> "Axes":
    """Draw a confusion matrix as a heat map. Up to 30 classes, each cell shows its value.

    Parameters
    ----------
    matrix : array-like of shape (classes, classes)
        True labels down and predicted ones across, as `fastroc.confusion_matrix` returns it.
    ax : matplotlib Axes, optional
        By default, those of a new figure.
    labels : iterable, optional
        The classes' names. By default, their numbers.
    **kwargs
        Passed to `Axes.imshow`.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> import fastroc
    >>> ax = fastroc.plot.confusion_matrix([[50, 2], [3, 45]], labels=["ham", "spam"])
    >>> [text.get_text() for text in ax.texts]
    ['50', '2', '3', '45']
    """
    cells = check_numeric(as_array(matrix, "matrix"), "matrix")
    names = [str(label) for label in (range(len(cells)) if labels is None else labels)]
    if cells.shape != (len(names), len(names)) or not names:
        raise ValueError(
            f"matrix has shape {cells.shape}, but must be square, with a row for each of {len(names)} labels."
        )
    ax = axes_or_new(ax)
    defaults: dict[str, Any] = {"cmap": "Blues"} if "norm" in kwargs else {"cmap": "Blues", "vmin": 0}
    image = ax.imshow(cells, **defaults | kwargs)
    if len(names) <= _MOST_ANNOTATED:
        light = image.to_rgba(cells)[..., :3] @ (0.299, 0.587, 0.114) > 0.5
        whole = bool((cells % 1 == 0).all())
        texts = {place: _cell_text(value, whole) for place, value in np.ndenumerate(cells)}
        cell_points = min(ax.bbox.width, ax.bbox.height) * 72 / ax.figure.dpi / len(names)
        size = min(11, 1.4 * cell_points / max(2, *map(len, texts.values())))  # A digit is about 0.65 em wide.
        for (row, column), text in texts.items():
            colour = "black" if light[row, column] else "white"
            ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=size)
    else:
        ax.figure.colorbar(image, ax=ax)
    step = -(-len(names) // _MOST_ANNOTATED)
    ticks, shown = range(0, len(names), step), names[::step]
    ax.set_xticks(ticks, shown, rotation=90 if len(shown) * max(map(len, shown)) > 40 else 0, **PLAIN)
    ax.set_yticks(ticks, shown, **PLAIN)
    ax.set(xlabel="Predicted label", ylabel="True label")
    return ax
