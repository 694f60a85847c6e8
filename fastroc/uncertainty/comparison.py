"""`compare`: each model's interval, each pair's test and one test of them all."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from .._errors import InputError
from .._inputs.arguments import Arguments, read_arguments
from .._inputs.models import Columns, as_models
from .._inputs.rows import checked_rows
from .._inputs.values import check_choice
from .._tables import influences, intervals
from .._tables.influences import AnalyticName
from .._types import Array, Keys, Label
from ..interval import Interval
from . import folds as over_folds
from . import significance, spread
from .results import NO_TEST, PairedTest
from .sample import sample_of_rows


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`.

    Attributes
    ----------
    metric : str
    intervals : dict of Interval
        Each model's value with its limits, by the model's name as text.
    statistic, pvalue : float
        The chi-square test that all the models are equal in the population. Both are nan for one
        model.

    Examples
    --------
    >>> import fastroc
    >>> y = [1, 1, 1, 0, 0, 0] * 40
    >>> models = {"old": [9, 3, 6, 7, 5, 4] * 40, "new": [9, 8, 6, 7, 5, 4] * 40}
    >>> result = fastroc.compare(y, models)
    >>> round(result.intervals["new"].estimate, 3), result.pvalue < 0.001
    (0.889, True)
    """

    metric: str
    intervals: dict[str, Interval]
    statistic: float
    pvalue: float
    # The test of each later model minus each earlier one, by their names in that order.
    _tests: dict[tuple[str, str], PairedTest] = field(repr=False)

    def test(self, a: object, b: object) -> PairedTest:
        """Return the two-sided test of the model named `a` minus the model named `b`.

        Its p-value is not adjusted for any other tests that you make.

        Examples
        --------
        >>> import fastroc
        >>> models = {"old": [9, 3, 6, 7, 5, 4] * 40, "new": [9, 8, 6, 7, 5, 4] * 40}
        >>> test = fastroc.compare([1, 1, 1, 0, 0, 0] * 40, models).test("new", "old")
        >>> print("{:.3f} ({:.3f} to {:.3f})".format(*test))
        0.333 (0.249 to 0.418)
        """
        first = str(a)
        second = str(b)
        check_choice(first, self.intervals, "a")
        check_choice(second, self.intervals, "b")
        if first == second:
            return PairedTest(0.0, 0.0, 0.0, statistic=0.0, pvalue=1.0)
        if (first, second) in self._tests:
            return self._tests[first, second]
        # Subtracting from zero never gives -0.0, as a minus sign would.
        difference, low, high, statistic, pvalue = self._tests[second, first]
        return PairedTest(0 - difference, 0 - high, 0 - low, 0 - statistic, pvalue)

    def table(self) -> dict[str, Array]:
        """Return a row for each model, as columns for a pandas or polars data frame.

        Returns
        -------
        dict of ndarray
            `model`, the metric under its own name, the `difference` from the first model, and that
            test's `pvalue`. The metric and the difference are each followed by their limits, whose
            names end in `_low` and `_high`.

        Examples
        --------
        >>> import fastroc
        >>> models = {"old": [9, 3, 6, 7, 5, 4] * 40, "new": [9, 8, 6, 7, 5, 4] * 40}
        >>> table = fastroc.compare([1, 1, 1, 0, 0, 0] * 40, models).table()
        >>> table["roc_auc"].round(3), table["difference"].round(3)
        (array([0.556, 0.889]), array([  nan, 0.333]))
        """
        first, *later = self.intervals
        estimate, low, high, _ = np.transpose(list(self.intervals.values()))
        tests = [NO_TEST, *(self.test(name, first) for name in later)]
        difference, difference_low, difference_high, _, pvalue = np.transpose(tests)
        return {
            "model": np.array(list(self.intervals)),
            self.metric: estimate,
            f"{self.metric}_low": low,
            f"{self.metric}_high": high,
            "difference": difference,
            "difference_low": difference_low,
            "difference_high": difference_high,
            "pvalue": pvalue,
        }


