"""Finding the header and the delimiter of a CSV file.

The user has named the columns, so the header is the first line that holds those names, and the
delimiter is the one that splits the line into them. Only the start of the file is examined here.
"""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..names import position_of
from .batch import Batch
from .text_files import MAX_LINE_LENGTH, TextFile

MAX_TITLE_LINES = 1_000

# As a delimiter, this stands for any run of spaces or tabs.
WHITESPACE = ""

# What a column of scores may hold: a number in any form, a vector, or true or false.
SCORE = re.compile(r"(?i)[-+\s\[.,]*\d[-+\d\s\].,e%]*|\s*(true|false)\s*")

_DELIMITERS = [",", ";", "\t", "|", WHITESPACE]
_SAMPLE_LINES = 50
_NUMBER = re.compile(r"[\d.,+-]+([eE][+-]?\d+)?%?")
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")

# Control characters that do not occur in text. The csv module needs a delimiter of exactly one
# character, and some quotation mark.
_SUBSTITUTE_DELIMITER = "\x1f"
_UNUSED_QUOTE = "\x1e"


class Header(NamedTuple):
    """One way of reading a line as the header.

    Attributes
    ----------
    line_index
        How many lines of the file come before it.
    lines_above, sample
        The lines before it, and a few lines from it on. Comments are blank in both.
    n_missing
        How many wanted columns it lacks.
    looks_like_title
        Whether it seems to be a title that only mentions the columns.
    """

    line_index: int
    lines_above: list[str]
    sample: list[str]
    delimiter: str
    quote: str
    n_fields: int
    n_missing: int
    looks_like_title: bool


def find_header(batch: Batch, text: TextFile) -> Header:
    """Return the first line that holds every wanted column, or else the one that comes closest."""
    rejected = []
    for candidate in _candidates(batch, text):
        if candidate.n_missing == 0 and not candidate.looks_like_title:
            return candidate
        rejected.append(candidate)

    if rejected:
        return min(rejected, key=_distance_from_a_header)
    # The file has only blank lines.
    return Header(
        line_index=0,
        lines_above=[],
        sample=[],
        delimiter=",",
        quote="",
        n_fields=0,
        n_missing=batch.count_missing([]),
        looks_like_title=False,
    )


def _distance_from_a_header(candidate: Header) -> tuple[int, bool, bool, int]:
    """Return a sort key that puts the most likely header first."""
    is_one_field = candidate.n_fields < 2
    return candidate.n_missing, candidate.looks_like_title, is_one_field, candidate.line_index


def _candidates(batch: Batch, text: TextFile) -> Iterator[Header]:
    """Yield each line at the start of the file as a header, with each possible delimiter."""
    options = batch.options
    n_skipped = options.skip or 0
    quote = options.quote
    if quote is None:
        quote = '"'
    delimiters = _DELIMITERS
    if options.delimiter:
        delimiters = [options.delimiter]

    lines = _first_lines(text, n_skipped)
    uncommented = ["\n" if is_comment(line, options.comment) else line for line in lines]

    for (index, line), delimiter in itertools.product(enumerate(lines), delimiters):
        for header_line in _header_spellings(line, delimiter, options.comment):
            sample = [header_line, *uncommented[index + 1 : index + _SAMPLE_LINES]]
            rows = _split_rows(sample, delimiter, quote)
            names = next(rows, [])
            next_row = next(rows, [])
            may_be_prose = delimiter == WHITESPACE or line.startswith("#")
            yield Header(
                line_index=n_skipped + index,
                lines_above=uncommented[:index],
                sample=sample,
                delimiter=delimiter,
                quote=quote,
                n_fields=len(names),
                n_missing=batch.count_missing(_name_blank_columns(names)),
                looks_like_title=_looks_like_title(batch, names, next_row, may_be_prose),
            )


def _first_lines(text: TextFile, n_skipped: int) -> list[str]:
    """Return the lines among which the header is looked for."""
    lines = []
    total_length = 0
    for line in itertools.islice(text.lines(), n_skipped, n_skipped + MAX_TITLE_LINES):
        lines.append(line)
        total_length += len(line)
        if total_length > MAX_LINE_LENGTH:
            break
    return lines


