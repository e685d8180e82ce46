"""The commands with which a client runs offhand's hooks, and the script that they name."""

import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from offhand import bundled
from offhand.core import storage
from offhand.hooks.marks import HOOKS


def script() -> Path:
    """A copy of hooks/run.py. It outlives offhand itself, and then keeps quiet."""
    return storage.data_dir() / "hooks" / "run.py"


def install_script() -> None:
    storage.replace_file(script(), bundled("hooks/run.py").read_bytes())


def remove_script() -> None:
    shutil.rmtree(script().parent, ignore_errors=True)


def script_is_current() -> bool:
    return script().read_bytes() == bundled("hooks/run.py").read_bytes()


def for_client(client: str, server_command: Sequence[str]) -> dict[str, str]:
    """Each hook's command. It runs the server's own package on the server's Python, so the two never differ."""
    python = server_command[0]
    folder = _package_folder(Path(server_command[-1]))
    commands = {}
    for hook in HOOKS:
        words = [python, "-IS", script().as_posix(), hook, client, str(folder)]
        # A Python whose script is missing exits 2, which would block the prompt or the tool.
        commands[hook] = f"{shlex.join(words)} 2>/dev/null || true"
    return commands


def _package_folder(server_file: Path) -> Path:
    """A clone has server.py beside the package, and a wheel has it in offhand/bundled/."""
    return server_file.parents[2] if server_file.parent.name == "bundled" else server_file.parent
