"""Metrics within groups, such as the impressions of each user or the patients of each site."""

from __future__ import annotations

import bisect
import functools
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from . import rates
from ._inputs.arguments import read_arguments
from ._inputs.categories import NO_SCALES, Scales, common_scales
from ._inputs.errors import original_columns
from ._inputs.groups import Groups, check_key_names, joined_keys, plain_keys
from ._inputs.indexes import as_number_for_each_key, in_order_of_keys
from ._inputs.labels import check_same_pos_label, describe, positive_label
from ._inputs.names import in_order_of_labels
from ._inputs.rows import checked_rows
from ._inputs.thresholds import as_threshold
from ._inputs.values import (
    as_returned_number,
    check_choice,
    check_count,
)
from ._sorting.rows import Rows
from ._sorting.segments import Segments, of_groups
from ._storage.sealing import Sealed, sealed, unsealed
from ._tables import catalog, influences, intervals, keyed, merging, rankings, retrieval
from ._tables.areas import roc_area
from ._tables.table import Tables
from ._types import Array, Count, Keys, Label, MetricName
from ._warnings import collected_warnings, warn
from .counts import ThresholdCounts
from .points import OperatingPoint, point_of_each_table

Weighting = Literal["size", "uniform", "positives"]
# A metric that has no name: a function of one group's counts.
_Function = Callable[[ThresholdCounts], float | None]
# A number for each group: in the order of the keys, or by key.
_ByGroup = ArrayLike | Mapping[Any, float]


