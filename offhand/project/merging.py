"""Carry changes from one state of the files onto another, and show them as a patch."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from offhand.core.storage import replace_file
from offhand.core.wording import some
from offhand.project import landing, records
from offhand.project.git import git
from offhand.project.landing import Change, Conflict, Content
from offhand.project.private_copy import Changes, plain_mode
from offhand.project.rules import Project


def _scratch() -> tempfile.TemporaryDirectory[str]:
    place = records.owned("merge-")
    return tempfile.TemporaryDirectory(prefix=place.name, dir=place.parent)


async def merged(changes: Sequence[Change], current: Callable[[str], Content | None]) -> Changes:
    """What each file becomes when the changes meet its current content. Paths are relative to the root."""
    result: Changes = {}
    clashes = []
    for change in changes:
        name = change.path.as_posix()
        now, sides = current(name), (change.before, change.after)
        if (now and now.data) in [side and side.data for side in sides]:
            result[name] = change.after
            continue
        if now and change.before and change.after:
            with _scratch() as scratch:
                for label, content in (("now", now), ("base", change.before), ("job", change.after)):
                    Path(scratch, label).write_bytes(content.data)
                done = await git("merge-file", "--stdout", "now", "base", "job", cwd=Path(scratch))
            if done.code == 0:
                result[name] = Content(done.stdout, change.after.mode)
                continue
        clashes.append(name)
    if clashes:
        raise Conflict(f"{some(clashes)} changed on the same lines in the meantime.")
    return result


async def deliver(project: Project, job: str, changes: Sequence[Change]) -> list[str]:
    """Land a job's changes, all or nothing. Return the files in which they were merged with the user's edits."""
    paths = {it.path.as_posix(): project.root / it.path for it in changes}
    for path in paths.values():
        project.path(str(path), write=True)
    leaving = {project.root / it.path for it in changes if not it.after}
    found = {name: landing.content(path, leaving) for name, path in paths.items()}
    result, ready = await merged(changes, found.__getitem__), []
    for change in changes:
        now, after = found[name := change.path.as_posix()], result[name]
        mode = now.mode if now else landing.new_file_mode()
        if after and after.mode != (change.before.mode if change.before else 0o644):
            mode = mode | (mode & 0o444) >> 2 if plain_mode(after.mode) == 0o755 else mode & ~0o111
        ready.append(Change(paths[name], now, after and Content(after.data, mode)))
    landing.land(job, ready)
    return [it.path.as_posix() for it in changes if result[it.path.as_posix()] != it.after]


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
        return (await git("-c", "core.autocrlf=false", "diff", *options, "a", "b", cwd=Path(scratch))).stdout
