"""Warm build caches for the sandbox. What a command writes to one goes to a layer above it, which goes with the job.

The deciding runs have one layer and the worker's commands another, so nothing that a worker leaves can buy a pass.
In place of a cache that the user's projects share, each project has its own, which the run before the work fills.
"""

import os
import re
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path

from offhand.core.shelf import Shelf
from offhand.core.storage import private_dir, remove
from offhand.project.checkouts import project_of
from offhand.sandbox import toolchains
from offhand.sandbox.private_copy import Copy

_IN_NODE_MODULES = (".cache", ".tmp", ".vite", ".vite-temp")
# Files that Go, rustc, jest and Gradle replace and never rewrite. A link to one serves as a copy.
_IMMUTABLE = re.compile(
    r"/[0-9a-f]{64}-[ad]$|/(deps|incremental)/.*\.(rlib|rmeta|so|dylib|o|bin)$|/jest-transform-|\.(jar|zip)$"
)
_LARGE_BYTES = 10_000_000
_OF_GRADLE = ("wrapper/dists", "caches/modules-2")  # What it has fetched. It writes locks there, so it needs a layer.
_KEPT = Shelf("builds", keep_days=14)
MAX_KEPT_BYTES = 5_000_000_000


class Layer(StrEnum):
    DECIDING = "deciding"
    WORKER = "worker"


@dataclass(frozen=True)
class Cache:
    source: Path  # It may not exist yet.
    place: Path  # Where bubblewrap shows it.
    variable: str = ""  # How its tool is told of another place, where there are no mounts. Without one, by a link.
    is_kept: bool = False  # By offhand. Any other is the user's.


def _caches_of(copy: Copy, overlays: bool) -> list[Cache]:
    """Return the build caches that this project's languages use."""
    root = copy.project.users_root
    settings = toolchains.variables()
    targets = sorted(copy.selection.cargo_targets)
    found = [Cache(copy.project.root / name, root / name, "CARGO_TARGET_DIR") for name in targets]
    if any(name.endswith(".go") for name in copy.names):
        found.append(_kept(copy, project_of(root), Path(settings["GOCACHE"]), "GOCACHE"))
    target = Path(settings.get("CARGO_TARGET_DIR", ""))
    if target.is_absolute() and any(name.endswith(".rs") for name in copy.names):
        found.append(_kept(copy, root, target, "CARGO_TARGET_DIR"))  # Cargo would mistake one worktree for another.
    if any(name.endswith((".gradle", ".gradle.kts")) for name in copy.names):
        gradle = Path(os.environ.get("GRADLE_USER_HOME") or Path.home() / ".gradle")
        found += [Cache(gradle / name, Path.home() / ".gradle" / name) for name in _OF_GRADLE]
    packages = [root / name for name in sorted(copy.selection.dependencies) if name.endswith("node_modules")]
    if any((folder / "jest").exists() for folder in packages):
        found += [_kept(copy, project_of(root), Path("/tmp", users.name)) for users in jest_caches()]
    if overlays:  # Then a tool can also make a cache folder that is not there yet, as Vite must.
        return found + [Cache(folder, folder) for folder in packages]
    inner = [folder / name for folder in packages for name in _IN_NODE_MODULES]
    return found + [Cache(folder, folder) for folder in inner if folder.is_dir() and not folder.is_symlink()]


def _kept(copy: Copy, owner: Path, place: Path, variable: str = "") -> Cache:
    """Return the cache that offhand keeps for one project or checkout."""
    source = _KEPT.path(f"{owner} {place}")
    if copy.project.stands_for:  # A checkout of an old commit must not meet what was built from later ones.
        source = copy.home / source.name
    return Cache(private_dir(source), place, variable, is_kept=True)


def jest_caches() -> list[Path]:
    return [folder for folder in Path(tempfile.gettempdir()).glob("jest_*") if os.access(folder, os.W_OK)]


class Layers:
    def __init__(self, copy: Copy, overlays: bool) -> None:
        self.overlays = overlays
        self.caches = _caches_of(copy, overlays)
        self.home = copy.home / ("overlays" if overlays else "caches")
        self.opened: list[Path] = []  # The kept caches, while the run before the work writes to them.

    def open_kept(self) -> None:
        """Let the next run write to the kept caches, after emptying any that has grown past the limit."""
        _KEPT.prune()
        self.opened = [item.source for item in self.caches if item.is_kept]
        for folder in self.opened:
            with suppress(OSError):  # Another job may be writing there.
                if sum(file.lstat().st_size for file in folder.rglob("*")) > MAX_KEPT_BYTES:
                    remove(folder)
            os.utime(private_dir(folder))

    def options(self, layer: Layer) -> list[str]:
        """Return the bubblewrap options that show each cache with this layer on top."""
        options = []
        for number, item in enumerate(self.caches):
            if item.source in self.opened:
                options += ["--bind", str(item.source)]
            elif self.overlays:
                options += self._overlay(layer, number)
            else:
                shown_at = Path(f"/run/caches/{number}")
                options += ["--ro-bind-try", str(item.source), str(shown_at)]
                options += ["--bind", str(self._filled(layer, number, shown_at))]
            options.append(str(item.place))
        return options

    def _overlay(self, layer: Layer, number: int) -> list[str]:
        """Return the options of an overlay mount, with which a cache's size costs nothing."""
        source = self.caches[number].source
        options = ["--overlay-src", str(source.resolve() if source.is_dir() else self._made("empty", number))]
        if layer is Layer.WORKER:
            options += ["--overlay-src", str(self._made(Layer.DECIDING, number))]
        return [*options, "--overlay", str(self._made(layer, number)), str(self._made(f"{layer}-work", number))]

    def folders(self, layer: Layer) -> dict[Cache, Path]:
        """Return each cache with this layer on top, for where there are no mounts."""
        return {
            item: item.source if item.source in self.opened else self._filled(layer, number, item.source)
            for number, item in enumerate(self.caches)
        }

    def _made(self, name: str, number: int) -> Path:
        folder = self.home / name / str(number)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _filled(self, layer: Layer, number: int, shown_at: Path) -> Path:
        """Return a layer as a folder of copies and links. `shown_at` is where a command sees the user's cache."""
        folder = self.home / layer / str(number)
        if not folder.exists():
            source = self.caches[number].source
            with suppress(OSError):  # A cache may lack any of its files.
                if layer is Layer.WORKER:
                    shutil.copytree(self._filled(Layer.DECIDING, number, shown_at), folder, symlinks=True)
                else:
                    shutil.copytree(source, folder, symlinks=True, copy_function=partial(_take, source, shown_at))
        return self._made(layer, number)


def _take(top: Path, shown_at: Path, source: str, destination: str) -> None:
    """Put one file of the user's cache into a layer, as a link if it is never rewritten."""
    name = source.removeprefix(str(top))
    if _IMMUTABLE.search(name):
        os.symlink(f"{shown_at}{name}", destination)
    elif "/build/" in name or os.path.getsize(source) < _LARGE_BYTES:  # Cargo links a missing program again.
        shutil.copy2(source, destination)
