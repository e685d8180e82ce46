"""`offhand usage` beside ccusage, on the transcripts under a home folder, and `offhand savings` on a long ledger."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from rig import compare, in_turns, show, timed

# isort: split
from support.ledgers import row
from support.programs import CACHE, program
from support.transcripts import Transcript, write_rows

from offhand.core.call import Usage

OFFHAND = [sys.executable, "-m", "offhand"]
PEER_NAMES = ["inputTokens", "cacheCreationTokens", "cacheReadTokens", "outputTokens"]
ROWS = 1_000_000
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


def beside_ccusage(home, state):
    usage = [*OFFHAND, "usage", "--json"]
    # The native program, without the Node script that starts it.
    peer = [next(program("ccusage").parent.glob("@ccusage/*/bin/ccusage")), "daily", "--json", "--offline"]
    ours = json.loads(output(usage, home, state))
    theirs = json.loads(output(peer, home, state))["totals"]
    files = [*home.glob(".claude/projects/**/*.jsonl"), *home.glob(".codex/*sessions/**/*.jsonl")]
    megabytes = sum(path.stat().st_size for path in files) / 1e6
    print(f"{megabytes:,.0f} MB, {ours['conversations']:,} conversations, {ours['requests']:,} requests")
    for (name, count), peer_name in zip(ours["tokens"].items(), PEER_NAMES, strict=True):
        detail = f"{count:,}; ccusage {theirs[peer_name]:,}"
        show(f"{name} tokens, difference", detail, abs(count - theirs[peer_name]), 0, "{:,}")
    show(
        "cost", f"${ours['cost_usd']:,.2f}; ccusage ${theirs['totalCost']:,.2f}", ours["cost_usd"] / theirs["totalCost"]
    )

    def first_run():
        shutil.rmtree(state)
        return timed(output, usage, home, state)

    rows = in_turns(9, first_run, *(partial(timed, output, command, home, state) for command in (usage, peer)))
    compare("usage, first run", [(first, peers) for first, _, peers in rows], "ccusage", 2)
    compare("usage, later runs", [(later, peers) for _, later, peers in rows], "ccusage", 0.5)
    show("peak memory", f"ccusage {peak_mb(peer, home, state):.0f} MB", peak_mb(usage, home, state), form="{:.0f} MB")


def memory(scratch):
    """One conversation of 2,000 reads, whose results differ only in size."""
    peaks = []
    for tokens in (40_000, 400):
        transcript = Transcript()
        for _ in range(2000):
            transcript.read(tokens)
        write_rows(scratch / ".claude/projects/one/one.jsonl", transcript.rows)
        peaks.append(peak_mb([*OFFHAND, "usage"], scratch, scratch / "state"))
    show("memory for 100 times the bytes", "{:.0f} MB; from {:.0f} MB".format(*peaks), peaks[0] / peaks[1])


def long_ledger(scratch):
    """Rows spread over a year. A call is recorded before each run."""
    now = time.time()
    workers = [vars(Usage("flash", "paid", requests=1))]
    ledgers = {count: scratch / f"state-{count}/offhand/usage.jsonl" for count in (ROWS, 10)}

    def add_and_report(count, times):
        with ledgers[count].open("a") as file:
            file.writelines(json.dumps(row(ts=ts, models=workers)) + "\n" for ts in times)
        return timed(output, [*OFFHAND, "savings"], scratch / "nobody", ledgers[count].parents[1])

    for count, path in ledgers.items():
        path.parent.mkdir(parents=True)
        seconds = add_and_report(count, (now - 31 * ago for ago in range(count, 0, -1)))
        show(f"savings, first run on {count:,} rows", "", seconds, form="{:.1f} s")
    rows = in_turns(21, *(partial(add_and_report, count, [now]) for count in ledgers))
    compare("savings, later runs on a million", rows, "on ten", 2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "home", nargs="?", type=Path, default=Path.home(), help="holds .claude or .codex (default: yours)"
    )
    home = parser.parse_args().home.resolve()
    with tempfile.TemporaryDirectory() as folder:
        beside_ccusage(home, Path(folder, "state"))
        memory(Path(folder))
        long_ledger(Path(folder))
