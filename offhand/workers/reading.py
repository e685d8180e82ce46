"""A worker's read tools: list, search and read, within the path rules and with secrets masked."""

import os
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from offhand.core.errors import DelegateError
from offhand.core.process import CUT
from offhand.core.wording import brief
from offhand.project.git import git
from offhand.project.mask import Masks
from offhand.project.rules import Project, matcher
from offhand.project.text import TextFile
from offhand.workers.toolbox import Tool

MAX_RESULT_CHARS = 12_000
MAX_HITS = 50
SEARCH_SECONDS = 10


@dataclass
class Reader:
    project: Project
    root: Path  # The project's root, or a private copy of it. Paths are shown as if it were the project.
    names: Collection[str]  # The files in view, relative to the root.
    tracked: Collection[str] = ()  # What git's index lists, which is searched without walking the folders.
    masks: Masks = field(default_factory=Masks)
    searched: list[str] = field(default_factory=list)
    opened: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._here = self.project.folder.relative_to(self.project.root)
        self._untracked = [name for name in self.names if name not in self.tracked]

    def tools(self) -> list[Tool]:
        return [self.list_files, self.search, self.read_file]

    def show(self, name: str) -> str:
        return os.path.relpath(name, self._here).replace(os.sep, "/") if self._here.parts else name

    def name_of(self, path: str, write: bool = False) -> str:
        """The name below the root that a worker's path leads to, once links are resolved and the rules applied."""
        given = Path(path.replace("\0", "?"))
        if given.is_relative_to(self.project.root):
            given = self.root / given.relative_to(self.project.root)
        real = Path(os.path.realpath(self.root / self._here / given))
        if not real.is_relative_to(self.root):
            raise DelegateError(f"{path} is outside the project.")
        name = real.relative_to(self.root).as_posix()
        if why := self.project.refusal((self.project.root / name).as_posix(), write):
            raise DelegateError(f"{path} {why}.")
        return name

    def lines(self, name: str, only: Collection[int] = ()) -> list[str]:
        """A file's masked lines. Those that `only` leaves out may come back blank, which saves masking them."""
        if name not in self.names:
            raise DelegateError(f"{self.show(name)} is not a file that you can read. Use list_files or search.")
        text = TextFile.read(self.root / self.name_of(str(self.project.root / name)), self.show(name)).text
        if only and "PRIVATE KEY" not in text:  # The one secret that a line alone does not give away.
            text = "\n".join(line if number in only else "" for number, line in enumerate(text.split("\n"), 1))
        return self.masks.hide(text, name).removesuffix("\n").split("\n")

    def _below(self, path: str) -> list[str]:
        top = self.name_of(path or ".")
        wanted = matcher([top, f"**/{top}"]) if "*" in top else None
        return [
            it for it in self.names if top in (".", it) or it.startswith(f"{top}/") or (wanted and wanted.match(it))
        ]

    def overview(self, path: str = ".", room: int = 120) -> str:
        """As deep as fits: files by name, and folders below that depth with their number of files."""
        names = [self.show(name).split("/") for name in self._below(path)]
        shown: Counter[str] = Counter()
        for depth in range(1, 12):
            deeper = Counter("/".join(parts[:depth]) + "/" * (len(parts) > depth) for parts in names)
            if len(deeper) <= room or len(shown) <= 1:  # A cut listing says more than a single folder.
                shown = deeper
            if len(deeper) > room:
                break
        lines = [f"{name} ({count} files)" if name.endswith("/") else name for name, count in sorted(shown.items())]
        more = [f"[{len(lines) - room} more: list a subfolder, or a glob such as {path}/a*]"] * (len(lines) > room)
        return "\n".join(lines[:room] + more) or "No files there."

    async def list_files(self, path: str = ".") -> str:
        """List the files in a folder, or those that match a glob."""
        return self.overview(path, room=200)

    async def search(self, pattern: str, path: str = ".", skip: int = 0) -> str:
        """Find lines that match a regular expression; a lower-case one ignores case. path: a folder, file or glob."""
        self.searched.append(brief(pattern, 40))
        top = self.name_of(path or ".")
        where = ["--", top if "*" in top else f":(literal){top}"]
        # Outside the index git reads no repository's configuration, which in a private copy a worker may have written.
        plain = [f"--git-dir={os.devnull}", "grep", "--no-index"]
        searches = [(["grep", "--recurse-submodules", "--no-full-name"], where)] * bool(self.tracked)
        if not self.tracked or len(self._untracked) > 200:
            searches.append(([*plain, "--exclude-standard"], where))
        elif loose := self._untracked and sorted(set(self._untracked) & set(self._below(path))):
            searches.append((plain, ["--", *(f":(literal){name}" for name in loose)]))
        results = [await self._grep(command, pattern, files) for command, files in searches]
        hits = list(dict.fromkeys(hit for found, _ in results for hit in found if hit[0] in self.names))
        cut = any(cut for _, cut in results)
        skip, shown, texts = max(skip, 0), [], {}
        for name, number in (page := hits[skip : skip + MAX_HITS]):
            with suppress(DelegateError, IndexError):
                if name not in texts:
                    texts[name] = self.lines(name, {at for each, at in page if each == name})
                line = texts[name][number - 1]
                # A hit inside a masked secret would let the secret be guessed a character at a time.
                if "OFFHAND_MASK" not in line or pattern.lower() in line.lower():
                    shown.append(f"{self.show(name)}:{number}: {line.strip()[:160]}")
        if (left := len(hits) - skip - MAX_HITS) > 0 or cut:
            shown.append(f"[{'many' if cut else left} more: narrow the search, or pass skip={skip + MAX_HITS}]")
        return "\n".join(shown) or "No match."

    async def _grep(self, grep: list[str], pattern: str, where: list[str]) -> tuple[list[tuple[str, int]], bool]:
        # A child process, so that no pattern can hang the server.
        command = [*grep, "-Inz", "--no-column", *["-i"] * pattern.islower()]
        for dialect in ("-P", "-E", "-F"):  # Not every git has Perl patterns, and `total(` is meant as plain text.
            done = await git(
                *command, dialect, "-e", pattern, *where, cwd=self.root, timeout=SEARCH_SECONDS, keep=4_000_000
            )
            if done.code in (0, 1, None):
                break
        if done.code not in (0, 1):
            raise DelegateError("The search took too long or failed. Use a simpler pattern.")
        head, cut, _ = done.stdout.partition(CUT)
        rows = (line.split(b"\0", 2) for line in head.split(b"\n"))
        return [(os.fsdecode(row[0]), int(row[1])) for row in rows if len(row) == 3 and row[1].isdigit()], bool(cut)

    async def read_file(self, path: str, start: int = 1, end: int = 0) -> str:
        """Read numbered lines of a file, from start to end."""
        lines = self.lines(name := self.name_of(path))
        self.opened.add(name)
        shown, room = [], MAX_RESULT_CHARS
        for number in range(max(start, 1), min(end if end > 0 else len(lines), len(lines)) + 1):
            line = lines[number - 1]
            shown.append(f"{number}: {line[:1000]}" + " [line cut]" * (len(line) > 1000))
            if (room := room - len(shown[-1])) < 0 and number < len(lines):
                shown.append(f"[the file has {len(lines)} lines: pass start={number + 1} for more]")
                break
        return "\n".join(shown) or f"Nothing in that range. The file has {len(lines)} lines."
