"""What errors say of scores that cannot be used as they are."""

import re

import numpy as np
import pytest

import fastroc

from .. import oracle

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*too narrow")


@pytest.mark.parametrize("stray", [1 + 2**-52, 1.0000001, -1e-300])
def test_a_score_just_outside_0_to_1_is_shown_in_full(stray):
    y, scores = [0, 1], [0.2, stray]
    counts = fastroc.threshold_counts(y, scores)
    for call in (
        counts.brier,
        counts.log_loss,
        counts.calibration,
        lambda: fastroc.log_loss(y, scores),
        lambda: fastroc.brier_score_loss(y, scores),
    ):
        with pytest.raises(ValueError, match=repr(stray)):
            call()


def test_minus_infinity_may_mark_positives_that_were_never_found():
    with pytest.raises(ValueError, match=r"average_precision\(total_positives="):
        fastroc.average_precision_score([1, 0, 1, 1], [0.9, 0.5, -np.inf, -np.inf])
    with pytest.raises(ValueError, match="holds inf") as caught:
        fastroc.average_precision_score([1, 0], [np.inf, 0.5])
    assert "total_positives" not in str(caught.value)

    found = fastroc.threshold_counts([1, 0], [0.9, 0.5])
    assert found.average_precision(total_positives=3) == pytest.approx(1 / 3)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_the_advice_for_an_infinite_score_keeps_the_order(dtype):
    most = np.finfo(dtype).max
    y, scores = [1, 0, 0, 1, 0, 1], np.array([np.inf, np.inf, most, 0, -np.inf, -most], dtype)
    with pytest.raises(ValueError, match="y_score holds inf at row 0") as caught:
        fastroc.roc_auc_score(y, scores)
    advised = eval(re.search(r": (np\..*)\.$", str(caught.value))[1], {"np": np, "scores": scores})
    assert fastroc.roc_auc_score(y, advised) == float(oracle.roc_auc(y, scores))
