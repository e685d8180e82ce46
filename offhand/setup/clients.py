"""The clients of clients.toml: which are on this machine, and what offhand puts into each one's files."""

import json
import os
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

from offhand import bundled
from offhand.core import config, executables, process
from offhand.core.errors import DelegateError
from offhand.core.names import WHEN_NOT_TO
from offhand.setup import hook_commands, settings_file
from offhand.setup.additions import Addition, Entries, addition_from
from offhand.setup.settings_file import Table
from offhand.setup.settings_merge import SERVER

RULE = (
    f"offhand: give bulk chores to `delegate` by path. {WHEN_NOT_TO} "
    "Where they are listed, ask `research` before opening files and hand code changes to `implement`."
)


@dataclass(frozen=True)
class ClientSpec:
    """A row of clients.toml, which explains the fields."""

    name: str
    title: str
    programs: list[str] = field(default_factory=list)
    home: str = ""
    home_variable: str = ""
    home_below: str = ""
    add: list[str] = field(default_factory=list)
    add_env: dict[str, str] = field(default_factory=dict)
    blank: list[str] = field(default_factory=list)
    bare_env: bool = False
    note: str = ""
    additions: dict[str, Table] = field(default_factory=dict)
    paste_into: str = ""
    servers_key: str = "mcpServers"

    @property
    def program(self) -> str | None:
        paths = (executables.find(name) for name in self.programs)
        return next(filter(None, paths), None)

    @property
    def moved_to(self) -> Path | None:
        """Return the folder that the client's own variable names, if it is set."""
        moved = os.environ.get(self.home_variable)
        return Path(moved).expanduser().absolute() if moved else None

    @property
    def folder(self) -> Path:
        if self.moved_to:
            return self.moved_to / self.home_below
        return Path(self.home).expanduser().absolute()

    @property
    def is_installed(self) -> bool:
        if self.program:
            return True
        # A folder is sign enough for a client whose program setup does not need.
        return not self.add and self.folder.is_dir()


@cache
def known() -> dict[str, ClientSpec]:
    rows = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: ClientSpec(name, **row) for name, row in rows.items()}


def editable() -> list[ClientSpec]:
    return [client for client in known().values() if client.additions]


def found() -> list[str]:
    """Return the names of the clients on this machine that setup can register with."""
    return [client.name for client in editable() if client.is_installed]


def registered_command(client: ClientSpec) -> list[str] | None:
    """Return the command with which the client starts offhand, if it is registered."""
    server = additions_of(client)["server"]
    assert isinstance(server, Entries)
    if not server.is_installed():
        return None
    ours = server.merge
    theirs = settings_file.load(server.path, server.comments)
    # Go down both by our keys, such as mcpServers and then offhand, to the table that has the command.
    while "command" not in ours:
        key = next(key for key, value in ours.items() if isinstance(value, dict))
        ours = ours[key]
        theirs = theirs.get(key, {})
    return _spliced([theirs.get("command", []), theirs.get("args", [])])


def has(name: str, what: str) -> bool:
    """Return whether a client's files hold this addition, such as "server" or "guards"."""
    try:
        return additions_of(known()[name])[what].is_installed()
    except DelegateError:  # Registering runs into the same damaged file, and reports it.
        return False


def plugin_is_enabled() -> bool:
    try:
        settings = settings_file.load(known()["claude"].folder / "settings.json", comments=False)
    except DelegateError:
        return False
    plugins = settings.get("enabledPlugins")
    if not isinstance(plugins, dict):
        return False
    return any(enabled for name, enabled in plugins.items() if name.startswith(f"{SERVER}@"))


def additions_of(client: ClientSpec, command: Sequence[str] | None = None) -> dict[str, Addition]:
    """Return what setup adds to the client's files, by name. To find or remove an addition needs no `command`."""
    rows = _filled(client.additions, _template_values(client, command or [SERVER]))
    return {what: addition_from(what, row) for what, row in rows.items()}


def add_arguments(client: ClientSpec, command: Sequence[str]) -> list[str]:
    """Return the arguments with which the client's own program registers the server."""
    arguments: list[str] = _filled(client.add, _template_values(client, command))
    return arguments


def snippet(command: Sequence[str], servers_key: str = "mcpServers") -> str:
    """Return the JSON that registers the server with any MCP client."""
    # The client is unknown and may be Claude Code itself, off PATH. Blanking its keys does no harm in any other.
    env = dict.fromkeys(known()["claude"].blank, "") | _moved_folders()
    server = {"command": command[0], "args": command[1:], "env": env}
    return json.dumps({servers_key: {SERVER: server}}, indent=2)


def _moved_folders() -> dict[str, str]:
    return {name: os.environ[name] for name in process.FOLDER_VARIABLES if os.environ.get(name)}


def _template_values(client: ClientSpec, command: Sequence[str]) -> dict[str, Any]:
    env = dict.fromkeys(client.blank, "")
    if client.bare_env:
        env |= _moved_folders()
    hooks = hook_commands.for_client(client.name, command)
    return hooks | {
        "home": client.folder,
        "moved_home": client.moved_to or Path.home(),
        "command": list(command),
        "program": command[0],
        "arguments": list(command[1:]),
        "env": env,
        "forwarded": [*process.FOLDER_VARIABLES, config.WORKER_MARK, *config.VARIABLES],
        "reminder_as_json": json.dumps(hooks["reminder"]),
        "shell": "powershell" if sys.platform == "win32" else "bash",
        "mod": hook_commands.mod_text(command),
        "rule": RULE,
        "skill": bundled("SKILL.md").read_text(encoding="utf-8"),
    }


def _filled(template: Any, values: dict[str, Any]) -> Any:
    """Return the template with each $name filled in. One that stands alone may be a table or a list."""
    if isinstance(template, dict):
        return {key: _filled(value, values) for key, value in template.items()}
    if isinstance(template, list):
        return _spliced([_filled(item, values) for item in template])
    if not isinstance(template, str):
        return template
    if template.startswith("$") and template[1:] in values:
        return values[template[1:]]
    return Template(template).substitute(values)


def _spliced(items: list[Any]) -> list[Any]:
    flat = []
    for item in items:
        if isinstance(item, list):
            flat.extend(item)
        else:
            flat.append(item)
    return flat
