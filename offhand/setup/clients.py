"""Register offhand with the clients of clients.toml, check on it, and take it out again."""

import asyncio
import json
import os
import shlex
import shutil
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

from offhand import bundled
from offhand.core import config, process, storage
from offhand.core.errors import DelegateError
from offhand.core.wording import brief
from offhand.setup import settings_file
from offhand.setup.parts import SERVER, Part
from offhand.setup.settings_file import Table

NAMES = (
    *("claude", "codex", "gemini", "qwen", "opencode", "copilot", "cline", "cursor"),
    *("vscode", "windsurf", "claude-desktop"),
)
RULE = (
    "offhand: give bulk chores to `delegate` by path. Never read a file and then delegate it. Do jobs under ~50 lines "
    "yourself. Where they are listed, ask `research` before opening files and hand code changes to `implement`."
)
_SCRIPTS = {"reminder": "delegate-reminder.sh", "guards": "guard.py"}


@dataclass(frozen=True)
class Client:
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
    parts: dict[str, Table] = field(default_factory=dict)
    paste_into: str = ""
    servers_key: str = "mcpServers"

    @property
    def program(self) -> str | None:
        return next(filter(None, map(shutil.which, self.programs)), None)

    @property
    def folder(self) -> Path:
        moved = os.environ.get(self.home_variable)
        return (Path(moved, self.home_below) if moved else Path(self.home)).expanduser().absolute()


@cache
def _clients() -> dict[str, Client]:
    rows = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: Client(name, **rows[name]) for name in NAMES}


def _script(what: str) -> Path:
    """Where a hook's lasting copy lies. The clone may move, and uvx's cache may be cleared."""
    return storage.data_dir() / "hooks" / _SCRIPTS[what]


def _moved_folders() -> dict[str, str]:
    return {name: os.environ[name] for name in process.FOLDER_VARIABLES if os.environ.get(name)}


def _values(client: Client, command: Sequence[str]) -> dict[str, Any]:
    # A shell or Python whose script is missing exits 2, which would block the prompt or the tool.
    never_blocking = "2>/dev/null || true"
    reminder = f"sh {shlex.quote(str(_script('reminder')))} {client.name} {never_blocking}"
    server_exists = "".join(f"test -e {shlex.quote(word)} && " for word in command if os.path.isabs(word))
    guard = shlex.join([command[0], "-IS", str(_script("guards"))])
    return {
        "home": client.folder,
        "moved_home": client.folder if os.environ.get(client.home_variable) else Path.home(),
        "command": list(command),
        "program": command[0],
        "arguments": list(command[1:]),
        "env": dict.fromkeys(client.blank, "") | (_moved_folders() if client.bare_env else {}),
        "forwarded": [*process.FOLDER_VARIABLES, config.WORKER_MARK, *config.VARIABLES],
        "reminder": reminder,
        "reminder_as_json": json.dumps(reminder),
        "guard": f"{server_exists}{guard} {never_blocking}",
        "rule": RULE,
        "skill": bundled("SKILL.md").read_text(encoding="utf-8"),
    }


def _filled(template: Any, values: dict[str, Any]) -> Any:
    """Fill in each $name. One that stands alone may be a table, or a list that is spliced in."""
    if isinstance(template, dict):
        return {key: _filled(value, values) for key, value in template.items()}
    if isinstance(template, list):
        items = [_filled(item, values) for item in template]
        return [each for item in items for each in (item if isinstance(item, list) else [item])]
    if not isinstance(template, str):
        return template
    return values[template[1:]] if template[1:] in values else Template(template).substitute(values)


def _parts(client: Client, command: Sequence[str] = (SERVER,)) -> dict[str, Part]:
    parts = {}
    for what, row in _filled(client.parts, _values(client, command)).items():
        paths = [Path(row.pop(key)).expanduser() for key in ("file", "otherwise") if key in row]
        parts[what] = Part(what, next(filter(Path.exists, paths), paths[0]), **row)
    return parts


def found() -> list[str]:
    """The clients on this machine that setup can register with."""
    editable = [client for client in _clients().values() if client.parts]
    return [client.name for client in editable if client.program or (not client.add and client.folder.is_dir())]


def snippet(command: list[str], servers_key: str = "mcpServers") -> str:
    """The JSON that registers the server with any MCP client."""
    env = dict.fromkeys(_clients()["claude"].blank, "") | _moved_folders()
    return json.dumps({servers_key: {SERVER: {"command": command[0], "args": command[1:], "env": env}}}, indent=2)


def install(name: str, command: list[str], guards: bool) -> list[str]:
    """Register the server that `command` starts, and say what changed. Guards that are there already stay."""
    client = _clients()[name]
    if client.paste_into:
        return [f"{client.title}: add this to {client.paste_into}:", snippet(command, client.servers_key)]
    if client.add and not client.program:
        return [f"{client.title} is not on PATH, so it was not set up. For any MCP client:", snippet(command)]
    parts = [it for it in _parts(client, command).values() if it.what != "guards" or guards or it.installed()]
    return _apply(client, parts, command) + [client.note] * bool(client.note)


