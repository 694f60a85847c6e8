"""Rows of three classes, and ways to put them in frames."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from ..entry_points import ENTRY_POINTS, columns_of

# The adapters of the others hand arrays to the entry point, whatever they are given.
TAKE_CONTAINERS = [
    entry for entry in ENTRY_POINTS if entry.is_installed and "containers" not in entry.exempt
]

FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


WORDS = ["low", "mid", "high"]

NUMBER = columns_of("multiclass")["y"]

CHANCES = columns_of("multiclass")["score"]

WORD = np.array(WORDS)[NUMBER]


def named(matrix, names, order=(0, 1, 2)):
    """Return a dict of a matrix's columns under their names, in some order."""
    return {names[column]: matrix[:, column].copy() for column in order}


def with_index(column, index):
    container = pd.Series if column.ndim == 1 else pd.DataFrame
    return container(column, index=index)


def quietly(entry, columns):
    """Return an entry point's numbers, whatever it says of so few rows."""
    with warnings.catch_warnings(action="ignore"):
        return entry(columns)
