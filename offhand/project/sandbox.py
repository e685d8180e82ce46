"""Run a command on the private copy with no network, no home, no keys and no way to write elsewhere."""

import glob
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from offhand.core import process
from offhand.core.config import WORKER_MARK, Settings, config_file, read_text
from offhand.core.errors import DelegateError
from offhand.core.wording import brief
from offhand.project.private_copy import Copy

_SYSTEM = "/usr /bin /sbin /lib* /opt /nix/store /snap /System /Library /Applications/Xcode.app /home/linuxbrew"
# Only these parts of /etc, where a machine keeps passwords too.
_ETC = """alternatives ld.so.* passwd group hosts nsswitch.conf localtime timezone mime.types protocols services
    os-release ssl/certs ssl/openssl.cnf ca-certificates pki/tls/certs fonts java* maven python3* perl php R"""
_IN_HOME = """.pyenv .nvm .rustup .cargo/registry .cargo/git .asdf .volta .rbenv .sdkman .m2/repository go/pkg
    .local/share/uv/python .local/share/uv/tools .local/share/mise .local/share/pipx .local/pipx .local/share/fnm"""
_TOOLCHAIN_VARIABLES = "LANG LC_ALL TZ VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION NVM_DIR JAVA_HOME GOROOT"
_TOOLCHAIN_HOMES = {"RUSTUP_HOME": ".rustup", "CARGO_HOME": ".cargo", "GOPATH": "go", "PYTHONUSERBASE": ".local"}
_BUILD_CACHES = ".cache .tmp .vite .vite-temp"  # Inside node_modules. Vitest does not start without writing there.
_ISOLATION = "--unshare-all --die-with-parent --new-session --cap-drop ALL --dev /dev --proc /proc --tmpfs /tmp"


@dataclass(frozen=True)
class Ran:
    code: int | None  # None when it ran out of time.
    output: str

    @property
    def summary(self) -> str:
        """Enough to act on: the start, and the end where test runners report."""
        text = self.output if len(self.output) < 6000 else f"{self.output[:1000]}\n[...]\n{self.output[-5000:]}"
        return f"{'timed out' if self.code is None else f'exit {self.code}'}\n{text.strip()}"


def _toolchains(folders: list[str]) -> list[str]:
    """What the programs in these folders need: their libraries, and the interpreters behind shims and venvs."""
    found = [str(Path.home() / name) for name in _IN_HOME.split()] + [os.environ.get("RUSTUP_HOME", "")]
    queue = [Path(folder) for folder in folders if os.path.isabs(folder)]
    for folder in queue:
        found.append(str(folder))
        if folder.name in ("shims", ".bin"):
            found.append(str(folder.parent))
        elif folder.name == "bin" and folder.is_dir():
            found += [str(folder.parent / it) for it in ("lib", "lib64", "libexec", "include", "pyvenv.cfg")]
            if read_text(folder.parent / "pyvenv.cfg") and (python := folder / "python").is_symlink():
                bases = {(folder / python.readlink()).parent, python.resolve().parent}
                queue += [base for base in bases if base not in queue]
    return [each for path in found if os.path.exists(path) for each in (path, os.path.realpath(path))]


def _named_environments(checks: Sequence[str]) -> list[str]:
    """The `bin` of each virtual environment that a check names by its full path, as for Poetry's or pipenv's."""
    words = [
        word for check in checks for word in re.findall(r"""(?<=')/[^']+|(?<=")/[^"]+|(?<![^\s(;&|])/\S+""", check)
    ]
    folders = map(os.path.dirname, words)
    return [folder for folder in folders if folder.endswith("/bin") and os.path.isfile(f"{folder}/../pyvenv.cfg")]


