"""When a request may go, and how long it may take: a server's slots, a provider's limits, and a machine's speed."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from offhand.core.call import Tokens
from offhand.core.config import Settings
from offhand.models.model import Model
from offhand.models.refusals import Busy

LONGEST_BACKOFF = 20  # Seconds. The strictest plans allow three requests a minute.
HOSTED_TOKENS_A_SECOND = 70
UNMEASURED_SECONDS = 900  # For a local model's first request.
READING_SPEEDUP = 4  # A processor reads a prompt at least this much quicker than it writes.
SPEED_MARGIN = 3


class Pace:
    """What all calls know of one model's limits and speed."""

    def __init__(self) -> None:
        self.resume_at = 0.0
        self._running = 0
        self._slot_freed = asyncio.Event()
        self._slowed_to = math.inf
        self._slowed_until = 0.0
        self._refused_since = math.inf
        self._seconds_per_token = 0.0

    @asynccontextmanager
    async def slot(self, model: Model) -> AsyncIterator[None]:
        """Wait until the model can take one more request, and count it as running for the block."""
        while self._running >= min(_slots(model) or math.inf, self._limit()):
            self._slot_freed.clear()
            await self._slot_freed.wait()
        self._running += 1
        try:
            yield
        finally:
            self._running -= 1
            self._slot_freed.set()

    def slow_down(self, refusal: Busy, patience: float) -> bool:
        """Halve the requests at once, and return whether the limit is worth waiting out. All share the patience."""
        now = time.monotonic()
        if now > self._slowed_until or now < self._refused_since:
            self._refused_since = now
        at_once = min(self._running + 1, self._limit())
        self._slowed_to = max(at_once // 2, 1)
        self._slowed_until = now + refusal.slows_for
        refused_for = now - self._refused_since
        pause = refusal.retry_after or min(max(refused_for, 1), LONGEST_BACKOFF)
        if refused_for + pause >= patience:
            return False
        self.resume_at = max(self.resume_at, now + pause)
        self._slowed_until += pause
        return True

    def note_answer(self, used: Tokens, seconds: float) -> None:
        self._refused_since = math.inf
        work = (used.input - used.cached) / READING_SPEEDUP + used.output
        if work >= 20:  # A shorter one measures only the overhead.
            # A prompt that the server had cached makes it seem quicker than it is, so the slowest fades slowly.
            self._seconds_per_token = max(seconds / work, self._seconds_per_token * 0.9)

    def seconds_for(self, settings: Settings, model: Model, prompt_tokens: int, room: int) -> float:
        """Return how long one request may take. A `timeout` that the user set is firm."""
        if settings.timeout_is_set:
            return settings.timeout
        if model.is_local or _slots(model):
            work = prompt_tokens / READING_SPEEDUP + room
            needed = SPEED_MARGIN * self._seconds_per_token * work or UNMEASURED_SECONDS
        else:
            needed = room / HOSTED_TOKENS_A_SECOND
        return max(settings.timeout, math.ceil(needed))

    def _limit(self) -> float:
        return self._slowed_to if time.monotonic() < self._slowed_until else math.inf


def _slots(model: Model) -> int:
    return model.served.slots if model.served else 0
