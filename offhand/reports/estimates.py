"""What changed habits would have saved in a thread. Each is replayed on top of those before it, so they add up."""

from collections.abc import Iterator, Sequence
from datetime import date
from enum import StrEnum
from itertools import groupby

from offhand.core.credit import IDLE_TOKENS
from offhand.reports.carry import Priced
from offhand.reports.replay import Compacting, Load, cost_by_day, loads_of
from offhand.reports.transcripts.conversation import Action, Thread

USE = 0.5  # How many of its chances an agent gives to a tool. Explore is handed over every time.
OFF_USE = 1 / 3  # How many small tasks a person gives to /off. It is a guess.
RESEARCH_SUCCESS = 0.75
IMPLEMENT_SUCCESS = 0.7
SHORTEST_RUN = 3  # Turns, as is the next.
SMALL_TASK = 20
BRIEF_SHARE = 0.25  # Of the edits' size: what the agent types to `implement`.
READ_BACK_SHARE = 0.5  # Of the edits, or of the exploring's results: what the agent then reads after all.
CALL_TOKENS = 150
REPLY_TOKENS = 600
COMPACT_AT = 134_000

_LOOKING = {Action.READ, Action.SEARCH, Action.HISTORY}
_LOOPING = {*_LOOKING, Action.EDIT, Action.CHECK, Action.WAIT, Action.PLAN}


class Habit(StrEnum):
    EXPLORING = "exploring"
    FIX_LOOPS = "fix_loops"
    SMALL_TASKS = "small_tasks"
    COMPACTIONS = "compactions"
    LONG_PAUSES = "long_pauses"
    LONG_CONTEXT = "long_context"
    CODEX_CONTEXT = "codex_context"


BY_DEFAULT = (Habit.EXPLORING, Habit.FIX_LOOPS, Habit.SMALL_TASKS)
BY_NOTES = (Habit.COMPACTIONS, Habit.LONG_PAUSES, Habit.LONG_CONTEXT)


def savings(thread: Thread, requests: Sequence[Priced]) -> Iterator[tuple[Habit, date, float]]:
    if thread.explore:  # The parent's call and the answer that it reads stay as they were.
        yield Habit.EXPLORING, requests[0].day, RESEARCH_SUCCESS * sum(request.usd for request in requests)
        return
    loads = loads_of(requests)
    before = cost_by_day(loads, Compacting())
    for habit, compacting in _changes(thread, loads):
        after = cost_by_day(loads, compacting)
        for day, usd in after.items():
            yield habit, day, before[day] - usd
        before = after


def _changes(thread: Thread, loads: Sequence[Load]) -> Iterator[tuple[Habit, Compacting]]:
    """Apply each habit to the loads in turn, and yield it with how the context is compacted from then on."""
    tasks = _tasks(loads)
    loops = []
    for stretch in (stretch for task in tasks for stretch in _runs(task, _LOOPING)):
        start, end = _fix_loop(stretch)
        loops.append(stretch[start:end])
        for run in _runs(stretch[:start], _LOOKING) + _runs(stretch[end:], _LOOKING):
            _call_tool(run, RESEARCH_SUCCESS, 0, sum(load.request.results for load in run))
    yield Habit.EXPLORING, Compacting()
    for loop in loops:
        edits = sum(load.request.visible for load in loop if Action.EDIT in _actions(load))
        _call_tool(loop, IMPLEMENT_SUCCESS, BRIEF_SHARE * edits, edits)
    yield Habit.FIX_LOOPS, Compacting()
    if thread.codex:
        yield Habit.CODEX_CONTEXT, Compacting(COMPACT_AT)
    elif not thread.subagent:
        for task in filter(_is_small, tasks):
            _scale(task, 1 - OFF_USE * IMPLEMENT_SUCCESS)
            task[0].added += OFF_USE * REPLY_TOKENS
        yield Habit.SMALL_TASKS, Compacting()
        yield Habit.COMPACTIONS, Compacting(by_note=True)
        yield Habit.LONG_PAUSES, Compacting(by_note=True, idle_tokens=IDLE_TOKENS)
        yield Habit.LONG_CONTEXT, Compacting(COMPACT_AT, by_note=True, idle_tokens=IDLE_TOKENS)


def _actions(load: Load) -> set[Action]:
    return {step.action for step in load.request.turn.steps}


def _tasks(loads: Sequence[Load]) -> list[list[Load]]:
    """Return the turns from each prompt to the next."""
    tasks: list[list[Load]] = []
    for load in loads:
        if load.request.turn.prompt or not tasks:
            tasks.append([])
        tasks[-1].append(load)
    return tasks


def _is_small(task: Sequence[Load]) -> bool:
    """Return whether a task is short, and needs tools but none that the worker lacks."""
    return len(task) <= SMALL_TASK and _is_within(set().union(*map(_actions, task)), _LOOPING)


def _is_within(actions: set[Action], allowed: set[Action]) -> bool:
    return bool(actions) and actions <= allowed


def _runs(loads: Sequence[Load], allowed: set[Action]) -> list[list[Load]]:
    """Return the runs of turns that use these tools and no others."""
    groups = groupby(loads, lambda load: _is_within(_actions(load), allowed))
    return [list(run) for is_within, run in groups if is_within]


def _fix_loop(stretch: Sequence[Load]) -> tuple[int, int]:
    """Return the bounds from the first edit to the last check after it."""
    start = end = None
    for number, load in enumerate(stretch):
        for step in load.request.turn.steps:
            if step.action is Action.EDIT and start is None:
                start = number
            elif step.action is Action.CHECK and start is not None:
                end = number + 1
    if start is None or end is None:
        return 0, 0
    return start, end


def _call_tool(run: Sequence[Load], success: float, brief: float, product: float) -> None:
    """Hand a run to a tool. The call is always paid for. If it works, a turn of reading back takes the run's place."""
    # A run that would have lost counts too: an agent cannot tell beforehand.
    if len(run) < SHORTEST_RUN:
        return
    spared = USE * success
    typed = USE * (CALL_TOKENS + brief)
    _scale(run, 1 - spared)
    run[0].turns += USE + spared
    run[0].output += typed
    run[-1].added += typed + USE * REPLY_TOKENS + spared * READ_BACK_SHARE * product


def _scale(loads: Sequence[Load], share: float) -> None:
    for load in loads:
        load.turns *= share
        load.output *= share
        load.added *= share
