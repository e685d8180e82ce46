"""The one place that writes into a user's project: all or nothing, only over what was read, with an undo record.

Nothing here awaits, so a cancelled call cannot stop a landing half way. One process lands at a time.
"""

import glob
import hashlib
import os
import stat
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from offhand.core import running
from offhand.core.errors import Conflict, DelegateError
from offhand.core.shelf import Shelf
from offhand.core.storage import private_dir, read_record, replace_file, staging_prefix, state_dir
from offhand.core.wording import some
from offhand.project import answers
from offhand.project.change import Change, Content, data_of
from offhand.project.job_folders import JOBS, job_dir
from offhand.project.records import restored, write_record

_CREATED = Shelf("created")  # For each file that offhand created, the hash of what it last wrote there.


@dataclass(frozen=True)
class _Record:
    """A landing's journal while it runs, and its undo record afterwards."""

    changes: list[Change]
    new_folders: list[str]

    def save(self, path: Path) -> None:
        write_record(path, {"v": 1, **vars(self)})

    def remove_empty_folders(self) -> None:
        for folder in reversed(self.new_folders):
            with suppress(OSError):
                os.rmdir(folder)


def _records(paths: Iterable[Path]) -> Iterator[tuple[Path, _Record]]:
    """Yield each of these files that is whole, with the record in it."""
    for path in paths:
        if stored := read_record(path):
            yield path, restored(stored, _Record)


def land(job: str, changes: Sequence[Change]) -> None:
    with _turn():
        _apply(changes, undo_record=job_dir(job) / f"undo-{time.time_ns()}.json")
    for change in changes:
        was_ours = not change.before or is_our_own(change.path, change.before.data)
        if change.after and was_ours:
            _CREATED.put(str(change.path), hashlib.sha256(change.after.data).digest())


def is_our_own(path: Path, data: bytes) -> bool:
    """Whether offhand created this file, and nobody else has changed it since."""
    return _CREATED.get(str(path)) == hashlib.sha256(data).digest()


def undo(job: str) -> tuple[list[Change], list[str]]:
    """Take back a job, and return what that changed and the refusals.

    A code change and its follow-ups go back together or not at all. A chore's files go back one by one.
    """
    records = dict(_records(sorted(job_dir(job).glob("undo-*.json"))))
    if not records:
        raise DelegateError(f"Nothing to undo for job {job}.")
    answers.drop(job)
    is_a_chore = not (job_dir(job) / "job.json").exists()
    groups = [[path] for path in reversed(records)] if is_a_chore else [list(records)]
    undone = []
    refusals = []
    for paths in groups:
        try:
            with _turn():
                undone += _take_back(_joined([records[path] for path in paths]))
                for path in paths:
                    path.unlink()
        except Conflict as conflict:
            refusals.append(str(conflict))
    return undone, refusals


def _joined(records: list[_Record]) -> _Record:
    """Return one record for landings in a row. Raises Conflict where someone changed a file between two of them."""
    changes: dict[Path, Change] = {}
    for change in (change for record in records for change in record.changes):
        earlier = changes.get(change.path)
        if earlier and change.before not in (earlier.after, earlier.before):
            raise Conflict(f"{change.path} changed between two parts of the job, so offhand kept that version.")
        changes[change.path] = (earlier or change)._replace(after=change.after)
    return _Record(list(changes.values()), sorted(folder for record in records for folder in record.new_folders))


def landed(job: str) -> list[Change]:
    """What a job wrote and has not taken back, in order."""
    records = _records(sorted(job_dir(job).glob("undo-*.json")))
    return [change for _, record in records for change in record.changes]


def jobs_to_undo(within: Path) -> list[str]:
    """The jobs that wrote below a folder and have not been taken back, latest first."""
    records = _records(sorted(JOBS.folder.glob("*/undo-*.json"), key=lambda path: path.name, reverse=True))
    jobs = [path.parent.name for path, record in records if record.changes[0].path.is_relative_to(within)]
    return list(dict.fromkeys(jobs))


