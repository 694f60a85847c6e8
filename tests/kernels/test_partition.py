"""The partition pass by itself, with sentinels on both sides of every array that it is given."""

import itertools

import numpy as np
import pytest

from fastroc import _tuning
from fastroc._constants import BLOCK_ROWS
from fastroc._native import kernels
from fastroc._sorting.radix.partitioning import plan_buckets

from ..samples import SHAPES, Guarded, labels_of, scores_of

# Rows go in batches of 64, labels in batches of 512, and buckets in blocks.
SIZES = [1, 63, 64, 65, BLOCK_ROWS - 1, BLOCK_ROWS, BLOCK_ROWS + 1, 511, 513, 5000]


def partitioned(y, score, weight, plan):
    """Give the kernel's three totals, and each bucket's rows, as words."""
    n_buckets = int(plan.bucket_of_cell[-1]) + 1
    n_blocks = n_buckets + len(y) // BLOCK_ROWS + 1
    item_dtype = f"u{score.itemsize}" if weight is None else "u8"
    words_per_row = 1 if weight is None else 2
    first_places = np.arange(n_buckets, dtype=np.uint64) * np.uint64(BLOCK_ROWS)

    cursors = Guarded(first_places)
    next_block = Guarded(np.zeros(n_blocks, np.uint64))
    items = Guarded(np.zeros(n_blocks * BLOCK_ROWS * words_per_row, item_dtype))
    # Reading past the input would find a bad label, or make a sum NaN.
    *totals, free_start = kernels.partition.partition(
        Guarded(y, 7).array,
        y.itemsize,
        1,
        Guarded(score, np.nan).array,
        None if weight is None else Guarded(weight, np.nan).array,
        plan.key_ranges,
        plan.bucket_of_cell,
        cursors.array,
        next_block.array,
        n_buckets * BLOCK_ROWS,
        items.array,
    )
    assert [each.is_intact() for each in (cursors, next_block, items)] == [True] * 3
    assert free_start <= n_blocks * BLOCK_ROWS

    # The last bucket holds only padding.
    rows = items.array.reshape(-1, words_per_row)
    chains = zip(first_places[:-1].tolist(), cursors.array[:-1].tolist(), strict=True)
    return totals, [rows[places_of(*chain, next_block.array)] for chain in chains]


def places_of(start, cursor, next_block):
    """Follow a chain of blocks to its cursor."""
    places = []
    while cursor >= start + BLOCK_ROWS:
        places.extend(range(start, start + BLOCK_ROWS))
        start = int(next_block[start // BLOCK_ROWS])
    return [*places, *range(start, cursor)]


@pytest.fixture(autouse=True)
def _short_buckets(monkeypatch):
    monkeypatch.setattr(_tuning, "BUCKET_ROWS", 300)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_row_lands_once_in_buckets_of_descending_scores(shape, dtype):
    for n in SIZES:
        y, score = labels_of(n), scores_of(shape, n, dtype)
        plan = plan_buckets(score)
        totals, buckets = partitioned(y, score, np.arange(n, dtype=float), plan)
        numbers = [bucket[:, 1].view(float).astype(int) for bucket in buckets]

        assert totals == [y.sum(), np.flatnonzero(y).sum(), np.flatnonzero(y == 0).sum()]
        assert sorted(np.concatenate(numbers)) == list(range(n))
        for place, (bucket, rows) in enumerate(zip(buckets, numbers, strict=True)):
            assert np.array_equal(rows, np.sort(rows))
            assert np.array_equal(bucket[:, 0] % 2, y[rows])
            assert ((score[rows] < 0) == (place >= plan.first_negative_bucket)).all()
        filled = [score[rows] for rows in numbers if len(rows)]
        assert all(upper.min() > lower.max() for upper, lower in itertools.pairwise(filled))

        # Without a payload, the same items go to the same places.
        totals, bare_buckets = partitioned(y, score, None, plan)
        assert totals == [y.sum(), 0, 0]
        for bare, bucket in zip(bare_buckets, buckets, strict=True):
            assert np.array_equal(bare[:, 0], bucket[:, 0].astype(bare.dtype))


@pytest.mark.parametrize("tie", [1e30, 0.5, -1e30])
def test_one_bucket_has_room_for_all_the_rows_of_a_plan_that_does_not_fit(tie):
    plan = plan_buckets(scores_of("logits", 5000, float))
    for n in SIZES:
        _, buckets = partitioned(labels_of(n), np.full(n, tie), None, plan)
        assert [len(bucket) for bucket in buckets if len(bucket)] == [n]


@pytest.mark.parametrize(("label", "score"), [(2, 0.5), (1, np.nan), (0, np.inf), (0, -np.inf)])
def test_a_bad_last_row_is_reported_and_writes_nothing_out_of_place(label, score):
    for n in SIZES:
        y, scores = labels_of(n), scores_of("logits", n, float)
        plan = plan_buckets(scores)
        y[-1], scores[-1] = label, score
        totals, _ = partitioned(y, scores, None, plan)
        assert totals[0] == -1
