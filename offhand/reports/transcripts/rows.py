"""Decode a transcript a line at a time. What cannot be used is counted."""

import json
import re
from collections.abc import Collection, Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from offhand.core.loose_json import dig, parse_json
from offhand.reports.transcripts.conversation import LoggedConversation

_BUFFER_BYTES = 1 << 20
_NAME = re.compile(r"[A-Za-z][\w.\[\]-]{0,47}", re.ASCII)

LARGEST = 10**12
Count = Annotated[int, msgspec.Meta(ge=0, le=LARGEST)]
LATEST_TIME = 3e10  # Windows has no local time past the year 3000.


class TranscriptRow(msgspec.Struct, gc=False):
    """A line of a transcript. Only the fields that a subclass declares are decoded, which is most of the speed."""

    type: str
    timestamp: Annotated[datetime, msgspec.Meta(tz=True)] | None = None

    @property
    def time(self) -> float:
        """Return the row's time in seconds, or zero if it has none that can be right."""
        seconds = self.timestamp.timestamp() if self.timestamp else 0
        return seconds if 0 < seconds < LATEST_TIME else 0


R = TypeVar("R", bound=TranscriptRow)


def printable_name(name: str) -> str:
    """Return the name of a model or of a kind of row, or "other" for any other text, which may be private."""
    return name if _NAME.fullmatch(name) else "other"


def mended(line: bytes) -> bytes:
    """Return a JSON line without a byte-order mark or half a surrogate pair, which a strict reader refuses."""
    return json.dumps(json.loads(line), ensure_ascii=False).encode(errors="replace")


def read_rows(
    path: Path, shape: type[R], used: Collection[str], ignored: Collection[str], conversation: LoggedConversation
) -> Iterator[R]:
    """Yield the rows whose type is in `used`."""
    decode = msgspec.json.Decoder(shape).decode
    try:
        with path.open("rb", buffering=_BUFFER_BYTES) as lines:
            for line in lines:
                try:
                    row: R | None = decode(line)
                except (ValueError, RecursionError):
                    row = _decode_loosely(line, shape, used, conversation)
                if row is None or row.type in ignored:
                    continue
                if row.type in used:
                    yield row
                else:
                    conversation.unknown_rows[printable_name(row.type)] += 1
    except OSError:
        conversation.unreadable_files += 1


def _decode_loosely(line: bytes, shape: type[R], used: Collection[str], conversation: LoggedConversation) -> R | None:
    """Decode a line that the strict reader refused, or count it as damaged."""
    kind = dig(parse_json(line), "type")
    if isinstance(kind, str) and kind not in used:  # A row of another type may have any fields.
        return shape(kind)
    try:
        return msgspec.json.decode(mended(line), type=shape, strict=False)
    except (ValueError, RecursionError):
        if line.strip():
            conversation.damaged_lines += 1
        return None
