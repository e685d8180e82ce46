"""Run a command on the private copy with no network, no home, no keys and no way to write elsewhere."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from offhand.core import process
from offhand.core.config import WORKER_MARK, Settings, config_file
from offhand.core.errors import DelegateError
from offhand.core.wording import brief
from offhand.project import toolchains
from offhand.project.private_copy import Copy

_TOOLCHAIN_VARIABLES = "LANG LC_ALL TZ VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION NVM_DIR JAVA_HOME GOROOT"
_TOOLCHAIN_HOMES = {"RUSTUP_HOME": ".rustup", "CARGO_HOME": ".cargo", "GOPATH": "go", "PYTHONUSERBASE": ".local"}
_BUILD_CACHES = ".cache .tmp .vite .vite-temp"  # Inside node_modules. Vitest does not start without writing there.
_ISOLATION = "--unshare-all --die-with-parent --new-session --cap-drop ALL --dev /dev --proc /proc --tmpfs /tmp"


class Isolation(StrEnum):
    """The program that confines a command."""

    BUBBLEWRAP = "bwrap"
    SEATBELT = "sandbox-exec"
    NONE = "none"


@dataclass(frozen=True)
class Ran:
    code: int | None  # None when it ran out of time.
    output: str

    @property
    def outcome(self) -> str:
        return "timed out" if self.code is None else f"exit {self.code}"

    @property
    def excerpt(self) -> str:
        """Enough to act on: the start, and the end where test runners report."""
        if len(self.output) < 6000:
            return self.output.strip()
        return f"{self.output[:1000]}\n[...]\n{self.output[-5000:]}".strip()

    @property
    def summary(self) -> str:
        return f"{self.outcome}\n{self.excerpt}"


class Sandbox:
    def __init__(self, settings: Settings, copy: Copy, checks: Sequence[str]) -> None:
        project = copy.project
        self.settings = settings
        self.copy = copy
        self.isolation = _isolation(settings)
        # Bubblewrap shows the copy at the project's own path, so editable installs and scripts lead into the copy.
        self.top = project.root if self.isolation is Isolation.BUBBLEWRAP else copy.root
        self.folder = self.top / project.folder.relative_to(project.root)
        self.linked = {name: (project.root / name).resolve() for name in sorted(copy.dependencies)}
        own_programs = self._own_program_folders()
        inherited = os.environ.get("PATH", os.defpath).split(os.pathsep)
        self.path = os.pathsep.join([str(self.top / name) for name in own_programs] + inherited)
        self.system = toolchains.system_folders()
        program_folders = [str(project.root / name) for name in own_programs] + inherited
        self.toolchains = self._toolchains([*program_folders, *toolchains.named_environments(checks)])

    def _own_program_folders(self) -> list[str]:
        """Where the project's dependencies keep their programs, nearest first."""
        folders = []
        for name in reversed(self.linked):
            if self.folder.is_relative_to((self.top / name).parent):
                folders.append(f"{name}/.bin" if name.endswith("node_modules") else f"{name}/bin")
        return folders

    def _toolchains(self, program_folders: list[str]) -> list[str]:
        wanted = toolchains.needed_by(program_folders)
        for above in self.copy.project.root.parents:  # A worktree inside the main checkout finds that one's packages.
            if (above / "node_modules").is_dir():
                wanted.add(str(above / "node_modules"))
        shown = [path for path in sorted(wanted) if self._needs_a_mount(Path(path))]
        # Only the outermost: an inner one may be a link, and nothing can be mounted on a link.
        return [path for path in shown if not any(path.startswith(f"{outer}/") for outer in shown)]

    def _needs_a_mount(self, path: Path) -> bool:
        project_root = self.copy.project.root
        private = (Path.home(), project_root, config_file(), self.copy.root)
        if path.is_relative_to(project_root) or any(place.is_relative_to(path) for place in private):
            return False
        return path.is_relative_to(Path.home()) or not any(map(path.is_relative_to, self.system))

    def _python_path(self) -> str:
        """First on the path, so that the copy also wins over an installation that is not editable."""
        folders = []
        for source in dict.fromkeys([self.folder / "src", self.top / "src"]):
            is_a_package = self.copy.original(self._name(source / "__init__.py"))
            if not is_a_package:
                folders.append(str(source))
        return os.pathsep.join([*folders, str(self.folder)])

    def _environment(self, scratch: str) -> dict[str, str]:
        env = {name: os.environ[name] for name in _TOOLCHAIN_VARIABLES.split() if name in os.environ}
        for name, default in _TOOLCHAIN_HOMES.items():
            env[name] = os.environ.get(name) or str(Path.home() / default)
        return env | {
            "PATH": self.path,
            "HOME": scratch,
            "TMPDIR": scratch,
            "PYTHONPATH": self._python_path(),
            "PYTHONDONTWRITEBYTECODE": "1",
            "UV_NO_SYNC": "1",  # Otherwise `uv run` repoints the user's environment at the copy.
            "UV_OFFLINE": "1",
            "CARGO_NET_OFFLINE": "true",
            "GIT_CEILING_DIRECTORIES": str(self.top.parent),
            "CI": "1",  # Test runners then neither watch nor write snapshots.
            "NO_COLOR": "1",
            WORKER_MARK: "1",
        }

    def _name(self, path: Path) -> str:
        return path.relative_to(self.top).as_posix()

    def _bubblewrap(self) -> list[str]:
        command = [self._confiner(), *_ISOLATION.split()]
        for path in self.system:
            command += ["--ro-bind-try", path, path]
        if any(map(Path.home().is_relative_to, self.system)):
            command += ["--tmpfs", str(Path.home())]
        for path in self.toolchains:
            command += ["--ro-bind-try", path, path]
        command += ["--bind", str(self.copy.root), str(self.top)]
        for name, source in self.linked.items():
            command += ["--ro-bind", str(source), str(self.top / name)]
            for cache in _BUILD_CACHES.split():
                if (source / cache).is_dir() and not (source / cache).is_symlink():
                    command += ["--tmpfs", str(self.top / name / cache)]
        return [*command, "--remount-ro", "/", "--chdir", str(self.folder)]

    def _seatbelt(self, scratch: str) -> list[str]:
        def below(*paths: object) -> str:
            quoted = [json.dumps(os.path.realpath(str(path)), ensure_ascii=False) for path in paths]
            return " ".join(f"(subpath {path})" for path in quoted)

        profile = f"""(version 1) (allow default) (deny network*) (deny file-write*) (deny appleevent-send)
            (deny mach-lookup (global-name "com.apple.SecurityServer")
                (global-name "com.apple.coreservices.launchservicesd"))
            (deny file-read-data {below(Path.home(), self.copy.project.root)})
            (allow file-read-data {below(self.top, scratch, *self.toolchains, *self.linked.values())})
            (allow file-write* {below(self.top, scratch, "/dev")})"""
        return [self._confiner(), "-p", profile]

    @contextmanager
    def _prepared(self) -> Iterator[tuple[list[str], str]]:
        """The command that a check runs under, and its scratch folder."""
        if self.isolation is Isolation.BUBBLEWRAP:
            yield self._bubblewrap(), "/tmp"
            return
        scratch = self.copy.root.parents[1] / "scratch"
        scratch.mkdir(exist_ok=True)
        wrapper = self._seatbelt(str(scratch)) if self.isolation is Isolation.SEATBELT else []
        # Without mounts the links are real, so they exist only while the command runs and no CLI worker meets them.
        links = [(self.copy.root / name, source) for name, source in self.linked.items()]
        try:
            for link, source in links:
                shutil.rmtree(link, ignore_errors=True)
                link.symlink_to(source)
            yield wrapper, str(scratch)
        finally:
            for link, _ in links:
                if link.is_symlink():
                    link.unlink()

    def _confiner(self) -> str:
        """Its full path, since the command's own PATH starts with the project's folders."""
        path = shutil.which(self.isolation)
        if not path:
            raise _no_sandbox(f"{self.isolation} is not installed")
        return path

    async def run(self, command: str) -> Ran:
        shell = shutil.which("bash") or "/bin/sh"  # Agents write for bash, and dash has no `pipefail`.
        start_in = self.copy.root if self.isolation is Isolation.BUBBLEWRAP else self.folder
        with self._prepared() as (wrapper, scratch):
            words = [*wrapper, shell, "-c", f"exec 2>&1\n{command}"]
            env = self._environment(scratch)
            done = await process.run(words, start_in, self.settings.check_timeout, env, keep=400_000)
        if done.code and done.stderr.startswith(f"{self.isolation}:".encode()):
            raise _no_sandbox(brief(done.stderr.decode(errors="replace"), 200))
        without_colours = re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", done.text)
        return Ran(done.code, without_colours)


def _isolation(settings: Settings) -> Isolation:
    if not settings.sandbox:
        return Isolation.NONE
    return Isolation.SEATBELT if sys.platform == "darwin" else Isolation.BUBBLEWRAP


def _no_sandbox(cause: str) -> DelegateError:
    return DelegateError(
        f"No sandbox works here ({cause}), so nothing was run. Install bubblewrap (`apt install bubblewrap`; on Ubuntu "
        f"24.04 it also needs an AppArmor profile that allows user namespaces). A person can opt out with "
        f"`sandbox = false` in {config_file()}."
    )
