"""The commands with which a client runs offhand's hooks, and the scripts that they name."""

import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from offhand import bundled
from offhand.core import storage

_SCRIPTS = {"reminder": "delegate-reminder.sh", "guard": "guard.py"}


def script(hook: str) -> Path:
    """Where a hook's lasting copy lies. The clone may move, and uvx's cache may be cleared."""
    return storage.data_dir() / "hooks" / _SCRIPTS[hook]


def install_script(hook: str) -> None:
    storage.replace_file(script(hook), bundled(f"hooks/{_SCRIPTS[hook]}").read_bytes(), 0o700)


def remove_scripts() -> None:
    shutil.rmtree(storage.data_dir() / "hooks", ignore_errors=True)


def runs_hook(command: str, hook: str) -> bool:
    return f"offhand/hooks/{_SCRIPTS[hook]}" in command


def for_client(client: str, server_command: Sequence[str]) -> dict[str, str]:
    # A shell or Python whose script is missing exits 2, which would block the prompt or the tool.
    never_blocking = "2>/dev/null || true"
    server_exists = "".join(f"test -e {shlex.quote(word)} && " for word in server_command if os.path.isabs(word))
    reminder = shlex.join(["sh", str(script("reminder")), client])
    guard = shlex.join([server_command[0], "-IS", str(script("guard"))])
    return {"reminder": f"{reminder} {never_blocking}", "guard": f"{server_exists}{guard} {never_blocking}"}
