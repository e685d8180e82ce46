"""Jobs and undo records as JSON: a dataclass is an object, a named tuple an array, and bytes are base64."""

import base64
import json
from pathlib import Path
from typing import TypeVar

from offhand.core.storage import replace_file

T = TypeVar("T")


def write_record(path: Path, record: object) -> None:
    replace_file(path, json.dumps(record, default=_plain).encode())


def restored(stored: object, shape: type[T]) -> T:
    """Return the object that a record's JSON stands for."""
    import msgspec  # Most commands read no record, and have no time for it.

    return msgspec.convert(stored, shape, dec_hook=lambda _, text: Path(text))


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return str(value) if isinstance(value, Path) else vars(value)
