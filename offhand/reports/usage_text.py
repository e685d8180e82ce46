"""Word the agents' bill, and draw it on one screen."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from offhand.core.wording import plural, some
from offhand.reports import estimates
from offhand.reports.causes import Cause
from offhand.reports.estimates import Habit
from offhand.reports.money import dollars, share
from offhand.reports.usage import Bill, largest_first

WIDTH = 80
_BAR_WIDTH = 36
_DAYS_SHOWN = 30


class Advice(NamedTuple):
    label: str
    action: str


BAR = "■"
HEIGHTS = "·▁▂▃▄▅▆▇█"  # From nothing to the most.
CAUSES = {
    Cause.FIXED_PROMPT: "Fixed prompt",
    Cause.READS: "File reads",
    Cause.SEARCHES: "Searches",
    Cause.EDITS: "Edits",
    Cause.THINKING: "Thinking",
    Cause.SHELL_OUTPUT: "Shell output",
    Cause.SUBAGENTS: "Subagents",
    Cause.CACHE_MISSES: "Cache misses",
    Cause.OFFHAND: "offhand itself",
    Cause.OTHER_TOOLS: "Other tools",
    Cause.MESSAGES: "Prompts and replies",
}
ADVICE = {
    Habit.FIX_LOOPS: Advice("Edit-and-check loops", "Hand them to `implement`"),
    Habit.EXPLORING: Advice("Exploring", "Let `research` answer"),
    Habit.LONG_CONTEXT: Advice("Long contexts", f"Run /compact by {estimates.COMPACT_AT:,} tokens"),
    Habit.LONG_PAUSES: Advice("Pauses over an hour", "Run /compact before a break"),
}
NOTHING_FOUND = (
    "No request was found for this period. Claude Code's and Codex's transcripts are looked for in ~/.claude and "
    "~/.codex, or where CLAUDE_CONFIG_DIR and CODEX_HOME point."
)
ASSUMPTIONS = (
    f"Assumed: the agent takes {estimates.USE:.0%} of its chances, `research` works {estimates.RESEARCH_SUCCESS:.0%} "
    f"of the time and `implement` {estimates.IMPLEMENT_SUCCESS:.0%}, and {estimates.READ_BACK_SHARE:.0%} is read back. "
    f"A summary leaves {estimates.RESTART_TOKENS:,} tokens. The rows overlap, and leave out the cheap models' bill."
)


def as_text(bill: Bill) -> str:
    if not bill.days:
        return "\n".join(_wrapped([NOTHING_FOUND, *remarks(bill)]))
    lines = [
        f"{dollars(bill.total.usd)} in {period(bill)}",
        "",
        "Where it went, counting every later request that reread it",
        *_causes(bill),
        "",
        _models(bill),
        _days(bill),
        *_savings(bill),
        "",
        *_wrapped([" ".join(remarks(bill))]),
    ]
    return "\n".join(lines)


def period(bill: Bill) -> str:
    first = min(bill.days)
    last = max(bill.days)
    when = f"on {last}" if first == last else f"{first} to {last}"
    return f"{plural(bill.conversations, 'conversation')}, {when}"


def offhand_net(bill: Bill) -> str:
    net = bill.total.offhand_could_save
    if net <= 0:
        return "Here offhand's tools would not have paid for their place in the prompt."
    return f"With offhand, net of its own cost: {dollars(net)} ({share(net, bill.total.usd)})."


def remarks(bill: Bill) -> Iterator[str]:
    if bill.days:
        yield f"List prices of {bill.prices.date}."
    if bill.total.unlogged_usd:
        yield f"About {dollars(bill.total.unlogged_usd)} more was billed but not logged."
    if bill.unknown_models:
        assumed = bill.prices.assumed
        counts = [f"{model} ({bill.total.models[model].requests:,})" for model in bill.unknown_models]
        yield f"Requests to unknown models count at ${assumed.input:g} in, ${assumed.output:g} out: {some(counts)}."
    if bill.unknown_rows:
        counts = [f"{kind} ({count:,})" for kind, count in bill.unknown_rows.most_common()]
        yield f"Skipped rows of unknown types: {some(counts)}."
    if bill.damaged_lines:
        yield f"Skipped {plural(bill.damaged_lines, 'damaged line')}."
    if bill.unreadable_files:
        yield f"Could not read {plural(bill.unreadable_files, 'file')}."


def _wrapped(paragraphs: Sequence[str], indent: str = "") -> Iterator[str]:
    for paragraph in paragraphs:
        yield from textwrap.wrap(
            paragraph, WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
        )


def _row(label: str, usd: float, bill: Bill, rest: str) -> str:
    return f"  {label:<21}{dollars(usd):>11}{share(usd, bill.total.usd):>6}  {rest}".rstrip()


def _causes(bill: Bill) -> Iterator[str]:
    causes = largest_first(bill.total.causes)
    for cause, usd in causes:
        length = round(_BAR_WIDTH * usd / causes[0][1])
        yield _row(CAUSES[cause], usd, bill, BAR * length)


def _models(bill: Bill) -> str:
    costs = largest_first({model: used.usd for model, used in bill.total.models.items()})
    shares = [f"{model.removeprefix('claude-')} {share(usd, bill.total.usd)}" for model, usd in costs]
    return f"By model  {some(shares, 3)}"


def _days(bill: Bill) -> str:
    last = max(bill.days)
    span = min((last - min(bill.days)).days + 1, _DAYS_SHOWN)
    shown = [last - timedelta(ago) for ago in reversed(range(span))]
    costs = [bill.days[day].usd if day in bill.days else 0 for day in shown]
    most = max(costs)
    steps = len(HEIGHTS) - 1
    picture = "".join(HEIGHTS[math.ceil(usd / (most or 1) * steps)] for usd in costs)
    return f"By day    {picture}  to {last}, at most {dollars(most)}"


def _savings(bill: Bill) -> Iterator[str]:
    savings = largest_first(bill.total.savings)
    if not savings:
        return
    yield ""
    yield "What could have been saved (estimates)"
    for habit, usd in savings:
        yield _row(ADVICE[habit].label, usd, bill, ADVICE[habit].action)
    yield from _wrapped([offhand_net(bill), ASSUMPTIONS], indent="  ")
