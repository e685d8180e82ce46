"""Figures that were worked out before. Whatever is missing or damaged is worked out again."""

import hashlib
import time
import zlib
from pathlib import Path
from typing import TypeVar

import msgspec

from offhand import __version__
from offhand.core.shelf import Shelf

T = TypeVar("T")
_SHELF = Shelf("reports", keep_days=400)


def fingerprint(value: object) -> bytes:
    return hashlib.blake2b(ascii(value).encode(), digest_size=12).digest()


def basis(*inputs: object) -> bytes:
    """Return a fingerprint of the inputs, the time zone and the reports' code."""
    # A clone that is pulled keeps its version number.
    code = sorted(zlib.crc32(path.read_bytes()) for path in Path(__file__).parent.rglob("*.py"))
    return fingerprint((inputs, time.tzname, time.timezone, __version__, code))


def load(key: str, shape: type[T]) -> T | None:
    try:
        return msgspec.msgpack.decode(_SHELF.get(key) or b"", type=shape)
    except ValueError:
        return None


def save(key: str, value: object) -> None:
    _SHELF.put(key, msgspec.msgpack.encode(value))
