"""A scripted OpenAI-compatible endpoint on loopback. Only the model is made up."""

import json
import select
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ALIASES = ["deepseek", "mimo", "flash", "kimi", "qwen"]


@dataclass
class Raw:
    """A reply sent as it is."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    handler: BaseHTTPRequestHandler

    @property
    def model(self):
        return self.body["model"]

    @property
    def text(self):
        return "\n".join(str(message.get("content") or "") for message in self.body["messages"])

    @property
    def last(self):
        return self.body["messages"][-1]["content"]

    def hung_up(self, seconds=20):
        """Wait for the caller to close its connection."""
        return bool(select.select([self.handler.connection], [], [], seconds)[0])


def say(content, finish="stop", usage=None, headers=None, choice=None, **message):
    choices = [{"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content, **message}}]
    choices[0].update(choice or {})
    usage = usage or {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    body = {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": choices, "usage": usage}
    return Raw(body, headers=headers or {})


def use(*calls, **message):
    """A turn of tool calls, each a name and its arguments. A string is sent as the arguments unchanged."""
    functions = [
        {"name": name, "arguments": args if isinstance(args, str) else json.dumps(args)} for name, args in calls
    ]
    tool_calls = [{"id": f"call{n}", "type": "function", "function": function} for n, function in enumerate(functions)]
    return say(None, "tool_calls", tool_calls=tool_calls, **message)


def refuse(status, message="no", **headers):
    return Raw({"error": {"message": message}}, status, {name.replace("_", "-"): v for name, v in headers.items()})


class Provider(ThreadingHTTPServer):
    """Answers with `script` in order, and repeats its last entry: text, a Raw, or a function of the Request."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, *script, models=ALIASES, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        scheme = "https" if tls else "http"
        self.url = f"{scheme}://127.0.0.1:{self.server_port}"
        self.script = list(script) or ["ok"]
        self.models = list(models)  # Ids, or whole /v1/models entries.
        self.deployments = None  # What LiteLLM's /model/info would list.
        self.pages = {}  # A local server's own routes, by path: the JSON, or a function of what was posted.
        self.requests = []
        self.gets = []
        self.lock = threading.Lock()

    def play(self, *script):
        self.script = list(script)
        self.requests = []

    def reply_to(self, request, reply):
        return say(reply) if isinstance(reply, str) else reply

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Callers hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.gets.append((self.path, dict(self.headers)))
        if self.path in self.server.pages:
            self.send_page(None)
        elif self.path.partition("?")[0].endswith("/models"):
            entries = [{"id": model} if isinstance(model, str) else model for model in self.server.models]
            self.send(Raw({"data": entries}))
        elif self.path == "/model/info" and self.server.deployments:
            self.send(Raw({"data": self.server.deployments}))
        else:
            self.send(refuse(404))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path in self.server.pages:
            self.send_page(body)
            return
        request = Request(self.path, dict(self.headers), body, self)
        script = self.server.script
        with self.server.lock:
            self.server.requests.append(request)
            step = script.pop(0) if len(script) > 1 else script[0]
        reply = step(request) if callable(step) else step
        if reply is None:
            self.close_connection = True
        else:
            self.send(self.server.reply_to(request, reply))

    def send_page(self, posted):
        page = self.server.pages[self.path]
        page = page(posted) if callable(page) else page
        self.send(page if isinstance(page, Raw) else Raw(page))

    def send(self, reply):
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
