"""Labels that their own container holds as codes."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastroc
from fastroc import _tuning
from fastroc._inputs.coded import Coded
from fastroc._inputs.labels import as_labels

from .rows import EIGHTHS, SCORE, Y

CODED = {
    "pandas categories": lambda text: pd.Series(
        pd.Categorical(text, ["unused", *dict.fromkeys(text)])
    ),
    "pandas text": pd.Series,
    "pandas objects": lambda text: pd.Series(text, dtype=object),
    "pandas objects, none shared": lambda text: pd.Series(
        np.array(text).astype(object), dtype=object
    ),
    "pandas frame": lambda text: pd.DataFrame({"y": text}),
    "polars text": pl.Series,
    "polars categories": lambda text: pl.Series(text, dtype=pl.Categorical),
    "polars enum": lambda text: pl.Series(
        text, dtype=pl.Enum([*map(str, range(5000)), *dict.fromkeys(text)])
    ),
    "arrow text": lambda text: pa.chunked_array([text[:9], [], text[9:]], pa.string()),
    "arrow views": lambda text: pa.array(text, pa.string_view()),
    "arrow slice": lambda text: pa.array(["unused", *text]).dictionary_encode()[1:],
    "arrow dictionaries": lambda text: pa.chunked_array(
        [pa.array(p).dictionary_encode() for p in (text[:9], text[9:])]
    ),
    "arrow repeats": lambda text: pa.DictionaryArray.from_arrays(np.arange(len(text)), text),
}


@pytest.mark.parametrize("container", CODED)
@pytest.mark.parametrize("classes", [1, 2, 3, 40])
@pytest.mark.parametrize("head", [2, 256])  # A label may first occur past the head.
def test_codes_stand_for_their_text(monkeypatch, miniature, container, classes, head):
    monkeypatch.setattr(_tuning, "HEAD_ROWS", head)
    text = [f"é{label}" for label in np.random.default_rng(classes).integers(0, classes, 60)]
    labels = CODED[container](text)
    assert isinstance(as_labels(labels, "y_true"), Coded) or (
        "objects" in container and classes > 2
    )
    assert np.asarray(as_labels(labels, "y_true")).tolist() == text
    for options in (
        {"pos_label": text[5]},
        {"pos_label": "absent"},
        {},
        {"pos_label": text[5], "ignore_label": "é0"},
    ):
        found = []
        for each in (labels, np.array(text)):
            try:
                found.append(fastroc.threshold_counts(each, SCORE, **options))
            except ValueError as error:
                found.append(str(error))
        assert found[0] == found[1]
    assert fastroc.accuracy_score(labels, CODED[container](text[::-1])) == np.mean(
        np.array(text) == text[::-1]
    )


@pytest.mark.parametrize("classes", [(0, 1), (0.0, 1.0), (False, True), (7, 3)])
def test_categories_that_are_numbers(classes):
    plain = np.array(classes)[Y]
    labels, shares = pd.Series(pd.Categorical(plain, classes)), np.c_[1 - EIGHTHS, EIGHTHS]
    assert fastroc.roc_auc_score(labels, SCORE) == fastroc.roc_auc_score(plain, SCORE)
    assert repr(fastroc.class_counts(labels, shares)) == repr(fastroc.class_counts(plain, shares))
