"""Serve one script of model turns on loopback, in the Anthropic, OpenAI and Gemini dialects."""

import contextlib
import json
import re
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Json = dict[str, Any]

# The usage of every scripted reply. INPUT_TOKENS includes CACHED_TOKENS. Side requests report none.
INPUT_TOKENS = 1000
CACHED_TOKENS = 400
OUTPUT_TOKENS = 50


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Call:
    """Call a tool by its full name or its last part: `delegate` also finds `mcp__offhand__delegate`."""

    tool: str
    args: Json | str = field(default_factory=dict)  # A string is the input of a free-form tool.


@dataclass(frozen=True)
class Fail:
    """Answer with an HTTP error. As the last turn it repeats, because every program retries."""

    status: int
    body: Json | str = "scripted failure"  # A string is wrapped in the dialect's error object.
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict[str, str]  # Names are in lower case.
    body: Json

    @property
    def tools(self) -> list[str]:
        """The tools that the model may call now. One in a namespace is spelled `namespace.name`."""
        loaded = [item for item in self.body.get("input", []) if isinstance(item, dict) and "tools" in item]
        return [name for holder in (self.body, *loaded) for name in _tool_names(holder.get("tools") or [])]

    @property
    def text(self) -> str:
        """Everything the model was shown: instructions, messages, tool results and tool descriptions."""
        parts = ("system", "instructions", "systemInstruction", "tools", "messages", "input", "contents")
        return "\n".join(_strings([self.body.get(part) for part in parts]))


Reply = Say | Call | list[Call] | Fail
Turn = Reply | Callable[[Request], Reply]


class VendorAPI:
    """Answer each request that offers tools with the next turn, and with "done" once the script has run out.

    `requests` holds everything received, `turns` only the requests of the agent's loop, including any that were
    spent on finding a deferred tool. A script that cannot be followed, such as a call to a tool that the program
    does not have, raises on leaving the context.
    """

    def __init__(self, script: Iterable[Turn] = ()) -> None:
        self.script = list(script)
        self.requests: list[Request] = []
        self.turns: list[Request] = []
        self._errors: list[Exception] = []
        self._detours = 0
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), lambda *args: _Handler(self, *args))
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        if self._errors:
            raise self._errors[0]

    def answer(self, request: Request) -> tuple[int, dict[str, str], Json | list[Json]]:
        """Return the status, the extra headers, and a JSON object or a list of events to stream."""
        self.requests.append(request)
        path = request.path.partition("?")[0]
        if "upgrade" in request.headers:  # Any other status has Codex retry its WebSocket for six seconds.
            return 426, {}, _error(426, "use plain HTTP")
        if path.endswith(("/count_tokens", ":countTokens")):
            return 200, {}, {"input_tokens": INPUT_TOKENS, "totalTokens": INPUT_TOKENS}
        dialect = next((render for end, render in _DIALECTS.items() if path.endswith(end)), None)
        if not dialect or not request.body:
            return 404, {}, _error(404, f"{path} is not scripted")
        if not request.tools:
            return 200, {}, dialect(request, Say(_side_answer(request)), Usage(0, 0, 0))
        self.turns.append(request)
        try:
            reply = self._next(request)
        except Exception as error:
            self._errors.append(error)
            reply = Say("The script failed.")  # An HTTP error would only make the program retry.
        if isinstance(reply, Fail):
            body = _error(reply.status, reply.body) if isinstance(reply.body, str) else reply.body
            return reply.status, reply.headers, body
        return 200, {"request-id": _id("req")}, dialect(request, reply, self.usage(request, reply))

    def usage(self, request: Request, reply: Say | list[Call]) -> "Usage":
        return Usage(INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS)

    def _next(self, request: Request) -> Say | list[Call] | Fail:
        with self._lock:
            turn = self.script.pop(0) if self.script else Say("done")
            if isinstance(turn, Fail) and not self.script:
                self.script.append(turn)
        reply = turn(request) if callable(turn) else turn  # Outside the lock, so that a turn may stall.
        if isinstance(reply, Say | Fail):
            return reply
        calls = [reply] if isinstance(reply, Call) else reply
        if routed := _route(calls, request, searched=self._detours > 0):
            self._detours = 0
            return routed
        detour = _detour(calls, request, self._detours)
        self._detours += 1
        self.script.insert(0, calls)
        return detour


