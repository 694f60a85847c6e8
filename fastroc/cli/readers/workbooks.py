"""Reading Excel workbooks. A sheet is written out as CSV, and then read like any other CSV."""

from __future__ import annotations

import csv
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..files import check_expansion
from ..names import normalize_name
from .batch import Batch
from .csv_files import load_csv
from .header import find_header
from .text_files import TextFile


def load_workbook(batch: Batch, path: Path, scratch: Path) -> None:
    """Load the sheet that --sheet names, or else the one that has the wanted columns."""
    sheets = _sheets_as_csv(path, batch.options.sheet, scratch)
    candidates = _sheets_with_wanted_columns(batch, sheets)
    if len(candidates) != 1:
        raise ValueError(_choose_a_sheet(candidates))
    load_csv(batch, sheets[candidates[0]], scratch, trust_quotes=True)


def _choose_a_sheet(names: list[str]) -> str:
    """Return the message that asks for one of these sheets."""
    listed = ", ".join(repr(name) for name in names)
    return f"Choose one of the sheets {listed} with --sheet."


def _sheets_with_wanted_columns(batch: Batch, sheets: dict[str, TextFile]) -> list[str]:
    """Return the names of the sheets that have every wanted column.

    If none has, return the closest sheet. Loading it then says which column is missing.
    """
    n_missing = {name: find_header(batch, text).n_missing for name, text in sheets.items()}
    complete = [name for name in sheets if n_missing[name] == 0]
    if complete:
        return complete
    closest_first = sorted(sheets, key=lambda name: n_missing[name])
    return closest_first[:1]


def _sheets_as_csv(path: Path, asked_for: str | None, scratch: Path) -> dict[str, TextFile]:
    """Write the sheet that was asked for, or else every sheet, to `scratch`. Key them by name."""
    from python_calamine import CalamineError, CalamineWorkbook

    sheets = {}
    try:
        _check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for number, name in enumerate(workbook.sheet_names):
                if asked_for is None or normalize_name(name) == normalize_name(asked_for):
                    sheet = workbook.get_sheet_by_name(name)
                    sheets[name] = _write_csv(sheet, scratch / f"sheet{number}")
            if not sheets:
                raise ValueError(_choose_a_sheet(workbook.sheet_names))
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"It cannot be read as a workbook ({error}). If it is an archive, unpack it."
        ) from error
    return sheets


def _check_size(path: Path) -> None:
    """Raise if the workbook's parts expand too far. The older .xls is not compressed."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            expanded_bytes = sum(part.file_size for part in archive.infolist())
        check_expansion(path.stat().st_size, expanded_bytes, "If it is sound, save it as CSV.")


def _write_csv(sheet: Any, path: Path) -> TextFile:
    """Write a sheet of python-calamine as CSV."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for row in _rows(sheet):
            writer.writerow([_as_shown(cell) for cell in row])
    return TextFile(path, "utf-8", needs_copy=True)


def _rows(sheet: Any) -> Iterator[list[Any]]:
    """Yield the rows from cell A1 on, so that a line's number in a message is the sheet's own."""
    if sheet.start is None:
        return
    # `iter_rows` keeps the empty rows at the top, but not the empty columns on the left.
    _, first_column = sheet.start
    empty_cells = [""] * first_column

    row_number = 1
    try:
        for cells in sheet.iter_rows():
            yield empty_cells + cells
            row_number += 1
    except BaseException as error:
        # The reader converts every cell, and has no option to leave out a column. A date out of
        # range overflows, or causes a panic in Rust, whose exception class cannot be imported.
        if type(error).__name__ not in ("OverflowError", "PanicException"):
            raise
        raise ValueError(
            f"Row {row_number:,} of sheet {sheet.name!r} holds a date or duration that is out of "
            "range. Clear that cell, or format it as a number."
        ) from error


def _as_shown(cell: Any) -> Any:
    """Return 7 for 7.0. Excel stores every number as a float, but shows a label or id as 7."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return cell
