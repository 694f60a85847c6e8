"""What `evaluate` returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from .._types import Array
from ..counts import ThresholdCounts
from ..grouped import GroupedAuc
from ..points import OperatingPoint
from ..uncertainty.results import Interval, PairedTest
from . import data, drawing, html, text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Calibration(NamedTuple):
    """How well scores serve as probabilities. `bins` are the columns of `ThresholdCounts.calibration`."""

    log_loss: float
    brier: float
    mean_score: float
    bins: dict[str, Array]


class Overall(NamedTuple):
    """The figures for many classes together. Each row is predicted to be the class with its top score."""

    accuracy: float
    balanced_accuracy: float
    macro_f1: float
    mcc: float
    macro_roc_auc: float
    weighted_roc_auc: float
    macro_average_precision: float
    confusion_matrix: Array


@dataclass(frozen=True, eq=False)
class ModelReport:
    """The figures for one model, or for one class against the rest. A figure that is left out is None.

    Attributes
    ----------
    name : str
    roc_auc, gini, average_precision, ks, break_even : float
    intervals : dict of Interval
        For "roc_auc" and "gini", and for "recall", "specificity", "precision" and "npv" at the operating point.
    paired_test : PairedTest or None
        This model's ROC AUC minus the first model's.
    grouped_roc_auc : GroupedAuc or None
        Within the clusters.
    operating_point : OperatingPoint or None
        Its threshold is on the scale of the scores as they were passed. It is nan where a row's top score decides.
    calibration : (log_loss, brier, mean_score, bins) or None
        If the scores are floats from 0 to 1.
    lower_is_positive : bool
    counts : ThresholdCounts
        Of the negated scores, if `lower_is_positive`.

    Examples
    --------
    >>> import fastroc
    >>> (model,) = fastroc.evaluate([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).models
    >>> model.roc_auc, model.operating_point
    (0.75, OperatingPoint(threshold=0.3, tp=2, fp=1, fn=0, tn=1))
    """

    name: str
    roc_auc: float
    gini: float
    average_precision: float
    ks: float
    break_even: float
    intervals: dict[str, Interval]
    paired_test: PairedTest | None
    grouped_roc_auc: GroupedAuc | None
    operating_point: OperatingPoint | None
    calibration: Calibration | None = field(repr=False)
    lower_is_positive: bool
    counts: ThresholdCounts = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The result of `evaluate`. It prints as text, and shows as tables in a notebook.

    Attributes
    ----------
    rows, positives, prevalence : int, int, float
        The positives' number, and their share by weight. Both are None for many classes.
    class_names : tuple of str
        The negative and the positive class, or the class of each column.
    models : tuple of ModelReport
        One for each model, or for each of many classes.
    overall : named tuple or None
        For many classes: `accuracy`, `balanced_accuracy`, `macro_f1`, `mcc`, `macro_roc_auc`, `weighted_roc_auc`,
        `macro_average_precision` and `confusion_matrix`.
    by, slices : tuple of str, tuple of Report
        The columns that slice the rows, and a report for each slice, in the order of their keys.
    key : tuple
        A slice's value in each of those columns.
    is_small : bool
        Whether a class has too few rows for the figures to be trusted.
    weighted, confidence, method, threshold_rule : bool, float, str, str
        How the figures were made.
    notes : tuple of str
        What was left out, and what to be wary of.
    dropped : int
        The rows that `fastroc report --drop-missing` left out.

    Examples
    --------
    >>> import fastroc
    >>> report = fastroc.evaluate([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1], by=["a", "a", "b", "b"])
    >>> [(each.key, each.models[0].roc_auc) for each in report.slices]
    [(('a',), 1.0), (('b',), 1.0)]
    """

    rows: int
    positives: int | None
    prevalence: float | None
    class_names: tuple[str, ...]
    models: tuple[ModelReport, ...]
    overall: Overall | None
    is_small: bool
    weighted: bool
    confidence: float
    method: str
    threshold_rule: str
    notes: tuple[str, ...]
    by: tuple[str, ...] = ()
    slices: tuple["Report", ...] = ()
    key: tuple[Any, ...] = ()
    dropped: int = 0

    def __repr__(self) -> str:
        return text.render(self)

    def _repr_html_(self) -> str:
        return html.fragment(self)

    def to_html(self) -> str:
        """Return one self-contained page, with the tables and the figure. It has no script, and loads nothing.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.evaluate([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).to_html()[:15]
        '<!DOCTYPE html>'
        """
        return html.page(self)

    def to_dict(self) -> dict[str, Any]:
        """Return what `fastroc report --json` prints: plain Python values, with None for nan and infinity.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.evaluate([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).to_dict()["models"][0]["gini"]
        0.5
        """
        return data.as_dict(self)

    def table(self, *, digits: int | None = None) -> dict[str, Array]:
        """Return a row for each model, on all rows and then on each slice, as columns for a DataFrame.

        Parameters
        ----------
        digits : int, optional
            Write each figure and its interval as one text with so many decimals, as a paper would. By default they
            are numbers, in columns such as `roc_auc`, `roc_auc_low` and `roc_auc_high`.

        Returns
        -------
        dict of ndarray

        Examples
        --------
        >>> import fastroc
        >>> table = fastroc.evaluate([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).table(digits=2)
        >>> table["slice"].tolist(), table["recall"].tolist()
        (['all'], ['1.00 (0.34 to 1.00)'])
        """
        return data.as_table(self, digits)

    def plot(self, figure: "Figure | None" = None) -> "Figure":
        r"""Draw the report. A colour stands for one model, or one class, in every panel.

        Parameters
        ----------
        figure : matplotlib Figure, optional
            An empty one, which is resized to fit. By default, a new one from pyplot.

        Returns
        -------
        matplotlib Figure

        Examples
        --------
        >>> import fastroc
        >>> figure = fastroc.evaluate([1, 0, 1, 0], [9, 6, 3, 1]).plot()
        >>> [ax.get_title() for ax in figure.axes]
        ['ROC', 'Precision-recall', 'score', 'score\nat threshold 3']
        """
        return drawing.draw(self, figure)
