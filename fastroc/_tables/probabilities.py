"""What the figures that read scores as probabilities share: their check, and a pass over rows."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .. import _scratch, _tuning
from .._inputs.probabilities import not_a_probability
from .._native import kernels
from .._native.dtypes import contiguous
from .._threads import blocks, run_tasks, threads_for
from .._types import Array
from .merging import highest_scores
from .table import Table, Tables


def stray_score(tables: Tables) -> float | None:
    """Return a score that lies outside 0 to 1, or None if there is none."""
    if len(tables.offsets) == 2 and len(tables.tp):
        # For one table, plain numbers are quicker than the arrays below.
        highest = tables.thresholds[0]
        lowest = tables.thresholds[-1]
        if lowest >= 0 and highest <= 1:
            return None

    with_strays = np.flatnonzero(~tables.have_probabilities())
    if not len(with_strays):
        return None
    scores = tables.table(with_strays[0]).thresholds
    if scores[0] > 1:
        return scores[0].item()
    return scores[-1].item()


def check_probabilities(tables: Tables) -> None:
    """Raise unless every score lies from 0 to 1."""
    stray = stray_score(tables)
    if stray is not None:
        raise not_a_probability(stray)


def row_terms(tables: Tables, term: Callable[[Array, Array, Array], Array]) -> Array:
    """Check the scores, and return `term(scores, positives, negatives)` for every row.

    `term` is given float64 arrays: some rows' scores, and the counts at exactly those scores.
    """

    def write(scores: Array, positives: Array, negatives: Array, terms: Array) -> None:
        terms[:] = term(scores, positives, negatives)

    return written_row_terms(tables, write)


def written_row_terms(tables: Tables, write: Callable[[Array, Array, Array, Array], None]) -> Array:
    """Do as `row_terms` does, with a function that writes the terms to a fourth array.

    It is called on blocks of rows, so that its temporary arrays stay in the cache.
    """
    check_probabilities(tables)
    n_rows = len(tables.tp)
    terms = _scratch.empty(n_rows)

    def fill(rows: slice) -> None:
        scores = contiguous(np.asarray(tables.thresholds[rows], np.float64))
        positives, negatives = own_counts(tables, rows)
        write(scores, positives, negatives, terms[rows])

    run_tasks(fill, blocks(0, n_rows, _tuning.TABLE_BLOCK_ROWS), threads_for(n_rows))
    return terms


def own_counts(tables: Tables, rows: slice) -> tuple[Array, Array]:
    """Return the positives and the negatives that each of some rows adds, as float64."""
    n_rows = rows.stop - rows.start
    both = _scratch.empty(2 * n_rows)
    positives = both[:n_rows]
    negatives = both[n_rows:]
    kernels.calibration.write_own_counts(
        tables.tp, tables.fp, tables.offsets, rows.start, positives, negatives
    )
    return positives, negatives


def cell_tops(table: Table, lower_edges: Array) -> Array:
    """Return the highest probability in each of a table's cells, given by their float64 edges."""
    return np.minimum(highest_scores(table, lower_edges), 1.0)
