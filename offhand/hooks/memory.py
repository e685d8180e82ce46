"""What the hooks remember from one event to the next. Several may run at once, so nothing is ever rewritten."""

import os
import zlib

from offhand.core.folders import state_folder

SHELF = "hooks"
KEEP_DAYS = 2


def is_first_time(occasion: str) -> bool:
    """Note an occasion, and return whether it is new."""
    try:  # Any other error silences the hook, so that nothing is ever said twice.
        open(_path(occasion), "xb").close()
    except FileExistsError:
        return False
    return True


def extend_log(key: str, line: str) -> None:
    with open(_path(key), "ab", buffering=0) as log:  # One write, so that lines never mix.
        log.write(f"{line}\n".encode())


def read_log(key: str) -> list[str]:
    try:
        with open(_path(key), encoding="utf-8") as log:
            return log.read().splitlines()
    except FileNotFoundError:
        return []


def forget_old() -> None:
    from offhand.core.shelf import Shelf

    Shelf(SHELF, KEEP_DAYS).prune()


def _path(key: str) -> str:
    folder = os.path.join(state_folder(), SHELF)
    for private in (state_folder(), folder):
        os.makedirs(private, mode=0o700, exist_ok=True)
    return os.path.join(folder, str(zlib.crc32(key.encode(errors="backslashreplace"))))
