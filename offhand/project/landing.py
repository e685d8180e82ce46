"""The one place that writes into a user's project: all or nothing, only over what was read, with an undo record.

Nothing here awaits, so a cancelled call cannot stop a landing half way.
"""

import base64
import hashlib
import json
import os
import stat
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from offhand.core.errors import DelegateError
from offhand.core.storage import private_dir, replace_file, staging_path, state_dir
from offhand.core.wording import some
from offhand.project import records


class Conflict(DelegateError):
    """A file is no longer what was read."""


@dataclass(frozen=True)
class Content:
    data: bytes
    mode: int


@dataclass(frozen=True)
class Change:
    path: Path
    before: Content | None  # None: the file does not exist.
    after: Content | None

    def reversed(self) -> "Change":
        return Change(self.path, self.after, self.before)

    def to_json(self) -> list[Any]:
        sides = [side and [base64.b64encode(side.data).decode(), side.mode] for side in (self.before, self.after)]
        return [str(self.path), *sides]

    @staticmethod
    def from_json(stored: list[Any]) -> "Change":
        return Change(Path(stored[0]), *(side and Content(base64.b64decode(side[0]), side[1]) for side in stored[1:]))


@cache
def new_file_mode() -> int:
    mask = os.umask(0o077)
    os.umask(mask)
    return 0o666 & ~mask


def content(path: Path, leaving: Collection[Path] = ()) -> Content | None:
    """A folder that holds no files, or only those `leaving`, counts as nothing: a file may take its place."""
    try:
        info = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISDIR(info.st_mode) and all(it in leaving or stat.S_ISDIR(it.lstat().st_mode) for it in path.rglob("*")):
        return None
    if not stat.S_ISREG(info.st_mode):
        raise Conflict(f"{path} is not a plain file.")
    return Content(path.read_bytes(), stat.S_IMODE(info.st_mode))


def _put(path: Path, new: Content | None) -> None:
    if new:
        for folder, _, _ in os.walk(path, topdown=False):
            os.rmdir(folder)
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, new.data, new.mode)
    else:
        path.unlink(missing_ok=True)


def _apply(changes: Sequence[Change], record: Path | None) -> None:
    leaving = {change.path for change in changes if not change.after}
    if changed := [it.path for it in changes if it.path.resolve() != it.path or content(it.path, leaving) != it.before]:
        raise Conflict(f"{some(list(map(str, changed)))} changed in the meantime, so offhand kept that version.")
    changes = sorted(changes, key=lambda change: change.path not in leaving)  # They may be in a newcomer's way.
    folders = {str(folder) for change in changes for folder in change.path.parents if not folder.is_dir()}
    stored = {"v": 1, "changes": [change.to_json() for change in changes], "new_folders": sorted(folders)}
    journal = records.owned("landing.json")
    replace_file(journal, json.dumps(stored).encode())
    try:
        for change in changes:
            _put(change.path, change.after)
        # The landing counts from here. A process that dies sooner is rolled back at the next start.
        journal.replace(private_dir(record.parent) / record.name) if record else journal.unlink()
    except BaseException:
        _roll_back(journal)
        raise


def land(job: str, changes: Sequence[Change]) -> None:
    _apply(changes, records.job_dir(job) / f"undo-{time.time_ns()}.json")
    for change in changes:
        ours = not change.before or is_our_own(change.path, change.before.data)
        if change.after and ours:
            with suppress(OSError):
                replace_file(_signature(change.path), hashlib.sha256(change.after.data).digest())


def _signature(path: Path) -> Path:
    return state_dir() / "created" / hashlib.sha256(os.fsencode(path)).hexdigest()


def is_our_own(path: Path, data: bytes) -> bool:
    """Whether offhand created this file, and nobody else has changed it since."""
    return _signature(path).is_file() and _signature(path).read_bytes() == hashlib.sha256(data).digest()


def _load(record: Path) -> tuple[list[Change], list[str]]:
    stored = json.loads(record.read_bytes())
    return [Change.from_json(each) for each in stored["changes"]], stored["new_folders"]


def _remove_if_empty(folders: list[str]) -> None:
    for folder in reversed(folders):
        with suppress(OSError):
            os.rmdir(folder)


def _roll_back(journal: Path) -> None:
    changes, folders = _load(journal)
    for change in reversed(changes):
        with suppress(Conflict, NotADirectoryError, IsADirectoryError):
            if (staged := staging_path(change.path, int(journal.name.partition("-")[0]))).exists():
                staged.unlink()
            if content(change.path) == change.after:
                _put(change.path, change.before)
    _remove_if_empty(folders)
    journal.unlink()


def recover() -> None:
    """Clear what killed processes left: half a landing, a private copy."""
    for path in records.abandoned():
        with suppress(OSError):  # Another process may be at it too, and the next start tries again.
            _roll_back(path) if path.name.endswith("-landing.json") else records.remove(path)


def jobs_to_undo(within: Path) -> list[str]:
    """The jobs that wrote below a folder and have not been taken back, latest first."""
    latest_first = sorted(state_dir().glob("jobs/*/undo-*.json"), key=lambda record: record.name, reverse=True)
    return list(dict.fromkeys(it.parent.name for it in latest_first if _load(it)[0][0].path.is_relative_to(within)))


def undo(job: str) -> tuple[list[Change], list[str]]:
    """Take back a job. Return what that changed, and the refusals."""
    if not (latest_first := sorted(records.job_dir(job).glob("undo-*.json"), reverse=True)):
        raise DelegateError(f"Nothing to undo for job {job}.")
    undone, refused = [], []
    for record in latest_first:
        changes, folders = _load(record)
        added = {change.path for change in changes if not change.before}
        try:
            # The user may have put some of it back already.
            needed = [change.reversed() for change in changes if content(change.path, added) != change.before]
            _apply(needed, None)
        except Conflict as conflict:
            refused.append(str(conflict))
            continue
        record.unlink()
        _remove_if_empty(folders)
        undone += needed
    return undone, refused