class Sandbox:
    def __init__(self, settings: Settings, copy: Copy, checks: Sequence[str]) -> None:
        self.settings, self.copy, project = settings, copy, copy.project
        self.kind = "none" if not settings.sandbox else "sandbox-exec" if sys.platform == "darwin" else "bwrap"
        # Bubblewrap shows the copy at the project's own path, so editable installs and scripts lead into the copy.
        self.top = project.root if self.kind == "bwrap" else copy.root
        self.folder = self.top / project.folder.relative_to(project.root)
        self.linked = {name: (project.root / name).resolve() for name in sorted(copy.dependencies)}
        near = [name for name in self.linked if self.folder.is_relative_to((self.top / name).parent)]
        own = [f"{name}/{'.bin' if name.endswith('node_modules') else 'bin'}" for name in reversed(near)]
        inherited = os.environ.get("PATH", os.defpath).split(os.pathsep)
        self.path = os.pathsep.join([str(self.top / name) for name in own] + inherited)
        system = [*_SYSTEM.split(), *(f"/etc/{name}" for name in _ETC.split())]
        self.system = [path for pattern in system for path in glob.glob(pattern)]
        wanted = _toolchains([str(project.root / name) for name in own] + inherited + _named_environments(checks))
        # A worktree inside the main checkout finds that one's packages.
        wanted += [str(it) for top in project.root.parents if (it := top / "node_modules").is_dir()]
        shown = [
            path
            for path in sorted(set(wanted))
            if not Path(path).is_relative_to(project.root)
            and not any(it.is_relative_to(path) for it in (Path.home(), project.root, config_file(), copy.root))
            and (Path(path).is_relative_to(Path.home()) or not any(map(Path(path).is_relative_to, self.system)))
        ]
        # Only the outermost: an inner one may be a link, and nothing can be mounted on a link.
        self.toolchains = [path for path in shown if not any(path.startswith(f"{outer}/") for outer in shown)]

    def _environment(self, scratch: str) -> dict[str, str]:
        env = {name: os.environ[name] for name in _TOOLCHAIN_VARIABLES.split() if name in os.environ}
        env |= {name: os.environ.get(name) or str(Path.home() / it) for name, it in _TOOLCHAIN_HOMES.items()}
        # First on the path, so that the copy also wins over an installation that is not editable.
        sources = [
            it / "src"
            for it in (self.folder, self.top)
            if self.copy.original(self._name(it / "src/__init__.py")) is None
        ]
        return env | {
            "PATH": self.path,
            "HOME": scratch,
            "TMPDIR": scratch,
            "PYTHONPATH": os.pathsep.join(map(str, dict.fromkeys([*sources, self.folder]))),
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
        command = ["bwrap", *_ISOLATION.split()]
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
            return " ".join(f"(subpath {json.dumps(os.path.realpath(str(it)), ensure_ascii=False)})" for it in paths)

        profile = f"""(version 1) (allow default) (deny network*) (deny file-write*) (deny appleevent-send)
            (deny mach-lookup (global-name "com.apple.SecurityServer")
                (global-name "com.apple.coreservices.launchservicesd"))
            (deny file-read-data {below(Path.home(), self.copy.project.root)})
            (allow file-read-data {below(self.top, scratch, *self.toolchains, *self.linked.values())})
            (allow file-write* {below(self.top, scratch, "/dev")})"""
        return ["sandbox-exec", "-p", profile]

    @contextmanager
    def _prepared(self) -> Iterator[tuple[list[str], str]]:
        """The command that a check runs under, and its scratch folder."""
        if self.kind == "bwrap":
            yield self._bubblewrap(), "/tmp"
            return
        (scratch := self.copy.root.parents[1] / "scratch").mkdir(exist_ok=True)
        # Without mounts the links are real, so they exist only while the command runs and no CLI worker meets them.
        links = [(self.copy.root / name, source) for name, source in self.linked.items()]
        try:
            for link, source in links:
                shutil.rmtree(link, ignore_errors=True)
                link.symlink_to(source)
            yield self._seatbelt(str(scratch)) if self.kind != "none" else [], str(scratch)
        finally:
            for link, _ in links:
                if link.is_symlink():
                    link.unlink()

    async def run(self, command: str) -> Ran:
        if self.kind != "none" and not shutil.which(self.kind):
            raise _no_sandbox(f"{self.kind} is not installed")
        with self._prepared() as (wrapper, scratch):
            program = [*(str(shutil.which(it)) for it in wrapper[:1]), *wrapper[1:]]
            # Agents write for bash, and dash has no `pipefail`.
            shell = [*program, shutil.which("bash") or "/bin/sh", "-c", f"exec 2>&1\n{command}"]
            where = self.copy.root if self.kind == "bwrap" else self.folder
            done = await process.run(
                shell, where, self.settings.check_timeout, self._environment(scratch), keep=400_000
            )
        if done.code and done.stderr.startswith(f"{self.kind}:".encode()):
            raise _no_sandbox(brief(done.stderr.decode(errors="replace"), 200))
        return Ran(done.code, re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", done.text))


def _no_sandbox(cause: str) -> DelegateError:
    return DelegateError(
        f"No sandbox works here ({cause}), so nothing was run. Install bubblewrap (`apt install bubblewrap`; on Ubuntu "
        f"24.04 it also needs an AppArmor profile that allows user namespaces). A person can opt out with "
        f"`sandbox = false` in {config_file()}."
    )
