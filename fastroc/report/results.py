"""`Report`, which `evaluate` returns: its fields together with the ways of showing them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .._types import Array
from . import drawing, export, html, records, text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Pickles from earlier releases look for these classes here, under these names.
ModelReport = records.ModelReport
Overall = records.Overall
Calibration = records.CalibrationSummary


@dataclass(frozen=True, eq=False, repr=False)
class Report(records.ReportData):
    """The result of `evaluate`. It prints as text, and shows as tables in a notebook.

    Attributes
    ----------
    rows : int
        The number of rows.
    positives, prevalence : int, float
        The number of positive rows, and their share by weight. Both are None for many classes.
    class_names : tuple of str
        The negative and the positive class, or the class of each column.
    models : tuple of ModelReport
        One for each model, or for each of many classes.
    overall : named tuple or None
        For many classes: `accuracy`, `balanced_accuracy`, `macro_f1`, `mcc`, `macro_roc_auc`,
        `weighted_roc_auc`, `macro_average_precision` and `confusion_matrix`.
    by : tuple of str
        The names of the columns that slice the rows.
    slices : tuple of Report
        A report for each slice, in the order of their keys.
    key : tuple
        In the report of a slice, its value in each of the columns that slice the rows.
    is_small : bool
        Whether a class has too few rows for the metrics to be trusted.
    weighted, confidence, method, threshold_rule : bool, float, str, str
        How the metrics were computed.
    notes : tuple of str
        What was left out, and what to be wary of.
    dropped : int
        The number of rows that `fastroc report --drop-missing` left out.

    Examples
    --------
    >>> import fastroc
    >>> report = fastroc.evaluate([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1], by=["a", "a", "b", "b"])
    >>> [(each.key, each.models[0].roc_auc) for each in report.slices]
    [(('a',), 1.0), (('b',), 1.0)]
    """

    slices: tuple[Report, ...] = ()

    def __repr__(self) -> str:
        return text.render(self)

    def _repr_html_(self) -> str:
        return html.fragment(self)

    def to_html(self) -> str:
        """Return one HTML page with the tables and the figure. It has no script and loads nothing.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.evaluate([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).to_html()[:15]
        '<!DOCTYPE html>'
        """
        return html.page(self)

    def to_dict(self) -> dict[str, Any]:
        """Return the report as plain Python values, with None for nan and infinity.

        This is what `fastroc report --json` prints.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.evaluate([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).to_dict()["models"][0]["gini"]
        0.5
        """
        return export.as_dict(self)

    def table(self, *, digits: int | None = None) -> dict[str, Array]:
        """Return the metrics as columns for a DataFrame.

        The table has a row for each model on all the data, and then for each model in each slice.

        Parameters
        ----------
        digits : int, optional
            Write each metric and its interval as one text with this many decimals, as a paper
            would. By default they are numbers, in columns such as `roc_auc`, `roc_auc_low` and
            `roc_auc_high`.

        Returns
        -------
        dict of ndarray

        Examples
        --------
        >>> import fastroc
        >>> table = fastroc.evaluate([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).table(digits=2)
        >>> table["slice"].tolist(), table["recall"].tolist()
        (['all'], ['1.00 (0.16 to 1.00)'])
        """
        return export.as_table(self, digits)

    def plot(self, figure: Figure | None = None) -> Figure:
        r"""Draw the report. A colour stands for one model, or one class, in every panel.

        Parameters
        ----------
        figure : matplotlib Figure, optional
            An empty figure, which is resized to fit. By default, a new one from pyplot.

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