def _route(calls: list[Call], request: Request, searched: bool) -> list[Call] | None:
    """Spell the calls as this program wants them, or return None if a tool has to be found first."""
    offered = request.tools
    text = request.text
    routed = []
    in_code = re.findall(r"tools(?:\.|: \{ )([\w.]*\w)", text)  # Tools that are reached only through JavaScript.
    found = re.findall(r"mcp__\w+", text) if searched else []
    for call in calls:
        args = json.dumps(call.args)
        if name := _spelling(call.tool, offered):
            routed.append(Call(name, call.args))
        elif "functions.exec" in offered and (name := _spelling(call.tool, in_code)):  # Codex
            wait = '// @exec: {"yield_time_ms": 600000}'  # By default it stops waiting after 30 seconds.
            routed.append(Call("functions.exec", f"{wait}\ntext(await tools.{name}({args}))"))
        elif "execute" in offered and (name := _spelling(call.tool, in_code)):  # OpenCode
            routed.append(Call("execute", {"code": f"return await tools.{name}({args})"}))
        elif "tool_call" in offered and (name := _spelling(call.tool, found)):  # Qwen
            routed.append(Call("tool_call", {"name": name, "arguments": call.args}))
        else:
            return None
    return routed


def _detour(calls: list[Call], request: Request, earlier: int) -> list[Call]:
    """Return the extra turn that a model would spend to get hold of the tools."""
    offered = request.tools
    missing = sorted({call.tool for call in calls if not _spelling(call.tool, offered)})
    # Several tries, because Codex and OpenCode do not wait for their MCP servers to start.
    if earlier < 15:
        time.sleep(1 if earlier else 0)
        if search := _spelling("ToolSearch", offered) or _spelling("tool_search", offered):
            return [Call(search, {"query": tool}) for tool in missing]
        if "functions.exec" in offered:
            return [Call("functions.exec", 'text(ALL_TOOLS.map(tool => "tools." + tool.name).join(" "))')]
        if "execute" in offered:
            return [Call("execute", {"code": f"return {earlier}"})]  # Each request brings its catalogue up to date.
    raise LookupError(f"the script calls {missing}, but the program offers {offered}")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def __init__(self, api: VendorAPI, *args: Any) -> None:
        self.api = api
        with contextlib.suppress(ConnectionError):  # Programs hang up when they are cancelled or ended.
            super().__init__(*args)

    def do_POST(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        try:
            body = json.loads(self._read())
        except ValueError:
            body = {}
        status, extra, answer = self.api.answer(Request(self.path, headers, body))
        if isinstance(answer, dict):
            kind = "application/json"
            data = json.dumps(answer)
        else:
            kind = "text/event-stream"
            data = "".join(map(_event, answer))
            data += "data: [DONE]\n\n" if "choices" in answer[0] else ""
        self.send_response(status)
        for name, value in {"content-type": kind, "content-length": str(len(data)), **extra}.items():
            self.send_header(name, value)
        self.send_header("connection", "close")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data.encode())

    do_GET = do_HEAD = do_CONNECT = do_POST

    def _read(self) -> bytes:
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        data = b""
        while size := int(self.rfile.readline(), 16):
            data += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return data

    def log_message(self, *_: Any) -> None:
        pass


def _event(event: Json) -> str:
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"


def _error(status: int, message: str) -> Json:
    kind = {401: "authentication_error", 429: "rate_limit_error"}.get(status, "api_error")
    return {"type": "error", "error": {"type": kind, "code": status, "message": message}}


def _side_answer(request: Request) -> str:
    """Say "ok", or fill in Gemini's schema: its router asks again, slowly, until the answer fits."""
    schema = request.body.get("generationConfig", {}).get("responseJsonSchema")
    if not schema:
        return "ok"
    blank = {"integer": 1, "number": 1, "boolean": False, "array": [], "object": {}}
    answer = {}
    for key, rules in schema.get("properties", {}).items():
        kind = str(rules.get("type")).lower()
        answer[key] = rules["enum"][0] if "enum" in rules else blank.get(kind, "ok")
    return json.dumps(answer)


def _spelling(tool: str, offered: Iterable[str]) -> str:
    """Return the shortest offered name that is this tool, or nothing."""
    return min((name for name in offered if re.search(rf"(^|[-_.]){re.escape(tool)}$", name)), key=len, default="")


def _tool_names(tools: list[Json]) -> Iterator[str]:
    for tool in tools:
        if tool.get("type") == "namespace":
            yield from (f"{tool['name']}.{name}" for name in _tool_names(tool["tools"]))
        elif "functionDeclarations" in tool:
            yield from _tool_names(tool["functionDeclarations"])
        elif name := tool.get("function", tool.get("custom", tool)).get("name") or tool.get("type"):
            yield name


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


@dataclass(frozen=True)
class Usage:
    input: int
    cached: int
    output: int
    written: int = 0  # The part of `input` that goes into the cache. Only Anthropic's dialect reports it.


