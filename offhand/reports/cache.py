"""Figures that were worked out before. Whatever is missing or damaged is worked out again."""

import hashlib
from typing import TypeVar

import msgspec

from offhand.core.shelf import Shelf

T = TypeVar("T")
_SHELF = Shelf("reports", keep_days=400)


def fingerprint(value: object) -> bytes:
    return hashlib.blake2b(ascii(value).encode(), digest_size=12).digest()


def load(key: str, shape: type[T]) -> T | None:
    try:
        return msgspec.msgpack.decode(_SHELF.get(key) or b"", type=shape)
    except ValueError:
        return None


def save(key: str, value: object) -> None:
    _SHELF.put(key, msgspec.msgpack.encode(value))
