"""A report as text."""

from typing import TYPE_CHECKING

from . import wording
from .wording import Cell, Grid

if TYPE_CHECKING:
    from .results import Report


def printable(line: str) -> str:
    """A name could hold control characters, which a terminal would obey."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in line)


def _joined(cell: Cell, gap: str) -> str:
    return printable(f"{cell.value}{gap}({cell.aside})" if cell.aside else cell.value)


def _aligned(grid: Grid, indent: str) -> list[str]:
    rows = [[_joined(cell, " ") for cell in row] for row in grid.rows]
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [indent + "  ".join([name.ljust(first), *map(str.rjust, cells, others)]) for name, *cells in rows]


def render(report: "Report") -> str:
    lines = [wording.headline(report)]
    for model in () if report.overall else report.models:
        lines += ["", model.name]
        lines += (f"  {name:<18} {_joined(cell, '  ')}" for name, cell in wording.facts(report, model).items())
        lines += _aligned(matrix, "    ") if (matrix := wording.matrix(model)) else []
    for grid in wording.grids(report):
        lines += ["", grid.title, *_aligned(grid, "  ")]
    if report.notes:
        lines += ["", *(f"Note: {note}" for note in report.notes)]
    return "\n".join(map(printable, lines))
