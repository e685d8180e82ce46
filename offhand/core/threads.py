"""Run blocking work beside the event loop."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
Inbox = SimpleQueue[Callable[[], None]]

_idle_threads: list[Inbox] = []


def in_thread(work: Callable[[], T]) -> asyncio.Future[T]:
    """Run a function at once, on a free thread or a new one."""
    # asyncio's pool is small enough to queue calls, and it delays exit.
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

    _free_thread().put(run)
    return asyncio.wrap_future(future)


def _free_thread() -> Inbox:
    try:
        return _idle_threads.pop()
    except IndexError:
        inbox = Inbox()
        threading.Thread(target=_serve, args=(inbox,), daemon=True).start()
        return inbox


def _serve(inbox: Inbox) -> None:
    while True:
        inbox.get()()
        _idle_threads.append(inbox)


def without_awaiting(work: Coroutine[Any, Any, T]) -> T:
    """Run a short coroutine to its end, for clean-up that a cancelled call must not skip."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, work).result()
