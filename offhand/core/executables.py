"""Where programs are, which each system has its own rules for."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from offhand.core.errors import DelegateError

_WINDOWS_ENDINGS = (".com", ".exe", ".bat", ".cmd")


def find(name: str, path: str | None = None) -> str | None:
    """Return a program's file, by its name on this PATH or by its own path."""
    if sys.platform != "win32":
        return shutil.which(name, path=path)
    # shutil.which would start in the working folder, and so run a project's own git.bat.
    listed = os.get_exec_path() if path is None else path.split(os.pathsep)
    folders = [""] if os.path.dirname(name) else [folder.strip('"') for folder in listed]
    endings = [""] if name.lower().endswith(_WINDOWS_ENDINGS) else _WINDOWS_ENDINGS
    candidates = [os.path.join(folder, name + ending) for folder in folders for ending in endings]
    return next((file for file in candidates if os.path.isabs(file) and os.path.isfile(file)), None)


def has_git() -> bool:
    program = find("git")
    if sys.platform == "darwin" and program == "/usr/bin/git":
        return _has_developer_tools()
    return program is not None


@cache
def _has_developer_tools() -> bool:
    """Return whether Apple's command-line tools are installed."""
    # Without them a Mac's git only opens a window that offers them.
    asked = subprocess.run(["/usr/bin/xcode-select", "--print-path"], stdin=subprocess.DEVNULL, capture_output=True)
    return asked.returncode == 0


def shell() -> str:
    """Return the shell that runs commands."""
    # Agents write for bash, and dash has no `pipefail`.
    if sys.platform != "win32":
        return find("bash") or "/bin/sh"
    # The bash on Windows' PATH starts WSL. Git's own lies in Git/bin, and git.exe in Git/cmd or Git/mingw64/bin.
    for folder in Path(find("git") or "").parents[:3]:
        if (folder / "bin/bash.exe").is_file():
            return str(folder / "bin/bash.exe")
    raise DelegateError("Commands run in Git Bash, which is not installed. Install Git for Windows.")


def folder_in(environment: Path) -> Path:
    """Return where a Python virtual environment keeps its programs."""
    return environment / ("Scripts" if sys.platform == "win32" else "bin")


def in_environment(environment: Path, name: str) -> Path:
    return folder_in(environment) / (f"{name}.exe" if sys.platform == "win32" else name)
