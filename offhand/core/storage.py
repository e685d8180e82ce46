"""Where offhand keeps its own files, and how a file is replaced without ever being half written."""

import json
import os
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from offhand.core import folders
from offhand.core.errors import DelegateError

TYPE_CHECKING = False  # The hooks import this file, and have no time for `typing`.
if TYPE_CHECKING:
    from typing import Any

HELD_OPEN_SECONDS = 2
_parsed_path = cache(Path)  # Every call asks for these folders several times.


def config_dir() -> Path:
    return _parsed_path(folders.config_folder())


def state_dir() -> Path:
    return _parsed_path(folders.state_folder())


def data_dir() -> Path:
    return _parsed_path(folders.data_folder())


def read_text(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, UnicodeDecodeError) as error:
        raise DelegateError(f"Cannot read {path} as UTF-8 text: {error}") from None


def read_record(path: Path) -> "Any":
    """Return what one of offhand's own JSON files holds, or None. One that a power cut has torn is set aside."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except ValueError:
        with suppress(OSError):  # Another process may have been first.
            aside = path.replace(f"{path}.damaged")
            print(f"{path} is damaged, and is set aside as {aside.name}.", file=sys.stderr)
        return None


def private_dir(path: Path) -> Path:
    """Create the folder, and any missing parents, for this user alone."""
    if not path.is_dir():
        private_dir(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def open_privately(name: str, flags: int) -> int:
    """Open a file, creating it for this user alone. This is an opener for `open`."""
    return os.open(name, flags, 0o600)


def staging_prefix(path: Path) -> str:
    """Return the start of the name under which a file's new content is written beside it."""
    return f".{path.name[:60]}.offhand-"


def replace_file(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Atomically give `path` these bytes and this mode."""
    private_dir(path.parent)
    staged = path.with_name(staging_prefix(path) + os.urandom(4).hex())
    try:
        with open(staged, "xb", opener=open_privately) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())  # Or a power cut could leave the new name on an empty file.
        staged.chmod(mode)
        _patiently(lambda: staged.replace(path), path)
    except BaseException:
        remove(staged)
        raise


def _patiently(change: Callable[[], object], path: Path) -> None:
    """Make a change to a file, trying again for a while on Windows."""
    # Windows neither replaces nor deletes a file that is held open, as a virus scanner does for a moment.
    deadline = time.monotonic() + HELD_OPEN_SECONDS
    while True:
        try:
            change()
            return
        except PermissionError as error:
            if sys.platform != "win32":
                raise
            if time.monotonic() > deadline:
                cause = "Another program holds it open, or it is read-only"
                raise PermissionError(error.errno, cause, str(path)) from None
            time.sleep(0.02)


def is_link(path: Path | str) -> bool:
    """Return whether this is a symbolic link, or one of Windows' junctions, which Python takes for a folder."""
    if sys.platform == "win32" and os.path.lexists(path):
        return os.lstat(path).st_reparse_tag in (stat.IO_REPARSE_TAG_SYMLINK, stat.IO_REPARSE_TAG_MOUNT_POINT)
    return os.path.islink(path)


def link_folder(link: Path, target: Path) -> None:
    if sys.platform == "win32":  # There a symbolic link needs a privilege, and a junction does not.
        import _winapi

        _winapi.CreateJunction(str(target), str(link))
    else:
        link.symlink_to(target)


def remove(path: Path) -> None:
    """Delete a file or a tree, read-only folders included, following no link."""
    if is_link(path) or not path.is_dir():
        if sys.platform == "win32" and path.is_file() and not is_link(path):
            path.chmod(0o600)
        _patiently(lambda: path.unlink(missing_ok=True), path)
        return
    import shutil  # The hooks import this file, and seldom get here.

    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        path.chmod(0o700)
        for inner in path.iterdir():
            remove(inner)
        _patiently(path.rmdir, path)
