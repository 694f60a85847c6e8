"""The confusion matrix as a heat map."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.arrays import as_array
from .._inputs.values import check_choice, check_numeric
from .._types import Array
from ..rates import divide
from ._axes import axes_or_new
from ._legend import PLAIN, settle

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.image import AxesImage

_MOST_ANNOTATED = 30
_SHARES = {"true": (1, "each true label"), "pred": (0, "each predicted label"), "all": (None, "all rows")}


def _value_text(value: float, whole: bool) -> str:
    if 0.995 <= value < 1:  # Two digits would read as 1.
        return f"{value:.3f}" if value < 0.9995 else ">0.999"
    return f"{value:,.0f}" if whole or value >= 100 else f"{value:.2g}" if value < 1 else f"{value:.3g}"


def _share_text(share: float) -> str:
    """A share that is not quite nothing, or not quite all, must not read as if it were."""
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.0005 else ">99.9%" if share >= 0.9995 else f"{share:.1%}"


def _write_cells(ax: "Axes", image: "AxesImage", cells: Array, shares: Array | None, values_format: str | None) -> None:
    whole, texts = bool((cells % 1 == 0).all()), {}
    for place, value in np.ndenumerate(cells):
        number = int(value) if whole and (values_format or "").endswith("d") else value
        texts[place] = [_value_text(value, whole) if values_format is None else format(number, values_format)]
        if shares is not None:
            texts[place].append(_share_text(shares.item(place)))
    longest = max(2, *(len(line) for lines in texts.values() for line in lines))
    cell_points = min(ax.bbox.width, ax.bbox.height) * 72 / ax.figure.dpi / len(cells)
    size = min(11, 1.25 * cell_points / max(longest, 0 if shares is None else 4))  # A digit is about 0.65 em wide.
    light = image.to_rgba(cells if shares is None else shares)[..., :3] @ (0.299, 0.587, 0.114) > 0.5
    for (row, column), lines in texts.items():
        colour = "black" if light[row, column] else "white"
        ax.text(column, row, "\n".join(lines), ha="center", va="center", color=colour, fontsize=size)


def confusion_matrix(
    matrix: ArrayLike,
    ax: "Axes | None" = None,
    *,
    labels: Iterable[Any] | None = None,
    shares: Literal["true", "pred", "all"] | None = None,
    include_values: bool | None = None,
    values_format: str | None = None,
    xticks_rotation: Literal["horizontal", "vertical"] | float | None = None,
    colorbar: bool | None = None,
    **kwargs: Any,
) -> "Axes":
    """Draw a confusion matrix as a heat map.

    Parameters
    ----------
    matrix : array-like of shape (classes, classes)
        True labels down and predicted ones across, as `fastroc.confusion_matrix` returns it.
    ax : matplotlib Axes, optional
        By default, those of a new figure.
    labels : iterable, optional
        The classes' names. By default, their numbers.
    shares : {"true", "pred", "all"}, optional
        Also show each cell as a share of its row, of its column or of the whole, and colour it by that share.
    include_values : bool, optional
        Write the values in the cells. By default, up to 30 classes.
    values_format : str, optional
        A format specification for them, such as "d" or ".1f".
    xticks_rotation : {"horizontal", "vertical"} or float, optional
        By default, vertical if the names would not fit otherwise.
    colorbar : bool, optional
        By default, only if the cells show no values.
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
    check_choice(shares, (*_SHARES, None), "shares")
    parts = None if shares is None else divide((cells, cells.sum(_SHARES[shares][0], np.float64, keepdims=True)), 0.0)
    include_values = len(names) <= _MOST_ANNOTATED if include_values is None else include_values
    ax = axes_or_new(ax, include_values * (1.5 + 0.42 * min(len(names), _MOST_ANNOTATED)))  # Room for legible cells.
    defaults: dict[str, Any] = {"cmap": "Blues"} if "norm" in kwargs else {"cmap": "Blues", "vmin": 0}
    image = ax.imshow(cells if parts is None else parts, **defaults | kwargs)
    if colorbar or (colorbar is None and not include_values):
        ax.figure.colorbar(image, ax=ax)
    step = -(-len(names) // _MOST_ANNOTATED)
    ticks, shown = range(0, len(names), step), names[::step]
    if xticks_rotation is None:
        xticks_rotation = 90 if len(shown) * max(map(len, shown)) > 40 else 0
    slanted = not isinstance(xticks_rotation, str) and 0 < xticks_rotation < 90
    anchor: dict[str, Any] = {"ha": "right", "rotation_mode": "anchor"} if slanted else {}
    ax.set_xticks(ticks, shown, rotation=xticks_rotation, **anchor, **PLAIN)
    ax.set_yticks(ticks, shown, **PLAIN)
    note = "" if shares is None else f"\n(shares of {_SHARES[shares][1]})"
    ax.set(xlabel="Predicted label" + note, ylabel="True label")
    if include_values:
        settle(ax)
        _write_cells(ax, image, cells, parts, values_format)
    return ax
