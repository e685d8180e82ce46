"""Find offhand's calls in a thread, and attribute to each what it added to the bill."""

from collections.abc import Iterator, Sequence
from datetime import date

from msgspec import Struct

from offhand.core.credit import IDLE_SECONDS, TOKEN_BYTES, TokenPrices
from offhand.reports.carry import Priced
from offhand.reports.prices import WRITE_FACTOR, Prices
from offhand.reports.replay import CLIENT_COMPACTS_AT
from offhand.reports.transcripts.conversation import OFFHANDS, Action, ToolUse

SMALL_WINDOW_COMPACTS_AT = 167_000  # Tokens, of a window of 200,000.
EXPLORE_PROMPT_TOKENS = 10_000  # Claude Code 2.1.358 starts the subagent with 28 kB.
_LOGGED = (*OFFHANDS, Action.EXPLORE)
_CACHE_SECONDS = 300
_NO_RESULT_SECONDS = 3600  # How long a call may have run whose result is not in the transcript.


class LoggedCall(Struct, array_like=True):
    """A call of offhand or of Explore, an /off or a note, as a transcript shows it."""

    started: float
    ended: float
    day: date
    place: TokenPrices
    overhead_usd: float = 0
    read_anyway_usd: float = 0  # What the agent read of the same files, before or after.
    replaced_usd: float = 0  # What an Explore subagent costs, whatever it finds.
    dropped_usd: float = 0  # What the text that a note replaced would have cost in later requests.
    used: bool = True  # False if the agent ran Explore after all.


def logged_calls(requests: Sequence[Priced], prices: Prices, token_chars: float) -> list[LoggedCall]:
    found = []
    reads = _RedundantReads(token_chars)
    explored = None
    for number, request in enumerate(requests):
        reads.start_turn(request)
        if request.turn.prompt:
            explored = None
        following = requests[number + 1 : number + 2]
        for step in request.turn.steps:
            if not request.billed or step.action not in _LOGGED:
                reads.add_step(step, request)
            elif step.action is Action.NOTE:
                found.append(_note(step, request, requests[number + 1 :], token_chars))
                reads.add_note(found[-1])
            elif step.action in OFFHANDS:
                found.append(_call(step, request, following, token_chars))
                reads.add_call(step, request, found[-1])
            else:
                if explored and not step.by_offhand:
                    explored.used = False
                explored = _explore(step, request, prices, token_chars)
                found.append(explored)
    return found


def upkeep_costs(requests: Sequence[Priced], tool_list: float, reminder: float, token_chars: float) -> Iterator[float]:
    """Yield for each request what the tool list cost in it, and what its reminders and hints cost from there on.

    `reminder` is the size of one to imagine at each prompt.
    """
    previous = None
    for request in requests:
        turn = request.turn
        added = (turn.reminders + (reminder if turn.prompt else 0)) / token_chars
        if previous:
            yield tool_list * request.held_price + added * previous.carry * request.billed
        else:
            yield tool_list * request.fresh_price + added * max(request.carry, request.fresh_price) * request.billed
        previous = request


def _ended(step: ToolUse) -> float:
    return step.ended or step.started + _NO_RESULT_SECONDS


def _place(request: Priced, token_chars: float) -> TokenPrices:
    return TokenPrices(request.size, request.read_price, request.output_price, request.carry, token_chars)


def _text_usd(step: ToolUse, place: TokenPrices) -> float:
    return place.text_usd(step.sent / TOKEN_BYTES, step.received / TOKEN_BYTES)


def _call(step: ToolUse, request: Priced, following: Sequence[Priced], token_chars: float) -> LoggedCall:
    place = _place(request, token_chars)
    call = LoggedCall(step.started, _ended(step), request.day, place, _text_usd(step, place))
    if step.action is Action.OFF:  # It takes no turn of the agent's.
        return call
    turn_usd = place.round_trip_usd
    if following and step.ended - step.started > _CACHE_SECONDS:  # The cache ran out while the agent waited.
        turn_usd += following[0].miss_usd
    # Calls made at once share a request, and so might the turns that they spared.
    calls = sum(other.action is Action.OFFHAND for other in request.turn.steps)
    call.place = place._replace(size=place.size / calls)
    call.overhead_usd += turn_usd / calls
    return call


