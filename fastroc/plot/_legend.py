"""A legend that shows names as they were typed, says each thing once, and covers no curve."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.legend import Legend
    from matplotlib.path import Path
    from matplotlib.transforms import Bbox

# The properties that stop matplotlib from reading a user's text as mathematics or TeX.
PLAIN_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}

# One column of this many entries fits in a figure of the default height.
_MAX_ENTRIES = 28
# Where to try the legend, in order, if a plot's preferred place is taken.
_PLACES = (
    "lower right",
    "upper right",
    "lower left",
    "upper left",
    "lower center",
    "upper center",
    "center right",
)
# Test a box this much larger than the legend, since the final layout can still shrink the Axes.
_CLEARANCE = 1.12


@dataclass
class _Entry:
    """An artist's entry in the legend."""

    text: str  # As it was typed, and as our legend shows it.
    label: str  # The text, escaped for matplotlib.
    is_shared: bool = False  # It stands for the artists of several models, and so is grey.


def _entry_of(artist: Artist) -> _Entry | None:
    """Return our entry for an artist, or None if it has none or the caller has relabelled it."""
    entry = vars(artist).get("fastroc_entry")
    if entry is None or entry.label != artist.get_label():
        return None
    return entry


def set_label(artist: Artist, text: str, *, is_shared: bool = False) -> None:
    """Give an artist an entry in the legend that reads exactly as `text` does.

    Our legend shows the text itself. The artist's label is escaped for any legend that the caller
    draws later: matplotlib reads `$...$` as mathematics, and hides labels that start with `_`.
    """
    label = text.replace("$", r"\$")
    if label.startswith("_"):
        label = "\N{ZERO WIDTH SPACE}" + label
    artist.set_label(label)
    vars(artist)["fastroc_entry"] = _Entry(text, label, is_shared)


def set_label_once(ax: Axes, artist: Artist, text: str, *, is_shared: bool = False) -> None:
    """Label a band, point or reference line. All with the same text share one grey entry."""
    for other in ax.get_children():
        entry = _entry_of(other)
        if entry is not None and entry.text == text:
            entry.is_shared = True
            return
    set_label(artist, text, is_shared=is_shared)


def draw_legend(ax: Axes, preferred_place: str) -> None:
    """Draw the legend in its preferred place, or wherever the Axes have room, or outside them."""
    handles, _ = ax.get_legend_handles_labels()
    if not handles:
        return
    _remove_legend(ax)
    apply_layout(ax)
    legend = _build_legend(ax)

    # Covering a reference line is better than leaving the Axes.
    for may_cover_guides in (False, True):
        for place in (preferred_place, *_PLACES):
            legend.set(loc=place)
            if _is_clear(ax, legend.get_window_extent(), may_cover_guides):
                return

    _move_outside(ax, legend)
    # Square Axes beside a legend need more rounds of layout than one drawing gives them.
    apply_layout(ax)


def apply_layout(ax: Axes) -> None:
    """Give the Axes the size that they will be drawn at, so that things can be fitted into them.

    Laying out a grid of Axes is slow, so it is skipped. They start smaller than they will end up.
    """
    figure = ax.figure.figure  # The whole figure, also for Axes in a subfigure.
    engine = figure.get_layout_engine()
    if engine is not None and len(figure.axes) == 1:
        engine.execute(figure)
    ax.apply_aspect()


def _remove_legend(ax: Axes) -> None:
    """Remove the legend of an earlier call, and take back any room that it was given."""
    original_layout = vars(ax).pop("fastroc_room", None)
    if original_layout is not None:
        anchor, cell = original_layout
        ax.set_anchor(anchor)
        if cell is not None:
            ax.set_subplotspec(cell)
    ax.legend_ = None


def _legend_handles(ax: Axes) -> list[Artist]:
    """Return the artists to list: as many of the models' own as fit, and then the shared ones."""
    from matplotlib.lines import Line2D

    own: list[Artist] = []
    shared: list[Artist] = []
    handles, _ = ax.get_legend_handles_labels()
    for handle in handles:
        entry = _entry_of(handle)
        if entry is not None and entry.is_shared:
            shared.append(handle)
        else:
            own.append(handle)

    if len(own) > _MAX_ENTRIES:
        n_listed = _MAX_ENTRIES - 1
        remainder = Line2D([], [], linestyle="none", label=f"and {len(own) - n_listed:,} more")
        own = [*own[:n_listed], remainder]
    return own + shared


