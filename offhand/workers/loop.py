"""The tool loop: check the budget and the limits, ask the model, run its tools, repeat."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from offhand.core.call import Call
from offhand.core.errors import OverBudget
from offhand.core.loose_json import dig, parse_json
from offhand.models.chat_request import Message
from offhand.models.model import Model
from offhand.models.model_client import client_of
from offhand.workers.toolbox import Toolbox, ToolFunction

CALLS_PER_TURN = 12


class Limit(StrEnum):
    TURN = "turn"
    TIME = "time"
    COST = "cost"
    CONTEXT = "context"


@dataclass(frozen=True)
class LoopResult:
    text: str = ""
    limit: Limit | None = None  # What stopped the model before it answered.


class ToolLoop:
    """One model's conversation with its tools.

    Messages are only ever appended and the tools never change, so that providers' prefix caches hit.
    """

    def __init__(self, call: Call, model: Model, system: str, tools: Sequence[ToolFunction]) -> None:
        self.call = call
        self.model = model
        self.client = client_of(call)
        self.toolbox = Toolbox(tools)
        self.messages: list[Message] = [{"role": "system", "content": system}]

    async def work(self, prompt: str, turns: int, seconds: float) -> LoopResult:
        """Give the model a prompt, and run its tool calls until it answers or reaches a limit."""
        deadline = self.call.clock() + seconds
        self.messages.append({"role": "user", "content": prompt})
        for turn in range(1, turns + 1):
            if limit := self._limit_reached(deadline):
                return LoopResult(limit=limit)
            self.call.activity = f"{self.model.name}: turn {turn}"
            reply = await self.client.complete(self.call, self.model, self.messages, self.toolbox.schemas)
            tool_calls = reply.message.get("tool_calls")
            if not tool_calls or not isinstance(tool_calls, list):
                self.messages.append(reply.message | {"role": "assistant"})
                return LoopResult(reply.text)
            await self._run_tools(reply.message, tool_calls)
        return LoopResult(limit=Limit.TURN)

    async def answer_without_tools(self, prompt: str) -> str:
        self.messages.append({"role": "user", "content": prompt})
        reply = await self.client.complete(
            self.call, self.model, self.messages, self.toolbox.schemas, tool_choice="none"
        )
        return reply.text

    def _limit_reached(self, deadline: float) -> Limit | None:
        try:
            self.call.budget.require()
        except OverBudget:
            return Limit.COST
        if self.call.clock() >= deadline:
            return Limit.TIME
        size = sum(len(str(message)) for message in self.messages)
        return Limit.CONTEXT if size > self.model.capacity else None

    async def _run_tools(self, message: Message, tool_calls: list[Any]) -> None:
        """Run one turn's tool calls, and append them and their results to the messages."""
        echoed = []
        results: list[Message] = []
        for number, tool_call in enumerate(tool_calls):
            name = str(dig(tool_call, "function", "name"))
            arguments = _arguments(tool_call)
            if number >= CALLS_PER_TURN:
                result = f"Not run: at most {CALLS_PER_TURN} calls in a turn."
            elif arguments is None:
                result = "Error: the arguments were empty or not one whole JSON object. Call again."
            else:
                result = await self.toolbox.run(name, arguments)
            call_id = dig(tool_call, "id") or f"call_{len(self.messages)}_{number}"
            echoed.append(_well_formed(tool_call, call_id, name, arguments or {}))
            results.append({"role": "tool", "tool_call_id": call_id, "content": result})
        self.messages.append(message | {"role": "assistant", "tool_calls": echoed})
        self.messages += results
        self.call.credit_turn("".join(result["content"] for result in results))


def _arguments(tool_call: Any) -> dict[str, Any] | None:
    arguments = dig(tool_call, "function", "arguments")
    if isinstance(arguments, str):
        arguments = parse_json(arguments)
    return arguments if isinstance(arguments, dict) else None


def _well_formed(tool_call: Any, call_id: str, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """Return a tool call with an id, and with its arguments as a JSON string."""
    # Providers refuse a history whose calls lack either.
    providers_own_fields = tool_call if isinstance(tool_call, dict) else {}
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    return providers_own_fields | {"id": call_id, "type": "function", "function": function}
