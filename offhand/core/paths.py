"""What a path means on each system: letter case, drives, reserved names and permissions."""

import os
import re
import stat
import sys
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from offhand.core.errors import DelegateError

_DEVICE = re.compile(r"(?i)(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[1-9¹²³]) *(\..*)?")
_DRIVE = re.compile(r"([A-Za-z]):(?=[/\\]|$)")


def real(path: Path) -> Path:
    """Return a path with links resolved and spelled as on the disk, so that one file has one name."""
    resolved = Path(os.path.realpath(path))
    return resolved if sys.platform == "win32" else as_on_disk(resolved)  # Windows gives that spelling itself.


def as_on_disk(path: Path) -> Path:
    """Return a path in the letter case that the disk holds."""
    # Where a disk ignores letter case, as a Mac's does and Windows' under WSL, SRC/A.py is src/a.py.
    found = path.anchor
    for part in path.parts[1:]:
        has_other_spellings = not part.isascii() or os.path.lexists(os.path.join(found, part.swapcase()))
        found = os.path.join(found, _spelling(found, part) if has_other_spellings else part)
    return Path(found)


def _spelling(folder: str, name: str) -> str:
    try:
        os.lstat(os.path.join(folder, name))
        spellings = _names_in(folder, os.stat(folder).st_mtime_ns).get(folded(name), [name])
    except OSError:
        return name
    return name if name in spellings else spellings[0]


@lru_cache(maxsize=256)
def _names_in(folder: str, _changed_ns: int) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name in os.listdir(folder):
        names.setdefault(folded(name), []).append(name)
    return names


def folded(name: str) -> str:
    """Return the form that is shared by all names which some disk takes for one."""
    return unicodedata.normalize("NFC", name).casefold()


def require_plain(path: Path, shown: str, trusted: Iterable[Path]) -> None:
    """Raise if the system would not take this for the plain file that it seems to be. It touches no disk."""
    if sys.platform == "win32":
        # Merely looking at \\host\share sends that host the user's login.
        if path.drive.startswith("\\\\") and path.drive.lower() not in {other.drive.lower() for other in trusted}:
            raise DelegateError(f"{shown} is a device, or on another machine.")
        for part in path.parts[1:] if path.anchor else path.parts:
            # Windows drops a last dot or space, and reads NAME:STREAM as a part of NAME.
            if _DEVICE.fullmatch(part) or ":" in part or (part != ".." and part.endswith((".", " "))):
                raise DelegateError(f"{shown} has a name that Windows reserves ({part}).")


def without_drive_colon(path: str) -> str:
    """Return C:\\Users as /c/Users, which is how Claude Code's rules and Git Bash write it."""
    drive = _DRIVE.match(path)
    if sys.platform == "win32" and drive:
        return f"/{drive[1].lower()}{path[2:]}".replace("\\", "/")
    return path


def of_uri(uri: str) -> str:
    """Return the path that a file: URI names."""
    parts = urlsplit(uri)
    path = unquote(parts.path, errors="surrogateescape")
    if sys.platform == "win32":
        if _DRIVE.match(path, 1):
            return path[1:]
        if parts.netloc not in ("", "localhost"):
            return f"//{parts.netloc}{path}"
    return path


def is_executable(mode: int) -> bool:
    """Return whether a mode lets its owner run the file."""
    # Windows has no such bit, and Python makes one up from the file's name.
    return sys.platform != "win32" and bool(mode & stat.S_IXUSR)
