"""When a request may go, and how long it may take: a server's slots, a provider's limits, and a machine's speed."""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from offhand.core.call import Tokens
from offhand.core.config import Settings
from offhand.models.model import Model

LONGEST_BACKOFF = 20  # Seconds. The strictest plans allow three requests a minute.
SLOWED_SECONDS = 60  # For how long fewer requests go at once, after a refusal.
HOSTED_TOKENS_A_SECOND = 70
UNMEASURED_SECONDS = 900  # For a local model's first request.
READING_SPEEDUP = 4  # A processor reads a prompt at least this much quicker than it writes.
SPEED_MARGIN = 3

# The chain sets this for a worker with no other behind it.
may_wait: ContextVar[bool] = ContextVar("may_wait", default=False)


@dataclass
class Pace:
    """What all calls know of one model, or of one local server."""

    slots: float = math.inf
    seconds_per_token: float = 0
    resume_at: float = 0
    _running: int = 0
    _queue: deque[asyncio.Future[None]] = field(default_factory=deque)
    _slowed_to: int = 1
    _last_refused: float = -math.inf
    _refused_since: float | None = None

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        ticket = asyncio.get_running_loop().create_future()
        self._queue.append(ticket)
        self._admit()
        try:
            await ticket
            yield
        finally:
            if not ticket.cancelled():
                self._running -= 1
            self._admit()

    def _admit(self) -> None:
        limit = min(self.slots, self._slowed_to) if self._is_slowed() else self.slots
        while self._queue and self._running < limit:
            ticket = self._queue.popleft()
            if not ticket.cancelled():
                self._running += 1
                ticket.set_result(None)

    def _is_slowed(self) -> bool:
        return time.monotonic() < max(self._last_refused, self.resume_at) + SLOWED_SECONDS

    def note_refusal(self, retry_after: float | None, patience: float) -> bool:
        """Slow down, and return whether the limit is worth waiting out. The patience is shared by all who wait."""
        now = time.monotonic()
        at_once = self._running
        if self._is_slowed():
            at_once = min(at_once, self._slowed_to)
        if self._refused_since is None or not self._is_slowed():
            self._refused_since = now
        self._slowed_to = max(at_once // 2, 1)
        self._last_refused = now
        refused_for = now - self._refused_since
        pause = min(max(refused_for, 1), LONGEST_BACKOFF) if retry_after is None else max(retry_after, 0.2)
        if refused_for + pause >= patience:
            return False
        self.resume_at = max(self.resume_at, now + pause)
        return True

    def note_answer(self, used: Tokens, seconds: float) -> None:
        self._refused_since = None
        work = _work(used.input - used.cached, used.output)
        if work >= 20:  # A shorter one measures only the overhead.
            # A prompt that the server had cached makes it seem quicker than it is, so the slowest fades slowly.
            self.seconds_per_token = max(seconds / work, self.seconds_per_token * 0.9)


_paces: dict[tuple[str, str], Pace] = {}


def pace_of(settings: Settings, model: Model) -> Pace:
    pace = _paces.setdefault((settings.url, model.real), Pace())
    if model.served:
        pace.slots = model.served.slots or math.inf
    return pace


def seconds_for(settings: Settings, model: Model, prompt_tokens: int, room: int) -> float:
    """The deadline of one request. A `timeout` that the user set is firm."""
    if settings.timeout_is_set:
        return settings.timeout
    measured = pace_of(settings, model).seconds_per_token
    if not model.is_local and not (model.served and model.served.slots):
        needed = room / HOSTED_TOKENS_A_SECOND
    elif measured:
        needed = SPEED_MARGIN * measured * _work(prompt_tokens, room)
    else:
        needed = UNMEASURED_SECONDS
    return max(settings.timeout, math.ceil(needed))


def _work(read: int, written: int) -> float:
    return read / READING_SPEEDUP + written
