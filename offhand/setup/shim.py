"""Make `offhand` a command, since messages everywhere name it."""

import os
import shlex
import sys
from pathlib import Path

from offhand.core import executables
from offhand.core.storage import replace_file

_HEADING = "#!/bin/sh\n# Written by `offhand setup`.\n"
_BATCH_HEADING = "@rem Written by `offhand setup`.\r\n"
_ARGUMENTS = "-P -m offhand"  # With -P, a folder named offhand in the user's project is not imported in our place.


def file() -> Path:
    return Path.home() / ".local/bin/offhand"


def ours() -> list[Path]:
    """Return the shims that setup has written."""
    return [path for path in (file(), file().with_suffix(".cmd")) if _is_ours(path)]


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    return path.read_bytes().startswith((_HEADING.encode(), _BATCH_HEADING.encode()))


def install(python: str) -> None:
    """Write a shim that runs offhand on this Python, unless PATH has the command from elsewhere."""
    path = file()
    # This environment is on PATH only for now, under uvx or while it is activated.
    own_programs = executables.folder_in(Path(sys.prefix))
    lasting_path = [folder for folder in os.get_exec_path() if Path(folder) != own_programs]
    if not ours() and executables.find("offhand", os.pathsep.join(lasting_path)):
        return
    command = f"{shlex.quote(Path(python).as_posix())} {_ARGUMENTS}"
    scripts = {path: f'{_HEADING}exec {command} "$@"\n'.encode()}
    if sys.platform == "win32":  # There the other serves Git Bash.
        scripts[path.with_suffix(".cmd")] = _batch_file(Path(python)).encode("oem", errors="replace")
    for taken in scripts:
        if os.path.lexists(taken) and not _is_ours(taken):
            print(f"Left {taken} alone, as setup did not write it. Wherever a message says `offhand`, run: {command}")
            return
    for script, content in scripts.items():
        replace_file(script, content, 0o755)
    print(f"Wrote the `offhand` command to {path}.")
    if path.parent not in map(Path, lasting_path):
        print(f"Add {path.parent} to your PATH.")


def _batch_file(python: Path) -> str:
    """Return the shim's text for cmd.exe."""
    spelled = str(python)
    # It is read in the console's code page, which may lack the letters of the user's name.
    if python.is_relative_to(Path.home()):
        spelled = f"%USERPROFILE%\\{python.relative_to(Path.home())}"
    return f'{_BATCH_HEADING}@"{spelled}" {_ARGUMENTS} %*\r\n'