def install_reminder() -> list[str]:
    """Give Claude Code the reminder and nothing else."""
    client = _clients()["claude"]
    return _apply(client, [_parts(client)["reminder"]])


def _apply(client: Client, parts: list[Part], command: Sequence[str] = ()) -> list[str]:
    before = {part.path: settings_file.read(part.path) for part in parts}
    # Working out every change first means that a file with a mistake in it stops setup before anything is written.
    due = [part for part in parts if part.added_to(before[part.path]) != before[part.path]]
    for what in _SCRIPTS.keys() & {part.what for part in parts}:
        storage.replace_file(_script(what), bundled(f"hooks/{_SCRIPTS[what]}").read_bytes(), 0o700)
    lines = []
    for path in dict.fromkeys(part.path for part in due):
        here = [part for part in due if part.path == path]
        if before[path]:
            settings_file.write(settings_file.backup_of(path), before[path])
        if client.add and any(part.what == "server" and not part.installed() for part in here):
            with settings_file.form_kept(path, here[0].comments):
                _run_add(client, command)
        text = settings_file.read(path)
        for part in here:
            text = part.added_to(text)
        settings_file.write(path, text)
        backup = f" (backup: {settings_file.backup_of(path).name})" if before[path] else ""
        lines.append(f"{client.title}: wrote the {', '.join(part.what for part in here)} to {path}{backup}")
    return lines or [f"{client.title}: already set up."]


def _run_add(client: Client, command: Sequence[str]) -> None:
    env = process.child_environment() | client.add_env
    if os.environ.get(client.home_variable):
        env[client.home_variable] = str(client.folder.parent if client.home_below else client.folder)
    words = [str(client.program), *_filled(client.add, _values(client, command))]
    done = asyncio.run(process.run(words, storage.private_dir(storage.data_dir()), 120, env))
    if done.code != 0:
        raise DelegateError(
            f"`{client.programs[0]} mcp add` failed: {brief(done.text) or 'it timed out'}\n"
            f"Update {client.title} and run this again, or register offhand by hand: see docs/clients.md."
        )


def uninstall() -> list[str]:
    """Take what is ours out of every client. A file that cannot be edited does not hold up the others."""
    lines, failures = [], []
    for client in _clients().values():
        for part in _parts(client).values():
            try:
                if part.installed():
                    _remove(part)
                    lines.append(f"Removed the {part.what} from {part.path}")
            except DelegateError as error:
                failures.append(str(error))
    shutil.rmtree(storage.data_dir() / "hooks", ignore_errors=True)
    if failures:
        raise DelegateError("\n".join([*lines, *dict.fromkeys(failures)]))
    return lines


def _remove(part: Part) -> None:
    text, backup = settings_file.read(part.path), settings_file.backup_of(part.path)
    if part.text and text != part.text:  # A person may have edited it.
        settings_file.write(backup, text)
    rest = part.removed_from(text)
    settings_file.write(part.path, rest)
    if settings_file.read(backup) == rest:
        backup.unlink(missing_ok=True)
    if part.path.parent.name == SERVER:
        with suppress(OSError):
            part.path.parent.rmdir()


def diagnose() -> list[tuple[str, bool, str]]:
    """For each client that offhand is registered with: what was checked, whether it holds, and a detail or the fix."""
    findings = []
    for client in filter(lambda client: client.parts, _clients().values()):
        parts, fix = _parts(client), f"Run `offhand setup --client {client.name}`."
        try:
            if not parts["server"].installed():
                continue
            for part in parts.values():
                if part.what != "guards" or part.installed():
                    fault = _fault(part)
                    findings.append(
                        (f"{client.title} {part.what}", not fault, f"{fault} {fix}" if fault else str(part.path))
                    )
        except DelegateError as error:
            findings.append((f"{client.title} settings", False, str(error)))
    return findings or [_without_registration()]


def _fault(part: Part) -> str:
    if not part.installed():
        return f"It is missing from {part.path}."
    needed = [str(_script(part.what))] if part.what in _SCRIPTS else []
    if part.what == "server":
        needed = _command_in(part.content(), part.merge)
    return next((f"{word} is gone." for word in needed if os.path.isabs(word) and not os.path.exists(word)), "")


def _command_in(theirs: Table, ours: Table) -> list[str]:
    """The words of the registered command, found where ours would go."""
    if "command" in ours:
        command = theirs.get("command", [])
        return [*([command] if isinstance(command, str) else command), *theirs.get("args", [])]
    key = next(key for key, value in ours.items() if isinstance(value, dict))
    return _command_in(theirs.get(key, {}), ours[key])


def _without_registration() -> tuple[str, bool, str]:
    plugins = _parts(_clients()["claude"])["reminder"].content().get("enabledPlugins", {})
    if any(name.startswith(f"{SERVER}@") and enabled for name, enabled in plugins.items()):
        return "registration", True, "Claude Code's plugin"
    if names := found():
        return "registration", False, f"No client has offhand. Run `offhand setup --client {names[0]}`."
    return "registration", True, "no known client is installed; `offhand setup` prints the JSON for any other"
