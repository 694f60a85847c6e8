"""A column that holds a vector in each row."""

import warnings

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastroc
from fastroc.integrations import dask as on_dask

from .frames import CHANCES, FRAMES, NUMBER, TAKE_CONTAINERS

pytestmark = [
    pytest.mark.filterwarnings("error", "ignore:.*too narrow"),
    pytest.mark.usefixtures("dask_without_threads"),
]


VECTORS = {
    "pandas lists": pd.Series,
    "pandas arrays": lambda rows: pd.Series([np.array(row) for row in rows]),
    "pandas on arrow": lambda rows: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(rows))),
    "polars list": pl.Series,
    "polars array": lambda rows: pl.Series(rows).list.to_array(3),
    "arrow list": lambda rows: pa.array([rows[-1], *rows])[1:],
    "arrow chunks": lambda rows: pa.chunked_array([rows[:1], rows[1:]]),
    "arrow fixed size": lambda rows: pa.FixedSizeListArray.from_arrays(pa.array(rows).flatten(), 3),
}


@pytest.mark.parametrize(
    "entry", [entry for entry in TAKE_CONTAINERS if entry.columns()["score"].ndim == 2], ids=str
)
def test_a_column_of_vectors_is_a_matrix(entry):
    warnings.simplefilter("ignore", UserWarning)
    columns = entry.columns()
    expected = entry(columns)
    for container, make in VECTORS.items():
        vectors = {name: make(each.tolist()) for name, each in columns.items() if each.ndim == 2}
        np.testing.assert_equal(entry(columns | vectors), expected, err_msg=container)


def test_a_dask_column_of_vectors(tmp_path):
    pd.DataFrame({"y": NUMBER, "p": CHANCES.tolist()}).to_parquet(tmp_path / "rows.parquet")
    lazy = dd.read_parquet(tmp_path / "rows.parquet").repartition(npartitions=3)
    assert on_dask.class_counts(lazy.y, lazy.p) == fastroc.class_counts(NUMBER, CHANCES)


@pytest.mark.parametrize("frame", FRAMES)
def test_a_frame_of_one_column_of_vectors(frame):
    scores = frame({"p": CHANCES.tolist()})
    assert fastroc.class_counts(NUMBER, scores) == fastroc.class_counts(NUMBER, CHANCES)


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([1.0], "2 at row 0, and 1 at row 1"),
        ([], "2 at row 0, and 0 at row 1"),
        (None, "y_score holds .* at row 1"),
        ([0.5, None], r"y_score holds .* at position \(1, 1\)"),
    ],
)
def test_faulty_vectors(make, row, message):
    with pytest.raises(ValueError, match=message):
        fastroc.class_counts([0, 1, 1], make([[0.5, 0.5], row, [0.2, 0.8]]))


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array])
def test_vectors_of_labels_may_have_gaps(make):
    tags = make([[1, None], [0, 1], [None, 0]])
    scores = [[0.8, 0.9], [0.2, 0.7], [0.9, 0.1]]
    assert fastroc.class_counts(tags, scores, ignore_label=np.nan).roc_auc() == 1


def test_arrow_dictionary_of_string_views():
    words = pa.array(["ham", "spam"], pa.string_view())
    y, score = pa.DictionaryArray.from_arrays([0, 1, 0, 1], words), [1, 2, 3, 4]
    assert fastroc.roc_auc_score(y, score) == 0.75
    assert list(fastroc.grouped_counts([0, 0, 1, 1], score, y)) == ["ham", "spam"]

    holed = pa.DictionaryArray.from_arrays(pa.array([0, 1, None, 1]), words)
    counts = fastroc.threshold_counts(holed, score, pos_label="spam", ignore_label=np.nan)
    assert counts.roc_auc() == 1
    with pytest.raises(ValueError, match="y_true holds a missing value at row 2"):
        fastroc.roc_auc_score(holed, score)
