"""How a chore reaches a model: within the parallel limit, the cost cap and the model's window."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from offhand.chores.seams import parts_of
from offhand.core.call import ASSUMED_RATES, Call, tokens
from offhand.core.errors import DelegateError, OverBudget, Unavailable
from offhand.core.threads import in_thread
from offhand.models.catalogue import Model
from offhand.models.chain import line_up, work_down
from offhand.models.completion import DEFAULT_ROOM, complete

T = TypeVar("T")
Choose = Callable[[Sequence[str], int], tuple[str, str]]
PART_CHARS = 600_000
_OVERFLOW = re.compile(r"context.?(window|length|size)\w*.{0,40}(exceed|is \d)|exceed.{0,40}context|too long", re.I)


def block(name: str, text: str) -> str:
    return f'<file path="{name}">\n{text.removesuffix(chr(10))}\n</file>\n'


async def each_of(work: Iterable[Awaitable[T]]) -> list[T]:
    """Let all finish, since each is paid for, and then raise the first failure."""
    results = await asyncio.gather(*work, return_exceptions=True)
    if failure := next((result for result in results if isinstance(result, BaseException)), None):
        raise failure
    return [result for result in results if not isinstance(result, BaseException)]


@dataclass
class Asker:
    call: Call
    task: str
    choose: Choose
    named: bool
    max_tokens: int
    signatures: dict[str, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._slots = asyncio.Semaphore(self.call.settings.parallel)

    async def capacity(self) -> int:
        return max(model.capacity for model in await line_up(self.call, self.choose([], 0)[0], self.named))

    async def estimate(self, names: Sequence[str], request_chars: int, read_chars: int, written_chars: int) -> float:
        head = (await line_up(self.call, self.choose(names, request_chars)[0], self.named, request_chars // 4))[0]
        return (head.rates or ASSUMED_RATES).price(read_chars // 4, 0, written_chars // 4)

    def afford(self, usd: float) -> None:
        if usd > (cap := self.call.settings.max_call_usd):
            raise OverBudget(
                f"BUDGET: this call would cost about ${usd:.2f}, over the cap of ${cap:g}. "
                "Pass fewer files, or ask the person to raise `max_call_usd` in config.toml."
            )

    async def ask(
        self, prompt: str, names: Sequence[str], size: int, accept: Callable[[str], str] = str, room: int = 0
    ) -> str:
        """`accept` is the gate: it returns what to keep of a reply, or raises Rejected."""
        lane, why = self.choose(names, size)
        last = ""

        async def attempt(model: Model, findings: list[str]) -> str:
            nonlocal last
            self.afford(self.call.charged)
            messages = [{"role": "user", "content": prompt}]
            if findings:
                faults = "\n- ".join(
                    ["That was rejected. Send the whole of it again, with these faults mended:", *findings[:30]]
                )
                messages += [{"role": "assistant", "content": last}, {"role": "user", "content": faults}]
            last = (await complete(self.call, model, messages, self.max_tokens, max(room, DEFAULT_ROOM))).text
            return await in_thread(lambda: accept(last))

        self.call.total += 1
        async with self._slots:
            answered = await work_down(self.call, await line_up(self.call, lane, self.named, tokens(prompt)), attempt)
        self.call.done += 1
        self.signatures[answered.signature(lane, why)] = None
        return answered.value

    async def answer(self, material: str, names: Sequence[str], capacity: int) -> str:
        """Answer the task about any amount of material."""
        try:
            fitting = await self.condensed(material, names, capacity)
            return await self.ask(f"{fitting}\n{self.task}", names, len(fitting))
        except Unavailable as error:
            if not _OVERFLOW.search(str(error)) or (smaller := min(capacity, len(material)) // 2) < 4000:
                raise
        return await self.answer(material, names, smaller)  # The window was smaller than it seemed.

    async def condensed(self, material: str, names: Sequence[str], capacity: int) -> str:
        """The material if it fits, else notes on each of its parts. A part that fails, fails the call."""
        if len(material) <= capacity:
            return material
        parts = parts_of(material, min(capacity, PART_CHARS))
        brief = "This is part {} of {} of a longer input. Note all that it holds for the task below, with exact counts."
        notes = await each_of(
            self.ask(f"{part}\n{brief.format(number, len(parts))}\nTask: {self.task}", names, 0)
            for number, part in enumerate(parts, 1)
        )
        self.signatures[f"read in {len(parts)} parts"] = None
        merged = "".join(block(f"notes on part {number} of the input", note) for number, note in enumerate(notes, 1))
        if len(merged) > 0.8 * len(material):
            raise DelegateError("The input is beyond the window, and this task does not shorten it. Give `out`.")
        return await self.condensed(merged, names, capacity)
