"""Register offhand with a client, and take it out again."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from offhand.core import process, storage
from offhand.core.errors import DelegateError
from offhand.core.wording import brief
from offhand.setup import clients, hook_commands, settings_file
from offhand.setup.additions import Addition
from offhand.setup.clients import ClientSpec
from offhand.setup.settings_merge import SERVER

ADD_SECONDS = 120


def install(name: str, command: Sequence[str], guards: bool) -> None:
    """Register the server that `command` starts, and print what changed. Guards that are there already stay."""
    client = clients.known()[name]
    if client.paste_into:
        print(f"{client.title}: add this to {client.paste_into}:\n{clients.snippet(command, client.servers_key)}")
        return
    if not client.is_installed:
        raise DelegateError(
            f"{client.title} was not found. Install it or put `{client.programs[0]}` on PATH, and run this again. "
            f"Or register offhand by hand:\n{clients.snippet(command)}"
        )
    additions = clients.additions_of(client, command).values()
    wanted = [addition for addition in additions if addition.is_expected() or (guards and addition.optional)]
    _apply(client, wanted, command)
    for addition in additions:
        if addition.retired:
            _remove(addition, additions)
    if client.note:
        print(client.note)


def install_reminder(command: Sequence[str]) -> None:
    """Give Claude Code the reminder and nothing else."""
    client = clients.known()["claude"]
    _apply(client, [clients.additions_of(client, command)["reminder"]], command)


def _apply(client: ClientSpec, additions: list[Addition], command: Sequence[str]) -> None:
    # Working out every change first means that a file with a mistake in it stops setup before anything is written.
    due: dict[Path, list[Addition]] = {}
    for addition in additions:
        if not addition.is_current():
            due.setdefault(addition.path, []).append(addition)
    if any(addition.hook for addition in additions):
        hook_commands.install_script()
    if not due:
        print(f"{client.title}: already set up.")
    for path, additions_here in due.items():
        _write(client, path, additions_here, command)


def _write(client: ClientSpec, path: Path, additions: list[Addition], command: Sequence[str]) -> None:
    """Back a file up, make its additions, and say so."""
    names = ", ".join(addition.what for addition in additions)
    report = f"{client.title}: wrote the {names} to {path}"
    before = settings_file.read(path)
    if before:
        backup = settings_file.backup_of(path)
        settings_file.write(backup, before)
        report += f" (backup: {backup.name})"
    for addition in additions:
        if addition.what == "server" and client.add and not addition.is_installed():
            with settings_file.form_kept(path, addition.comments):
                _run_add(client, command)
    text = settings_file.read(path)
    for addition in additions:
        text = addition.added_to(text)
    settings_file.write(path, text)
    print(report)


def _run_add(client: ClientSpec, command: Sequence[str]) -> None:
    """Run the client's own `mcp add`."""
    env = process.child_environment() | client.add_env
    if client.moved_to:
        env[client.home_variable] = str(client.moved_to)
    words = [str(client.program), *clients.add_arguments(client, command)]
    away_from_projects = storage.private_dir(storage.data_dir())
    done = asyncio.run(process.run(words, away_from_projects, ADD_SECONDS, env))
    if done.code != 0:
        raise DelegateError(
            f"`{client.programs[0]} mcp add` failed: {brief(done.text) or 'it timed out'}\n"
            f"Update {client.title} and run this again, or register offhand by hand: see docs/setup.md."
        )


def uninstall() -> None:
    """Take what is ours out of every client, and then raise the failures together."""
    failures = []
    for client in clients.editable():
        additions = clients.additions_of(client).values()
        for addition in additions:
            try:
                _remove(addition, additions)
            except DelegateError as error:
                failures.append(str(error))
    hook_commands.remove_script()
    if failures:
        raise DelegateError("\n".join(dict.fromkeys(failures)))


def _remove(addition: Addition, additions: Iterable[Addition]) -> None:
    """Take one of a client's additions out of its file, and delete a backup that holds nothing more."""
    if not addition.is_installed():
        return
    text = settings_file.read(addition.path)
    backup = settings_file.backup_of(addition.path)
    if addition.loses_edits(text):
        settings_file.write(backup, text)
    rest = addition.removed_from(text)
    settings_file.write(addition.path, rest)
    if _users_share(backup, [other for other in additions if other.path == addition.path]) == rest:
        backup.unlink(missing_ok=True)
    for folder in addition.path.parents[:2]:
        if SERVER in (folder.name, folder.parent.name):
            with suppress(OSError):  # Only an empty folder goes.
                folder.rmdir()
    print(f"Removed the {addition.what} from {addition.path}")


def _users_share(backup: Path, additions: list[Addition]) -> str:
    """Return a backup's text without what an earlier setup wrote into it."""
    text = settings_file.read(backup)
    for addition in additions:
        if addition.is_in(text) and not addition.loses_edits(text):
            text = addition.removed_from(text)
    return text
