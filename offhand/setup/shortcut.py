"""Make `offhand` a command, since messages everywhere name it."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from offhand.core.storage import replace_file

_HEADING = "#!/bin/sh\n# Written by `offhand setup`.\n"


def file() -> Path:
    return Path.home() / ".local/bin/offhand"


def is_ours() -> bool:
    path = file()
    if path.is_symlink() or not path.is_file():
        return False
    return path.read_bytes().startswith(_HEADING.encode())


def install(python: str) -> list[str]:
    path = file()
    # This environment is on PATH only for now, under uvx or while it is activated.
    own_programs = Path(sys.prefix, "bin")
    lasting_path = [folder for folder in os.get_exec_path() if Path(folder) != own_programs]
    # With -P, a folder named offhand in the user's project is not imported in our place.
    command = shlex.join([python, "-P", "-m", "offhand"])
    if not is_ours():
        if shutil.which("offhand", path=os.pathsep.join(lasting_path)):
            return []
        if os.path.lexists(path):
            return [f"Left {path} alone, as setup did not write it. Wherever a message says `offhand`, run: {command}"]
    replace_file(path, f'{_HEADING}exec {command} "$@"\n'.encode(), 0o755)
    report = f"Wrote the `offhand` command to {path}."
    if path.parent not in map(Path, lasting_path):
        report += f" Add {path.parent} to your PATH."
    return [report]
