"""Small files in offhand's state folder, found by key and pruned by age."""

import time
from contextlib import suppress
from pathlib import Path

from offhand.core.storage import private_dir, remove, replace_file, state_dir

DAY = 86_400
PRUNE_EVERY_SECONDS = 3600


class Shelf:
    """Nothing here raises: a full disk or a read-only home must not break a call."""

    def __init__(self, name: str, keep_days: float = 30) -> None:
        self.name = name
        self.keep_days = keep_days
        self._last_pruned = 0.0

    @property
    def folder(self) -> Path:
        return state_dir() / self.name

    def path(self, key: str) -> Path:
        import hashlib  # The hooks import this file, and never get here.

        return self.folder / hashlib.sha256(key.encode(errors="backslashreplace")).hexdigest()

    def get(self, key: str) -> bytes | None:
        return _read(self.path(key))

    def values(self) -> list[bytes]:
        return list(filter(None, map(_read, self.folder.glob("[!.]*"))))

    def put(self, key: str, data: bytes) -> None:
        self.prune()
        with suppress(OSError):
            replace_file(self.path(key), data)

    def append(self, key: str, data: bytes) -> None:
        """Add to the end of an entry."""
        # One write, so that what many processes append never mixes.
        self.prune()
        with suppress(OSError):
            private_dir(self.folder)
            with self.path(key).open("ab") as file:
                file.write(data)

    def discard(self, key: str) -> None:
        with suppress(OSError):
            self.path(key).unlink()

    def prune(self) -> None:
        now = time.time()
        if now - self._last_pruned < PRUNE_EVERY_SECONDS:
            return
        self._last_pruned = now
        for entry in self.folder.glob("*"):
            with suppress(OSError):
                if now - entry.stat().st_mtime > self.keep_days * DAY:
                    remove(entry)


def _read(path: Path) -> bytes | None:
    try:
        data = path.read_bytes()
    except OSError:
        return None
    return data if any(data) else None  # A power cut may leave a file empty, or full of zeros.
