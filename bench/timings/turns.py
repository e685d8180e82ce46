"""A scripted job of 100 turns: how much of each request repeats the one before, and offhand's own time for a turn."""

import json
import os
import random
import re
import shutil
import statistics
import time
from itertools import pairwise
from pathlib import Path

from rig import Server, allow, new_user, sized

# isort: split
from support.packages import DJANGO, source_package
from support.product import SERVER, commit_all
from support.provider import Provider, use
from support.shop import create, edit, run

from timings.row import Row

ALLOWANCE = 0.03
CHECK = "test -f notes/turn0.txt"  # Like the worker's commands it takes no time, so all that is measured is offhand's.


def script(project):
    """Return the calls, one to a turn. Of ten, four read, two search, two edit, and two run a command."""
    sources = [path for path in sorted(project.rglob("*.py")) if 6000 < path.stat().st_size < 60_000]
    sources = [path for path in sources if "tests" not in path.relative_to(project).parts]
    calls = []
    for number, path in enumerate(random.Random(0).sample(sources, sized(10, 1))):
        name = path.relative_to(project).as_posix()
        text = path.read_text()
        definition = next(line for line in text.splitlines() if "def " in line and text.count(line) == 1)
        function = re.search(r"def (\w+)", definition)[1]
        calls += [
            ("search", {"pattern": f"def {function}"}),
            ("outline", {"path": name}),
            ("read_file", {"path": name, "start": 1, "end": 80}),
            ("read_file", {"path": name, "start": 81, "end": 160}),
            ("search", {"pattern": path.stem, "path": str(Path(name).parent)}),
            edit(name, definition, f"{definition}  # Turn {number}."),
            create(f"notes/turn{number}.txt", f"{function}\n"),
            run(f"head -20 {name}"),
            ("read_file", {"path": name, "start": 1, "end": 40}),
            ("check", {}),
        ]
    return calls


def job(folder, window):
    """Return the count of files, the calls, the requests, and at each the clock and the server's processor time."""
    with Provider(models=[{"id": "one", "max_input_tokens": window}]) as provider, new_user(provider) as env:
        project = Path(env["PWD"])
        shutil.copytree(source_package(DJANGO) / folder, project, dirs_exist_ok=True)
        commit_all(project)
        allow(env, run=True)
        calls = script(project)
        replies = iter([*map(use, calls), "DONE"])
        clock = []

        def model(_):
            clock.append((time.perf_counter(), server.processor_seconds()))
            return next(replies)

        provider.play(model)
        with Server(SERVER, env) as server:
            verdict = server.call("implement", "^(OK|RUNNING)", task="Mark some functions", check=CHECK)
            while verdict.startswith("RUNNING"):
                verdict = server.call("implement", "^(OK|RUNNING)", job=re.search(r'job="(\w+)"', verdict)[1])
        assert len(provider.requests) == len(calls) + 1
        assert not any(request.last.startswith("Error") for request in provider.requests)
        files = sum(path.is_file() and ".git" not in path.parts for path in project.rglob("*"))
        return files, calls, provider.requests, clock


def repeated_share(requests):
    """Return the share of the bytes that repeat the request before, in the order in which providers cache them."""
    sent = [json.dumps([request.body["tools"], request.body["messages"]]) for request in requests]
    return sum(len(os.path.commonprefix(pair)) for pair in pairwise(sent)) / sum(map(len, sent))


def long_jobs():
    for folder, window in sized([("django/utils", 16_384), (".", 1_000_000)], [("django/utils", 16_384)]):
        files, calls, requests, clock = job(folder, window)
        print(f"In a window of {window:,} tokens, {repeated_share(requests):.0%} of the bytes repeat the last request.")
        own = (clock[-1][1] - clock[0][1]) / len(calls)
        yield Row(f"MCP: a turn's own processor time, {files:,} files", "the allowance", [(own, ALLOWANCE)], 1)
        turns = zip(calls, pairwise(clock), strict=True)
        waits = [after[0] - before[0] for (tool, _), (before, after) in turns if tool not in ("run", "check")]
        mean = statistics.mean(waits)
        yield Row(f"MCP: a turn without a command, {files:,} files", "the allowance", [(mean, ALLOWANCE)], 1)
