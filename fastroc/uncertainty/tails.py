"""Whether the user's function reads the far end of the ROC curve, where the bootstrap fails.

No resample has a negative above the sample's highest, or a positive below its lowest. The
population has both. So an interval is too narrow if a few more such rows would decide the value,
as they do for the recall at a false positive rate of 0.001 among 1,000 negatives.

A function does not say what it reads, so it is tried on counts with some rows moved there.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from .. import _tuning
from .._tables.table import Table
from .._types import Count
from .sample import Sample

# The second trial moves this many times the rows of the first.
_MANY_TIMES = 10
# The first trial has decided the value if the second changes it by under this share as much.
_SMALL_SHARE = 0.25


def is_decided_by_extreme_rows(
    function: Callable[[Sequence[Table]], float],
    tables: Sequence[Table],
    samples: Sequence[Sample],
    estimate: float,
    standard_error: float,
) -> bool:
    """Return whether a few more extreme rows change a value much, and many more hardly further.

    Values that read the whole curve, such as average precision, go on changing. `tables` and
    `samples` have an item for each class, and `estimate` is what `function` gives for `tables`.
    """

    def value_with(move_rows: Callable[[Table, Sample, int], Table], n_rows: int) -> float:
        pairs = zip(tables, samples, strict=True)
        return function([move_rows(table, sample, n_rows) for table, sample in pairs])

    for move_rows in _with_negatives_on_top, _with_positives_at_bottom:
        with_few = value_with(move_rows, _tuning.UNSEEN_ROWS)
        first_change = abs(with_few - estimate)
        if first_change > standard_error:
            with_many = value_with(move_rows, _MANY_TIMES * _tuning.UNSEEN_ROWS)
            if abs(with_many - with_few) < _SMALL_SHARE * first_change:
                return True
    return False


def _with_negatives_on_top(table: Table, sample: Sample, n_rows: int) -> Table:
    """Give the highest score to as many of the lowest negatives as weigh `n_rows` rows."""
    _, negative_rows = sample.class_rows
    moved = _weight_of(n_rows, table.negatives, negative_rows)
    fp = np.minimum(table.fp + moved, table.negatives)
    return _without_empty_rows(table._replace(fp=fp))


def _with_positives_at_bottom(table: Table, sample: Sample, n_rows: int) -> Table:
    """Give the lowest score to as many of the highest positives as weigh `n_rows` rows."""
    positive_rows, _ = sample.class_rows
    moved = _weight_of(n_rows, table.positives, positive_rows)
    tp = np.maximum(table.tp - moved, 0)
    tp[-1] = table.positives
    return _without_empty_rows(table._replace(tp=tp))


def _weight_of(n_rows: int, class_weight: Count, class_rows: int) -> Count:
    """Return the weight of some typical rows of a class. Unweighted counts stay whole numbers."""
    if isinstance(class_weight, int):
        return n_rows
    return n_rows * class_weight / max(class_rows, 1)


def _without_empty_rows(table: Table) -> Table:
    is_kept = np.diff(table.tp + table.fp, prepend=0) > 0
    return Table(table.thresholds[is_kept], table.tp[is_kept], table.fp[is_kept])
