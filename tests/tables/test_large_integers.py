"""Results do not depend on what the platform's long double is."""

import io
import pickle

import numpy as np
import pytest

import fastroc
from fastroc._storage import stored
from fastroc._tables import merging
from fastroc.integrations import _ranges


@pytest.fixture(params=["this platform", "Windows and Apple silicon"])
def any_long_double(request, monkeypatch):
    if request.param != "this platform":
        monkeypatch.setattr(np, "longdouble", np.float64)


def capped_counts(y, scores):
    accumulator = fastroc.Accumulator(max_bytes=1024)
    for rows in np.array_split(np.arange(len(y)), 3):
        accumulator.update(y[rows], scores[rows])
        accumulator.compute()
    return accumulator.compute()


@pytest.mark.usefixtures("any_long_double")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_integers_are_rounded_down_to_the_nearest_float(dtype):
    limits = np.iinfo(dtype)
    centres = [limits.min, -(2**60), -(2**53), 0, 2**53, 2**60, 2**63, limits.max]
    near = [centre + step for centre in centres for step in range(-2100, 2100, 7)]
    integers = [each for each in [*centres, *near] if limits.min <= each <= limits.max]

    floats = merging._floor_to_float64(np.array(integers, dtype))
    next_floats = np.nextafter(floats, np.inf)
    # Python compares a float with an integer exactly.
    for low, integer, high in zip(floats.tolist(), integers, next_floats.tolist(), strict=True):
        assert low <= integer < high


@pytest.mark.usefixtures("any_long_double")
@pytest.mark.parametrize(
    ("dtype", "start"),
    [("i8", 2**60), ("i8", -(2**60)), ("i8", 2**63 - 9000), ("u8", 2**64 - 9000)],
)
def test_capped_counts_of_large_integers_are_exact_at_their_thresholds(dtype, start):
    integers = range(start, start + 9000, 3)
    y = np.arange(len(integers)) % 2
    counts = capped_counts(y, np.array(integers, dtype))

    flagged = [sum(each >= edge for each in integers) for edge in counts.thresholds.tolist()]
    assert (counts.tp + counts.fp).tolist() == flagged


@pytest.mark.usefixtures("any_long_double")
@pytest.mark.parametrize("step", [-5, 5])
def test_an_integer_that_cuts_a_cell_is_not_rounded_to_its_edge(step):
    edge = 2**60
    counts = capped_counts(np.arange(200) % 2, edge + np.arange(-100, 100))
    assert counts.at(edge).tp == 50
    with pytest.raises(ValueError, match="on one side of"):
        counts.at(edge + step)


@pytest.mark.usefixtures("any_long_double", "both_scales")
@pytest.mark.parametrize("compute_between", [False, True])
@pytest.mark.parametrize(("signed", "unsigned"), [(-(2**60), 2**60), (2**60, 2**64 - 200)])
def test_signed_and_unsigned_integers_are_joined_as_integers(signed, unsigned, compute_between):
    accumulator = fastroc.Accumulator()
    expected = []
    for start, dtype in ((signed, np.int64), (unsigned, np.uint64)):
        integers = range(start, start + 100)
        expected.extend(integers)
        accumulator.update(np.arange(100) % 2, np.array(integers, dtype))
        if compute_between:
            accumulator.compute()
    assert accumulator.compute().thresholds.tolist() == expected[::-1]


@pytest.mark.usefixtures("any_long_double")
def test_a_cluster_with_no_cuts_takes_large_integers():
    part = _ranges.count_block(None, [0, 1], np.array([2**60, 2**60 + 1]), None)
    assert _ranges.range_bounds(part.table, np.empty(0)) == [0, 2]


def test_scores_that_no_dtype_holds_are_refused(monkeypatch):
    monkeypatch.setattr(np, "longdouble", np.float64)
    large = fastroc.threshold_counts([0, 1], np.array([2**64 - 2, 2**64 - 1], np.uint64))
    for others in ([0.25, 0.5], [-1, 1]):
        with pytest.raises(ValueError, match="No dtype on this platform"):
            large + fastroc.threshold_counts([0, 1], others)


@pytest.mark.skipif(np.dtype(np.longdouble).itemsize == 8, reason="needs extended precision")
@pytest.mark.parametrize("bits", [53, 106])
def test_long_doubles_of_another_platform_are_refused(monkeypatch, bits):
    extended = fastroc.threshold_counts([0, 1], np.array([0.25, 0.5], np.longdouble))
    plain = fastroc.threshold_counts([0, 1], [0.25, 0.5])
    file = io.BytesIO()
    extended.save(file)
    pickles = [pickle.dumps(extended), pickle.dumps(plain)]
    assert fastroc.ThresholdCounts.load(file) == pickle.loads(pickles[0]) == extended

    monkeypatch.setattr(stored, "_LONG_DOUBLE_BITS", bits)
    with pytest.raises(ValueError, match=r"^This file holds long doubles"):
        fastroc.ThresholdCounts.load(file)
    with pytest.raises(ValueError, match=r"^This pickle holds long doubles"):
        pickle.loads(pickles[0])
    assert pickle.loads(pickles[1]) == plain
