"""Reading CSV and other delimited text. Every column is loaded as text."""

from __future__ import annotations

import itertools
import re
import string
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..database import literal, reader_call
from .batch import Batch
from .header import WHITESPACE, find_header, is_comment, names_and_delimiter
from .stray_quotes import may_span_lines, refuse_swallowed_rows
from .text_files import MAX_LINE_LENGTH, TextFile

# The end of our message, by DuckDB's name for what is wrong with a line.
_EXPLANATIONS = {
    "MISSING COLUMNS": (
        "has too few fields. Pass --comment if it is a comment, or --lenient if its last fields "
        "are left off."
    ),
    "TOO MANY COLUMNS": (
        "has too many fields. Give each column a name, and quote values that hold the separator."
    ),
    "UNQUOTED VALUE": (
        "has a stray quotation mark. Correct it, or pass --quote '' if no value is quoted."
    ),
    "LINE SIZE OVER MAXIMUM": (
        f"starts a row that is longer than the limit of {MAX_LINE_LENGTH:,} bytes."
    ),
}


class _CsvFile(NamedTuple):
    """A UTF-8 file that starts with its header. The original had `n_lines_cut` lines above it."""

    path: Path
    n_lines_cut: int
    names: list[str]
    delimiter: str
    quote: str


class _Style(NamedTuple):
    """How DuckDB is to read a file.

    `escape` is the character before a quote inside a value. Unless `strict`, stray quotes and
    rows of the wrong length count as fitting.
    """

    escape: str
    strict: bool
    parallel: bool


class _BadLine(NamedTuple):
    """A line that does not fit the header. Its `number` is that in the original file, from 1."""

    number: int
    text: str
    explanation: str

    @property
    def description(self) -> str:
        return f"Line {self.number:,}, {self.text.strip()[:60]!r},"


def load_csv(batch: Batch, text: TextFile, scratch: Path, *, trust_quotes: bool) -> None:
    """Load a file of delimited text, or raise an error that names its first bad line.

    With `trust_quotes`, the lines between two quotes are one value, whatever they look like.
    """
    header = find_header(batch, text)
    names, delimiter = names_and_delimiter(batch, header)

    # DuckDB gets the file itself where possible, since copying it line by line is slow.
    path = text.path
    has_lines_to_cut = header.line_index > 0 or batch.options.comment
    if text.needs_copy or has_lines_to_cut or delimiter == WHITESPACE:
        path = scratch / "utf8"
        _write_clean_copy(batch, text, header.line_index, delimiter, path)
    file = _CsvFile(path, header.line_index, names, delimiter or " ", header.quote)
    batch.delimiter = file.delimiter

    style = _load_in_any_style(batch, file, is_aligned=delimiter == WHITESPACE)
    if not trust_quotes and file.quote and may_span_lines(batch, path, file.quote):
        source = _csv_source(file, style, header=False, ignore_errors=True)
        refuse_swallowed_rows(batch, source, names, file.delimiter)


def _load_in_any_style(batch: Batch, file: _CsvFile, is_aligned: bool) -> _Style:
    """Load the file, and return the style in which every line fitted."""
    # A quote inside a value is usually doubled, but Spark and R put a backslash before it.
    bad_lines = {}
    for escape in file.quote, "\\":
        style = _Style(escape, strict=True, parallel=True)
        bad_line = _load_good_lines(batch, file, style)
        if bad_line is None:
            return style
        bad_lines[escape] = bad_line

    # Neither fits the whole file. The one that gets further is taken to be the file's. Its bad line
    # may only show that a thread of DuckDB started inside a value of several lines.
    escape = max(bad_lines, key=lambda escape: bad_lines[escape].number)
    bad_on_one_thread = _load_good_lines(batch, file, _Style(escape, strict=True, parallel=False))
    n_strict_rows = batch.count_rows()
    bad_line = bad_on_one_thread or bad_lines[escape]

    if bad_on_one_thread is None or batch.options.lenient:
        # On one thread, a strict reading silently ends at a quote that is never closed. A lenient
        # one then has a row more. It cannot run in parallel if a value holds a line end.
        style = _Style(escape, strict=False, parallel=False)
        still_bad = _load_good_lines(batch, file, style)
        if still_bad is not None:
            bad_line = still_bad
        elif bad_on_one_thread is None and batch.count_rows() == n_strict_rows:
            return style
        elif batch.options.lenient:
            batch.notes.append(f"{bad_line.description} is the first that only --lenient accepts.")
            return style

    message = f"{bad_line.description} {bad_line.explanation}"
    if is_aligned:
        message += " If two spaces in it enclose a blank value, pass --delimiter ' '."
    raise ValueError(message)