class GroupedCounts(Mapping[Any, ThresholdCounts]):
    """An immutable mapping from each group's key to its counts. `grouped_counts` makes one.

    The keys are sorted. With several key columns, a key is a tuple. Every array that it gives has
    an entry for each group, in the order of the keys. `a + b` and `sum(parts)` give the counts of
    all their rows together, with the keys of both.

    Attributes
    ----------
    sizes, positives, negatives : ndarray
        Each group's rows, or their weight: all of them, and those of each class.

    Examples
    --------
    >>> import fastroc
    >>> country = ["fr", "fr", "jp", "jp"]
    >>> groups = fastroc.grouped_counts([1, 0, 1, 0], [0.9, 0.1, 0.2, 0.3], country)
    >>> list(groups), groups["fr"].roc_auc()
    (['fr', 'jp'], 1.0)
    """

    # The terms of a sum, which are added up when the counts are first read.
    _terms: list[keyed.Keyed]
    _pos_label: Label
    # Any ordered categories whose ranks were the scores.
    _scales: Scales = NO_SCALES

    def __init__(self) -> None:
        raise TypeError("Make a GroupedCounts with grouped_counts.")

    @classmethod
    def _of(
        cls, key_columns: dict[Hashable, Array], tables: Tables, pos_label: Label, scales: Scales
    ) -> Self:
        """Wrap keys and tables that fastroc made, with no check or copy."""
        counts = object.__new__(cls)
        counts._terms = [keyed.Keyed(key_columns, tables)]
        counts._pos_label = pos_label
        counts._scales = scales
        return counts

    def _whole(self) -> keyed.Keyed:
        # Another thread may replace the terms at any time, so they are read only once.
        terms = self._terms
        if len(terms) > 1:
            terms = [keyed.total(terms)]
            self._terms = terms
        return terms[0]

    @property
    def _key_columns(self) -> dict[Hashable, Array]:
        return self._whole().key_columns

    @property
    def _tables(self) -> Tables:
        return self._whole().tables

    @functools.cached_property
    def _weight(self) -> Count:
        return self.sizes.sum().item()

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> Sealed:
        return sealed((self._key_columns, self._pos_label, self._scales), self._tables)

    def __setstate__(self, state: Any) -> None:
        if isinstance(state[0], dict):
            # This pickle is from before there were checksums.
            key_columns, columns, self._pos_label = state
        else:
            (key_columns, self._pos_label, self._scales), columns = unsealed(state)
        self._terms = [keyed.Keyed(key_columns, Tables(*columns))]

    def __len__(self) -> int:
        return len(self._tables.starts)

    def __iter__(self) -> Iterator[Any]:
        return iter(plain_keys(joined_keys(self._key_columns)))

    def __getitem__(self, key: object) -> ThresholdCounts:
        return self._counts_of(self._position_of(key))

    def _counts_of(self, position: int) -> ThresholdCounts:
        counts = ThresholdCounts._of(self._tables.table(position), self._pos_label)
        return counts._with_scales(self._scales)

    def _position_of(self, key: object) -> int:
        """Return the number of the group with this key, or raise KeyError."""
        has_parts = len(self._key_columns) > 1 and isinstance(key, tuple)
        parts: Any = key if has_parts else (key,)

        # Each part of the key narrows the range of groups that may match.
        start = 0
        stop = len(self)
        try:
            for column, part in zip(self._key_columns.values(), parts, strict=True):
                value = _comparable_with(column, part)
                start = bisect.bisect_left(column, value, start, stop)
                stop = bisect.bisect_right(column, value, start, stop)
        except (TypeError, ValueError):
            # The key has the wrong number of parts, or a part of the wrong type.
            raise KeyError(key) from None

        # NaN is neither above nor below any key, so bisection would match it with all of them.
        has_nan = any(part != part for part in parts)
        if start == stop or has_nan:
            raise KeyError(key)
        return start

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, GroupedCounts):
            return NotImplemented
        return (
            list(self._key_columns) == list(other._key_columns)
            and self._pos_label == other._pos_label
            and _same_columns(self._key_columns.values(), other._key_columns.values())
            and _same_columns(self._tables, other._tables)
        )

    def __hash__(self) -> int:
        return hash((self._pos_label, self._tables.offsets.tobytes()))

    def __repr__(self) -> str:
        # Seven keys are enough for `describe` to show the first few, and that there are more.
        first_rows = {name: column[:7] for name, column in self._key_columns.items()}
        first_keys = plain_keys(joined_keys(first_rows))
        return f"<GroupedCounts: {len(self):,} groups, {describe(first_keys)}>"

    def __add__(self, other: GroupedCounts) -> GroupedCounts:
        if not isinstance(other, GroupedCounts):
            return NotImplemented
        check_same_pos_label(self._pos_label, other._pos_label)
        scales = common_scales(self._scales, other._scales)
        weight = self._weight + other._weight
        merging.check_countable(weight)

        first, *later = keyed.joined(self._terms, other._terms)
        total = GroupedCounts._of(*first, self._pos_label, scales)
        total._terms += later
        total._weight = weight
        return total

    def __radd__(self, zero: int) -> GroupedCounts:
        """Let `sum` work, which starts from 0."""
        if zero == 0:
            return self
        return NotImplemented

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

    def at(self, threshold: ArrayLike) -> OperatingPoint:
        """Return each group's counts and rates of `score >= threshold`.

        Parameters
        ----------
        threshold : float or array-like of shape (groups,)
            One threshold for all groups, or one for each. A Series goes by its index.

        Returns
        -------
        OperatingPoint
            Of arrays, with an entry for each group. An undefined rate is nan, with no warning.

        Examples
        --------
        >>> import fastroc
        >>> country = ["fr", "fr", "jp", "jp"]
        >>> groups = fastroc.grouped_counts([1, 0, 1, 0], [0.9, 0.1, 0.2, 0.3], country)
        >>> groups.at(0.5).recall, groups.at([0.5, 0.2]).flagged
        (array([1., 0.]), array([1, 2]))
        """
        in_order = in_order_of_keys(threshold, self, "threshold")
        checked = as_threshold(in_order, self._tables.thresholds.dtype)
        if np.shape(checked) not in ((), (len(self),)):
            raise ValueError(
                f"threshold has shape {np.shape(checked)}, but there are {len(self)} groups. Pass "
                "one number, or one for each group."
            )
        return point_of_each_table(self._tables, checked)

    def metric(self, name: MetricName | _Function) -> Array:
        """Return a metric for each group.

        Parameters
        ----------
        name : str or callable
            Any name that `ThresholdCounts.metric` takes, such as "roc_auc" or "average_precision".
            Or a function that takes a group's `ThresholdCounts` and returns a number, or None for
            nan. It is called once for each group, so a name is much quicker.

        Returns
        -------
        ndarray
            nan, with no warning, for a group that lacks a class which the metric needs.

        Examples
        --------
        >>> import fastroc
        >>> groups = fastroc.grouped_counts([1, 0, 1], [0.9, 0.1, 0.2], ["fr", "fr", "jp"])
        >>> groups.metric("roc_auc"), groups.metric(lambda counts: counts.fpr_at(recall=1))
        (array([ 1., nan]), array([ 0., nan]))
        """
        if callable(name):
            return self._apply(name)
        return catalog.named(name, "The metric").of_tables(self._tables)

    def _apply(self, function: _Function) -> Array:
        """Return a function's value for each group. fastroc's own warnings are summed up in one."""
        values = np.empty(len(self))
        warnings_by_key = {}
        for position, key in enumerate(self):
            try:
                with collected_warnings() as warnings:
                    values[position] = as_returned_number(function(self._counts_of(position)))
            except Exception as error:
                error.add_note(f"The metric raised this for the group {key!r}.")
                raise
            # A value of nan speaks for itself.
            if warnings and not math.isnan(values[position]):
                warnings_by_key[key] = warnings[0]

        if warnings_by_key:
            key, message = next(iter(warnings_by_key.items()))
            warn(
                f"The metric warned for {len(warnings_by_key):,} of the {len(self):,} groups. "
                f"For {key!r}: {message}",
                UserWarning,
            )
        return values

    def table(
        self,
        metrics: MetricName | Iterable[MetricName] = ("roc_auc", "average_precision"),
        confidence: float | None = None,
    ) -> dict[Any, Array]:
        """Return a row for each group, as columns for a pandas or polars data frame.

        Parameters
        ----------
        metrics : str or list of str
            Names, as in `metric`.
        confidence : float in (0, 1), optional
            Follow each metric with its limits, in columns whose names end in `_low` and `_high`.
            They are those of `ThresholdCounts.interval`, which needs unweighted counts and takes
            fewer names. A group with too few rows for them gets nan, with no warning.

        Returns
        -------
        dict of ndarray
            The key columns, `rows` (which is `sizes`), `positives`, and a column for each metric.
            A key column without a name of its own is called `group`.

        Examples
        --------
        >>> import fastroc
        >>> keys = {"day": [2, 2, 1, 1]}
        >>> table = fastroc.grouped_counts([1, 0, 1, 0], [0.9, 0.1, 0.2, 0.3], keys).table(["ks"])
        >>> list(table), table["day"], table["ks"]
        (['day', 'rows', 'positives', 'ks'], array([1, 2]), array([1., 1.]))
        """
        if isinstance(metrics, str):
            metrics = [metrics]
        figures = {"rows": self.sizes, "positives": self.positives}
        for name in metrics:
            figures[name] = self.metric(name)
            if confidence is not None:
                limits = self._limits(name, figures[name], confidence)
                figures[f"{name}_low"], figures[f"{name}_high"] = limits

        check_key_names(self._key_columns, figures)
        columns: dict[Any, Array] = {name: keys.copy() for name, keys in self._key_columns.items()}
        columns.update(figures)
        return columns

    def _limits(self, name: Any, values: Array, confidence: float) -> tuple[Array, Array]:
        """Return each group's confidence limits for a metric, given its values."""
        analytic = influences.named(name)
        confidence = intervals.checked_level(confidence)
        if name == "gini":
            low, high = self._limits("roc_auc", self.metric("roc_auc"), confidence)
            return catalog.gini(low), catalog.gini(high)
        return intervals.limits_of_tables(analytic, self._tables, values, confidence)

    def mean(
        self,
        metric: MetricName | _Function | _ByGroup = "roc_auc",
        weighting: Weighting | None = None,
    ) -> float:
        """Return the mean of a metric over the groups in which it is defined.

        Parameters
        ----------
        metric : str, callable, array-like of shape (groups,) or mapping
            A name or a function, as in `metric`, or a value for each group, such as
            `precision_at_k(10)`. A Series or a mapping goes by its keys.
        weighting : {"size", "uniform", "positives"}, optional
            What a group counts for: its rows, 1, or its positive rows. Rows count by their weight.
            By default, values and "average_precision" are "uniform", as the metrics of rankings
            are reported. Other names, and functions, go by "size".

        Returns
        -------
        float
            nan, with a warning, if no group counts.

        Examples
        --------
        >>> import fastroc
        >>> user = ["a", "a", "a", "b", "b"]
        >>> groups = fastroc.grouped_counts([1, 0, 0, 1, 0], [0.9, 0.1, 0.1, 0.2, 0.3], user)
        >>> groups.mean("roc_auc"), groups.mean(groups.precision_at_k(1))
        (0.6, 0.5)
        """
        check_choice(weighting, (*get_args(Weighting), None), "weighting")
        if isinstance(metric, str) or callable(metric):
            values = self.metric(metric)  # type: ignore[arg-type]
            if weighting is None and metric != "average_precision":
                weighting = "size"
        else:
            values = as_number_for_each_key(metric, self, "metric")

        weights = None
        if weighting == "size":
            weights = self.sizes
        elif weighting == "positives":
            weights = self.positives
        warning = "The mean is undefined, and so nan: no group holds the classes that it needs."
        return _mean_of_defined(values, weights, warning)

    def average_precision(self, total_positives: _ByGroup | None = None) -> Array:
        """Return, for each group, the mean over its positives of the precision at each one's score.

        Parameters
        ----------
        total_positives : array-like of shape (groups,) or mapping, optional
            The number of all of each group's positives, including any that have no row, such as
            relevant documents that were never retrieved. Those count as never found. A Series or
            a mapping goes by its keys, and may have further ones.

        Returns
        -------
        ndarray
            nan for a group without positives, with a row or not.

        Examples
        --------
        >>> import fastroc
        >>> groups = fastroc.grouped_counts([1, 0, 0, 1], [0.9, 0.5, 0.2, 0.1], [7, 7, 8, 8])
        >>> groups.average_precision(), groups.average_precision(total_positives={7: 4, 8: 1})
        (array([1. , 0.5]), array([0.25, 0.5 ]))
        """
        totals = self._total_positives(total_positives, are_rows=self._tables.is_unweighted)
        mean_of_scored = np.nan_to_num(self.metric("average_precision"))
        return mean_of_scored * rates.divide((self.positives, totals))

    def _total_positives(self, given: _ByGroup | None, *, are_rows: bool = True) -> Array:
        """Check `total_positives`, and return each group's positives, with a row or without."""
        if given is None:
            return self.positives
        totals = as_number_for_each_key(given, self, "total_positives")
        return retrieval.as_totals_of_groups(totals, self.positives, self, are_rows=are_rows)

    def precision_at_k(self, k: int) -> Array:
        """Return, for each group, the positives among its `k` highest scores, divided by `k`.

        Parameters
        ----------
        k : int
            The depth. A tie that straddles it is split in proportion, which gives the mean over
            all ways of breaking the tie. A group of fewer rows is still divided by `k`. A row of
            weight `w` takes `w` places, so weights must be whole.

        Returns
        -------
        ndarray
            nan for a group of no weight.

        Examples
        --------
        >>> import fastroc
        >>> groups = fastroc.grouped_counts([1, 1, 0, 0], [0.9, 0.5, 0.5, 0.1], [7, 7, 7, 7])
        >>> groups.precision_at_k(2)
        array([0.75])
        """
        k = check_count(k, 1, "k")
        found = rankings.positives_in_top(self._tables, k)
        return np.where(self.sizes > 0, found / k, np.nan)

    def recall_at_k(self, k: int, total_positives: _ByGroup | None = None) -> Array:
        """Return, for each group, the share of its positives that are among its `k` highest scores.

        Parameters
        ----------
        k : int
            As in `precision_at_k`.
        total_positives : array-like of shape (groups,) or mapping, optional
            As in `average_precision`.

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
        found = rankings.positives_in_top(self._tables, check_count(k, 1, "k"))
        return rates.divide((found, self._total_positives(total_positives)))

    def ndcg_at_k(self, k: int, total_positives: _ByGroup | None = None) -> Array:
        """Return, for each group, the normalised discounted cumulative gain of its top `k` rows.

        A positive at rank `r` gains `1 / log2(r + 1)`. The sum is divided by that of the best
        possible order, and is the mean over all ways of breaking ties.

        Parameters
        ----------
        k : int
            The depth. A row of weight `w` takes `w` places, so weights must be whole.
        total_positives : array-like of shape (groups,) or mapping, optional
            As in `average_precision`. The best order has all of them at its top.

        Returns
        -------
        ndarray
            nan for a group without positives.

        Examples
        --------
        >>> import fastroc
        >>> groups = fastroc.grouped_counts([0, 1, 1, 0], [0.9, 0.5, 0.5, 0.5], [7, 7, 8, 8])
        >>> groups.ndcg_at_k(10).round(3)
        array([0.631, 0.815])
        """
        k = check_count(k, 1, "k")
        return rankings.ndcg(self._tables, k, self._total_positives(total_positives))

    def reciprocal_rank(self, k: int | None = None) -> Array:
        """Return, for each group, 1 divided by the rank of its first positive.

        It is the mean over all ways of breaking ties.

        Parameters
        ----------
        k : int, optional
            As in `ndcg_at_k`. A first positive below that depth gives 0.

        Returns
        -------
        ndarray
            nan for a group without positives.

        Examples
        --------
        >>> import fastroc
        >>> groups = fastroc.grouped_counts([0, 1, 1, 0], [0.9, 0.5, 0.5, 0.5], [7, 7, 8, 8])
        >>> groups.reciprocal_rank(), groups.reciprocal_rank(k=1)
        (array([0.5 , 0.75]), array([0. , 0.5]))
        """
        depth = math.inf if k is None else float(check_count(k, 1, "k"))
        return rankings.reciprocal_rank(self._tables, depth)

    def hit_rate_at_k(self, k: int) -> Array:
        """Return, for each group, whether its `k` highest scores include a positive.

        It is the mean over all ways of breaking ties, and so may lie between 0 and 1.

        Parameters
        ----------
        k : int
            As in `ndcg_at_k`.

        Returns
        -------
        ndarray
            nan for a group without positives.

        Examples
        --------
        >>> import fastroc
        >>> groups = fastroc.grouped_counts([0, 1, 1, 0], [0.9, 0.5, 0.5, 0.5], [7, 7, 8, 8])
        >>> groups.hit_rate_at_k(1)
        array([0. , 0.5])
        """
        return rankings.hit_rate(self._tables, check_count(k, 1, "k"))


def grouped_counts(
    y_true: ArrayLike,
    y_score: ArrayLike,
    groups: Keys,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
    ignore_label: Label | None = None,
) -> GroupedCounts:
    """Count true and false positives within each group, at each of its distinct scores.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label, ignore_label
        As in `threshold_counts`. An ignored row still needs a key. A key whose rows are all
        ignored makes no group. These may also be matrices, such as of users by items. Named
        columns are then matched by name.
    groups : array-like of shape (n,), or a dict or frame of such columns
        Each row's key: numbers, strings, dates, periods, bins, UUIDs, or any other values that can
        be hashed and sorted. With several columns, each combination that occurs is a group. Rows
        may come in any order. For a matrix or for masks, a column has a key for each row or image
        along the first axis, or has their shape and a key for each entry.

    Returns
    -------
    GroupedCounts

    See Also
    --------
    grouped_roc_auc : ROC AUC alone, which is quicker.
    evaluate : A whole report for each of a few slices.

    Examples
    --------
    >>> import fastroc
    >>> keys = {"country": ["fr", "fr", "jp", "jp"], "day": [1, 1, 1, 1]}
    >>> groups = fastroc.grouped_counts([1, 0, 1, 0], [0.9, 0.1, 0.2, 0.3], keys)
    >>> groups["jp", 1].roc_auc(), groups.mean("average_precision")
    (0.0, 0.75)
    """
    grouping, segments, scales = _split_by_group(
        y_true, y_score, groups, sample_weight, pos_label, ignore_label
    )
    return GroupedCounts._of(grouping.columns, segments.tables(), positive_label(pos_label), scales)


@dataclass(frozen=True, eq=False)
class GroupedAuc:
    """ROC AUC within each group, and its mean. `grouped_roc_auc` makes one.

    Attributes
    ----------
    mean : float
        The mean over the groups that hold both classes. nan, with a warning, if none does.
    groups, values : ndarray
        Every group's key, sorted, and its AUC, which is nan if it holds only one class.
    n_skipped : int
        The number of groups that hold only one class.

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
        return _same_columns(
            [np.asarray(self.mean), self.groups, self.values],
            [np.asarray(other.mean), other.groups, other.values],
        )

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
        What a group counts for in the mean: its rows, 1, or its positive rows. Rows count by their
        weight.

    Returns
    -------
    GroupedAuc
        With the `mean`, the sorted `groups`, their `values` and `n_skipped`.

    See Also
    --------
    grouped_counts : Any metric for each group.

    Examples
    --------
    >>> import fastroc
    >>> user = ["a", "a", "b", "b", "c"]
    >>> result = fastroc.grouped_roc_auc([1, 0, 1, 0, 1], [0.9, 0.1, 0.2, 0.3, 0.5], user)
    >>> result.mean, result.values, result.n_skipped
    (0.5, array([ 1.,  0., nan]), 1)
    """
    check_choice(weighting, get_args(Weighting), "weighting")
    grouping, segments, _ = _split_by_group(y_true, y_score, groups, sample_weight, pos_label)
    values = segments.areas(roc_area(1.0, is_unweighted=sample_weight is None))
    n_skipped = int(np.isnan(values).sum())

    weights = None
    if weighting != "uniform":
        weights = segments.sizes(only_positives=weighting == "positives")
    warning = "Grouped ROC AUC is undefined, and so nan: no group holds both classes."
    mean = _mean_of_defined(values, weights, warning)
    return GroupedAuc(mean, grouping.keys, values, n_skipped)


def _split_by_group(
    y_true: ArrayLike,
    y_score: ArrayLike,
    groups: Keys,
    sample_weight: ArrayLike | None,
    pos_label: Label | None,
    ignore_label: Label | None = None,
) -> tuple[Groups, Segments, Scales]:
    """Validate the input, and return the groups' keys, their rows in that order, and any scales."""
    arguments = read_arguments(
        y_true,
        {"y_score": y_score},
        sample_weight,
        keys={"groups": groups},
        ignore_label=ignore_label,
    )
    arguments, orders = in_order_of_labels(arguments)
    with original_columns(orders):
        checked = checked_rows(arguments, pos_label, allow_matrix=True)
    grouping = checked.groups[0]
    if grouping is None:
        raise ValueError(
            "groups is None. Pass each row's group, or use threshold_counts for all rows as one."
        )
    rows = Rows(checked.positive, checked.scores[0], checked.weights)
    segments = of_groups(grouping.codes, grouping.n_groups, rows)
    return grouping, segments, arguments.scores[0].scales


def _mean_of_defined(values: Array, weights: Array | None, warning: str) -> float:
    """Return the mean of the values that are not nan. If none counts, warn and return nan."""
    is_counted = ~np.isnan(values)
    if weights is not None:
        is_counted &= weights > 0
        weights = weights[is_counted]
    if not is_counted.any():
        warn(warning)
        return math.nan
    return float(np.average(values[is_counted], weights=weights))


def _comparable_with(column: Array, value: Any) -> Any:
    """Return one part of a key in a form that compares correctly with its column."""
    is_time = column.dtype.kind in "Mm"
    if not is_time:
        return value
    if hasattr(value, "to_numpy"):
        # NumPy's own conversion would drop the nanoseconds of a pandas time.
        return value.to_numpy()
    return column.dtype.type(value)


def _same_columns(first: Iterable[Array], second: Iterable[Array]) -> bool:
    """Return whether two lists of arrays are equal, taking nan to equal nan."""
    for one, other in zip(first, second, strict=True):
        # NumPy cannot look for nan in text or objects.
        are_floats = one.dtype.kind == other.dtype.kind == "f"
        if not np.array_equal(one, other, equal_nan=are_floats):
            return False
    return True
