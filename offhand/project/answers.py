"""Answers that were paid for and passed their checks, so that the same question costs nothing again.

They are kept as the model gave them, with secrets masked. Undoing a job, or deleting the file that it wrote, drops
the answers that it used.
"""

import hashlib
import json
from pathlib import Path

from offhand.core.shelf import Shelf

_ANSWERS = Shelf("answers", keep_days=30)


class Answers:
    """The kept answers of one call. `scope` is what its questions have in common, and without one nothing is kept."""

    def __init__(self, scope: object) -> None:
        self._scope = scope

    def key(self, *question: str) -> str:
        return hashlib.sha256(json.dumps([self._scope, question]).encode()).hexdigest()

    def get(self, key: str) -> str | None:
        data = _ANSWERS.get(key) if self._scope else None
        return None if data is None else data.decode(errors="replace")

    def put(self, key: str, answer: str) -> None:
        if self._scope:
            _ANSWERS.put(key, answer.encode(errors="replace"))

    def discard(self, keys: list[str]) -> None:
        for key in keys:
            _ANSWERS.discard(key)

    def add_line(self, key: str, line: str) -> None:
        if self._scope:
            _ANSWERS.append(key, f"{line}\n".encode(errors="replace"))

    def note_use(self, job: str, output: Path, keys: list[str]) -> None:
        for user in (job, output):
            self.add_line(f"used by {user}", " ".join(keys))


def drop(user: str | Path) -> None:
    """Forget the answers that a job used, or that went into a file."""
    used = f"used by {user}"
    for key in [*(_ANSWERS.get(used) or b"").decode().split(), used]:
        _ANSWERS.discard(key)
