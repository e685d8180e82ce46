"""One call from start to finish: its request, its progress, what it used and what it saved."""

import math
import time
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from offhand.core.budget import Budget
from offhand.core.config import Rates, Settings
from offhand.core.credit import TOKEN_BYTES, Credit, is_records, line_changes
from offhand.core.request import Request

# Cost caps must hold for a model with no known price too. The ledger never uses these.
ASSUMED_RATES = Rates(0.5, 0.5, 1.5)
COMMAND_LINE = "offhand"  # As a client.
FILE_CREDIT_TOKENS = 25_000  # What an agent would have read of one file,
CALL_CREDIT_TOKENS = 150_000  # and of all files together.


def tokens(text: str) -> int:
    """Return the one estimate of a text's tokens: four bytes to each."""
    return math.ceil(len(text.encode(errors="replace")) / TOKEN_BYTES)


class Billing(StrEnum):
    PAID = "paid"
    SUBSCRIPTION = "subscription"
    LOCAL = "local"


class Tokens(NamedTuple):
    """What one request used."""

    input: int = 0  # The cached ones included.
    cached: int = 0
    output: int = 0


@dataclass
class Usage:
    """What one worker did for a call. The names are those of the ledger."""

    model: str
    billing: str
    requests: int = 0
    unpriced: int = 0
    attempts: int = 0
    rejected: int = 0
    in_tok: int = 0
    cached_tok: int = 0
    out_tok: int = 0
    usd: float = 0
    seconds: float = 0


@dataclass
class Work:
    """What was done in the agent's place. All but `turns` are tokens."""

    turns: int = 0
    results: int = 0  # What the worker's tools showed it.
    files: int = 0
    written: int = 0

    @property
    def credit(self) -> Credit:
        return Credit(self.turns, max(self.results, self.files), self.written)  # The results may hold the files.


@dataclass
class Call:
    settings: Settings
    request: Request
    client: str = ""  # What the MCP client calls itself.
    typed: object = None  # What the agent typed to make the call. The ledger keeps only its size.
    # A server gives all its calls the same list, so that connections, listings and pacing last. See `client_of`.
    model_clients: list[Any] = field(default_factory=list)
    kind: str = ""  # The ledger's kind, where the request does not tell it: `ledger.OFF` or `ledger.EXPLORE`.
    sooner: bool = False  # A note that only `compact_when_idle` or `compact_at_tokens` asked for.
    job: str = ""  # The id of its job, once that has started.
    activity: str = "working"  # With `done` and `total`, what a progress report shows.
    done: int = 0
    total: int = 0
    work: Work = field(default_factory=Work)
    waited: float = 0  # Seconds in a queue or behind a rate limit.
    last_workers: set[str] = field(default_factory=set)  # Models with none after them, whose limits are waited out.
    usage: dict[str, Usage] = field(default_factory=dict)
    budget: Budget = field(init=False)

    def __post_init__(self) -> None:
        self.budget = Budget.for_call(self.settings)

    def clock(self) -> float:
        """Return seconds, for deadlines. They stand still in a queue."""
        return time.monotonic() - self.waited

    def count(
        self, name: str, billing: str, used: Tokens, usd: float | None, seconds: float, known: bool = True
    ) -> None:
        """Count a request, useful or not. A name that is not `known` may be any text, so the ledger never sees it."""
        usage = self.usage.setdefault(name, Usage(name if known else "other", billing))
        usage.requests += 1
        usage.in_tok += used.input
        usage.cached_tok += used.cached
        usage.out_tok += used.output
        usage.seconds += seconds
        if usd is None:
            usage.unpriced += billing != Billing.LOCAL
            usd = ASSUMED_RATES.price(*used)
        else:
            usage.usd += usd
        if billing != Billing.SUBSCRIPTION:
            self.budget.charge(usd)

    def credit_read(self, text: str, name: str = "") -> None:
        """Credit an input from which an answer, or a file that changed, was made."""
        if not (name.endswith(".log") or is_records(text)):
            credit = min(tokens(text), FILE_CREDIT_TOKENS)
            self.work.files = min(self.work.files + credit, CALL_CREDIT_TOKENS)

    def credit_change(self, before: str, after: str) -> None:
        """Credit a file that landed. The agent would have read it, and typed the old lines and the new, or all."""
        added, removed = line_changes(before, after)
        typed = tokens("\n".join(removed + added))
        if typed and after:
            self.credit_read(before)
            self.work.written += min(typed, tokens(after))

    def credit_turn(self, results: str) -> None:
        """Credit a turn of the tool loop."""
        self.work.turns += 1
        self.work.results += tokens(results)

    def forfeit(self) -> None:
        """Drop the credit, since the agent will have to do the work after all."""
        self.work = Work()

    @property
    def spent(self) -> float:
        return sum(usage.usd for usage in self.usage.values() if usage.billing != Billing.SUBSCRIPTION)

    @property
    def cost(self) -> str:
        unpriced = sum(usage.unpriced for usage in self.usage.values())
        if unpriced:
            return f"${self.spent:.4f} + {unpriced} unpriced"
        return f"${self.spent:.4f}"
