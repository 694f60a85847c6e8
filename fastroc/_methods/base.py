"""What every method of the counts builds on."""

from .. import _catalog
from .._tables.areas import Area
from .._tables.table import Table
from .._tables.tally import Tally
from .._types import Array, Count, MetricName
from .._warnings import warn
from ..rates import Rates

NOTICEABLE = 0.01  # Coarsening that may move a metric by this share of its value is worth a warning.


class Counted(Rates[Array]):
    """A table of counts, with its rates and the catalog's metrics."""

    thresholds: Array
    tp: Array
    fp: Array
    _dropped_bits: int
    _pending: Tally | None = None  # Stands in for the columns until one of them is read.

    @property
    def _table(self) -> Table:
        return Table(self.thresholds, self.tp, self.fp)

    @property
    def positives(self) -> Count:
        """The number of positive rows, or their weight."""
        return self._table.positives if (tally := self._pending) is None else tally.totals().positives.item()

    @property
    def negatives(self) -> Count:
        """The number of negative rows, or their weight."""
        return self._table.negatives if (tally := self._pending) is None else tally.totals().negatives.item()

    @property
    def is_exact(self) -> bool:
        """Whether every distinct score still has its own row."""
        return self._dropped_bits == 0

    def _warns_of_nan(self) -> bool:
        """The last threshold always flags every row, so its undefined rates are no news."""
        return not (self.positives and self.negatives)

    def _area(self, area: Area) -> float:
        known = None if (tally := self._pending) is None else tally.areas_from_rows(area)
        return area.of_table(self._table) if known is None else known.item()

    def metric(self, name: MetricName) -> float:
        """Return a metric by its name, as when a setting chooses it.

        Parameters
        ----------
        name : str
            "roc_auc", "average_precision", "pr_auc", "gini", "ks", "equal_error_rate", "break_even", "best_f1",
            "log_loss" or "brier".

        Returns
        -------
        float
            What the method of that name returns.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1]).metric("gini")
        0.5
        """
        metric = _catalog.named(name, "name")
        value = metric.of_table(self._table)
        if metric.bounds and not self.is_exact:
            low, high = metric.bounds(self._table, self._dropped_bits)
            if max(value - low, high - value) > NOTICEABLE * value:
                warn(
                    f"{metric.title} of these coarsened counts may lie anywhere in {name}_bounds(), which is "
                    f"{low:.4g} to {high:.4g}. Raise max_bytes to narrow it.",
                    UserWarning,
                )
        return value
