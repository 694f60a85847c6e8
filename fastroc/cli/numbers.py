"""Columns of scores and weights, as arrays of numbers.

Most columns need only a cast. Text that people wrote may have decimal commas, marks between
thousands or percent signs. It is first rewritten inside the table, and then cast like the rest.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .combined import MISSING_WORDS, TEXT, CombinedTable, Source
from .database import as_double, literal
from .false_ties import undo_false_ties

# The last two are no-break spaces, which French spreadsheets put between thousands.
_SPACES = " \t\r\n\xa0\u202f"

# Weka and the UCI data sets write a question mark. As a label, that could be a class.
_MISSING_NUMBERS = (*MISSING_WORDS, "?")

_OTHER_MARK = {".": ",", ",": "."}


def read_numbers(
    table: CombinedTable, columns: list[str], decimal_mark: str | None, threshold: float | None
) -> dict[str, Any]:
    """Return each column as an array of finite numbers, masked where a value is missing.

    `decimal_mark` is that of --decimal, or None to work it out for each file. `threshold`
    is that of --threshold.
    """
    text_columns = [column for column in dict.fromkeys(columns) if table.types[column] == TEXT]
    numbers = {}
    for column in columns:
        if column in text_columns:
            numbers[column] = table.fetch(as_double(column))
        else:
            numbers[column] = table.fetch(column)

    # Where the cast failed, a value is either missing or is not written as a plain number.
    formatted_columns = []
    for column in text_columns:
        if np.ma.is_masked(numbers[column]):
            _clear_missing_words(table, column)
            if table.find(column, f"{as_double(column)} IS NULL"):
                _refuse_forgotten_percent_signs(table, column)
                formatted_columns.append(column)

    # A cast can also succeed and be wrong, if the point in 2.220 marks thousands.
    if formatted_columns or any(
        _point_may_mark_thousands(table, source, column, decimal_mark)
        for source in table.sources
        for column in text_columns
    ):
        for source in table.sources:
            to_rewrite = _columns_to_rewrite(table, source, text_columns, formatted_columns)
            _rewrite_as_plain_numbers(table, source, to_rewrite, decimal_mark)
        for column in text_columns:
            numbers[column] = table.fetch(as_double(column))

    for column in numbers:
        numbers[column] = _checked_finite(table, column, numbers[column])
        if column in text_columns:
            numbers[column] = undo_false_ties(table, column, numbers[column], threshold)
    return numbers


def _trimmed(column: str) -> str:
    """Return SQL for the column's text without surrounding spaces."""
    return f"trim({column}, {literal(_SPACES)})"


def _is_from(source: Source) -> str:
    """Return SQL for whether a row came from this source."""
    return f"rowid >= {source.rows.start} AND rowid < {source.rows.stop}"


def _fits_mark(column: str, decimal_mark: str) -> str:
    """Return SQL for whether a value is a well-formed number if this is the decimal mark."""
    thousands_mark = f"[{_OTHER_MARK[decimal_mark]}{_SPACES}]"
    decimals = rf"([{decimal_mark}]\d*)?"
    with_thousands = rf"[1-9]\d{{0,2}}({thousands_mark}\d{{3}})+{decimals}"
    without_thousands = rf"\d*{decimals}([eE][+-]?\d+)?"
    percent_sign = f"[{_SPACES}]?%?"
    pattern = f"[+-]?({with_thousands}|{without_thousands}){percent_sign}"
    return f"regexp_full_match({column}, '{pattern}')"


def is_missing_number(column: str) -> str:
    """Return SQL for whether the column's text is blank, or a word such as NA."""
    words = ", ".join(literal(word) for word in _MISSING_NUMBERS)
    return f"lower({_trimmed(column)}) IN ({words})"


def _clear_missing_words(table: CombinedTable, column: str) -> None:
    """Replace words such as NA with NULL."""
    is_missing_word = is_missing_number(column)
    # Unlike AND, `if` makes sure that only the few values that are not numbers are trimmed.
    table.update(column, "NULL", f"if({as_double(column)} IS NULL, {is_missing_word}, false)")


def _refuse_forgotten_percent_signs(table: CombinedTable, column: str) -> None:
    """Raise for an 80 among percentages, which would rank above them all. 0.8 is accepted."""
    if table.find(column, f"contains({column}, '%')"):
        value = as_double(f"replace({_trimmed(column)}, ',', '.')")
        table.refuse_if(column, f"abs({value}) > 1", "but others have a percent sign. Add it.")


def _point_may_mark_thousands(
    table: CombinedTable, source: Source, column: str, decimal_mark: str | None
) -> bool:
    """Return whether a CSV file's column has points, and nothing shows that they are decimal."""
    if source.file_format != "csv":
        return False
    has_point = f"{_is_from(source)} AND contains({column}, '.')"
    # A single value such as 0.5, whose point cannot mark thousands, settles it.
    is_surely_decimal = f"{has_point} AND NOT {_fits_mark(column, ',')}"
    if decimal_mark != "," and table.find(column, is_surely_decimal):
        return False
    return table.find(column, has_point) is not None


