"""Replay a thread with one habit changed, and say what that would have saved. No model is run."""

from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from offhand.reports.carry import Priced
from offhand.reports.transcripts.conversation import Action

USE = 0.5  # How many of its chances an agent gives to a tool. Explore is handed over by a hook, every time.
RESEARCH_SUCCESS = 0.75
IMPLEMENT_SUCCESS = 0.7
SHORTEST_RUN = 3  # Turns.
BRIEF_SHARE = 0.25  # Of the edits' size: what the agent types to `implement`.
READ_BACK_SHARE = 0.5  # Of the edits, or of the exploring's results: what the agent then reads after all.
CALL_TOKENS = 150
REPLY_TOKENS = 600
COMPACT_AT = 167_000
PAUSE_SECONDS = 3600
SUMMARY_TOKENS = 5000
RESTART_TOKENS = 30_000  # What a context holds beyond the fixed prompt, once the agent has found its place again.

_LOOKING = {Action.READ, Action.SEARCH, Action.HISTORY}
_LOOPING = {*_LOOKING, Action.EDIT, Action.CHECK, Action.WAIT, Action.PLAN}


class Habit(StrEnum):
    EXPLORING = "exploring"
    FIX_LOOPS = "fix_loops"
    LONG_CONTEXT = "long_context"
    LONG_PAUSES = "long_pauses"


class Chance(NamedTuple):
    habit: Habit
    request: Priced  # Where it starts.
    saving_usd: float


def chances(requests: Sequence[Priced]) -> Iterator[Chance]:
    for stretch in _stretches(requests):
        start, end = _fix_loop(stretch)
        yield from _exploring(stretch[:start])
        yield from _implemented(stretch[start:end])
        yield from _exploring(stretch[end:])
    yield from _restarts(requests, Habit.LONG_CONTEXT, lambda size, _: size > COMPACT_AT)
    yield from _restarts(requests, Habit.LONG_PAUSES, lambda _, pause: pause > PAUSE_SECONDS)


def explore_chance(requests: Sequence[Priced]) -> Chance:
    """The parent's call and the answer that it reads stay as they were."""
    return Chance(Habit.EXPLORING, requests[0], RESEARCH_SUCCESS * sum(request.usd for request in requests))


def summary_usd(request: Priced, size: float) -> float:
    """What it costs to have a context of this size summarised, while it is in the cache."""
    return size * request.read_price + SUMMARY_TOKENS * request.output_price


def _actions(request: Priced) -> set[Action]:
    return {step.action for step in request.turn.steps}


def _stretches(requests: Sequence[Priced]) -> Iterator[list[Priced]]:
    """Runs of turns in which the agent works on the code by itself."""
    stretch: list[Priced] = []
    for request in requests:
        actions = _actions(request)
        alone = bool(actions) and actions <= _LOOPING
        if stretch and (request.turn.prompt or not alone):
            yield stretch
            stretch = []
        if alone:
            stretch.append(request)
    yield stretch


def _fix_loop(stretch: Sequence[Priced]) -> tuple[int, int]:
    """From the first edit to the last check after it."""
    start = end = None
    for number, request in enumerate(stretch):
        for step in request.turn.steps:
            if step.action is Action.EDIT and start is None:
                start = number
            elif step.action is Action.CHECK and start is not None:
                end = number + 1
    if start is None or end is None:
        return 0, 0
    return start, end


def _exploring(stretch: Sequence[Priced]) -> Iterator[Chance]:
    for looking, group in groupby(stretch, lambda request: _actions(request) <= _LOOKING):
        run = list(group)
        if looking:
            read_back = READ_BACK_SHARE * sum(request.results for request in run)
            yield from _handed_over(Habit.EXPLORING, run, RESEARCH_SUCCESS, CALL_TOKENS, read_back)


def _implemented(loop: Sequence[Priced]) -> Iterator[Chance]:
    edits = 0.0
    for request in loop:
        if Action.EDIT in _actions(request):
            edits += request.visible
    typed = CALL_TOKENS + BRIEF_SHARE * edits
    return _handed_over(Habit.FIX_LOOPS, loop, IMPLEMENT_SUCCESS, typed, READ_BACK_SHARE * edits)


def _handed_over(
    habit: Habit, run: Sequence[Priced], success: float, typed: float, read_back: float
) -> Iterator[Chance]:
    """The call is paid for in any case. If it succeeds, one turn of reading back takes the place of the run.

    A run that would have lost counts too: an agent cannot tell beforehand.
    """
    if len(run) < SHORTEST_RUN:
        return
    first = run[0]
    alone = 0.0
    for request in run:
        added = max(request.turn.output, request.visible) + request.results
        alone += first.size * request.read_price + request.turn.output * request.output_price + added * request.carry
    round_trip = first.size * first.read_price
    carry = run[-1].carry
    call = round_trip + typed * (first.output_price + carry) + REPLY_TOKENS * carry
    saving = success * (alone - round_trip - read_back * carry) - call
    yield Chance(habit, first, USE * saving)


def _restarts(requests: Sequence[Priced], habit: Habit, is_due: Callable[[float, float], bool]) -> Iterator[Chance]:
    """Start again from a summary whenever that `is_due`, given the context's size and the pause before a request."""
    restart_size = requests[0].size + RESTART_TOKENS
    previous = requests[0]
    start = None
    dropped = saving = 0.0
    for request in requests:
        if request.turn.compacted:
            dropped = 0
        size = request.size - dropped
        if size > restart_size + RESTART_TOKENS and is_due(size, request.turn.time - previous.turn.time):
            if start:
                yield Chance(habit, start, saving)
            start = request
            saving = -summary_usd(request, size) - RESTART_TOKENS * (request.fresh_price - request.held_price)
            dropped = request.size - restart_size
        if dropped:
            dropped = min(dropped, max(request.size - restart_size, 0))
            saving += dropped * request.held_price
        previous = request
    if start:
        yield Chance(habit, start, saving)
