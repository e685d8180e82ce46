"""The server's start and a call's overhead beside the peer's, and the short commands."""

import http.client
import json
import time
from contextlib import closing
from functools import partial

from rig import Server, in_turns, medians, new_user, peer, timed

# isort: split
from support.product import SERVER
from support.provider import Provider, say

from timings import workloads
from timings.interfaces import OFFHAND, process_cost, user_with
from timings.row import Row
from timings.workloads import ANSWER, Workload

TASK = "Summarise this in one line: " + "The meeting moved to Tuesday, and the budget was approved. " * 8


def time_to_list(command, env):
    started = time.perf_counter()
    with Server(command, env) as server:
        server.ask("tools/list", {})
        return time.perf_counter() - started


def delegate(server, times=1):
    return timed(server.call, "delegate", ANSWER, times, task=TASK)


def overheads(provider, ours, theirs):
    """A call's round trip, less a bare request to the same model."""

    def bare_request():
        body = json.dumps({"model": "flash", "messages": [{"role": "user", "content": TASK}]}).encode()
        with closing(http.client.HTTPConnection(*provider.server_address)) as connection:
            connection.request("POST", "/v1/chat/completions", body)
            connection.getresponse().read()

    rounds = in_turns(1001, partial(delegate, ours), partial(delegate, theirs), partial(timed, bare_request))
    bare = medians(rounds)[-1]
    return [(our_call - bare, their_call - bare) for our_call, their_call, _ in rounds]


def beside_the_peer():
    command, variables = peer()
    with Provider(ANSWER) as provider, new_user(provider) as env:
        sides = [(SERVER, env), (command, env | variables)]
        starts = in_turns(41, *(partial(time_to_list, *side) for side in sides))
        yield Row("MCP: start to `tools/list`", "Cheaplane", starts, 0.85)
        with Server(*sides[0]) as ours, Server(*sides[1]) as theirs:
            yield Row("MCP: overhead, calls in a row", "Cheaplane", overheads(provider, ours, theirs), 1)
            provider.play(say(ANSWER, headers={"Connection": "close"}))
            yield Row("MCP: overhead, new connection", "Cheaplane", overheads(provider, ours, theirs), 1)
            provider.play(lambda _: time.sleep(1) or ANSWER)
            crowds = in_turns(3, partial(delegate, ours, 64), partial(delegate, ours))
            yield Row("MCP: 64 calls at once, 1 s model", "one call", crowds, 1.3)


def short_commands():
    files = {"notes.txt": TASK}
    question = Workload("delegate", {"task": "Summarise.", "files": ["notes.txt"]}, ANSWER, files=files)
    locale = workloads.translation("app.json", json.dumps(workloads.messages(5), indent=2))

    commands = {
        "delegate --files": question,
        "delegate --files --out": locale,
        "allow --list": Workload("allow", {"list": []}, "project"),
    }

    def beside_a_start(workload):
        with user_with(workload) as env:
            return process_cost([*OFFHAND, *workload.words], env, workload.expect).seconds, time_to_list(SERVER, env)

    for name, workload in commands.items():
        pairs = [pair for (pair,) in in_turns(21, partial(beside_a_start, workload))]
        yield Row(f"Command: `{name}`", "the server's start", pairs, 0.33)
