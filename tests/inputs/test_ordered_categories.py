"""Ordered categories as scores."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastroc
from fastroc.integrations import dask as on_dask

from .frames import TAKE_CONTAINERS, WORDS, quietly, with_index

pytestmark = [
    pytest.mark.filterwarnings("error", "ignore:.*too narrow"),
    pytest.mark.usefixtures("dask_without_threads"),
]


def ordered_in_arrow(values, categories):
    ranks = [None if value is None else categories.index(value) for value in values]
    return pa.DictionaryArray.from_arrays(pa.array(ranks, pa.int8()), categories, ordered=True)


ORDERED = {
    "pandas": lambda values, order: pd.Series(pd.Categorical(values, order, ordered=True)),
    "pandas array": lambda values, order: pd.Categorical(values, order, ordered=True),
    "pandas frame": lambda values, order: ORDERED["pandas"](values, order).to_frame("risk"),
    "pandas on arrow": lambda values, order: pd.Series(
        pd.arrays.ArrowExtensionArray(ordered_in_arrow(values, order))
    ),
    "polars": lambda values, order: pl.Series(values, dtype=pl.Enum(order)),
    "polars frame": lambda values, order: ORDERED["polars"](values, order).to_frame("risk"),
    "arrow": ordered_in_arrow,
    "arrow chunks": lambda values, order: pa.chunked_array(
        [ordered_in_arrow(part, order) for part in (values[:1], values[1:])]
    ),
    "arrow table": lambda values, order: pa.table({"risk": ordered_in_arrow(values, order)}),
}


@pytest.mark.parametrize("container", ORDERED)
def test_words_rank_in_their_declared_order(container):
    make, y = ORDERED[container], [0, 0, 1, 1]
    counts = fastroc.threshold_counts(y, make(["low", "mid", "mid", "high"], WORDS))
    assert counts.roc_auc() == 0.875
    assert counts.thresholds.tolist() == [2, 1, 0]
    with pytest.raises(ValueError, match="missing value at row 1"):
        fastroc.threshold_counts(y, make(["low", None, "mid", "high"], WORDS))
    with pytest.raises(ValueError, match="numbers do not ascend"):
        fastroc.roc_auc_score(y, make(["3", "2", "2", "1"], ["3", "2", "1"]))
    assert fastroc.roc_auc_score(y, make(["2", "9", "9", "10"], ["2", "9", "10"])) == 0.875


def ranks_only(entry):
    return entry.kind in ("binary", "multilabel") and "monotone" not in entry.exempt


@pytest.mark.parametrize("entry", list(filter(ranks_only, TAKE_CONTAINERS)), ids=str)
def test_ordered_categories_at_every_entry_point(entry):
    columns = entry.columns()
    ranks = (columns["score"] * 3).astype(np.int64)

    def graded(categories):
        dtype = pd.CategoricalDtype(categories, ordered=True)
        return columns | {"score": with_index(np.array(categories)[ranks], None).astype(dtype)}

    expected = quietly(entry, columns | {"score": ranks})
    np.testing.assert_equal(quietly(entry, graded(WORDS)), expected)

    # Numbers keep their values, and must not contradict the declared order.
    expected = quietly(entry, columns | {"score": ranks + 5})
    np.testing.assert_equal(quietly(entry, graded([5, 6, 7])), expected)
    with pytest.raises(ValueError, match="numbers do not ascend"):
        entry(graded([3, 2, 1]))


def test_bins_and_totals_rank_in_their_order():
    bins = pd.cut(pd.Series([0.1, 0.5, 0.6, 0.9]), [0, 0.3, 0.7, 1])
    assert fastroc.evaluate([0, 0, 1, 1], bins).models[0].roc_auc == 0.875
    grades = pd.Categorical(["mid", "high", "low"], WORDS, ordered=True)
    assert fastroc.counts_from_totals(grades, [1, 1, 0], [1, 0, 1]).roc_auc() == 0.875


def test_categories_without_one_order_are_refused():
    chunks = [ordered_in_arrow(["low"], WORDS), ordered_in_arrow(["high"], WORDS[::-1])]
    for scores in (pd.Categorical(["low", "high"]), pa.chunked_array(chunks)):
        with pytest.raises(ValueError, match="must hold numbers"):
            fastroc.roc_auc_score([0, 1], scores)
    with pytest.raises(ValueError, match="must hold numbers"):
        fastroc.log_loss([0, 1], pd.Categorical(["low", "high"], ["low", "high"], ordered=True))


@pytest.mark.parametrize("has_classes", [False, True])
def test_batches_must_share_their_categories(has_classes):
    def fed(accumulator, categories):
        y, scores = [0, 1], pd.Categorical(["low", "high"], categories, ordered=True)
        if has_classes:
            y, scores = [[0, 0], [1, 1]], pd.DataFrame({"a": scores, "b": scores})
        accumulator.update(y, scores)
        return accumulator

    new = fastroc.ClassAccumulator if has_classes else fastroc.Accumulator
    accumulator = fed(fed(new(), WORDS), WORDS)
    before = accumulator.compute()
    assert before.roc_auc() == 1

    with pytest.raises(ValueError, match=r"\{'low', 'high'\}, but other rows had \{'low', 'mid'"):
        fed(accumulator, ["low", "high"])
    with pytest.raises(ValueError, match="same categories"):
        accumulator + fed(new(), ["low", "high"])
    assert accumulator.compute() == before

    accumulator.reset()
    assert fed(accumulator, ["low", "high"]).compute().roc_auc() == 1


def test_dask_ranks_only_categories_that_all_blocks_share():
    frame = pd.DataFrame({"y": [0, 0, 1, 1], "risk": ["low", "mid", "mid", "high"]})
    lazy = dd.from_pandas(frame, npartitions=2)
    known = lazy.risk.astype(pd.CategoricalDtype(WORDS, ordered=True))
    assert on_dask.roc_auc_score(lazy.y, known) == 0.875
    assert on_dask.threshold_counts(lazy.y, known).roc_auc() == 0.875

    unknown = lazy.risk.astype("category").cat.as_ordered()
    with pytest.raises(ValueError, match="must hold numbers"):
        on_dask.roc_auc_score(lazy.y, unknown)
    with pytest.raises(ValueError, match="must hold numbers"):
        on_dask.class_counts(lazy.y, lazy.assign(a=unknown, b=known)[["a", "b"]])
