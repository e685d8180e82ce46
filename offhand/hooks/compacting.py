"""Tell the mod when to compact, and give it the note with the line that the person sees."""

import time
from pathlib import Path

from offhand.core import config, ledger
from offhand.core.call import Call, tokens
from offhand.core.receipt import Receipt
from offhand.core.request import Request, Tool
from offhand.core.status import Status
from offhand.hooks import compaction
from offhand.hooks.event import Event
from offhand.hooks.mod_calls import Reply, is_ruled_out, run_for_mod

CLIENTS_RESERVE = 33_000  # Claude Code compacts this many tokens before the end of its window.


def start(event: Event) -> Reply:
    settings = config.load()
    return {"notes": True, "sooner": bool(settings.compact_when_idle or settings.compact_at_tokens)}


def threshold(event: Event) -> Reply:
    """Return the window that makes the client compact at `compact_at_tokens`, which it can do in mid-turn too."""
    window = config.load().compact_at_tokens + CLIENTS_RESERVE
    is_lower = CLIENTS_RESERVE < window < event.fields["window"]
    return {"window": window} if is_lower and not is_ruled_out(event.fields["verdicts"]["research"]) else None


def measure(event: Event) -> Reply:
    """Return how long from now to compact, if no turn comes first."""
    fields = event.fields
    cache_left = fields.get("expires", 0) / 1000 - time.time()
    seconds = compaction.seconds_until_due(config.load(), fields.get("tokens", 0), fields.get("idle", 0), cache_left)
    return None if seconds is None else {"seconds": seconds}


def compact(event: Event) -> Reply:
    fields = event.fields
    if is_ruled_out(fields["verdicts"]["research"]):
        return None
    if fields["trigger"] == "precompute":
        return {"skip": "offhand writes a note when one is needed"}
    call = Call(config.load(), Request(Tool.COMPACT, Path(event.folder)))
    call.sooner = fields["trigger"] == "timer" or (fields["trigger"] == "auto" and fields["moved_window"])

    async def noted() -> Receipt:
        instructions = fields.get("instructions", "")
        note = await compaction.write_note(call, fields["messages"], instructions, fields["transcript_path"])
        return Receipt(Status.OK, answer=note)

    receipt = run_for_mod(call, ledger.recorded(call, noted()))
    if not receipt.answer:
        cause = receipt.headline.partition(". ")[0]  # The rest is advice to an agent.
        return {"line": f"no cheap note, so Claude writes the summary. {cause}"}
    sizes = fields["context"]["breakdown"]
    fixed = sum(part["tokens"] for part in sizes["categories"] if part["kind"] == "used" and part["id"] != "messages")
    after = fixed + tokens(receipt.answer)
    line = f"{sizes['totalTokens'] / 1000:.0f}k → {after / 1000:.0f}k tokens, no quota used"
    return {"note": receipt.answer, "line": line}
