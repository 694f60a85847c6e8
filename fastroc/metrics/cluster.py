"""The names of `sklearn.metrics.cluster`, all of them scikit-learn's own."""

from sklearn.metrics.cluster import *  # type: ignore[import-untyped]  # noqa: F403
