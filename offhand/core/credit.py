"""What a call spared the agent, and what that is worth in a given conversation."""

import math
import re
from collections import Counter
from typing import NamedTuple

from offhand.core.config import Settings
from offhand.core.names import TOKEN_BYTES as TOKEN_BYTES

TURN_TOKENS = 130  # What an agent writes in a turn that edits nothing: the median in public conversations.
# What offhand adds to every request, in characters: all its tools, its instructions and its skill's line.
TOOL_LIST_SIZE = 3600
DEFAULT_SIZE = 30_000  # Tokens: about the median first request.
IDLE_SECONDS = 3600  # `compact_when_idle` waits at least so long,
IDLE_TOKENS = 60_000  # on a context of more than this.
_SMALLEST_PRODUCT = 50  # Tokens. For a shorter answer or edit, an agent would have searched and not read.
_READ_FOR_EACH_TOKEN = 50
_LONGEST_SUMMARY = 2500  # Tokens: about what Claude Code's own compaction writes.
_SHORTEST_LOOP = 3  # Turns: to read, to edit and to check.


class Credit(NamedTuple):
    """The work that the agent would have done itself."""

    turns: int = 0
    read: int = 0  # In tokens, as is `written`.
    written: int = 0

    def at_most(self, turns: int, read_per_turn: int) -> "Credit":
        turns = min(self.turns, turns)
        return Credit(turns, min(self.read, turns * read_per_turn), self.written)


def spared(kind: str, done: Credit, reply: int) -> Credit:
    """Return the work to credit: what was done, up to what an agent usually needs for such a task."""
    # A cheap model may wander. The limits are medians of public conversations.
    if kind == "compact":
        return Credit(min(done.written, 1), 0, min(done.written, _LONGEST_SUMMARY))
    if kind == "off":  # The agent is spared its closing reply too.
        work = spared("implement" if done.written else "research", done, reply)
        return work._replace(turns=work.turns + 1) if work.turns else work
    if kind == "explore":
        return done.at_most(10, 3000)
    if kind == "research":
        return done.at_most(4, 700)
    if kind == "implement" and done.written:
        taken = max(done.turns, _SHORTEST_LOOP)  # A worker that is a program does not tell its turns.
        usual = max(2 + math.isqrt(done.written // 7), _SHORTEST_LOOP)
        return done._replace(turns=taken).at_most(usual, 300)
    product = reply if kind == "read" else done.written
    read = min(done.read, product * _READ_FOR_EACH_TOKEN) if product >= _SMALLEST_PRODUCT else 0
    return Credit(int(read + done.written > 0), read, done.written)


class TokenPrices(NamedTuple):
    """The prices at one point of a conversation, in dollars for a token."""

    size: float  # The tokens that a request there carries.
    cached: float
    output: float
    carry: float  # For a token that enters there: its entry, and every later reading.
    token_bytes: float = TOKEN_BYTES

    @property
    def round_trip_usd(self) -> float:
        return self.size * self.cached

    def text_usd(self, typed: float, read: float) -> float:
        """Return what it costs to type and to read so many of the ledger's tokens."""
        return (typed * self.output + (typed + read) * self.carry) * TOKEN_BYTES / self.token_bytes

    def avoided_usd(self, credit: Credit) -> float:
        more_turns = max(credit.turns - 1, 0)
        calls_usd = more_turns * TURN_TOKENS * (self.output + self.carry)
        # The text arrives bit by bit, so each further turn rereads half of it on average.
        text_tokens = (credit.read + credit.written) * TOKEN_BYTES / self.token_bytes
        rereading_usd = more_turns * text_tokens / 2 * self.cached
        text_usd = self.text_usd(credit.written, credit.read)
        return credit.turns * self.round_trip_usd + calls_usd + rereading_usd + text_usd


def default_prices(settings: Settings) -> TokenPrices:
    """Return the prices for a call that no transcript shows: a conversation that ends with its first reply."""
    input_price = settings.premium_input_usd / 1e6
    return TokenPrices(DEFAULT_SIZE, input_price / 20, settings.premium_output_usd / 1e6, input_price)


def line_changes(before: str, after: str) -> tuple[list[str], list[str]]:
    """Return the lines added and those removed. A moved line is neither, which keeps this linear and the credit low."""
    old = Counter(before.splitlines())
    new = Counter(after.splitlines())
    return list((new - old).elements()), list((old - new).elements())


def is_records(text: str) -> bool:
    """Return whether this is a log or a table, which an agent searches and does not read."""
    lines = [line for line in text[:20_000].splitlines() if re.search(r"\d", line)]
    if len(lines) < 20 or sum(map(len, lines)) < min(len(text), 20_000) / 2:
        return False
    timed = sum(1 for line in lines if re.search(r"\d\d:\d\d", line))
    shapes = {re.sub(r"\w+", "", line) for line in lines}
    return timed > len(lines) / 2 or len(shapes) < len(lines) / 10
