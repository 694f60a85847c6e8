"""How the names that a user types are matched with those in a file."""

from __future__ import annotations

import unicodedata


def normalize_name(name: str) -> str:
    """Return a form of `name` that ignores letter case, extra spaces and how accents are coded."""
    composed = unicodedata.normalize("NFC", name)
    return " ".join(composed.casefold().split())


def position_of(wanted: str, names: list[str]) -> int | None:
    """Return the index of the first of the names that matches `wanted`, or None."""
    normalized = [normalize_name(name) for name in names]
    key = normalize_name(wanted)
    return normalized.index(key) if key in normalized else None


def simplify(value: str) -> str:
    """Return a normalized value without a full stop at its end, and with plain apostrophes."""
    return normalize_name(value).rstrip(".").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
