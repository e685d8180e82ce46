"""The paths that Claude Code's settings deny. Claude Code does not apply them to an MCP tool's arguments."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from wcmatch import glob

from offhand.core.config import read_text
from offhand.core.errors import DelegateError
from offhand.core.loose_json import dig
from offhand.core.paths import without_drive_colon

_MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode", "C:/Program Files/ClaudeCode")
_EVERYTHING = "//**"


def denied_globs(bases: set[Path], write: bool) -> Iterator[str]:
    """Absolute globs. `bases` are the folders that Claude Code may have been started in."""
    tools = ("Read", "Edit", "Write") if write else ("Read",)
    for file in _settings_files(bases):
        for rule in _rules(file):
            tool, _, pattern = rule.strip().removesuffix(")").partition("(")
            if tool in tools:
                yield from _absolute(without_drive_colon(pattern) or _EVERYTHING, file.parent, bases)


def denied_tools(bases: set[Path]) -> set[str]:
    """The deny rules as they are written. One that names no path denies a whole tool."""
    return {rule.strip() for file in _settings_files(bases) for rule in _rules(file)}


def _settings_files(bases: set[Path]) -> Iterator[Path]:
    users_folder = os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"
    yield Path(users_folder, "settings.json")
    yield Path(users_folder, "remote-settings.json")  # Claude Code's copy of what an organisation's server manages.
    for folder in filter(os.path.isdir, _MANAGED_FOLDERS):
        yield Path(folder, "managed-settings.json")
        yield from Path(folder).glob("managed-settings.d/[!.]*.json")
    for base in bases:
        yield base / ".claude/settings.json"
        yield base / ".claude/settings.local.json"


def _rules(file: Path) -> list[str]:
    text = (read_text(file) or "").strip()
    try:
        settings = json.loads(text or "{}")
    except ValueError as error:
        raise DelegateError(f"{file} is not valid JSON ({error}), so its deny rules are unknown. Mend it.") from None
    return [str(rule) for rule in dig(settings, "permissions", "deny") or []]


def _absolute(pattern: str, settings_folder: Path, bases: set[Path]) -> Iterator[str]:
    """Where a rule could start at several places, it starts at all."""
    if pattern.startswith("//"):
        starts = {Path("/")}
    elif pattern.startswith("~/"):
        starts = {Path.home(), Path.home().resolve()}
    elif pattern.startswith("/"):
        starts = {Path("/"), settings_folder, settings_folder.parent, *bases}
    else:
        starts = bases
        pattern = "**/" + pattern.removeprefix("./")
    rest = pattern.removeprefix("~").strip("/")
    for start in starts:
        prefix = glob.escape(without_drive_colon(start.as_posix()).rstrip("/"), unix=True)
        yield f"{prefix}/{rest}"
        yield f"{prefix}/{rest}/**"
