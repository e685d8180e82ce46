"""The doctor's look at each client: is offhand registered, and is all that it needs still there?"""

import asyncio
import json
import os

from offhand.core import process, storage
from offhand.core.errors import DelegateError
from offhand.core.loose_json import dig, parse_json
from offhand.setup import clients, hook_commands, settings_file
from offhand.setup.additions import Addition
from offhand.setup.clients import ClientSpec
from offhand.setup.diagnosis import Diagnosis

START_SECONDS = 60
_ONLY_START = [
    *("-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"),
    *("--strict-mcp-config", "--no-session-persistence"),
]
_HELLO = b'{"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}}\n'


def diagnose() -> list[Diagnosis]:
    diagnoses = []
    for client in clients.editable():
        try:
            diagnoses += _diagnose_client(client)
        except DelegateError as error:
            diagnoses.append(Diagnosis(f"{client.title} settings", False, str(error)))
    diagnoses = diagnoses or [_diagnose_no_registration()]
    claude = clients.known()["claude"].program
    if claude and (clients.has("claude", "mod") or clients.plugin_is_enabled()):
        diagnoses.append(_diagnose_loading(claude))
    return diagnoses


def _diagnose_loading(claude: str) -> Diagnosis:
    """Start Claude Code, with no prompt and no server, and see whether it has the mod's command."""
    env = process.child_environment("CLAUDE_CONFIG_DIR") | clients.known()["claude"].add_env
    away_from_projects = storage.private_dir(storage.data_dir())
    done = asyncio.run(process.run([claude, *_ONLY_START], away_from_projects, START_SECONDS, env, _HELLO))
    answers = [dig(parse_json(line), "response", "response", "commands") for line in done.stdout.splitlines()]
    names = [command["name"] for commands in filter(None, answers) for command in commands]
    if "off" in names:
        return Diagnosis("Claude Code /off", True, "the mod loads")
    if not names:
        return Diagnosis("Claude Code /off", True, "not checked, since Claude Code did not list its commands")
    advice = (
        "The mod does not load, so there is no /off, cheap compaction or answer to Explore. All else works. "
        "Mods need Claude Code 2.1.287, and `disableAllHooks`, /plugin or an administrator can turn them off."
    )
    return Diagnosis("Claude Code /off", False, advice)


def _diagnose_client(client: ClientSpec) -> list[Diagnosis]:
    command = clients.registered_command(client)
    if command is None:
        return []
    additions = clients.additions_of(client).values()
    return [_diagnose_addition(client, addition, command) for addition in additions if addition.is_expected()]


def _diagnose_addition(client: ClientSpec, addition: Addition, command: list[str]) -> Diagnosis:
    check = f"{client.title} {addition.what}"
    try:
        if not addition.is_installed():
            raise DelegateError(f"It is missing from {addition.path}.")
        if addition.what == "server":
            _require_files(command)
        if addition.hook:
            _require_hook(client, addition, command)
    except DelegateError as error:
        return Diagnosis(check, False, f"{error} Run `offhand setup --client {client.name}`.")
    return Diagnosis(check, True, str(addition.path))


def _require_hook(client: ClientSpec, addition: Addition, server_command: list[str]) -> None:
    """Raise unless the hook runs the server's Python and package, and those are there."""
    wanted = hook_commands.for_client(client.name, server_command)[addition.hook]
    spellings = (json.dumps(wanted), json.dumps(wanted, ensure_ascii=False))
    text = settings_file.read(addition.path)
    is_this_mod = text == hook_commands.mod_text(server_command)
    if not is_this_mod and not any(spelling in text for spelling in spellings):
        raise DelegateError("It runs another version or copy of offhand than the server does.")
    _require_files([*server_command, str(hook_commands.script())])


def _require_files(command: list[str]) -> None:
    for word in command:
        if os.path.isabs(word) and not os.path.exists(word):
            raise DelegateError(f"{word} is gone.")


def _diagnose_no_registration() -> Diagnosis:
    if clients.plugin_is_enabled():
        return Diagnosis("registration", True, "Claude Code's plugin")
    names = clients.found()
    if names:
        return Diagnosis("registration", False, f"No client has offhand. Run `offhand setup --client {names[0]}`.")
    return Diagnosis("registration", True, "no known client is installed; `offhand setup` prints the JSON for another")
