"""Make one `research` call for a hook, in this process, so that it is in the ledger like any other."""

import asyncio
import signal
import sys
from pathlib import Path

from offhand.core import config, ledger
from offhand.core.call import Call
from offhand.core.receipt import Receipt
from offhand.core.request import Request, Tool
from offhand.core.status import Status
from offhand.hooks.event import Event
from offhand.hooks.usable import is_denied
from offhand.research.research import research

PATIENCE_SECONDS = 90  # The hook's own `timeout`, in clients.toml and plugin.json, must be longer.


def answer(question: str, event: Event) -> str | None:
    """The receipt's text, if it is an answer with checked citations."""
    settings = config.load()
    if not settings.answer_explore or is_denied(Tool.RESEARCH, event):
        return None
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # A call that the person interrupts is still recorded.
    request = Request(Tool.RESEARCH, Path(event.folder), question)
    call = Call(settings, request, client="claude-code", typed={"question": question})
    patience = min(PATIENCE_SECONDS, settings.research_timeout)
    try:
        receipt = asyncio.run(asyncio.wait_for(ledger.recorded(call, _research(call)), patience))
    except TimeoutError:
        return None
    return receipt.text if _is_checked(receipt) else None


async def _research(call: Call) -> Receipt:
    receipt = await research(call)
    if not _is_checked(receipt):  # The agent never sees it, so it saves nothing.
        call.forfeit()
    return receipt


def _is_checked(receipt: Receipt) -> bool:
    return receipt.status is Status.OK and not receipt.is_unverified
