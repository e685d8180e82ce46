"""A folder's files and git's hooks setting, on a machine that has no git."""

import os
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from offhand.core.storage import is_link
from offhand.project.checkouts import project_of


def files_below(folder: str, skipped: Collection[str]) -> Iterator[str]:
    """Yield each file's name below a folder, without entering links or folders that match `skipped`."""
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        if entry.name == ".git":
            continue
        if not entry.is_dir() or is_link(entry.path):
            yield entry.name
        elif not any(fnmatchcase(entry.name, pattern) for pattern in skipped):
            for name in files_below(entry.path, skipped):
                yield f"{entry.name}/{name}"


def hooks_setting(folder: Path) -> str | None:
    """Return `core.hooksPath` from the repository's settings, or else from the user's."""
    files = (project_of(folder) / ".git/config", Path.home() / ".gitconfig", Path.home() / ".config/git/config")
    for file in filter(os.path.isfile, files):
        for line in reversed(os.fsdecode(file.read_bytes()).splitlines()):
            name, _, value = line.partition("=")
            if name.strip().lower() == "hookspath":
                return os.path.expanduser(value.strip().strip('"'))
    return None
