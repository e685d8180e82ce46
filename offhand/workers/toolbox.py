"""Offer Python functions to a model as tools. Their names, docstrings and signatures are what it is shown."""

import inspect
import json
from collections.abc import Awaitable, Callable, Collection, Hashable, Sequence
from typing import Any

from offhand.core.errors import DelegateError
from offhand.core.loose_json import dig, parse_json
from offhand.core.wording import brief
from offhand.models.chat_request import Message

ToolFunction = Callable[..., Awaitable[str]]
CALLS_PER_TURN = 12
NOTE_LENGTH = 3000
_TYPES = {str: "string", int: "integer", bool: "boolean"}
_NEEDLESS = "needless"
# What other harnesses call our tools and their arguments, in lower case and without underscores.
OTHER_NAMES = {
    "run": "bash shell terminal runshellcommand runcommand executecommand executebash execcommand",
    "search": "grep rg grepsearch searchfilecontent searchfiles",
    "list_files": "glob ls list listdir listdirectory",
    "read_file": "read view",
    "edit_file": "edit replace strreplace strreplacefile searchreplace",
    "write_file": "write createfile writetofile",
    "path": "filepath file filename absolutepath targetfile dir dirpath directory",
    "old": "oldstring oldstr oldtext",
    "new": "newstring newstr newtext",
    "content": "contents filetext text",
    "start": "offset lineoffset startline",
    "end": "endline",
    "limit": "nlines",
    "skip": "offset",
    "pattern": "query regex",
    "glob": "pattern include filepattern",
    "command": "cmd",
    "args": "command",
    "timeout": "timeoutms",
    _NEEDLESS: "description explanation timeout limit headlimit outputmode recursive -n",
}


class Toolbox:
    """Runs a model's tool calls, and keeps track of them. `state` stands for what the tools can change."""

    def __init__(self, tools: Sequence[ToolFunction], state: Callable[[], Hashable] = tuple) -> None:
        self._tools = {tool.__name__: tool for tool in tools}
        self._state = state
        self._made: set[Hashable] = set()  # Each call, with the state that it was made in.
        self.schemas = [_schema(tool) for tool in tools]
        self.repeats = 0  # The latest turns in a row that had no call but those.
        self.used: set[str] = set()
        self.results: list[str] = []  # All but the errors, which repeat the model's own words.
        self.notes: list[str] = []  # What the model said and saw, for whoever goes on from its work.

    async def answer(self, reply: Message) -> list[Message]:
        """Run a reply's tool calls. Return the reply as providers take it back, and then a result for each call."""
        asked: Message = reply | {"role": "assistant"}
        if reply.get("content"):
            self.notes.append(f"It said: {reply['content']}"[:NOTE_LENGTH])
        if not reply.get("tool_calls") or not isinstance(reply["tool_calls"], list):
            return [asked]
        made_before = len(self._made)
        asked["tool_calls"] = []
        results = []
        for number, tool_call in enumerate(reply["tool_calls"]):
            name = str(dig(tool_call, "function", "name"))
            arguments = _arguments(tool_call)
            encoded = json.dumps(arguments or {}, ensure_ascii=False)
            result = f"Not run: at most {CALLS_PER_TURN} calls in a turn."
            if number < CALLS_PER_TURN:
                self._made.add((name, encoded, self._state()))
                result = await self._result(name, arguments)
            # Providers refuse a history whose calls lack an id, or arguments that are a JSON string.
            call_id = dig(tool_call, "id") or f"call_{len(self.notes)}"
            providers_own_fields = tool_call if isinstance(tool_call, dict) else {}
            function = {"name": name, "arguments": encoded}
            asked["tool_calls"].append(providers_own_fields | {"id": call_id, "type": "function", "function": function})
            results.append({"role": "tool", "tool_call_id": call_id, "content": result})
            self.notes.append(f"{name} {brief(encoded, 200)}:\n{result[:NOTE_LENGTH]}")
        self.repeats = self.repeats + 1 if len(self._made) == made_before else 0
        return [asked, *results]

    async def _result(self, name: str, arguments: dict[str, Any] | None) -> str:
        """Run a tool, and return its result or else an error worded for the model."""
        tool = self._tools.get(_meant(name, self._tools))
        if not tool:
            return f"Error: there is no such tool. There are: {', '.join(self._tools)}."
        signature = inspect.signature(tool)
        if arguments is None and signature.parameters:
            return "Error: the arguments were empty or not one whole JSON object. Call again; if long, in parts."
        try:
            typed = _typed(signature, arguments or {})
        except (TypeError, ValueError, OverflowError) as error:
            return f"Error: {error}. It takes {signature}."
        try:
            result = await tool(**typed)
        except (DelegateError, OSError, UnicodeError) as error:
            return f"Error: {error}"
        self.used.add(tool.__name__)
        self.results.append(result)
        return result


def _schema(tool: ToolFunction) -> dict[str, Any]:
    """Describe a function in the form of the chat API's `tools`."""
    parameters = inspect.signature(tool).parameters.values()
    properties = {parameter.name: {"type": _TYPES[parameter.annotation]} for parameter in parameters}
    required = [parameter.name for parameter in parameters if parameter.default is parameter.empty]
    shape = {"type": "object", "properties": properties, "required": required}
    description = " ".join(str(tool.__doc__).split())
    return {"type": "function", "function": {"name": tool.__name__, "description": description, "parameters": shape}}


def _arguments(tool_call: Any) -> dict[str, Any] | None:
    arguments = dig(tool_call, "function", "arguments")
    if isinstance(arguments, str):
        arguments = parse_json(arguments)
    return arguments if isinstance(arguments, dict) else None


def _meant(name: str, ours: Collection[str]) -> str:
    """Return the one of our names that a model's name stands for, or else that name."""
    plain = name.lower().replace("_", "")
    for own in ours:
        if plain == own.replace("_", ""):
            return own
    return next((own for own in ours if plain in OTHER_NAMES.get(own, "").split()), name)


def _typed(signature: inspect.Signature, arguments: dict[str, Any]) -> dict[str, Any]:
    """Return a model's arguments under the names and in the types that a tool takes, or raise."""
    names = [*signature.parameters, _NEEDLESS]
    given = {_meant(name, names): value for name, value in arguments.items() if value is not None}
    given.pop(_NEEDLESS, None)
    typed = signature.bind(**given).arguments
    for name, value in typed.items():
        wanted = signature.parameters[name].annotation
        if wanted is int:
            typed[name] = int(value)
        elif wanted is bool:
            typed[name] = str(value).lower() == "true"
        elif not isinstance(value, str):
            raise TypeError(f"`{name}` must be a string, and was {type(value).__name__}")
    return typed