def _note(step: ToolUse, request: Priced, later: Sequence[Priced], token_chars: float) -> LoggedCall:
    """Return a note, placed in the context that it replaced. Its own text is carried in the new one."""
    place = _place(request, token_chars)
    call = LoggedCall(step.started, step.ended, request.day, place)
    if not later:
        return call
    first, *rest = later
    call.place = place._replace(carry=first.fresh_price + first.carry)
    call.overhead_usd = _text_usd(step, call.place)
    dropped = request.size - first.size + step.received / token_chars
    if first.turn.time - request.turn.time > IDLE_SECONDS:
        call.dropped_usd = dropped * first.fresh_price
    else:  # The cache would have held even what was kept.
        call.dropped_usd = dropped * first.read_price - first.miss_usd
    # The credit ends where the client would have compacted. Only a large context shows that the window is large.
    ceiling = CLIENT_COMPACTS_AT if request.size > SMALL_WINDOW_COMPACTS_AT else SMALL_WINDOW_COMPACTS_AT
    for other in rest:
        if other.turn.compacted or other.size + dropped > ceiling:
            break
        call.dropped_usd += dropped * other.held_price
    return call


def _explore(step: ToolUse, request: Priced, prices: Prices, token_chars: float) -> LoggedCall:
    """Return an Explore call, placed in the subagent's own conversation."""
    # Only that is spared. The agent asks and reads an answer either way.
    rates = prices.of(step.model or request.model)
    entry = rates.input * WRITE_FACTOR / 1e6
    place = TokenPrices(EXPLORE_PROMPT_TOKENS, rates.cached / 1e6, rates.output / 1e6, entry, token_chars)
    replaced_usd = EXPLORE_PROMPT_TOKENS * entry + step.received / token_chars * place.output
    return LoggedCall(step.started, _ended(step), request.day, place, replaced_usd=replaced_usd, used=step.by_offhand)


class _RedundantReads:
    """The charge on each call for the reading that it was meant to spare. Files are told apart by name alone."""

    def __init__(self, token_chars: float) -> None:
        self.token_chars = token_chars
        self.read: dict[str, float] = {}  # The tokens of each file that are in the context.
        self.named_by: dict[str, LoggedCall] = {}
        self.dropped_by: dict[str, LoggedCall] = {}  # The files that a note is about to take out of the context.
        self.latest: LoggedCall | None = None  # Until the agent moves on, a diff or a check doubts this call.

    def start_turn(self, request: Priced) -> None:
        if request.turn.compacted:
            self.read.clear()
            self.named_by = self.dropped_by
            self.dropped_by = {}
        if request.turn.prompt:
            self.latest = None

    def add_call(self, step: ToolUse, request: Priced, call: LoggedCall) -> None:
        self.latest = call
        for name in step.files:
            self.named_by[name] = call
            call.read_anyway_usd += self.read.pop(name, 0) * request.carry

    def add_note(self, call: LoggedCall) -> None:
        self.dropped_by = dict.fromkeys(self.read, call)

    def add_step(self, step: ToolUse, request: Priced) -> None:
        if step.action is Action.READ:
            self._add_read(step, request)
        elif step.action in (Action.HISTORY, Action.CHECK) and self.latest:
            self._charge(self.latest, step, request)
        elif step.action is Action.EDIT:
            self.latest = None

    def _add_read(self, step: ToolUse, request: Priced) -> None:
        names = step.files
        callers = [self.named_by[name] for name in names if name in self.named_by]
        if callers:
            self._charge(callers[0], step, request)
        elif names:
            self.read[names[-1]] = self.read.get(names[-1], 0) + step.received / self.token_chars

    def _charge(self, call: LoggedCall, step: ToolUse, request: Priced) -> None:
        round_trip = request.size * request.read_price / len(request.turn.steps)
        call.read_anyway_usd += round_trip + _text_usd(step, _place(request, self.token_chars))
