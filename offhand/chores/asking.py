"""How a chore reaches a model: within the parallel limit, the cost cap and the model's window."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TypeVar

from offhand.core.call import ASSUMED_RATES, Call, tokens
from offhand.core.errors import DelegateError
from offhand.core.finding import Finding
from offhand.core.threads import in_thread
from offhand.formats.seams import parts_of
from offhand.models.catalogue import Model
from offhand.models.chain import NoWorker, work_down
from offhand.models.completion import DEFAULT_ROOM, complete
from offhand.models.lanes import models_for
from offhand.models.refusals import Overflow
from offhand.models.routing import lane_for

T = TypeVar("T")
PART_CHARS = 600_000
SMALLEST_PART_CHARS = 4000


def block(name: str, text: str) -> str:
    return f'<file path="{name}">\n{text.removesuffix(chr(10))}\n</file>\n'


async def all_of(work: Iterable[Awaitable[T]]) -> list[T]:
    """Let all finish, since each is paid for, and then raise the first failure."""
    results = []
    for result in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


class Asker:
    def __init__(self, call: Call) -> None:
        self.call = call
        self.task = call.request.task
        self.signatures: dict[str, None] = {}  # Who answered and why, in order.
        self._slots = asyncio.Semaphore(call.settings.parallel)

    async def capacity(self) -> int:
        models = await models_for(self.call, lane_for(self.call.request))
        return max(model.capacity for model in models)

    async def estimate(self, names: Sequence[str], request_chars: int, read_chars: int, written_chars: int) -> float:
        lane = lane_for(self.call.request, names, request_chars)
        models = await models_for(self.call, lane, request_chars // 4)
        rates = models[0].rates or ASSUMED_RATES
        return rates.price(read_chars // 4, 0, written_chars // 4)

    async def ask(
        self, prompt: str, names: Sequence[str], size: int, accept: Callable[[str], str] = str, room: int = 0
    ) -> str:
        """`accept` is the gate: it returns what to keep of a reply, or raises Rejected."""
        call = self.call
        last_reply = ""

        async def attempt(model: Model, findings: list[Finding]) -> str:
            nonlocal last_reply
            call.budget.require(0)
            messages = [{"role": "user", "content": prompt}]
            if findings:
                lines = ["That was rejected. Send the whole of it again, with these faults mended:"]
                lines += [f"- {finding}" for finding in findings[:30]]
                messages.append({"role": "assistant", "content": last_reply})
                messages.append({"role": "user", "content": "\n".join(lines)})
            completion = await complete(call, model, messages, call.request.max_tokens, max(room, DEFAULT_ROOM))
            last_reply = completion.text
            return await in_thread(lambda: accept(last_reply))

        lane = lane_for(call.request, names, size)
        call.total += 1
        async with self._slots:
            answered = await work_down(call, await models_for(call, lane, tokens(prompt)), attempt)
        call.done += 1
        self.signatures[lane.signature(answered)] = None
        return answered.value

    async def answer(self, material: str, names: Sequence[str], capacity: int) -> str:
        """Answer the task about any amount of material."""
        try:
            fitting = await self.condensed(material, names, capacity)
            return await self.ask(f"{fitting}\n{self.task}", names, len(fitting))
        except NoWorker as error:
            smaller = min(capacity, len(material)) // 2
            overflowed = any(isinstance(cause, Overflow) for cause in error.causes)
            if not overflowed or smaller < SMALLEST_PART_CHARS:
                raise
        return await self.answer(material, names, smaller)  # The window was smaller than it seemed.

    async def condensed(self, material: str, names: Sequence[str], capacity: int) -> str:
        """The material if it fits, else notes on each of its parts. A part that fails, fails the call."""
        if len(material) <= capacity:
            return material
        parts = parts_of(material, min(capacity, PART_CHARS))
        brief = "This is part {} of {} of a longer input. Note all that it holds for the task below, with exact counts."
        notes = await all_of(
            self.ask(f"{part}\n{brief.format(number, len(parts))}\nTask: {self.task}", names, 0)
            for number, part in enumerate(parts, 1)
        )
        self.signatures[f"read in {len(parts)} parts"] = None
        merged = "".join(block(f"notes on part {number} of the input", note) for number, note in enumerate(notes, 1))
        if len(merged) > 0.8 * len(material):
            raise DelegateError("The input is beyond the window, and this task does not shorten it. Give `out`.")
        return await self.condensed(merged, names, capacity)
