"""Run blocking work beside the event loop."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def in_thread(work: Callable[[], T]) -> asyncio.Future[T]:
    """Run on a thread of its own: asyncio's pool is small enough to queue calls, and it delays exit."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)


def without_awaiting(work: Coroutine[Any, Any, T]) -> T:
    """Run a short coroutine to its end, for clean-up that a cancelled call must not skip."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, work).result()
