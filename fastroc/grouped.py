"""Metrics within groups, such as the impressions of each user or the patients of each site."""

import bisect
import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from . import _catalog
from ._engines.rows import Rows
from ._inputs.arrays import as_column
from ._inputs.groups import Groups, joined_keys, plain_keys
from ._inputs.labels import describe, positive_label
from ._inputs.rows import checked_rows
from ._inputs.values import check_choice, check_count, check_numeric
from ._problems.segments import Segments, of_groups
from ._tables.areas import roc_area
from ._tables.summaries import top
from ._tables.table import Tables
from ._types import Array, Keys, Label, MetricName
from ._warnings import warn
from .counts import ThresholdCounts

Weighting = Literal["size", "uniform", "positives"]


def _split(
    y_true: ArrayLike, y_score: ArrayLike, groups: Keys, sample_weight: ArrayLike | None, pos_label: Label | None
) -> tuple[Groups, Segments]:
    rows = checked_rows(y_true, {"y_score": y_score}, sample_weight, pos_label, keys={"groups": groups})
    if (grouping := rows.groups[0]) is None:
        raise ValueError("groups is None. Pass each row's group, or use threshold_counts for all rows as one.")
    return grouping, of_groups(grouping.codes, Rows(rows.positive, rows.scores[0], rows.weights))


def _mean(values: Array, shares: Array | None, undefined: str) -> float:
    """The mean of the values that are not nan."""
    counted = ~np.isnan(values) if shares is None else ~np.isnan(values) & (shares > 0)
    if not counted.any():
        warn(undefined)
        return math.nan
    return float(np.average(values[counted], weights=None if shares is None else shares[counted]))


def _same_columns(first: Iterable[Array], second: Iterable[Array]) -> bool:
    return all(
        np.array_equal(one, other, equal_nan=one.dtype.kind == other.dtype.kind == "f")
        for one, other in zip(first, second, strict=True)
    )


