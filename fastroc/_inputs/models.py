"""The names and the columns of one or more models' scores."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from .frames import columns_of
from .values import check_column_names

Columns = ArrayLike | Mapping[Any, ArrayLike]


class Models(NamedTuple):
    """Each model's name as text, and each one's scores under the name that messages use."""

    names: list[str]
    columns: dict[str, Any]


def as_models(scores: Any) -> Models:
    """Take each column of a dict or a frame as a model, and any other container as one model."""
    pairs = columns_of(scores)
    if pairs is None:
        return as_one_model(scores)
    names = [str(name) for name, _ in pairs]
    check_column_names(names, "scores")
    return Models(names, {f"scores[{str(name)!r}]": column for name, column in pairs})


def as_one_model(scores: Any) -> Models:
    """Take any container as one model. It has the name of a Series, or else is called "score"."""
    name = getattr(scores, "name", None)
    if not isinstance(name, str) or not name:
        name = "score"
    return Models([name], {"scores": scores})
