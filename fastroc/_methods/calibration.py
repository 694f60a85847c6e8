"""How well the scores serve as probabilities."""

from typing import Literal

from .._inputs.values import check_choice, check_count
from .._tables import calibration
from .._types import Array
from .base import Counted


class Calibration(Counted):
    @property
    def has_probabilities(self) -> bool:
        """Whether every score lies from 0 to 1, as `log_loss`, `brier` and `calibration` require."""
        return calibration.stray_score(self._table.alone()) is None

    def log_loss(self) -> float:
        """Return the mean of minus the logarithm of the chance that each score gave to what happened.

        As in scikit-learn, scores are kept their dtype's epsilon away from 0 and 1. Coarsened counts take each score
        at the lower edge of its cell, and warn if `log_loss_bounds` leaves the result in doubt by over 1%.

        Raises
        ------
        ValueError
            Unless the scores lie from 0 to 1.

        Examples
        --------
        >>> import fastroc
        >>> round(fastroc.threshold_counts([1, 0, 1], [0.9, 0.6, 0.3]).log_loss(), 4)
        0.7419
        """
        return self.metric("log_loss")

    def brier(self) -> float:
        """Return the Brier score: the mean squared distance from each score to its label of 0 or 1.

        Coarsened counts take each score at the lower edge of its cell, and warn if `brier_bounds` leaves the result
        in doubt by over 1%.

        Raises
        ------
        ValueError
            Unless the scores lie from 0 to 1.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0], [0.75, 0.5]).brier()
        0.15625
        """
        return self.metric("brier")

    def log_loss_bounds(self) -> tuple[float, float]:
        """Return an interval that is certain to hold the log loss of the original float32 or float64 scores.

        Returns
        -------
        low, high : float
            Equal if `is_exact`. Otherwise they put each row at the best end of its cell, and at the worst.

        Examples
        --------
        >>> import fastroc
        >>> [round(each, 4) for each in fastroc.threshold_counts([1, 0], [0.75, 0.5]).log_loss_bounds()]
        [0.4904, 0.4904]
        """
        if self.is_exact:
            return (value := self.log_loss()), value
        return calibration.log_loss_bounds(self._table, self._dropped_bits)

    def brier_bounds(self) -> tuple[float, float]:
        """Return an interval that is certain to hold the Brier score of the original scores.

        Returns
        -------
        low, high : float
            Equal if `is_exact`. Otherwise they put each row at the best end of its cell, and at the worst.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([1, 0], [0.75, 0.5]).brier_bounds()
        (0.15625, 0.15625)
        """
        if self.is_exact:
            return (value := self.brier()), value
        return calibration.brier_bounds(self._table, self._dropped_bits)

    def calibration(self, n_bins: int = 10, strategy: Literal["quantile", "uniform"] = "quantile") -> dict[str, Array]:
        """Return the reliability table: in each bin of scores, the mean score beside the share of positives.

        Parameters
        ----------
        n_bins : int
            The most bins. Equal scores stay together, and empty bins are left out.
        strategy : {"quantile", "uniform"}
            Bins of equal weight, or of equal width, with the edges of scikit-learn's `calibration_curve`.

        Returns
        -------
        dict of ndarray
            `predicted`, `observed` and `weight` (the rows, or their weight), by ascending score. The bins of
            coarsened counts are whole cells, so `observed` and `weight` stay exact. The mean score then lies from
            `predicted` to a further column, `predicted_high`.

        Raises
        ------
        ValueError
            Unless the scores lie from 0 to 1.

        Examples
        --------
        >>> import fastroc
        >>> fastroc.threshold_counts([0, 1, 1, 1], [0.25, 0.5, 0.75, 1.0]).calibration(2)
        {'predicted': array([0.375, 0.875]), 'observed': array([0.5, 1. ]), 'weight': array([2, 2])}
        """
        check_choice(strategy, ("quantile", "uniform"), "strategy")
        n_bins = check_count(n_bins, 1, "n_bins")
        return calibration.reliability(self._table, self._dropped_bits, n_bins, strategy == "uniform")
