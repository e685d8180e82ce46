"""Files that belong to a live process, so that whatever a dead one leaves behind can be found."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from offhand.core.errors import DelegateError
from offhand.core.shelf import Shelf
from offhand.core.storage import private_dir, state_dir

_LOCKS = Shelf("locks", keep_days=7)  # Deleting a lock's file on release would let two processes hold it.


@contextmanager
def lock(name: str, wait_seconds: float = 30) -> Iterator[None]:
    """Hold this name against every other process. The system lets go of it when the process dies."""
    from filelock import FileLock, Timeout

    path = private_dir(_LOCKS.folder) / name
    try:
        held = FileLock(path, timeout=wait_seconds).acquire()
    except Timeout:
        raise DelegateError(f"Another offhand process holds the lock {path}. Try again when it has finished.") from None
    with held:
        os.utime(path)
        _LOCKS.prune()
        yield


def owned(name: str) -> Path:
    """A path for this process to use."""
    return private_dir(state_dir() / "running") / f"{os.getpid()}-{name}"


def owner_of(path: Path) -> int:
    return int(path.name.partition("-")[0])


def in_use(name: str) -> bool:
    """Whether any live process owns a path of this name."""
    return any(_is_alive(owner_of(path)) for path in state_dir().glob(f"running/[0-9]*-{name}"))


def abandoned() -> list[Path]:
    return [path for path in state_dir().glob("running/[0-9]*-*") if not _is_alive(owner_of(path))]


def _is_alive(pid: int) -> bool:
    if sys.platform == "win32":  # There signal 0 is Ctrl+C, not a question.
        import psutil

        return psutil.pid_exists(pid)
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:  # It is another user's.
        pass
    return True
