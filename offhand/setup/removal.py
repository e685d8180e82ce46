"""The reverse of set-up. The ledger, and whatever the user wrote, stay."""

import os
from contextlib import suppress
from pathlib import Path

from offhand.core import config
from offhand.core.storage import config_dir, data_dir, state_dir
from offhand.hooks import memory
from offhand.setup import environments, proxy, registration, shim, stored

_SETTINGS_FROM_SETUP = ("base_url", "api_key", "chain", "reviewers")


def uninstall() -> None:
    ledger = config.load().ledger
    registration.uninstall()
    if proxy.stop():
        print("Stopped the proxy.")
    forgotten = stored.forget(config.config_file(), _SETTINGS_FROM_SETUP)
    if forgotten:
        print(f"Removed {', '.join(forgotten)} from {config.config_file()}")
    for path in filter(os.path.lexists, _installed_paths()):
        environments.remove_whole(path)
        print(f"Removed {path}")
    for folder in (config_dir(), data_dir()):
        with suppress(OSError):  # Only an empty one goes.
            folder.rmdir()
    for path in filter(Path.exists, [ledger, *sorted(config_dir().glob("*"))]):
        print(f"Kept {path}")
    print("offhand is uninstalled.")


def _installed_paths() -> list[Path]:
    paths = [stored.keys_file(), config.master_key_file(), stored.suggestion_file(), stored.served_file()]
    paths += [proxy.folder(), state_dir() / memory.SHELF]
    if not stored.litellm_file_is_edited():
        paths.append(stored.litellm_file())
    paths += shim.ours()
    return paths + [data_dir() / name for name in environments.FOLDERS]
