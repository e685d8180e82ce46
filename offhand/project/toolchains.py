"""The folders that a sandboxed command may read: the system, and the toolchains that the user has installed."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

_SYSTEM = "/usr /bin /sbin /lib* /opt /nix/store /snap /System /Library /Applications/Xcode.app /home/linuxbrew"
# Only these parts of /etc, where a machine keeps passwords too.
_ETC = """alternatives ld.so.* passwd group hosts nsswitch.conf localtime timezone mime.types protocols services
    os-release ssl/certs ssl/openssl.cnf ca-certificates pki/tls/certs fonts java* maven python3* perl php R"""
_IN_HOME = """.pyenv .nvm .rustup .cargo/registry .cargo/git .asdf .volta .rbenv .sdkman .m2/repository go/pkg
    .local/share/uv/python .local/share/uv/tools .local/share/mise .local/share/pipx .local/pipx .local/share/fnm"""
_BESIDE_BIN = ("lib", "lib64", "libexec", "include", "pyvenv.cfg")
_ABSOLUTE_PATH = re.compile(r"""(?<=')/[^']+|(?<=")/[^"]+|(?<![^\s(;&|])/\S+""")  # In a shell command, quoted or not.


def system_folders() -> list[str]:
    patterns = _SYSTEM.split() + [f"/etc/{name}" for name in _ETC.split()]
    return [path for pattern in patterns for path in glob.glob(pattern)]


def needed_by(program_folders: Iterable[str]) -> set[str]:
    """What the programs in these folders need: their libraries, and the interpreters behind shims and venvs."""
    found = [str(Path.home() / name) for name in _IN_HOME.split()]
    found.append(os.environ.get("RUSTUP_HOME", ""))
    queue = [Path(folder) for folder in program_folders if os.path.isabs(folder)]
    for folder in queue:
        found.append(str(folder))
        if folder.name in ("shims", ".bin"):
            found.append(str(folder.parent))
        elif folder.name == "bin" and folder.is_dir():
            found += [str(folder.parent / name) for name in _BESIDE_BIN]
            queue += [base for base in _base_interpreters(folder) if base not in queue]
    existing = set(filter(os.path.exists, found))
    return existing | set(map(os.path.realpath, existing))


def named_environments(checks: Sequence[str]) -> Iterator[str]:
    """The `bin` of each virtual environment that a check names by its full path, as for Poetry's or pipenv's."""
    for check in checks:
        for folder in map(os.path.dirname, _ABSOLUTE_PATH.findall(check)):
            if folder.endswith("/bin") and os.path.isfile(f"{folder}/../pyvenv.cfg"):
                yield folder


def _base_interpreters(bin_folder: Path) -> set[Path]:
    """For a virtual environment, the folders that its `python` leads to."""
    python = bin_folder / "python"
    if not (bin_folder.parent / "pyvenv.cfg").is_file() or not python.is_symlink():
        return set()
    first_link = bin_folder / python.readlink()
    return {first_link.parent, python.resolve().parent}
