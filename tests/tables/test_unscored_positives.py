"""Precision when some positives have no score."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

import fastroc

from .. import oracle
from ..samples import both_weightings, problem

pytestmark = pytest.mark.filterwarnings("error")


def best_precision(rows, least_tp):
    return max((Fraction(tp) / (tp + fp) for _, tp, fp in rows if tp >= least_tp), default=0)


@both_weightings
@pytest.mark.parametrize("n_missed", [0, 5])
def test_precision_when_some_positives_have_no_score(n_missed, is_weighted):
    for seed in range(15):
        y, score, weight = problem(seed, 24, weighted=is_weighted)
        rows = oracle.table(y, score, weight)
        found = rows[-1][1]
        total = found + n_missed
        counts = fastroc.threshold_counts(y, score, weight)
        given = {"total_positives": float(total)} if n_missed else {}

        plain = oracle.average_precision(y, score, weight) * found / total
        assert counts.average_precision(**given) == pytest.approx(float(plain))

        steps = pairwise([0, *(tp for _, tp, _ in rows)])
        area = sum((tp - before) * best_precision(rows, tp) for before, tp in steps) / total
        assert counts.average_precision(interpolated=True, **given) == pytest.approx(float(area))

        expected = [float(best_precision(rows, Fraction(step, 20) * total)) for step in range(21)]
        assert counts.precision_at(np.arange(21) / 20, **given) == pytest.approx(expected)
        assert counts.precision_at(recall=0.5, **given) == pytest.approx(expected[10])


def test_a_detector_that_found_nothing_scores_zero():
    for counts in (fastroc.threshold_counts([0, 0], [2, 1]), fastroc.Accumulator().compute()):
        assert counts.average_precision(total_positives=3) == 0
        assert counts.average_precision(total_positives=3, interpolated=True) == 0
        assert counts.precision_at([0, 0.5], total_positives=3).tolist() == [0, 0]
        assert type(counts.precision_at(0, total_positives=3)) is float
        with pytest.warns(fastroc.UndefinedMetricWarning, match="no positive"):
            assert np.isnan(counts.average_precision(total_positives=0))
        with pytest.warns(fastroc.UndefinedMetricWarning, match="no positive"):
            assert np.isnan(counts.precision_at(0.5))


def test_total_positives_includes_those_that_were_seen():
    counts = fastroc.threshold_counts([1, 1, 1], [3, 2, 1])
    for total in (2, -1, np.inf, np.nan):
        with pytest.raises(ValueError, match="total_positives is"):
            counts.average_precision(total_positives=total)
        with pytest.raises(ValueError, match="total_positives is"):
            counts.precision_at(0.5, total_positives=total)
    tenths = fastroc.threshold_counts([1, 1, 1], [3, 2, 1], np.full(3, 0.1))
    assert tenths.average_precision(total_positives=0.3) == 1
    assert tenths.precision_at(1, total_positives=0.3) == 1


def test_the_error_for_minus_infinity_points_to_total_positives():
    with pytest.raises(ValueError, match="total_positives"):
        fastroc.average_precision_score([1, 0, 1], [0.9, 0.5, -np.inf])
