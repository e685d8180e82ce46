"""Report progress at intervals, for as long as some work runs."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager


@contextmanager
def ticking(report: Callable[[int], Awaitable[None]], every: float) -> Iterator[None]:
    """Call `report` with a rising count: soon at first, and then `every` so many seconds."""

    async def tick() -> None:
        for count in itertools.count(1):
            await asyncio.sleep(min(every, 0.25 * count))
            await report(count)

    ticker = asyncio.create_task(tick())
    try:
        yield
    finally:
        ticker.cancel()
