"""The commands with which a client runs offhand's hooks, and the script that they name."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from offhand import bundled
from offhand.core import storage
from offhand.hooks.installed import HOOKS

_RUN_BY_CMD = ("opencode",)  # On Windows. The other clients run a hook in Git Bash or PowerShell.


def script() -> Path:
    """Return the path of the copy of hooks/run.py, which outlives offhand itself and then keeps quiet."""
    return storage.data_dir() / "hooks" / "run.py"


def install_script() -> None:
    storage.replace_file(script(), bundled("hooks/run.py").read_bytes())


def remove_script() -> None:
    shutil.rmtree(script().parent, ignore_errors=True)


def for_client(client: str, server_command: Sequence[str]) -> dict[str, str]:
    """Return each hook's command, by the hook's name."""
    # The server's own package on the server's Python, so that the two never differ.
    python = server_command[0]
    folder = _package_folder(Path(server_command[-1]))
    return {hook: _command(python, hook, client, folder) for hook in HOOKS}


def mod_text(server_command: Sequence[str]) -> str:
    """Return hooks/mod.js with the command in it that runs the server's own package."""
    folder = _package_folder(Path(server_command[-1]))
    words = json.dumps([server_command[0], "-IS", str(script()), "mod", "claude", str(folder)])
    return bundled("hooks/mod.js").read_text(encoding="utf-8").replace("_COMMAND = null", f"_COMMAND = {words}")


def _command(python: str, hook: str, client: str, folder: Path) -> str:
    """Return a shell command that runs one hook."""
    # A Python whose script is missing exits 2, which would block the prompt or the tool. This command never does.
    arguments = [script().as_posix(), hook, client, folder.as_posix()]
    if sys.platform != "win32":
        return f"{shlex.join([python, '-IS', *arguments])} 2>/dev/null || true"
    program = f'"{python}"' if client in _RUN_BY_CMD else _quoted_in_parts(Path(python).as_posix())
    running = '-IS -c "import os, sys; file = sys.argv.pop(1); os.path.isfile(file) and exec(open(file).read())"'
    return " ".join([program, running, *map(_quoted_in_parts, arguments)])


def _quoted_in_parts(path: str) -> str:
    """Return a path with each part quoted that needs it, as in C:/"My Files"/python.exe."""
    # PowerShell would only print a program's name that is quoted whole.
    return "/".join(part if re.fullmatch(r"[\w.:~-]*", part) else f'"{part}"' for part in path.split("/"))


def _package_folder(server_file: Path) -> Path:
    """Return the folder that holds the package."""
    # A clone has server.py beside the package, and a wheel has it in offhand/bundled/.
    return server_file.parents[2] if server_file.parent.name == "bundled" else server_file.parent
