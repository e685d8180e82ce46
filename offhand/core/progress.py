"""Report progress at intervals, for as long as some work runs."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager

FIRST_SECONDS = 0.2


@contextmanager
def ticking(report: Callable[[int], Awaitable[None]], every: float) -> Iterator[None]:
    """Call `report` with a rising count: soon at first, and then `every` so many seconds."""

    async def tick() -> None:
        for count in itertools.count(1):
            await report(count)
            await asyncio.sleep(min(every, 0.5 * count))

    def start() -> None:
        ticker = asyncio.create_task(tick())
        stopping.callback(ticker.cancel)

    with ExitStack() as stopping:
        timer = asyncio.get_running_loop().call_later(FIRST_SECONDS, start)  # A quick call never needs the task.
        stopping.callback(timer.cancel)
        yield
