"""Replay the shapes of real conversations through the hints' rules, at several thresholds. No model is run.

bench/simulation.py describes the file.
"""

import argparse
import gzip
import json
from collections import Counter, defaultdict
from itertools import groupby

from simulation import conversation_of

# isort: split
from offhand.core.config import Settings
from offhand.core.shell_commands import Purpose
from offhand.hooks import offers
from offhand.hooks.hints import LOOKS_BEFORE_HINT, ROUNDS_BEFORE_HINT, WorkSoFar
from offhand.reports import carry, prices
from offhand.reports.transcripts.conversation import Action

PURPOSES = {
    Action.READ: Purpose.READ,
    Action.SEARCH: Purpose.SEARCH,
    Action.HISTORY: Purpose.HISTORY,
    Action.EDIT: Purpose.EDIT,
    Action.CHECK: Purpose.CHECK,
    Action.PLAN: Purpose.NONE,
    Action.WAIT: Purpose.NONE,
}
WRAPPING = len("PostToolBatch hook additional context: ") + 40  # The client's label, and the message around it.
SIZES = {"research": len(offers.RESEARCH) + WRAPPING, "implement": len(offers.NEXT_ROUND) + 60 + WRAPPING}
SHORTEST_RUN = 3
AS_SET = "as set"


def purposes(request):
    return [PURPOSES.get(step.action, Purpose.OTHER) for step in request.turn.steps]


def by_prompt(requests):
    prompts = []
    for request in requests:
        if request.turn.prompt or not prompts:
            prompts.append([])
        prompts[-1].append(request)
    return prompts


def exploring_runs(requests):
    """The positions of each run of read-only turns."""

    def only_looks(position):
        step = purposes(requests[position])
        return bool(step) and all(purpose.only_looks for purpose in step)

    runs = [list(run) for looks, run in groupby(range(len(requests)), only_looks) if looks]
    return [run for run in runs if len(run) >= SHORTEST_RUN]


def fix_loops(requests):
    """From the first edit to the end of the last round, where there are two rounds or more."""
    work = WorkSoFar()
    edits = [position for position, request in enumerate(requests) if Purpose.EDIT in purposes(request)]
    end = 0
    for position, request in enumerate(requests):
        rounds_before = work.rounds
        work.follow(purposes(request))
        if work.rounds > rounds_before:
            end = position
    return [range(edits[0], end + 1)] if work.rounds > 1 else []


def approved_plans(shape, requests):
    """The ids of the turns in which a plan was approved."""
    ids = set()
    for turn, request in zip(shape["turns"], requests, strict=True):
        if any(call["tool"] == "ExitPlanMode" and not call.get("err") for call in turn["calls"]):
            ids.add(request.turn.id)
    return ids


def hint_position(requests, plans, agent, tool, threshold):
    """The turn after which the hint comes, if it does."""
    work = WorkSoFar()
    is_due = work.is_exploring if tool == "research" else work.is_looping
    for position, request in enumerate(requests):
        if tool == "implement" and request.turn.id in plans:
            return position
        steps = [[purpose] for purpose in purposes(request)] if agent == "codex" else [purposes(request)]
        for step in steps:
            work.follow(step)
            if is_due(threshold):
                return position
    return None


def replay(requests, plans, token, agent, thresholds):
    """Dollars and counts for one conversation. A turn that is in both a run and a loop counts once."""
    sums = Counter()
    in_context = set()  # The tools of the hints from earlier prompts.
    for prompt in by_prompt(requests):
        if any(request.turn.compacted for request in prompt):
            in_context.clear()
        turns = defaultdict(set)
        for tool, threshold in thresholds.items():
            stretches = exploring_runs(prompt) if tool == "research" else fix_loops(prompt)
            takeable = {turn for stretch in stretches for turn in stretch}
            turns["all"] |= takeable
            if tool in in_context:
                turns["after any"] |= takeable
            position = hint_position(prompt, plans, agent, tool, threshold)
            if position is not None:
                later = {turn for turn in takeable if turn > position}
                turns["after"] |= later
                turns["after any"] |= later
                in_context.add(tool)
                sums["hints"] += 1
                sums["idle"] += not later
                sums["cost"] += prompt[position].carry * SIZES[tool] / token
        for name, positions in turns.items():
            sums[name] += sum(prompt[turn].usd for turn in positions)
    return sums


def trials(agent):
    """Each hint alone at several thresholds, and then both as they are set."""
    alone = {f"research after {looks}": {"research": looks} for looks in range(1, 6)}
    alone |= {f"implement after {rounds}": {"implement": rounds} for rounds in (1, 2)}
    return alone | {AS_SET: {"research": LOOKS_BEFORE_HINT[agent], "implement": ROUNDS_BEFORE_HINT}}


def measure(path):
    table = prices.load(Settings())
    results = defaultdict(Counter)
    bills = Counter()
    with gzip.open(path) as lines:
        for shape in map(json.loads, lines):
            agent = shape["agent"]
            threads = conversation_of(shape).threads
            token = carry.token_size(threads)
            priced = [carry.price(thread, table, token, set()) for thread in threads]
            bills[agent] += sum(request.usd for requests in priced for request in requests)
            plans = approved_plans(shape, priced[0])
            for name, thresholds in trials(agent).items():
                results[agent, name].update(replay(priced[0], plans, token, agent, thresholds))
    return results, bills


def show(name, sums, bill):
    shares = [sums["all"] / bill, sums["after"] / sums["all"], sums["after any"] / sums["all"]]
    shares.append(sums["idle"] / sums["hints"])
    columns = "".join(f"{share:>12.1%}" for share in shares)
    print(f"{name:<28}{columns}{sums['hints']:>8,}{sums['cost'] / bill:>9.3%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", metavar="SHAPES.jsonl.gz")
    results, bills = measure(parser.parse_args().shapes)
    headings = "".join(f"{text:>12}" for text in ("of the bill", "after hint", "after any", "idle hints"))
    print(f"{'':<28}{headings}{'hints':>8}{'cost':>9}")
    for (agent, name), sums in results.items():
        show(f"{agent}, {name}", sums, bills[agent])
    show(f"both, {AS_SET}", sum((results[agent, AS_SET] for agent in bills), Counter()), bills.total())


if __name__ == "__main__":
    main()
