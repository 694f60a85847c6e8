"""The names of `sklearn.metrics.cluster`, all of them scikit-learn's own."""

from __future__ import annotations

from sklearn.metrics.cluster import *  # type: ignore[import-untyped]  # noqa: F403
