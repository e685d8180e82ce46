"""Read tool calls that a model wrote as text, in its own markup, where its server failed to."""

import json
import re
from collections.abc import Sequence
from typing import Any

from offhand.core.fences import ends_in_a_code_block
from offhand.core.loose_json import dig, parse_json

# Markup does not start after a space within a sentence, so that an answer may still speak of such tags.
_PLACE = r"(?:\A```\w*\n|^[ \t]*|(?<=[.:!]) ?|(?<=\w)(?=<[|｜])|(?<=。))"
_MAKERS_TAG = r"\]?<[^\s(]{0,24}?(?i:tool[_▁-]?(?:call|use)|function_call|function=|invoke name=|DSML)|\[TOOL_CALLS\]"
# Any other markup names its tool soon after it opens: <|python_tag|>{"name": "search", [search( or call:search{.
_OTHER_OPENING = r"(?:(?:<|\[?\{)[^`]{0,120}?(?<![ /-])|\[(?=\w+\()|call:(?=\w+\{))"
_QWEN_CALL = re.compile(r"<function=([\w.-]+)>(.*?)</function>", re.S)
_QWEN_ARGUMENT = re.compile(r"<parameter=(\w+)>\n?(.*?)\n?</parameter>", re.S)
_INVOKE = re.compile(r'invoke name="([\w.-]+)">(.*?)</[^<>]{0,12}invoke>', re.S)
_INVOKE_ARGUMENT = re.compile(r'parameter name="(\w+)"[^<>]{0,40}>(.*?)</[^<>]{0,12}parameter>', re.S)
_GLM_CALL = re.compile(r"<tool_call>\s*([\w.-]+)\s*(.*?)</tool_call>", re.S)
_GLM_ARGUMENT = re.compile(r"<arg_key>(\w+)</arg_key>\s*<arg_value>(.*?)</arg_value>", re.S)
_JSON_CALL = re.compile(r"(?:<tool[_-]call>|\A(?:```\w*)?)\s*(\{.*?\})\s*(?:</tool[_-]call>|(?:```\s*)?\Z)", re.S)
_MARKUPS = ((_QWEN_CALL, _QWEN_ARGUMENT), (_INVOKE, _INVOKE_ARGUMENT), (_GLM_CALL, _GLM_ARGUMENT))


def start_of_calls(text: str, tool_names: Sequence[str]) -> int | None:
    """Return where the markup of a call starts, if there is any. One in backticks is being quoted."""
    markup = _MAKERS_TAG
    if tool_names:
        markup += rf"|{_OTHER_OPENING}\b(?:{'|'.join(tool_names)})\b"
    for found in re.finditer(f"{_PLACE}(?:{markup})", text, re.M):
        before = text[: found.start()]
        if not ends_in_a_code_block(before) and before.rpartition("\n")[2].count("`") % 2 == 0:
            return found.start()
    return None


def calls_in(markup: str, tool_names: Sequence[str]) -> list[dict[str, Any]]:
    """Return the calls in the form of the API's `tool_calls`."""
    for call, argument in _MARKUPS:
        if found := call.findall(markup):
            # Text in which no argument can be read is passed on as it is, and the tool loop sends that back.
            return [_tool_call(name, dict(argument.findall(inside)) or inside.strip() or {}) for name, inside in found]
    objects = list(map(parse_json, _JSON_CALL.findall(markup)))
    if objects and all(dig(call, "name") for call in objects):
        return [_tool_call(call["name"], call.get("arguments", call.get("parameters", ""))) for call in objects]
    # The markup is unknown or broken. The tool loop sends back a call without arguments, to be made again.
    name = next((name for name in tool_names if name in markup[:200]), tool_names[0])
    return [_tool_call(name, "")]


def _tool_call(name: str, arguments: Any) -> dict[str, Any]:
    encoded = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"type": "function", "function": {"name": name, "arguments": encoded}}
