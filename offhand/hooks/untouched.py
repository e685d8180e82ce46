"""Whether only a job's landing has changed a checkout since the job's copy was made."""

import asyncio
import os
import posixpath
from collections.abc import Iterable
from pathlib import Path

from offhand.implement.proved import Proved
from offhand.project.git import list_files


def is_untouched(checkout: Path, proof: Proved) -> bool:
    landed = _with_folders(proof.landed)
    listed = _with_folders(asyncio.run(list_files(checkout)))
    for name in listed | landed:
        last_change_allowed = proof.landed_ns if name in landed else proof.started_ns
        if _changed_ns(os.path.join(checkout, name)) > last_change_allowed:
            return False
    return True


def _with_folders(names: Iterable[str]) -> set[str]:
    """Return the names and all the folders above them."""
    # A deletion shows only in the time of its folder.
    found = set()
    for name in names:
        while name not in found:
            found.add(name)
            name = posixpath.dirname(name)
    return found


def _changed_ns(path: str) -> int:
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return 0
    return max(status.st_mtime_ns, status.st_ctime_ns)