class GroupedCounts(Mapping[Any, ThresholdCounts]):
    """An immutable mapping from each group's key to its counts, in the order of the keys. `grouped_counts` makes one.

    With several key columns, a key is a tuple. Every array that it gives has an entry for each group, in that order.

    Attributes
    ----------
    sizes, positives, negatives : ndarray
        Each group's rows, or their weight: all of them, and those of each class.

    Examples
    --------
    >>> import fastroc
    >>> groups = fastroc.grouped_counts([1, 0, 1, 0], [0.9, 0.1, 0.2, 0.3], ["fr", "fr", "jp", "jp"])
    >>> list(groups), groups["fr"].roc_auc()
    (['fr', 'jp'], 1.0)
    """

    def __init__(self) -> None:
        raise TypeError("Make a GroupedCounts with grouped_counts.")

    def __getstate__(self) -> tuple[dict[Hashable, Array], tuple[Array, ...], Label]:
        return self._columns, tuple(self._tables), self._pos_label  # So that a pickle names no private class.

    def __setstate__(self, state: tuple[dict[Hashable, Array], tuple[Array, ...], Label]) -> None:
        self._columns, self._tables, self._pos_label = state[0], Tables(*state[1]), state[2]

    def __len__(self) -> int:
        return len(self._tables.starts)

    def __iter__(self) -> Iterator[Any]:
        return iter(plain_keys(joined_keys(self._columns)))

    def __getitem__(self, key: object) -> ThresholdCounts:
        parts = key if len(self._columns) > 1 and isinstance(key, tuple) else (key,)
        first, stop = 0, len(self)
        try:
            for column, part in zip(self._columns.values(), parts, strict=True):
                if column.dtype.kind in "Mm":  # NumPy would drop the nanoseconds of a pandas time.
                    part = part.to_numpy() if hasattr(part, "to_numpy") else column.dtype.type(part)
                first, stop = bisect.bisect_left(column, part, first, stop), bisect.bisect(column, part, first, stop)
        except (TypeError, ValueError):
            raise KeyError(key) from None
        if first == stop or any(part != part for part in parts):
            raise KeyError(key)
        return ThresholdCounts._of(self._tables.table(first), self._pos_label)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, GroupedCounts):
            return NotImplemented
        return (list(self._columns), self._pos_label) == (list(other._columns), other._pos_label) and _same_columns(
            [*self._columns.values(), *self._tables], [*other._columns.values(), *other._tables]
        )

    def __hash__(self) -> int:
        return hash((self._pos_label, self._tables.offsets.tobytes()))

    def __repr__(self) -> str:
        first = joined_keys({name: column[:7] for name, column in self._columns.items()})
        return f"<GroupedCounts: {len(self):,} groups, {describe(plain_keys(first))}>"

    @property
    def positives(self) -> Array:
        """Each group's positive rows, or their weight."""
        return self._tables.positives

    @property
    def negatives(self) -> Array:
        """Each group's negative rows, or their weight."""
        return self._tables.negatives

    @property
    def sizes(self) -> Array:
        """Each group's rows, or their weight."""
        return self.positives + self.negatives

    def metric(self, name: MetricName) -> Array:
        """Return a metric for each group.

        Parameters
        ----------
        name : str
            "roc_auc", "average_precision", "pr_auc", "gini", "ks", "equal_error_rate", "break_even", "best_f1",
            "log_loss" or "brier".

        Returns
        -------
        ndarray
            nan, with no warning, for a group that lacks a class which the metric needs.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.grouped_counts([1, 0, 1], [0.9, 0.1, 0.2], ["fr", "fr", "jp"]).metric("roc_auc")
        array([ 1., nan])
        """
        return _catalog.named(name, "The metric").of_tables(self._tables)

    def table(self, metrics: MetricName | Iterable[MetricName] = ("roc_auc", "average_precision")) -> dict[Any, Array]:
        """Return a row for each group, as columns for `pandas` or `polars.DataFrame`.

        Parameters
        ----------
        metrics : str or list of str
            Names, as in `metric`.

        Returns
        -------
        dict of ndarray
            The key columns, `rows` (which is `sizes`), `positives`, and a column for each metric. A key column
            without a name of its own is called `group`.

        Examples
        --------
        >>> import fastroc
        >>> table = fastroc.grouped_counts([1, 0, 1, 0], [0.9, 0.1, 0.2, 0.3], {"day": [2, 2, 1, 1]}).table(["ks"])
        >>> table
        {'day': array([1, 2]), 'rows': array([2, 2]), 'positives': array([1, 1]), 'ks': array([1., 1.])}
        """
        figures = {"rows": self.sizes, "positives": self.positives}
        figures |= {name: self.metric(name) for name in ([metrics] if isinstance(metrics, str) else metrics)}
        if taken := [name for name in self._columns if name in figures]:
            raise ValueError(f"A key column is called {taken[0]!r}, as the table's own is. Rename it in groups.")
        return {name: column.copy() for name, column in self._columns.items()} | dict(figures.items())

    def mean(self, metric: MetricName | ArrayLike = "roc_auc", weighting: Weighting = "size") -> float:
        """Return the mean of a metric over the groups in which it is defined.

        Parameters
        ----------
        metric : str or array-like of shape (groups,)
            A name, as in `metric`, or a value for each group, such as `precision_at_k(10)`.
        weighting : {"size", "uniform", "positives"}
            What a group counts for: its rows, 1, or its positive rows. Rows count by their weight.

        Returns
        -------
        float
            nan, with a warning, if no group counts.

        Examples
        --------
        >>> import fastroc
        >>> groups = fastroc.grouped_counts([1, 0, 0, 1, 0], [0.9, 0.1, 0.1, 0.2, 0.3], ["a", "a", "a", "b", "b"])
        >>> groups.mean("roc_auc"), groups.mean(groups.precision_at_k(1), weighting="uniform")
        (0.6, 0.5)
        """
        check_choice(weighting, get_args(Weighting), "weighting")
        if isinstance(metric, str):
            values = self.metric(metric)  # type: ignore[arg-type]
        elif len(values := check_numeric(as_column(metric, "metric"), "metric")) != len(self):
            raise ValueError(f"metric has {len(values)} values, but there are {len(self)} groups. Pass one for each.")
        shares = None if weighting == "uniform" else self.sizes if weighting == "size" else self.positives
        return _mean(values, shares, "The mean is undefined, and so nan: no group holds the classes that it needs.")

    def precision_at_k(self, k: int) -> Array:
        """Return, for each group, the positives among its `k` highest scores, divided by `k`.

        Parameters
        ----------
        k : int
            The depth, in rows or in weight. A tie that straddles it is split in proportion, which gives the mean
            over all ways of breaking the tie. A group of fewer rows is still divided by `k`.

        Returns
        -------
        ndarray
            nan for a group of no weight.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.grouped_counts([1, 1, 0, 0], [0.9, 0.5, 0.5, 0.1], [7, 7, 7, 7]).precision_at_k(2)
        array([0.75])
        """
        return np.where(self.sizes > 0, self._positives_in_top(k) / k, np.nan)

    def recall_at_k(self, k: int) -> Array:
        """Return, for each group, the share of its positives that are among its `k` highest scores.

        Parameters
        ----------
        k : int
            As in `precision_at_k`.

        Returns
        -------
        ndarray
            nan for a group without positives.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.grouped_counts([1, 0, 1, 0], [0.9, 0.5, 0.2, 0.1], [7, 7, 7, 8]).recall_at_k(1)
        array([0.5, nan])
        """
        with np.errstate(invalid="ignore"):
            return self._positives_in_top(k) / self.positives

    def _positives_in_top(self, k: int) -> Array:
        return top(self._tables, float(check_count(k, 1, "k"))).tp


