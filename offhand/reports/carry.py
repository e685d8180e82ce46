"""Price each request of a thread, and what a token that enters there goes on to cost: its carry."""

from collections.abc import Sequence
from datetime import date
from itertools import pairwise

from msgspec import Struct

from offhand.core.config import Rates
from offhand.reports.prices import FAST_FACTOR, HOUR_WRITE_FACTOR, WRITE_FACTOR, Prices, model_name
from offhand.reports.transcripts.conversation import Thread, Turn

_FREE = Rates(0, 0, 0)
_USUAL_TOKEN = 2.85  # Characters, where a conversation gives no evidence. Models range from 2.2 to 3.8 on code.
_TOKEN_RANGE = (1.5, 5.0)
_TELLING_RESULT = 2000  # Characters. Beside a smaller result, the client's own notices would blur the fit.


class Priced(Struct, gc=False):
    """A turn with its prices, in dollars for one token. A turn that is billed elsewhere has prices of zero."""

    turn: Turn
    billed: bool
    day: date
    model: str
    size: int  # The whole prompt.
    missed: int  # The part that the cache had held before, but that was paid for afresh.
    read_price: float
    fresh_price: float
    output_price: float
    # In tokens, by the size of the text.
    visible: float  # What the model wrote, without thinking.
    results: float
    held_price: float = 0  # Of a token that was in the conversation already.
    carry: float = 0  # Of a token that is added after this request: its entry, and every later reading.

    @property
    def usd(self) -> float:
        fresh = self.size - self.turn.cache_read
        return self.turn.cache_read * self.read_price + fresh * self.fresh_price + self.turn.output * self.output_price

    @property
    def miss_usd(self) -> float:
        return self.missed * (self.fresh_price - self.read_price)

    def __post_init__(self) -> None:
        self.held_price = self.read_price + self.miss_usd / (self.turn.cache_read + self.missed or 1)


def token_size(threads: Sequence[Thread]) -> float:
    """Return the characters in a token, from how much the prompt grows after a large result."""
    samples = []
    for thread in threads:
        for turn, following in pairwise(thread.turns):
            received = sum([step.received for step in turn.steps])
            if received >= _TELLING_RESULT and not following.prompt:
                growth = _size(following) - _size(turn) - turn.output
                if _TOKEN_RANGE[0] * growth < received < _TOKEN_RANGE[1] * growth:
                    samples.append(received / growth)
    return sorted(samples)[len(samples) // 2] if samples else _USUAL_TOKEN


def price(thread: Thread, prices: Prices, token_chars: float, billed_ids: set[str]) -> list[Priced]:
    """Return the thread's requests with their prices, and add their ids to `billed_ids`.

    A request that is there already still shapes the context, but costs nothing.
    """
    requests: list[Priced] = []
    held = 0
    for turn in thread.turns:
        billed = turn.id not in billed_ids
        billed_ids.add(turn.id)
        if turn.compacted and requests:
            held = min(held, requests[0].size)
        requests.append(_priced(turn, billed, prices, token_chars, held))
        held = requests[-1].size
    _set_carry(requests)
    return requests


def _size(turn: Turn) -> int:
    return turn.input + turn.cache_write + turn.cache_read


def _priced(turn: Turn, billed: bool, prices: Prices, token_chars: float, held: int) -> Priced:
    model = model_name(turn.model)
    rates = prices.of(model) if billed else _FREE
    scale = FAST_FACTOR / 1e6 if turn.fast else 1 / 1e6
    size = _size(turn)
    fresh = size - turn.cache_read
    weighted = turn.input + (turn.cache_write - turn.hour_write) * WRITE_FACTOR + turn.hour_write * HOUR_WRITE_FACTOR
    sent = received = 0
    for step in turn.steps:
        sent += step.sent
        received += step.received
    return Priced(
        turn=turn,
        billed=billed,
        day=date.fromtimestamp(turn.time),
        model=model,
        size=size,
        missed=max(min(held, size) - turn.cache_read, 0),
        read_price=rates.cached * scale,
        fresh_price=rates.input * scale * (weighted / fresh if fresh else 1),
        output_price=rates.output * scale,
        visible=(turn.text + sent) / token_chars,
        results=received / token_chars,
    )


def _set_carry(requests: Sequence[Priced]) -> None:
    rereading = 0.0  # What a token that is in this request costs in the later ones.
    for following, request in pairwise(reversed(requests)):
        kept = 1.0
        if following.turn.compacted:
            kept = 0
        elif following.size < request.size:
            kept = following.size / request.size
        request.carry = kept * (following.fresh_price + rereading)
        rereading = kept * (following.held_price + rereading)
