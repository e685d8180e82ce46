"""Which workers to leave alone for now. One small file each, so that processes need no lock."""

import json
import time

from offhand.core.loose_json import dig, parse_json
from offhand.core.shelf import Shelf

_COOLDOWNS = Shelf("cooldowns", keep_days=60)  # Longer than a monthly plan's rest.


def start(name: str, seconds: float) -> None:
    """Rest this worker, model or provider."""
    _COOLDOWNS.put(name, json.dumps({"name": name, "until": time.time() + seconds}).encode())


def clear(name: str) -> None:
    _COOLDOWNS.discard(name)


def active() -> dict[str, float]:
    """Seconds left, by name."""
    now = time.time()
    left = {}
    for rest in map(parse_json, _COOLDOWNS.values()):
        until = dig(rest, "until") or 0
        if until > now:
            left[rest["name"]] = until - now
    return dict(sorted(left.items()))
