"""A report as text."""

from __future__ import annotations

from . import tables
from .records import ModelReport, ReportData
from .tables import Cell, DisplayTable


def render(report: ReportData) -> str:
    """Return the headline, any losses, each model, the tables of classes or slices, and notes."""
    findings, notes = tables.findings_and_notes(report)
    lines = [tables.headline(report)]
    if findings:
        lines += ["", *findings]
    if report.overall is None:
        for model in report.models:
            lines += ["", model.name, *_model_lines(report, model)]
    for table in tables.breakdown_tables(report):
        lines += ["", table.title, *_table_lines(table, indent="  ")]
    if notes:
        lines.append("")
        lines += [f"Note: {note}" for note in notes]
    return "\n".join(printable(line) for line in lines)


def printable(text: str) -> str:
    """Escape control characters. A user's names could hold some, which a terminal would obey."""
    if text.isprintable():
        return text
    characters = []
    for character in text:
        if character.isprintable():
            characters.append(character)
        else:
            characters.append(repr(character).strip("'"))
    return "".join(characters)


def _model_lines(report: ReportData, model: ModelReport) -> list[str]:
    """Return a line for each metric of a model, and then its confusion matrix."""
    lines = []
    for title, cell in tables.model_summary(report, model).items():
        lines.append(f"  {title:<18} {_cell_text(cell, gap='  ')}")
    if model.operating_point is not None:
        matrix = tables.confusion_table(model.name, model.operating_point)
        lines += _table_lines(matrix, indent="    ")
    return lines


def _table_lines(table: DisplayTable, indent: str) -> list[str]:
    """Return the rows of a table, with headings aligned to the left and values to the right."""
    rows = []
    for row in table.rows:
        rows.append([_cell_text(cell, gap=" ") for cell in row])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    lines = []
    for row_texts in rows:
        padded = [text.rjust(width) for text, width in zip(row_texts, widths, strict=True)]
        padded[0] = row_texts[0].ljust(widths[0])
        lines.append(indent + "  ".join(padded).rstrip())
    return lines


def _cell_text(cell: Cell, gap: str) -> str:
    """Return a cell's value and bracketed detail, already escaped so that its width is final."""
    if cell.detail:
        return printable(f"{cell.value}{gap}({cell.detail})")
    return printable(cell.value)
