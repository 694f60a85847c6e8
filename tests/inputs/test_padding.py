"""Masks, and the padding that `ignore_label` drops."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastroc
from fastroc import _tuning

from .. import oracle
from .rows import SCORE, WEIGHT, Y

KEPT = np.arange(60) % 7 != 0


@pytest.mark.parametrize("shape", [(60,), (60, 1), (3, 4, 5), (3, 1, 4, 5)])
@pytest.mark.parametrize("padding", [255, -100, np.nan, np.float32("nan")])
def test_padding_is_dropped_whatever_it_holds(shape, padding):
    padded = (
        np.where(KEPT, *pair).reshape(shape)
        for pair in ((Y, padding), (SCORE, np.nan), (WEIGHT, -1))
    )
    expected = fastroc.threshold_counts(Y[KEPT], SCORE[KEPT], WEIGHT[KEPT])
    assert fastroc.threshold_counts(*padded, ignore_label=padding) == expected


def test_a_mask_may_lack_the_scores_channel_axis_but_not_be_transposed():
    assert fastroc.threshold_counts(
        Y.reshape(3, 4, 5), SCORE.reshape(3, 1, 4, 5)
    ) == fastroc.threshold_counts(Y, SCORE)
    with pytest.raises(ValueError, match=r"\(3, 4, 5\) but y_score has \(3, 5, 4\)"):
        fastroc.threshold_counts(Y.reshape(3, 4, 5), SCORE.reshape(3, 5, 4))


def test_two_axes_are_ambiguous_and_drop_ins_take_no_mask():
    for function, shape in ((fastroc.threshold_counts, (20, 3)), (fastroc.roc_curve, (3, 4, 5))):
        with pytest.raises(ValueError, match=r"ravel.*class_counts"):
            function(Y.reshape(shape), SCORE.reshape(shape))


@pytest.mark.parametrize("names", [(0, 1), (False, True), ("ham", "spam")])
@pytest.mark.parametrize(
    "container",
    [
        list,
        pd.Series,
        pd.array,
        pd.Categorical,
        pl.Series,
        pa.array,
        lambda labels: pa.table({"y": labels}),
        lambda labels: pl.DataFrame({"y": labels}),
        lambda labels: np.ma.array(
            [labels[1] if each is None else each for each in labels], mask=~KEPT
        ),
    ],
)
def test_nan_stands_for_every_missing_label(container, names):
    labels = container(
        [names[label] if kept else None for label, kept in zip(Y, KEPT, strict=True)]
    )
    counts = fastroc.threshold_counts(labels, SCORE, pos_label=names[1], ignore_label=np.nan)
    assert counts.roc_auc() == float(oracle.roc_auc(Y[KEPT], SCORE[KEPT]))
    with pytest.raises(ValueError, match=r"y_true holds .* at (row 0|position \(0, 0\))"):
        fastroc.threshold_counts(labels, SCORE, pos_label=names[1])


@pytest.mark.parametrize(
    ("shape", "place"), [((60,), "row 23"), ((3, 4, 5), r"position \(1, 0, 3\)")]
)
@pytest.mark.parametrize(
    ("name", "bad"), [("y_true", 2), ("y_score", np.nan), ("sample_weight", -1)]
)
def test_errors_name_the_callers_place(shape, place, name, bad):
    given = {
        "y_true": np.where(KEPT, Y, 255),
        "y_score": SCORE.copy(),
        "sample_weight": WEIGHT.copy(),
    }
    given[name][23] = bad
    with pytest.raises(ValueError, match=f"{name} holds .* at {place}"):
        fastroc.threshold_counts(
            **{key: each.reshape(shape) for key, each in given.items()}, ignore_label=255
        )


@pytest.mark.parametrize(
    ("labels", "ignored", "message"),
    [
        ([0, 1], 1, "the positive label"),
        ([0, 1], [2, 3], "must be a number"),
    ],
)
def test_an_ignore_label_that_cannot_be_meant(labels, ignored, message):
    with pytest.raises(ValueError, match=message):
        fastroc.threshold_counts(labels, [0.1, 0.2], ignore_label=ignored)


@pytest.mark.parametrize("padding", [255, np.nan])
def test_padded_masks_are_counted_on_their_device(monkeypatch, padding):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(_tuning, "DEVICE_TYPES", {"cpu"})
    monkeypatch.setattr(_tuning, "DEVICE_ROWS", 1)
    monkeypatch.setattr("fastroc._binary.as_columns", None)  # The way to the host.
    mask, score = (
        torch.tensor(each).reshape(3, 4, 5) for each in (np.where(KEPT, Y, padding), SCORE)
    )
    counts = fastroc.threshold_counts(mask, score, ignore_label=padding)
    assert counts == fastroc.threshold_counts(Y[KEPT], SCORE[KEPT])
