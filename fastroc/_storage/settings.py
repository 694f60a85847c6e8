"""The settings that are stored with one table of counts."""

from __future__ import annotations

from typing import Any

from .._inputs.labels import as_label
from .._tables.cells import SCORE_DTYPES, Cells, Spacing, cells_of
from .._tables.merging import fits_its_cells
from .._tables.table import Table
from .._types import Label

StoredSettings = dict[str, Any]


def counts_settings(pos_label: Label, cells: Cells) -> StoredSettings:
    """Return what is stored beside a table's columns."""
    settings: StoredSettings = {"pos_label": pos_label, "dropped_bits": cells.dropped_bits}
    if cells.dropped_bits:
        settings["spacing"] = cells.spacing.name.lower()
    if cells.score_dtype is not None:
        settings["score_dtype"] = cells.score_dtype.__name__
    return settings


def stored_pos_label(settings: StoredSettings) -> Label:
    """Check and return the `pos_label` of a stored table."""
    pos_label = as_label(settings["pos_label"], "pos_label")
    if pos_label is None:
        raise ValueError("pos_label is None.")
    return pos_label


def with_stored_cells(table: Table, settings: StoredSettings) -> Table:
    """Check the cells of a stored table, and return it with them."""
    bits = settings["dropped_bits"]
    if type(bits) is not int or not 0 <= bits < 64:
        raise ValueError(f"dropped_bits is {bits!r}.")
    if not bits:
        return table

    # Format version 1 has only plain cells, and names no spacing.
    spacing = Spacing[settings.get("spacing", "plain").upper()]
    score_dtype = None
    if "score_dtype" in settings:
        score_dtype = SCORE_DTYPES[settings["score_dtype"]]

    table = table._replace(cells=cells_of(bits, spacing, score_dtype))
    if not fits_its_cells(table):
        raise ValueError(f"dropped_bits is {bits!r}, which cannot have given these thresholds.")
    return table
