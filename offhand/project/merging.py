"""Carry changes from one state of the files onto another, and show them as a patch."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from offhand.core import running
from offhand.core.errors import Conflict
from offhand.core.storage import replace_file
from offhand.core.wording import some
from offhand.project import landing
from offhand.project.change import Change, Content
from offhand.project.git import git
from offhand.project.private_copy import EXECUTABLE, PLAIN, Changes
from offhand.project.rules import Project


async def merged(changes: Sequence[Change], current: Callable[[str], Content | None]) -> Changes:
    """What each file becomes when the changes meet its current content. Paths are relative to the root."""
    result: Changes = {}
    clashes = []
    for change in changes:
        name = change.path.as_posix()
        now = current(name)
        if _data(now) in (_data(change.before), _data(change.after)):
            result[name] = change.after
        elif content := await _three_way(now, change):
            result[name] = content
        else:
            clashes.append(name)
    if clashes:
        raise Conflict(f"{some(clashes)} changed on the same lines in the meantime.")
    return result


async def deliver(project: Project, job: str, changes: Sequence[Change]) -> list[str]:
    """Land a job's changes, all or nothing. Return the files in which they were merged with the user's edits."""
    by_name = {change.path.as_posix(): change for change in changes}
    for name in by_name:
        project.path(str(project.root / name), write=True)
    leaving = {project.root / change.path for change in changes if not change.after}
    current = {name: landing.content(project.root / name, leaving) for name in by_name}
    results = await merged(changes, current.__getitem__)
    ready = []
    for name, result in results.items():
        after = result and Content(result.data, _mode(current[name], by_name[name]))
        ready.append(Change(project.root / name, current[name], after))
    landing.land(job, ready)
    return [name for name, result in results.items() if result != by_name[name].after]


async def patch(changes: Sequence[Change]) -> bytes:
    """A diff that `git apply` takes at the project's root."""
    with _scratch() as scratch:
        for side in "ab":
            Path(scratch, side).mkdir()
        for change in changes:
            for side, content in (("a", change.before), ("b", change.after)):
                if content:
                    replace_file(Path(scratch, side, change.path), content.data, content.mode)
        options = ["--no-index", "--no-prefix", "--binary", "--no-renames", "--no-ext-diff", "--no-textconv"]
        done = await git("-c", "core.autocrlf=false", "diff", *options, "a", "b", cwd=Path(scratch))
    return done.stdout


def _data(content: Content | None) -> bytes | None:
    return content.data if content else None


async def _three_way(now: Content | None, change: Change) -> Content | None:
    """None where the two edits clash."""
    if not (now and change.before and change.after):
        return None
    with _scratch() as scratch:
        Path(scratch, "now").write_bytes(now.data)
        Path(scratch, "base").write_bytes(change.before.data)
        Path(scratch, "job").write_bytes(change.after.data)
        done = await git("merge-file", "--stdout", "now", "base", "job", cwd=Path(scratch))
    return Content(done.stdout, change.after.mode) if done.code == 0 else None


def _mode(now: Content | None, change: Change) -> int:
    """The user's own mode, unless the job made the file executable or plain."""
    mode = now.mode if now else landing.new_file_mode()
    mode_before = change.before.mode if change.before else PLAIN
    if not change.after or change.after.mode == mode_before:
        return mode
    if change.after.mode == EXECUTABLE:
        readers = mode & 0o444
        return mode | readers >> 2  # Whoever may read it may run it.
    return mode & ~0o111


def _scratch() -> tempfile.TemporaryDirectory[str]:
    place = running.owned("merge-")
    return tempfile.TemporaryDirectory(prefix=place.name, dir=place.parent)
