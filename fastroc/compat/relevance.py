"""Drop-ins for scikit-learn's metrics of a matrix whose rows each rank some items or labels."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .. import rates
from .._inputs.rankings import Rankings, as_rankings
from .._inputs.values import check_choice, check_count, check_range
from .._sorting.places import Band, of_each_row
from .._sorting.rows import InvalidValues
from .._tables.rankings import discount_sums
from .._tables.table import reduce_segments
from .._types import Array


def _mean_over_rows(measure: Callable[[Band], Array], rankings: Rankings) -> float:
    try:
        values = of_each_row(measure, rankings.relevance, rankings.scores)
    except InvalidValues:
        rankings.check_values()
        raise
    if rankings.weights is None:
        return float(values.mean())
    # Shares of the weight can neither overflow nor vanish when they multiply a value.
    return float(np.average(values, weights=rankings.weights / rankings.weights.max()))


def _discounts_to(k: int | None, rankings: Rankings) -> Array:
    """Check `k`, and return the `discount_sums` of the places that count."""
    depth = rankings.scores.shape[1]
    if k is not None:
        depth = min(check_count(k, 1, "k"), depth)
    return discount_sums(depth)


def _dcg(band: Band, discounts: Array, ignore_ties: bool) -> Array:
    """Return each row's discounted cumulative gain."""
    depth = len(discounts) - 1
    band = band.narrowed(depth)
    places = band.places(depth)
    if ignore_ties and places.have_ties(depth):
        places = band.untied_places()
    return places.discounted(band.gains, discounts)


def dcg_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int | None = None,
    log_base: float = 2,
    sample_weight: ArrayLike | None = None,
    ignore_ties: bool = False,
) -> float:
    """Compute the mean discounted cumulative gain of some rankings.

    The item at rank `r` gains its relevance divided by `log(r + 1)`.

    Parameters
    ----------
    y_true : array-like or sparse matrix of shape (n, items)
        The relevance of each item, as any finite number.
    y_score : array-like of shape (n, items)
        Finite scores. Each row is ranked from its highest down.
    k : int, optional
        Count only the first `k` places.
    log_base : float, above 1
        The base of the logarithm.
    sample_weight : array-like of shape (n,), optional
        Each row's weight in the mean.
    ignore_ties : bool
        Break ties as scikit-learn does, by NumPy's `argsort`, whose order can vary between
        machines. By default a row gets the mean over all ways of breaking them, which is no slower.

    Returns
    -------
    float

    See Also
    --------
    ndcg_score : The same, as a share of the best possible gain.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.dcg_score([[3, 0, 2]], [[0.9, 0.5, 0.1]])
    4.0
    """
    log_base = check_range(log_base, "(1, inf)", "log_base")
    check_choice(ignore_ties, (True, False), "ignore_ties")
    rankings = as_rankings(y_true, y_score, sample_weight, is_graded=True)
    discounts = _discounts_to(k, rankings)
    mean = _mean_over_rows(lambda band: _dcg(band, discounts, ignore_ties), rankings)
    return mean * math.log2(log_base)


def ndcg_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int | None = None,
    sample_weight: ArrayLike | None = None,
    ignore_ties: bool = False,
) -> float:
    """Compute the mean of each ranking's discounted cumulative gain, as a share of its best.

    Parameters
    ----------
    y_true : array-like or sparse matrix of shape (n, items)
        The relevance of each item, as any number of 0 or more.
    y_score, k, sample_weight, ignore_ties
        As in `dcg_score`.

    Returns
    -------
    float
        A row with no relevant item counts as 0.

    See Also
    --------
    GroupedCounts.ndcg_at_k : For rankings of different lengths, or with relevant items left out.

    References
    ----------
    - Järvelin and Kekäläinen (2002). Cumulated gain-based evaluation of IR techniques. ACM
      Transactions on Information Systems 20, 422-446.

    Examples
    --------
    >>> import fastroc
    >>> round(fastroc.ndcg_score([[3, 0, 2]], [[0.9, 0.5, 0.1]]), 3)
    0.939
    """
    check_choice(ignore_ties, (True, False), "ignore_ties")
    rankings = as_rankings(y_true, y_score, sample_weight, is_graded=True)
    discounts = _discounts_to(k, rankings)

    def share_of_best(band: Band) -> Array:
        if band.gains.min(initial=0) < 0:
            raise InvalidValues
        best_gains = band.best_gains(len(discounts) - 1)
        best = np.einsum("ij,j->i", best_gains, np.diff(discounts[: best_gains.shape[1] + 1]))
        shares = rates.divide((_dcg(band, discounts, ignore_ties), best), 0.0)
        return np.minimum(shares, 1.0)

    return _mean_over_rows(share_of_best, rankings)


def label_ranking_average_precision_score(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Compute the mean of each row's average precision.

    Parameters
    ----------
    y_true : array-like or sparse matrix of shape (n, labels)
        1 for a true label, and 0 for a false one.
    y_score : array-like of shape (n, labels)
        Finite scores. Labels that tie all take the last of their places.
    sample_weight : array-like of shape (n,), optional
        Each row's weight in the mean.

    Returns
    -------
    float
        A row with no true label counts as 1.

    See Also
    --------
    GroupedCounts.average_precision : Gives such a row nan, which its `mean` leaves out.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.label_ranking_average_precision_score([[1, 0, 0, 1]], [[0.9, 0.6, 0.3, 0.1]])
    0.75
    """

    def average_precision(band: Band) -> Array:
        precisions = band.places_among_relevant().through / band.places().through
        return rates.divide((band.sums(precisions), band.sizes), 1.0)

    rankings = as_rankings(y_true, y_score, sample_weight, is_graded=False, least_items=1)
    return _mean_over_rows(average_precision, rankings)


def label_ranking_loss(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Compute the mean share of a row's pairs of a true and a false label that are out of order.

    Parameters
    ----------
    y_true, y_score, sample_weight
        As in `label_ranking_average_precision_score`. A pair that ties is out of order.

    Returns
    -------
    float
        A row with no such pair counts as 0.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.label_ranking_loss([[1, 0, 1, 0]], [[0.9, 0.6, 0.3, 0.1]])
    0.25
    """

    def share_out_of_order(band: Band) -> Array:
        false_through = band.places().through - band.places_among_relevant().through
        n_pairs = band.sizes * (band.scores.shape[1] - band.sizes)
        return rates.divide((band.sums(false_through), n_pairs), 0.0)

    rankings = as_rankings(y_true, y_score, sample_weight, is_graded=False)
    return _mean_over_rows(share_out_of_order, rankings)


def coverage_error(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Compute the mean number of a row's highest scores that it takes to cover its true labels.

    Parameters
    ----------
    y_true, y_score, sample_weight
        As in `label_ranking_average_precision_score`.

    Returns
    -------
    float
        A row with no true label counts as 0.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.coverage_error([[1, 0, 1, 0]], [[0.9, 0.6, 0.3, 0.1]])
    3.0
    """

    def last_place(band: Band) -> Array:
        # Only the lowest true label matters, so no other needs its place.
        lowest = reduce_segments(np.minimum, band.scores.take(band.positions), band.offsets)
        n_covered = np.count_nonzero(band.scores >= lowest[:, np.newaxis], axis=1)
        return np.where(band.sizes > 0, n_covered, 0)

    rankings = as_rankings(y_true, y_score, sample_weight, is_graded=False)
    return _mean_over_rows(last_place, rankings)
