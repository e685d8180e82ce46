"""Share each request's cost among the things that put its tokens there."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum

from offhand.reports.carry import Priced
from offhand.reports.transcripts.conversation import OFFHANDS, Action


class Cause(StrEnum):
    FIXED_PROMPT = "fixed_prompt"
    READS = "reads"
    SEARCHES = "searches"
    EDITS = "edits"
    THINKING = "thinking"
    SHELL_OUTPUT = "shell_output"
    SUBAGENTS = "subagents"
    CACHE_MISSES = "cache_misses"
    OFFHAND = "offhand"
    OTHER_TOOLS = "other_tools"
    MESSAGES = "messages"  # Prompts, replies, summaries and the client's notices.

    __hash__ = str.__hash__  # Enum's own is written in Python.


_CAUSES = {
    Action.READ: Cause.READS,
    Action.SEARCH: Cause.SEARCHES,
    Action.EDIT: Cause.EDITS,
    **dict.fromkeys(OFFHANDS, Cause.OFFHAND),
    **dict.fromkeys((Action.HISTORY, Action.CHECK, Action.SHELL, Action.WAIT), Cause.SHELL_OUTPUT),
    **dict.fromkeys((Action.AGENT, Action.EXPLORE), Cause.SUBAGENTS),
    **dict.fromkeys((Action.PLAN, Action.OTHER), Cause.OTHER_TOOLS),
}
Shares = defaultdict[Cause, float]


def by_cause(requests: Sequence[Priced], token_chars: float, tool_list: float) -> Iterator[Shares]:
    """Yield each request's cost in dollars. `tool_list` is offhand's part of the fixed prompt, in tokens."""
    first = requests[0]
    fixed = max(first.size - (first.turn.prompt + first.turn.reminders) / token_chars, 0)
    tool_list = min(tool_list, fixed)
    base = {Cause.FIXED_PROMPT: fixed - tool_list, Cause.OFFHAND: tool_list}
    context: Shares = defaultdict(float)  # In tokens, as is `arriving`. It sums to `size`.
    arriving = defaultdict(float, base)
    size = 0
    for request in requests:
        turn = request.turn
        arriving[Cause.MESSAGES] += turn.prompt / token_chars
        arriving[Cause.OFFHAND] += turn.reminders / token_chars
        if turn.compacted and size:
            context = _fitted(base, min(fixed, request.size))
            arriving.clear()
        elif request.size < size:
            context = _shrunk(context, base, request.size)
            arriving.clear()
        size = request.size
        arriving = _fitted(arriving, size - sum(context.values()))
        for cause, count in arriving.items():
            context[cause] += count
        costs = _scaled(context, request.read_price)
        entry_usd = (size - turn.cache_read - request.missed) * (request.fresh_price - request.read_price)
        _spread(entry_usd, arriving, costs)
        costs[Cause.CACHE_MISSES] = request.miss_usd
        arriving = _written(request, token_chars)
        _spread(turn.output * request.output_price, arriving, costs)
        for step in turn.steps:
            arriving[_CAUSES[step.action]] += step.received / token_chars
        yield costs


def _scaled(shares: Mapping[Cause, float], factor: float) -> Shares:
    return defaultdict(float, {cause: count * factor for cause, count in shares.items()})


def _written(request: Priced, token_chars: float) -> Shares:
    """Return the tokens that the model wrote in this request, by cause."""
    turn = request.turn
    written: Shares = defaultdict(float)
    # Thinking is often hidden, and is then the part of the output that the visible text does not explain.
    written[Cause.THINKING] = max(turn.output - request.visible, turn.thinking / token_chars)
    written[Cause.MESSAGES] = turn.text / token_chars
    for step in turn.steps:
        written[_CAUSES[step.action]] += step.sent / token_chars
    return written


def _fitted(shares: Mapping[Cause, float], total: float) -> Shares:
    """Return estimates made to sum to a measured total."""
    estimate = sum(shares.values())
    if estimate > total and estimate:
        return _scaled(shares, max(total, 0) / estimate)
    fitted = defaultdict(float, shares)
    fitted[Cause.MESSAGES] += total - estimate  # What they leave unexplained is the client's own text.
    return fitted


def _shrunk(context: Shares, base: Mapping[Cause, float], total: float) -> Shares:
    """Return the context cut down to a total, at the cost of all but the fixed prompt."""
    kept = _fitted(base, min(sum(base.values()), total))
    rest = {cause: max(count - kept[cause], 0) for cause, count in context.items()}
    for cause, count in _fitted(rest, total - sum(kept.values())).items():
        kept[cause] += count
    return kept


def _spread(usd: float, weights: Shares, costs: Shares) -> None:
    """Add an amount to the costs, in proportion to the weights."""
    total = sum(weights.values())
    if total <= 0:
        costs[Cause.MESSAGES] += usd
        return
    for cause, weight in weights.items():
        costs[cause] += usd * weight / total
