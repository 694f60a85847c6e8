"""A report as HTML: tables for a notebook, and a whole page with the figure in it.

Users name the models, classes and slices, so every text goes through `_escape`.
"""

from __future__ import annotations

import base64
import html

from . import drawing, tables
from .records import ReportData
from .tables import Cell, DisplayTable
from .text import printable

_CSS_PIXELS_PER_INCH = 96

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
<style>body {{ font: 15px/1.4 system-ui, sans-serif; max-width: 100em; \
margin: 2em auto; padding: 0 1em }}</style>
</head>
<body>
<h1>fastroc report</h1>
{tables}
<img style="max-width: 100%" width="{width}" alt="Curves and confusion matrices" \
src="data:image/png;base64,{picture}">
</body>
</html>
"""


def page(report: ReportData) -> str:
    """Return a whole page, with the figure embedded so that it loads nothing."""
    png, width_in_inches = drawing.as_png(report)
    return _PAGE.format(
        tables=fragment(report),
        width=round(width_in_inches * _CSS_PIXELS_PER_INCH),
        picture=base64.b64encode(png).decode(),
    )


def fragment(report: ReportData) -> str:
    """Return one element with the headline, the notes and the tables."""
    elements = [f"<style>{_STYLE}</style>", f"<p>{_escape(tables.headline(report))}</p>"]
    findings, notes = tables.findings_and_notes(report)
    for finding in findings:
        elements.append(f"<p><strong>{_escape(finding)}</strong></p>")
    if notes:
        items = "".join(f"<li>{_escape(note)}</li>" for note in notes)
        elements.append(f"<ul>{items}</ul>")
    if report.overall is None:
        elements.append(_side_by_side([_summary_table(report)]))
        elements.append(_side_by_side(_confusion_tables(report)))
    for table in tables.breakdown_tables(report):
        elements.append(_side_by_side([table]))

    content = "\n".join(elements)
    return f'<div class="fastroc">{content}</div>'


def _summary_table(report: ReportData) -> DisplayTable:
    """Return a table with a column for each model and a row for each metric."""
    summaries = [tables.model_summary(report, model) for model in report.models]

    # Models can lack some metrics. The longest summary sets the order, and any others follow.
    longest = max(summaries, key=len)
    titles = list(longest)
    for summary in summaries:
        titles += [title for title in summary if title not in titles]

    rows = [tables.headings([model.name for model in report.models])]
    for title in titles:
        cells = [summary.get(title, Cell("")) for summary in summaries]
        rows.append([Cell(title), *cells])
    return DisplayTable("", rows)


def _confusion_tables(report: ReportData) -> list[DisplayTable]:
    """Return the confusion matrix of each model that has a threshold."""
    matrices = []
    for model in report.models:
        if model.operating_point is not None:
            matrices.append(tables.confusion_table(model.name, model.operating_point))
    return matrices


def _side_by_side(group: list[DisplayTable]) -> str:
    """Return an element that sets tables next to each other, as far as the page's width allows."""
    content = "".join(_table_element(table) for table in group)
    return f'<div class="tables">{content}</div>'


def _table_element(table: DisplayTable) -> str:
    """Return a table as HTML, with its first row and first column marked as headings."""
    caption = ""
    if table.title:
        caption = f"<caption>{_escape(table.title)}</caption>"

    head = "".join(f'<th scope="col">{_cell_content(cell)}</th>' for cell in table.rows[0])
    body = ""
    for heading, *cells in table.rows[1:]:
        values = "".join(f"<td>{_cell_content(cell)}</td>" for cell in cells)
        body += f'<tr><th scope="row">{_cell_content(heading)}</th>{values}</tr>\n'
    return f"<table>{caption}<thead><tr>{head}</tr></thead>\n<tbody>{body}</tbody></table>"


def _cell_content(cell: Cell) -> str:
    if cell.detail:
        return f"{_escape(cell.value)}<small>{_escape(cell.detail)}</small>"
    return _escape(cell.value)


def _escape(text: str) -> str:
    """Make text safe in HTML, and keep a notebook from reading it as mathematics."""
    escaped = html.escape(printable(text))
    # A notebook typesets what stands between two dollar signs, unless each is in its own element.
    return escaped.replace("$", "<span>$</span>")
