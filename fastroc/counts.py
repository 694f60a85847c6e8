"""`ThresholdCounts`: the counts at every distinct score, from which everything else follows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from numpy.typing import ArrayLike

from . import _engines
from ._engines.rows import Rows
from ._inputs.labels import check_same_pos_label, positive_label
from ._inputs.totals import as_running_counts, as_totals
from ._methods.calibration import Calibration
from ._methods.curves import Curves
from ._methods.summaries import Summaries
from ._methods.thresholds import Thresholds
from ._problems import binary
from ._tables.storage import Settings, Stored, counts_settings
from ._tables.table import Table
from ._tables.tally import Tally
from ._types import Array, Label
from .points import same_values


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdCounts(Curves, Summaries, Thresholds, Calibration, Stored):
    """True and false positives at every distinct score. Immutable; `threshold_counts` makes one.

    Counts add: `a + b` and `sum(parts)` give the counts of all their rows together.
    A row is flagged at a threshold if `score >= threshold`. Counts with equal columns and `pos_label` are equal.
    `ThresholdCounts(thresholds, tp, fp)` checks and copies columns that were counted elsewhere.

    Attributes
    ----------
    thresholds : ndarray
        The distinct scores, descending, in the scores' own dtype.
    tp, fp, fn, tn : ndarray
        The confusion matrix at each threshold: int64, or float64 with weights.
    precision, npv, recall, tpr, fnr, fpr, specificity, f1, jaccard, accuracy, mcc, youden, lift : ndarray
        The rates at each threshold. The last flags every row, so its `npv` is nan.
    positive_likelihood_ratio, negative_likelihood_ratio : ndarray
        `tpr / fpr` and `fnr / specificity`.
    positives, negatives, prevalence : int or float
        The size, or weight, of each class, and the positive share.
    pos_label : int, float, bool or str
        The label that was counted as positive.
    is_exact : bool
        False if an accumulator's `max_bytes` merged neighbouring scores. `thresholds` are then the lower edges of
        cells. The counts at those edges are still exact, and rows within a cell count as tied.

    Examples
    --------
    >>> import fastroc
    >>> counts = fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.6, 0.1])
    >>> counts.thresholds, counts.tp, counts.fp
    (array([0.9, 0.6, 0.1]), array([1, 2, 2]), array([0, 1, 2]))
    """

    thresholds: Array
    tp: Array
    fp: Array
    pos_label: Label = 1
    _dropped_bits: int = 0

    def __post_init__(self) -> None:
        table = Table(*as_running_counts(self.thresholds, self.tp, self.fp))
        settings = {"pos_label": positive_label(self.pos_label), "dropped_bits": self._dropped_bits}
        vars(self).update(vars(self._from_state(settings, [table])))

    @classmethod
    def _of(cls, table: Table, pos_label: Label = 1, dropped_bits: int = 0) -> Self:
        """Wrap a table of our own making: its columns are frozen, and neither checked nor copied."""
        thresholds, tp, fp = table
        for column in table:
            column.setflags(write=False)
        counts = object.__new__(cls)
        vars(counts).update(thresholds=thresholds, tp=tp, fp=fp, pos_label=pos_label, _dropped_bits=dropped_bits)
        return counts

    @classmethod
    def _of_tally(cls, tally: Tally, pos_label: Label) -> Self:
        """Counts whose columns are made when one of them is first read."""
        counts = object.__new__(cls)
        vars(counts).update(_pending=tally, pos_label=pos_label, _dropped_bits=tally.bits.item())
        return counts

    @property
    def _tally(self) -> Tally:
        return self._pending or Tally.of(self._table.alone(), self._dropped_bits)

    if not TYPE_CHECKING:  # It would make every misspelt attribute pass.

        def __getattr__(self, name):
            if name in Table._fields and (tally := self._pending):
                table = Table(*tally.tables()[:3])
                vars(self).update(vars(self._of(table, self.pos_label, self._dropped_bits)), _pending=None)
            return object.__getattribute__(self, name)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ThresholdCounts):
            return NotImplemented
        return self._summary() == other._summary() and all(map(same_values, self._table, other._table))

    def __hash__(self) -> int:
        return hash(self._summary())

    def _summary(self) -> tuple[object, ...]:
        return self.pos_label, self._dropped_bits, len(self.tp), self.positives, self.negatives

    def __repr__(self) -> str:
        facts = [f"{len(self.tp):,} thresholds", f"{self.positives:,} positives", f"{self.negatives:,} negatives"]
        if self.positives and self.negatives:
            facts += [f"ROC AUC {self.roc_auc():.4f}", f"average precision {self.average_precision():.4f}"]
        return f"<ThresholdCounts{'' if self.is_exact else ', coarsened'}: {', '.join(facts)}>"

    def __add__(self, other: "ThresholdCounts") -> "ThresholdCounts":
        if not isinstance(other, ThresholdCounts):
            return NotImplemented
        check_same_pos_label(self.pos_label, other.pos_label)
        return ThresholdCounts._of_tally(self._tally + other._tally, self.pos_label)

    def __radd__(self, zero: int) -> "ThresholdCounts":
        return self if zero == 0 else NotImplemented

    def _state(self) -> tuple[Settings, list[Table]]:
        return {"pos_label": self.pos_label, "dropped_bits": self._dropped_bits}, [self._table]

    @classmethod
    def _from_state(cls, settings: Settings, tables: list[Table]) -> Self:
        (table,) = tables
        return cls._of(table, *counts_settings(settings, table))


def threshold_counts(
    y_true: ArrayLike,
    y_score: ArrayLike,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
    *,
    ignore_label: Label | None = None,
) -> ThresholdCounts:
    """Sort the scores once, and count true and false positives at each distinct score.

    Parameters
    ----------
    y_true : array-like of shape (n,)
        Class labels: bools, integers, whole floats or strings. Masks of three or more axes are flattened, and the
        other arguments then have their shape.
    y_score : array-like of shape (n,)
        Finite scores, higher for the positive class. Only their order matters.
    sample_weight : array-like of shape (n,), optional
        Weights of zero or more. A row of weight zero sets no threshold.
    pos_label : int, float, bool or str, optional
        The positive class, which is set against all other labels. Without it the labels must be 0 and 1,
        or -1 and 1.
    ignore_label : int, float or str, optional
        Rows with this label are dropped, whatever their score and weight. NaN drops the rows whose label is missing.

    Returns
    -------
    ThresholdCounts

    Examples
    --------
    >>> import fastroc
    >>> counts = fastroc.threshold_counts(["spam", "ham", "spam"], [0.9, 0.2, 0.7], pos_label="spam")
    >>> counts.roc_auc(), counts.average_precision()
    (1.0, 1.0)
    """
    table = binary.table(y_true, y_score, sample_weight, pos_label, ignore_label=ignore_label, form="mask")
    return ThresholdCounts._of(table, positive_label(pos_label))


def counts_from_totals(score: ArrayLike, positives: ArrayLike, negatives: ArrayLike) -> ThresholdCounts:
    """Make counts from rows that are already aggregated, as by a `GROUP BY score` or in a table of ratings.

    Parameters
    ----------
    score : array-like of shape (n,)
        Finite scores, in any order. They may repeat.
    positives, negatives : array-like of shape (n,)
        How many rows of each class have that score. If all are whole numbers they are counts of rows, and give the
        intervals that those rows would. Otherwise they are weights.

    Returns
    -------
    ThresholdCounts

    Examples
    --------
    >>> import fastroc
    >>> counts = fastroc.counts_from_totals([1, 2, 3], positives=[5, 15, 30], negatives=[120, 60, 20])
    >>> counts.tp, counts.fp, counts.roc_auc()
    (array([30, 45, 50]), array([ 20,  80, 200]), 0.825)
    """
    scores, positives, negatives = as_totals(score, positives, negatives)
    order, is_last = _engines.order(Rows(positives > 0, scores))
    tp, fp = (column[order].cumsum()[is_last] for column in (positives, negatives))
    thresholds = scores[order[is_last]] + scores.dtype.type(0)  # Makes -0.0 into 0.0, and the byte order native.
    return ThresholdCounts._of(Table(thresholds, tp, fp))
