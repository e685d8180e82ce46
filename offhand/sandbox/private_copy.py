"""A private copy of the project as it is now, which knows what it first held and can be put into any state.

It has a .git only while a command runs, and nothing in that leads back to the user's repository.
"""

import asyncio
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from offhand.core import running
from offhand.core.config import MAX_INPUT_BYTES
from offhand.core.errors import DelegateError, Rejected
from offhand.core.finding import Finding
from offhand.core.paths import is_executable
from offhand.core.storage import is_link, remove
from offhand.core.threads import in_thread
from offhand.core.wording import some
from offhand.project.change import EXECUTABLE, PLAIN, Change, Changes, Content, data_of
from offhand.project.git import ignored_among, list_files
from offhand.project.rules import Project
from offhand.sandbox.copy_selection import Selection
from offhand.sandbox.repository import Repository
from offhand.secrets.mask import Masks, without_secrets
from offhand.secrets.mask_files import is_named

Stamp = tuple[int, int, int, int]
LEARNT_BYTES = 10_000_000  # Looking for secrets takes about a fifth of a second for each MB.
COARSEST_CLOCK = 2  # The seconds by which a file system's times may move at once.
MAX_COPY_BYTES = 2_000_000_000


class _Original(NamedTuple):
    """Where a file's first content lies among all the others."""

    offset: int
    size: int
    mode: int
    mtime_ns: int


def _stamp(info: os.stat_result) -> Stamp:
    return info.st_ctime_ns, info.st_mtime_ns, info.st_size, info.st_mode  # No program can set ctime back.


def plain_mode(mode: int) -> int:
    return EXECUTABLE if is_executable(mode) else PLAIN


