"""Word the agents' bill, and draw it on one screen."""

import math
import textwrap
from collections.abc import Iterator
from datetime import timedelta

from offhand.core.wording import plural, some
from offhand.reports import estimates
from offhand.reports.causes import Cause
from offhand.reports.estimates import Habit
from offhand.reports.money import dollars, share
from offhand.reports.usage import Bill, largest_first

WIDTH = 80
_BAR_WIDTH = 36
_DAYS_SHOWN = 30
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
ADVICE = {  # A label, and what to do.
    Habit.FIX_LOOPS: ("Edit-and-check loops", "Hand them to `implement`"),
    Habit.EXPLORING: ("Exploring", "Let `research` answer"),
    Habit.SMALL_TASKS: ("Small tasks", "Give them to `/off`"),
    Habit.COMPACTIONS: ("Compactions", "A cheap model writes the summary"),
    Habit.LONG_PAUSES: ("Pauses over an hour", "compact_when_idle = true"),
    Habit.LONG_CONTEXT: ("Long contexts", f"compact_at_tokens = {estimates.COMPACT_AT}"),
    Habit.CODEX_CONTEXT: ("Codex's contexts", f"model_auto_compact_token_limit = {estimates.COMPACT_AT}"),
}
NOTHING_FOUND = (
    "No request was found for this period. Claude Code's and Codex's transcripts are looked for in ~/.claude and "
    "~/.codex, or where CLAUDE_CONFIG_DIR and CODEX_HOME point."
)
ASSUMPTIONS = (
    f"Assumed: the tools get {estimates.USE:.0%} of their chances and `/off` {estimates.OFF_USE:.0%}, and "
    f"{estimates.IMPLEMENT_SUCCESS:.0%} of changes work. Of the cheap models' bill, only the notes are taken off."
)
_GROUPS = {
    "What could have been saved, by default (estimates)": estimates.BY_DEFAULT,
    "And after `offhand allow --conversations`": estimates.BY_NOTES,
    "And in Codex's own config.toml": (Habit.CODEX_CONTEXT,),
}


def as_text(bill: Bill) -> str:
    if not bill.days:
        return "\n".join(_wrapped(" ".join([NOTHING_FOUND, *remarks(bill)])))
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
        *_wrapped(" ".join(remarks(bill))),
    ]
    return "\n".join(lines)


def period(bill: Bill) -> str:
    first = min(bill.days)
    last = max(bill.days)
    when = f"on {last}" if first == last else f"{first} to {last}"
    return f"{plural(bill.conversations, 'conversation')}, {when}"


def advice(bill: Bill) -> dict[str, list[tuple[str, str, float]]]:
    """Return the rows of advice that would have paid, under their titles."""
    groups = {}
    for title, habits in _GROUPS.items():
        if rows := [(*ADVICE[habit], usd) for habit, usd in bill.savings.items() if habit in habits]:
            groups[title] = rows
    return groups


def offhand_net(bill: Bill) -> str:
    net = bill.total.offhand_could_save
    if net <= 0:
        return "Here offhand's tools would not have paid for their place in the prompt."
    return f"By default, net of offhand's place in the prompt: {dollars(net)} ({share(net, bill.total.usd)})."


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


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, break_on_hyphens=False)


def _row(label: str, usd: float, bill: Bill, rest: str) -> str:
    return f"  {label:<20}{dollars(usd):>11}{share(usd, bill.total.usd):>6}  {rest}".rstrip()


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
    groups = advice(bill)
    if not groups:
        return
    yield ""
    for title, rows in groups.items():
        yield title
        yield from (_row(label, usd, bill, action) for label, action, usd in rows)
    yield from _wrapped(f"{offhand_net(bill)} {ASSUMPTIONS}")