def compare(
    y_true: ArrayLike,
    scores: Columns,
    metric: AnalyticName = "roc_auc",
    *,
    fpr: float | None = None,
    folds: Keys | None = None,
    cluster: Keys | None = None,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
    confidence: float = 0.95,
) -> Comparison:
    """Compare models that scored the same rows, with no resampling.

    Parameters
    ----------
    y_true, pos_label
        As in `threshold_counts`.
    scores : dict, DataFrame or array-like of shape (n,)
        A column of scores for each model, or the scores of one model.
    metric : {"roc_auc", "gini", "average_precision", "log_loss", "brier", "recall"}
        For any other, use `bootstrap_ci`.
    fpr : float in (0, 1), optional
        For "recall", the false positive rate at which it is read, as by
        `ThresholdCounts.recall_at`.
    folds : array-like of shape (n,), optional
        The fold of a cross-validation in which each row was scored. The metric is then the mean
        over the folds. The intervals are for the models as fitted, and leave out how refitting
        varies.
    cluster, sample_weight, confidence
        As in `roc_auc_ci`.

    Returns
    -------
    Comparison
        Limits and tests are nan, with a warning, unless each class has two rows, or occurs in two
        clusters. A loss needs that of only one class.

    Raises
    ------
    ValueError
        If a fold has fewer rows or clusters than that.

    See Also
    --------
    bootstrap_ci : Any other metric, and many classes.
    evaluate : A whole report, with slices.

    References
    ----------
    - DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more correlated
      receiver operating characteristic curves: a nonparametric approach. Biometrics 44, 837-845.
    - Obuchowski (1997). Nonparametric analysis of clustered ROC curve data. Biometrics 53, 567-578.
    - LeDell, Petersen and van der Laan (2015). Computationally efficient confidence intervals for
      cross-validated area under the ROC curve estimates. Electronic Journal of Statistics 9,
      1583-1607.
    - Wilson (1927). Probable inference, the law of succession, and statistical inference. Journal
      of the American Statistical Association 22, 209-212.

    Examples
    --------
    >>> import fastroc
    >>> y = [1, 1, 1, 0, 0, 0] * 40
    >>> models = {"old": [9, 3, 6, 7, 5, 4] * 40, "new": [9, 8, 6, 7, 5, 4] * 40}
    >>> result = fastroc.compare(y, models, "average_precision")
    >>> print("{:.3f} ({:.3f} to {:.3f})".format(*result.intervals["new"]))
    0.917 (0.860 to 0.943)
    >>> result.test("new", "old").pvalue < 0.001
    True
    """
    analytic = influences.named(metric, fpr)
    confidence = intervals.checked_level(confidence)

    names, columns = as_models(scores)
    keys = {"cluster": cluster, "folds": folds}
    arguments = read_arguments(y_true, columns, sample_weight, keys=keys)
    _check_not_a_matrix(arguments)
    rows = checked_rows(arguments, pos_label)
    if analytic.is_loss:
        _check_probabilities(dict(zip(columns, rows.scores, strict=True)))
    sample = sample_of_rows(rows, pos_label)

    # Estimate each model's metric, and the variance of each pair's difference.
    _, fold_groups = rows.groups
    if fold_groups is None:
        joint = spread.of_sample(analytic, sample)
    else:
        if rows.weights is not None:
            fold_groups = fold_groups.among(rows.weights > 0)
        models = over_folds.of_models(analytic, sample, fold_groups)
        joint = spread.joint_estimate(analytic, sample, models)

    by_name = {}
    for name, estimate in zip(names, joint.estimates, strict=True):
        by_name[name] = intervals.interval(analytic, estimate, confidence)

    differences = {}
    tests = {}
    for earlier, later in itertools.combinations(range(len(names)), 2):
        difference = significance.paired(analytic, joint, later, earlier)
        differences[later, earlier] = difference
        tests[names[later], names[earlier]] = significance.t_test(analytic, difference, confidence)

    statistic, pvalue = significance.joint_test(joint, differences)
    return Comparison(metric, by_name, statistic, pvalue, tests)


def _check_not_a_matrix(arguments: Arguments) -> None:
    """Raise if `scores` is a matrix, whose columns could be models or classes."""
    first = arguments.scores[0]
    shape = first.values.shape
    if first.name == "scores" and len(shape) == 2 and min(shape) > 1:
        raise InputError(
            f"scores has shape {shape}. If its columns are models, name them, as in "
            '{"old": scores[:, 0], "new": scores[:, 1]}. If they are one model\'s probabilities '
            "of each class, pass the positive class's column.",
            "scores",
        )


def _check_probabilities(columns: dict[str, Array]) -> None:
    """Raise unless every model's scores lie from 0 to 1."""
    for name, scores in columns.items():
        if scores.min() < 0 or scores.max() > 1:
            raise InputError(
                f"{name} runs from {scores.min()!s} to {scores.max()!s}, but the losses need "
                "probabilities. For logits, pass 1 / (1 + np.exp(-logits)).",
                name,
            )
