"""Numbers as people write them: with decimal commas, marks between thousands, percent signs, or very many digits."""

import itertools
import math
from decimal import Decimal
from typing import Any

import numpy as np

from .._types import Array
from .pool import MISSING, Pool
from .tables import literal

_SPACES = " \t\r\n\xa0\u202f"


def read(pool: Pool, columns: list[str], mark: str | None) -> dict[str, Any]:
    """Each column in numbers that keep the order of those in the file, masked where it has none."""
    texts = [column for column in dict.fromkeys(columns) if pool.types[column] == "VARCHAR"]
    numbers = {column: pool.fetch(_cast(column) if column in texts else column) for column in columns}
    unread = [column for column in texts if np.ma.is_masked(numbers[column]) and _has_unread_text(pool, column)]
    for column in unread:
        if pool.first(column, f"contains({column}, '%')"):
            bare = _cast(f"replace(trim({column}, {literal(_SPACES)}), ',', '.')")
            pool.refuse(column, f"abs({bare}) > 1", "but others have a percent sign. Add it.")
    if unread or any(_points_are_unsure(pool, column, mark) for column in texts):
        for kind, (start, stop) in zip(pool.formats, itertools.pairwise(pool.starts), strict=True):
            in_file = f"rowid >= {start} AND rowid < {stop}"
            # The other formats store numbers as such, and no point in those marks thousands.
            written = [each for each in unread if pool.first(each, f"{in_file} AND {_cast(each)} IS NULL")]
            _respell(pool, texts if kind == "csv" else written, mark, in_file)
        numbers |= {column: pool.fetch(_cast(column)) for column in texts}
    for column, values in numbers.items():
        if np.ma.is_masked(values) or not np.isfinite(values).all():
            pool.refuse(column, f"coalesce(isinf({_cast(column)}), true)", "which is not a finite number.")
            numbers[column] = values = np.ma.masked_invalid(values)
        if column in texts and _ties_falsely(pool, column, np.ma.compressed(values)):
            exact = _kept_apart(pool.fetch(f"if(isfinite({_cast(column)}), {column}, '0')").tolist())
            if exact.dtype.kind == "f" and (exact != values).any():
                rounded = "has more digits than a float. Its order is kept, and its thresholds are rounded."
                pool.notes.append(f"Column {pool.names[column]!r} {rounded}")
            numbers[column] = np.ma.array(exact, mask=np.ma.getmask(values))
    return numbers


def _cast(text: str) -> str:
    return f"TRY_CAST({text} AS DOUBLE)"


def _fits(column: str, mark: str) -> str:
    """Whether this can be the value's decimal mark, with any other mark between its thousands."""
    thousands = rf"[1-9]\d{{0,2}}([{'.,'.replace(mark, '')}{_SPACES}]\d{{3}})+"
    number = rf"{thousands}([{mark}]\d*)?|\d*([{mark}]\d*)?([eE][+-]?\d+)?"
    return f"regexp_full_match({column}, '[+-]?({number})[{_SPACES}]?%?')"


def _has_unread_text(pool: Pool, column: str) -> bool:
    """Blank the cells that stand for nothing, and return whether others are no plain numbers either."""
    failed, word = f"{_cast(column)} IS NULL", f"lower(trim({column}, {literal(_SPACES)}))"
    pool.sql(f"UPDATE rows SET {column} = NULL WHERE if({failed}, {word} IN {MISSING}, false)")
    return bool(pool.first(column, failed))


def _points_are_unsure(pool: Pool, column: str, mark: str | None) -> bool:
    point = f"contains({column}, '.')"
    is_sure = mark != "," and pool.first(column, f"{point} AND NOT {_fits(column, ',')}")
    return not is_sure and bool(pool.first(column, point))


def _respell(pool: Pool, columns: list[str], given: str | None, in_file: str) -> None:
    """Rewrite one file's numbers with a decimal point, and with no percent signs or marks between thousands."""
    marks = {}
    for column in columns:
        text = f"replace(trim({column}, {literal(_SPACES)}), '\N{MINUS SIGN}', '-')"
        text = f"CASE lower({column}) WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE {text} END"
        pool.sql(f"UPDATE rows SET {column} = {text} WHERE {in_file} AND {column} != {text}")
        for_points = f"count(*) FILTER ({_fits(column, '.')}) - count(*) FILTER ({_fits(column, ',')})"
        if lead := pool.sql(f"SELECT {for_points} FROM rows WHERE {in_file}")[0][0]:
            marks[column] = "." if lead > 0 else ","
    # A column such as 1,250 and 900 fits either mark, and then the file's other columns may tell.
    common = next(iter(marks.values())) if len(set(marks.values())) == 1 else None
    for column in columns:
        if not (mark := given or marks.get(column, common)):
            mark, either = ".", f"{in_file} AND {_fits(column, '.')} AND {_fits(column, ',')}"
            why = "where the comma may mark thousands (pass --decimal .) or decimals (pass --decimal ,)."
            pool.refuse(column, f"{either} AND contains({column}, ',')", why)
            if found := pool.first(column, f"{either} AND contains({column}, '.')"):
                doubt = f"holds {found[1]}. If that point marks thousands, pass --decimal ,"
                pool.notes.append(f"Column {pool.names[column]!r} {doubt}")
        other = ".,".replace(mark, "")
        why = f"but the decimal mark is {mark!r}. " + (f"If not, pass --decimal {other}" if given else "Mend that row.")
        pool.refuse(column, f"{in_file} AND {_fits(column, other)} AND NOT {_fits(column, mark)}", why)
        digits = f"replace(regexp_replace({column}, {literal(f'[{other}{_SPACES}]')}, '', 'g'), ',', '.')"
        plain = f"replace({digits}, '%', 'e-2')"
        pool.sql(f"UPDATE rows SET {column} = {plain} WHERE {in_file} AND {_fits(column, mark)}")


def _ties_falsely(pool: Pool, column: str, values: Array) -> bool:
    """Whether floats tie numbers that are written differently. That takes 16 digits, or an exponent such as -400."""
    if not pool.first(column, is_long := f"(strlen({column}) > 15 OR {column} LIKE '%-___')"):
        return False
    if max(-values.min(initial=0), values.max(initial=0)) >= 2**53:
        return True
    spelling = f"if(isfinite({_cast(column)}), hash({_cast(column)}, if({is_long}, {column}, '')), NULL)"
    return (ties := _ties(values)) > 0 and _ties(np.ma.compressed(pool.fetch(spelling))) < ties


def _ties(values: Array) -> int:
    ordered = np.sort(values)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def _kept_apart(spellings: list[str]) -> Array:
    """The numbers as integers if they all are. Otherwise as floats, of which those that would tie are moved apart."""
    exact = {text: Decimal(text) for text in set(spellings)}
    order = sorted(set(exact.values()), reverse=True)
    for dtype in (np.int64, np.uint64):
        if np.iinfo(dtype).min <= order[-1] and order[0] <= np.iinfo(dtype).max and all(n == int(n) for n in order):
            return np.array([int(exact[text]) for text in spellings], dtype)
    floats, above = {}, math.inf
    for number in order:
        floats[number] = above = min(float(number), math.nextafter(above, -math.inf))
    return np.array([floats[exact[text]] for text in spellings])
