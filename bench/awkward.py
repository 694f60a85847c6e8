"""Time on awkward distributions of scores, as a multiple of the time on the standard ones."""

import functools

import numpy as np

import fastroc

from . import data
from .tables import print_table
from .timing import assert_close, in_turn, sized

METRICS = {
    "AUC": lambda y, score, weight: fastroc.roc_auc_score(y, score),
    "AP": lambda y, score, weight: fastroc.average_precision_score(y, score),
    "weighted AUC": lambda y, score, weight: fastroc.roc_auc_score(y, score, sample_weight=weight),
}
CASES = {f"{n // 10**6}M {dtype}": (sized(n), dtype) for n in (10**6, 10**7) for dtype in ("float32", "float64")}


def expected(y, score, weight):
    """Each metric from NumPy's sort."""
    order = np.argsort(score)[::-1]
    y, score, weight = y[order], score[order], weight[order]
    starts = np.flatnonzero(np.append(True, score[1:] != score[:-1]))
    gained, lost, gained_weight, lost_weight = (
        np.add.reduceat(each, starts) for each in (y, 1 - y, y * weight, (1 - y) * weight)
    )
    areas = [
        lost @ (gained.cumsum() - gained / 2) / gained.sum() / lost.sum()
        for gained, lost in ((gained, lost), (gained_weight, lost_weight))
    ]
    return areas[0], gained @ (gained.cumsum() / (gained + lost).cumsum()) / gained.sum(), areas[1]


def column(n, dtype):
    (y, standard), weight = data.standard(n), np.random.default_rng(2).random(n)
    usual = standard.astype(dtype)
    for distribution in data.DISTRIBUTIONS.values():
        score, ratios = distribution(np.random.default_rng(1), y, standard).astype(dtype), []
        for metric, answer in zip(METRICS.values(), expected(y, score, weight), strict=True):
            calls = {side: functools.partial(metric, y, each, weight) for side, each in enumerate((score, usual))}
            awkward, plain = in_turn(calls, seconds_each=0.2).values()
            assert_close(awkward.answer, answer, 1e-9)
            ratios.append(f"{awkward.least / plain.least:.1f}")
        yield " / ".join(ratios)


if __name__ == "__main__":
    columns = [list(column(*case)) for case in CASES.values()]
    print_table([" / ".join(METRICS), *CASES], zip(data.DISTRIBUTIONS, *columns, strict=True))
