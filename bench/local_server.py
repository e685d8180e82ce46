"""offhand before a real local model server: set-up, a log beyond a small window, and eight files at once.

    python bench/local_server.py http://127.0.0.1:11434

It uses a throw-away home and the tests' LiteLLM. A relay before the server notes what reaches the model.
"""

import argparse
import http.client
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

REPOSITORY = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(REPOSITORY), str(REPOSITORY / "tests")]

from support import litellm  # noqa: E402

from offhand.project import consent  # noqa: E402
from offhand.setup import proxy  # noqa: E402

FIRST_LINE = "2027-01-01 12:00:00 ERROR the disk /dev/sdb1 is full"


class Relay(ThreadingHTTPServer):
    def __init__(self, server: str) -> None:
        super().__init__(("127.0.0.1", 0), Forwarder)
        self.target = urlsplit(server).netloc
        self.chats: list[tuple[str, int]] = []  # Each prompt, with the tokens that the server counted.
        self.at_once = 0
        self.most_at_once = 0


class Forwarder(BaseHTTPRequestHandler):
    server: Relay

    def do_GET(self) -> None:
        self.forward(None)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        relay = self.server
        relay.at_once += 1
        relay.most_at_once = max(relay.most_at_once, relay.at_once)
        self.forward(body)

    def forward(self, body: bytes | None) -> None:
        with closing(http.client.HTTPConnection(self.server.target)) as connection:
            connection.request(self.command, self.path, body, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            data = reply.read()
        if body:
            self.server.at_once -= 1
            if self.path.endswith("/chat/completions") and reply.status == 200:
                self.server.chats.append((body.decode(), json.loads(data)["usage"]["prompt_tokens"]))
        self.send_response(reply.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def scratch_project() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith(("DELEGATE_", "XDG_")) or name.endswith("_KEY")]:
            del os.environ[name]
        os.environ["HOME"] = folder
        project = Path(folder, "project")
        project.mkdir()
        os.chdir(project)
        litellm.share_litellm()
        consent.record(project, consent.Grant(hosted=False, run=False))
        try:
            yield
        finally:
            proxy.stop()


def offhand(*arguments: str) -> None:
    print(f"\n$ offhand {' '.join(arguments)}", flush=True)
    started = time.monotonic()
    done = subprocess.run([sys.executable, "-m", "offhand", *arguments], stdin=subprocess.DEVNULL, check=False)
    print(f"exit {done.returncode} after {time.monotonic() - started:.0f} s", flush=True)


def read_a_log(relay: Relay) -> None:
    lines = [f"2027-01-01 12:{n // 60:02}:{n % 60:02} INFO the request was served from the cache" for n in range(256)]
    Path("app.log").write_text("\n".join([FIRST_LINE, *lines]))
    relay.chats.clear()
    offhand("delegate", "Quote any line that has ERROR. Be brief.", "--files", "app.log")
    print(f"{Path('app.log').stat().st_size:,} bytes; tokens read: {[tokens for _, tokens in relay.chats]}")
    print(f"requests with the first line: {sum(FIRST_LINE in prompt for prompt, _ in relay.chats)}")


def write_eight_files(relay: Relay) -> None:
    for number in range(8):
        Path(f"note{number}.txt").write_text(f"The lift on floor {number} is broken. Please use the stairs today.\n")
    relay.most_at_once = 0
    offhand("delegate", "Write a one-line title for this note.", "--files", "note*.txt", "--out", "{stem}.md")
    print(f"files written: {len(list(Path().glob('*.md')))}; most requests at once: {relay.most_at_once}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server")
    with Relay(parser.parse_args().server) as relay, scratch_project():
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        os.environ["OLLAMA_HOST"] = f"127.0.0.1:{relay.server_port}"
        offhand("setup", "--client", "none")
        read_a_log(relay)
        write_eight_files(relay)


if __name__ == "__main__":
    main()
