"""`ClassPoints`: an operating point for each class."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

import numpy as np

from .. import rates
from .._inputs.labels import describe
from .._inputs.values import check_choice
from .._types import Array, Label, RateName
from ..points import OperatingPoint
from .averaging import POOLED, Average, Undefined, averaged, check_options


class ClassPoints(Mapping[Label, OperatingPoint | None], rates.Rates[Array]):
    """An immutable mapping from each class to its `OperatingPoint`.

    `ClassCounts.best` and `ClassCounts.at` make one. A class for which `best` found no point maps
    to None, and has nan in the arrays.

    Attributes
    ----------
    threshold : ndarray
        In column order, so `y_score >= points.threshold` gives the decisions. With
        `from_logits=True` they are probabilities: compare them with the softmax of `y_score`, in
        float64.
    tp, fp, fn, tn, precision, recall, f1, ... : ndarray
        Each count and rate of an `OperatingPoint`, in column order.

    Examples
    --------
    >>> import fastroc
    >>> scores = [[0.4, 0.2], [0.3, 0.8], [0.1, 0.6]]
    >>> points = fastroc.class_counts([[1, 0], [0, 1], [0, 1]], scores).best("f1")
    >>> points.threshold, points.f1, points[1].tp
    (array([0.4, 0.6]), array([1., 1.]), 2)
    """

    def __init__(self, points: Mapping[Label, OperatingPoint | None]) -> None:
        self._points = dict(points)

    def __getitem__(self, label: Label) -> OperatingPoint | None:
        return self._points[label]

    def __iter__(self) -> Iterator[Label]:
        return iter(self._points)

    def __len__(self) -> int:
        return len(self._points)

    def __hash__(self) -> int:
        return hash(frozenset(self.items()))

    def __repr__(self) -> str:
        return f"<ClassPoints: {len(self):,} classes, {describe(list(self))}>"

    def _column(self, name: str) -> Array:
        """Return one attribute of every class's point, with nan for a class that has none."""
        points = self._points.values()
        return np.array([math.nan if point is None else getattr(point, name) for point in points])

    @property
    def threshold(self) -> Array:
        """Each class's threshold."""
        return self._column("threshold")

    @property
    def tp(self) -> Array:
        """Each class's positives that are flagged."""
        return self._column("tp")

    @property
    def fp(self) -> Array:
        """Each class's negatives that are flagged."""
        return self._column("fp")

    @property
    def positives(self) -> Array:
        """Each class's number of positive rows, or their weight."""
        return self._column("positives")

    @property
    def negatives(self) -> Array:
        """Each class's number of negative rows, or their weight."""
        return self._column("negatives")

    def mean(
        self, rate: RateName = "f1", average: Average = "macro", undefined: Undefined = "nan"
    ) -> float:
        """Return a rate, averaged over the classes.

        Parameters
        ----------
        rate : str
            The name of any rate of an `OperatingPoint`.
        average, undefined
            As in `ClassCounts.metric`. "micro" adds up the classes' confusion matrices.

        Returns
        -------
        float

        Examples
        --------
        >>> import fastroc
        >>> scores = [[0.4, 0.2], [0.3, 0.8], [0.1, 0.6]]
        >>> counts = fastroc.class_counts([[1, 0], [0, 1], [0, 1]], scores)
        >>> counts.at(0.5).mean("f1"), counts.best("f1").mean("f1")
        (0.5, 1.0)
        """
        check_choice(rate, rates.RATE_NAMES, "rate")
        check_options(average, undefined, allow_none=False)
        classes = list(self)
        counts = np.array([self.tp, self.fp, self.positives, self.negatives])

        # If the classes cannot be pooled, they stay apart, so that the message can name those
        # without a point.
        has_point = ~np.isnan(self.tp)
        can_pool = has_point.any() and (undefined == "skip" or has_point.all())
        if average == "micro" and can_pool:
            classes = POOLED
            counts = counts[:, has_point].sum(axis=1, keepdims=True)

        tp, fp, positives, negatives = counts
        values = getattr(rates.QuietMatrices(tp, fp, positives, negatives), rate)
        wording = rates.RATES[rate]
        message = (
            f"{wording.title} is undefined for the classes {{}}, which have no point or where "
            f"{wording.undefined_where}."
        )
        return float(averaged(values, classes, positives, average, undefined, message))
