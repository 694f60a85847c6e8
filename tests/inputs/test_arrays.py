import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastroc
from fastroc import _tuning

from ..containers import LAYOUTS
from ..samples import assert_same_counts, labels_of, scores_of

Y, S = [0, 1, 0, 1, 1, 0], [0.125, 0.25, 0.375, 0.5, 0.875, 0.75]
NAMES = ["spam" if label else "ham" for label in Y]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_of_large_input_and_inputs_are_left_alone(layout):
    n = _tuning.PARTITION_ROWS + 1
    plain = labels_of(n), scores_of("logits", n, np.float64), np.arange(n) % 3 / 2
    given = [LAYOUTS[layout](column) for column in plain]
    assert_same_counts(fastroc.threshold_counts(*given), fastroc.threshold_counts(*plain))
    for column, original in zip(given, plain, strict=True):
        np.testing.assert_array_equal(column.ravel(), original)


def test_bools_whose_bytes_are_255():
    y = (np.array(Y, np.uint8) * 255).view(bool)
    assert fastroc.roc_auc_score(y, S) == fastroc.roc_auc_ci(y, S, method="score").estimate == 2 / 3
    assert fastroc.roc_auc_score(Y, y) == fastroc.f1_score(y, np.array(Y, bool)) == 1
    assert fastroc.f1_score(np.c_[y, y], np.c_[Y, Y], average="micro") == 1


@pytest.mark.parametrize(
    "score",
    [
        2**60 + np.arange(4),
        [2**63 + i for i in range(4)],
        1 + np.arange(4) * np.finfo(np.longdouble).eps,
    ],
)
def test_scores_finer_than_float64_stay_apart(score):
    assert fastroc.roc_auc_score([0, 1, 0, 1], score) == 0.75


def test_tensors():
    torch = pytest.importorskip("torch")
    for dtype in (torch.bfloat16, torch.float16, torch.float32, torch.float64):
        score = torch.tensor(S, dtype=dtype, requires_grad=True)
        assert (
            fastroc.roc_auc_score(torch.tensor(Y), score)
            == fastroc.roc_auc_score(Y, list(score))
            == 2 / 3
        )


def replaced(values, value):
    return [*values[:2], value, *values[3:]]


@pytest.mark.parametrize(
    ("y", "score", "weight", "message"),
    [
        (Y, replaced(S, np.nan), None, "y_score holds NaN at row 2"),
        (Y, replaced(S, -np.inf), None, "y_score holds -inf at row 2"),
        (Y, replaced(S, np.nan), replaced([1] * 6, 0), "y_score holds NaN at row 2"),
        (Y, replaced(S, None), None, "y_score holds None at row 2"),
        (Y, np.ma.masked_equal(S, 0.375), None, "y_score .* row 2.* masked"),
        (Y, pl.Series(replaced(S, None)), None, "y_score .* row 2.* null"),
        (Y, np.array(S, complex), None, "y_score has dtype complex"),
        (Y, [str(each) for each in S], None, "y_score .* must hold numbers"),
        (Y, replaced([2**60 + i for i in range(6)], 0.5), None, "equal as float64"),
        (Y, np.c_[S, S], None, r"\[:, 1\]"),
        (Y, S[:5], None, "6 rows but y_score has 5"),
        (Y, [S[:2], S[2:]], None, "different lengths"),
        (replaced(Y, np.nan), S, None, "y_true holds NaN at row 2"),
        (replaced(Y, -100), S, None, "y_true holds -100 at row 2"),
        (replaced(NAMES, np.nan), S, None, "y_true holds NaN at row 2"),
        (pd.Series(replaced(Y, None), dtype="Int64"), S, None, "y_true .* row 2"),
        (pd.Series(replaced(NAMES, None), dtype="category"), S, None, "y_true .* row 2"),
        (
            pa.chunked_array([pa.array(replaced(Y, None)).dictionary_encode()]),
            S,
            None,
            "y_true .* row 2",
        ),
        (S, Y, None, "swapped"),
        (S, NAMES, None, "swapped"),
        ([], [], None, "empty"),
        (1, 0.5, None, "is a single"),
        (Y, S, replaced([1] * 6, -1), "sample_weight holds -1.0 at row 2"),
        (Y, S, replaced([1] * 6, np.inf), "sample_weight holds inf at row 2"),
        (Y, S, [0] * 6, "zero in every row"),
        (Y, S, [1e308] * 6, "more than 1e300"),
        (Y, S, [1] * 5, "sample_weight has 5"),
    ],
)
def test_refusals_name_the_cause(y, score, weight, message):
    for function in (
        fastroc.roc_auc_score,
        fastroc.average_precision_score,
        fastroc.roc_curve,
        fastroc.bootstrap_ci,
    ):
        with pytest.raises(ValueError, match=message):
            function(y, score, sample_weight=weight)


@pytest.mark.parametrize("row", [0, 1, 123_457, 299_999])
def test_one_bad_row_among_many_is_found(row):
    y, score = labels_of(300_000), scores_of("probabilities", 300_000, np.float32)
    with pytest.raises(ValueError, match=f"holds 2 at row {row}"):
        fastroc.roc_auc_score(np.where(np.arange(len(y)) == row, 2, y), score)
    for bad in (np.nan, -np.nan, np.inf, -np.inf):
        score[row] = bad
        with pytest.raises(ValueError, match=f"at row {row}"):
            fastroc.roc_auc_score(y, score)


def test_the_positive_label_is_never_guessed():
    with pytest.raises(ValueError, match="Name the positive class"):
        fastroc.threshold_counts(np.add(Y, 1), S)
    with pytest.raises(ValueError, match="pos_label is 'Spam'"):
        fastroc.threshold_counts(NAMES, S, pos_label="Spam")


def test_warnings_point_at_the_caller():
    with pytest.warns(fastroc.UndefinedMetricWarning) as caught:
        assert np.isnan(fastroc.threshold_counts([1, 1], [0.2, 0.4]).gini())
    assert caught[0].filename == __file__


def test_masks_inside_other_containers():
    masked = np.ma.array([0.2, 0.8], mask=[1, 0])
    for y, score in (([1, 0], da.from_array(masked)), ([[1, 0], [0, 1]], [[0.9, 0.1], masked])):
        with pytest.raises(ValueError, match="masked"):
            fastroc.roc_auc_score(y, score)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_do_not_round_large_integers(frame):
    assert fastroc.roc_auc_score(np.eye(2), frame({"a": [7, 6], "b": [0.1, 0.9]})) == 1
    with pytest.raises(ValueError, match="integers past"):
        fastroc.roc_auc_score(np.eye(2), frame({"a": [2**60 + 1, 2**60], "b": [0.1, 0.9]}))


def test_plain_arrays_with_unusual_dtypes_are_still_validated():
    assert fastroc.roc_auc_score(np.array(NAMES, "T"), np.array(S)) == 2 / 3
    for dtype, error in (("S1", TypeError), ("M8[D]", ValueError), (complex, ValueError)):
        with pytest.raises(error, match="y_true"):
            fastroc.roc_auc_score(np.array(Y).astype(dtype), np.array(S))
    with pytest.raises(ValueError, match="too large"):
        fastroc.roc_auc_score([0, 1], [0, 10**400])
