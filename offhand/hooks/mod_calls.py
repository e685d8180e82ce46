"""What the mod's calls share: the client's permission for them, their progress, and their interruption."""

import asyncio
import json
import signal
from collections.abc import Awaitable
from typing import Any

from offhand.core.call import Call
from offhand.core.progress import ticking
from offhand.core.receipt import Receipt

Reply = dict[str, Any] | None


def is_ruled_out(verdict: dict[str, str]) -> bool:
    """Return whether the client's verdict on a tool comes from a person's `ask` or `deny` rule."""
    return "rule" in verdict and verdict["decision"] != "allow"


def run_for_mod(call: Call, work: Awaitable[Receipt], heading: str = "") -> Receipt:
    """Return the work's receipt. `heading` opens what the mod says if it is interrupted, and so gets none."""

    async def watched() -> Receipt:
        task = asyncio.ensure_future(work)
        signal.signal(signal.SIGTERM, lambda *_: task.get_loop().call_soon_threadsafe(task.cancel))

        async def report(_: int) -> None:
            interrupted = f"{heading}STOPPED before it was done."
            if call.job:
                interrupted += f" Its work is kept: `/off {call.job}` shows it, and how to go on."
            try:
                print(json.dumps({"progress": {"status": call.activity, "whenInterrupted": interrupted}}), flush=True)
            except OSError:  # Claude Code was killed.
                task.cancel()
                raise

        with ticking(report, every=0.2):
            return await task

    return asyncio.run(watched())
