"""Fit outside text, lists and counts into a short message."""

import re
from collections.abc import Sequence


def brief(text: str, limit: int = 300) -> str:
    """Return the start of a text, on one line."""
    line = " ".join(text[: limit * 8].split())
    if len(line) <= limit:
        return line
    return line[: limit - 1] + "…"


def some(items: Sequence[str], limit: int = 5) -> str:
    """List the first few items and count the rest."""
    listed = ", ".join(items[:limit])
    if len(items) > limit:
        return f"{listed} and {len(items) - limit} more"
    return listed


def plural(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def without_keys(complaint: str) -> str:
    """Return a provider's message without the part of a refused key that it may quote."""
    return re.sub(r"\b(sk-|Bearer )[\w*.-]{6,}", "[key]", complaint)
