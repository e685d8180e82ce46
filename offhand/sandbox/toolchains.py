"""What a sandboxed command may read: the system, and the user's toolchains, wherever they are installed."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from offhand.core import executables
from offhand.core.config import read_text
from offhand.secrets.mask import Masks

_SYSTEM = "/usr /bin /sbin /lib* /opt /nix/store /snap /System /Library /Applications/Xcode*.app /home/linuxbrew"
# Only these parts of /etc, where a machine keeps passwords too.
_ETC = """alternatives ld.so.* passwd group hosts host.conf hostname nsswitch.conf localtime timezone mime.types magic*
    resolv.conf protocols services networks shells terminfo locale.alias os-release lsb-release debian_version ssl/certs
    ssl/openssl.cnf ca-certificates pki/tls/certs pki/ca-trust crypto-policies fonts java* maven python3* perl php R
    mono dotnet texmf ghostscript ImageMagick-* libreoffice xml sgml chromium chromium.d firefox firefox-esr"""
# What version managers, package managers and test tools have fetched. Never a folder that holds their credentials too.
# These are shown read-only. A cache that a build writes to belongs in build_caches.py.
_IN_HOME = """.pyenv .nvm .rustup .asdf .tool-versions .volta .rbenv .rvm .sdkman .m2/repository .m2/wrapper
    .gradle/jdks .nuget/packages .gem/ruby .gem/specs .yarn/berry/cache .local/lib .local/pipx Library/Python
    Library/pnpm"""
_IN_DATA = "uv/python uv/tools mise pipx fnm pnpm virtualenvs hatch/env pypoetry/venv gem/ruby"
_IN_CACHE = "node/corepack pypoetry/virtualenvs ms-playwright puppeteer Cypress selenium pre-commit"
# Variables that say where a toolchain is, or what a tool has fetched. The whole folder is shown, so the same holds.
_HOMES = """RUSTUP_HOME ASDF_DATA_DIR ASDF_DIR MISE_DATA_DIR PYENV_ROOT NVM_DIR VOLTA_HOME GOROOT JAVA_HOME DOTNET_ROOT
    COREPACK_HOME YARN_CACHE_FOLDER PLAYWRIGHT_BROWSERS_PATH PUPPETEER_CACHE_DIR CYPRESS_CACHE_FOLDER PRE_COMMIT_HOME
    POETRY_VIRTUALENVS_PATH WORKON_HOME NUGET_PACKAGES PUPPETEER_EXECUTABLE_PATH CHROME_BIN"""
# Any other variable may hold a key. Those for compilers are part of what a build cache is valid for.
_SETTINGS = re.compile(
    r"LANG|LC_ALL|TZ|VIRTUAL_ENV|CONDA_PREFIX|(PYENV|RBENV|ASDF_\w+|MISE_\w+)_VERSION|RUSTUP_TOOLCHAIN|RUST(DOC)?FLAGS"
    r"|CARGO_(HOME|INCREMENTAL|TARGET_DIR)|GO(PATH|MODCACHE|CACHE|FLAGS|TOOLCHAIN|EXPERIMENT|WORK)|CGO_\w+|CC|CXX|AR"
    r"|(C|CXX|CPP|LD)FLAGS|PYTHONUSERBASE"
)
_BESIDE_BIN = ("lib", "lib64", "libexec", "include", "pyvenv.cfg")
_WHOLE_INSTALLATION = ("conda-meta", "pkg/tool", "lib/rustlib", "lib/jvm.cfg", "include/node")
_PRIVATE_PARTS = ("etc", "conda-meta", "envs", "pkgs")  # A conda environment keeps its variables in the first two.
_WORD = re.compile(r"""'(/[^']+)'|"(/[^"]+)"|([\w~$./+@-]+)""")  # Of a shell command. A quoted path may hold spaces.
_CARGO_SOURCES = re.compile(r"(?m)^\s*(?:directory|local-registry) *= *\"(.*)\"")


def system_folders() -> list[str]:
    patterns = _SYSTEM.split() + [f"/etc/{name}" for name in _ETC.split()]
    return [path for pattern in patterns for path in glob.glob(pattern)]


def _per_user(variable: str, usual: str, on_a_mac: str) -> Path:
    if (Path.home() / on_a_mac).is_dir():
        return Path.home() / on_a_mac
    return Path(os.environ.get(variable) or Path.home() / usual)


def variables() -> dict[str, str]:
    """Return the user's settings for their toolchains."""
    # Folders are spelled out, since the sandbox may have another home.
    stored = read_text(_per_user("XDG_CONFIG_HOME", ".config", "Library/Application Support") / "go/env") or ""
    given = dict(line.split("=", 1) for line in stored.splitlines() if "=" in line)
    given.update(os.environ)
    wanted = [name for name in given if name in _HOMES.split() or _SETTINGS.fullmatch(name)]
    settings = {name: given[name] for name in wanted if given[name]}
    usual = {
        "CARGO_HOME": Path.home() / ".cargo",
        "GOPATH": Path.home() / "go",
        "GOCACHE": _per_user("XDG_CACHE_HOME", ".cache", "Library/Caches") / "go-build",
    }
    return {name: str(place) for name, place in usual.items()} | settings


