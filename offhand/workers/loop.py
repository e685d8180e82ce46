"""The tool loop: check the limits, ask the model, run its tools, repeat."""

import inspect
import json
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from offhand.core.call import Call
from offhand.core.errors import DelegateError
from offhand.core.loose_json import dig, parse_json
from offhand.models.catalogue import Model
from offhand.models.completion import Message, complete

Tool = Callable[..., Awaitable[str]]  # Its name, docstring and signature are what the model is shown.
CALLS_PER_TURN = 12


@dataclass(frozen=True)
class Limits:
    turns: int
    deadline: float  # On the monotonic clock.
    usd: float


@dataclass(frozen=True)
class Outcome:
    text: str
    cap: str = ""  # The limit that ended it: turn, time, cost or context.


def _schema(tool: Tool) -> dict[str, Any]:
    parameters = inspect.signature(tool).parameters.values()
    shape = {
        "type": "object",
        "properties": {it.name: {"type": "integer" if it.annotation is int else "string"} for it in parameters},
        "required": [it.name for it in parameters if it.default is it.empty],
    }
    return {"type": "function", "function": {"name": tool.__name__, "description": tool.__doc__, "parameters": shape}}


class Conversation:
    """Messages are only ever appended and the tools never change, so that providers' prefix caches hit."""

    def __init__(self, call: Call, model: Model, system: str, tools: Sequence[Tool]) -> None:
        self.call, self.model = call, model
        self.tools = {tool.__name__: tool for tool in tools}
        self.schemas = list(map(_schema, tools))
        self.messages: list[Message] = [{"role": "system", "content": system}]

    async def work(self, prompt: str, limits: Limits) -> Outcome:
        self.messages.append({"role": "user", "content": prompt})
        for turn in range(1, limits.turns + 1):
            if cap := self._cap(limits):
                return Outcome("", cap)
            self.call.status = f"{self.model.name}: turn {turn}"
            reply = await complete(self.call, self.model, self.messages, tools=self.schemas)
            asked = reply.message.get("tool_calls")
            if not asked or not isinstance(asked, list):
                self.messages.append(reply.message | {"role": "assistant"})
                return Outcome(reply.text)
            await self._run_tools(reply.message, asked)
        return Outcome("", "turn")

    async def last_word(self, prompt: str) -> str:
        self.messages.append({"role": "user", "content": prompt})
        return (await complete(self.call, self.model, self.messages, tools=self.schemas, tool_choice="none")).text

    def _cap(self, limits: Limits) -> str:
        if self.call.charged >= limits.usd:
            return "cost"
        if time.monotonic() >= limits.deadline:
            return "time"
        size = sum(len(str(message)) for message in self.messages)
        return "context" if size > self.model.capacity else ""

    async def _run_tools(self, message: Message, asked: list[Any]) -> None:
        echoed: list[dict[str, Any]] = []
        results: list[Message] = []
        for number, each in enumerate(asked):
            name, given = str(dig(each, "function", "name")), dig(each, "function", "arguments")
            arguments = parse_json(given) if isinstance(given, str) else given
            if number >= CALLS_PER_TURN:
                result = f"Not run: at most {CALLS_PER_TURN} calls in a turn."
            elif not isinstance(arguments, dict):
                result, given = "Error: the arguments were empty or not one whole JSON object. Call again.", "{}"
            else:
                result = await self._run_tool(name, arguments)
            # Providers refuse a history whose calls lack an id or whose arguments are not a JSON string.
            function = {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)}
            call_id = dig(each, "id") or f"call_{len(self.messages)}_{number}"
            echoed.append(
                (each if isinstance(each, dict) else {}) | {"id": call_id, "type": "function", "function": function}
            )
            results.append({"role": "tool", "tool_call_id": call_id, "content": result})
        self.messages += [message | {"role": "assistant", "tool_calls": echoed}, *results]

    async def _run_tool(self, name: str, arguments: dict[str, Any]) -> str:
        if name not in self.tools:
            return f"Error: there is no such tool. There are: {', '.join(self.tools)}."
        signature = inspect.signature(self.tools[name])
        try:
            given = signature.bind(**{key: value for key, value in arguments.items() if value is not None}).arguments
            typed = {key: int(it) if signature.parameters[key].annotation is int else it for key, it in given.items()}
            if not all(isinstance(it, signature.parameters[key].annotation) for key, it in typed.items()):
                raise TypeError("an argument has the wrong type")
        except (TypeError, ValueError, OverflowError) as error:
            return f"Error: {error}. It takes {signature}."
        try:
            return await self.tools[name](**typed)
        except (DelegateError, OSError, UnicodeError) as error:
            return f"Error: {error}"
