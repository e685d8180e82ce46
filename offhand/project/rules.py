"""Which paths may be read, and which written."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from wcmatch import glob

from offhand.core import storage
from offhand.core.config import Settings, read_text
from offhand.core.errors import DelegateError
from offhand.core.loose_json import dig
from offhand.models import catalogue
from offhand.project import consent
from offhand.project.git import git

# Each pattern stands for a file or a folder of that name, at any depth and in any letter case.
_SECRET = r"""\.env([._-](?!(.*\.)?(example|sample|template|dist)$)[^/]*)? | \.envrc | \.dev\.vars | \.git | \.ssh
    | [^/]*\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|ovpn|tfvars|tfstate(\.backup)?)$
    | id_(rsa|dsa|ecdsa|ed25519)[^/]* | \.?secrets(?=/(?![^/]*\.(py|[jt]sx?|go|rs|rb|java|md)$)[^/]*$) | \.secrets
    | ([^/]*[._-])?(credentials?|secrets?)(\.(json|ya?ml|toml|ini|cfg|conf|txt|csv|xml|properties|db))?$
    | (auth|token|oauth_creds|\.claude|client_secret[^/]*|[^/]*service[_-]?account[^/]*)\.json | kubeconfig
    | [._]netrc | \.(npmrc|pypirc|pgpass|htpasswd|s3cfg|vault-token|aws|azure|gnupg|kube) | \.docker/config\.json"""
_SELF_RUNNING = r"""\.(claude|claude-plugin|codex|gemini|qwen|cursor|cline|clinerules|copilot|opencode|agents|devin)
    | \.(windsurf|vscode|idea|zed|devcontainer|husky|githooks|gitmodules|gitconfig|circleci|mcp\.json)
    | \.github/(hooks|workflows|copilot) | opencode\.jsonc? | \.(pre-commit-config|gitlab-ci)\.ya?ml
    | \.?lefthook[^/]*\.ya?ml | \.?mise\.toml | \.(bashrc|bash_profile|profile|zshrc|zshenv|zprofile)
    | (site|user)customize\.py | site-packages/[^/]*\.pth"""
SECRET = re.compile(rf"(?:^|/)(?:{_SECRET})(?:/|$)", re.I | re.X)
_NEVER_WRITTEN = re.compile(rf"(?:^|/)(?:{_SELF_RUNNING})(?:/|$)", re.I | re.X)
_MANAGED_SETTINGS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")


def matcher(patterns: Iterable[str], flags: int = 0) -> re.Pattern[str]:
    """One expression for many globs."""
    try:
        wanted, _ = glob.translate(list(patterns), flags=glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | flags)
    except Exception as error:  # The library's errors have no common base.
        raise DelegateError(f"Not a usable glob: {error}") from None
    return re.compile("|".join(wanted) or "(?!)")


@dataclass
class Project:
    """What one call may touch."""

    folder: Path  # Relative paths start here.
    checkouts: dict[Path, Path]  # Each allowed checkout, with its project.
    hooks: Path | None = None  # Where git is configured to look for hooks.
    _denials: dict[tuple[str, bool], re.Pattern[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._tops = sorted((f"{top.as_posix().rstrip('/')}/" for top in self.checkouts), key=len, reverse=True)
        own = (storage.config_dir(), storage.state_dir(), storage.data_dir())
        self._own = tuple(f"{each.resolve().as_posix()}/" for each in own)

    @cached_property
    def root(self) -> Path:
        return self.checkout_around(self.folder)

    def checkout_around(self, folder: Path) -> Path:
        return max(filter(folder.is_relative_to, self.checkouts), key=lambda top: len(top.parts))

    def show(self, path: Path) -> str:
        return (path.relative_to(self.folder) if path.is_relative_to(self.folder) else path).as_posix()

    def refusal(self, path: str, write: bool = False) -> str | None:
        """Why this absolute path, taken as it is, is out of bounds."""
        top = next((top for top in self._tops if f"{path}/".startswith(top)), None)
        if top is None:
            return "is outside every allowed project (links are resolved first)"
        if SECRET.search(path[len(top) :]) or f"{path}/".startswith(self._own):
            return "is a secret or private file"
        if self._denied(top, write).match(path):
            return "is denied by Claude Code's settings"
        if write and (
            _NEVER_WRITTEN.search(path[len(top) :]) or (self.hooks and Path(path).is_relative_to(self.hooks))
        ):
            return "could run code or change permissions by itself, so offhand never writes it"
        return None

    def path(self, name: str, write: bool = False) -> Path:
        """Resolve a name from outside and judge it, both as it is spelled and where it leads."""
        try:
            spelled = self.folder / Path(name).expanduser()
            real, beside = spelled.resolve(), spelled.parent.resolve() / spelled.name
        except (OSError, ValueError, RuntimeError) as error:
            raise DelegateError(f"{name!r} is not a usable path: {error}") from None
        for each in (real, Path(os.path.normpath(beside))):
            if why := self.refusal(each.as_posix(), write):
                raise DelegateError(f"{name} {why}.")
        return real

    def _denied(self, top: str, write: bool) -> re.Pattern[str]:
        if (top, write) not in self._denials:
            tools = ("Read", "Edit", "Write") if write else ("Read",)
            bases = {Path(top), self.checkouts[Path(top)], self.folder}
            patterns = [each for rule, source in _deny_rules(bases, tools) for each in _globs(rule, source, bases)]
            self._denials[top, write] = matcher(patterns, glob.IGNORECASE)
        return self._denials[top, write]


def _deny_rules(bases: set[Path], tools: tuple[str, ...]) -> Iterable[tuple[str, Path]]:
    files = [Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "settings.json")]
    files += [Path(folder, "managed-settings.json") for folder in _MANAGED_SETTINGS]
    files += [base / ".claude" / name for base in bases for name in ("settings.json", "settings.local.json")]
    for file in files:
        try:
            settings = json.loads((read_text(file) or "").strip() or "{}")
        except ValueError as error:
            raise DelegateError(
                f"{file} is not valid JSON ({error}), so its deny rules are unknown. Mend it."
            ) from None
        for rule in dig(settings, "permissions", "deny") or []:
            tool, _, pattern = str(rule).strip().removesuffix(")").partition("(")
            if tool in tools:
                yield pattern or "//**", file.parent


def _globs(rule: str, source: Path, bases: set[Path]) -> list[str]:
    """Claude Code's path rules, as absolute globs. Where a rule could start at several places, it starts at all."""
    if rule.startswith("//"):
        starts, rest = {Path("/")}, rule[2:]
    elif rule.startswith("~/"):
        starts, rest = {Path.home(), Path.home().resolve()}, rule[2:]
    elif rule.startswith("/"):
        starts, rest = {Path("/"), source, source.parent, *bases}, rule[1:]
    else:
        starts, rest = bases, "**/" + rule.removeprefix("./")
    prefixes = [glob.escape(start.as_posix().rstrip("/")) for start in starts]
    return [f"{prefix}/{rest.rstrip('/')}{below}" for prefix in prefixes for below in ("", "/**")]


async def open_project(
    settings: Settings, folder: Path, write: bool = False, run: bool = False, destinations: set[str] | None = None
) -> Project:
    """Check consent against where text would go today: by default, to the endpoint's models."""
    if not folder.is_dir():
        raise DelegateError(f"{folder} is not a folder.")
    consent.require(folder, (), run)
    if consent.covers(folder, consent.ANYWHERE, run):
        destinations = consent.ANYWHERE
    elif destinations is None:
        destinations = await catalogue.destinations(settings)
    consent.require(folder, destinations, run)
    hooks = (await git("config", "--path", "core.hooksPath", cwd=folder)).stdout.strip() if write else b""
    hooks_path = (consent.checkout_of(folder) / os.fsdecode(hooks)).resolve() if hooks else None
    return Project(folder, consent.allowed(destinations), hooks_path)
