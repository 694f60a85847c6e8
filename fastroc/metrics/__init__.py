"""A replacement for `sklearn.metrics` that has all of its names.

A name gives fastroc's function where there is one, and otherwise scikit-learn's own object.
scikit-learn is imported only when one of its names is asked for.
"""

import contextlib
from typing import Any

from .. import compat as _compat
from . import _sklearn
from ._scorers import get_scorer as get_scorer
from ._scorers import make_scorer as make_scorer

_DROP_IN_NAMES = [name for names in _compat.DROP_INS.values() for name in names]


def _public_names() -> list[str]:
    """Return the public names of both libraries, which needs scikit-learn."""
    sklearn_metrics = _sklearn.import_sklearn_metrics("the rest of its names")
    return sorted({*_DROP_IN_NAMES, *sklearn_metrics.__all__})


def __getattr__(name: str) -> Any:
    """Return fastroc's drop-in of this name, or else scikit-learn's own object."""
    if name in _DROP_IN_NAMES:
        # Later uses then find it without this function.
        globals()[name] = getattr(_compat, name)
        return globals()[name]
    if name == "__all__":
        return _public_names()
    # Tools probe modules for names such as `__wrapped__`, which must not import scikit-learn.
    if not name.startswith("_"):
        sklearn_metrics = _sklearn.import_sklearn_metrics(name)
        if hasattr(sklearn_metrics, name):
            return getattr(sklearn_metrics, name)
    raise AttributeError(f"Neither fastroc nor sklearn.metrics has a public name {name!r}.")


def __dir__() -> list[str]:
    """List this module's names, with scikit-learn's too if it is installed."""
    names = {*globals(), *_DROP_IN_NAMES}
    with contextlib.suppress(ModuleNotFoundError):
        names.update(_public_names())
    return list(names)
