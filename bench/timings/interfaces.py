"""What one job costs through each interface that users call: MCP, the command line, the hooks and the mod."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch
from uuid import uuid4

from rig import REPOSITORY, Server, allow, new_user, timed

# isort: split
from support.hooks import mod_event
from support.product import SERVER, commit_all, write
from support.provider import Provider
from support.terminal import on_a_terminal

from timings.workloads import CHECK

OFFHAND = [sys.executable, "-m", "offhand"]
# A process starts at its parent's peak memory, so a small one has to start it and ask.
MEASURE = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6, file=sys.stderr)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # At the peak, above the idle server or a bare Python.


@contextmanager
def user_with(workload):
    with Provider(workload.model) as provider, new_user(provider) as env:
        write(workload.home_files, env["HOME"])
        if workload.files:
            write(workload.files, env["PWD"])
            commit_all(env["PWD"])
        if workload.next_commit:
            write(workload.next_commit, env["PWD"])
            commit_all(env["PWD"], "Make the answer 42")
        allow(env, "max_call_usd = 100", run=True, conversations=True, check=CHECK)
        yield env | {"PYTHONPATH": str(REPOSITORY)}


def process_cost(command, env, expect="", given=""):
    measured = [sys.executable, "-S", "-c", MEASURE, *map(str, command)]
    done = subprocess.run(measured, env=env, cwd=env["PWD"], input=given, capture_output=True, text=True)
    if not re.search(expect, done.stdout):
        sys.exit(f"{command[:5]} did not do its work: {done.stdout[:500]} {done.stderr[-500:]}")
    return Cost(*map(float, done.stderr.split()[-2:]))


def above(idle, cost):
    return Cost(cost.seconds, cost.megabytes - idle.megabytes)


def through_mcp(workload):
    """The first call to a fresh server, which loads what it needs."""
    with user_with(workload) as env, Server(SERVER, env) as server:
        idle = server.peak_mb()
        seconds = timed(server.call, workload.tool, workload.expect, **workload.arguments)
        return Cost(seconds, server.peak_mb() - idle)


def command_cost(env, words, expect):
    return above(bare_python(env), process_cost([*OFFHAND, *words], env, expect))


def through_command(workload):
    with user_with(workload) as env:
        return command_cost(env, workload.words, workload.expect)


def through_a_terminal(workload):
    """For a command that asks first. Its memory is not measured."""
    with user_with(workload) as env, patch.dict(os.environ, env, clear=True), chdir(env["PWD"]):
        started = time.perf_counter()
        _, screen = on_a_terminal(workload.words, {"[y/N]": "y"})
        assert re.search(workload.expect, screen), screen
        return Cost(time.perf_counter() - started, 0)


def through_the_mod(workload):
    with user_with(workload) as env:
        event = mod_event(workload.tool, cwd=env["PWD"], **workload.arguments)
        return hook_cost(env, "mod", workload.expect, **event)


def undoing(workload):
    with user_with(workload) as env:
        process_cost([*OFFHAND, *workload.words], env, workload.expect)
        return command_cost(env, ["undo"], "(?i)restored")


def bare_python(env):
    return process_cost([sys.executable, "-IS", "-c", "pass"], env)


def hook_cost(env, hook, expect, **fields):
    event = {"session_id": str(uuid4()), "cwd": env["PWD"]} | fields
    command = [sys.executable, "-IS", Path(REPOSITORY, "hooks/run.py"), hook, "claude", REPOSITORY]
    return above(bare_python(env), process_cost(command, env, expect, json.dumps(event)))
