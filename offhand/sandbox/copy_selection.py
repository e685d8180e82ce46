"""What of a project goes into its private copy, and what the sandbox only shows there."""

import asyncio
import hashlib
import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from offhand.project.git import DEPENDENCY_FOLDERS, list_ignored, list_tracked
from offhand.project.globs import readable_files
from offhand.project.rules import Project
from offhand.secrets.mask_files import is_secret_file, is_secret_settings

# An ignored file, or an ignored folder in all, is copied up to these sizes, since a build may need it.
SMALL_BYTES = 1_000_000
SMALL_COUNT = 100
# Times as much for Yarn's map of the dependencies, and for built packages, which a check takes as they are.
ALLOWANCE = 50
_LEFTOVER = re.compile(
    r"(^|/)(__pycache__|\.\w+_cache|\.(git|tox|nox|venv|coverage|DS_Store)|node_modules)(/|$)|\.pyc$"
)


def _lies_in(name: str, folders: Iterable[str]) -> bool:
    return any(f"{name}/".startswith(f"{folder}/") for folder in folders)


def _is_installed(folder: Path) -> bool:
    """Return whether an ignored folder holds dependencies or a toolchain."""
    if folder.name in ("vendor", "Pods") or _is_from_yarn(folder):
        return True
    if any(os.path.exists(folder / name) for name in ("pyvenv.cfg", "conda-meta")):
        return True
    return any(folder in Path(entry).parents for entry in os.get_exec_path())


def _is_from_yarn(path: Path) -> bool:
    return path.name.startswith(".pnp.") or ".yarn" in path.parts[-2:]


def _is_built_package(path: Path) -> bool:
    """Return whether a path is the output of tsc, or a folder that holds a package's entry points."""
    if path.name not in ("dist", "build", "lib", "out"):
        return path.suffix == ".tsbuildinfo"
    with suppress(OSError, ValueError, AttributeError):
        package = json.loads((path.parent / "package.json").read_bytes())
        if f"{path.name}/" in json.dumps([package.get("main"), package.get("exports")]):
            return True
    return any(path.glob("*.tsbuildinfo")) or any(path.parent.glob("*.tsbuildinfo"))


def fingerprint(root: Path, listed: Iterable[str]) -> str:
    """Return a digest that changes whenever one of these files is added, changed or removed."""
    stamps = hashlib.sha256()
    for name in listed:
        if not name.endswith(".log"):  # A running server writes its log all the time.
            with suppress(OSError):
                status = os.lstat(f"{root}/{name}")
                stamps.update(repr((name, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode())
    return stamps.hexdigest()


class Selection:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.dependencies: set[str] = set()  # Not copied: the sandbox links them, read-only.
        self.cargo_targets: set[str] = set()  # Nor these: the sandbox shows them as caches.
        self.unignored: set[str] = set()
        self.ignored: list[str] = []
        self.replaced: set[str] = set()  # The secret settings that git tracks, which are copied with stand-ins.
        self.fingerprint = ""

    async def files(self) -> list[str]:
        """Look through the project, and return the names to copy."""
        root = self.project.root
        listed, self.ignored = await asyncio.gather(readable_files(self.project, stand_ins=True), list_ignored(root))
        self.fingerprint = fingerprint(root, listed)
        own = [name for name in listed if not self._note_dependency(name)]
        names = [name for name in own if not is_secret_file(name, f"{root}/{name}")]
        self.unignored = set(names)
        if settings := set(filter(is_secret_settings, set(own) - self.unignored)):
            self.replaced = settings & await list_tracked(root)
            names += self.replaced
        self._note_cargo_targets()
        for entry in self.ignored:
            # Under a rule such as `vendor/*`, git lists the folder and then each of its entries.
            if not _lies_in(entry, self.dependencies | self.cargo_targets) and not self._note_dependency(entry):
                names += self._bytecode(entry) or self._small(entry)
        return list(dict.fromkeys(names))

    def is_built(self, name: str) -> bool:
        """Return whether a name lies in a folder that tools write for themselves."""
        return _lies_in(name, self.dependencies | self.cargo_targets) or bool(_LEFTOVER.search(name))

    def _note_dependency(self, name: str) -> bool:
        """Return whether a name lies in a folder of dependencies, and add that folder to `dependencies`."""
        parts = name.split("/")
        for depth, part in enumerate(parts, 1):
            if part in DEPENDENCY_FOLDERS or part == "env":
                folder = "/".join(parts[:depth])
                marker = "pyvenv.cfg" if part in ("venv", "env") else "."
                if folder in self.dependencies or os.path.exists(f"{self.project.root}/{folder}/{marker}"):
                    self.dependencies.add(folder)
                    return True
        return False

    def _note_cargo_targets(self) -> None:
        crates = {name.removesuffix("Cargo.toml") for name in self.unignored if f"/{name}".endswith("/Cargo.toml")}
        for crate in crates:
            target = f"{crate}target"
            is_outermost = not any(crate.startswith(other) for other in crates - {crate})
            if is_outermost or (self.project.root / target / "CACHEDIR.TAG").exists():
                self.cargo_targets.add(target)
        self.cargo_targets = {
            target for target in self.cargo_targets if not any(_lies_in(name, [target]) for name in self.unignored)
        }

    def _bytecode(self, entry: str) -> list[str]:
        """Return an ignored entry's compiled Python files, for the sources that git knows."""
        # Without them each run compiles the project.
        package, cache, _ = entry.partition("__pycache__")
        if not cache:
            return []
        path = self.project.root / entry
        files = [path] if path.suffix == ".pyc" else path.glob("*.pyc")
        compiled = [file.name for file in files if f"{package}{file.name.partition('.')[0]}.py" in self.unignored]
        return [f"{package}{cache}/{name}" for name in compiled]

    def _small(self, name: str) -> list[str]:
        """Return the files of an ignored entry, if it is small."""
        # A large one is build output, or else dependencies.
        path = self.project.root / name
        if _LEFTOVER.search(name) or name.endswith(".log") or path in self.project.checkouts:
            return []
        if path.is_dir() and _is_installed(path):
            self.dependencies.add(name)
            return []
        is_folder = path.is_dir() and not path.is_symlink()
        if is_folder and any(path.glob("*/pyvenv.cfg")):  # An environment, and whatever lies beside it.
            return [file for part in path.iterdir() for file in self._small(f"{name}/{part.name}")]
        found = []
        size = 0
        allowance = ALLOWANCE if _is_built_package(path) or _is_from_yarn(path) else 1
        for file in path.rglob("*") if is_folder else [path]:
            inner = file.relative_to(self.project.root).as_posix()
            if not os.path.isfile(file) or _LEFTOVER.search(inner) or not self.project.may_read(file.as_posix()):
                continue
            found.append(inner)
            size += file.stat().st_size
            if size > SMALL_BYTES * allowance or len(found) > SMALL_COUNT * allowance:
                return []
        return [inner for inner in found if not self._note_dependency(inner)]
