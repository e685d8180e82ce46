"""What the benchmarks share: a throw-away user, a server on bare stdio, the peer, fair timing and the table."""

import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

REPOSITORY = Path(__file__).resolve().parent.parent
sys.path += [str(REPOSITORY), str(REPOSITORY / "tests")]  # So a script imports this module before `support`.

from support.product import configure, git  # noqa: E402
from support.programs import CACHE  # noqa: E402

from offhand.project import consent  # noqa: E402

PEER = "cheaplane==0.2.1"
OPTIONS = SimpleNamespace(tiny=False, transcripts=None)  # speed.py sets them.


def sized(full, tiny):
    return tiny if OPTIONS.tiny else full


def peer():
    """The peer's command and variables. It runs on our interpreter and MCP SDK, so only the servers differ."""
    folder = CACHE / "peer" / PEER
    script = folder / "bin/cheaplane"
    if not script.exists():
        install = ["install", "--quiet", "--no-cache-dir", "--disable-pip-version-check", "--no-deps", "--upgrade"]
        subprocess.run([sys.executable, "-m", "pip", *install, "--target", folder, PEER], check=True)
    return [sys.executable, str(script)], {"PYTHONPATH": str(folder)}


@contextmanager
def new_user(provider):
    """A fresh home and an empty git project, with none of the real user's variables. Yields their environment."""
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve() / "home"
        project = Path(scratch).resolve() / "project"
        home.mkdir()
        git("init", "-q", project)
        env = {"HOME": str(home), "PWD": str(project), "PATH": os.environ["PATH"], "DELEGATE_BASE_URL": provider.url}
        # An installer may leave no bytecode. This way a first run compiles it, for every side alike.
        yield env | {"PYTHONPYCACHEPREFIX": str(CACHE / "bytecode")}


def allow(env, settings="", **granted):
    """Give the throw-away user's consent to their working folder, and write their config.toml."""
    with patch.dict(os.environ, env, clear=True):
        consent.record(Path(env["PWD"]), consent.Grant(hosted=True, **granted))
        configure(settings)


class Server:
    """An MCP server, spoken to by hand, so that no client library's time is counted."""

    def __init__(self, command, env):
        self.ids = itertools.count()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, env=env, cwd=env["PWD"], **pipes)
        client = {"name": "bench", "version": "1"}
        self.ask("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
        self._send(method="notifications/initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def _send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, params, times=1):
        for _ in range(times):
            self._send(id=next(self.ids), method=method, params=params)
        replies = (message for message in map(json.loads, self.process.stdout) if "id" in message)
        return [next(replies)["result"] for _ in range(times)]

    def call(self, tool, expect="", times=1, **arguments):
        """The reply's text. One without `expect` ends the run, since a failure is fast for the wrong reason."""
        for result in self.ask("tools/call", {"name": tool, "arguments": arguments}, times):
            text = result["content"][0]["text"]
            if not re.search(expect, text):
                sys.exit(f"{tool} did not do its work: {text[:500]}")
        return text

    def processor_seconds(self):
        """Linux only. The time of its children is not counted."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_mb(self):
        # Linux only. The portable ru_maxrss starts at the size of the parent, which would hide the growth.
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        kibibytes = int(re.search(r"VmHWM:\s*(\d+)", status)[1])
        return kibibytes * 1024 / 1e6


def timed(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def in_turns(rounds, *sides):
    """A row of figures for each round. The sides take turns, so that other load falls on all. One round warms up."""
    rows = [[side() for side in sides] for _ in range(sized(rounds + 1, 1))]
    return rows[-rounds:]


def medians(rows):
    return [statistics.median(column) for column in zip(*rows, strict=True)]


def show(name, detail, figure, limit=None, form="{:.2f}x"):
    verdict = ""
    if limit is not None:
        outcome = "met" if figure <= limit else "MISSED"
        verdict = f"at most {form.format(limit):<9}{outcome}"
    line = f"{name:<38}{detail:<42}{form.format(figure):>9}  {verdict}"
    print(line.rstrip(), flush=True)
