"""Write the ledger: one line of metadata for each call, failures included."""

import json
import os
import stat
import time
from collections.abc import Awaitable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from offhand.core.call import Call, Usage, tokens
from offhand.core.errors import DelegateError
from offhand.core.receipt import Receipt
from offhand.core.request import Request, Tool
from offhand.core.status import Status
from offhand.core.storage import open_privately, private_dir

VERSION = 1


async def recorded(call: Call, work: Awaitable[Receipt]) -> Receipt:
    """Await a call's work, turn an expected failure into its receipt, and record it however it ends."""
    started = time.monotonic()
    receipt = Receipt(Status.FAIL)  # What is recorded for a call that is cancelled.
    try:
        receipt = await work
    except (DelegateError, OSError) as error:
        receipt = Receipt.of_error(error)
    finally:
        record(call, receipt, time.monotonic() - started)
    return receipt


def record(call: Call, receipt: Receipt, seconds: float = 0) -> None:
    if not call.settings.no_log:
        with suppress(OSError):  # `savings` says why nothing is recorded.
            _append(call.settings.ledger, _row(call, receipt, seconds))


def open_ledger(path: Path) -> BinaryIO:
    private_dir(path.parent)
    return open(path, "a+b", buffering=0, opener=open_privately)


def _row(call: Call, receipt: Receipt, seconds: float) -> dict[str, object]:
    reading_price = call.settings.premium_input_usd / 1e6
    typing_price = call.settings.premium_output_usd / 1e6
    typed = tokens(json.dumps(call.typed, ensure_ascii=False))
    read_back = tokens(receipt.text)
    avoided = call.read_tokens * reading_price + call.written_tokens * typing_price
    overhead = typed * typing_price + read_back * reading_price
    return {
        "v": VERSION,
        "ts": int(time.time()),
        "kind": _kind(call.request),
        "ok": receipt.delivered,
        "seconds": round(seconds, 3),
        "read_tok": call.read_tokens,
        "written_tok": call.written_tokens,
        "typed_tok": typed,
        "reply_tok": read_back,
        "avoided_usd": round(avoided, 8),
        "overhead_usd": round(overhead, 8),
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


def _append(path: Path, row: dict[str, object]) -> None:
    line = json.dumps(row, separators=(",", ":")).encode() + b"\n"
    with open_ledger(path) as file:
        info = os.fstat(file.fileno())
        if not stat.S_ISREG(info.st_mode):
            return
        if info.st_size:
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":  # A crash tore the last line; this one must not join it.
                line = b"\n" + line
        file.write(line)  # One append, so that lines from many processes never mix.
        if info.st_mode & 0o077:
            path.chmod(0o600)
