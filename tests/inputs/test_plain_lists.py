"""Long lists of numbers are read in one pass, unless any item is of another kind."""

from decimal import Decimal

import numpy as np
import pytest

from fastroc._inputs.arrays import as_array
from fastroc._inputs.plain_lists import as_plain_numbers

FLOATS = [0.5, -0.0, np.inf, np.nan, 5e-324, 1e300] * 100
INTS = [0, 1, -1, 2**31 - 1, -(2**31), 103] * 100


def in_rows(numbers, kind=list):
    return [kind(numbers[start : start + 3]) for start in range(0, len(numbers), 3)]


@pytest.mark.parametrize("numbers", [FLOATS, INTS])
@pytest.mark.parametrize("arranged", [list, tuple, in_rows, lambda each: in_rows(each, tuple)])
def test_it_gives_what_numpy_does(numbers, arranged):
    ours, expected = as_plain_numbers(arranged(numbers)), np.asarray(arranged(numbers))
    assert (ours.shape, ours.dtype) == (expected.shape, expected.dtype)
    assert ours.tobytes() == expected.tobytes()


# Written by marshal, some of these are just as long as a float or an int.
@pytest.mark.parametrize(
    "stray", [True, None, "", "four", b"four", [], [1], 2**31, np.float32(1), Decimal(1), 1j]
)
@pytest.mark.parametrize("numbers", [FLOATS, INTS])
@pytest.mark.parametrize("arranged", [list, in_rows])
@pytest.mark.parametrize("place", [0, 301, -1])
def test_any_other_item_is_left_to_the_general_route(numbers, arranged, stray, place):
    values = list(numbers)
    values[place] = stray
    assert as_plain_numbers(arranged(values)) is None


@pytest.mark.parametrize("masked", [np.ma.masked, np.ma.array(1, mask=True)])
def test_a_masked_item_is_refused_at_its_own_place(masked):
    with pytest.raises(ValueError, match="missing value at row 300"):
        as_array([*[0, 1] * 150, masked], "y_true")
    with pytest.raises(ValueError, match=r"missing value at .*2.* 1"):
        as_array([[0, 1], [1, 0], np.ma.array([1, 1], mask=[False, True])], "y_true")


def test_floats_among_ints_are_left_to_it():
    assert as_plain_numbers([*INTS, 0.5]) is None
    assert as_plain_numbers([*FLOATS, 1]) is None


def test_uneven_rows_of_the_right_total_length_are_left_to_it():
    rows = in_rows(FLOATS)
    rows[5].append(rows[6].pop())
    assert as_plain_numbers(rows) is None


@pytest.mark.parametrize("last", [255, 256, -1, True, np.int8(3), 0.5, 2**40])
def test_small_labels_with_any_last_number(last):
    values = [0, 1, 2] * 100 + [last]
    np.testing.assert_array_equal(as_array(values, "y_true"), np.asarray(values), strict=True)
