"""Locks between processes, and the folders that they guard.

What is alive is told by a held lock. A process id means nothing to a container that shares the home.
"""

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path

from offhand.core.errors import DelegateError
from offhand.core.shelf import Shelf
from offhand.core.storage import private_dir, remove, state_dir

GLANCE_SECONDS = 0.1  # A process that only asks whether a lock is held lets go sooner than that.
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


@asynccontextmanager
async def turn(name: str) -> AsyncIterator[None]:
    """Hold this name against every other process and call, waiting for as long as it takes."""
    import asyncio  # Every command imports this file, and a report has no time for it.

    with ExitStack() as held:
        while True:
            with suppress(DelegateError):
                held.enter_context(lock(name, wait_seconds=0))
                break
            await asyncio.sleep(0.02)
        yield


def is_locked(name: str) -> bool:
    if not (_LOCKS.folder / name).exists():
        return False
    with suppress(DelegateError), lock(name, GLANCE_SECONDS):
        return False
    return True


@contextmanager
def owned(name: str) -> Iterator[Path]:
    """A private folder that goes at the end, or at a later start if this process is killed."""
    folder = state_dir() / "running" / f"{name}-{os.urandom(4).hex()}"
    with lock(folder.name):
        try:
            yield private_dir(folder)
        finally:
            remove(folder)


def clear_abandoned() -> None:
    for path in state_dir().glob("running/*"):
        with suppress(DelegateError, OSError), lock(path.name, wait_seconds=0):
            remove(path)
