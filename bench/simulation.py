"""`offhand usage`'s estimates, on the shapes of real conversations. No model is run.

The file has a JSON line for each conversation: its `agent`, and `turns` with their tokens and their calls' sizes.
"""

import argparse
import gzip
import json
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import rig  # noqa: F401  It puts the repository on the path.

from offhand.core.config import Rates, Settings
from offhand.reports import carry, estimates, prices, replay, usage, usage_text
from offhand.reports.digest import digest_of
from offhand.reports.estimates import Habit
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
TODAYS_MODEL = "claude-opus-5-6"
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
    threads[0].codex = shape["agent"] == "codex"
    return LoggedConversation(threads)


def at_todays_prices(shapes):
    """Rewrite turns as Claude Opus 5.6's, with the hour-long cache: only a longer pause, or a rewrite, misses it."""
    held = 0
    for shape in shapes:
        size = shape["inp"] + shape["cw"] + shape["cr"]
        cached = held if held <= size else shape["cr"]
        if not held or shape["gap"] > 3600:
            cached = shape["cr"]
        shape |= {"m": TODAYS_MODEL, "inp": 0, "cr": cached, "cw": size - cached, "cw1h": size - cached}
        held = size
        for call in shape["calls"]:
            at_todays_prices(call.get("sub") or [])


def figures(conversations, table):
    return usage.bill_of([digest_of(conversation, table) for conversation in conversations], table).total


def opted_in(total):
    return total.offhand_could_save + sum(total.savings.get(habit, 0) for habit in estimates.BY_NOTES)


def shares(shapes, table, as_today=False):
    """Each row's share of the bill. `as_today` takes the bill with the compactions that today's client would add."""
    conversations = list(map(conversation_of, shapes))
    total = figures(conversations, table)
    whole = total.usd
    if as_today:
        whole = sum(replayed_usd(thread, table) for conversation in conversations for thread in conversation.threads)
    rows = {usage_text.ADVICE[habit][0]: total.savings.get(habit, 0) for habit in Habit}
    rows["The tools, net"] = total.offhand_could_save - total.savings.get(Habit.SMALL_TASKS, 0)
    rows["With /off: the default"] = total.offhand_could_save
    rows["With notes: opted in"] = opted_in(total)
    with patch.object(replay, "ASSUMED_RATES", Rates(0, 0, 0)):
        rows["  before the notes' cost"] = opted_in(figures(conversations, table))
    head = {"Conversations": len(shapes), "Bill": f"${whole:,.0f}"}
    return head | {label: f"{usd / whole:.1%}" for label, usd in rows.items()}


def replayed_usd(thread, table):
    requests = carry.price(thread, table, 1, set())
    first = requests[0]
    opening = (first.size - first.turn.cache_read) * (first.fresh_price - first.read_price)  # A replay starts after it.
    return opening + sum(replay.cost_by_day(replay.loads_of(requests), replay.Compacting()).values())


def print_table(title, columns):
    print(f"\n{title}\n{'':<28}" + "".join(f"{name:>14}" for name in columns))
    for label in next(iter(columns.values())):
        print(f"{label:<28}" + "".join(f"{column[label]:>14}" for column in columns.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", metavar="SHAPES.jsonl.gz")
    with gzip.open(parser.parse_args().shapes) as lines:
        shapes = list(map(json.loads, lines))
    table = prices.load(Settings())
    claude = [shape for shape in shapes if shape["agent"] == "claude"]
    codex = [shape for shape in shapes if shape["agent"] == "codex"]
    groups = {"all": shapes, "Claude Code": claude, "Codex": codex}
    print_table("As logged", {name: shares(group, table) for name, group in groups.items()})
    for shape in claude:
        at_todays_prices(shape["turns"])
    today = partial(shares, as_today=True)
    recent = [shape for shape in claude if shape["month"] >= "2026-04"]
    columns = {"all": today(claude, table), "from April": today(recent, table)}
    gloomy = patch.multiple(estimates, RESEARCH_SUCCESS=0.5, IMPLEMENT_SUCCESS=0.5)
    with gloomy, patch.object(replay, "AFTER_NOTE", (10, 35_000)):
        columns["gloomy"] = today(claude, table)
    free_reads = {TODAYS_MODEL: replace(table.of(TODAYS_MODEL), cached=0)}
    columns["free reads"] = today(claude, replace(table, models=free_reads))
    print_table(f"Claude Code at the prices of {TODAYS_MODEL}, with the hour-long cache", columns)


if __name__ == "__main__":
    main()
