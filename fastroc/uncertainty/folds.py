"""The mean of a metric over the folds of a cross-validation, and each row's influence on it.

Each fold was scored by a different fit, so its rows are ranked only among themselves. A row's
influence on the mean is that on its own fold, over the number of folds (LeDell, Petersen and van
der Laan 2015).
"""

from __future__ import annotations

import math

import numpy as np

from .._errors import InputError
from .._inputs.groups import Groups, plain_keys
from .._sorting.segments import gather_by_group
from .._tables.influences import Analytic, ByClass
from .._tables.variance import Estimate, SampleSizes, bessel_factor
from . import influences
from .influences import Influences
from .sample import Sample


def of_models(analytic: Analytic, sample: Sample, folds: Groups) -> list[Influences]:
    """Return each model's influences on its mean over the folds."""
    n_rows = len(sample.positive)
    (order,), offsets = gather_by_group(folds.codes, folds.n_groups, [np.arange(n_rows)])

    values = np.empty((len(sample.models), n_rows))
    estimates: list[list[Estimate]] = [[] for _ in sample.models]
    for key, rows in zip(plain_keys(folds.keys), np.split(order, offsets[1:-1]), strict=True):
        fold = sample.take(rows)
        _check_fold(analytic, fold, key)
        shares = _shares_in_mean(sample, fold, folds.n_groups)
        in_fold = np.empty(len(rows))
        for index, model in enumerate(influences.of_models(analytic, fold)):
            model.write(fold.positive, None, slice(None), shares, in_fold)
            values[index, rows] = in_fold
            estimates[index].append(model.estimate)

    sizes = sample.sizes.as_one_class() if analytic.is_loss else sample.sizes
    means = [_mean_estimate(each, sizes) for each in estimates]
    pairs = zip(means, values, strict=True)
    return [Influences(mean, by_row, (0.0, 0.0), (1.0, 1.0)) for mean, by_row in pairs]


def _check_fold(analytic: Analytic, fold: Sample, key: object) -> None:
    """Raise unless a fold has enough units to show how its metric varies."""
    positives, negatives = fold.class_units
    n_units = max(positives, negatives) if analytic.is_loss else min(positives, negatives)
    if n_units >= 2:
        return
    units = "rows" if fold.clusters is None else "clusters"
    needed = "2 of one class" if analytic.is_loss else "2 of each class"
    raise InputError(
        f"The fold {key!r} has positives in {positives} {units} and negatives in {negatives}, but "
        f"its interval takes at least {needed}. Use fewer folds, or stratify them. If the folds' "
        "scores are on one scale, you may instead leave folds out, and pool the rows.",
        "folds",
    )


def _shares_in_mean(sample: Sample, fold: Sample, n_folds: int) -> ByClass:
    """Return what turns each class's influences on a fold into those on the mean.

    The variance will get the Bessel factors of the whole sample, but is due those of the folds.
    """
    shares = []
    for in_fold, in_sample in zip(fold.class_units, sample.class_units, strict=True):
        ratio = bessel_factor(in_fold) / bessel_factor(max(in_sample, 1))
        shares.append(math.sqrt(ratio) / n_folds)
    return shares[0], shares[1]


def _mean_estimate(folds: list[Estimate], whole: SampleSizes) -> Estimate:
    """Return the estimate of the mean over some folds, which together have the sizes `whole`."""
    n_folds = len(folds)

    # Folds count equally, so the small ones set the mean's precision.
    reciprocals = 1 / np.array([fold.sizes for fold in folds], float)
    rows, units = np.minimum(n_folds / reciprocals.mean(axis=0), whole).tolist()

    # One unseen row moves just its own fold, but a bias is in them all.
    return Estimate(
        value=math.fsum(fold.value for fold in folds) / n_folds,
        variance=math.nan,
        sizes=SampleSizes(tuple(rows), tuple(units)),
        setback=math.hypot(*(fold.setback for fold in folds)) / n_folds**1.5,
        windfall=math.hypot(*(fold.windfall for fold in folds)) / n_folds**1.5,
        excess=sum(fold.excess for fold in folds) / n_folds,
        shortfall=sum(fold.shortfall for fold in folds) / n_folds,
        worst_setback=max(fold.worst_setback for fold in folds) / n_folds,
    )
