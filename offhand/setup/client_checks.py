"""The doctor's look at each client: is offhand registered, and is all that it needs still there?"""

import os

from offhand.core.errors import DelegateError
from offhand.hooks.marks import runs_outdated_hook
from offhand.setup import clients, hook_commands, settings_file
from offhand.setup.check import Check
from offhand.setup.clients import Client
from offhand.setup.parts import Part


def diagnose() -> list[Check]:
    checks = []
    for client in clients.editable():
        try:
            checks += _check_client(client)
        except DelegateError as error:
            checks.append(Check(f"{client.title} settings", False, str(error)))
    return checks or [_without_registration()]


def _check_client(client: Client) -> list[Check]:
    command = clients.registered_command(client)
    if command is None:
        return []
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
    if part.hook:
        return _hook_fault(part)
    if part.what == "server":
        for word in command:
            if os.path.isabs(word) and not os.path.exists(word):
                return f"{word} is gone."
    return None


def _hook_fault(part: Part) -> str | None:
    outdated = "An earlier version of offhand installed it."
    if runs_outdated_hook(settings_file.read(part.path), part.hook):
        return outdated
    if not hook_commands.script().exists():
        return f"{hook_commands.script()} is gone."
    return None if hook_commands.script_is_current() else outdated


def _without_registration() -> Check:
    if clients.plugin_is_enabled():
        return Check("registration", True, "Claude Code's plugin")
    names = clients.found()
    if names:
        return Check("registration", False, f"No client has offhand. Run `offhand setup --client {names[0]}`.")
    return Check("registration", True, "no known client is installed; `offhand setup` prints the JSON for any other")
