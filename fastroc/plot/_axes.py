"""Axes, and text on them that shows as it was typed."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
_INVISIBLE = "\N{ZERO WIDTH SPACE}"


def axes_or_new(ax: "Axes | None") -> "Axes":
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def set_label(artist: Any, text: str) -> None:
    """Label an artist for the legend, which would take `$...$` for mathematics and hide a leading underscore.

    The escaped form is for legends that the caller draws later. Ours shows the text itself.
    """
    artist.set_label(_INVISIBLE * text.startswith("_") + text.replace("$", r"\$"))
    artist.fastroc_label = artist.get_label(), text


def draw_legend(ax: "Axes", place: Any) -> None:
    handles, labels = ax.get_legend_handles_labels()
    if not handles:
        return
    typed = dict(handle.fastroc_label for handle in handles if hasattr(handle, "fastroc_label"))
    for text, label in zip(ax.legend(handles, labels, loc=place, fontsize="small").get_texts(), labels, strict=True):
        if label in typed:
            text.set(text=typed[label], **PLAIN)
