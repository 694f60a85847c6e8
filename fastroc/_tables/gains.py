"""The cumulative gains table: what flagging the top tenth, two tenths and so on would find."""

from __future__ import annotations

import numpy as np

from .._inputs.questions import as_n_bins
from .._types import Array
from ..rates import ConfusionMatrices
from . import summaries
from .table import Table


def gains_table(table: Table, n_bins: int) -> dict[str, Array]:
    """Return the columns of `ThresholdCounts.gains`, for bins of equal weight."""
    n_bins = as_n_bins(n_bins)
    n_thresholds = len(table.tp)
    if not n_thresholds:
        raise ValueError("These counts are empty, so there are no rows to divide into bins.")
    positives, negatives = table.totals
    total = float(positives + negatives)

    # Count down to the end of each bin.
    bin_numbers = np.arange(1, n_bins + 1)
    flagged = bin_numbers * total / n_bins
    tp, fp, rows_above = summaries.top(table.as_tables(), flagged)

    # The last bin takes every row, even one whose weight is too small to change the total.
    tp[-1] = positives
    fp[-1] = negatives
    rows_above[-1] = n_thresholds

    cumulative = ConfusionMatrices(tp, fp, positives, negatives)
    in_bin = ConfusionMatrices(np.diff(tp, prepend=0), np.diff(fp, prepend=0), positives, negatives)
    return {
        "fraction": bin_numbers / n_bins,
        "threshold": table.thresholds[np.minimum(rows_above, n_thresholds - 1)],
        "flagged": flagged,
        "tp": tp,
        "gain": cumulative.recall,
        "precision": cumulative.precision,
        "lift": cumulative.lift,
        "bin_rows": np.full(n_bins, total / n_bins),
        "bin_positives": in_bin.tp,
        "bin_negatives": in_bin.fp,
        "bin_rate": in_bin.precision,
        "bin_lift": in_bin.lift,
    }
