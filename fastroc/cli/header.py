"""Where a text file's table begins. The user has named the columns, so the header is the first line that holds them."""

import argparse
import csv
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .files import LONGEST_LINE, Text

MOST_TITLE_LINES = 1_000
_SAMPLE = 50
_NUMBER = re.compile(r"[\d.,+-]+([eE][+-]?\d+)?%?")


class Layout(NamedTuple):
    """The first `lines` of a table, from its header on. An empty `delimiter` is any run of spaces."""

    lines: list[str]
    delimiter: str
    quote: str

    def rows(self) -> Iterator[list[str]]:
        csv.field_size_limit(2**31 - 1)
        mark = "\x1f"  # The csv module takes one character, and --delimiter several.
        lines = (line.replace('\\"', "") for line in self.lines)  # Only the rows' shapes matter here.
        marked = (line.replace(self.delimiter, mark) if self.delimiter else mark.join(line.split()) for line in lines)
        rows = csv.reader(marked, delimiter=mark, quotechar=self.quote or "\x1e", skipinitialspace=True)
        return ([cell.replace(mark, self.delimiter or " ") for cell in row] for row in rows if "".join(row).strip())


class Header(NamedTuple):
    """A line that may be the header. Its first four fields rank it, and `number` counts from 0."""

    lacking: int
    is_title: bool
    is_single: bool
    number: int
    layout: Layout
    above: list[str]


def fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def _named(cells: list[str]) -> list[str]:
    return [cell or f"column{place:0{len(str(len(cells) - 1))}}" for place, cell in enumerate(cells)]  # As in DuckDB.


def is_comment(line: str, mark: str | None) -> bool:
    return bool(mark and line.lstrip(" ").startswith(mark))


def _readings(line: str, delimiter: str, comment: str | None) -> Iterator[str]:
    if line.startswith("#") and (bare := line.lstrip("# ")).strip():  # numpy.savetxt takes any text for a header.
        yield from (bare, re.sub("[, ]+", lambda _: delimiter or " ", bare.strip()))
    if line.strip(f'{delimiter}" \t\n') and not is_comment(line, comment):
        yield line


def find(text: Text, options: argparse.Namespace, lacking: Callable[[list[str]], int]) -> Header:
    """The first line that is `lacking` no name, or else the one that comes closest."""
    lines, size, skip, found = [], 0, options.skip or 0, []
    for line in itertools.islice(text.lines(), skip, skip + MOST_TITLE_LINES):
        lines.append(line)
        if (size := size + len(line)) > LONGEST_LINE:
            break
    data = ["\n" if is_comment(line, options.comment) else line for line in lines]
    quote = '"' if options.quote is None else options.quote
    delimiters = [options.delimiter] if options.delimiter else [",", ";", "\t", "|", ""]
    for (place, line), delimiter in itertools.product(enumerate(lines), delimiters):
        for start in _readings(line, delimiter, options.comment):
            layout = Layout([start, *data[place + 1 : place + _SAMPLE]], delimiter, quote)
            names, after = next(rows := layout.rows(), []), next(rows, [])
            # A title can mention the names too. Then the header follows it, or at least not as many words do.
            is_prose = (not delimiter or line.startswith("#")) and len(after) - len(names) not in (0, 1)
            is_title = bool(after) and (is_prose or not lacking(after))
            found.append(Header(lacking(_named(names)), is_title, len(names) < 2, skip + place, layout, data[:place]))
            if not (found[-1].lacking or is_title):
                return found[-1]
    return min(found, key=lambda each: each[:4], default=Header(lacking([]), False, True, 0, Layout([], ",", ""), []))


def columns(found: Header, wanted: int, notes: list[str]) -> tuple[list[str], str]:
    """A name for each field of the rows, and what separates the fields."""
    lines, delimiter, _ = layout = found.layout
    names, *below = list(layout.rows()) or [[]]
    numeric = [[bool(_NUMBER.fullmatch(cell)) for cell in row] for row in (names, *below[:1])]
    if found.lacking == wanted and any(numeric[0]) and numeric[0] == numeric[-1]:
        raise ValueError(f"It has no header: line {found.number + 1} holds numbers. Add a line that names the columns.")
    if any(len(row) == len(names) and all(row) for row in layout._replace(lines=found.above).rows()):
        notes.append(f"The header is line {found.number + 1}, and the rows above it are left out.")

    is_from_r = any(re.match(rf'"\d+".*{re.escape(delimiter or " ")}[-\d]', line) for line in lines[1:2])
    if not delimiter and names and "  " not in lines[0] and "\t" not in "".join(lines):
        # R and pandas write one space between fields, and so two around a blank one.
        spaced, *rows = layout._replace(delimiter=" ").rows()
        if is_from_r or (set(map(len, rows)) == {len(spaced)} and not all(map(all, rows))):
            names, below, delimiter = spaced, rows, " "

    # R names the rows, and not their column. But a trailing separator adds a field too, as does a decimal comma.
    may_be_split = delimiter == "," and not any("." in cell for row in below for cell in row)
    is_plausible = is_from_r or (any(row[-1].strip() for row in below) and not may_be_split)
    if set(map(len, below)) == {len(names) + 1} and len({row[0] for row in below}) == len(below):
        if is_plausible:
            notes.append("Each row has a field more than the header. The first was taken for R's row names.")
            return ["", *_named(names)], delimiter
        if not any(row[-1].strip() for row in below):
            notes.append(
                "Each row has a field more than the header. The last is blank, and was taken for a trailing separator. "
                "If the first holds row names, give it a name in the header."
            )
    return _named(names), delimiter
