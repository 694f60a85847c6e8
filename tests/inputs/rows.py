"""The binary rows that several modules here share."""

import numpy as np

from ..samples import problem

Y, SCORE, WEIGHT = problem(3, 60, weighted=True)

EIGHTHS = np.arange(60) % 8 / 8  # Exact in every narrow float.
