"""The files that setup keeps in the configuration folder. Whatever the user wrote in them survives."""

import hashlib
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import tomlkit

from offhand.core.config import config_file, master_key_file, read_master_key, read_text, read_toml
from offhand.core.errors import DelegateError
from offhand.core.storage import config_dir, replace_file


def keys_file() -> Path:
    """Return the file of the proxy's variables, which the server opens only as a worker's `key_file`."""
    return config_dir() / "keys.toml"


def litellm_file() -> Path:
    return config_dir() / "litellm.yaml"


def suggestion_file() -> Path:
    return config_dir() / "litellm.yaml.new"


def served_file() -> Path:
    """Return the path of the launcher's copy of litellm.yaml."""
    # In the same folder, where LiteLLM looks for what the file names.
    return config_dir() / ".litellm.served.yaml"


def _write(path: Path, text: str) -> None:
    # An unchanged file keeps its time, so a running proxy need not restart. A link, as to dotfiles, stays a link.
    if read_text(path) != text:
        replace_file(path.resolve(), text.encode())
    path.chmod(0o600)


def keys() -> dict[str, str]:
    found = read_toml(keys_file())
    if not all(isinstance(value, str) for value in found.values()):
        raise DelegateError(f'Each line of {keys_file()} must be NAME = "value".')
    return found


def update(path: Path, values: Mapping[str, object]) -> None:
    """Set these entries of a TOML file. An empty value removes its entry."""
    document = tomlkit.parse(read_text(path) or "")
    for name, value in values.items():
        if not value:
            document.pop(name, None)
        elif document.get(name) != value:
            document[name] = value
    text = tomlkit.dumps(document)
    if text.strip() or path.is_symlink():
        _write(path, text)
    else:
        path.unlink(missing_ok=True)


def forget(path: Path, names: Sequence[str]) -> list[str]:
    """Remove these entries of a TOML file, and return those that were there."""
    document = tomlkit.parse(read_text(path) or "")
    update(path, dict.fromkeys(names, ""))
    return [name for name in names if name in document]


def ensure_master_key() -> None:
    _write(master_key_file(), read_master_key() or f"sk-{secrets.token_hex(24)}")


def _heading(body: str) -> str:
    checksum = hashlib.sha256(body.encode()).hexdigest()[:12]
    return f"# Setup rewrites this file until you edit it. Checksum: {checksum}\n"


def litellm_file_is_edited() -> bool:
    text = read_text(litellm_file())
    if not text:
        return False
    body = text.partition("\n")[2]
    return text != _heading(body) + body


def write_litellm_file(body: str) -> Path:
    """Write litellm.yaml, or a suggestion beside one that the user has edited, and return the path."""
    path = suggestion_file() if litellm_file_is_edited() else litellm_file()
    _write(path, _heading(body) + body)
    return path


@contextmanager
def restored_on_failure() -> Iterator[None]:
    """Put the configuration files back if the block fails, so that a mistyped key breaks nothing."""
    paths = (config_file(), keys_file(), litellm_file(), master_key_file())
    before = {path: read_text(path) for path in paths}
    try:
        yield
    except BaseException:
        for path, text in before.items():
            if text is None:
                path.unlink(missing_ok=True)
            else:
                _write(path, text)
        raise