def is_comment(line: str, comment_mark: str | None) -> bool:
    """Return whether the line starts with the mark of --comment, perhaps after spaces."""
    if not comment_mark:
        return False
    return line.lstrip(" ").startswith(comment_mark)


def _header_spellings(line: str, delimiter: str, comment_mark: str | None) -> Iterator[str]:
    """Yield the forms in which a line could be the header. A blank line has none."""
    # numpy.savetxt writes the header after "# ", just as the caller typed it. The names may thus
    # be separated by commas or spaces, whatever the delimiter of the rows is.
    without_hash = line.lstrip("# ")
    if line.startswith("#") and without_hash.strip():
        yield without_hash
        names = re.split("[, ]+", without_hash.strip())
        yield (delimiter or " ").join(names)

    is_blank = not line.strip(f'{delimiter}" \t\n')
    if not is_blank and not is_comment(line, comment_mark):
        yield line


def _looks_like_title(
    batch: Batch, names: list[str], next_row: list[str], may_be_prose: bool
) -> bool:
    """Return whether a line is a title such as "y against p", judging by the row below it."""
    if not next_row:
        return False
    # A data row has as many fields as the header, or one more if R wrote row names.
    n_extra_fields = len(next_row) - len(names)
    if may_be_prose and n_extra_fields not in (0, 1):
        return True
    # If the next row holds the wanted names too, that one is the header.
    return batch.count_missing(next_row) == 0


def _split_rows(lines: list[str], delimiter: str, quote: str) -> Iterator[list[str]]:
    """Yield the fields of each row that is not blank.

    This gives the names in the header and the shape of the rows. DuckDB reads the values.
    """
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(
        (_with_substitute_delimiter(line, delimiter) for line in lines),
        delimiter=_SUBSTITUTE_DELIMITER,
        quotechar=quote or _UNUSED_QUOTE,
        skipinitialspace=True,
    )
    for row in reader:
        if "".join(row).strip():
            # A delimiter between quotes is part of the value, so it is put back.
            yield [field.replace(_SUBSTITUTE_DELIMITER, delimiter or " ") for field in row]


def _with_substitute_delimiter(line: str, delimiter: str) -> str:
    """Return the line in a form that the csv module can split."""
    # A quote that is escaped by a backslash has no effect on where the fields end.
    line = line.replace('\\"', "")
    if delimiter == WHITESPACE:
        return _SUBSTITUTE_DELIMITER.join(line.split())
    return line.replace(delimiter, _SUBSTITUTE_DELIMITER)


def _name_blank_columns(names: list[str]) -> list[str]:
    """Call a column without a name `column0` or the like, by its position, as DuckDB does."""
    n_digits = len(str(len(names) - 1))
    return [name or f"column{position:0{n_digits}}" for position, name in enumerate(names)]


def names_and_delimiter(batch: Batch, header: Header) -> tuple[list[str], str]:
    """Return a name for each field of the data rows, and the delimiter to read them with."""
    delimiter = header.delimiter
    rows = _split_rows(header.sample, delimiter, header.quote)
    names = next(rows, [])
    data_rows = list(rows)

    if header.n_missing == len(batch.wanted) and _looks_like_data(names, data_rows):
        raise ValueError(
            f"It has no header: line {header.line_index + 1} holds numbers. "
            "Add a line that names the columns."
        )
    _check_rows_above(batch, header, names, data_rows)

    if delimiter == WHITESPACE and names and _is_separated_by_single_spaces(header):
        delimiter = " "
        names, *data_rows = _split_rows(header.sample, delimiter, header.quote)

    names = _name_blank_columns(names)
    if _has_row_names(batch, header, names, data_rows):
        names.insert(0, "")
        batch.notes.append(
            "Each row has one field more than the header. The first was taken for R's row names."
        )
    return names, delimiter


def _looks_like_data(names: list[str], data_rows: list[list[str]]) -> bool:
    """Return whether the supposed header has numbers, in the same places as the next row."""
    is_number = [bool(_NUMBER.fullmatch(name)) for name in names]
    if not any(is_number):
        return False
    if not data_rows:
        return True
    return is_number == [bool(_NUMBER.fullmatch(field)) for field in data_rows[0]]


