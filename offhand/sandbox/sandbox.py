"""Run a command on the private copy with no network, no home, no keys and no way to write elsewhere."""

import math
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from offhand.core import executables, process, storage
from offhand.core.config import WORKER_MARK, Settings, config_file
from offhand.project import consent
from offhand.sandbox import links, seatbelt, toolchains
from offhand.sandbox.build_caches import Layer, Layers, jest_caches
from offhand.sandbox.excerpts import excerpt
from offhand.sandbox.granted import PYTHON, Granted
from offhand.sandbox.isolation import Isolation, bubblewrap_with_system
from offhand.sandbox.private_copy import Copy

KEPT_OUTPUT_BYTES = 20_000_000  # Go and cargo name their tests there.


@dataclass(frozen=True)
class Ran:
    """A command's exit code and output."""

    code: int | None  # None when it ran out of time.
    output: str

    @property
    def outcome(self) -> str:
        return "timed out" if self.code is None else f"exit {self.code}"

    @property
    def excerpt(self) -> str:
        return excerpt(self.output, 6000)

    @property
    def summary(self) -> str:
        return f"{self.outcome}\n{self.excerpt}"


class Sandbox:
    def __init__(self, settings: Settings, copy: Copy, checks: Sequence[str], with_ports: bool = False) -> None:
        """Prepare for these checks. Only a caller that holds `preflight.ports_turn` may ask for the granted ports."""
        project = copy.project
        _, grant = consent.for_running(project.users_root)
        self.granted = Granted(copy, grant if with_ports else grant.but(ports=()))
        if self.granted.ports:
            checks = [*checks, PYTHON]
        self.settings = settings
        self.copy = copy
        self.isolation = Isolation.chosen(settings)
        # Bubblewrap shows the copy at the project's own path, so editable installs and scripts lead into the copy.
        self.top = project.users_root if self.isolation is Isolation.BUBBLEWRAP else copy.root
        self.folder = self.top / project.folder.relative_to(project.root)
        self.linked = {name: (project.root / name).resolve() for name in sorted(copy.selection.dependencies)}
        own_programs = self._own_program_folders()
        inherited = os.environ.get("PATH", os.defpath).split(os.pathsep)
        self.path = os.pathsep.join([str(self.top / name) for name in own_programs] + inherited)
        self.system = toolchains.system_folders()
        self.in_home = toolchains.in_home()
        program_folders = [str(project.root / name) for name in own_programs] + inherited
        self.toolchains = self._toolchains(toolchains.needed(program_folders, checks))
        mounts = self.isolation is Isolation.BUBBLEWRAP
        self.layers = Layers(copy, overlays=mounts)
        self.reports = copy.home / "reports"  # For test runners' reports. Only a deciding run can write there.
        self.reports_inside = Path("/run/reports") if mounts else self.reports
        self._has_run = False
        self.tmp_inside = Path("/tmp")
        if not mounts:  # A link, since tools bind sockets there, and a Mac allows 104 bytes for such a path.
            self.tmp_inside = self.tmp_inside.resolve() / f"offhand-{copy.home.name[-8:]}"
        if sys.platform == "win32":
            self.tmp_inside = self.tmp()

    def _own_program_folders(self) -> list[str]:
        """Return the folders in which the project's dependencies keep their programs, nearest first."""
        folders = []
        for name in reversed(self.linked):
            if self.folder.is_relative_to((self.top / name).parent):
                is_from_npm = name.endswith("node_modules")
                folders.append(f"{name}/.bin" if is_from_npm else executables.folder_in(Path(name)).as_posix())
        return folders

    def _toolchains(self, wanted: set[str]) -> list[str]:
        """Return those of the wanted paths that the sandbox must mount."""
        for above in self.copy.project.root.parents:  # A worktree inside the main checkout finds that one's packages.
            if (above / "node_modules").is_dir():
                wanted.add(str(above / "node_modules"))
        shown = [path for path in sorted(wanted) if self._needs_a_mount(Path(path))]
        # Only the outermost: an inner one may be a link, and nothing can be mounted on a link.
        return [path for path in shown if not any(path.startswith(f"{outer}/") for outer in shown)]

    def _needs_a_mount(self, path: Path) -> bool:
        """Return whether a path is not shown with the system, and would expose nothing private."""
        project_root = self.copy.project.root
        private = (Path.home(), project_root, config_file(), self.copy.root)
        if path.is_relative_to(project_root) or any(place.is_relative_to(path) for place in private):
            return False
        return path.is_relative_to(Path.home()) or not any(map(path.is_relative_to, self.system))

    def _python_path(self) -> str:
        """Return a PYTHONPATH of the copy's source folders."""
        # With it the copy also wins over an installation that is not editable.
        folders = []
        for source in dict.fromkeys([self.folder / "src", self.top / "src"]):
            is_a_package = self.copy.original(self._name(source / "__init__.py"))
            if not is_a_package:
                folders.append(str(source))
        return os.pathsep.join([*folders, str(self.folder)])

    def _environment(self, home: Path, scratch: Path) -> dict[str, str]:
        """Return all the variables that a command gets."""
        inherited = process.system_environment() | process.home_variables(home) | toolchains.variables()
        return inherited | {
            **self.copy.repository.variables,
            "PATH": self.path,
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch)),
            "PYTHONPATH": self._python_path(),
            "GRADLE_USER_HOME": str(home / ".gradle"),  # Java does not heed HOME.
            "PYTHONDONTWRITEBYTECODE": "1",
            "UV_NO_SYNC": "1",  # Otherwise `uv run` repoints the user's environment at the copy.
            "UV_OFFLINE": "1",
            "CARGO_NET_OFFLINE": "true",  # These four fail at once where they would wait for the network.
            "GOPROXY": "off",
            "PIP_NO_INDEX": "1",
            "npm_config_offline": "true",
            "MISE_TRUSTED_CONFIG_PATHS": str(self.top),  # mise keeps what the user trusts in the home.
            "GIT_CEILING_DIRECTORIES": str(self.top.parent),
            "CI": "1",  # Test runners then neither watch nor write snapshots.
            "NO_COLOR": "1",
            WORKER_MARK: "1",
        }

    def _name(self, path: Path) -> str:
        return path.relative_to(self.top).as_posix()

    def base_options(self, tmp: Path | None = None) -> list[str]:
        """Return the bubblewrap command that shows the system, an empty home, toolchains, the copy and dependencies."""
        command = bubblewrap_with_system()
        if tmp:
            command += ["--bind", str(tmp), "/tmp"]
        command += ["--tmpfs", str(_home_inside())]
        for place, moved in self.in_home.items():
            if moved != Path.home() / place:  # The variable that moves it does not reach a command.
                command += ["--symlink", str(moved), str(_home_inside() / place)]
        for path in self.toolchains:
            command += ["--ro-bind-try", path, path]
        command += ["--bind", str(self.copy.root), str(self.top)]
        for name, source in self.linked.items():
            command += ["--ro-bind", str(source), str(self.top / name)]
        return command

    def _bubblewrap(self, layer: Layer, scratch: Path, granted: Granted) -> list[str]:
        command = self.base_options(scratch) + granted.mounts(self.system + self.toolchains)
        command += self.layers.options(layer)
        objects = str(self.copy.repository.shared)
        command += ["--ro-bind", objects, objects]
        if layer is Layer.DECIDING:
            command += ["--bind", str(self.reports), str(self.reports_inside)]
        return [*command, "--remount-ro", "/", "--chdir", str(self.folder)]

    def _seatbelt(self, writable: list[Path], granted: Granted) -> list[str]:
        caches = [cache.source for cache in self.layers.caches]
        profile = seatbelt.profile(
            self.system,
            seatbelt.temporary_folders(),
            private=[Path.home(), self.copy.project.root, config_file().parent, storage.state_dir(), *jest_caches()],
            readable=[*self.toolchains, *self.linked.values(), *caches, self.copy.repository.shared],
            writable=writable,
        )
        return [self.isolation.program(), "-p", profile + seatbelt.granted(granted.paths.values(), granted.ports)]

    @contextmanager
    def _prepared(self, layer: Layer, granted: Granted) -> Iterator[tuple[list[str], dict[str, str]]]:
        """Yield the command that confines a check, and the check's environment."""
        scratch = self.tmp(layer)
        if self.isolation is Isolation.BUBBLEWRAP:
            yield self._bubblewrap(layer, scratch, granted), self._environment(_home_inside(), Path("/tmp"))
            return
        caches = self.layers.folders(layer)
        writable = [self.top, scratch, *caches.values()]
        if layer is Layer.DECIDING:
            writable.append(self.reports)
        wrapper = self._seatbelt(writable, granted) if self.isolation is Isolation.SEATBELT else []
        tmp = scratch if sys.platform == "win32" else self.tmp_inside
        variables = self._environment(scratch, tmp)
        variables |= links.for_python(self.copy, variables, self.linked.values(), self.in_home.values())
        wanted = links.to_dependencies(self.copy, self.linked)
        if tmp != scratch:
            wanted[tmp] = scratch
        wanted |= {scratch / place: path for place, path in self.in_home.items()}
        for place, source in granted.paths.items():
            if place.is_relative_to(granted.root) or place.is_relative_to(Path.home()):
                wanted[self._without_mounts(place, scratch)] = source
        if wrapper and granted.ports:
            variables |= seatbelt.FOR_PORTS
        for cache, folder in caches.items():
            if cache.variable:
                variables[cache.variable] = str(folder)
            else:
                wanted[self._without_mounts(cache.place, scratch)] = folder
        with links.made(wanted):
            yield wrapper, variables

    def _without_mounts(self, place: Path, scratch: Path) -> Path:
        """Return where a command finds what bubblewrap would show in the project, the home or /tmp."""
        moved = {self.copy.project.users_root: self.top, Path.home(): scratch, Path("/tmp"): scratch}
        outer = next(filter(place.is_relative_to, moved))
        return moved[outer] / place.relative_to(outer)

    def _leftovers(self, layer: Layer) -> Path:
        """Return the folder that keeps a layer's temporary files and its git repository between commands."""
        return self.copy.home / layer

    def tmp(self, layer: Layer = Layer.WORKER) -> Path:
        """Return the folder that holds a layer's temporary files."""
        return storage.private_dir(self._leftovers(layer) / "tmp")

    def begin_attempt(self) -> None:
        """Give the worker's commands an empty temporary folder and a clean git repository."""
        storage.remove(self._leftovers(Layer.WORKER))

    async def run(
        self, command: str, layer: Layer = Layer.WORKER, seconds: float = math.inf, with_grants: bool = False
    ) -> Ran:
        """Run a shell command on the copy, with this layer of the build caches. Raise if the sandbox cannot start."""
        start_in = self.copy.root if self.isolation is Isolation.BUBBLEWRAP else self.folder
        if layer is Layer.DECIDING:
            storage.remove(self._leftovers(layer))
            if not self._has_run and not self.copy.ever_changed:
                self.layers.open_kept()
        granted = self.granted if with_grants else Granted(self.copy, consent.Grant())
        with self._prepared(layer, granted) as (wrapper, env), self.copy.opened(self._leftovers(layer) / "git"):
            env |= {name: value.replace(str(granted.root), str(self.top)) for name, value in granted.variables.items()}
            words = [*wrapper, executables.shell(), "-c", f"exec 2>&1\n{command}"]
            seconds = min(seconds, self.settings.check_timeout)
            done = await process.run(words, start_in, seconds, env, keep=KEPT_OUTPUT_BYTES)
        if done.code and done.stderr.startswith(f"{self.isolation}:".encode()):
            if self.layers.overlays:  # They take bubblewrap 0.11, Linux 5.11, and file systems that allow them.
                self.layers = Layers(self.copy, overlays=False)
                return await self.run(command, layer, seconds, with_grants)
            raise self.isolation.refused(done.stderr.decode(errors="replace"))
        self._has_run = True
        self.layers.opened = []
        return Ran(done.code, without_colours(done.text))


def without_colours(output: str) -> str:
    return re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", output)


def _home_inside() -> Path:
    """Return the path of the sandbox's empty home."""
    # It keeps the real one's path, since version managers look for their toolchains below it.
    return Path.home() if Path.home().name else Path("/tmp")
