"""Time every feature through every interface, with an instant model. Prints one table, the worst ratio first."""

import argparse
import http.client
import json
import math
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import workloads
from interfaces import OFFHAND, bare_python, hook_cost, process_cost, through_command, through_mcp, undoing, user_with
from rig import Server, in_turns, medians, new_user, peer, timed
from workloads import ANSWER, Workload

# isort: split
from support.product import SERVER, git
from support.provider import Provider, say

from offhand.core.config import Settings

TASK = "Summarise this in one line: " + "The meeting moved to Tuesday, and the budget was approved. " * 8
SILENT = r"\A\Z"


@dataclass(frozen=True)
class Row:
    measure: str
    against: str
    pairs: list  # Seconds for both sides, in each round.
    limit: float  # The ratio that we hold it to. Rows are ordered by how much of it they use.
    memory: float | None = None  # The ratio of the peaks.

    @property
    def ratio(self):
        """The median of each round's own, which holds still while a shared machine's speed drifts."""
        return medians([(ours / theirs,) for ours, theirs in self.pairs])[0]

    @property
    def strain(self):
        return max(self.ratio, self.memory or 0) / self.limit

    def __str__(self):
        ours, theirs = map(milliseconds, medians(self.pairs))
        memory = "" if self.memory is None else f"{self.memory:.1f}"
        return f"| {self.measure} | {ours} | {self.against} | {theirs} | {self.ratio:.2f} | {memory} |"


def milliseconds(seconds):
    return f"{seconds * 1e3:,.{0 if seconds > 0.02 else 1}f}"


def growth(name, cost_at):
    rounds = in_turns(3, partial(cost_at, 10), partial(cost_at, 1))
    pairs = [(large.seconds, small.seconds) for large, small in rounds]
    large_peak, small_peak = medians([(large.megabytes, small.megabytes) for large, small in rounds])
    memory = max(large_peak, 1) / max(small_peak, 1)  # Less than a megabyte is noise.
    return Row(f"{name} × 10", "× 1", pairs, 10, memory)


def scaled(interface, workload_at):
    return lambda scale: interface(workload_at(scale))


def features():
    for name, workload_at in workloads.TOOLS.items():
        yield growth(f"MCP: {name}", scaled(through_mcp, workload_at))
    for name, workload_at in (workloads.TOOLS | workloads.COMMANDS).items():
        yield growth(f"Command: {name}", scaled(through_command, workload_at))
    yield growth("Command: Undo, 20 files", scaled(undoing, workloads.comments))


def hooks():
    def explore(workload):
        asked = {"description": "Find it", "prompt": workload.arguments["question"]}
        with user_with(workload) as env:
            facts = {"server": {"isConnected": True}, "verdicts": {"research": {"decision": "allow"}}, "verdict": {}}
            return hook_cost(env, "mod", workload.expect, event="explore", tool_input=asked, **facts)

    yield growth("Hook: Explore answered, 400 files", scaled(explore, workloads.research))
    with user_with(workloads.one_line_edit(1)) as env:

        def shell(scale):
            output = "x" * 30_000 * scale
            return {"tool_name": "Bash", "tool_input": {"command": "pytest -q | tail"}, "tool_response": output}

        def hint(scale):
            return hook_cost(env, "hint", SILENT, hook_event_name="PostToolBatch", tool_calls=[shell(scale)])

        yield growth("Hook: hint, 30 kB of output", hint)
        read = {"tool_name": "Read", "tool_input": {"file_path": "all.py", "limit": 20}}
        usual = {
            "reminder": partial(hook_cost, env, "reminder", "^offhand:"),
            "hint, silent": partial(hint, 1),
            "read guard, silent": partial(hook_cost, env, "guard", SILENT, **read),
            "rerun guard, silent": partial(hook_cost, env, "guard", SILENT, **shell(1)),
        }
        for name, hook in usual.items():
            pairs = [(ours.seconds, bare.seconds) for ours, bare in in_turns(101, hook, partial(bare_python, env))]
            yield Row(f"Hook: {name}", "bare Python", pairs, 3)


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

    def beside_a_start(workload):
        with user_with(workload) as env:
            return process_cost([*OFFHAND, *workload.words], env, workload.expect).seconds, time_to_list(SERVER, env)

    for name, workload in {"--files": question, "--files --out": locale}.items():
        pairs = [pair for (pair,) in in_turns(21, partial(beside_a_start, workload))]
        yield Row(f"Command: `delegate {name}`", "the server's start", pairs, 0.33)


def large_jobs():
    def seconds(workload):
        return through_mcp(workload).seconds

    catalogues = (partial(seconds, make(10)) for make in (workloads.yaml_messages, workloads.json_messages))
    yield Row("MCP: 10,000 messages in YAML", "JSON", in_turns(3, *catalogues), 2)

    forty = workloads.comments(2)
    slow = replace(forty, model=lambda request: time.sleep(1) or forty.model(request))
    ideal = math.ceil(40 / Settings.parallel)
    yield Row("MCP: 40 files, 1 s model", "the ideal", in_turns(3, partial(seconds, slow), lambda: ideal), 1.3)

    def checkout():
        with user_with(job) as env:
            return timed(git, "worktree", "add", "--detach", Path(env["HOME"], "other"), cwd=env["PWD"])

    job = workloads.code_change(10)
    yield Row("MCP: implement, 4,000 files", "`git worktree add`", in_turns(3, partial(seconds, job), checkout), 10)


PARTS = {part.__name__: part for part in (beside_the_peer, short_commands, large_jobs, hooks, features)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    # The hooks ignore the variable that says where bytecode goes.
    subprocess.run([sys.executable, "-m", "compileall", "-q", Path(SERVER[1]).with_name("offhand")], check=True)
    rows = []
    for name in parser.parse_args().only:
        for row in PARTS[name]():
            print(row, file=sys.stderr, flush=True)
            rows.append(row)
    print("| Measure | ms | Against | ms | Time | Memory |\n|---|--:|---|--:|--:|--:|")
    for row in sorted(rows, key=lambda row: -row.strain):
        print(row)
    for row in rows:
        if row.strain > 1:
            print(f"Over its limit of {row.limit:g}: {row.measure}")


if __name__ == "__main__":
    main()
