"""Turn the caller's paths, folders and globs into files that may be read."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from offhand.core.errors import DelegateError
from offhand.project.git import list_files
from offhand.project.rules import OutsideProject, Project, matcher

_WILDCARD = re.compile(r"[*?[{]")


async def readable_files(project: Project, stand_ins: bool = False) -> list[str]:
    """Return the names below the project's root that may be read. A link among them has not been resolved."""
    top = project.root.as_posix()
    names = await _listed(project, project.root)
    return [name for name in names if project.may_read(f"{top}/{name}", stand_ins)]


async def expand(project: Project, entries: Sequence[str], limit: int | None = None) -> tuple[list[Path], list[str]]:
    """Return the entries' files, and the names that a glob matched but the rules keep back.

    A refused plain path is an error, and so is a folder or glob with more than `limit` files.
    """
    found = []
    withheld = []
    for entry in entries:
        fixed, pattern = _split(project, entry)
        start = _resolved(project, fixed)
        if not pattern and not start.is_dir():
            if not start.is_file():
                raise DelegateError(f"{entry} is not a file or folder. Relative paths start at {project.folder}.")
            found.append(start)
            continue
        matches = await _matches(project, start, pattern or "**")
        if not matches:
            raise DelegateError(f"{entry} matches no file in {project.folder}. Globs skip what git ignores.")
        if limit and len(matches) > limit:  # Judging each of them would take seconds.
            raise DelegateError(f"{entry} matches {len(matches):,} files, over the limit of {limit:,}. Pass less.")
        for name in filter(os.path.isfile, matches):
            try:
                found.append(project.path(name))
            except DelegateError:
                withheld.append(project.show(Path(name)))
    return list(dict.fromkeys(found)), withheld


def _resolved(project: Project, name: str) -> Path:
    try:
        return project.path(name)
    except OutsideProject as error:
        raise DelegateError(
            f"{error} If it is a log or other text that may be sent to a model, copy it into the project, "
            "or pipe it to `offhand delegate TASK --files -`."
        ) from None


def _split(project: Project, entry: str) -> tuple[str, str]:
    """Return the path up to the first wildcard, and the rest."""
    if os.path.lexists(project.folder / entry):  # A name such as [id].tsx is a file first and a glob second.
        return entry, ""
    parts = Path(entry).parts
    fixed = Path()
    for count, part in enumerate(parts):
        if _WILDCARD.search(part) and not (project.folder / fixed / part).is_dir():
            return str(fixed), "/".join(parts[count:])
        fixed /= part
    return str(fixed), ""


async def _matches(project: Project, folder: Path, pattern: str) -> list[str]:
    top = project.checkout_around(folder)
    prefix = f"{folder.as_posix()}/"
    # Brackets are a class of characters in a glob, and part of a route's name in many web frameworks.
    wanted = matcher([pattern, re.sub(r"[][]", r"\\\g<0>", pattern)])
    root = top.as_posix()
    paths = [f"{root}/{name}" for name in await _listed(project, top)]
    return [path for path in paths if path.startswith(prefix) and wanted.match(path.removeprefix(prefix))]


async def _listed(project: Project, top: Path) -> list[str]:
    """Return what git does not ignore below a checkout's top, less any worktree that lies inside it."""
    inside = [checkout for checkout in project.checkouts if top in checkout.parents]
    worktrees = [checkout for checkout in inside if (checkout / ".git").is_file()]
    prefixes = tuple(f"{worktree.relative_to(top).as_posix()}/" for worktree in worktrees)
    return [name for name in await list_files(top) if not name.startswith(prefixes)]
