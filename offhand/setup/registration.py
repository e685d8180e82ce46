"""Register offhand with a client, and take it out again."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from offhand.core import process, storage
from offhand.core.errors import DelegateError
from offhand.core.wording import brief
from offhand.setup import clients, hook_commands, settings_file
from offhand.setup.clients import Client
from offhand.setup.merging import SERVER
from offhand.setup.parts import Part

ADD_SECONDS = 120


def install(name: str, command: Sequence[str], guards: bool) -> list[str]:
    """Register the server that `command` starts, and say what changed. Guards that are there already stay."""
    client = clients.known()[name]
    if client.paste_into:
        return [f"{client.title}: add this to {client.paste_into}:", clients.snippet(command, client.servers_key)]
    if client.add and not client.program:
        return [f"{client.title} is not on PATH, so it was not set up. For any MCP client:", clients.snippet(command)]
    parts = clients.parts_of(client, command).values()
    wanted = [part for part in parts if guards or part.is_expected()]
    lines = _apply(client, wanted, command)
    if client.note:
        lines.append(client.note)
    return lines


def install_reminder(command: Sequence[str]) -> list[str]:
    """Give Claude Code the reminder and nothing else."""
    client = clients.known()["claude"]
    return _apply(client, [clients.parts_of(client, command)["reminder"]], command)


def _apply(client: Client, parts: list[Part], command: Sequence[str]) -> list[str]:
    # Working out every change first means that a file with a mistake in it stops setup before anything is written.
    due: dict[Path, list[Part]] = {}
    for part in parts:
        if not part.is_current():
            due.setdefault(part.path, []).append(part)
    if any(part.hook for part in parts):
        hook_commands.install_script()
    if not due:
        return [f"{client.title}: already set up."]
    return [_write(client, path, parts_here, command) for path, parts_here in due.items()]


def _write(client: Client, path: Path, parts: list[Part], command: Sequence[str]) -> str:
    """Add these parts to their file, and say so."""
    names = ", ".join(part.what for part in parts)
    report = f"{client.title}: wrote the {names} to {path}"
    before = settings_file.read(path)
    if before:
        backup = settings_file.backup_of(path)
        settings_file.write(backup, before)
        report += f" (backup: {backup.name})"
    for part in parts:
        if part.what == "server" and client.add and not part.is_installed():
            with settings_file.form_kept(path, part.comments):
                _run_add(client, command)
    text = settings_file.read(path)
    for part in parts:
        text = part.added_to(text)
    settings_file.write(path, text)
    return report


def _run_add(client: Client, command: Sequence[str]) -> None:
    env = process.child_environment() | client.add_env
    if client.moved_to:
        env[client.home_variable] = str(client.moved_to)
    words = [str(client.program), *clients.add_arguments(client, command)]
    away_from_projects = storage.private_dir(storage.data_dir())
    done = asyncio.run(process.run(words, away_from_projects, ADD_SECONDS, env))
    if done.code != 0:
        raise DelegateError(
            f"`{client.programs[0]} mcp add` failed: {brief(done.text) or 'it timed out'}\n"
            f"Update {client.title} and run this again, or register offhand by hand: see docs/clients.md."
        )


def uninstall() -> list[str]:
    """Take what is ours out of every client. A file that cannot be edited does not hold up the others."""
    lines = []
    failures = []
    for client in clients.editable():
        # With the command that setup wrote into a file, a person's edit of that file can be told apart.
        parts = list(clients.parts_of(client, clients.readable_command(client)).values())
        for part in parts:
            try:
                if part.is_installed():
                    _remove(part, [other for other in parts if other.path == part.path])
                    lines.append(f"Removed the {part.what} from {part.path}")
            except DelegateError as error:
                failures.append(str(error))
    hook_commands.remove_script()
    if failures:
        raise DelegateError("\n".join([*lines, *dict.fromkeys(failures)]))
    return lines


def _remove(part: Part, parts_here: list[Part]) -> None:
    text = settings_file.read(part.path)
    backup = settings_file.backup_of(part.path)
    if part.loses_edits(text):
        settings_file.write(backup, text)
    rest = part.removed_from(text)
    settings_file.write(part.path, rest)
    if _users_share(backup, parts_here) == rest:
        backup.unlink(missing_ok=True)
    if part.path.parent.name == SERVER:
        with suppress(OSError):  # Only an empty folder goes.
            part.path.parent.rmdir()


def _users_share(backup: Path, parts: list[Part]) -> str:
    """A backup that was made by an upgrade holds what an earlier setup wrote, too."""
    text = settings_file.read(backup)
    for part in parts:
        if part.is_in(text) and not part.loses_edits(text):
            text = part.removed_from(text)
    return text
