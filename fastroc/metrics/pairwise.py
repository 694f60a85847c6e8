"""The names of `sklearn.metrics.pairwise`, all of them scikit-learn's own."""

from __future__ import annotations

from sklearn.metrics.pairwise import *  # type: ignore[import-untyped]  # noqa: F403