class Copy:
    """The project's files in a folder of offhand's, with their first contents."""

    def __init__(self, project: Project, home: Path, originals: BinaryIO) -> None:
        self.project = project
        self.home = home  # For whatever else must go when the copy does.
        self.root = home / "work" / project.root.name
        self.root.mkdir(parents=True)
        self.folder = self.root / project.folder.relative_to(project.root)
        self.selection = Selection(project)
        self.repository = Repository(project, self.root, home)
        self.names: dict[str, Stamp] = {}  # What is there now, as far as offhand put it there.
        self.byproducts: set[str] = set()  # What a check writes by itself, and so is no worker's change.
        self.named: set[str] = set()  # The caller's `files`, whose changes count even where git ignores them.
        self.left_out: set[str] = set()  # Other ignored files that a worker has changed.
        self.with_stand_ins: set[str] = set()  # Tracked secret settings, and ignored files that hold a secret.
        self.masks = Masks()  # One for the whole job, so that a mask means the same to every worker.
        self._originals = originals  # All first contents in one file, which is far quicker than a second tree.
        self._first: dict[str, _Original] = {}
        self._links: dict[str, str] = {}
        self._folders = {""}
        self._listings: dict[str, tuple[Stamp, list[str]]] = {}
        self._applied: Changes = {}
        self.ever_changed: set[str] = set()
        # The last survey, for the reset that follows it. A command or a worker's changes outdate it.
        self._surveyed: tuple[set[str], set[str]] | None = None

    async def fill(self) -> None:
        for count, name in enumerate(await self.selection.files()):
            # Deleted and not yet committed, or another user's, as what a container writes often is.
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                self._take(name)
            if count % 500 == 0:
                await asyncio.sleep(0)
        self._make_fixed_folders()
        selection = self.selection
        committed = (selection.unignored | selection.replaced) & self.names.keys()
        ignored = [*selection.ignored, *selection.dependencies, *selection.cargo_targets]
        # A command may print a setting's value without its label, so the masks first learn those values.
        learning = in_thread(lambda: self.masks.learn(self.first_texts(), str(self.project.users_root)))
        try:
            await self.repository.make(sorted(committed), ignored)
            await learning
        finally:
            learning.cancel()
        self._surveyed = set(), set(self._folders)

    def _take(self, name: str) -> None:
        """Copy one file, or one link that stays within the project."""
        source = f"{self.project.root}/{name}"
        parent = os.path.normpath(os.path.dirname(source))
        info = os.lstat(source)
        if name.rpartition("/")[0] not in self._folders and os.path.realpath(parent) != parent:
            return  # git still lists it, but its folder has become a link.
        if stat.S_ISLNK(info.st_mode):
            target = Path(os.path.realpath(source))
            if target.is_relative_to(self.project.root):
                self._links[name] = os.path.relpath(target, parent)
                self._put(name, None)
        elif stat.S_ISREG(info.st_mode):
            if self._originals.tell() + info.st_size > MAX_COPY_BYTES:
                raise DelegateError(f"The project is over the limit of {MAX_COPY_BYTES // 10**9} GB for a copy.")
            with open(source, "rb", buffering=0) as file:
                real = file.read()
            data = real if name in self.selection.unignored else without_secrets(real, name)
            if name in self.selection.replaced or data != real:
                if b"\0" in real:
                    return  # Secrets are not found in UTF-16, and stand-ins would corrupt a file such as bytecode.
                self.with_stand_ins.add(name)
            content = Content(data, plain_mode(info.st_mode))
            self._first[name] = _Original(self._originals.tell(), len(data), content.mode, info.st_mtime_ns)
            self._originals.write(data)
            self._put(name, content, as_first=True)

    def _make_fixed_folders(self) -> None:
        """Make the working folder, and the empty folders at which the sandbox shows dependencies and caches."""
        working_folder = "/".join(self.folder.relative_to(self.root).parts)
        for name in (*self.selection.dependencies, *self.selection.cargo_targets, working_folder):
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
            with open(path, "xb", opener=partial(os.open, mode=content.mode)) as file:
                file.write(content.data)
            if as_first:  # With a new time, an old build's output would pass for up to date.
                mtime_ns = self._first[name].mtime_ns
                os.utime(path, ns=(mtime_ns, mtime_ns))
            elif name in self._first:  # Python's bytecode knows its source's time only to the second.
                mtime_ns = max(time.time_ns(), self._first[name].mtime_ns + 10**9)
                os.utime(path, ns=(mtime_ns, mtime_ns))
        else:
            os.symlink(self._links[name], path)
        self.names[name] = _stamp(os.lstat(path))

    def hide_output(self, text: str) -> str:
        """Return a command's output with its secrets masked."""
        return self.masks.hide_output(text)

    def first_texts(self) -> Iterator[tuple[str, str]]:
        """Yield names and first texts, up to a limit: settings before the rest, and small files before large."""
        read = 0
        names = self._first.keys() - self.selection.replaced
        for name in sorted(names, key=lambda name: (not is_named("loaded", name), self._first[name].size)):
            fits = read + self._first[name].size <= LEARNT_BYTES
            content = self.original(name) if fits and not is_named("messages", name) else None
            if content and b"\0" not in content.data:
                read += len(content.data)
                yield name, content.data.decode(errors="replace")

    def original(self, name: str, changes: Changes | None = None) -> Content | None:
        """Return a file as first copied, or as these changes leave it."""
        if changes and name in changes:
            return changes[name]
        if name not in self._first:
            return None
        first = self._first[name]
        self._originals.seek(first.offset)
        return Content(self._originals.read(first.size), first.mode)

    def between(self, start: Changes, end: Changes) -> list[Change]:
        """Return the changes that lead from one state to the other."""
        names = sorted(start | end)
        changes = [Change(Path(name), self.original(name, start), self.original(name, end)) for name in names]
        return [change for change in changes if change.before != change.after]

    def _survey(self) -> tuple[set[str], set[str]]:
        """Return the names that are no longer as offhand left them, and the folders that are there."""
        differing = set()
        missing = set(self.names)
        folders = set()
        root = str(self.root)
        found = [""]
        for name in found:
            path = f"{root}/{name}"
            info = os.lstat(path)
            if stat.S_ISDIR(info.st_mode) and not (sys.platform == "win32" and is_link(path)):
                folders.add(name)
                found += self._names_in(name, info)
                continue
            missing.discard(name)
            if self.names.get(name) != _stamp(info):
                differing.add(name)
        return differing | missing, folders

    def _names_in(self, folder: str, info: os.stat_result) -> list[str]:
        """Return the names in a folder, which is listed again only if it has changed."""
        stamp, names = self._listings.get(folder, (None, []))
        if stamp != _stamp(info):
            if stat.S_IMODE(info.st_mode) != 0o755:  # A command may have locked it.
                os.chmod(f"{self.root}/{folder}", 0o755)
            names = [f"{folder}/{entry}".removeprefix("/") for entry in os.listdir(f"{self.root}/{folder}")]
            if time.time() - max(info.st_ctime, info.st_mtime) > COARSEST_CLOCK:  # Or a next change might not show.
                self._listings[folder] = _stamp(info), names
        return names

    def note_written(self, name: str) -> None:
        """Add a file that one of offhand's own tools has written to the last survey."""
        if self._surveyed:
            differing, folders = self._surveyed
            differing.add(name)
            folders.update(folder.as_posix() for folder in Path(name).parents[:-1])

    async def changes(self, all_noted: bool = False) -> Changes:
        """Return all that differs from the first copy, less what the user's own ignore rules cover.

        `all_noted` is the caller's word that only commands write there without `note_written`. That saves a survey.
        """
        survey = self._surveyed if all_noted and self._surveyed else self._survey()
        self._surveyed = survey if all_noted else None
        differing, _ = survey
        touched = {name for name in differing if not self._is_scratch(name)}
        ignored = await ignored_among(self.project.root, sorted(touched - self.selection.unignored - self.named))
        self.left_out |= ignored
        touched -= ignored
        if odd := sorted(name for name in touched if not self._can_land(name)):
            raise Rejected([Finding(f"links, special files and files over 10 MB cannot be landed: {some(odd)}")])
        found = self._applied | {name: self.content_now(name) for name in sorted(touched)}
        return {name: content for name, content in found.items() if content != self.original(name)}

    def _can_land(self, name: str) -> bool:
        path = self.root / name
        if name in self._links or os.path.realpath(path) != str(path):
            return False
        if path.is_file():
            return path.stat().st_size <= MAX_INPUT_BYTES
        return path.is_dir() or not path.exists()

    def content_now(self, name: str) -> Content | None:
        path = self.root / name
        if not path.is_file():
            return None
        return Content(self._with_given_secrets(name, path.read_bytes()), plain_mode(path.stat().st_mode))

    def _with_given_secrets(self, name: str, data: bytes) -> bytes:
        """Return a file's bytes with the task's secrets put back."""
        # A command or a program writes such a secret as the mask that it was shown.
        before = data_of(self.original(name)) or b""
        revealed = self.masks.reveal_given(data.decode(errors="surrogateescape"), before.decode(errors="replace"))
        return revealed.encode(errors="surrogateescape")

    def _is_scratch(self, name: str) -> bool:
        if name in self.selection.unignored or name in self.named:
            return False
        return name in self.byproducts or self.selection.is_built(name)

    def rewritten(self, touched: set[str]) -> Changes:
        """Return the new content of the project's own files among these, which commands have touched."""
        own = [name for name in touched if name in self.selection.unignored or name in self._applied]
        found = {name: self.content_now(name) for name in own if self._can_land(name)}
        return {name: content for name, content in found.items() if content != self.original(name, self._applied)}

    def touched(self) -> set[str]:
        """Return the files that commands have added, changed or removed since the last reset."""
        self._surveyed = self._survey()
        return set(self._surveyed[0])

    def opened(self, repository: Path) -> AbstractContextManager[None]:
        """Make the copy ready for one command, with the git repository that is kept at this path."""
        self._surveyed = None
        return self.repository.inside(repository)

    async def withheld(self) -> list[str]:
        """Return the project's secret files, which the copy lacks."""
        root = self.project.root
        absent = [name for name in [*await list_files(root), *self.selection.ignored] if name not in self._first]
        files = [name for name in absent if (root / name).is_file()]
        return [name for name in files if not self.project.may_read((root / name).as_posix())]

    def reset(self, changes: Changes) -> None:
        """Make the copy exactly the first copy plus these changes. Whatever a command left behind goes."""
        stale, folders = self._surveyed or self._survey()
        self._surveyed = None
        for name in changes.keys() | self._applied:
            if self.original(name, changes) != self.original(name, self._applied):
                stale.add(name)
        # A file that is put back is new too, or a build cache would keep what it made from the changed one.
        self.ever_changed.update(changes)
        # Sorted, so that a link that took a folder's place goes before anything is looked up through it.
        for name in sorted(stale | (folders - self._folders)):
            with suppress(NotADirectoryError):
                remove(self.root / name)
            self.names.pop(name, None)
        self._folders = (self._folders & folders) - stale
        for name in sorted(stale):
            content = self.original(name, changes)
            if content or name in self._links:
                self._put(name, content, as_first=name not in self.ever_changed)
        self._make_fixed_folders()
        self._applied = dict(changes)


@contextmanager
def private_copy(project: Project, job: str) -> Iterator[Copy]:
    with running.owned(f"copy-{job}") as home, open(home / "originals", "w+b", buffering=1 << 15) as originals:
        yield Copy(project, home.resolve(), originals)