def _build_legend(ax: Axes, n_columns: int = 1) -> Legend:
    """Create the legend, without choosing its place."""
    handles = _legend_handles(ax)
    has_room = len(handles) <= 16 and min(ax.bbox.size) > 2.2 * ax.figure.dpi
    legend = ax.legend(
        handles=handles,
        fontsize="small" if has_room else "x-small",
        ncols=n_columns,
        handlelength=2.6,
        labelspacing=0.35,
    )

    for handle, symbol, text in zip(
        handles, legend.legend_handles, legend.get_texts(), strict=True
    ):
        entry = _entry_of(handle)
        if entry is None:
            continue
        text.set(text=entry.text, **PLAIN_TEXT)
        if entry.is_shared and symbol is not None:
            symbol.set(color="0.5", alpha=handle.get_alpha())
    return legend


def _is_clear(ax: Axes, box: Bbox, may_cover_guides: bool) -> bool:
    """Return whether a box, in pixels, fits in the Axes and covers no line, point or band."""
    if box.width > ax.bbox.width or box.height > ax.bbox.height:
        return False
    box = box.expanded(_CLEARANCE, _CLEARANCE).padded(4)

    def touches_box(artist: Artist, path: Path, *, filled: bool) -> bool:
        in_pixels = artist.get_transform().transform_path(path)
        return in_pixels.intersects_bbox(box, filled)

    for line in ax.lines:
        if may_cover_guides and hasattr(line, "fastroc_guide"):
            continue
        if touches_box(line, line.get_path(), filled=False):
            return False
    for band in ax.collections:
        if not hasattr(band, "fastroc_band"):
            continue
        if any(touches_box(band, path, filled=True) for path in band.get_paths()):
            return False
    return True


def _move_outside(ax: Axes, legend: Legend) -> None:
    """Put the legend to the right of the Axes or below them, whichever leaves them larger."""
    from matplotlib.transforms import ScaledTranslation

    # Measure, in pixels, the legend and the room that it must share with the Axes.
    figure = ax.figure
    box = legend.get_window_extent()
    room = ax.get_position(original=True).transformed(figure.transSubfigure)
    x_labels_box = ax.xaxis.get_tightbbox() or ax.bbox
    x_labels_height = ax.bbox.y0 - x_labels_box.y0

    # Below the Axes, the legend can spread over several columns.
    n_columns = min(int(room.width // box.width), len(legend.get_texts()))
    n_columns = max(1, n_columns)
    width_if_right = room.width - box.width
    height_if_below = room.height - x_labels_height - box.height / n_columns

    # Most Axes are square, so it is their shorter side that counts.
    if min(width_if_right, room.height) >= min(room.width, height_if_below):
        legend.set(loc="upper left", bbox_to_anchor=(1, 1), frame_on=False)
        _make_room(ax, "E", width_if_right / room.width)
        return

    legend = _build_legend(ax, n_columns)
    legend.set(loc="upper center", frame_on=False)
    below_labels = ScaledTranslation(0, -x_labels_height / figure.dpi, figure.dpi_scale_trans)
    legend.set_bbox_to_anchor((0.5, 0), ax.transAxes + below_labels)
    height_needed = legend.get_window_extent().height + x_labels_height / 2
    _make_room(ax, "S", 1 - height_needed / room.height)


def _make_room(ax: Axes, side: Literal["E", "S"], axes_share: float) -> None:
    """Shrink the Axes to a share of their room, for a legend to the east or south of them."""
    # Constrained layout makes room by itself. Otherwise split the Axes' cell of the grid, as a
    # colour bar does, because that outlasts `tight_layout`.
    cell = None
    if not ax.figure.figure.get_constrained_layout():
        cell = ax.get_subplotspec()
    vars(ax)["fastroc_room"] = (ax.get_anchor(), cell)
    ax.set_anchor(side)
    if cell is None:
        return

    axes_share = max(axes_share, 0.25)
    ratios = [axes_share, 1 - axes_share]
    if side == "E":
        grid = cell.subgridspec(1, 2, width_ratios=ratios, wspace=0)
    else:
        grid = cell.subgridspec(2, 1, height_ratios=ratios, hspace=0)
    ax.set_subplotspec(grid[0])
