"""Make errors name an argument as scikit-learn's signature does."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator


@contextlib.contextmanager
def renamed_in_errors(**new_names: str) -> Iterator[None]:
    """Rename arguments in the message of any input error that the block raises.

    Validation speaks of `y_true`, `y_score` and `y_pred`. A drop-in that calls one of them
    something else says so, as in `renamed_in_errors(y_score="y_proba")`.
    """
    try:
        yield
    except (ValueError, TypeError) as error:
        for usual_name, new_name in new_names.items():
            error.args = (str(error).replace(usual_name, new_name),)
        raise
