"""ROC AUC within groups, such as the impressions of each user."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._engines.rows import Rows
from ._inputs.labels import as_groups
from ._inputs.values import as_weights, check_choice
from ._problems.binary import as_rows
from ._problems.segments import of_groups
from ._tables.areas import roc_area
from ._types import Array
from ._warnings import warn


@dataclass(frozen=True, eq=False)
class GroupedAuc:
    """The result of `grouped_roc_auc`."""

    mean: float
    groups: Array = field(repr=False)
    values: Array = field(repr=False)
    n_skipped: int


def grouped_roc_auc(
    y_true: ArrayLike,
    y_score: ArrayLike,
    groups: ArrayLike,
    weighting: str = "size",
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
) -> GroupedAuc:
    """Compute ROC AUC within each group, and its mean over the groups that hold both classes.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label
        As in `threshold_counts`.
    groups : array-like of shape (n,)
        Each row's group, as a number, a string or a date. Rows may come in any order.
    weighting : {"size", "uniform", "positives"}
        What a group counts for in the mean: its rows, 1, or its positive rows. Rows count by their weight.

    Returns
    -------
    mean : float
        nan, with a warning, if no group holds both classes.
    groups, values : ndarray
        Every group, sorted, and its AUC: nan if it holds one class.
    n_skipped : int
        The number of such groups.

    Examples
    --------
    >>> import fastroc
    >>> result = fastroc.grouped_roc_auc([1, 0, 1, 0, 1], [0.9, 0.1, 0.2, 0.3, 0.5], ["a", "a", "b", "b", "c"])
    >>> result.mean, result.values, result.n_skipped
    (0.5, array([ 1.,  0., nan]), 1)
    """
    check_choice(weighting, ("size", "uniform", "positives"), "weighting")
    positive, (scores,) = as_rows(y_true, pos_label, y_score=y_score)
    weights = as_weights(sample_weight, positive)
    names, codes = as_groups(groups, positive, "groups")
    segments = of_groups(codes, Rows(positive, scores, weights))
    values = segments.areas(roc_area(1.0, whole=weights is None))
    defined = ~np.isnan(values)
    if not defined.any():
        warn("Grouped ROC AUC is undefined, and so nan: no group holds both classes.")
        return GroupedAuc(math.nan, names, values, len(names))
    sizes = None if weighting == "uniform" else segments.sizes(only_positives=weighting == "positives")[defined]
    return GroupedAuc(float(np.average(values[defined], weights=sizes)), names, values, int((~defined).sum()))
