"""Log loss, the Brier score and top-k accuracy, at the edges of their kernels."""

import warnings

import numpy as np
import pytest
from sklearn import metrics

import fastroc
from fastroc import _tuning

LOSSES = ["log_loss", "brier_score_loss"]
# Rows shorter than a vector, rows of every remainder, and both sides of the limit of 32 labels.
WIDTHS = [3, 4, 5, 6, 10, 32, 33]


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch):
    monkeypatch.setattr(_tuning, "LOSS_BLOCK_ROWS", 37)


def problem(n_classes, dtype=np.float64):
    rng = np.random.default_rng(n_classes)
    y = rng.permutation(np.arange(100) % n_classes)
    return y, rng.dirichlet(np.ones(n_classes), 100).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n_classes", [2, *WIDTHS])
def test_losses_are_their_definitions(n_classes, dtype):
    y, proba = problem(n_classes, dtype)
    exact = proba.astype(np.float64)
    row_losses = {
        "log_loss": -np.log(exact[np.arange(100), y]),
        "brier_score_loss": ((exact - np.eye(n_classes)[y]) ** 2).sum(axis=1),
    }
    if n_classes == 2:
        row_losses["brier_score_loss"] /= 2
    for name, losses in row_losses.items():
        for weight in None, np.arange(100.0):
            found = getattr(fastroc, name)(y.astype(np.uint8), proba, sample_weight=weight)
            assert found == pytest.approx(np.average(losses, weights=weight), rel=1e-13)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, ">f8", np.int8])
@pytest.mark.parametrize("n_classes", WIDTHS)
def test_top_k_breaks_ties_as_scikit_learn_does(n_classes, dtype):
    y, _ = problem(n_classes)
    scores = np.random.default_rng(0).integers(-2, 2, (100, n_classes))
    for k in 1, 2, n_classes - 1:
        found = fastroc.top_k_accuracy_score(y, scores.astype(dtype), k=k)
        assert found == metrics.top_k_accuracy_score(y, scores, k=k)


@pytest.mark.parametrize("dtype", [np.int64, np.uint64, np.longdouble])
def test_top_k_tells_apart_scores_that_float64_would_tie(dtype):
    scores = (2**60 + np.eye(3, dtype=np.int64)).astype(dtype)
    if scores[0, 0] == scores[0, 1]:
        pytest.skip("A long double is a float64 here.")
    assert fastroc.top_k_accuracy_score([0, 1, 2], scores, k=1) == 1


def test_a_nearly_perfect_brier_score_keeps_its_digits():
    assert fastroc.brier_score_loss([0, 0], [1e-20, 1e-20]) == pytest.approx(1e-40, abs=0)
    proba = np.where(np.eye(3), 1, 1e-20)
    assert fastroc.brier_score_loss([0, 1, 2], proba) == pytest.approx(2e-40, abs=0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.longdouble])
@pytest.mark.parametrize("n_classes", [3, 4, 10])
def test_a_bad_value_is_found_in_any_column(n_classes, dtype):
    y, proba = problem(n_classes, dtype)
    not_finite = [np.nan, np.inf, -np.inf]
    out_of_range = [-1e-30, 1.000001]
    bad_values = dict.fromkeys(LOSSES, not_finite + out_of_range)
    bad_values["top_k_accuracy_score"] = not_finite
    for name, values in bad_values.items():
        for value in values:
            for column in range(n_classes):
                spoiled = proba.copy()
                spoiled[50, column] = value
                with pytest.raises(ValueError, match=rf"position \(50, {column}\)"):
                    getattr(fastroc, name)(y, spoiled)


@pytest.mark.parametrize("name", LOSSES)
def test_a_bad_value_is_found_in_a_single_column(name):
    y, proba = problem(2)
    for value in np.nan, -1e-30, 1.000001:
        with pytest.raises(ValueError, match="row 50"):
            getattr(fastroc, name)(y, np.where(np.arange(100) == 50, value, proba[:, 1]))


@pytest.mark.parametrize("factor", [0.999, 1.001])
@pytest.mark.parametrize("name", LOSSES)
def test_a_row_may_miss_one_by_rounding_but_no_more(name, factor):
    y, proba = problem(5)
    exact = getattr(fastroc, name)(y, proba)
    proba[50] *= factor
    with warnings.catch_warnings(action="error"):
        assert getattr(fastroc, name)(y, proba) == pytest.approx(exact, abs=1e-4)
    proba[50] *= 0.9
    with pytest.raises(ValueError, match=r"sum of y_proba's columns holds 0\.\d+ at row 50"):
        getattr(fastroc, name)(y, proba)


@pytest.mark.parametrize("name", [*LOSSES, "top_k_accuracy_score"])
def test_labels_that_only_resemble_column_numbers(name):
    y, proba = problem(4)
    metric = getattr(fastroc, name)
    for offset in 1, 32, -32, 2**40:
        assert metric(y + offset, proba) == metric(y, proba)
    with pytest.raises(ValueError, match="holds 3 classes"):
        metric(y.clip(1), proba)
    for stray in -1, 4, 32:
        with pytest.raises(ValueError, match="row 99"):
            metric(np.append(y[:99], stray), proba, labels=range(4))
