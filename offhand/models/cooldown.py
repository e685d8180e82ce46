"""Which workers to leave alone for now. One small file each, so that processes need no lock."""

import os
import time
from contextlib import suppress
from urllib.parse import quote, unquote

from offhand.core.storage import replace_file, state_dir


def start(name: str, seconds: float) -> None:
    """Rest this worker, model or provider. Zero seconds clears it."""
    with suppress(OSError):  # A read-only home must not break a call.
        replace_file(state_dir() / "cooldowns" / quote(name, safe=""), str(time.time() + seconds).encode())


def active() -> dict[str, float]:
    """Seconds left, by name."""
    left = {}
    with suppress(OSError), os.scandir(state_dir() / "cooldowns") as entries:
        for entry in entries:
            with suppress(OSError, ValueError), open(entry, "rb") as file:
                left[unquote(entry.name)] = float(file.read()) - time.time()
    return {name: seconds for name, seconds in left.items() if seconds > 0}
