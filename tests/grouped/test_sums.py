"""Sums of grouped counts."""

import numpy as np
import pandas as pd
import pytest

import fastroc
from fastroc._tables import merging

from .rows import KEY, SCORE, Y, both_weightings

pytestmark = pytest.mark.filterwarnings("error")


KEY_KINDS = {
    "integers": lambda key: key,
    "text": lambda key: key.astype(str),
    "dates": lambda key: key.astype("datetime64[D]"),
    "categories": lambda key: pd.Series(key.astype(str), dtype="category", name="user"),
    "two columns": lambda key: {"odd": key % 2 == 1, "user": key.astype(str)},
}


@both_weightings
@pytest.mark.parametrize("keys_of", KEY_KINDS.values(), ids=KEY_KINDS)
def test_batches_add_up_to_the_whole(keys_of, weight):
    def counted(rows):
        weights = None if weight is None else weight[rows]
        return fastroc.grouped_counts(
            Y[rows], SCORE[rows], keys_of(KEY[rows]), sample_weight=weights
        )

    whole = counted(slice(None))
    parts = [counted(rows) for rows in np.split(np.arange(300), [7, 100])]
    assert sum(parts) == whole
    assert parts[2] + (parts[0] + parts[1]) == whole
    assert counted(KEY > 5) + counted(KEY <= 5) == whole
    assert (whole + whole).sizes.tolist() == (2 * whole.sizes).tolist()


def test_sums_keep_keys_and_scores_of_different_dtypes_apart():
    first = fastroc.grouped_counts([1, 0], np.float32([0.1, 0.1]), [2**62, 2**62 + 1])
    second = fastroc.grouped_counts(
        [0, 1], [0.1, 0.5], np.uint64([2**62, 2**63]), sample_weight=[0.5, 2]
    )
    total = first + second
    assert list(total) == [2**62, 2**62 + 1, 2**63]
    assert total.sizes.tolist() == [1.5, 1, 2]
    assert total[2**62].roc_auc() == 1


@pytest.mark.parametrize(
    ("keys", "options", "message"),
    [
        (["1", "2"], {}, "cannot be sorted"),
        (np.array([1, 2], "datetime64[ns]"), {}, "Give both one dtype"),
        ({"user": [1, 2]}, {}, "key columns"),
        ([1, 2], {"pos_label": 0}, "pos_label"),
    ],
)
def test_unlike_groups_do_not_add(keys, options, message):
    groups = fastroc.grouped_counts([1, 0], [2, 1], [1, 2])
    with pytest.raises(ValueError, match=message):
        groups + fastroc.grouped_counts([1, 0], [2, 1], keys, **options)


@pytest.mark.parametrize("keys_of", [lambda rows: rows % 7, lambda rows: (rows // 9).astype(str)])
def test_a_long_sum_merges_each_row_only_a_few_times(monkeypatch, keys_of):
    rng = np.random.default_rng(0)
    y, score, keys = rng.integers(0, 2, 2560), rng.random(2560), keys_of(np.arange(2560))
    batches = zip(*(np.split(column, 128) for column in (y, score, keys)), strict=True)
    counts = [fastroc.grouped_counts(*batch) for batch in batches]
    merged_rows, add = [], merging.add

    def counted_add(first, second):
        merged_rows.append(len(first.tp) + len(second.tp))
        return add(first, second)

    monkeypatch.setattr(merging, "add", counted_add)
    halves = sum(counts[:50]), sum(counts[50:])
    assert halves[0] + halves[1] == fastroc.grouped_counts(y, score, keys)
    assert halves[0] == fastroc.grouped_counts(y[:1000], score[:1000], keys[:1000])
    assert sum(merged_rows) < 12 * len(y)


def test_keys_that_do_not_compare_are_refused_at_the_plus_however_few_they_are():
    many = fastroc.grouped_counts([0, 1] * 50, range(100), ["a"] * 100)
    with pytest.raises((TypeError, ValueError), match="groups"):
        many + fastroc.grouped_counts([1], [0], [7])
