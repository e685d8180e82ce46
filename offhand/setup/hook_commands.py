"""The commands with which a client runs offhand's hooks, and the script that they name."""

import re
import shlex
import shutil
import sys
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
    return {hook: _command(python, [script().as_posix(), hook, client, folder.as_posix()]) for hook in HOOKS}


def _command(python: str, arguments: list[str]) -> str:
    """A Python whose script is missing exits 2, which would block the prompt or the tool. This never does."""
    if sys.platform == "win32":
        running = '-IS -c "import os, sys; file = sys.argv.pop(1); os.path.isfile(file) and exec(open(file).read())"'
        return " ".join([for_any_shell(Path(python).as_posix()), running, *map(for_any_shell, arguments)])
    return f"{shlex.join([python, '-IS', *arguments])} 2>/dev/null || true"


def for_any_shell(path: str) -> str:
    """On Windows a client may use Git Bash, PowerShell or cmd.exe. All three run C:/"My Files"/python.exe.

    PowerShell would only print it, were it quoted whole.
    """
    return "/".join(part if re.fullmatch(r"[\w.:~-]*", part) else f'"{part}"' for part in path.split("/"))


def _package_folder(server_file: Path) -> Path:
    """A clone has server.py beside the package, and a wheel has it in offhand/bundled/."""
    return server_file.parents[2] if server_file.parent.name == "bundled" else server_file.parent
