"""A legend that shows names as they were typed, says each thing once, and covers no curve."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.legend import Legend
    from matplotlib.path import Path
    from matplotlib.transforms import Bbox

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
_INVISIBLE = "\N{ZERO WIDTH SPACE}"
_MOST_ENTRIES = 28  # What a figure of the default height holds in one column.
_PLACES = ("lower right", "upper right", "lower left", "upper left", "lower center", "upper center", "center right")
_CLEARANCE = 1.12  # The Axes can still shrink a little when the figure is laid out, and the legend does not.


@dataclass
class _Entry:
    text: str
    label: str
    is_shared: bool = False


def _entry(artist: "Artist") -> _Entry | None:
    """Our entry for an artist, unless the caller has relabelled it."""
    entry = vars(artist).get("fastroc_entry")
    return entry if entry and entry.label == artist.get_label() else None


def set_label(artist: "Artist", text: str, *, is_shared: bool = False) -> None:
    """Label an artist for the legend, which would take `$...$` for mathematics and hide a leading underscore.

    The escaped form is for legends that the caller draws later. Ours shows the text itself.
    """
    label = _INVISIBLE * text.startswith("_") + text.replace("$", r"\$")
    artist.set_label(label)
    vars(artist)["fastroc_entry"] = _Entry(text, label, is_shared)


def explain(ax: "Axes", artist: "Artist", text: str, *, is_shared: bool = False) -> None:
    """Label a band, point or guide. All that have the same text share one grey entry, after those of the curves."""
    for entry in map(_entry, ax.get_children()):
        if entry and entry.text == text:
            entry.is_shared = True
            return
    set_label(artist, text, is_shared=is_shared)


def draw_legend(ax: "Axes", place: str) -> None:
    """Draw the legend at `place`, else wherever the Axes have room, else outside them."""
    if not ax.get_legend_handles_labels()[0]:
        return
    if taken := vars(ax).pop("fastroc_room", None):  # Take back what an earlier legend was given.
        anchor, cell = taken
        ax.set_anchor(anchor)
        if cell is not None:
            ax.set_subplotspec(cell)
    ax.legend_ = None
    settle(ax)
    legend = _legend(ax)
    for spare_guides in (True, False):
        for trial in (place, *_PLACES):
            legend.set(loc=trial)
            if _is_clear(ax, legend.get_window_extent(), spare_guides):
                return
    _put_outside(ax, legend)
    settle(ax)  # Square Axes beside a legend need more rounds of layout than one drawing gives them.


def settle(ax: "Axes") -> None:
    """Give the Axes the size that they will be drawn at. In a grid, where that is slow, they start out smaller."""
    figure = ax.figure.figure
    if len(figure.axes) == 1 and (engine := figure.get_layout_engine()):
        engine.execute(figure)
    ax.apply_aspect()


def _legend(ax: "Axes", columns: int = 1) -> "Legend":
    from matplotlib.lines import Line2D

    handles = ax.get_legend_handles_labels()[0]
    shared = [handle for handle in handles if (entry := _entry(handle)) and entry.is_shared]
    handles = [handle for handle in handles if handle not in shared]
    if len(handles) > _MOST_ENTRIES:
        rest = Line2D([], [], linestyle="none", label=f"and {len(handles) - _MOST_ENTRIES + 1:,} more")
        handles[_MOST_ENTRIES - 1 :] = [rest]
    handles += shared
    size = "small" if len(handles) <= 16 and min(ax.bbox.size) > 2.2 * ax.figure.dpi else "x-small"
    legend = ax.legend(handles=handles, fontsize=size, ncols=columns, handlelength=2.6, labelspacing=0.35)
    for handle, key, text in zip(handles, legend.legend_handles, legend.get_texts(), strict=True):
        if entry := _entry(handle):
            text.set(text=entry.text, **PLAIN)
            if entry.is_shared and key:
                key.set(color="0.5", alpha=handle.get_alpha())
    return legend


def _is_clear(ax: "Axes", box: "Bbox", spare_guides: bool) -> bool:
    if box.width > ax.bbox.width or box.height > ax.bbox.height:
        return False
    box = box.expanded(_CLEARANCE, _CLEARANCE).padded(4)
    lines = [line for line in ax.lines if spare_guides or not hasattr(line, "fastroc_guide")]
    shapes: list[tuple[Artist, Path, bool]] = [(line, line.get_path(), False) for line in lines]
    shapes += [
        (band, path, True) for band in ax.collections if hasattr(band, "fastroc_band") for path in band.get_paths()
    ]
    return not any(
        artist.get_transform().transform_path(path).intersects_bbox(box, filled) for artist, path, filled in shapes
    )


def _put_outside(ax: "Axes", legend: "Legend") -> None:
    """To the right of the Axes or below them, whichever leaves their shorter side longer."""
    from matplotlib.transforms import ScaledTranslation

    figure, box = ax.figure, legend.get_window_extent()
    room = ax.get_position(original=True).transformed(figure.transSubfigure)
    columns = max(1, min(int(room.width // box.width), len(legend.get_texts())))
    labels = ax.bbox.y0 - (ax.xaxis.get_tightbbox() or ax.bbox).y0
    width, height = room.width - box.width, room.height - labels - box.height / columns
    if min(width, room.height) >= min(room.width, height):
        legend.set(loc="upper left", bbox_to_anchor=(1, 1), frame_on=False)
        _give_room(ax, "E", width / room.width)
    else:
        legend = _legend(ax, columns)
        legend.set(loc="upper center", frame_on=False)
        below_labels = ScaledTranslation(0, -labels / figure.dpi, figure.dpi_scale_trans)
        legend.set_bbox_to_anchor((0.5, 0), ax.transAxes + below_labels)
        _give_room(ax, "S", 1 - (legend.get_window_extent().height + labels / 2) / room.height)


def _give_room(ax: "Axes", side: Literal["E", "S"], share_kept: float) -> None:
    """Split the Axes' cell as a colour bar does, which outlasts `tight_layout`. Constrained layout needs no help."""
    cell = None if ax.figure.figure.get_constrained_layout() else ax.get_subplotspec()
    vars(ax)["fastroc_room"] = ax.get_anchor(), cell
    ax.set_anchor(side)
    if cell is not None:
        shares = [kept := max(share_kept, 0.25), 1 - kept]
        if side == "E":
            ax.set_subplotspec(cell.subgridspec(1, 2, width_ratios=shares, wspace=0)[0])
        else:
            ax.set_subplotspec(cell.subgridspec(2, 1, height_ratios=shares, hspace=0)[0])
