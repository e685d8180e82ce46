"""Drive offhand as its users do: through a real MCP client, or from a shell."""

import asyncio
import functools
import json
import os
import runpy
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from mcp import Client, StdioServerParameters

from offhand.core import config

REPOSITORY = Path(__file__).resolve().parents[2]
SERVER = [sys.executable, str(REPOSITORY / "server.py")]
MODES = ["auto", "legacy"]  # A client of each era of the protocol.


@dataclass
class Result:
    text: str
    failed: bool


@functools.cache
def server_module():
    return runpy.run_path(str(REPOSITORY / "server.py"))


def connect(stdio=False, **options):
    """A client of the server: in this process, or of one started in the working folder."""
    process = StdioServerParameters(command=SERVER[0], args=SERVER[1:], env=dict(os.environ), cwd=os.getcwd())
    return Client(process if stdio else server_module()["server"], **options)


async def call_with(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    return Result(result.content[0].text, bool(result.is_error))


def call(tool, client_options=None, **arguments):
    async def once():
        async with connect(**client_options or {}) as client:
            return await call_with(client, tool, **arguments)

    return asyncio.run(once())


def offhand(*arguments, **options):
    env = os.environ | {"PYTHONPATH": str(REPOSITORY)}
    options = {"stdin": subprocess.DEVNULL, "env": env, "timeout": 300, "encoding": "utf-8"} | options
    return subprocess.run([sys.executable, "-m", "offhand", *map(str, arguments)], capture_output=True, **options)


def configure(text):
    config.config_file().parent.mkdir(parents=True, exist_ok=True)
    config.config_file().write_text(text, encoding="utf-8")


def ledger_rows():
    return [json.loads(line) for line in config.load().ledger.read_text().splitlines()]


def savings(*arguments):
    return json.loads(offhand("savings", "--json", *arguments).stdout)


def git(*arguments, cwd=None):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "protocol.file.allow=always"]
    return subprocess.run(
        ["git", *identity, *map(str, arguments)], cwd=cwd, check=True, capture_output=True, text=True
    ).stdout


def commit_all(root, message="first"):
    for arguments in (["init"], ["add", "."], ["commit", "-m", message]):
        git(*arguments, cwd=root)


def copy_repository(root):
    """offhand's working tree as it is now, without its caches."""
    for name in git("ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=REPOSITORY).split("\0"):
        if (REPOSITORY / name).is_file():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, root / name)
    return root


def write(files, root="."):
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value
