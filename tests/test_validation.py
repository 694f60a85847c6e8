"""Masks, padding, lazy columns, the containers' own codes, and arrays from accelerators."""

import re
import warnings

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastroc
from fastroc import _tuning
from fastroc._inputs.coded import Coded
from fastroc._inputs.labels import as_labels

from . import oracle
from .entry_points import ENTRY_POINTS
from .samples import problem

Y, SCORE, WEIGHT = problem(3, 60, weighted=True)
EIGHTHS = np.arange(60) % 8 / 8  # Exact in every narrow float.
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


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_the_advice_for_an_infinite_score_keeps_the_order(dtype):
    most = np.finfo(dtype).max
    y, scores = [1, 0, 0, 1, 0, 1], np.array([np.inf, np.inf, most, 0, -np.inf, -most], dtype)
    with pytest.raises(ValueError, match="y_score holds inf at row 0") as caught:
        fastroc.roc_auc_score(y, scores)
    advised = eval(re.search(r": (np\..*)\.$", str(caught.value))[1], {"np": np, "scores": scores})
    assert fastroc.roc_auc_score(y, advised) == float(oracle.roc_auc(y, scores))


class OnAccelerator:
    """An array like CuPy's, which reaches the host only through DLPack, and only on request."""

    def __init__(self, tensor):
        self.tensor, self.dtype = tensor, tensor.dtype

    def __array__(self, dtype=None, copy=None):
        raise TypeError("Implicit conversion is not allowed.")

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, dl_device=None, **options):
        assert dl_device == (1, 0)
        return self.tensor.__dlpack__()


class WithAstype(OnAccelerator):
    def astype(self, dtype):
        assert dtype == "float32"
        return OnAccelerator(self.tensor.float())


def test_arrays_off_the_cpu():
    torch = pytest.importorskip("torch")
    narrow, expected = torch.tensor(EIGHTHS).bfloat16(), float(oracle.roc_auc(Y, EIGHTHS))
    assert fastroc.roc_auc_score(OnAccelerator(torch.tensor(Y)), WithAstype(narrow)) == expected
    with pytest.raises(ValueError, match=r"y_score .* as float32 if it is bfloat16"):
        fastroc.roc_auc_score(Y, OnAccelerator(narrow))


def test_an_array_on_several_devices():
    class Sharded:  # As JAX's behaves.
        def __array__(self, dtype=None, copy=None):
            return SCORE

        def __dlpack_device__(self):
            raise BufferError("Only for unsharded arrays.")

        __dlpack__ = __dlpack_device__

    assert fastroc.roc_auc_score(Y, Sharded()) == float(oracle.roc_auc(Y, SCORE))


@pytest.mark.parametrize("name", ["bfloat16", "float8_e5m2", "float8_e4m3fn", "float8_e4m3b11fnuz"])
def test_narrow_floats(name):
    import ml_dtypes

    counts = fastroc.threshold_counts(
        Y.astype(ml_dtypes.int4), EIGHTHS.astype(getattr(ml_dtypes, name))
    )
    assert counts == fastroc.threshold_counts(Y, EIGHTHS.astype(np.float32))


def test_unusual_tensors(tmp_path):
    torch = pytest.importorskip("torch")
    from torch.distributed.tensor import DeviceMesh, Replicate, Shard, distribute_tensor

    score, expected = torch.tensor(EIGHTHS), float(oracle.roc_auc(Y, EIGHTHS))
    assert fastroc.roc_auc_score(Y, score.to(torch.float8_e5m2)) == expected
    with pytest.raises(ValueError, match=r"y_score .*to_dense"):
        fastroc.roc_auc_score(Y, score.to_sparse())
    torch.distributed.init_process_group(
        "gloo", init_method=f"file://{tmp_path}/store", rank=0, world_size=1
    )
    try:
        whole, spread = (
            distribute_tensor(score, DeviceMesh("cpu", [0]), [how])
            for how in (Replicate(), Shard(0))
        )
        with pytest.raises(ValueError, match=r"y_score is a DTensor.*full_tensor"):
            fastroc.roc_auc_score(Y, spread)
        assert (
            fastroc.roc_auc_score(Y, whole)
            == fastroc.roc_auc_score(Y, spread.full_tensor())
            == expected
        )
    finally:
        torch.distributed.destroy_process_group()
