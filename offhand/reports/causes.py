"""Share each request's cost among the things that put its tokens there."""

from collections.abc import Iterator, Sequence
from enum import StrEnum

from offhand.reports.carry import Priced
from offhand.reports.transcripts.conversation import Action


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
    Action.OFFHAND: Cause.OFFHAND,
    **dict.fromkeys((Action.HISTORY, Action.CHECK, Action.SHELL, Action.WAIT), Cause.SHELL_OUTPUT),
    **dict.fromkeys((Action.AGENT, Action.EXPLORE), Cause.SUBAGENTS),
    **dict.fromkeys((Action.PLAN, Action.OTHER), Cause.OTHER_TOOLS),
}
Shares = dict[Cause, float]


def by_cause(requests: Sequence[Priced], token: float, tool_list: float) -> Iterator[Shares]:
    """Yield each request's cost in dollars. `tool_list` is offhand's part of the fixed prompt, in tokens."""
    first = requests[0]
    fixed = max(first.size - (first.turn.prompt + first.turn.reminders) / token, 0)
    tool_list = min(tool_list, fixed)
    base = {Cause.FIXED_PROMPT: fixed - tool_list, Cause.OFFHAND: tool_list}
    context: Shares = {}  # In tokens, as is `arriving`. It sums to `size`.
    arriving = dict(base)
    size = 0
    for request in requests:
        turn = request.turn
        _add(arriving, Cause.MESSAGES, turn.prompt / token)
        _add(arriving, Cause.OFFHAND, turn.reminders / token)
        if turn.compacted and size:
            context = _fitted(dict(base), min(fixed, request.size))
            arriving = {}
        elif request.size < size:
            context = _shrunk(context, base, request.size)
            arriving = {}
        size = request.size
        arriving = _fitted(arriving, size - sum(context.values()))
        for cause, count in arriving.items():
            context[cause] = context.get(cause, 0) + count
        costs = {cause: count * request.read_price for cause, count in context.items()}
        entry_usd = (size - turn.cache_read - request.missed) * (request.fresh_price - request.read_price)
        _spread(entry_usd, arriving, costs)
        costs[Cause.CACHE_MISSES] = request.miss_usd
        arriving = _written(request, token)
        _spread(turn.output * request.output_price, arriving, costs)
        for step in turn.steps:
            arriving[_CAUSES[step.action]] += step.received / token
        yield costs


def _add(shares: Shares, cause: Cause, amount: float) -> None:
    if amount:
        shares[cause] = shares.get(cause, 0) + amount


def _written(request: Priced, token: float) -> Shares:
    """Thinking is often hidden, and is then the part of the output that the visible text does not explain."""
    turn = request.turn
    thinking = max(turn.output - request.visible, turn.thinking / token)
    written = {Cause.THINKING: thinking, Cause.MESSAGES: turn.text / token}
    for step in turn.steps:
        cause = _CAUSES[step.action]
        written[cause] = written.get(cause, 0) + step.sent / token
    return written


def _fitted(shares: Shares, total: float) -> Shares:
    """Make estimates sum to a measured total. What they leave unexplained is the client's own text."""
    estimate = sum(shares.values())
    if estimate > total and estimate:
        scale = max(total, 0) / estimate
        return {cause: count * scale for cause, count in shares.items()}
    _add(shares, Cause.MESSAGES, total - estimate)
    return shares


def _shrunk(context: Shares, base: Shares, total: float) -> Shares:
    """The client dropped something without saying what. It cannot have been the fixed prompt."""
    kept = _fitted(dict(base), min(sum(base.values()), total))
    rest = {cause: max(count - kept.get(cause, 0), 0) for cause, count in context.items()}
    for cause, count in _fitted(rest, total - sum(kept.values())).items():
        _add(kept, cause, count)
    return kept


def _spread(usd: float, weights: Shares, costs: Shares) -> None:
    total = sum(weights.values())
    if total <= 0:
        _add(costs, Cause.MESSAGES, usd)
        return
    for cause, weight in weights.items():
        costs[cause] = costs.get(cause, 0) + usd * weight / total
