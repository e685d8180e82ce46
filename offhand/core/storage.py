"""Where offhand keeps its own files, and how a file is replaced without ever being half written."""

import os
from pathlib import Path

from offhand.core import folders
from offhand.core.errors import DelegateError


def config_dir() -> Path:
    return Path(folders.config_folder())


def state_dir() -> Path:
    return Path(folders.state_folder())


def data_dir() -> Path:
    return Path(folders.data_folder())


def read_text(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, UnicodeDecodeError) as error:
        raise DelegateError(f"Cannot read {path} as UTF-8 text: {error}") from None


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
    import shutil  # The hooks import this file, and seldom get here.

    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        path.chmod(0o700)
        for inner in path.iterdir():
            remove(inner)
        path.rmdir()
