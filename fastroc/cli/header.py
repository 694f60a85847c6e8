"""Where a text file's table begins. The user has named the columns, so the header is the first line that holds them."""

import argparse
import csv
import itertools
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .files import Text

LONGEST_LINE = 2_000_000
MOST_TITLE_LINES = 1_000


class Header(NamedTuple):
    """`line` counts from 0, and an empty `delimiter` is any run of spaces. `below` are only the first few rows."""

    names: list[str]
    line: int
    delimiter: str
    quote: str
    above: list[list[str]]
    below: list[list[str]]


def fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def lines_of(text: Text, options: argparse.Namespace, comments: list[int]) -> Iterator[str]:
    """Lines that --skip or --comment leave out are made empty, so that the others keep their numbers."""
    with text.path.open(encoding=text.encoding) as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE + 1), ""), 1):
            if len(line) > LONGEST_LINE:
                raise ValueError(f"Line {number:,} is longer than the limit of {LONGEST_LINE:,} bytes.")
            if is_comment := options.comment and line.startswith(options.comment):
                comments.append(number)
            yield "\n" if is_comment or number <= (options.skip or 0) else line.removeprefix("\ufeff")


def _rows(lines: list[str], delimiter: str, quote: str) -> Iterator[list[str]]:
    csv.field_size_limit(2**31 - 1)
    mark = "\x1f"  # The csv module takes one character, and --delimiter several.
    marked = (line.replace(delimiter, mark) if delimiter else mark.join(line.split()) for line in lines)
    rows = csv.reader(marked, delimiter=mark, quotechar=quote or "\x1e", skipinitialspace=True)
    return ([cell.replace(mark, delimiter or " ") for cell in row] for row in rows if "".join(row).strip())


def _starts(lines: list[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines):
        yield number, line
        if line.startswith("#"):  # As numpy.savetxt writes a header.
            yield number, line.lstrip("# ")


def find(text: Text, options: argparse.Namespace, lacking: Callable[[list[str]], int]) -> Header:
    """The first line that is `lacking` no name, or else the one that comes closest."""
    lines, size, candidates = [], 0, []
    for line in itertools.islice(lines_of(text, options, []), (options.skip or 0) + MOST_TITLE_LINES):
        lines.append(line)
        if (size := size + len(line)) > LONGEST_LINE:
            break
    quote = '"' if options.quote is None else options.quote
    delimiters = [options.delimiter] if options.delimiter else [",", ";", "\t", "|", ""]
    for (number, start), delimiter in itertools.product(_starts(lines), delimiters):
        if not start.strip(f'{delimiter}" \t\n'):
            continue
        rows = _rows([start, *lines[number + 1 : number + 50]], delimiter, quote)
        names, after = next(rows, []), next(rows, [])
        # A title can mention the names too. Then the header follows it, or at least not as many words do.
        if after and (not lacking(after) or (not delimiter and len(after) - len(names) not in (0, 1))):
            continue
        names = [name or f"column{place:0{len(str(len(names) - 1))}}" for place, name in enumerate(names)]  # As DuckDB.
        candidates.append((lacking(names), len(names) < 2, number, not delimiter, delimiter, names))
        if not lacking(names):
            break
    *_, number, _, delimiter, names = min(candidates, default=(0, 0, 0, 0, ",", []))
    above, below = (_rows(part, delimiter, quote) for part in (lines[:number], lines[number:]))
    return Header(names, number, delimiter, quote, list(above), list(itertools.islice(below, 1, 50)))
