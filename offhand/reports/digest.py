"""Boil a conversation down to its figures for each day. A digest holds numbers and fixed labels, and no text."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from itertools import pairwise
from typing import TypeVar

from msgspec import Struct

from offhand.core.credit import TOOL_LIST_SIZE
from offhand.reports import carry, estimates
from offhand.reports.attribution import LoggedCall, logged_calls, upkeep_costs
from offhand.reports.carry import Priced
from offhand.reports.causes import Cause, by_cause
from offhand.reports.estimates import Habit
from offhand.reports.prices import Prices
from offhand.reports.replay import summary_usd
from offhand.reports.totals import Counters
from offhand.reports.transcripts.conversation import Action, LoggedConversation, Thread

K = TypeVar("K")
REMINDER_SIZE = 320  # Characters, as the model sees it.


class ModelBill(Counters):
    requests: int = 0
    input: int = 0
    cache_write: int = 0
    cache_read: int = 0
    output: int = 0
    usd: float = 0


class Figures(Struct, array_like=True):
    models: dict[str, ModelBill] = {}
    causes: dict[Cause, float] = {}
    savings: dict[Habit, float] = {}
    upkeep_usd: float = 0  # offhand's tool list, reminders and hints,
    would_be_upkeep_usd: float = 0  # and what they would cost where it is not installed.
    unlogged_usd: float = 0  # An estimate of what was billed and left no usage in the transcript.

    @property
    def usd(self) -> float:
        return sum(self.causes.values())

    @property
    def offhand_could_save(self) -> float:
        return sum(self.savings.get(habit, 0) for habit in estimates.BY_DEFAULT) - self.would_be_upkeep_usd

    def add_model(self, model: str, bill: ModelBill) -> None:
        self.models.setdefault(model, ModelBill()).add(bill)

    def add(self, other: "Figures") -> None:
        for model, bill in other.models.items():
            self.add_model(model, bill)
        _add_amounts(self.causes, other.causes)
        _add_amounts(self.savings, other.savings)
        self.upkeep_usd += other.upkeep_usd
        self.would_be_upkeep_usd += other.would_be_upkeep_usd
        self.unlogged_usd += other.unlogged_usd


class Digest(Struct, array_like=True):
    started: float = 0
    requests: set[int] = set()  # A hash of each one's id.
    repeats: set[int] = set()  # Those that were left to an earlier conversation.
    days: dict[date, Figures] = {}
    has_offhand: bool = False
    logged_calls: list[LoggedCall] = []
    unknown_rows: dict[str, int] = {}
    damaged_lines: int = 0
    unreadable_files: int = 0


def digest_of(conversation: LoggedConversation, prices: Prices, repeats: Collection[int] = ()) -> Digest:
    """Return a conversation's figures. `repeats` are hashes of the requests that another one is billed for."""
    turns = [turn for thread in conversation.threads for turn in thread.turns]
    hashes = {turn.id: _hash(turn.id) for turn in turns}
    digest = Digest(
        started=min((turn.time for turn in turns), default=0),
        requests=set(hashes.values()),
        repeats=set(repeats),
        has_offhand=conversation.has_offhand,
        unknown_rows=dict(conversation.unknown_rows),
        damaged_lines=conversation.damaged_lines,
        unreadable_files=conversation.unreadable_files,
    )
    billed_ids = {name for name, number in hashes.items() if number in repeats}
    token_chars = carry.token_size(conversation.threads)
    days: dict[date, Figures] = defaultdict(Figures)
    for thread in conversation.threads:
        requests = carry.price(thread, prices, token_chars, billed_ids)
        _add_bill(days, thread, requests, token_chars, digest.has_offhand)
        _add_compactions(days, requests)
        _add_upkeep(days, requests, token_chars, digest.has_offhand)
        for habit, day, usd in estimates.savings(thread, requests):
            _add_amounts(days[day].savings, {habit: usd})
        if digest.has_offhand:
            digest.logged_calls += logged_calls(requests, prices, token_chars)
    digest.days = {day: figures for day, figures in days.items() if figures.models}
    return digest


def _hash(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=7).digest())


def _add_amounts(totals: dict[K, float], amounts: Mapping[K, float]) -> None:
    for key, amount in amounts.items():
        totals[key] = totals.get(key, 0) + amount


def _add_bill(
    days: dict[date, Figures], thread: Thread, requests: Sequence[Priced], token_chars: float, has_offhand: bool
) -> None:
    costs: Iterable[Mapping[Cause, float]]
    if thread.subagent:
        costs = ({Cause.SUBAGENTS: request.usd} for request in requests)
    else:
        costs = by_cause(requests, token_chars, TOOL_LIST_SIZE / token_chars if has_offhand else 0)
    for request, causes in zip(requests, costs, strict=True):
        turn = request.turn
        if request.billed:
            figures = days[request.day]
            bill = ModelBill(1, turn.input, turn.cache_write, turn.cache_read, turn.output, request.usd)
            figures.add_model(request.model, bill)
            _add_amounts(figures.causes, causes)


def _add_compactions(days: dict[date, Figures], requests: Sequence[Priced]) -> None:
    """Add an estimate for each compaction's own request, which has no row."""
    for previous, request in pairwise(requests):
        if request.turn.compacted and not any(step.action is Action.NOTE for step in previous.turn.steps):
            days[request.day].unlogged_usd += summary_usd(request, previous.size)


def _add_upkeep(days: dict[date, Figures], requests: Sequence[Priced], token_chars: float, has_offhand: bool) -> None:
    costs = upkeep_costs(requests, TOOL_LIST_SIZE / token_chars, 0 if has_offhand else REMINDER_SIZE, token_chars)
    for request, usd in zip(requests, costs, strict=True):
        if has_offhand:
            days[request.day].upkeep_usd += usd
        else:
            days[request.day].would_be_upkeep_usd += usd