def recover() -> None:
    """Clear what killed processes left: half a landing, a private copy."""
    if _journals():
        with suppress(DelegateError, OSError), _turn():  # If this fails, the next start tries again.
            pass
    running.clear_abandoned()


@contextmanager
def _turn() -> Iterator[None]:
    """Keep other processes from landing, and first roll back what a dead one left half done."""
    with running.lock("landing"):
        for journal, record in _records(_journals()):
            with suppress(OSError):  # It must not hold up other projects.
                _roll_back(journal, record)
        yield


def _journals() -> list[Path]:
    return list(state_dir().glob("landings/*.json"))


@cache
def new_file_mode() -> int:
    mask = os.umask(0o077)
    os.umask(mask)
    return 0o666 & ~mask


def content(path: Path, leaving: Collection[Path] = ()) -> Content | None:
    """A folder that holds no files, or only those `leaving`, counts as nothing: a file may take its place."""
    try:
        mode = path.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISDIR(mode) and all(inner in leaving or _is_folder(inner) for inner in path.rglob("*")):
        return None
    if not stat.S_ISREG(mode):
        raise Conflict(f"{path} is not a plain file.")
    return Content(path.read_bytes(), stat.S_IMODE(mode))


def _is_folder(path: Path) -> bool:
    return stat.S_ISDIR(path.lstat().st_mode)


def _take_back(record: _Record) -> list[Change]:
    added = {change.path for change in record.changes if not change.before}
    # The user may have put some of it back already.
    needed = [change.reversed() for change in record.changes if content(change.path, added) != change.before]
    _apply(needed, undo_record=None)
    record.remove_empty_folders()
    return needed


def _apply(changes: Sequence[Change], undo_record: Path | None) -> None:
    deletions = [change for change in changes if not change.after]
    writes = [change for change in changes if change.after]
    _require_as_read(changes, leaving={change.path for change in deletions})
    new_folders = {str(folder) for change in changes for folder in change.path.parents if not folder.is_dir()}
    record = _Record(deletions + writes, sorted(new_folders))  # What is deleted may be in a new file's way.
    journal = state_dir() / f"landings/{time.time_ns()}.json"
    record.save(journal)
    try:
        for change in record.changes:
            _put(change.path, change.after)
        as_landed = replace(record, changes=list(map(_with_actual_mode, record.changes)))
        if as_landed != record:
            as_landed.save(journal)
        # The landing counts once the journal has gone. A process that dies sooner is rolled back by the next.
        if undo_record:
            private_dir(undo_record.parent)
            journal.replace(undo_record)
        else:
            journal.unlink()
    except BaseException:
        _roll_back(journal, record)
        raise


def _with_actual_mode(change: Change) -> Change:
    """Some disks make modes up, as Windows' do, under WSL too. An undo must not take that for the user's change."""
    if not change.after:
        return change
    return change._replace(after=Content(change.after.data, stat.S_IMODE(change.path.lstat().st_mode)))


def _require_as_read(changes: Sequence[Change], leaving: Collection[Path]) -> None:
    changed = []
    for change in changes:
        became_a_link = change.path.resolve() != change.path
        if became_a_link or content(change.path, leaving) != change.before:
            changed.append(str(change.path))
    if changed:
        raise Conflict(f"{some(changed)} changed in the meantime, so offhand kept that version.")


def _put(path: Path, new: Content | None) -> None:
    if new is None:
        path.unlink(missing_ok=True)
        return
    for empty_folder, _, _ in os.walk(path, topdown=False):
        os.rmdir(empty_folder)
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, new.data, new.mode)


def _roll_back(journal: Path, record: _Record) -> None:
    for change in reversed(record.changes):
        with suppress(Conflict, NotADirectoryError, IsADirectoryError):
            for staged in change.path.parent.glob(glob.escape(staging_prefix(change.path)) + "*"):
                staged.unlink()
            if data_of(content(change.path)) == data_of(change.after):
                _put(change.path, change.before)
    record.remove_empty_folders()
    journal.unlink()
