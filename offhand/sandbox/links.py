"""Links in place of mounts, for macOS and for `sandbox = false`."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from offhand.core.storage import is_link, link_folder, remove
from offhand.sandbox.private_copy import Copy

Links = dict[Path, Path]  # Each link, with its target.


def to_dependencies(copy: Copy, folders: Mapping[str, Path]) -> Links:
    """Return the links that put these folders of the user's into the copy."""
    links: Links = {}
    for name, folder in folders.items():
        if name.endswith("node_modules"):  # Entry by entry, so that tools can write there, as Vite must.
            links |= _to_packages(copy, folder, copy.root / name)
        else:
            links[copy.root / name] = folder
    return links


def _to_packages(copy: Copy, folder: Path, place: Path) -> Links:
    """Return a link for each package and program in a folder. Those of the project's workspaces lead into the copy."""
    links: Links = {}
    for entry in folder.iterdir():
        if is_link(entry):
            links[place / entry.name] = _in_the_copy(copy, entry) or entry
        elif entry.name == ".bin" or entry.name.startswith("@"):
            links |= _to_packages(copy, entry, place / entry.name)
        else:
            links[place / entry.name] = entry
    return links


def editable_installs(copy: Copy, environments: Iterable[Path]) -> list[Path]:
    """Return the copy's counterparts of the source folders that these Python environments import from."""
    files = [file for folder in environments for file in folder.glob("lib/python*/site-packages/*.pth")]
    lines = [line for file in files for line in os.fsdecode(file.read_bytes()).splitlines() if os.path.isabs(line)]
    return list(filter(None, (_in_the_copy(copy, Path(line)) for line in lines)))


def _in_the_copy(copy: Copy, path: Path) -> Path | None:
    """Return the copy's counterpart of a path that leads to the user's own sources."""
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(copy.project.users_root):
        return None
    name = real.relative_to(copy.project.users_root)
    return None if copy.selection.is_built(name.as_posix()) else copy.root / name


@contextmanager
def made(links: Links) -> Iterator[None]:
    """Make the links for as long as one command runs, so that no program worker meets them."""
    try:
        for link in _reached_directly(links):
            link.parent.mkdir(parents=True, exist_ok=True)
            remove(link)
            _make(link, links[link])
        yield
    finally:
        for link in _reached_directly(links):
            remove(link)


def _reached_directly(links: Links) -> list[Path]:
    """Return the links, less those whose folder a command has replaced by a link or a file."""
    folders = {link.parent for link in links}
    direct = {folder for folder in folders if os.path.realpath(folder) == str(folder) and not folder.is_file()}
    return [link for link in links if link.parent in direct]


def _make(link: Path, target: Path) -> None:
    if sys.platform == "win32" and target.is_file():  # There a link to a file needs a privilege.
        shutil.copy(target, link)
    elif target.exists():
        link_folder(link, target)
