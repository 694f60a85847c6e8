"""Dask arguments to the functions that work in memory."""

import warnings

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import fastroc

from ..entry_points import ENTRY_POINTS
from .rows import SCORE, Y


@pytest.mark.parametrize(
    "entry",
    [entry for entry in ENTRY_POINTS if entry.is_installed and "integrations." not in entry.name],
    ids=str,
)
def test_lazy_arguments_are_computed_together(entry):
    warnings.simplefilter("ignore", UserWarning)
    columns, graphs = entry.columns(weighted="weights" not in entry.exempt), []
    if entry.name.startswith("plot_"):
        del columns["y"]  # The stand-in for an estimator reads it first.

    def scheduler(graph, keys, **options):
        graphs.append(graph)
        return dask.get(graph, keys)

    with dask.config.set(scheduler=scheduler):
        found = entry(
            entry.columns() | {name: da.from_array(column, 20) for name, column in columns.items()}
        )
    np.testing.assert_equal(found, entry(entry.columns() | columns))
    assert len(graphs) == 1


def test_shuffled_columns_keep_their_pairing_and_arrays_made_from_them_are_refused():
    warnings.simplefilter("error", UserWarning)
    frame = pd.DataFrame({"key": range(60), "y": Y, "score": SCORE, "day": np.arange(60) % 2})
    lazy = dd.from_pandas(frame, 4)
    joined = lazy[["key", "y"]].merge(lazy[["key", "score", "day"]], on="key")
    groups = fastroc.grouped_counts(joined.y > 0, joined.score + 0, {"day": joined.day})
    assert groups == fastroc.grouped_counts(Y, SCORE, frame[["day"]])
    both = joined[["y", "score"]].values
    assert fastroc.roc_auc_score(both[:, 0], both[:, 1]) == fastroc.roc_auc_score(
        lazy.y, lazy.score.values
    )
    with pytest.raises(ValueError, match="columns as they are"):
        fastroc.roc_auc_score(joined.y.values, joined.score.values)
