"""Links in place of mounts, for macOS and for `sandbox = false`."""

import base64
import hashlib
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

from offhand.core.storage import is_link, link_folder, remove
from offhand.sandbox.private_copy import Copy

Links = dict[Path, Path]  # Each link, with its target.
Variables = dict[str, str]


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


def for_python(copy: Copy, variables: Variables, linked: Iterable[Path], fetched: Iterable[Path]) -> Variables:
    """Return the variables under which the user's Python environment is found, and imports the copy's code."""
    # Poetry names an environment after the project's path, and would make an empty one for the copy's.
    path_digest = hashlib.sha256(os.fsencode(os.path.normcase(copy.project.folder))).digest()
    name = f"virtualenvs/*-{base64.urlsafe_b64encode(path_digest)[:8].decode()}-py*"
    of_poetry = max((str(path) for place in fetched for path in place.parent.glob(name)), default="")
    active = variables.get("VIRTUAL_ENV") or of_poetry
    environments = [*linked, Path(active)] if active else linked
    files = [file for folder in environments for file in folder.glob("lib/python*/site-packages/*.pth")]
    lines = [line for file in files for line in os.fsdecode(file.read_bytes()).splitlines() if os.path.isabs(line)]
    editable = [str(source) for line in lines if (source := _in_the_copy(copy, Path(line)))]
    found = {"PYTHONPATH": os.pathsep.join([variables["PYTHONPATH"], *editable])}
    return found | {"VIRTUAL_ENV": active} if active else found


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


def _reached_directly(links: Links) -> Iterator[Path]:
    """Yield the links, less those whose folder has become a link or a file. It could lead to the user's own files."""
    for folder, inside in groupby(links, key=lambda link: link.parent):
        if os.path.realpath(folder) == str(folder) and not folder.is_file():
            yield from inside


def _make(link: Path, target: Path) -> None:
    if sys.platform == "win32" and target.is_file():  # There a link to a file needs a privilege.
        shutil.copy(target, link)
    elif target.exists():
        link_folder(link, target)
