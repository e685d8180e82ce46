"""Show a call's progress and its receipt."""

import asyncio
import signal
import sys
from collections.abc import Awaitable
from dataclasses import replace
from typing import TypeVar

from offhand import tools
from offhand.core import config
from offhand.core.call import Call
from offhand.core.progress import ticking
from offhand.core.request import Request, Tool

T = TypeVar("T")
BAR_WIDTH = 20
_LINE_WIDTH = 79
_CLEAR_LINE = f"\r{'':{_LINE_WIDTH}}\r"  # With spaces, as Windows' older console prints an escape code as it is.
_CONTROL_CHARACTERS = {code: "?" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}


def printable(text: str) -> str:
    """Return a text without the control characters that could steer a terminal."""
    return text.translate(_CONTROL_CHARACTERS)


def run_tool(request: Request) -> int:
    """Do what the MCP tool would, print the receipt, and return the exit code."""
    call = Call(config.load(), request, typed=sys.argv[1:])
    receipt = with_progress(call, tools.run(call))
    if request.tool is Tool.DELEGATE and receipt.answer and not sys.stdout.isatty():
        print(receipt.answer.rstrip())  # Alone, since it may become a commit message or a file.
        print(replace(receipt, answer="").text, file=sys.stderr)
        return receipt.exit_code
    stream = sys.stderr if receipt.is_error else sys.stdout
    print(printable(receipt.text) if stream.isatty() else receipt.text, file=stream)
    return receipt.exit_code


def with_progress(call: Call, work: Awaitable[T]) -> T:
    """Run a call, with a bar on a terminal, and elsewhere a line for each new stage of a job."""
    on_terminal = sys.stderr.isatty()
    last_shown = ""

    async def draw(_: int) -> None:
        nonlocal last_shown
        activity = " ".join(printable(call.activity).split())
        if on_terminal:
            line = (_bar(call) + activity)[:_LINE_WIDTH]
            print(f"\r{line:{_LINE_WIDTH}}", end="", file=sys.stderr, flush=True)
        elif call.request.tool in (Tool.IMPLEMENT, Tool.EVAL) and activity != last_shown:
            print(activity, file=sys.stderr)
        last_shown = activity

    async def watched() -> T:
        with ticking(draw, every=0.2):
            return await work

    # asyncio answers SIGINT by cancelling the call, which lets it clean up. SIGTERM would skip that.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        return asyncio.run(watched())
    except asyncio.CancelledError:  # To `main`, which need not load asyncio, every stop looks like Ctrl-C.
        raise KeyboardInterrupt from None
    finally:
        if on_terminal:
            print(_CLEAR_LINE, end="", file=sys.stderr)


def _bar(call: Call) -> str:
    if not call.total:
        return ""
    filled = BAR_WIDTH * call.done // call.total
    return f"[{'#' * filled:<{BAR_WIDTH}}] {call.done}/{call.total} "