def _wanted_fields(name: str, names: list[str], rows: list[list[str]]) -> list[str]:
    """Return a wanted column's field in each row that has one, if the column is among `names`."""
    position = position_of(name, names)
    if position is None:
        return []
    return [row[position].strip() for row in rows if position < len(row)]


def _check_rows_above(
    batch: Batch, header: Header, names: list[str], data_rows: list[list[str]]
) -> None:
    """Raise if data is above the header, as in a sorted file. Add a note for other full rows."""
    rows_above = _split_rows(header.lines_above, header.delimiter, header.quote)
    full_rows = [row for row in rows_above if len(row) == len(names)]

    # A setting such as `seed,42` has a number too, but no other row has its label.
    label, score = batch.options.label, batch.options.score[0]
    all_labels = _wanted_fields(label, names, full_rows + data_rows)
    pairs = zip(all_labels, _wanted_fields(score, names, full_rows), strict=False)
    line_number = header.line_index + 1
    if any(SCORE.fullmatch(value) and all_labels.count(key) > 1 for key, value in pairs):
        raise ValueError(
            f"Its header is line {line_number}, but there are rows of data above it. Move the "
            f"header to the top, or pass --skip {header.line_index} to leave them out."
        )
    if any(all(row) for row in full_rows):
        batch.notes.append(f"The header is line {line_number}, and the rows above it are left out.")


def _is_written_by_r(header: Header) -> bool:
    """Return whether the first data row has a quoted row number and then an unquoted number."""
    if len(header.sample) < 2:
        return False
    delimiter = re.escape(header.delimiter or " ")
    return re.match(rf'"\d+".*{delimiter}[-\d]', header.sample[1]) is not None


def _is_separated_by_single_spaces(header: Header) -> bool:
    """Return whether two spaces in a row enclose a blank field, as R and pandas write one.

    Otherwise they are padding that aligns the columns.
    """
    if "  " in header.sample[0] or any("\t" in line for line in header.sample):
        return False
    if _is_written_by_r(header):
        return True
    names, *data_rows = _split_rows(header.sample, " ", header.quote)
    all_rows_fit = all(len(row) == len(names) for row in data_rows)
    has_blank_field = any("" in row for row in data_rows)
    return all_rows_fit and has_blank_field


def _has_row_names(
    batch: Batch, header: Header, names: list[str], data_rows: list[list[str]]
) -> bool:
    """Return whether each row starts with a name that has no column in the header, as in R.

    A trailing delimiter or an unquoted decimal comma also gives each row an extra field.
    """
    if {len(row) for row in data_rows} != {len(names) + 1}:
        return False
    first_fields = {row[0] for row in data_rows}
    if len(first_fields) < len(data_rows):
        # Row names are unique.
        return False

    if _is_written_by_r(header):
        return True
    if not any(row[-1].strip() for row in data_rows):
        return _has_row_names_and_a_blank_column(batch, names, data_rows)
    has_decimal_point = any("." in "".join(row) for row in data_rows)
    return has_decimal_point or header.delimiter != ","


def _has_row_names_and_a_blank_column(
    batch: Batch, names: list[str], data_rows: list[list[str]]
) -> bool:
    """Tell row names from a trailing delimiter, by which puts labels and scores in their columns.

    Raise if both do.
    """
    if not _could_be_predictions(batch, names, [row[1:] for row in data_rows]):
        return False
    if not _could_be_predictions(batch, names, data_rows):
        return True
    if batch.options.lenient:
        return False
    raise ValueError(
        "Each row has one field more than the header, and the last is blank. If the first holds "
        "row names, give it a name in the header. If the rows end with a separator, pass --lenient."
    )


def _could_be_predictions(batch: Batch, names: list[str], rows: list[list[str]]) -> bool:
    """Return whether no wanted column is blank, and the scores and labels look like such."""
    for name in batch.wanted:
        fields = _wanted_fields(name, names, rows)
        if fields and not any(fields):
            return False
    scores = _wanted_fields(batch.options.score[0], names, rows)
    if scores and not any(SCORE.fullmatch(score) for score in scores):
        return False
    labels = _wanted_fields(batch.options.label, names, rows)
    if any(_FRACTION.fullmatch(label) for label in labels):
        return False
    return len(labels) <= 2 or len(set(labels)) < len(labels)
