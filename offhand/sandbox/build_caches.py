"""Warm build caches for the sandbox. Each starts as the user's own, and what a command writes goes to a layer above.

The deciding runs have one layer and the worker's commands another, so nothing that a worker leaves can buy a pass.
Both go with the job.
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

from offhand.sandbox import toolchains
from offhand.sandbox.private_copy import Copy

_IN_NODE_MODULES = (".cache", ".tmp", ".vite", ".vite-temp")
# Files that their tools replace and never rewrite: Go's, rustc's and jest's. A link to the user's serves as a copy.
_IMMUTABLE = re.compile(r"/[0-9a-f]{64}-[ad]$|/(deps|incremental)/.*\.(rlib|rmeta|so|dylib|o|bin)$|/jest-transform-")
_LARGE_BYTES = 10_000_000


class Layer(StrEnum):
    DECIDING = "deciding"
    WORKER = "worker"


@dataclass(frozen=True)
class Cache:
    source: Path  # The user's. It may not exist yet.
    place: Path  # Where bubblewrap shows it.
    variable: str = ""  # How its tool is told of another place, where there are no mounts.


def _caches_of(copy: Copy, overlays: bool) -> list[Cache]:
    """Return the build caches that this project's languages use."""
    root = copy.project.root
    settings = toolchains.variables()
    found = [Cache(root / name, root / name, "CARGO_TARGET_DIR") for name in sorted(copy.selection.cargo_targets)]
    if any(name.endswith(".go") for name in copy.names):
        found.append(Cache(Path(settings["GOCACHE"]), Path(settings["GOCACHE"]), "GOCACHE"))
    target = Path(settings.get("CARGO_TARGET_DIR", ""))
    if target.is_absolute() and any(name.endswith(".rs") for name in copy.names):
        found.append(Cache(target, target, "CARGO_TARGET_DIR"))
    packages = [root / name for name in sorted(copy.selection.dependencies) if name.endswith("node_modules")]
    if any((folder / "jest").exists() for folder in packages):
        found += [Cache(source, Path("/tmp", source.name)) for source in _jest_caches()]
    if overlays:  # Then a tool can also make a cache folder that is not there yet, as Vite must.
        return found + [Cache(folder, folder) for folder in packages]
    inner = [folder / name for folder in packages for name in _IN_NODE_MODULES]
    return found + [Cache(folder, folder) for folder in inner if folder.is_dir() and not folder.is_symlink()]


def _jest_caches() -> list[Path]:
    return [folder for folder in Path(tempfile.gettempdir()).glob("jest_*") if os.access(folder, os.W_OK)]


class Layers:
    def __init__(self, copy: Copy, overlays: bool) -> None:
        self.overlays = overlays
        self.caches = _caches_of(copy, overlays)
        self.home = copy.home / ("overlays" if overlays else "caches")

    def options(self, layer: Layer) -> list[str]:
        """Return the bubblewrap options that show each cache with this layer on top."""
        return self._overlay_options(layer) if self.overlays else self._bind_options(layer)

    def _overlay_options(self, layer: Layer) -> list[str]:
        """Return overlay mounts, with which a cache's size costs nothing."""
        options = []
        for number, item in enumerate(self.caches):
            lower = [item.source if item.source.is_dir() else self._made("empty", number)]
            if layer is Layer.WORKER:
                lower.append(self._made(Layer.DECIDING, number))
            for folder in lower:
                options += ["--overlay-src", str(folder.resolve())]
            work = self._made(f"{layer}-work", number)
            options += ["--overlay", str(self._made(layer, number)), str(work), str(item.place)]
        return options

    def _bind_options(self, layer: Layer) -> list[str]:
        """Return bind mounts of folders of links and copies, for where overlays do not work."""
        options = []
        for number, item in enumerate(self.caches):
            shown_at = Path(f"/run/caches/{number}")
            options += ["--ro-bind-try", str(item.source), str(shown_at)]
            options += ["--bind", str(self._filled(layer, number, shown_at)), str(item.place)]
        return options

    def variables(self, layer: Layer) -> dict[str, str]:
        """Return the variables that point tools at this layer, for where there are no mounts."""
        return {
            item.variable: str(self._filled(layer, number, item.source))
            for number, item in enumerate(self.caches)
            if item.variable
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
