"""Errors, and the words that messages use for options.

No code searches or rewrites a message. An error says which argument it is about in an attribute.
An interface that has other words for an option, as the command has its flags, supplies them before
the message is made: it calls the library within `spelling`, and the message asks `spelt`.

>>> with spelling({"from_logits=True": "--from-logits"}):
...     print(f"Pass {spelt('from_logits=True')}.")
Pass --from-logits.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from typing import Any

_spellings: ContextVar[Mapping[str, str]] = ContextVar("spellings")


class InputError(ValueError):
    """Input is invalid or ambiguous. `argument` is the name of the argument at fault."""

    def __init__(self, message: str, argument: str = "") -> None:
        super().__init__(message)
        self.argument = argument


def spelt(option: str) -> str:
    """Return the words that the user knows an option by, given those of the library."""
    return _spellings.get({}).get(option, option)


def spelling(words: Mapping[str, str]) -> contextlib.AbstractContextManager[None]:
    """Return a context in which messages use other words for some options.

    An enclosing context still has the last word, since it is nearer to the user.
    """
    spellings = dict(_spellings.get({}))
    for option, own_words in words.items():
        spellings[option] = spelt(own_words)
    return setting(_spellings, spellings)


@contextlib.contextmanager
def setting(variable: ContextVar[Any], value: object) -> Iterator[None]:
    """Give a context variable a value for the length of a block."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
