"""A scripted API that bills by what it is sent, with a prompt cache, and keeps its own account."""

import json
import math

from support.vendor_api import Say, Usage, VendorAPI

TOKEN = 2.25  # Characters, as fitted on public conversations with Claude Opus 4.7 and later.
_UNBILLED = ("cache_control", "id", "tool_use_id", "type", "role")


def tokens(content):
    return math.ceil(_size(content) / TOKEN)


def _size(content):
    if isinstance(content, dict):
        if content.get("type") == "tool_use":
            return len(content["name"] + json.dumps(content["input"], ensure_ascii=False))
        return sum(_size(value) for key, value in content.items() if key not in _UNBILLED)
    if isinstance(content, list):
        return sum(map(_size, content))
    return len(content) if isinstance(content, str) else 0


class MeteredAPI(VendorAPI):
    """A request reads from the cache as much as the previous one with the same tools held, and writes the rest.

    Each of Claude's replies can be billed for hidden `thinking` tokens, which then stay in the prompt.
    """

    def __init__(self, thinking=0):
        super().__init__()
        self.thinking = thinking
        self.account = []
        self._cached = {}

    def empty_cache(self):
        self._cached.clear()

    def usage(self, request, reply):
        body = request.body
        tools = [tool for tool in body.get("tools", []) if not tool.get("defer_loading")]
        prompt = tokens([json.dumps(tools), body.get("system"), body.get("messages"), body.get("input")])
        prompt += self.thinking * sum(message["role"] == "assistant" for message in body.get("messages", []))
        if isinstance(reply, Say):
            output = tokens(reply.text)
        else:
            output = tokens([{"type": "tool_use", "name": call.tool, "input": call.args} for call in reply])
        prefix = tuple(tool.get("name") for tool in tools)
        cached = min(self._cached.get(prefix, 0), prompt)
        self._cached[prefix] = prompt
        self.account.append(Usage(prompt, cached, output + self.thinking, written=prompt - cached))
        return self.account[-1]
