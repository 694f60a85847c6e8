"""How the names that a user types are matched with those in a file."""

from __future__ import annotations

import unicodedata


def normalize_name(name: str) -> str:
    """Return a form of `name` that ignores letter case, extra spaces and how accents are coded."""
    composed = unicodedata.normalize("NFC", name)
    return " ".join(composed.casefold().split())
