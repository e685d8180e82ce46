"""A private copy of the project as it is now, which knows what it first held and can be put into any state.

It has no .git: nothing leads back to the user's repository, and nothing in it is ever taken as git's configuration.
"""

import asyncio
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from offhand.core.config import MAX_INPUT_BYTES
from offhand.core.errors import DelegateError, Rejected
from offhand.core.wording import some
from offhand.project import records
from offhand.project.git import DEPENDENCY_FOLDERS, ignored_among, list_ignored
from offhand.project.globs import readable_files
from offhand.project.landing import Content
from offhand.project.rules import Project

Changes = dict[str, Content | None]  # By name below the root, against the copy as first made. None is a deletion.
Stamp = tuple[int, int, int, int]
MAX_COPY_BYTES = 2_000_000_000
SMALL_BYTES, SMALL_COUNT = 1_000_000, 100  # An ignored file, or an ignored folder in all, that a build may need.
_LEFTOVER = re.compile(
    r"(^|/)(__pycache__|\.\w+_cache|\.(git|tox|nox|venv|coverage|DS_Store)|node_modules)(/|$)|\.pyc$"
)


def _stamp(info: os.stat_result) -> Stamp:
    return info.st_ctime_ns, info.st_mtime_ns, info.st_size, info.st_mode  # No program can set ctime back.


def plain_mode(mode: int) -> int:
    return 0o755 if mode & stat.S_IXUSR else 0o644


