"""Read tool calls that a model wrote as text, in its own markup, where its server failed to."""

import json
import re
from typing import Any

from offhand.core.loose_json import dig, parse_json

# Outside a line of prose, so that an answer may still speak of such tags.
_START = re.compile(
    r"""(?:^[ \t]*|(?<=[.:!])\ ?)
    (?: <(?:\w+:|[|｜]DSML[|｜])?(?: tool[_-]?(?:calls?|use)> | function_calls> | function= | invoke\ name= )
      | <[|｜]tool[_▁]call | \[TOOL_CALLS\] )""",
    re.M | re.X,
)
_QWEN_CALL = re.compile(r"<function=([\w.-]+)>(.*?)</function>", re.S)
_QWEN_ARGUMENT = re.compile(r"<parameter=(\w+)>\n?(.*?)\n?</parameter>", re.S)
_INVOKE = re.compile(r'invoke name="([\w.-]+)">(.*?)</[^<>]{0,12}invoke>', re.S)
_INVOKE_ARGUMENT = re.compile(r'parameter name="(\w+)"[^<>]{0,40}>(.*?)</[^<>]{0,12}parameter>', re.S)
_GLM_CALL = re.compile(r"<tool_call>\s*([\w.-]+)\s*(.*?)</tool_call>", re.S)
_GLM_ARGUMENT = re.compile(r"<arg_key>(\w+)</arg_key>\s*<arg_value>(.*?)</arg_value>", re.S)
_JSON_CALL = re.compile(r"<tool[_-]call>\s*(\{.*?\})\s*</tool[_-]call>", re.S)
_MARKUPS = ((_QWEN_CALL, _QWEN_ARGUMENT), (_INVOKE, _INVOKE_ARGUMENT), (_GLM_CALL, _GLM_ARGUMENT))


def start_of_calls(text: str) -> int | None:
    """Where the markup starts. One inside a code block is being quoted."""
    for found in _START.finditer(text):
        if text.count("```", 0, found.start()) % 2 == 0:
            return found.start()
    return None


def calls_in(markup: str) -> list[dict[str, Any]]:
    """In the form of the API's `tool_calls`. Empty where the markup is unknown or broken."""
    for call, argument in _MARKUPS:
        if found := call.findall(markup):
            return [_tool_call(name, dict(argument.findall(inside))) for name, inside in found]
    objects = [parse_json(text) for text in _JSON_CALL.findall(markup)]
    if not all(dig(call, "name") for call in objects):
        return []
    return [_tool_call(call["name"], call.get("arguments", {})) for call in objects]


def _tool_call(name: str, arguments: Any) -> dict[str, Any]:
    encoded = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"type": "function", "function": {"name": name, "arguments": encoded}}