def _id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def _messages(request: Request, reply: Say | list[Call], used: Usage) -> Json | list[Json]:
    if isinstance(reply, Say):
        stop = "end_turn"
        blocks = [{"type": "text", "text": reply.text}]
    else:
        stop = "tool_use"
        blocks = [{"type": "tool_use", "id": _id("toolu"), "name": call.tool, "input": call.args} for call in reply]
    usage: Json = {"input_tokens": used.input - used.cached - used.written, "cache_read_input_tokens": used.cached}
    usage |= {"cache_creation_input_tokens": used.written, "output_tokens": used.output}
    usage["cache_creation"] = {"ephemeral_5m_input_tokens": used.written, "ephemeral_1h_input_tokens": 0}
    message = {"type": "message", "id": _id("msg"), "role": "assistant", "model": request.body["model"], "usage": usage}
    if not request.body.get("stream"):
        return message | {"content": blocks, "stop_reason": stop}
    events = [{"type": "message_start", "message": message | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(blocks):
        if "text" in block:
            empty = {"text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        else:
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | empty},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    events.append({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage})
    return [*events, {"type": "message_stop"}]


def _responses(request: Request, reply: Say | list[Call], used: Usage) -> Json | list[Json]:
    if isinstance(reply, Say):
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        items = [{"type": "message", "role": "assistant", "content": content}]
    else:
        items = [_response_call(call) | {"call_id": _id("call")} for call in reply]
    if request.body["input"][-1:] == [{"type": "compaction_trigger"}]:
        items.append({"type": "compaction", "encrypted_content": "a summary"})
    items = [item | {"id": _id("item"), "status": "completed"} for item in items]
    usage = {"input_tokens": used.input, "input_tokens_details": {"cached_tokens": used.cached}}
    usage |= {"output_tokens": used.output, "output_tokens_details": {"reasoning_tokens": 0}}
    usage |= {"total_tokens": used.input + used.output}
    started = {"object": "response", "id": _id("resp"), "created_at": 0, "model": request.body["model"], "output": []}
    response = started | {"status": "completed", "output": items, "usage": usage}
    if not request.body.get("stream"):
        return response
    events = [{"type": "response.created", "response": started}]
    for index, item in enumerate(items):
        place = {"output_index": index, "item_id": item["id"]}
        opened = item | {"content": []} if isinstance(reply, Say) else item
        events.append({"type": "response.output_item.added", "item": opened, **place})
        if isinstance(reply, Say) and not index:
            events.append({"type": "response.output_text.delta", "delta": reply.text, "content_index": 0, **place})
        events.append({"type": "response.output_item.done", "item": item, **place})
    return [*events, {"type": "response.completed", "response": response}]


def _response_call(call: Call) -> Json:
    if call.tool == "tool_search":  # Built into this dialect, so it has an item type of its own.
        return {"type": "tool_search_call", "execution": "client", "arguments": call.args}
    namespace, _, name = call.tool.rpartition(".")
    item = {"name": name, "namespace": namespace} if namespace else {"name": name}
    if isinstance(call.args, str):
        return item | {"type": "custom_tool_call", "input": call.args}
    return item | {"type": "function_call", "arguments": json.dumps(call.args)}


def _chat(request: Request, reply: Say | list[Call], used: Usage) -> Json | list[Json]:
    if isinstance(reply, Say):
        stop = "stop"
        message = {"role": "assistant", "content": reply.text}
    else:
        functions = [{"name": call.tool, "arguments": json.dumps(call.args)} for call in reply]
        calls = [{"index": i, "id": _id("call"), "type": "function", "function": f} for i, f in enumerate(functions)]
        stop = "tool_calls"
        message = {"role": "assistant", "content": None, "tool_calls": calls}
    usage = {"prompt_tokens": used.input, "prompt_tokens_details": {"cached_tokens": used.cached}}
    usage |= {"completion_tokens": used.output, "total_tokens": used.input + used.output}
    head = {"object": "chat.completion", "id": _id("chatcmpl"), "created": 0, "model": request.body["model"]}
    if not request.body.get("stream"):
        return head | {"choices": [{"index": 0, "message": message, "finish_reason": stop}], "usage": usage}
    head |= {"object": "chat.completion.chunk"}
    return [
        head | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        head | {"choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage},
    ]


def _gemini(request: Request, reply: Say | list[Call], used: Usage) -> Json | list[Json]:
    if isinstance(reply, Say):
        parts = [{"text": reply.text}]
    else:
        parts = [{"functionCall": {"name": call.tool, "args": call.args}} for call in reply]
    usage = {"promptTokenCount": used.input, "cachedContentTokenCount": used.cached}
    usage |= {"candidatesTokenCount": used.output, "totalTokenCount": used.input + used.output}
    candidate = {"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    response = {"candidates": [candidate], "usageMetadata": usage}
    return [response] if ":stream" in request.path else response


_DIALECTS = {
    "/messages": _messages,
    "/responses": _responses,
    "/chat/completions": _chat,
    ":generateContent": _gemini,
    ":streamGenerateContent": _gemini,
}
