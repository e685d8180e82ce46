"""Each job's private folder, for undo records and reports. They hold content, so they are pruned."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from offhand.core.errors import DelegateError
from offhand.core.storage import private_dir, state_dir

KEEP_DAYS = 30


def new_job() -> str:
    prune()
    return os.urandom(4).hex()


def job_dir(job: str) -> Path:
    if not re.fullmatch(r"[0-9a-f]{8}", job):
        raise DelegateError("That is not a job id. An id has eight characters and stands in the job's reply.")
    return state_dir() / "jobs" / job


def prune() -> None:
    for pattern in ("jobs/*", "pieces/*", "created/*", "spent/*", "proved/*"):
        for old in state_dir().glob(pattern):
            with suppress(OSError):
                if old.stat().st_mtime < time.time() - KEEP_DAYS * 86400:
                    remove(old)


def owned(name: str) -> Path:
    """A path that this process is using. Whatever a dead process leaves there is found by `abandoned`."""
    return private_dir(state_dir() / "running") / f"{os.getpid()}-{name}"


def is_claimed(job: str) -> bool:
    return bool(set(state_dir().glob(f"running/*-{job}-claim")) - set(abandoned()))


@contextmanager
def claimed(job: str) -> Iterator[None]:
    """Mark a job as running, so that no other process resumes it meanwhile."""
    if is_claimed(job):
        raise DelegateError(f"Job {job} is already running.")
    (claim := owned(f"{job}-claim")).touch()
    try:
        yield
    finally:
        claim.unlink()


def abandoned() -> list[Path]:
    return [path for path in state_dir().glob("running/[0-9]*-*") if not is_alive(int(path.name.partition("-")[0]))]


def is_alive(pid: int) -> bool:
    try:
        if os.name == "posix":  # Elsewhere signal 0 is not a mere question.
            os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True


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
