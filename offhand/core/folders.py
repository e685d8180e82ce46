"""Where offhand keeps its own files, as plain text, since the hooks have no time to import pathlib."""

import os


def config_folder() -> str:
    return _folder("XDG_CONFIG_HOME", "~/.config")


def state_folder() -> str:
    return _folder("XDG_STATE_HOME", "~/.local/state")


def data_folder() -> str:
    return _folder("XDG_DATA_HOME", "~/.local/share")


def _folder(variable: str, default: str) -> str:
    # A relative value would resolve inside the user's project; the XDG specification says to ignore it.
    value = os.environ.get(variable, "")
    if not os.path.isabs(value):
        value = os.path.expanduser(default)
    return os.path.join(value, "offhand")
