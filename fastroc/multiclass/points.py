"""`ClassPoints`: an operating point for each class."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from .. import rates
from .._inputs.labels import describe
from .._inputs.values import check_choice
from .._types import Array, Label, RateName
from ..points import OperatingPoint
from .averaging import POOLED, Average, Undefined, averaged, check_options


class _Quiet(rates.Rates[Array]):
    """Rates that are nan without a warning, since the caller's `undefined` decides what that means."""

    def __init__(self, tp: Array, fp: Array, positives: Array, negatives: Array) -> None:
        self.tp, self.fp, self.positives, self.negatives = tp, fp, positives, negatives

    def _warns_of_nan(self) -> bool:
        return False


class ClassPoints(Mapping[Label, OperatingPoint | None], rates.Rates[Array]):
    """An immutable mapping from each class to its `OperatingPoint`. `ClassCounts.best` and `.at` make one.

    A class for which `best` found no point maps to None, and has nan in the arrays.

    Attributes
    ----------
    threshold : ndarray
        In column order, so `y_score >= points.threshold` gives the decisions. With `from_logits=True` they are
        probabilities: compare them with the softmax of `y_score`, in float64.
    tp, fp, fn, tn, precision, recall, f1, ... : ndarray
        Each count and rate of an `OperatingPoint`, in column order.

    Examples
    --------
    >>> import fastroc
    >>> points = fastroc.class_counts([[1, 0], [0, 1], [0, 1]], [[0.4, 0.2], [0.3, 0.8], [0.1, 0.6]]).best("f1")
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
        return np.array([math.nan if point is None else getattr(point, name) for point in self._points.values()])

    threshold = property(lambda self: self._column("threshold"))
    tp = property(lambda self: self._column("tp"))
    fp = property(lambda self: self._column("fp"))
    positives = property(lambda self: self._column("positives"))
    negatives = property(lambda self: self._column("negatives"))

    def mean(self, rate: RateName = "f1", average: Average = "macro", undefined: Undefined = "nan") -> float:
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
        >>> counts = fastroc.class_counts([[1, 0], [0, 1], [0, 1]], [[0.4, 0.2], [0.3, 0.8], [0.1, 0.6]])
        >>> counts.at(0.5).mean("f1"), counts.best("f1").mean("f1")
        (0.5, 1.0)
        """
        check_choice(rate, rates.RATE_NAMES, "rate")
        check_options(average, undefined, allow_none=False)
        classes, counts = list(self), np.array([self.tp, self.fp, self.positives, self.negatives])
        found = ~np.isnan(self.tp)
        if average == "micro" and found.any() and (found.all() or undefined == "skip"):
            classes, counts = POOLED, counts[:, found].sum(axis=1, keepdims=True)
        title, cause, _ = rates.RATES[rate]
        complaint = f"{title} is undefined for the classes {{}}, which have no point or where {cause}."
        return float(averaged(getattr(_Quiet(*counts), rate), classes, counts[2], average, undefined, complaint))
