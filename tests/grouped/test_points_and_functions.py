"""An operating point, or any function of the counts, for each group."""

import pickle

import numpy as np
import pytest

import fastroc
from fastroc.rates import RATE_NAMES

from .rows import KEY, SCORE, Y, both_weightings

pytestmark = pytest.mark.filterwarnings("error")


def sum_by_key(values):
    return [values[key == KEY].sum() for key in np.unique(KEY)]


@both_weightings
def test_a_point_for_each_group(weight):
    groups = fastroc.grouped_counts(Y, SCORE, KEY, sample_weight=weight)
    mass = np.ones(300) if weight is None else weight
    own = np.linspace(0, 1, len(groups))
    own_of_row = own[np.unique(KEY, return_inverse=True)[1]]
    for threshold, of_row in [(0.5, 0.5), (np.inf, np.inf), (-1, -1), (own, own_of_row)]:
        point = groups.at(threshold)
        is_flagged = of_row <= SCORE
        assert point.tp.tolist() == sum_by_key(mass * Y * is_flagged)
        assert point.tn.tolist() == sum_by_key(mass * (1 - Y) * ~is_flagged)
        assert point.flagged.tolist() == sum_by_key(mass * is_flagged)

    point = groups.at(0.5)
    for name in RATE_NAMES:
        expected = groups.metric(lambda counts, name=name: getattr(counts.at(0.5), name))
        np.testing.assert_allclose(getattr(point, name), expected, rtol=1e-14)
    assert pickle.loads(pickle.dumps(point)) == point
    assert repr(point) == f"<OperatingPoint: {len(groups)} groups>"


def test_a_point_of_groups_has_intervals_and_compares_as_numpy_does():
    groups = fastroc.grouped_counts(Y, np.float32(SCORE), np.arange(300) % 2)
    interval = groups.at(7 / 12).interval("recall")
    assert interval.low.tolist() == [
        groups[key].at(7 / 12).interval("recall").low for key in groups
    ]
    assert groups.at(7 / 12).flagged.sum() == (np.float32(SCORE) >= 7 / 12).sum()
    with pytest.raises(ValueError, match="there are 2 groups"):
        groups.at([0.1, 0.2, 0.3])


def test_any_function_of_each_group():
    groups = fastroc.grouped_counts(Y, SCORE, KEY)
    assert groups.metric(lambda counts: counts.positives).tolist() == sum_by_key(Y)
    assert np.isnan(groups.metric(lambda counts: None)).all()
    assert groups.mean(lambda counts: counts.roc_auc()) == groups.mean("roc_auc")
    with pytest.raises(ValueError, match="a single number") as caught:
        groups.metric(lambda counts: counts.tp)
    assert caught.value.__notes__ == ["The metric raised this for the group 0."]


def test_a_function_warns_once_for_all_groups():
    groups = fastroc.grouped_counts([1, 0, 1, 0, 1], [2, 1, 2, 1, 1], ["a", "a", "b", "b", "c"])
    with pytest.warns(UserWarning, match="2 of the 3 groups. For 'a': .* finer") as caught:
        groups.metric(lambda counts: counts.recall_at(fpr=0.01))
    assert len(caught) == 1
