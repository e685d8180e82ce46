"""Which paths may be read, and which written."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from wcmatch import glob

from offhand.core import paths, storage
from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.models.model_client import ModelClient
from offhand.project import consent
from offhand.project.checkouts import checkout_of
from offhand.project.deny_rules import denied_globs
from offhand.project.git import configured_hooks
from offhand.secrets.mask_files import is_secret_file

# Each pattern stands for a file or a folder of that name, at any depth and in any letter case.
_SELF_RUNNING = r"""\.(claude|claude-plugin|codex|gemini|qwen|cursor|cline|clinerules|copilot|opencode|agents|devin)
    | \.(windsurf|vscode|idea|zed|devcontainer|husky|githooks|gitmodules|gitconfig|circleci|mcp\.json)
    | \.github/(hooks|workflows|copilot) | opencode\.jsonc? | \.(pre-commit-config|gitlab-ci)\.ya?ml
    | \.?lefthook[^/]*\.ya?ml | \.?mise\.toml | \.(bashrc|bash_profile|profile|zshrc|zshenv|zprofile)
    | (site|user)customize\.py | site-packages/[^/]*\.pth"""
_NEVER_WRITTEN = re.compile(rf"(?:^|/)(?:{_SELF_RUNNING})(?:/|$)", re.I | re.X)
_GLOB_FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.FORCEUNIX  # Names have forward slashes everywhere.


class OutsideProject(DelegateError):
    """No consent covers this path."""


def matcher(patterns: Iterable[str], flags: int = 0) -> re.Pattern[str]:
    """Compile globs into one expression that matches any of them."""
    try:
        wanted, _ = glob.translate(list(patterns), flags=_GLOB_FLAGS | flags)
    except Exception as error:  # The library's errors have no common base.
        raise DelegateError(f"Not a usable glob: {error}") from None
    return re.compile("|".join(wanted) or "(?!)")


@dataclass
class Project:
    """What one call may touch."""

    folder: Path  # Relative paths start here.
    checkouts: dict[Path, Path]  # Each allowed checkout, with its project.
    hooks: Path | None = None  # Where git is configured to look for hooks.
    stands_for: Path | None = None  # Of a checkout that offhand made itself: the one of the user's that it is from.
    _denials: dict[tuple[str, bool], re.Pattern[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # As text that ends in a slash, which is far quicker than Path for the thousands of names in a listing.
        self._tops = sorted(map(_as_prefix, self.checkouts), key=len, reverse=True)
        own_folders = [storage.config_dir(), storage.state_dir(), storage.data_dir()]
        if self.stands_for:  # It lies in the state folder, and no path outside it is in bounds anyway.
            own_folders = []
        self._own = tuple(paths.folded(_as_prefix(folder.resolve())) for folder in own_folders)

    @cached_property
    def root(self) -> Path:
        return self.checkout_around(self.folder)

    @property
    def users_root(self) -> Path:
        """Where the user's own checkout is, to which its installed programs and its grants refer."""
        return self.stands_for or self.root

    def checkout_around(self, folder: Path) -> Path:
        return max(filter(folder.is_relative_to, self.checkouts), key=lambda top: len(top.parts))

    def show(self, path: Path) -> str:
        if path.is_relative_to(self.folder):
            path = path.relative_to(self.folder)
        return path.as_posix()

    def require_allowed(self, path: str, shown: str, write: bool = False, stand_ins: bool = False) -> None:
        """Raise if this absolute path, taken as it is, is out of bounds. `shown` is its name in the message.

        With `stand_ins`, the caller replaces the file's secrets, so it may be a secret file.
        """
        as_prefix = f"{path}/"
        top = next(filter(as_prefix.startswith, self._tops), None)
        if top is None:
            raise OutsideProject(f"{shown} is outside every allowed project (links are resolved first).")
        name = path[len(top) :]
        if (not stand_ins and is_secret_file(name, path)) or paths.folded(as_prefix).startswith(self._own):
            raise DelegateError(f"{shown} is a secret or private file.")
        if self._denied(top, write).match(paths.without_drive_colon(path)):
            raise DelegateError(f"{shown} is denied by Claude Code's settings.")
        if write and (_NEVER_WRITTEN.search(name) or self._is_git_hook(path)):
            raise DelegateError(f"{shown} could run code or change permissions by itself, so offhand never writes it.")

    def may_read(self, path: str, stand_ins: bool = False) -> bool:
        try:
            self.require_allowed(path, path, stand_ins=stand_ins)
        except DelegateError:
            return False
        return True

    def path(self, name: str, write: bool = False) -> Path:
        """Resolve a name from outside. Raise if it is out of bounds, either as it is spelled or where it leads."""
        try:
            given = self.folder / Path(name).expanduser()
            paths.require_plain(given, name, trusted=self.checkouts)
            real = paths.real(given)
            spelled = Path(os.path.normpath(paths.real(given.parent) / given.name))
        except (OSError, ValueError, RuntimeError) as error:
            raise DelegateError(f"{name!r} is not a usable path: {error}") from None
        for path in [real, spelled] if storage.is_link(spelled) else [real]:
            self.require_allowed(path.as_posix(), name, write)
        return real

    def _is_git_hook(self, path: str) -> bool:
        # On macOS and Windows, another letter case leads to the same folder.
        return self.hooks is not None and paths.folded(f"{path}/").startswith(paths.folded(_as_prefix(self.hooks)))

    def _denied(self, top: str, write: bool) -> re.Pattern[str]:
        if (top, write) not in self._denials:
            bases = {Path(top), self.checkouts[Path(top)], self.folder}
            self._denials[top, write] = matcher(denied_globs(bases, write), glob.IGNORECASE)
        return self._denials[top, write]


def _as_prefix(folder: Path) -> str:
    return folder.as_posix().rstrip("/") + "/"


async def open_project(
    settings: Settings, folder: Path, write: bool = False, run: bool = False, destinations: set[str] | None = None
) -> Project:
    """Return the project around a folder, or raise unless consent covers where its text would go.

    Without `destinations`, that is the endpoint's models.
    """
    if not folder.is_dir():
        raise DelegateError(f"{folder} is not a folder.")
    consent.require(folder, (), run)
    if consent.covers(folder, consent.ANYWHERE, run):
        destinations = consent.ANYWHERE
    elif destinations is None:
        destinations = await ModelClient(settings).destinations()
    consent.require(folder, destinations, run)
    hooks = await _hooks_folder(folder) if write else None
    return Project(folder, consent.allowed(destinations), hooks)


async def _hooks_folder(folder: Path) -> Path | None:
    configured = await configured_hooks(folder)
    return (checkout_of(folder) / configured).resolve() if configured else None
