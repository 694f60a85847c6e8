"""Keys for the images or the pixels of masks."""

import numpy as np
import pandas as pd
import pytest

import fastroc

from .rows import KEY, SCORE, Y, both_weightings

pytestmark = pytest.mark.filterwarnings("error")


@both_weightings
def test_masks_take_a_key_for_each_image_or_each_pixel(weight):
    labels = np.where((SCORE > 0.8) | (np.arange(300) < 60), 255, Y)
    scores = np.where(labels == 255, np.nan, SCORE)
    names = np.array(["unlabelled", "b", "a", "b", "c"])
    kept = labels != 255
    shape = (5, 6, 10)
    cases = [
        (names.tolist(), names.repeat(60)[kept]),
        (pd.Categorical(names), names.repeat(60)[kept]),
        (KEY.reshape(shape), KEY[kept]),
        (KEY, KEY[kept]),
        (
            {"image": names, "region": KEY.reshape(shape)},
            {"image": names.repeat(60)[kept], "region": KEY[kept]},
        ),
    ]
    for keys, flat_keys in cases:
        found = fastroc.grouped_counts(
            labels.reshape(shape),
            scores.reshape(shape),
            keys,
            sample_weight=None if weight is None else weight.reshape(shape),
            ignore_label=255,
        )
        kept_weight = None if weight is None else weight[kept]
        assert found == fastroc.grouped_counts(
            Y[kept], SCORE[kept], flat_keys, sample_weight=kept_weight
        )


@pytest.mark.parametrize("key_shape", [(6,), (5, 6), (5, 10, 6)])
def test_keys_that_do_not_fit_the_masks_are_refused(key_shape):
    with pytest.raises(ValueError, match="a key for each of the 5 masks"):
        fastroc.grouped_counts(Y.reshape(5, 6, 10), SCORE.reshape(5, 6, 10), np.zeros(key_shape))
