"""The grouped rows that several modules here share."""

import numpy as np
import pytest

RNG = np.random.default_rng(0)

KEY = RNG.zipf(1.4, 300) % 40

Y = RNG.integers(0, 2, 300)

SCORE = RNG.integers(1, 12, 300) / 12

WEIGHT = RNG.integers(0, 4, 300) * (KEY != 3) / 4

both_weightings = pytest.mark.parametrize("weight", [None, WEIGHT])
