"""The import of scikit-learn, which fastroc does not require."""

from __future__ import annotations

import importlib
from types import ModuleType


def import_sklearn_metrics(needed_for: str) -> ModuleType:
    """Import `sklearn.metrics`. If it is missing, the error says what it was `needed_for`."""
    try:
        return importlib.import_module("sklearn.metrics")
    except ModuleNotFoundError as error:
        message = (
            f"fastroc.metrics takes {needed_for} from scikit-learn, which is missing: "
            "pip install scikit-learn."
        )
        raise ModuleNotFoundError(message, name=error.name) from error
