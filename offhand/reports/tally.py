"""Sum a ledger by day. The sums are kept, so that a later run reads only the lines added since."""

import bisect
import io
import math
import os
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.core.ledger import UNDO
from offhand.reports import cache
from offhand.reports.attribution import LoggedCall
from offhand.reports.ledger_rows import LedgerRow, UndoRow, parse
from offhand.reports.totals import Sums

_WORTH_KEEPING = 100_000  # Bytes of ledger.
_SAMPLE = 4096


class Tally(Struct):
    attributable: list[tuple[LedgerRow, bool]] = []  # Rows that a transcript may show, each with whether it was undone.
    days: dict[date, Sums] = {}  # Of all other rows.
    skipped: int = 0
    # How far it has come.
    size: int = 0
    modified: int = 0
    latest: float = 0
    basis: bytes = b""


def tally_of(path: Path, settings: Settings, logged_calls: Sequence[LoggedCall]) -> Tally:
    """Return a ledger's sums. `logged_calls` are in the order of their starts."""
    key = f"tally {path}"
    try:
        with path.open("rb") as file:
            if not file.seekable():  # A pipe, as in `offhand savings <(ssh host cat usage.jsonl)`.
                return _extended(Tally(), io.BytesIO(file.read()), settings, logged_calls)
            info = os.fstat(file.fileno())
            tally = cache.load(key, Tally)
            if not tally or not _is_still_valid(tally, file, info, settings, logged_calls):
                tally = Tally()
            if tally.size == info.st_size:
                return tally
            tally = _extended(tally, file, settings, logged_calls)
            file.seek(-1, os.SEEK_CUR)
            if tally.size >= _WORTH_KEEPING and file.read(1) == b"\n":  # A line without its end may still grow.
                tally.modified = info.st_mtime_ns
                tally.basis = _basis(tally, file, settings, logged_calls)
                cache.save(key, tally)
            return tally
    except OSError as error:
        raise DelegateError(f"Cannot read the ledger {path}: {error.strerror}.") from None


def _is_still_valid(
    tally: Tally, file: BinaryIO, info: os.stat_result, settings: Settings, logged_calls: Sequence[LoggedCall]
) -> bool:
    """Return whether the ledger has only grown, and by nothing that changes what earlier rows are worth."""
    if tally.size > info.st_size or (tally.size == info.st_size and tally.modified != info.st_mtime_ns):
        return False
    if tally.basis != _basis(tally, file, settings, logged_calls):
        return False
    return not any(_undos(file, tally.size, settings))


def _basis(tally: Tally, file: BinaryIO, settings: Settings, logged_calls: Sequence[LoggedCall]) -> bytes:
    """Return a fingerprint of all that the sums rest on, with the summed lines sampled at both ends."""
    samples = []
    for start in (0, max(tally.size - _SAMPLE, 0)):
        file.seek(start)
        samples.append(file.read(_SAMPLE))
    starts = [call.started for call in logged_calls if call.started <= tally.latest]
    prices = (settings.premium_input_usd, settings.premium_output_usd)
    return cache.basis(prices, samples, starts)


def _undos(file: BinaryIO, start: int, settings: Settings) -> Iterator[UndoRow]:
    file.seek(start)
    word = f'"{UNDO}"'.encode()
    for line in file:
        if word in line and isinstance(row := parse(line, settings), UndoRow):
            yield row


def _extended(tally: Tally, file: BinaryIO, settings: Settings, logged_calls: Sequence[LoggedCall]) -> Tally:
    """Add the lines that the tally has not reached yet, and return it."""
    undone_at = {undo.job: undo.ts for undo in _undos(file, tally.size, settings)}
    starts = [call.started for call in logged_calls]
    open_until = [-math.inf, *accumulate((call.ended for call in logged_calls), max)]
    file.seek(tally.size)
    for line in filter(bytes.strip, file):
        row = parse(line, settings)
        if row is None:
            tally.skipped += 1
        if not isinstance(row, LedgerRow):
            continue
        tally.latest = max(tally.latest, row.ts)
        undone = row.ts <= undone_at.get(row.job, -1)
        if row.v > 1 and row.moment <= open_until[bisect.bisect(starts, row.moment)]:
            tally.attributable.append((row, undone))
            continue
        day = date.fromtimestamp(row.ts)
        if day not in tally.days:
            tally.days[day] = Sums()
        tally.days[day].add_call(row.kind, row.totals(undone), row.models)
    tally.size = file.tell()
    return tally