def _write_clean_copy(
    batch: Batch, text: TextFile, header_index: int, delimiter: str, path: Path
) -> None:
    """Write the file from its header on to `path`, as UTF-8 and without comments or padding."""
    lines = itertools.islice(text.lines(), header_index, None)
    if batch.options.comment:
        without_comments = _without_comments(batch, lines, header_index + 1)
    else:
        without_comments = lines

    with path.open("w", encoding="utf-8", newline="") as copy:
        if delimiter == WHITESPACE:
            copy.writelines(" ".join(line.split()) + "\n" for line in without_comments)
        else:
            copy.writelines(without_comments)


def _without_comments(batch: Batch, lines: Iterator[str], header_number: int) -> Iterator[str]:
    """Yield the lines, which start with the header, without their comments.

    A line that is all comment becomes blank, so that later lines keep their numbers. A comment at
    the end of a line must follow a number, since a text value such as "#1 fan" can hold the mark.
    """
    mark = batch.options.comment
    comment_after_number = re.compile(rf'(?<=\d)[ \t]*{re.escape(mark)}[^"\n]*$')
    changed_lines = []
    for number, line in enumerate(lines, start=header_number):
        if mark not in line or number == header_number:
            yield line
            continue
        if is_comment(line, mark):
            kept = "\n"
        else:
            kept = comment_after_number.sub("", line)
        if kept != line:
            changed_lines.append(number)
        yield kept

    if changed_lines:
        batch.notes.append(
            f"--comment left out all or part of {len(changed_lines):,} of its lines, starting "
            f"with line {changed_lines[0]:,}."
        )


def _load_good_lines(batch: Batch, file: _CsvFile, style: _Style) -> _BadLine | None:
    """Load the lines that fit the header, and return the first that does not, or None."""
    # Lines that do not fit go to the table `reject_errors`.
    source = _csv_source(file, style, header=True, store_rejects=True)
    batch.database.run("DROP TABLE IF EXISTS reject_errors; DROP TABLE IF EXISTS reject_scans")
    columns = [(name, f"f{position}") for position, name in enumerate(file.names)]
    batch.select_columns(source, columns)
    return _first_rejected_line(batch, file)


def _csv_source(file: _CsvFile, style: _Style, **settings: bool) -> str:
    """Return SQL for the file's rows, with further `settings` of DuckDB's reader."""
    return reader_call(
        "read_csv",
        [file.path],
        # Columns are named by position, so that the file's own names never enter a query.
        columns={f"f{position}": "VARCHAR" for position in range(len(file.names))},
        auto_detect=False,
        compression="'uncompressed'",  # It has been decompressed, whatever its name says.
        delim=literal(file.delimiter),
        quote=literal(file.quote),
        escape=literal(style.escape if file.quote else ""),
        strict_mode=style.strict,
        null_padding=not style.strict,
        parallel=style.parallel,
        **settings,
    )


def _first_rejected_line(batch: Batch, file: _CsvFile) -> _BadLine | None:
    """Return the first line that DuckDB rejected, other than empty ones such as `,,,`."""
    empty_row_characters = literal(file.delimiter + file.quote + string.whitespace)
    # A line may have several errors. In descending order a stray quote comes first, and that is
    # then the cause of the others.
    rejected = batch.database.run(f"""
        SELECT line_byte_position, error_type::VARCHAR, csv_line
        FROM reject_errors
        WHERE trim(csv_line, {empty_row_characters}) != ''
        ORDER BY 1, 2 DESC
        LIMIT 1
    """)
    if not rejected:
        return None
    byte_position, error_type, text = rejected[0]

    # DuckDB's own line number leaves out the line ends between quotes.
    with file.path.open("rb") as content:
        n_lines_before = content.read(byte_position).count(b"\n")
    number = file.n_lines_cut + n_lines_before + 1
    explanation = _EXPLANATIONS.get(error_type, f"cannot be read ({error_type}).")
    return _BadLine(number, text, explanation)
