"""From the files to the arrays that `evaluate` takes. A row is dropped only if it is wholly empty, or on request."""

import argparse
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import duckdb
import numpy as np

from .._types import Array
from . import numbers
from .classes import Classes, classify
from .header import fold
from .pool import MISSING, Pool, explain


class Predictions(NamedTuple):
    """The rows to evaluate. `scores`, `groups` and `slices` are by column name."""

    classes: Classes
    scores: dict[str, Array]
    weights: Array | None
    groups: dict[str, Array]
    slices: dict[str, Array]
    dropped: int
    notes: list[str]


def read(options: argparse.Namespace) -> Predictions:
    config: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    wanted = [options.label, *options.score, *filter(None, [options.weight]), *options.group, *options.by]
    notes: list[str] = []
    try:
        with duckdb.connect(config=config | {"temp_directory": ""}) as connection:
            connection.execute("SET enable_progress_bar = false")  # It would go to standard output.
            return _read(Pool(connection, wanted, options, notes), options)
    except (ValueError, duckdb.Error) as error:  # A wrong guess may be the cause.
        raise ValueError(" Note: ".join([explain(error), *notes[-2:]])) from error
    except RuntimeError as error:  # How DuckDB reports Ctrl-C.
        raise error.__cause__ or error.__context__ or error from None


def _read(pool: Pool, options: argparse.Namespace) -> Predictions:
    label, weight = pool.column(options.label), options.weight and pool.column(options.weight)
    scores, groups, slices = ([*map(pool.column, names)] for names in (options.score, options.group, options.by))
    spellings, labels = pool.categories(label, MISSING)
    keys = {column: pool.categories(column, ("",)) for column in groups + slices}
    numeric = numbers.read(pool, [*scores, *filter(None, [weight])], options.decimal)
    if weight:
        pool.refuse(weight, f"{weight}::DOUBLE < 0", "but a weight cannot be negative.")

    everything = [(label, labels), *numeric.items(), *((column, codes) for column, (_, codes) in keys.items())]
    gaps = [(column, values.mask) for column, values in everything if np.ma.is_masked(values)]
    if gaps and not options.drop_missing:
        row, column = min((int(mask.argmax()), column) for column, mask in gaps)
        raise ValueError(
            f"Column {pool.names[column]!r} has no value in {pool.place(row)}. Fill it in, remove the row if it is a "
            "note or a totals row, or pass --drop-missing."
        )
    kept = ~np.any([mask for _, mask in gaps], axis=0) if gaps else slice(None)
    if not len(labels := np.asarray(labels)[kept]):
        raise ValueError("There are no data rows" + " with all their values" * bool(gaps) + ".")
    for column, (values, _) in keys.items():
        pool.notes += (f"Column {pool.names[column]!r} {doubt}" for doubt in _doubts(values))
    return Predictions(
        classify(pool.names[label], spellings, labels, [pool.names[each] for each in scores], options, pool.notes),
        {pool.names[each]: np.asarray(numeric[each])[kept] for each in scores},
        np.asarray(numeric[weight])[kept] if weight else None,
        {pool.names[each]: np.asarray(keys[each][1])[kept] for each in groups},
        {pool.names[each]: _slice_names(keys[each][0])[np.asarray(keys[each][1])[kept]] for each in slices},
        pool.starts[-1] - len(labels),
        pool.notes,
    )


def _slice_names(spellings: list[str]) -> Array:
    """Numbers, so that 2 comes before 10, unless that would lose a digit as in 007 or 1.10."""
    plain, from_numpy = r"(0|[1-9][0-9]{0,8})(\.0|\.[0-9]{0,5}[1-9])?", r"[0-9]\.[0-9]{18}e[+-][0-9]{2}"
    if all(re.fullmatch(f"-?({plain}|{from_numpy})", text) for text in spellings):
        return np.array([json.loads(text) for text in spellings])
    return np.array(spellings, object)


def _doubts(keys: list[str]) -> Iterator[str]:
    """Keys are taken as they are written, since NA can be North America, and ids can differ by their case alone."""
    seen: dict[str, str] = {}
    for key in keys:
        if (plain := fold(key).rstrip(".").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")) in MISSING:
            yield f"holds {key!r}, which is taken for a value like any other. Blank it if it is missing."
        if seen.setdefault(plain, key) != key:
            yield f"holds {seen[plain]!r} and {key!r}, which are taken to be different."
            return
