"""Carry changes from one state of the files onto another, and show them as a patch."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from offhand.core import running
from offhand.core.errors import Conflict
from offhand.core.storage import replace_file
from offhand.core.wording import some
from offhand.project import landing
from offhand.project.change import EXECUTABLE, PLAIN, Change, Changes, Content, data_of
from offhand.project.git import git
from offhand.project.rules import Project

# Two jobs that each add a test at the end of one file do not clash: both are kept.
_BOTH_ADDED = re.compile(
    rb"(?m)^<{40} now\r?\n((?:(?!\|{40}).*\n)*)\|{40} base\r?\n={40}\r?\n((?:.*\n)*?)>{40} job\r?\n"
)


async def merged(changes: Sequence[Change], current: Callable[[str], Content | None]) -> tuple[Changes, list[Change]]:
    """Merge changes into the files' current content. Return the results, and the changes that clash."""
    result: Changes = {}
    clashes = []
    for change in changes:
        name = change.path.as_posix()
        now = current(name)
        if data_of(now) in (data_of(change.before), data_of(change.after)):
            result[name] = change.after
        elif content := await _three_way(now, change):
            result[name] = content
        else:
            clashes.append(change)
    return result, clashes


async def merged_whole(changes: Sequence[Change], current: Callable[[str], Content | None]) -> Changes:
    """Merge changes into the files' current content, or raise Conflict."""
    result, clashes = await merged(changes, current)
    if clashes:
        raise conflict_in(clashes)
    return result


def conflict_in(clashes: Sequence[Change]) -> Conflict:
    names = [change.path.as_posix() for change in clashes]
    return Conflict(f"{some(names)} changed on the same lines in the meantime.")


def combined(first: Sequence[Change], then: Sequence[Change]) -> list[Change]:
    """Return two lists of changes, made one after the other, as one."""
    by_path = {change.path: change for change in first}
    for change in then:
        by_path[change.path] = Change(change.path, by_path.get(change.path, change).before, change.after)
    return [change for change in by_path.values() if change.before != change.after]


async def deliver(project: Project, job: str, changes: Sequence[Change]) -> list[str]:
    """Land a job's changes, all or nothing. Return the files in which they were merged with the user's edits."""
    by_name = {change.path.as_posix(): change for change in changes}
    while True:
        current = _current(project, changes)
        results = await merged_whole(changes, current.__getitem__)
        if current == _current(project, changes):  # Otherwise another job has landed during the merge.
            break
    ready = []
    for name, result in results.items():
        after = result and Content(result.data, _mode(current[name], by_name[name]))
        ready.append(Change(project.root / name, current[name], after))
    landing.land(job, ready)
    return [name for name, result in results.items() if result != by_name[name].after]


def _current(project: Project, changes: Sequence[Change]) -> Changes:
    for change in changes:
        project.path(str(project.root / change.path), write=True)
    leaving = {project.root / change.path for change in changes if not change.after}
    return {change.path.as_posix(): landing.content(project.root / change.path, leaving) for change in changes}


async def patch(changes: Sequence[Change]) -> bytes:
    """Return a diff that `git apply` takes at the project's root."""
    with running.owned("merge") as scratch:
        for side in "ab":
            Path(scratch, side).mkdir()
        for change in changes:
            for side, content in (("a", change.before), ("b", change.after)):
                if content:
                    replace_file(Path(scratch, side, change.path), content.data, content.mode)
        options = ["--no-index", "--no-prefix", "--binary", "--no-renames", "--no-ext-diff", "--no-textconv"]
        done = await git("-c", "core.autocrlf=false", "diff", *options, "a", "b", cwd=scratch)
    return done.stdout


async def _three_way(now: Content | None, change: Change) -> Content | None:
    """Return a change merged with the file's current content, or None where the two clash."""
    if not (now and change.before and change.after):
        return None
    with running.owned("merge") as scratch:
        Path(scratch, "now").write_bytes(now.data)
        Path(scratch, "base").write_bytes(change.before.data)
        Path(scratch, "job").write_bytes(change.after.data)
        options = ["--stdout", "--diff3", "--marker-size=40"]
        done = await git("merge-file", *options, "now", "base", "job", cwd=scratch)
    data, additions = _BOTH_ADDED.subn(rb"\1\2", done.stdout)
    return Content(data, change.after.mode) if done.code == additions else None  # It exits with the number of clashes.


def _mode(now: Content | None, change: Change) -> int:
    """Return the mode for a landed file: the user's own, unless the job made it executable or plain."""
    mode = now.mode if now else landing.new_file_mode()
    mode_before = change.before.mode if change.before else PLAIN
    if not change.after or change.after.mode == mode_before:
        return mode
    if change.after.mode == EXECUTABLE:
        readers = mode & 0o444
        return mode | readers >> 2  # Whoever may read it may run it.
    return mode & ~0o111
