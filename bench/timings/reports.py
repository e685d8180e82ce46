"""`offhand usage` beside ccusage, on the transcripts under a home folder, and `offhand savings` on a long ledger."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from rig import OPTIONS, in_turns, sized, timed

# isort: split
from support.ledgers import row
from support.programs import CACHE, program

from offhand.core.call import Usage
from timings.row import Row

OFFHAND = [sys.executable, "-m", "offhand"]
PEER_NAMES = ["inputTokens", "cacheCreationTokens", "cacheReadTokens", "outputTokens"]
# A process starts at its parent's peak, so a small one has to ask.
PEAK = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)\n"
PEAK += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"


def output(command, home, state):
    """Nothing is written under `home`."""
    env = {"HOME": str(home), "XDG_STATE_HOME": str(state), "XDG_CONFIG_HOME": str(state), "PATH": os.environ["PATH"]}
    env["PYTHONPYCACHEPREFIX"] = str(CACHE / "bytecode")
    return subprocess.run(command, env=env, capture_output=True, check=True).stdout


def peak_mb(command, home, state):
    """Of the largest process, on a first run."""
    shutil.rmtree(state, ignore_errors=True)
    return int(output([sys.executable, "-c", PEAK, *map(str, command)], home, state)) / 1000


def beside_ccusage():
    if OPTIONS.transcripts:
        with tempfile.TemporaryDirectory() as scratch:
            yield from both_reports(OPTIONS.transcripts.resolve(), Path(scratch, "state"))


def both_reports(home, state):
    usage = [*OFFHAND, "usage", "--json"]
    # The native program, without the Node script that starts it.
    peer = [next(program("ccusage").parent.glob("@ccusage/*/bin/ccusage")), "daily", "--json", "--offline"]
    ours = json.loads(output(usage, home, state))
    theirs = json.loads(output(peer, home, state))["totals"]
    for (name, count), peer_name in zip(ours["tokens"].items(), PEER_NAMES, strict=True):
        print(f"`usage` counts {count:,} {name} tokens, and ccusage {theirs[peer_name]:,}.")

    def first_run():
        shutil.rmtree(state)
        return timed(output, usage, home, state)

    rows = in_turns(9, first_run, *(partial(timed, output, command, home, state) for command in (usage, peer)))
    memory = peak_mb(usage, home, state) / peak_mb(peer, home, state)
    yield Row("Command: `usage`, first run", "ccusage", [(first, peers) for first, _, peers in rows], 2, memory)
    yield Row("Command: `usage`, later runs", "ccusage", [(later, peers) for _, later, peers in rows], 0.5)


def long_ledger():
    """Rows spread over a year. A call is recorded before each run."""
    now = time.time()
    workers = [vars(Usage("flash", "paid", requests=1))]
    counts = sized(1_000_000, 100), 10

    def add_and_report(state, times):
        with Path(state, "offhand/usage.jsonl").open("a") as file:
            file.writelines(json.dumps(row(ts=ts, models=workers)) + "\n" for ts in times)
        return timed(output, [*OFFHAND, "savings"], state / "nobody", state)

    with tempfile.TemporaryDirectory() as scratch:
        states = [Path(scratch, str(count)) for count in counts]
        for count, state in zip(counts, states, strict=True):
            Path(state, "offhand").mkdir(parents=True)
            add_and_report(state, (now - 31 * ago for ago in range(count, 0, -1)))
        pairs = in_turns(21, *(partial(add_and_report, state, [now]) for state in states))
    yield Row(f"Command: `savings`, later runs on {counts[0]:,} rows", "on ten", pairs, 2)