def grouped_counts(
    y_true: ArrayLike,
    y_score: ArrayLike,
    groups: Keys,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
) -> GroupedCounts:
    """Count true and false positives within each group, at each of its distinct scores.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label
        As in `threshold_counts`.
    groups : array-like of shape (n,), or a dict or frame of such columns
        Each row's key: numbers, strings, dates, periods, bins, UUIDs, or any other values that can be hashed and
        sorted. With several columns, each combination that occurs is a group. Rows may come in any order.

    Returns
    -------
    GroupedCounts

    Examples
    --------
    >>> import fastroc
    >>> keys = {"country": ["fr", "fr", "jp", "jp"], "day": [1, 1, 1, 1]}
    >>> groups = fastroc.grouped_counts([1, 0, 1, 0], [0.9, 0.1, 0.2, 0.3], keys)
    >>> groups["jp", 1].roc_auc(), groups.mean("average_precision")
    (0.0, 0.75)
    """
    grouping, segments = _split(y_true, y_score, groups, sample_weight, pos_label)
    counts = GroupedCounts.__new__(GroupedCounts)
    counts.__setstate__((grouping.columns, segments.tables(), positive_label(pos_label)))
    return counts


@dataclass(frozen=True, eq=False)
class GroupedAuc:
    """The result of `grouped_roc_auc`, which describes its fields.

    Examples
    --------
    >>> import fastroc
    >>> fastroc.grouped_roc_auc([1, 0, 1], [0.9, 0.1, 0.2], ["a", "a", "b"])
    GroupedAuc(mean=1.0, n_skipped=1)
    """

    mean: float
    groups: Array = field(repr=False)
    values: Array = field(repr=False)
    n_skipped: int

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, GroupedAuc):
            return NotImplemented
        return _same_columns(*((np.asarray(each.mean), each.groups, each.values) for each in (self, other)))

    def __hash__(self) -> int:
        return hash((len(self.values), self.n_skipped))


def grouped_roc_auc(
    y_true: ArrayLike,
    y_score: ArrayLike,
    groups: Keys,
    weighting: Weighting = "size",
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
) -> GroupedAuc:
    """Compute ROC AUC within each group, and its mean over the groups that hold both classes.

    Parameters
    ----------
    y_true, y_score, groups, sample_weight, pos_label
        As in `grouped_counts`.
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
    check_choice(weighting, get_args(Weighting), "weighting")
    grouping, segments = _split(y_true, y_score, groups, sample_weight, pos_label)
    values = segments.areas(roc_area(1.0, whole=sample_weight is None))
    shares = None if weighting == "uniform" else segments.sizes(only_positives=weighting == "positives")
    mean = _mean(values, shares, "Grouped ROC AUC is undefined, and so nan: no group holds both classes.")
    return GroupedAuc(mean, grouping.keys, values, int(np.isnan(values).sum()))
