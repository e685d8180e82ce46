"""One thing that offhand adds to a client's file: how it goes in, and how it alone comes out."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path

from offhand.setup import settings_file
from offhand.setup.settings_file import Table
from offhand.setup.settings_merge import SERVER, Merger

LINE_MARK = "<!-- offhand -->"


@dataclass(frozen=True, kw_only=True)
class Addition(ABC):
    """A row of `additions` in clients.toml, which explains the fields."""

    what: str
    path: Path
    hook: str = ""
    optional: bool = False
    retired: bool = False
    comments: bool = False

    @abstractmethod
    def added_to(self, text: str) -> str: ...

    @abstractmethod
    def removed_from(self, text: str) -> str: ...

    def is_in(self, text: str) -> bool:
        return self.removed_from(text) != text

    def loses_edits(self, text: str) -> bool:
        """Return whether removing this addition would take a person's own words with it."""
        return False

    def is_installed(self) -> bool:
        return self.is_in(settings_file.read(self.path))

    def is_expected(self) -> bool:
        return not self.retired and (not self.optional or self.is_installed())

    def is_current(self) -> bool:
        text = settings_file.read(self.path)
        return self.added_to(text) == text


@dataclass(frozen=True, kw_only=True)
class WholeFile(Addition):
    text: str

    def added_to(self, text: str) -> str:
        return self.text

    def removed_from(self, text: str) -> str:
        return ""

    def loses_edits(self, text: str) -> bool:
        return not self.hook and text != self.text  # A hook's file holds the server's path, which is not known here.


@dataclass(frozen=True, kw_only=True)
class MarkedLine(Addition):
    line: str

    def added_to(self, text: str) -> str:
        marked = f"{self.line} {LINE_MARK}"
        if marked in text:
            return text
        line_end = "\r\n" if "\r\n" in text else "\n"
        rest = self.removed_from(text)
        if rest and not rest.endswith("\n"):
            rest += line_end
        return rest + marked + line_end

    def removed_from(self, text: str) -> str:
        lines = text.splitlines(keepends=True)
        return "".join(line for line in lines if LINE_MARK not in line)


@dataclass(frozen=True, kw_only=True)
class Entries(Addition):
    """Entries among the user's own, in a JSON or TOML file."""

    merge: Table
    skeleton: Table = field(default_factory=dict)
    first: bool = False

    def added_to(self, text: str) -> str:
        content = self._merger.merged(self._parsed(text), self.skeleton | self.merge)
        return settings_file.rewritten(self.path, text, content, self.comments)

    def removed_from(self, text: str) -> str:
        content = self._merger.without(self._parsed(text), self.merge)
        rest = settings_file.rewritten(self.path, text, content, self.comments)
        bare_skeleton = json.dumps(self.skeleton, separators=(",", ":"))
        if "".join(rest.split()) == bare_skeleton and not self.path.is_symlink():
            return ""
        return rest

    def is_in(self, text: str) -> bool:
        if SERVER not in text:  # This spares a file that was never ours from having to parse.
            return False
        content = self._parsed(text)
        return self._merger.without(content, self.merge) != content

    @property
    def _merger(self) -> Merger:
        return Merger(self.path, self.hook, self.first)

    def _parsed(self, text: str) -> Table:
        return settings_file.parse(self.path, text, self.comments)


def addition_from(what: str, row: Table) -> Addition:
    fields = dict(row)
    path = Path(fields.pop("file")).expanduser()
    if "otherwise" in fields:
        other = Path(fields.pop("otherwise")).expanduser()
        if other.exists() and not path.exists():
            path = other
    if "merge" in fields:
        return Entries(what=what, path=path, **fields)
    if "line" in fields:
        return MarkedLine(what=what, path=path, **fields)
    return WholeFile(what=what, path=path, **fields)
