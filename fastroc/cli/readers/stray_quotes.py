"""Finding rows that a stray quotation mark has turned into the text of one value.

A value that starts with a quote runs on to the next quote, however many lines later. That is how
CSV stores text of several lines, so no parser objects. But the lines of real text are not rows.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..database import literal
from ..names import position_of
from .batch import Batch
from .header import SCORE

_BLOCK_BYTES = 1 << 18


def may_span_lines(batch: Batch, path: Path, quote: str) -> bool:
    """Return whether the file has a quote, and more lines than the loaded rows and their header."""
    has_quote = False
    n_lines = 1
    last_block = b""
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            has_quote = has_quote or quote.encode() in block
            n_lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            last_block = block
    if last_block.endswith(b"\n"):
        n_lines -= 1
    return has_quote and n_lines > 1 + batch.count_rows()


def refuse_swallowed_rows(batch: Batch, source: str, names: list[str], delimiter: str) -> None:
    """Raise if two lines of one row would each be a row if quotes were ordinary characters.

    Such a line has as many fields as the header, a known label, and a number for a score. `source`
    is SQL for the file's rows, with the header as the first.
    """
    conditions = [f"len(fields) = {len(names)}"]
    label_position = position_of(batch.options.label, names)
    if label_position is not None:
        label = f"trim(fields[{label_position + 1}])"
        conditions.append(f"{label} IN (SELECT trim(c0) FROM part)")
    score_position = position_of(batch.options.score[0], names)
    if score_position is not None:
        score = f"fields[{score_position + 1}]"
        conditions.append(f"regexp_full_match({score}, {literal(SCORE.pattern)})")

    # Each row is put together again, without the delimiters that are inside values of one line.
    separator = literal(delimiter)
    masked = f"if(contains(value, chr(10)), value, replace(coalesce(value, ''), {separator}, ''))"
    found = batch.database.run(f"""
        WITH
            records AS (
                SELECT row_number() OVER () - 1 AS record, list_value(*COLUMNS(*)) AS cells
                FROM {source}
            ),
            texts AS (
                SELECT record, array_to_string([{masked} FOR value IN cells], {separator}) AS text
                FROM records
                WHERE contains(array_to_string(cells, ''), chr(10))
            ),
            lines AS (
                SELECT record, len(split) AS n_lines, unnest(split) AS line
                FROM (SELECT record, regexp_split_to_array(text, '\r?\n') AS split FROM texts)
            )
        SELECT record, max(n_lines)
        FROM (SELECT *, string_split(line, {separator}) AS fields FROM lines)
        WHERE {" AND ".join(conditions)}
        GROUP BY record
        HAVING count(*) >= 2 OR record = 0
        ORDER BY record
        LIMIT 1
    """)
    if found:
        record, n_lines = found[0]
        place = f"data row {record:,}" if record else "the header"
        raise ValueError(
            f"A quotation mark in {place} starts a value that runs over {n_lines:,} lines that "
            "look like rows. Correct it, or pass --quote '' if no value is quoted. If those lines "
            """are the text of one value, pass --quote '"'."""
        )
