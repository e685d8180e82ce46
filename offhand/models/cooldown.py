"""Which workers to leave alone for now, and which to try last. One small file each, so that processes need no lock."""

import json
import time
from dataclasses import dataclass, field

from offhand.core.loose_json import dig, parse_json
from offhand.core.shelf import Shelf

RECENT_TRIES = 6
ENOUGH_REJECTIONS = 4  # One hard task alone brings two.
REMEMBERED_SECONDS = 3600
_COOLDOWNS = Shelf("cooldowns", keep_days=60)  # Longer than a monthly plan's rest.


@dataclass(frozen=True)
class Cooldown:
    name: str
    until: float
    # A record of a model's recent tries at one kind of work, which starts at a rejection. Empty for a plain rest.
    tries_rejected: list[bool] = field(default_factory=list)

    @property
    def applies(self) -> bool:
        return not self.tries_rejected or sum(self.tries_rejected) >= ENOUGH_REJECTIONS


def start(name: str, seconds: float) -> None:
    """Rest this worker, model or provider."""
    _put(Cooldown(name, time.time() + seconds))


def record_try(name: str, rejected: bool) -> None:
    """Add a try to a model's record. A record without a rejection is dropped."""
    earlier = _parsed(_COOLDOWNS.get(name) or b"")
    tries = [*(earlier.tries_rejected if earlier else []), rejected][-RECENT_TRIES:]
    if any(tries):
        _put(Cooldown(name, time.time() + REMEMBERED_SECONDS, tries))
    else:
        clear(name)


def record_name(model: str, kind: str) -> str:
    return f"{model} for {kind}"


def is_about(name: str, models: set[str]) -> bool:
    """Whether this is the name of a rest or a record of one of these models."""
    return name in models or name.partition(" for ")[0] in models


def clear(name: str) -> None:
    _COOLDOWNS.discard(name)


def current() -> dict[str, Cooldown]:
    """Return every rest and record that has not run out, by name."""
    return {cooldown.name: cooldown for cooldown in map(_parsed, _COOLDOWNS.values()) if cooldown}


def active() -> dict[str, float]:
    """Return the seconds left of each rest, by name."""
    now = time.time()
    return {name: cooldown.until - now for name, cooldown in sorted(current().items()) if cooldown.applies}


def _put(cooldown: Cooldown) -> None:
    _COOLDOWNS.put(cooldown.name, json.dumps(vars(cooldown)).encode())


def _parsed(data: bytes) -> Cooldown | None:
    stored = parse_json(data)
    if (dig(stored, "until") or 0) <= time.time():
        return None
    return Cooldown(stored["name"], stored["until"], stored.get("tries_rejected", []))
