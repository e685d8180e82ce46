"""Replay a thread's requests, with some of their work handed over and with other compactions. No model is run."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from msgspec import Struct

from offhand.core.call import ASSUMED_RATES
from offhand.core.credit import IDLE_SECONDS, IDLE_TOKENS
from offhand.reports.carry import Priced

CLIENT_COMPACTS_AT = 350_000  # Tokens, as are the rest. Claude Code 2.1.358 does so by itself,
CLIENT_IDLE_TOKENS = 200_000  # and from this size before its cache runs out.
SUMMARY_TOKENS = 5000
RESTART_TOKENS = 12_000  # What a compaction leaves beyond the fixed prompt.
# How an agent finds its place again, in turns and tokens: as measured after a summary, and as assumed after a note.
AFTER_SUMMARY = (1, 7000)
AFTER_NOTE = (3, 12_000)
_LARGEST_FIXED_PROMPT = 60_000  # A larger first request goes on from another conversation.


class Load(Struct, gc=False):
    """What is left of a request in a replay. Each amount is an average over the chances taken and not taken."""

    request: Priced
    turns: float
    output: float
    added: float  # To the context, before the next request.


class Compacting(NamedTuple):
    at_tokens: int = CLIENT_COMPACTS_AT
    by_note: bool = False
    idle_tokens: int = CLIENT_IDLE_TOKENS


def loads_of(requests: Sequence[Priced]) -> list[Load]:
    loads = []
    for request, following in zip(requests, [*requests[1:], requests[-1]], strict=True):
        added = 0 if following.turn.compacted else following.size - request.size
        loads.append(Load(request, 1, request.turn.output, added))
    return loads


def summary_usd(request: Priced, size: float) -> float:
    """Return what it costs to have a context of this size summarised, while it is in the cache."""
    return size * request.read_price + SUMMARY_TOKENS * request.output_price


def cost_by_day(loads: Sequence[Load], compacting: Compacting) -> dict[date, float]:
    """Return what the requests cost, with the summaries and the notes."""
    costs: dict[date, float] = defaultdict(float)
    request = loads[0].request
    size: float = request.size
    fixed = min(size, _LARGEST_FIXED_PROMPT)
    for load in loads:
        is_idle = load.request.turn.time - request.turn.time > IDLE_SECONDS
        request = load.request
        limit = compacting.idle_tokens if is_idle else compacting.at_tokens
        usd = 0.0
        if (size > limit or request.turn.compacted) and size > fixed + 2 * RESTART_TOKENS:
            turns, reread = AFTER_NOTE if compacting.by_note else AFTER_SUMMARY
            usd += _note_usd(request, size) if compacting.by_note else summary_usd(request, size)
            size = fixed + RESTART_TOKENS + reread
            usd += turns * size * request.read_price + (size - fixed) * (request.fresh_price - request.held_price)
        # A cache that has run out must be written again, however few turns are left.
        usd += size * (request.held_price + (load.turns - 1) * request.read_price)
        usd += load.output * request.output_price + max(load.added, 0) * (request.fresh_price - request.read_price)
        costs[request.day] += usd
        size = max(size + load.added, fixed)
    if compacting.idle_tokens == IDLE_TOKENS < size:  # The timer cannot know that nobody will come back.
        costs[request.day] += _note_usd(request, size)
    return costs


def _note_usd(request: Priced, size: float) -> float:
    return ASSUMED_RATES.price(int(size), 0, SUMMARY_TOKENS) * request.billed
