"""The confusion matrix as a heat map."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.arrays import as_array
from .._inputs.values import check_choice, check_numeric
from .._types import Array
from ..rates import divide
from ._axes import axes_or_new
from ._legend import PLAIN_TEXT, apply_layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.image import AxesImage

# With more classes than this, there is no room for every name or for values in the cells.
_MAX_LABELLED_CLASSES = 30
# For each value of `shares`, the axis to sum along, and what the cells are then shares of.
_SHARES = {
    "true": (1, "each true label"),
    "pred": (0, "each predicted label"),
    "all": (None, "all rows"),
}
# How much red, green and blue each add to perceived brightness.
_LUMA_WEIGHTS = (0.299, 0.587, 0.114)


def confusion_matrix(
    matrix: ArrayLike,
    ax: Axes | None = None,
    *,
    labels: Iterable[Any] | None = None,
    shares: Literal["true", "pred", "all"] | None = None,
    include_values: bool | None = None,
    values_format: str | None = None,
    xticks_rotation: Literal["horizontal", "vertical"] | float | None = None,
    colorbar: bool | None = None,
    **kwargs: Any,
) -> Axes:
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
        Also show each cell as a share of its row, of its column or of the whole matrix, and colour
        it by that share.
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
    if labels is None:
        labels = range(len(cells))
    names = [str(label) for label in labels]
    n_classes = len(names)
    if cells.shape != (n_classes, n_classes) or n_classes == 0:
        raise ValueError(
            f"matrix has shape {cells.shape}, but must be square, with a row for each of "
            f"{n_classes} labels."
        )
    check_choice(shares, (*_SHARES, None), "shares")

    cell_shares = None
    xlabel = "Predicted label"
    if shares is not None:
        axis, description = _SHARES[shares]
        totals = cells.sum(axis=axis, dtype=np.float64, keepdims=True)
        cell_shares = divide((cells, totals), 0.0)
        xlabel += f"\n(shares of {description})"

    if include_values is None:
        include_values = n_classes <= _MAX_LABELLED_CLASSES
    if colorbar is None:
        colorbar = not include_values

    # A new figure grows with the classes, so that the values stay legible.
    min_inches = 0.0
    if include_values:
        min_inches = 1.5 + 0.42 * min(n_classes, _MAX_LABELLED_CLASSES)
    ax = axes_or_new(ax, min_inches)

    image_options: dict[str, Any] = {"cmap": "Blues"}
    if "norm" not in kwargs:  # matplotlib refuses a limit beside a norm.
        image_options["vmin"] = 0
    image_options |= kwargs
    image = ax.imshow(cells if cell_shares is None else cell_shares, **image_options)
    if colorbar:
        ax.figure.colorbar(image, ax=ax)

    _name_classes(ax, names, xticks_rotation)
    ax.set(xlabel=xlabel, ylabel="True label")
    if include_values:
        apply_layout(ax)
        _write_cells(ax, image, cells, cell_shares, values_format)
    return ax


def _name_classes(ax: Axes, names: list[str], rotation: str | float | None) -> None:
    """Put the classes' names along both axes, skipping some evenly if there are many."""
    step = math.ceil(len(names) / _MAX_LABELLED_CLASSES)
    ticks = range(0, len(names), step)
    shown = names[::step]

    if rotation is None:
        characters_across = len(shown) * max(len(name) for name in shown)
        rotation = 90 if characters_across > 40 else 0
    alignment: dict[str, Any] = {}
    if not isinstance(rotation, str) and 0 < rotation < 90:
        # A slanted name should end at its tick, and not be centred on it.
        alignment = {"ha": "right", "rotation_mode": "anchor"}

    ax.set_xticks(ticks, shown, rotation=rotation, **alignment, **PLAIN_TEXT)
    ax.set_yticks(ticks, shown, **PLAIN_TEXT)


def _write_cells(
    ax: Axes, image: AxesImage, cells: Array, shares: Array | None, values_format: str | None
) -> None:
    """Write each cell's value, with its share below it if there are shares."""
    are_integers = bool((cells % 1 == 0).all())
    lines_by_cell = {}
    longest_line = 2 if shares is None else 4  # At least this, to leave room for the text's height.
    for cell, value in np.ndenumerate(cells):
        lines = [_value_text(value, are_integers, values_format)]
        if shares is not None:
            lines.append(_share_text(shares.item(cell)))
        lines_by_cell[cell] = lines
        longest_line = max(longest_line, *map(len, lines))

    # A digit is about 0.65 of the font size wide, so the longest line fills 80% of its cell.
    cell_points = min(ax.bbox.width, ax.bbox.height) * 72 / ax.figure.dpi / len(cells)
    font_size = min(11, 1.25 * cell_points / longest_line)

    backgrounds = image.to_rgba(cells if shares is None else shares)
    is_light = backgrounds[..., :3] @ _LUMA_WEIGHTS > 0.5
    for (row, column), lines in lines_by_cell.items():
        colour = "black" if is_light[row, column] else "white"
        text = "\n".join(lines)
        ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=font_size)


def _value_text(value: float, are_integers: bool, values_format: str | None) -> str:
    """Format a cell's value. `are_integers` says whether all cells hold whole numbers."""
    if values_format is not None:
        if are_integers and values_format.endswith("d"):
            # Weighted counts are floats, which that format would refuse.
            value = int(value)
        return format(value, values_format)

    if are_integers or value >= 100:
        return f"{value:,.0f}"
    # A value just below 1 must not be rounded up to it.
    if 0.9995 <= value < 1:
        return ">0.999"
    if 0.995 <= value < 1:
        return f"{value:.3f}"
    if value < 1:
        return f"{value:.2g}"
    return f"{value:.3g}"


def _share_text(share: float) -> str:
    """Format a share as a percentage, which reads as 0% or 100% only if it is exactly that."""
    if share in (0, 1):
        return f"{share:.0%}"
    if share < 0.0005:
        return "<0.1%"
    if share >= 0.9995:
        return ">99.9%"
    return f"{share:.1%}"
