"""Turn the caller's paths, folders and globs into files that may be read."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from offhand.core.errors import DelegateError
from offhand.project.git import list_files
from offhand.project.rules import Project, matcher

_WILDCARD = re.compile(r"[*?[{]")


async def readable_files(project: Project) -> list[str]:
    """Names below the project's root. A link among them still has to be resolved and judged."""
    top = project.root.as_posix()
    names = await _listed(project, project.root)
    return [name for name in names if not project.refusal(f"{top}/{name}")]


async def expand(project: Project, entries: Sequence[str]) -> tuple[list[Path], list[str]]:
    """The files, and the names that a glob matched but the rules keep back. A refused plain path is an error."""
    found = []
    withheld = []
    for entry in entries:
        fixed, pattern = _split(project, entry)
        start = project.path(fixed)
        if not pattern and not start.is_dir():
            if not start.is_file():
                raise DelegateError(f"{entry} is not a file or folder. Relative paths start at {project.folder}.")
            found.append(start)
            continue
        matches = await _matches(project, start, pattern or "**")
        if not matches:
            raise DelegateError(f"{entry} matches no file in {project.folder}. Globs skip what git ignores.")
        for name in filter(os.path.isfile, matches):
            try:
                found.append(project.path(name))
            except DelegateError:
                withheld.append(project.show(Path(name)))
    return list(dict.fromkeys(found)), withheld


def _split(project: Project, entry: str) -> tuple[str, str]:
    """The path up to the first wildcard, and the rest. A name such as [id].tsx is a file first and a glob second."""
    if os.path.lexists(project.folder / entry):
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
    paths = [f"{top.as_posix()}/{name}" for name in await _listed(project, top)]
    return [path for path in paths if path.startswith(prefix) and wanted.match(path.removeprefix(prefix))]


async def _listed(project: Project, top: Path) -> list[str]:
    """What git does not ignore below a checkout's top, less any worktree that lies inside it."""
    inside = [checkout for checkout in project.checkouts if top in checkout.parents]
    worktrees = [checkout for checkout in inside if (checkout / ".git").is_file()]
    prefixes = tuple(f"{worktree.relative_to(top).as_posix()}/" for worktree in worktrees)
    return [name for name in await list_files(top) if not name.startswith(prefixes)]