def _columns_to_rewrite(
    table: CombinedTable, source: Source, text_columns: list[str], formatted_columns: list[str]
) -> list[str]:
    """Return the columns in which this source may have numbers that are not plain."""
    if source.file_format == "csv":
        return text_columns
    # The other formats store numbers as numbers, so a point there is always a decimal point.
    # Only a column that holds formatted text needs rewriting.
    return [
        column
        for column in formatted_columns
        if table.find(column, f"{_is_from(source)} AND {as_double(column)} IS NULL")
    ]


def _rewrite_as_plain_numbers(
    table: CombinedTable, source: Source, columns: list[str], given_mark: str | None
) -> None:
    """Rewrite one source's values in these columns, so that a cast reads them correctly."""
    in_source = _is_from(source)

    evident_marks = {}
    for column in columns:
        _tidy_text(table, column, in_source)
        evident_mark = _evident_decimal_mark(table, column, in_source)
        if evident_mark is not None:
            evident_marks[column] = evident_mark

    # A column such as 1,250 and 900 fits both marks. It follows the other columns, if they agree.
    distinct_marks = set(evident_marks.values())
    shared_mark = None
    if len(distinct_marks) == 1:
        shared_mark = distinct_marks.pop()

    for column in columns:
        mark = given_mark or evident_marks.get(column) or shared_mark
        if mark is None:
            _refuse_ambiguous_marks(table, column, source)
            mark = "."
        _refuse_other_mark(table, column, in_source, mark, was_given=given_mark is not None)

        thousands_marks = literal(f"[{_OTHER_MARK[mark]}{_SPACES}]")
        without_thousands = f"regexp_replace({column}, {thousands_marks}, '', 'g')"
        with_point = f"replace({without_thousands}, ',', '.')"
        # An exponent is exact, whereas dividing by 100 would round a second time.
        without_percent = f"replace({with_point}, '%', 'e-2')"
        table.update(column, without_percent, f"{in_source} AND {_fits_mark(column, mark)}")


def _tidy_text(table: CombinedTable, column: str, in_source: str) -> None:
    """Trim spaces, replace the typographic minus sign, and write true and false as 1 and 0."""
    tidied = f"""
        CASE lower({column})
            WHEN 'true' THEN '1'
            WHEN 'false' THEN '0'
            ELSE replace({_trimmed(column)}, '\N{MINUS SIGN}', '-')
        END
    """
    table.update(column, tidied, f"{in_source} AND {column} != {tidied}")


def _evident_decimal_mark(table: CombinedTable, column: str, in_source: str) -> str | None:
    """Return the decimal mark that more of the values fit, or None if as many fit each."""
    n_fit_point, n_fit_comma = table.database.run(f"""
        SELECT
            count(*) FILTER ({_fits_mark(column, ".")}),
            count(*) FILTER ({_fits_mark(column, ",")})
        FROM rows
        WHERE {in_source}
    """)[0]
    if n_fit_point > n_fit_comma:
        return "."
    if n_fit_comma > n_fit_point:
        return ","
    return None


def _refuse_ambiguous_marks(table: CombinedTable, column: str, source: Source) -> None:
    """Where nothing tells the decimal mark, refuse 2,220, and refuse 2.220 beside 900."""
    in_source = _is_from(source)
    fits_both = f"{in_source} AND {_fits_mark(column, '.')} AND {_fits_mark(column, ',')}"
    table.refuse_if(
        column,
        f"{fits_both} AND contains({column}, ',')",
        "where the comma may mark thousands (pass --decimal .) or decimals (pass --decimal ,).",
    )

    # If every number has a point and three digits, it was printed with three decimals.
    is_whole = rf"regexp_full_match({column}, '[+-]?[1-9]\d{{0,2}}%?')"
    whole = table.find(column, f"{in_source} AND {is_whole}")
    if whole is None:
        return
    is_doubtful = f"{fits_both} AND contains({column}, '.')"
    if source.delimiter == ",":
        # Commas between fields go with decimal points. But whatever pads a number with a zero, as
        # in 2.220, would also have written 900.000.
        is_doubtful += f" AND suffix({column}, '0')"
    table.refuse_if(
        column,
        is_doubtful,
        f"beside {whole.text!r}, so the point may mark thousands (pass --decimal ,) or decimals "
        "(pass --decimal .).",
    )


def _refuse_other_mark(
    table: CombinedTable, column: str, in_source: str, mark: str, was_given: bool
) -> None:
    """Raise if a value is a number only with the opposite decimal mark."""
    other_mark = _OTHER_MARK[mark]
    if was_given:
        advice = f"If it is not, pass --decimal {other_mark}"
    else:
        advice = "Correct that row."
    fits_only_other = f"{_fits_mark(column, other_mark)} AND NOT {_fits_mark(column, mark)}"
    table.refuse_if(
        column, f"{in_source} AND {fits_only_other}", f"but the decimal mark is {mark!r}. {advice}"
    )


def _checked_finite(table: CombinedTable, column: str, values: Any) -> Any:
    """Return the values with NaN masked as missing. Raise for infinity, and for other text."""
    if not np.ma.is_masked(values) and np.isfinite(values).all():
        return values
    # The cast gives NULL for text that is not a number.
    is_infinite_or_text = f"coalesce(isinf({as_double(column)}), true)"
    table.refuse_if(column, is_infinite_or_text, "which is not a finite number.")
    return np.ma.masked_invalid(values)
