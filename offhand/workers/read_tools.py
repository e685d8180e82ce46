"""A worker's read tools: list, search, outline, read and git, within the path rules and with secrets masked."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice, takewhile
from pathlib import Path, PurePosixPath

from offhand import formats
from offhand.core import paths
from offhand.core.errors import DelegateError
from offhand.core.threads import in_thread
from offhand.core.wording import brief, some
from offhand.project.rules import Project, matcher
from offhand.project.text import decode_leniently, read_bytes
from offhand.project.without_git import files_below
from offhand.secrets.mask import Masks
from offhand.workers.git_tool import History
from offhand.workers.search import Hit, Searcher
from offhand.workers.toolbox import ToolFunction

MAX_RESULT_CHARS = 12_000
MAX_LINE_CHARS = 1000
MAX_HITS = 50
MAX_GUIDE_CHARS = 24_000  # For all of a project's notes to agents together.
GUIDES = ("AGENTS.md", "CLAUDE.md")
_MASK = re.compile(r"OFFHAND_MASK_\d+_")
_WILDCARDS = frozenset("*?{")


class ReadTools:
    """The tools that read below `root`: the project's root or a private copy of it.

    `names` are the files in view. Those in folders that are called as one of `dependencies` must be asked for.
    """

    def __init__(
        self,
        project: Project,
        root: Path,
        names: Iterable[str],
        tracked: Collection[str] = (),
        dependencies: Collection[str] = (),
        masks: Masks | None = None,
    ) -> None:
        self.project = project
        self.root = root
        self.top = project.root  # Where the model takes the root to be.
        self.names = set(names)
        self.dependencies = frozenset(dependencies)
        self.masks = masks or Masks()
        self.searcher = Searcher(root, tracked, is_copy=root != project.root)
        self.history = History(project, self.masks)
        self.searched: list[str] = []  # The patterns.
        self.opened: set[str] = set()
        self._here = project.folder.relative_to(project.root)
        self._masked: dict[str, tuple[str, list[str]]] = {}  # By name: the text that was read, and its masked lines.

    def tools(self) -> list[ToolFunction]:
        return [self.list_files, self.search, self.outline, self.read_file, self.git]

    async def list_files(self, path: str = ".", glob: str = "") -> str:
        """List the files in a folder, or those that match a glob."""
        return self._overview(self._below(path, glob), room=200)

    async def search(self, pattern: str, path: str = ".", glob: str = "", skip: int = 0) -> str:
        """Find lines that match a regular expression; a lower-case one ignores case. path: a folder, file or glob."""
        self.searched.append(brief(pattern, 40))
        skip = max(skip, 0)
        below = self._below(path, glob)
        hits, has_more = await self.searcher.find(pattern, self.name_of(path), below, self.names)
        page = list(islice(self._hit_lines(hits, pattern), skip, skip + MAX_HITS + 1))
        if not page and "\\|" in pattern and all(pattern.split("\\|")):  # That is how plain grep says "or".
            return "[\\| was taken as |]\n" + await self.search(pattern.replace("\\|", "|"), path, glob, skip)
        if has_more and len(page) <= MAX_HITS:
            page.append("[there are too many more to list: narrow the search]")
        elif len(page) > MAX_HITS:
            page[MAX_HITS:] = [f"[there are more: narrow the search, or pass skip={skip + MAX_HITS}]"]
        return "\n".join(page) or "No match."

    async def outline(self, path: str) -> str:
        """List the classes, functions or headings of a file, or of a folder's files, with their line numbers."""
        names = self._below(path)
        return await in_thread(lambda: self._outlines(names))

    async def read_file(self, path: str, start: int = 1, end: int = 0, limit: int = 0) -> str:
        """Read numbered lines of a file: from start to end, or `limit` of them."""
        name = self.name_of(path)
        if (self.root / name).is_dir():
            return await self.list_files(path)
        lines = self.lines(name)
        self.opened.add(name)
        start = max(start, 1)
        last = len(lines)
        if end > 0:
            last = min(last, end)
        if limit > 0:
            last = min(last, start + limit - 1)
        shown = []
        size = 0
        for number in range(start, last + 1):
            if size > MAX_RESULT_CHARS:
                shown.append(f"[the file has {len(lines)} lines: pass start={number} for more]")
                break
            shown.append(f"{number}: {_within_limit(lines[number - 1])}")
            size += len(shown[-1])
        return "\n".join(shown) or f"Nothing in that range. The file has {len(lines)} lines."

    async def git(self, args: str) -> str:
        """Read the project's history with git log, show, diff, blame or status, as in "log -5 --stat -- src"."""
        output = await self.history.run(args)
        if len(output) > MAX_RESULT_CHARS:
            whole_lines = output[:MAX_RESULT_CHARS].rpartition("\n")[0]
            return f"{whole_lines}\n[cut: name fewer commits, files or lines, or use --stat]"
        return output.rstrip() or "No output."

    def show(self, name: str) -> str:
        """Return a name relative to the caller's working folder."""
        if not self._here.parts:
            return name
        return os.path.relpath(name, self._here).replace(os.sep, "/")

    def name_of(self, path: str, write: bool = False) -> str:
        """Return the name below the root that a worker's path leads to. Raise if the path rules forbid it."""
        given = Path(path.replace("\0", "?"))
        paths.require_plain(given, path, trusted=[self.root, self.project.root])
        if top := next(filter(given.is_relative_to, (self.project.root, self.top)), None):
            given = self.root / given.relative_to(top)
        real = paths.real(self.root / self._here / given)
        if not real.is_relative_to(self.root):
            raise DelegateError(f"{path} is outside the project.")
        name = real.relative_to(self.root).as_posix()
        self.project.require_allowed((self.project.root / name).as_posix(), path, write)
        return name

    def lines(self, name: str) -> list[str]:
        """Return a file's lines, masked."""
        if name not in self.names and not (self._opens_when_named(name) and (self.root / name).is_file()):
            raise self._missing("is not a file that you can read", name)
        real_name = self.name_of(str(self.project.root / name))  # A listed name may be a link to a secret.
        text = decode_leniently(read_bytes(self.root / real_name, self.show(name)), self.show(name))
        if name not in self._masked or self._masked[name][0] != text:
            masked = self.masks.hide_output(text, real_name)
            self._masked[name] = text, masked.removesuffix("\n").split("\n")
        return self._masked[name][1]

    def citable(self) -> list[str]:
        """Return the files in view, and those of dependencies that the model has seen."""
        return sorted(self.names.union(self._masked))

    def orientation(self, capacity: int, files: Iterable[str] = ()) -> str:
        """Return the working folder, its files, and the project's notes to agents for it and for the `files`."""
        places = [PurePosixPath(place) for place in (self._here.as_posix(), *files)]
        folders = sorted({folder for place in places for folder in (place, *place.parents)})
        guides = []
        for folder in folders:
            names = [str(folder / guide) for guide in GUIDES]
            guides += [name for name in names if self._lines_if_readable(name)][:1]
        parts = []
        for name in guides:
            text = "\n".join(self.lines(name))
            room = min(capacity // 8, MAX_GUIDE_CHARS) // len(guides)
            if len(text) > room:
                text = text[:room].rpartition("\n")[0] + "\n[cut: read_file has the rest]"
            parts.append(f"The project's notes for agents, from {self.show(name)}:\n{text}")
        listing = self._overview(self._matching(self.name_of("."), self.names), room=120)
        return "\n\n".join(
            [*parts, f"Paths start at the working folder, {self.top / self._here}. It holds:\n{listing}"]
        )

    def _overview(self, names: list[str], room: int) -> str:
        """Return a listing that goes as deep as fits `room` lines, with a count of files for each folder at its end."""
        split_names = [self.show(name).split("/") for name in names]
        entries: Counter[str] = Counter()
        for depth in range(1, 12):
            deeper = Counter(_up_to(depth, parts) for parts in split_names)
            if len(deeper) <= room or len(entries) <= 1:  # A cut listing says more than a single folder.
                entries = deeper
            if len(deeper) > room:
                break
        lines = [f"{name} ({entries[name]} files)" if name.endswith("/") else name for name in sorted(entries)]
        if len(lines) > room:
            lines[room:] = [f"[{len(lines) - room} more: list a subfolder, or pass a glob such as a*]"]
        return "\n".join(lines) or "No files there."

    def _below(self, path: str, glob: str = "") -> list[str]:
        """Return the files that a file's name, a folder or a glob stands for. Raise if there are none."""
        top = self.name_of(f"{path}/**/{glob}" if glob else path)
        found = self._matching(top, self.names)
        if not found and self._opens_when_named(top):
            fixed = PurePosixPath(*takewhile(_WILDCARDS.isdisjoint, PurePosixPath(top).parts))
            on_disk = [str(fixed / name) for name in files_below(str(self.root / fixed), skipped=())]
            if (self.root / top).is_file():
                on_disk = [top]
            found = list(filter(self._opens_when_named, self._matching(top, on_disk)))
        if not found:
            raise self._missing("names no file or folder that you can read", top)
        return found

    def _matching(self, top: str, names: Collection[str]) -> list[str]:
        """Return those of the names that are `top`, lie below it, or else match it as a glob."""
        prefix = "" if top == "." else f"{top}/"
        found = [name for name in names if name == top or name.startswith(prefix)]
        if not found and not _WILDCARDS.isdisjoint(top):
            anywhere = PurePosixPath(self._here.as_posix(), "**", self.show(top))
            found = list(filter(matcher([top, str(anywhere)]).match, names))
        return sorted(found)

    def _opens_when_named(self, name: str) -> bool:
        """Return whether a file that is not in view may be read all the same."""
        is_dependency = not self.dependencies.isdisjoint(name.split("/"))
        return is_dependency and self.project.may_read(f"{self.root.as_posix()}/{name}")

    def _missing(self, complaint: str, name: str) -> DelegateError:
        ending = "/" + name.rpartition("/")[2]
        namesakes = sorted(self.show(other) for other in self.names if f"/{other}".endswith(ending))
        advice = f"Did you mean {some(namesakes)}?" if namesakes else "Use list_files."
        return DelegateError(f"{self.show(name)} {complaint}. {advice}")

    def _hit_lines(self, hits: list[Hit], pattern: str) -> Iterator[str]:
        """Yield each hit as `path:line: text`, except those that would tell something of a secret."""
        files: dict[str, list[str]] = {}
        for name, number in hits:
            if name not in files:
                files[name] = self._lines_if_readable(name)
            for line in files[name][number - 1 : number]:
                if not _MASK.search(line) or _matches_beside_masks(pattern, line):
                    yield f"{self.show(name)}:{number}: {_within_limit(line.strip(), 160)}"

    def _lines_if_readable(self, name: str) -> list[str]:
        try:
            return self.lines(name)
        except (DelegateError, OSError):
            return []

    def _outlines(self, names: list[str]) -> str:
        """Return one file's full outline, or the top level of each of several."""
        if len(names) == 1:
            return self._outline(names[0], deepest=3, most=400)
        shown = []
        size = 0
        for count, name in enumerate(names):
            if size > MAX_RESULT_CHARS:
                shown.append(f"[{len(names) - count} more files: name a file or a subfolder]")
                break
            shown.append(self._outline(name, deepest=0, most=40))
            size += len(shown[-1])
        return "\n".join(shown)

    def _outline(self, name: str, deepest: int, most: int) -> str:
        lines = self._lines_if_readable(name)
        parts = [part for part in formats.of(name).outline("\n".join(lines)) if part.depth <= deepest]
        entries = [f"{self.show(name)} ({len(lines)} lines)"]
        for part in parts[:most]:
            indent = "  " * (part.depth + 1)
            entries.append(f"{indent}{part.line}-{part.last_line} {brief(part.name, 80)}")
        if len(parts) > most:
            entries.append(f"  [{len(parts) - most} more]")
        return "\n".join(entries)


def _matches_beside_masks(pattern: str, line: str) -> bool:
    """Return whether a line would be a hit whatever its secrets are."""
    # If not, they could be guessed a letter at a time. Only plain text can show it: `TOKEN` and `KEY|TOKEN` do,
    # but `TOKEN=(a|b)` and `^TOKEN=.{9}$` ask about the value.
    plain_texts = [pattern]
    if not re.search(r"[(\[\\]", pattern):
        plain_texts = pattern.split("|")
    visible = _MASK.sub("\0", line).lower()
    return any(text.lower() in visible for text in plain_texts if not re.search(r"[*+?{^$]", text))


def _within_limit(line: str, most: int = MAX_LINE_CHARS) -> str:
    return line if len(line) <= most else f"{line[:most]} [line cut]"


def _up_to(depth: int, parts: list[str]) -> str:
    """Return a file's path, or that of its folder at this depth, with a final slash."""
    path = "/".join(parts[:depth])
    return f"{path}/" if len(parts) > depth else path
