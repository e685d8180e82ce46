"""Where offhand keeps its own files, and how a file is replaced without ever being half written."""

import os
import shutil
from pathlib import Path


def _folder(variable: str, default: str) -> Path:
    # A relative value would resolve inside the user's project; the XDG specification says to ignore it.
    value = os.environ.get(variable, "")
    if not os.path.isabs(value):
        value = os.path.expanduser(default)
    return Path(value, "offhand")


def config_dir() -> Path:
    return _folder("XDG_CONFIG_HOME", "~/.config")


def state_dir() -> Path:
    return _folder("XDG_STATE_HOME", "~/.local/state")


def data_dir() -> Path:
    return _folder("XDG_DATA_HOME", "~/.local/share")


def private_dir(path: Path) -> Path:
    """Create the folder, and any missing parents, for this user alone."""
    if not path.is_dir():
        private_dir(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def open_privately(name: str, flags: int) -> int:
    """An opener for `open`, which creates the file for this user alone."""
    return os.open(name, flags, 0o600)


def staging_path(path: Path, pid: int) -> Path:
    return path.with_name(f".{path.name[:60]}.offhand-{pid}")


def replace_file(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Atomically give `path` these bytes and this mode."""
    private_dir(path.parent)
    staged = staging_path(path, os.getpid())
    try:
        with open(staged, "xb", opener=open_privately) as file:
            file.write(data)
        staged.chmod(mode)
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)


def remove(path: Path) -> None:
    """Delete a file or a tree, read-only folders included, following no link."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        path.chmod(0o700)
        for inner in path.iterdir():
            remove(inner)
        path.rmdir()
