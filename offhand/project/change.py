"""A file's content, and a change from one content to another."""

import base64
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PLAIN = 0o644
EXECUTABLE = 0o755


@dataclass(frozen=True)
class Content:
    data: bytes
    mode: int


Changes = dict[str, Content | None]  # By name below the root, against some first state. None is a deletion.


@dataclass(frozen=True)
class Edit:
    """A file's text before and after, with LF line ends. A side that is missing or binary is empty."""

    name: str
    before: str
    after: str


@dataclass(frozen=True)
class Change:
    path: Path
    before: Content | None  # None: the file does not exist.
    after: Content | None

    @property
    def texts(self) -> tuple[str, str]:
        """Before and after. A missing or binary side is empty."""
        return _text(self.before), _text(self.after)

    @property
    def edit(self) -> "Edit":
        before, after = (text.removeprefix("\ufeff").replace("\r\n", "\n") for text in self.texts)
        return Edit(self.path.as_posix(), before, after)

    def reversed(self) -> "Change":
        return Change(self.path, self.after, self.before)

    def to_json(self) -> list[Any]:
        return [str(self.path), _stored(self.before), _stored(self.after)]

    @staticmethod
    def from_json(stored: list[Any]) -> "Change":
        path, before, after = stored
        return Change(Path(path), _loaded(before), _loaded(after))


def data_of(content: Content | None) -> bytes | None:
    return content.data if content else None


def _text(content: Content | None) -> str:
    if content is None or b"\0" in content.data:
        return ""
    return content.data.decode(errors="replace")


def _stored(content: Content | None) -> list[Any] | None:
    if content is None:
        return None
    return [base64.b64encode(content.data).decode(), content.mode]


def _loaded(stored: list[Any] | None) -> Content | None:
    if stored is None:
        return None
    data, mode = stored
    return Content(base64.b64decode(data), mode)
