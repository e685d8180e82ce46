"""A file's content, and a change from one content to another."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

PLAIN = 0o644
EXECUTABLE = 0o755


class Content(NamedTuple):
    data: bytes
    mode: int


Changes = dict[str, Content | None]  # By name below the root, against some first state. None is a deletion.


@dataclass(frozen=True)
class Edit:
    """A file's text before and after, with LF line ends. A side that is missing or binary is empty."""

    name: str
    before: str
    after: str


class Change(NamedTuple):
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


def data_of(content: Content | None) -> bytes | None:
    return content.data if content else None


def _text(content: Content | None) -> str:
    if content is None or b"\0" in content.data:
        return ""
    return content.data.decode(errors="replace")
