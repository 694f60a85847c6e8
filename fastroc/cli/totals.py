"""Recognizing a totals row, which under --pos-label would count as one more negative row."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np

from .._types import Array
from .classes import LabelColumn
from .combined import CombinedTable

_TOTALS_LABEL = re.compile(r"(?i)((grand |sub-?)?totals?|sum|mean|average|avg|overall):?")

# A spreadsheet saves a total as it shows it, which may be with two or three digits.
_ROUNDING = 0.01


def refuse_totals_rows(
    table: CombinedTable, labels: LabelColumn, codes: Any, scores: Any, classes: list[str]
) -> None:
    """Raise if a label that is not one of `classes` seems to mark a totals row.

    Such a label has at most one row in each file. It is a word such as Total, or it is in a file's
    last row, beside the sum or the mean of the scores above. `codes` and `scores` are masked arrays
    with an entry for each row of the table.
    """
    if len(labels.class_names) <= 2:
        return
    known = {labels.key(name) for name in classes}
    rare_codes = {
        code
        for code, spelling in enumerate(labels.spellings)
        if 0 < labels.row_counts.get(spelling, 0) <= len(table.sources)
        and labels.key(spelling) not in known
    }

    suspects = [code for code in rare_codes if _TOTALS_LABEL.fullmatch(labels.spellings[code])]
    for source in table.sources:
        rows = source.rows
        if len(rows) == 0 or codes[rows[-1]] is np.ma.masked:
            continue
        code = int(codes[rows[-1]])
        if code in rare_codes and _ends_with_a_total(scores[rows.start : rows.stop].compressed()):
            suspects.append(code)

    if suspects:
        label = labels.spellings[suspects[0]]
        row = int(np.flatnonzero(np.ma.filled(codes == suspects[0], False))[0])
        raise ValueError(
            f"Column {labels.name!r} holds {label!r} in {table.describe_row(row)}, which looks "
            f"like a totals row. Remove it, or pass --class {label!r} if that is a class."
        )


def _ends_with_a_total(scores: Array) -> bool:
    """Return whether the last score is the sum or the mean of at least three others."""
    if len(scores) < 4:
        return False
    total = scores[:-1].sum(dtype=np.float64)
    mean = total / (len(scores) - 1)
    return any(math.isclose(scores[-1], value, rel_tol=_ROUNDING) for value in (total, mean))
