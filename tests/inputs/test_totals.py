"""Totals at each score, which may be rows or sums of weights."""

import pytest

import fastroc

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*too narrow")


def test_whole_totals_may_be_weights():
    totals = [0.9, 0.1], [30, 10], [100, 900]
    weighted = fastroc.counts_from_totals(*totals, weighted=True)
    assert weighted == fastroc.threshold_counts(
        [1, 1, 0, 0], [0.9, 0.1, 0.9, 0.1], [30.0, 10.0, 100.0, 900.0]
    )
    with pytest.raises(ValueError, match="sums of weights"):
        weighted.at(0.5).interval("precision")

    rows = fastroc.counts_from_totals([0.9, 0.1], [30.0, 10.0], [100, 900], weighted=False)
    expected = fastroc.counts_from_totals(*totals).at(0.5).interval("precision")
    assert rows.at(0.5).interval("precision") == expected


def test_rows_cannot_be_fractions():
    with pytest.raises(ValueError, match=r"negatives holds 0.5 at row 1.*weighted=True"):
        fastroc.counts_from_totals([2, 1], [1, 1], [1, 0.5], weighted=False)
    with pytest.raises(ValueError, match="weighted is 'yes'"):
        fastroc.counts_from_totals([2, 1], [1, 1], [1, 1], weighted="yes")
