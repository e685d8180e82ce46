"""Offer Python functions to a model as tools. Their names, docstrings and signatures are what it is shown."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from offhand.core.errors import DelegateError

ToolFunction = Callable[..., Awaitable[str]]  # Each parameter is a `str` or an `int`.


class Toolbox:
    def __init__(self, tools: Sequence[ToolFunction]) -> None:
        self._tools = {tool.__name__: tool for tool in tools}
        self.schemas = [_schema(tool) for tool in tools]
        self.used: set[str] = set()
        self.results: list[str] = []  # All but the errors, which repeat the model's own words.

    async def run(self, name: str, arguments: dict[str, Any]) -> str:
        """Run a tool, and return its result or else an error worded for the model."""
        if name not in self._tools:
            return f"Error: there is no such tool. There are: {', '.join(self._tools)}."
        tool = self._tools[name]
        signature = inspect.signature(tool)
        try:
            typed = _typed(signature, arguments)
        except (TypeError, ValueError, OverflowError) as error:
            return f"Error: {error}. It takes {signature}."
        try:
            result = await tool(**typed)
        except (DelegateError, OSError, UnicodeError) as error:
            return f"Error: {error}"
        self.used.add(name)
        self.results.append(result)
        return result


def _schema(tool: ToolFunction) -> dict[str, Any]:
    """Describe a function in the form of the chat API's `tools`."""
    properties = {}
    required = []
    for name, parameter in inspect.signature(tool).parameters.items():
        properties[name] = {"type": "integer" if parameter.annotation is int else "string"}
        if parameter.default is parameter.empty:
            required.append(name)
    shape = {"type": "object", "properties": properties, "required": required}
    description = " ".join(str(tool.__doc__).split())
    return {"type": "function", "function": {"name": tool.__name__, "description": description, "parameters": shape}}


def _typed(signature: inspect.Signature, arguments: dict[str, Any]) -> dict[str, Any]:
    """Return a model's arguments in the types that a tool takes, or raise."""
    given = {name: value for name, value in arguments.items() if value is not None}
    typed = signature.bind(**given).arguments
    for name, value in typed.items():
        if signature.parameters[name].annotation is int:
            typed[name] = int(value)
        elif not isinstance(value, str):
            raise TypeError(f"`{name}` must be a string, and was {type(value).__name__}")
    return typed
