"""Write the ledger: one line of metadata for each call, failures included."""

import errno
import json
import os
import stat
import sys
import time
from collections.abc import Awaitable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from offhand.core.call import Call, Usage, tokens
from offhand.core.config import Settings
from offhand.core.credit import TOKEN_BYTES, TOOL_LIST_SIZE, Credit, default_prices, spared
from offhand.core.errors import DelegateError
from offhand.core.receipt import Receipt
from offhand.core.request import Request, Tool
from offhand.core.status import Status
from offhand.core.storage import open_privately, private_dir, state_dir

VERSION = 2
UNDO = "undo"  # The kind of the line that takes back a job's credit.
OFF = "off"  # A task that the person gave with /off.
EXPLORE = "explore"  # Research in an Explore subagent's place.
BY_THE_MOD = (OFF, Tool.COMPACT)  # No agent calls these, so they cost it no turn.
PROBE = "probe"  # What probe.py calls itself, and the kind of its calls. No agent pays for them.
TRIALS = (PROBE, Tool.EVAL)  # These cost money, and spare nobody any work.


async def recorded(call: Call, work: Awaitable[Receipt]) -> Receipt:
    """Await a call's work, turn an expected failure into its receipt, and record it however it ends."""
    started = time.monotonic()
    receipt = Receipt(Status.FAIL)  # What is recorded for a call that is cancelled.
    try:
        receipt = await work
    except (DelegateError, OSError) as error:
        receipt = Receipt.of_error(error)
    finally:
        receipt = record(call, receipt, time.monotonic() - started)
    return receipt


def record(call: Call, receipt: Receipt, seconds: float = 0) -> Receipt:
    """Return the receipt, with a note if the call could not be recorded."""
    try:
        _append(call.settings, _row(call, receipt, seconds))
    except OSError as error:
        return replace(receipt, footer=[*receipt.footer, f"not recorded in the ledger: {error.strerror}"])
    return receipt


def record_undo(settings: Settings, job: str) -> None:
    _append(settings, {"kind": UNDO, "job": job})


def open_ledger(path: Path) -> BinaryIO:
    private_dir(path.parent)
    return open(path, "a+b", buffering=0, opener=open_privately)


def _row(call: Call, receipt: Receipt, seconds: float) -> dict[str, object]:
    """Return a call's line for the ledger."""
    # The dollars are by the low defaults. A report that finds the call in a transcript works them out anew.
    kind = PROBE if call.client == PROBE else call.kind or _kind(call.request)
    done = call.work.credit if receipt.delivered and kind not in TRIALS else Credit()
    typed = tokens(json.dumps(call.typed, ensure_ascii=False))
    reply = tokens(receipt.text)
    prices = default_prices(call.settings)
    overhead = prices.text_usd(0, reply)
    if kind not in BY_THE_MOD:
        overhead += prices.round_trip_usd + prices.text_usd(typed, TOOL_LIST_SIZE / TOKEN_BYTES)
    # A sooner note replaces no summary. Only the requests that follow it can show a gain.
    avoided = 0 if call.sooner else prices.avoided_usd(spared(kind, done, reply))
    return {
        "kind": kind,
        "ok": receipt.delivered,
        "sooner": call.sooner,
        "job": receipt.job if done.written else "",
        "seconds": round(seconds, 3),
        "turns": done.turns,
        "read_tok": done.read,
        "written_tok": done.written,
        "typed_tok": typed,
        "reply_tok": reply,
        "avoided_usd": round(avoided, 8),
        "overhead_usd": 0 if kind in TRIALS else round(overhead, 8),
        "spent_usd": round(call.spent, 8),
        "models": [_rounded(usage) for usage in call.usage.values()],
    }


def _kind(request: Request) -> str:
    if request.tool is not Tool.DELEGATE:
        return request.tool
    if request.out:
        return "write"
    return "read" if request.files else "pasted"


def _rounded(usage: Usage) -> dict[str, object]:
    return vars(usage) | {"usd": round(usage.usd, 8), "seconds": round(usage.seconds, 3)}


def _turn_to_append() -> AbstractContextManager[object]:
    """Return the lock to hold while appending, which only Windows needs."""
    # There an append is a seek and then a write, so two processes would write over each other.
    if sys.platform == "win32":
        from filelock import FileLock

        return FileLock(private_dir(state_dir()) / "ledger.lock", timeout=10)
    return nullcontext()


def _append(settings: Settings, fields: dict[str, object]) -> None:
    """Add one line to the ledger, unless it is turned off."""
    if settings.no_log or settings.log == os.devnull:
        return
    row = {"v": VERSION, "ts": round(time.time(), 3)} | fields
    line = json.dumps(row, separators=(",", ":")).encode() + b"\n"
    with _turn_to_append(), open_ledger(settings.ledger) as file:
        info = os.fstat(file.fileno())
        if not stat.S_ISREG(info.st_mode):  # It could be the stream that carries the protocol.
            raise OSError(errno.EINVAL, "It is not a plain file")
        if info.st_size:
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":  # A crash tore the last line; this one must not join it.
                line = b"\n" + line
        if file.write(line) != len(line):  # One append, so that lines from many processes never mix.
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if info.st_mode & 0o077:
            with suppress(OSError):  # It may be another user's.
                settings.ledger.chmod(0o600)
