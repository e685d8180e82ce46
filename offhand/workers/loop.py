"""The tool loop: check the limits, ask the model, run its tools, repeat."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from offhand.core.budget import ANY_REQUEST
from offhand.core.call import Call
from offhand.core.errors import OverBudget
from offhand.models.completion import Completion
from offhand.models.model import Model
from offhand.models.model_client import client_of
from offhand.models.refusals import Overflow
from offhand.workers.dialogue import MOST_CAPACITY, Dialogue
from offhand.workers.toolbox import Toolbox

NEAR = 0.15  # The share of a limit that is left when the model is warned.
REPEATS_TO_WARN = 2  # Turns in a row that hold nothing new.
REPEATS_TO_STOP = 6
_GO_ON = "Go on, with a tool call. If the task is finished, end with a line that starts with DONE, UNDONE or BLOCKED."
_NEAR_A_LIMIT = "\n\n[You are near the {} limit. Do only what is essential, and then give your final reply.]"
_REPEATING = "\n\n[You have made these calls before, and nothing has changed. Try something else, or you are stopped.]"


class Limit(StrEnum):
    TURN = "turn"
    TIME = "time"
    COST = "cost"
    REPETITION = "repetition"


@dataclass(frozen=True)
class LoopResult:
    text: str = ""
    limit: Limit | None = None  # What stopped the model before it answered.


class ToolLoop:
    """One model's conversation with its tools."""

    def __init__(self, call: Call, model: Model, system: str, toolbox: Toolbox) -> None:
        self.call = call
        self.model = model
        self.toolbox = toolbox
        self.dialogue = Dialogue(system)
        self.capacity = min(model.capacity, MOST_CAPACITY)

    async def work(self, prompt: str, turns: int, seconds: float, is_end: Callable[[str], bool] = bool) -> LoopResult:
        """Give the model a prompt, and run its tool calls until it ends or reaches a limit.

        A reply without a call that is no end is asked to go on. A second in a row is taken with it, as they are.
        """
        allowance = _Allowance(self.call, turns, seconds)
        self.dialogue.tell(prompt)
        replies: list[str] = []  # Those since the last call.
        while not (limit := allowance.spent()):
            allowance.turn += 1
            self.call.activity = f"{self.model.name}: turn {allowance.turn}"
            reply = await self._ask()
            turn = await self.toolbox.answer(reply.message)
            self.dialogue.turns.append(turn)
            _, *results = turn
            if results:
                replies = []
                self.call.credit_turn("".join(result["content"] for result in results))
                # A message of its own would break the order of roles that some providers insist on.
                results[-1]["content"] += allowance.warning()
                if self.toolbox.repeats >= REPEATS_TO_STOP:
                    return LoopResult(limit=Limit.REPETITION)
                if self.toolbox.repeats >= REPEATS_TO_WARN:
                    results[-1]["content"] += _REPEATING
            elif replies or is_end(reply.text):
                return LoopResult("\n".join(dict.fromkeys([*replies, reply.text])).strip())
            else:
                replies.append(reply.text)
                self.dialogue.tell(_GO_ON)
        return LoopResult(limit=limit)

    async def answer_without_tools(self, prompt: str) -> str:
        self.dialogue.tell(prompt)
        reply = await self._ask(tool_choice="none")
        return reply.text

    async def _ask(self, **fields: Any) -> Completion:
        """Return the model's next reply. If the window proves smaller than was known, drop more and ask again."""
        client = client_of(self.call)
        dialogue = self.dialogue
        dialogue.fit(self.capacity)
        while True:
            try:
                return await client.complete(self.call, self.model, dialogue.messages, self.toolbox.schemas, **fields)
            except Overflow as overflow:
                refused = dialogue.size
                self.model = replace(self.model, window=overflow.window)
                self.capacity = min(self.model.capacity, refused * 3 // 4)
                dialogue.fit(self.capacity)
                if dialogue.size >= refused:
                    raise


class _Allowance:
    """The turns, time and money that the work on one prompt may take."""

    def __init__(self, call: Call, turns: int, seconds: float) -> None:
        self.call = call
        self.turns = turns
        self.seconds = seconds
        self.deadline = call.clock() + seconds
        self.turn = 0
        self._warned_of: set[Limit] = set()

    def spent(self, but_for: float = 0) -> Limit | None:
        """Return a limit of which no more than this share is left."""
        try:
            self.call.budget.require(self.call.budget.cap * but_for + ANY_REQUEST)
        except OverBudget:
            return Limit.COST
        if self.call.clock() >= self.deadline - self.seconds * but_for:
            return Limit.TIME
        return Limit.TURN if self.turn >= int(self.turns * (1 - but_for)) else None

    def warning(self) -> str:
        """Return a word on a limit that has just come near, or nothing."""
        limit = self.spent(but_for=NEAR)
        if not limit or limit in self._warned_of:
            return ""
        self._warned_of.add(limit)
        return _NEAR_A_LIMIT.format(limit)
