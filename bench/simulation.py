"""`offhand usage`'s estimates, on the shapes of real conversations. No model is run.

The file has a JSON line for each conversation: its `agent`, and `turns` with their tokens and their calls' sizes.
"""

import argparse
import gzip
import json
from collections import defaultdict

import rig  # noqa: F401  It puts the repository on the path.

from offhand.core.config import Settings
from offhand.reports import prices, usage, usage_text
from offhand.reports.digest import digest_of
from offhand.reports.transcripts.conversation import Action, LoggedConversation, Thread, ToolUse, Turn

KINDS = {
    Action.READ: ["read", "sh_read"],
    Action.SEARCH: ["search", "sh_search"],
    Action.HISTORY: ["git_read"],
    Action.EDIT: ["edit", "write"],
    Action.CHECK: ["test", "build"],
    Action.SHELL: ["sh_other", "git_write", "gh", "install"],
    Action.WAIT: ["wait"],
    Action.PLAN: ["todo"],
    Action.AGENT: ["agent"],
}
ACTIONS = {kind: action for action, kinds in KINDS.items() for kind in kinds}
START = 1_780_000_000  # The shapes hold pauses and no dates.


def step_of(call):
    action = Action.EXPLORE if call.get("explore") else ACTIONS.get(call["kind"], Action.OTHER)
    return ToolUse(action, call["i"], call["r"])


def thread_of(shapes, name):
    thread = Thread()
    time = START
    for number, shape in enumerate(shapes):
        time += shape["gap"]
        turn = Turn(
            id=f"{name} {number}",
            time=time,
            model=shape["m"],
            input=shape["inp"],
            cache_write=shape["cw"],
            hour_write=shape["cw1h"],
            cache_read=shape["cr"],
            output=shape["out"],
            text=shape["text"],
            thinking=shape["think"],
            steps=[step_of(call) for call in shape["calls"]],
            prompt=shape.get("user", 0),
            compacted=bool(shape.get("compact")),
        )
        thread.turns.append(turn)
    return thread


def conversation_of(shape):
    threads = [thread_of(shape["turns"], "main")]
    for call in (call for turn in shape["turns"] for call in turn["calls"] if call.get("sub")):
        subagent = thread_of(call["sub"], len(threads))
        subagent.subagent = True
        subagent.explore = bool(call["explore"])
        threads.append(subagent)
    return LoggedConversation(threads)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", metavar="SHAPES.jsonl.gz")
    table = prices.load(Settings())
    digests = defaultdict(list)
    with gzip.open(parser.parse_args().shapes) as lines:
        for shape in map(json.loads, lines):
            digest = digest_of(conversation_of(shape), table)
            digests[shape["agent"]].append(digest)
            digests["both"].append(digest)
    for agent in sorted(digests):
        bill = usage.bill_of(digests[agent], table)
        total = bill.total
        print(f"\n{agent}: {bill.conversations} conversations, ${total.usd:,.0f}")
        for cause, usd in usage.largest_first(total.causes):
            print(f"  {usage_text.CAUSES[cause]:<40}{usd / total.usd:>7.1%}")
        print("  simulated savings")
        for habit, usd in usage.largest_first(total.savings):
            print(f"    {usage_text.ADVICE[habit].label:<38}{usd / total.usd:>7.1%}")
        print(f"    {'offhand, net of its tool list':<38}{total.offhand_could_save / total.usd:>7.1%}")


if __name__ == "__main__":
    main()