def in_home() -> dict[str, Path]:
    """Return what tools keep in the user's home: where a tool looks for it below a home, and where it really is."""
    found = {name: Path.home() / name for name in _IN_HOME.split()}
    for variable, usual, on_a_mac, names in (
        ("XDG_DATA_HOME", ".local/share", "Library/Application Support", _IN_DATA),
        ("XDG_CACHE_HOME", ".cache", "Library/Caches", _IN_CACHE),
    ):
        for name in names.split():
            found[f"{usual}/{name}"] = Path(os.environ.get(variable) or Path.home() / usual, name)
            found[f"{on_a_mac}/{name}"] = Path.home() / on_a_mac / name
    return {place: path for place, path in found.items() if os.path.exists(path)}


def needed(search_path: list[str], commands: Iterable[str]) -> set[str]:
    """Return the files and folders that the programs on this PATH need, and those that the commands name."""
    found = set(_homes())
    folders = [Path(folder) for folder in search_path if os.path.isabs(folder)]
    for program in _named_programs(commands, search_path):
        # It may load files that lie beside it. That much is shown only of a program which the check itself names.
        folders += [hop.parent for hop in _hops(program) if hop != program or _is_installation(hop.parent.parent)]
        found.add(str(program))
    for folder in folders:  # It grows as links lead on.
        found.update(map(str, _around(folder)))
        for hop in _linked_from(folder):
            found.add(str(_package_of(hop)))
            if hop.parent.name == "bin" and hop.parent not in folders and _is_installation(hop.parent.parent):
                folders.append(hop.parent)
    return {form for path in found if os.path.exists(path) for form in (path, os.path.realpath(path))}


def _homes() -> Iterator[str]:
    """Yield the folders and settings files of version managers and package caches."""
    settings = variables()
    yield from map(str, in_home().values())
    yield from (settings[name] for name in _HOMES.split() if name in settings)
    yield settings.get("GOMODCACHE") or os.path.join(settings["GOPATH"].split(os.pathsep)[0], "pkg")
    cargo = Path(settings["CARGO_HOME"])
    yield from (str(cargo / name) for name in ("registry", "git", "env"))
    for file in (cargo / "config.toml", Path.home() / ".config/mise/config.toml"):
        text = read_text(file) or ""
        if Masks().hide(text, file.name) == text:  # It holds no secret.
            yield str(file)
            yield from _CARGO_SOURCES.findall(text)


def _named_programs(commands: Iterable[str], search_path: list[str]) -> Iterator[Path]:
    """Yield the installed programs that words of these commands name."""
    words = {"".join(word) for command in commands for word in _WORD.findall(command)}
    for word in words:
        spelled = os.path.expanduser(word.replace("$HOME/", "~/"))
        if os.path.isabs(spelled) or "/" not in spelled:
            program = executables.find(spelled, os.pathsep.join(filter(os.path.isabs, search_path)))
            if program:
                yield Path(program)


def _hops(path: Path) -> list[Path]:
    """Return the path, and each link on the way to the file."""
    hops = [path]
    while path.is_symlink() and len(hops) < 20:
        path = Path(os.path.normpath(path.parent.resolve() / path.readlink()))
        hops.append(path)
    return hops


def _linked_from(folder: Path) -> Iterator[Path]:
    """Yield each path to which a folder's links to programs lead."""
    if str(folder) in ("/usr/bin", "/usr/sbin", "/bin", "/sbin") or not os.access(folder, os.R_OK | os.X_OK):
        return  # The system's own are many, and lead to what is shown anyway.
    with os.scandir(folder) as entries:
        links = [entry.path for entry in entries if entry.is_symlink() and os.sep in os.readlink(entry)]
    for link in links:
        if os.path.isfile(link) and os.access(link, os.X_OK):
            yield from _hops(Path(link))[1:]


def _is_installation(prefix: Path) -> bool:
    return any(os.path.exists(prefix / name) for name in (*_BESIDE_BIN, *_WHOLE_INSTALLATION))


def _around(folder: Path) -> list[Path]:
    """Return what must be shown for the programs in a folder on PATH to run."""
    prefix = folder.parent
    if folder.name in ("shims", ".bin"):
        return [prefix]
    if folder.name not in ("bin", "condabin"):
        return [folder]
    shared_prefix = prefix in (Path.home(), Path.home() / ".local")
    if not shared_prefix and any(os.path.exists(prefix / name) for name in _WHOLE_INSTALLATION):
        return [part for part in prefix.glob("[!.]*") if part.name not in _PRIVATE_PARTS]
    return [folder, *(prefix / name for name in _BESIDE_BIN)]


def _package_of(program: Path) -> Path:
    """Return the node_modules folder around a program from npm, and any other program as it is."""
    return next((parent for parent in reversed(program.parents) if parent.name == "node_modules"), program)
