"""The doctor's look at each client: is offhand registered, and is all that it needs still there?"""

import os

from offhand.core.errors import DelegateError
from offhand.setup import clients, hook_commands, settings_file
from offhand.setup.check import Check
from offhand.setup.clients import Client
from offhand.setup.merging import SERVER
from offhand.setup.parts import Entries, Part
from offhand.setup.settings_file import Table


def diagnose() -> list[Check]:
    checks = []
    for client in clients.editable():
        try:
            checks += _check_client(client)
        except DelegateError as error:
            checks.append(Check(f"{client.title} settings", False, str(error)))
    return checks or [_without_registration()]


def _check_client(client: Client) -> list[Check]:
    server = clients.parts_of(client)["server"]
    if not server.is_installed():
        return []
    command = _registered_command(server)
    parts = clients.parts_of(client).values()
    return [_check_part(client, part, command) for part in parts if part.is_expected()]


def _check_part(client: Client, part: Part, command: list[str]) -> Check:
    what = f"{client.title} {part.what}"
    fault = _fault(part, command)
    if fault:
        return Check(what, False, f"{fault} Run `offhand setup --client {client.name}`.")
    return Check(what, True, str(part.path))


def _fault(part: Part, command: list[str]) -> str | None:
    if not part.is_installed():
        return f"It is missing from {part.path}."
    if part.hook and not hook_commands.script(part.hook).exists():
        return f"{hook_commands.script(part.hook)} is gone."
    if part.what == "server":
        for word in command:
            if os.path.isabs(word) and not os.path.exists(word):
                return f"{word} is gone."
    return None


def _registered_command(server: Part) -> list[str]:
    """The words that start the server, found where ours would go."""
    assert isinstance(server, Entries)
    ours = server.merge
    theirs = settings_file.load(server.path, server.comments)
    while "command" not in ours:
        key = next(key for key, value in ours.items() if isinstance(value, dict))
        ours = ours[key]
        theirs = theirs.get(key, {})
    return _words(theirs)


def _words(entry: Table) -> list[str]:
    command = entry.get("command", [])
    if isinstance(command, str):
        command = [command]
    return [*command, *entry.get("args", [])]


def _without_registration() -> Check:
    if _plugin_is_enabled():
        return Check("registration", True, "Claude Code's plugin")
    names = clients.found()
    if names:
        return Check("registration", False, f"No client has offhand. Run `offhand setup --client {names[0]}`.")
    return Check("registration", True, "no known client is installed; `offhand setup` prints the JSON for any other")


def _plugin_is_enabled() -> bool:
    settings = settings_file.load(clients.known()["claude"].folder / "settings.json", comments=False)
    plugins = settings.get("enabledPlugins", {})
    return any(enabled for name, enabled in plugins.items() if name.startswith(f"{SERVER}@"))
