"""A report as HTML: tables for a notebook, and a whole page with the figure in it. Every text goes through `_text`."""

import base64
import html
from typing import TYPE_CHECKING

from . import drawing, wording
from .text import printable
from .wording import Cell, Grid

if TYPE_CHECKING:
    from .results import Report

# No colour is set for text, so that a notebook's dark theme keeps its own.
_STYLE = """
.fastroc .tables { display: flex; flex-wrap: wrap; gap: 0 2.5em; overflow-x: auto }
.fastroc table { border-collapse: collapse; margin: 0.8em 0; font-variant-numeric: tabular-nums }
.fastroc caption { text-align: left; font-weight: bold; padding: 0.3em 0; caption-side: top }
.fastroc tr { border-bottom: 1px solid #8884 }
.fastroc th, .fastroc td { padding: 0.25em 0.7em; text-align: right; vertical-align: top }
.fastroc th[scope=row] { text-align: left; font-weight: normal; min-width: 9em }
.fastroc small { display: block; opacity: 0.7 }
.fastroc li { text-align: left; overflow-wrap: anywhere }
"""
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>fastroc report</title>
<link rel="icon" href="data:,">
<style>body {{ font: 15px/1.4 system-ui, sans-serif; max-width: 100em; margin: 2em auto; padding: 0 1em }}</style>
</head>
<body>
<h1>fastroc report</h1>
{tables}
<img style="max-width: 100%" width="{width}" alt="Curves and confusion matrices" src="data:image/png;base64,{picture}">
</body>
</html>
"""


def _text(text: str) -> str:
    """A notebook would typeset what stands between two dollar signs, unless they are in different elements."""
    return html.escape(printable(text)).replace("$", "<span>$</span>")


def _cell(cell: Cell, scope: str) -> str:
    content = _text(cell.value) + f"<small>{_text(cell.aside)}</small>" * bool(cell.aside)
    return f'<th scope="{scope}">{content}</th>' if scope else f"<td>{content}</td>"


def _table(grid: Grid) -> str:
    top = "".join(_cell(cell, "col") for cell in grid.rows[0])
    rows = (_cell(name, "row") + "".join(_cell(cell, "") for cell in cells) for name, *cells in grid.rows[1:])
    body = "".join(f"<tr>{row}</tr>\n" for row in rows)
    caption = f"<caption>{_text(grid.title)}</caption>" * bool(grid.title)
    return f"<table>{caption}<thead><tr>{top}</tr></thead>\n<tbody>{body}</tbody></table>"


def _side_by_side(report: "Report") -> Grid:
    columns = [wording.facts(report, model) for model in report.models]
    names = [*max(columns, key=len)]
    names += dict.fromkeys(name for column in columns for name in column if name not in names)
    rows = [[Cell(name), *(column.get(name, Cell("")) for column in columns)] for name in names]
    return Grid("", [[Cell(""), *(Cell(model.name) for model in report.models)], *rows])


def fragment(report: "Report") -> str:
    shelves = (
        [] if report.overall else [[_side_by_side(report)], list(filter(None, map(wording.matrix, report.models)))]
    )
    shelves += ([grid] for grid in wording.grids(report))
    parts = [f"<style>{_STYLE}</style>", f"<p>{_text(wording.headline(report))}</p>"]
    if report.notes:
        parts.append(f"<ul>{''.join(f'<li>{_text(note)}</li>' for note in report.notes)}</ul>")
    parts += (f'<div class="tables">{"".join(map(_table, shelf))}</div>' for shelf in shelves)
    return '<div class="fastroc">' + "\n".join(parts) + "</div>"


def page(report: "Report") -> str:
    picture, inches = drawing.as_png(report)
    return _PAGE.format(tables=fragment(report), width=round(inches * 96), picture=base64.b64encode(picture).decode())
