"""The shortcut for many columns with few positives, on both sides of each of its switch-overs."""

import numpy as np
import pytest
from sklearn import metrics

import fastroc
from fastroc import _tuning
from fastroc._sorting import wide
from fastroc._tables.areas import PAIR_AREA, roc_area

from .. import oracle, reference


@pytest.fixture
def taken(monkeypatch):
    """How many columns the wide shortcut took, in each call."""
    calls, areas = [], wide.areas
    monkeypatch.setattr(wide, "areas", lambda *args: calls.append(args[-1].sum()) or areas(*args))
    return calls


def matrix(seed, length, sizes, dtype=np.float32):
    """Columns with so many positives, whose scores are distinct, tied, huge or tiny."""
    rng, limits = np.random.default_rng(seed), np.finfo(dtype)
    y = rng.permuted(np.arange(length)[:, None] < np.array(sizes), axis=0)
    scores = (rng.normal(size=y.shape) + y).astype(dtype)
    scores[:, 1::3] = scores[:, 1::3].round()
    extremes = [
        limits.min,
        -limits.smallest_subnormal,
        -0.0,
        0.0,
        limits.smallest_subnormal,
        limits.max,
    ]
    scores[:, 2::6] = rng.choice(extremes, scores[:, 2::6].shape)
    return y, scores


def assert_as_by_sorting(y, scores):
    for function in (fastroc.roc_auc_score, fastroc.average_precision_score):
        ours = function(y, scores, average=None)
        with reference.without_the_sorting_kernels():
            assert list(ours) == [function(*columns) for columns in zip(y.T, scores.T, strict=True)]


@pytest.mark.parametrize("seed", range(12))
def test_random_columns_against_the_oracle(seed, taken, monkeypatch):
    for name, value in {
        "WIDE_ROWS": 1,
        "WIDE_COLUMNS": 2,
        "WIDE_ROWS_PER_POSITIVE": 1,
        "ROWS_PER_THREAD": 50,
    }.items():
        monkeypatch.setattr(_tuning, name, value)
    fastroc.set_num_threads(1 + seed % 3)
    most, count = (1, 7, 8, 39, 40, 72)[seed % 6], (2, 63, 65, 130)[seed % 4]
    sizes = [most, *np.random.default_rng(seed).integers(1, most + 1, count - 1)]
    y, scores = matrix(seed, 80, sizes, (np.float32, np.float64)[seed // 6])
    assert_as_by_sorting(y, scores)
    expected = [
        float(oracle.roc_auc(y[:, column], scores[:, column])) for column in range(min(count, 3))
    ]
    assert list(fastroc.roc_auc_score(y, scores, average=None)[:3]) == expected
    assert taken == [count] * 3


@pytest.mark.parametrize(
    ("length", "sizes", "expected"),
    [
        (4000, [62] * 64, 64),
        (3999, [9] * 64, None),
        (4000, [9] * 63, None),
        (4000, [63] * 12 + [9] * 52, 52),
        (4000, [63] * 13 + [9] * 51, None),
        (16_400, [9, 255, 256] + [9] * 61, 63),
    ],
)
def test_each_switch_over(length, sizes, expected, taken):
    assert_as_by_sorting(*matrix(0, length, sizes))
    assert taken == ([expected] * 2 if expected else [])


def test_common_rare_and_absent_classes(taken):
    rng = np.random.default_rng(0)
    y, scores = (
        np.minimum(rng.zipf(1.4, 4000), 69),
        rng.dirichlet(np.ones(70), 4000).astype(np.float32),
    )
    with pytest.warns(fastroc.UndefinedMetricWarning):
        areas = fastroc.roc_auc_score(y, scores, multi_class="ovr", average=None, labels=range(70))
    assert np.isnan(areas[0])
    assert areas[1:] == pytest.approx(
        metrics.roc_auc_score(np.eye(70)[y, 1:], scores[:, 1:], average=None)
    )
    assert 56 <= taken[0] < 70


def test_what_it_cannot_take_is_sorted(taken):
    y, scores = matrix(0, 4000, [9] * 64)
    scores = scores.clip(-9, 9)
    for other in (np.asfortranarray(scores), scores.astype(np.float16), scores.astype(int)):
        assert wide.suited_columns(y, other, PAIR_AREA) is None
    assert wide.suited_columns(y, scores, roc_area(0.5, is_unweighted=True)) is None
    with reference.without_the_sorting_kernels():
        weighted = fastroc.roc_auc_score(y, scores, sample_weight=np.arange(4000))
    assert fastroc.roc_auc_score(y, scores, sample_weight=np.arange(4000)) == pytest.approx(
        weighted
    )
    assert not taken
    assert fastroc.roc_auc_score(y, scores.astype(">f4")) == fastroc.roc_auc_score(y, scores)


def test_scores_that_turn_bad_after_the_gate_stay_in_their_slots():
    scores = np.random.default_rng(0).choice(np.float32([np.nan, np.inf, -np.inf, 0]), (50, 3))
    tables = wide._tables(scores, 0, scores[:39].T.ravel(), np.array([39, 39, 39]))
    assert list(tables.positives + tables.negatives) == [50, 50, 50]
