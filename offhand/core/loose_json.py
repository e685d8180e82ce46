"""Read JSON from outside, where anything may be missing or of another type."""

import json
import math
from typing import Any


def parse_json(text: bytes | str) -> Any:
    """Return the text's value, or None if it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def dig(value: Any, *path: str | int) -> Any:
    """Follow keys and indexes into a value. None where one is missing."""
    for step in path:
        if isinstance(value, str):
            return None
        try:
            value = value[step]
        except (LookupError, TypeError):
            return None
    return value


def is_amount(value: object) -> bool:
    """Return whether this can be a count or a price."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    return 0 <= value < math.inf


def whole_number(*candidates: Any) -> int:
    """Return the first that is a positive amount, or else zero."""
    for value in candidates:
        if is_amount(value) and value > 0:
            return int(value)
    return 0