class Copy:
    def __init__(self, project: Project, root: Path, originals: BinaryIO) -> None:
        self.project, self.root = project, root
        self.folder = root / project.folder.relative_to(project.root)
        self.dependencies: set[str] = set()  # Not copied: the sandbox links them, read-only.
        self.names: dict[str, Stamp] = {}  # What is there now, as far as offhand put it there.
        self.byproducts: set[str] = set()  # What a check writes by itself, and so is no worker's change.
        self._originals = originals  # All first contents in one file, which is far quicker than a second tree.
        self._first: dict[str, tuple[int, int, int, int]] = {}  # Offset, size, mode and time.
        self._links: dict[str, str] = {}
        self._folders = {""}
        self._unignored: set[str] = set()
        self._applied: Changes = {}

    async def fill(self) -> None:
        top = self.project.root
        listed, ignored = await asyncio.gather(readable_files(self.project), list_ignored(top))
        self._unignored = {name for name in listed if not self._note_dependency(name)}
        extra = [inner for name in ignored if not self._note_dependency(name) for inner in self._small(name)]
        for count, name in enumerate(dict.fromkeys([*filter(self._unignored.__contains__, listed), *extra])):
            # Deleted and not yet committed, or another user's, as what a container writes often is.
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                self._take(name)
            if count % 500 == 0:
                await asyncio.sleep(0)
        self._make_fixed_folders()

    def _note_dependency(self, name: str) -> bool:
        parts = name.split("/")
        for depth, part in enumerate(parts, 1):
            if part in DEPENDENCY_FOLDERS or part == "env":
                folder = "/".join(parts[:depth])
                marker = "pyvenv.cfg" if part in ("venv", "env") else "."
                if folder in self.dependencies or os.path.exists(f"{self.project.root}/{folder}/{marker}"):
                    self.dependencies.add(folder)
                    return True
        return False

    def _small(self, name: str) -> list[str]:
        """The files of an ignored entry, if it is small. A large one is build output, or else dependencies."""
        path, found, size = self.project.root / name, [], 0
        if _LEFTOVER.search(name) or name.endswith(".log") or path in self.project.checkouts:
            return []
        if path.is_dir() and (os.path.exists(path / "pyvenv.cfg") or path.name in ("vendor", "Pods")):
            self.dependencies.add(name)
            return []
        for each in path.rglob("*") if path.is_dir() and not path.is_symlink() else [path]:
            inner = each.relative_to(self.project.root).as_posix()
            if os.path.isfile(each) and not _LEFTOVER.search(inner) and not self.project.refusal(each.as_posix()):
                found.append(inner)
                if (size := size + each.stat().st_size) > SMALL_BYTES or len(found) > SMALL_COUNT:
                    return []
        return [inner for inner in found if not self._note_dependency(inner)]

    def _take(self, name: str) -> None:
        source = f"{self.project.root}/{name}"
        info, folder = os.lstat(source), name.rpartition("/")[0]
        if folder not in self._folders and os.path.realpath(parent := os.path.dirname(source)) != parent:
            return  # git still lists it, but its folder has become a link.
        if stat.S_ISLNK(info.st_mode):
            if (target := Path(os.path.realpath(source))).is_relative_to(self.project.root):
                self._links[name] = os.path.relpath(target, os.path.dirname(source))
                self._put(name, None)
        elif stat.S_ISREG(info.st_mode):
            if self._originals.tell() + info.st_size > MAX_COPY_BYTES:
                raise DelegateError(
                    f"The project is over the limit of {MAX_COPY_BYTES // 10**9} GB for a private copy."
                )
            with open(source, "rb", buffering=0) as file:
                content = Content(file.read(), plain_mode(info.st_mode))
            place = self._originals.tell(), self._originals.write(content.data)
            self._first[name] = *place, content.mode, info.st_mtime_ns
            self._put(name, content, as_first=True)

    def _make_fixed_folders(self) -> None:
        for name in (*self.dependencies, "/".join(self.folder.relative_to(self.root).parts)):
            self._make_folder(name)

    def _make_folder(self, name: str) -> None:
        if name not in self._folders:
            self._make_folder(name.rpartition("/")[0])
            os.mkdir(f"{self.root}/{name}")
            self._folders.add(name)

    def _put(self, name: str, content: Content | None, as_first: bool = False) -> None:
        """Create a file, or with no content one of the project's links."""
        path = f"{self.root}/{name}"
        self._make_folder(name.rpartition("/")[0])
        if content:
            file, data = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, content.mode), content.data
            try:
                while data:
                    data = data[os.write(file, data) :]
                if as_first:  # With a new time, an old build's output would pass for up to date.
                    os.utime(file, ns=(self._first[name][3],) * 2)
            finally:
                os.close(file)
        else:
            os.symlink(self._links[name], path)
        self.names[name] = _stamp(os.lstat(path))

    def original(self, name: str, changes: Changes | None = None) -> Content | None:
        """A file as first copied, or as these changes leave it."""
        if changes and name in changes:
            return changes[name]
        if name not in self._first:
            return None
        offset, size, mode, _ = self._first[name]
        self._originals.seek(offset)
        return Content(self._originals.read(size), mode)

    def _survey(self) -> tuple[set[str], set[str]]:
        """The names that are no longer as offhand left them, and the folders that are there."""
        differing, missing, folders, queue = set(), set(self.names), set(), [""]
        while queue:
            folders.add(folder := queue.pop())
            os.chmod(f"{self.root}/{folder}", 0o755)  # A command may have locked it.
            with os.scandir(f"{self.root}/{folder}") as entries:
                for entry in entries:
                    name = f"{folder}/{entry.name}" if folder else entry.name
                    if entry.is_dir(follow_symlinks=False):
                        queue.append(name)
                    else:
                        missing.discard(name)
                        if self.names.get(name) != _stamp(entry.stat(follow_symlinks=False)):
                            differing.add(name)
        return differing | missing, folders

    async def changes(self) -> Changes:
        """All that differs from the first copy, less what the user's own ignore rules cover."""
        touched = sorted(name for name in self._survey()[0] if not self._is_scratch(name))
        ignored = await ignored_among(self.project.root, [name for name in touched if name not in self._unignored])
        found, odd = dict(self._applied), []
        for name in (name for name in touched if name not in ignored):
            path = self.root / name
            fit = path.stat().st_size <= MAX_INPUT_BYTES if path.is_file() else path.is_dir() or not path.exists()
            if not fit or name in self._links or os.path.realpath(path) != str(path):
                odd.append(name)
            else:
                found[name] = Content(path.read_bytes(), plain_mode(path.stat().st_mode)) if path.is_file() else None
        if odd:
            raise Rejected([f"links, special files and files over 10 MB cannot be landed: {some(odd)}"])
        return {name: content for name, content in found.items() if content != self.original(name)}

    def _is_scratch(self, name: str) -> bool:
        linked = name.startswith(tuple(f"{it}/" for it in self.dependencies))
        return name not in self._unignored and bool(linked or name in self.byproducts or _LEFTOVER.search(name))

    def created(self) -> set[str]:
        """The files that commands have added since the last reset."""
        return self._survey()[0] - self.names.keys()

    def reset(self, changes: Changes) -> None:
        """Make the copy exactly the first copy plus these changes. Whatever a command left behind goes."""
        stale, folders = self._survey()
        stale |= {
            name
            for name in changes.keys() | self._applied
            if self.original(name, changes) != self.original(name, self._applied)
        }
        # Sorted, so that a link that took a folder's place goes before anything is looked up through it.
        for name in sorted(stale | (folders - self._folders)):
            with suppress(NotADirectoryError):
                records.remove(self.root / name)
            self.names.pop(name, None)
        self._folders = {name for name in self._folders & folders if name not in stale}
        for name in sorted(stale):
            if (content := self.original(name, changes)) or name in self._links:
                self._put(name, content, as_first=name not in changes)
        self._make_fixed_folders()
        self._applied = dict(changes)


@contextmanager
def private_copy(project: Project, job: str) -> Iterator[Copy]:
    home = records.owned(f"{job}-copy").resolve()
    try:
        (root := home / "work" / project.root.name).mkdir(parents=True)
        with open(home / "originals", "w+b", buffering=1 << 20) as originals:
            yield Copy(project, root, originals)
    finally:
        records.remove(home)
