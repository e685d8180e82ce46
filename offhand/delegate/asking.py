"""How a chore reaches a model: within the parallel limit, the cost cap and the model's window."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from offhand.core.call import ASSUMED_RATES, Call
from offhand.core.credit import TOKEN_BYTES
from offhand.core.errors import DelegateError, Rejected
from offhand.core.finding import Finding
from offhand.core.threads import in_thread
from offhand.delegate.inputs import block
from offhand.models.chain import NoWorker, work_down
from offhand.models.chat_request import Message
from offhand.models.lanes import models_for
from offhand.models.model import Model
from offhand.models.model_client import DEFAULT_ROOM, client_of
from offhand.models.refusals import Overflow
from offhand.models.routing import lane_for
from offhand.project.answers import Answers
from offhand.translate.placeholders import MODEL_MARKER

T = TypeVar("T")
PART_CHARS = 600_000
SMALLEST_PART_CHARS = 1000
FROM_THE_CACHE = "cached: reword the task for a fresh answer"


@dataclass(frozen=True)
class Question(Generic[T]):
    prompt: str
    names: Sequence[str]  # Of the files that it is about, for the router.
    accept: Callable[[str], T]  # The gate: it returns what to keep of a reply, or raises Rejected.
    room: int = 0  # Tokens that the reply may need.
    again: str = "Send the whole of it again"


async def all_of(work: Iterable[Awaitable[T]]) -> list[T]:
    """Return every result, or raise the first failure once all have finished, since each is paid for."""
    results = []
    for result in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


class Asker:
    def __init__(self, call: Call, task: str, models: Sequence[Model]) -> None:
        request = call.request
        self.call = call
        self.task = task
        self.capacity = max(model.capacity for model in models)
        self.signatures: dict[str, None] = {}  # Who answered and why, in order.
        who = [call.settings.url, request.model, [model.real for model in models], request.max_tokens]
        self.answers = Answers([request.task, request.kind, who] if request.files else None)
        self._slots = asyncio.Semaphore(call.settings.parallel)

    @staticmethod
    async def for_call(call: Call, task: str) -> "Asker":
        return Asker(call, task, await models_for(call, lane_for(call.request)))

    async def estimate(self, names: Sequence[str], requests: Sequence[int], written_chars: int) -> float:
        """Return the cost in dollars of requests of so many characters."""
        if not requests:
            return 0
        first = requests[0] if requests[0] <= self.capacity else 0
        models = await models_for(self.call, lane_for(self.call.request, names, first), first // TOKEN_BYTES)
        rates = models[0].rates or ASSUMED_RATES
        return rates.price(sum(requests) // TOKEN_BYTES, 0, written_chars // TOKEN_BYTES)

    def has_answer(self, prompt: str) -> bool:
        return self.answers.get(self.answers.key(prompt)) is not None

    async def ask(self, question: Question[T]) -> T:
        key = self.answers.key(question.prompt)
        kept = self.answers.get(key)
        if kept is not None:
            with suppress(Rejected):
                accepted = await in_thread(lambda: question.accept(kept))
                self.signatures[FROM_THE_CACHE] = None
                return accepted
        reply = ""

        async def attempt(model: Model, findings: list[Finding]) -> T:
            nonlocal reply
            reply = await self.send(model, _conversation(question, reply, findings, model), question.room)
            markers = _stray_markers(reply, question.prompt)
            if markers and self.call.request.out:
                raise Rejected([Finding(f"{markers[0]} is a model's own marker, and neither input nor task has it")])
            accepted = await in_thread(lambda: question.accept(reply))
            self.answers.put(key, reply)
            return accepted

        return await self.work_down(question.names, len(question.prompt), attempt)

    async def work_down(
        self, names: Sequence[str], size: int, attempt: Callable[[Model, list[Finding]], Awaitable[T]], kind: str = ""
    ) -> T:
        call = self.call
        lane = lane_for(call.request, names, size)
        call.total += 1
        async with self._slots:
            answered = await work_down(call, await models_for(call, lane, size // TOKEN_BYTES), attempt, kind=kind)
        call.done += 1
        self.signatures[lane.signature(answered)] = None
        return answered.value

    async def send(self, model: Model, messages: list[Message], room: int, **optional: Any) -> str:
        self.call.budget.require(0)
        client = client_of(self.call)
        completion = await client.complete(self.call, model, messages, room=max(room, DEFAULT_ROOM), **optional)
        reply = completion.text
        for marker in reversed(_stray_markers(reply, messages[0]["content"])):
            if reply.rstrip().endswith(marker):
                reply = reply.rstrip().removesuffix(marker)
        return reply

    async def answer(self, material: str, names: Sequence[str], capacity: int) -> str:
        """Answer the task about any amount of material."""
        try:
            fitting = await self.condensed(material, names, capacity)
            return await self.ask(Question(f"{fitting}\n{self.task}", names, str))
        except NoWorker as error:
            smaller = min(capacity, len(material)) // 2
            overflowed = any(isinstance(cause, Overflow) for cause in error.causes)
            if not overflowed or smaller < SMALLEST_PART_CHARS:
                raise
        return await self.answer(material, names, smaller)  # The window was smaller than it seemed.

    async def condensed(self, material: str, names: Sequence[str], capacity: int) -> str:
        """Return the material if it fits, and else notes on each of its parts. A part that fails, fails the call."""
        if len(material) <= capacity:
            return material
        parts = parts_of(material, min(capacity, PART_CHARS))
        questions = []
        for number, part in enumerate(parts, 1):
            order = "Note all that it holds for the task below, with exact counts."
            prompt = f"{part}\nThis is part {number} of {len(parts)} of a longer input. {order}\nTask: {self.task}"
            questions.append(Question(prompt, names, str))
        notes = await all_of(map(self.ask, questions))
        self.signatures[f"read in {len(parts)} parts"] = None
        merged = "".join(block(f"notes on part {number} of the input", note) for number, note in enumerate(notes, 1))
        if len(merged) > 0.8 * len(material):
            raise DelegateError("The input is beyond the window, and this task does not shorten it. Give `out`.")
        return await self.condensed(merged, names, capacity)


def parts_of(text: str, size: int) -> list[str]:
    """Return slices of at most this size, cut at a line end wherever there is one."""
    parts = []
    start = 0
    while start + size < len(text):
        end = text.rfind("\n", start + size // 2, start + size) + 1 or start + size
        parts.append(text[start:end])
        start = end
    return [*parts, text[start:]]


def _stray_markers(reply: str, prompt: str) -> list[str]:
    return [marker for marker in re.findall(MODEL_MARKER, reply) if marker not in prompt]


def _conversation(question: Question[Any], reply: str, findings: list[Finding], model: Model) -> list[Message]:
    if not findings:
        return [{"role": "user", "content": question.prompt}]
    faults = [f"- {finding}" for finding in findings[:30]]
    mend = "\n".join([f"That was rejected. {question.again}, with these faults mended:", *faults])
    if len(question.prompt) + 2 * len(reply) > model.capacity:
        reply = "(a reply too long to repeat)"
    turns = [("user", question.prompt), ("assistant", reply), ("user", mend)]
    return [{"role": role, "content": content} for role, content in turns]
