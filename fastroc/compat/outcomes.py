"""Pick the true and false positives and negatives of the classes that `labels` asks for."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from .._inputs.arrays import as_column
from .._inputs.labels import describe, is_text, positions_in
from .._types import Array
from .confusion import IndicatorPairs, LabelPairs, Outcomes


def outcomes_of(
    pairs: LabelPairs | IndicatorPairs, labels: ArrayLike | None, *, samplewise: bool
) -> Outcomes:
    """Count the outcomes of each class in `labels`, in that order, or of all classes if it is None.

    For multilabel input, `labels` holds column numbers, and `samplewise` gives the outcomes of
    each row over those columns.
    """
    wanted = None
    if labels is not None:
        wanted = as_column(labels, "labels")

    if isinstance(pairs, LabelPairs):
        if samplewise:
            raise ValueError(
                "Results for each sample need multilabel input, but y_true has one label for "
                "each row."
            )
        classes, outcomes = pairs.outcomes()
        return select_classes(classes, outcomes, wanted)

    if wanted is None:
        return pairs.outcomes(by_row=samplewise)
    n_columns = pairs.true.shape[1]
    columns = positions_in(np.arange(n_columns), wanted)
    if (columns < 0).any():
        raise ValueError(f"For multilabel input, labels must be column numbers below {n_columns}.")
    return pairs.outcomes(columns, by_row=samplewise)


def select_classes(classes: Array, outcomes: Outcomes, wanted: Array | None) -> Outcomes:
    """Given the outcomes of `classes`, return those of the `wanted` classes, or of all if None."""
    if not outcomes.tp.any():
        # scikit-learn returns float counts when no prediction is right, and we match its dtype.
        outcomes = outcomes._replace(tp=outcomes.tp.astype(np.float64))
    if wanted is None:
        return outcomes
    if len(wanted) and is_text(wanted) != isinstance(classes[0], str):
        raise ValueError(
            f"labels is {describe(wanted)}, but the data holds {describe(classes)}: their types "
            "differ."
        )

    # A class that does not occur has position -1, and so picks the appended zero.
    positions = positions_in(classes, wanted)
    tp = np.append(outcomes.tp, 0)[positions]
    fp = np.append(outcomes.fp, 0)[positions]
    fn = np.append(outcomes.fn, 0)[positions]
    return Outcomes(tp, fp, fn, outcomes.total)
