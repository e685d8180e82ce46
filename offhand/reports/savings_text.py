"""Word the ledger's summary, for the `savings` tool and the command."""

from collections.abc import Iterator
from datetime import date, timedelta

from offhand.core.call import Billing
from offhand.core.config import Settings
from offhand.core.credit import DEFAULT_SIZE
from offhand.core.ledger import open_ledger
from offhand.core.receipt import Receipt
from offhand.core.status import Status
from offhand.core.wording import plural
from offhand.reports.money import dollars, share
from offhand.reports.savings import Summary, summarise


async def report(settings: Settings) -> Receipt:
    from offhand.core.threads import in_thread  # It brings asyncio, which the command does without.

    summary = await in_thread(lambda: summarise(settings))
    return Receipt(Status.OK, answer=as_text(summary, settings))


def as_text(summary: Summary, settings: Settings) -> str:
    total = summary.total
    outcomes = f"{total.failed:,} failed"
    if total.undone:
        outcomes += f", {total.undone:,} undone"
    spent = dollars(total.spent_usd)
    if total.unpriced:
        spent += f", plus {plural(total.unpriced, 'unpriced call')}"
    net = dollars(total.net_saved_usd)
    if total.net_saved_usd < 0:
        net += " (a loss)"
    lines = [
        f"Calls: {total.calls:,} ({outcomes})",
        f"Tokens offloaded: {total.offloaded_tokens:,}",
        f"Premium cost avoided: {dollars(total.avoided_usd)}",
        f"Overhead (calls, reading back, tool list, reminders): {dollars(total.overhead_usd)}",
        f"Money spent: {spent}",
        f"Net saved: {net}",
        _by_tool(summary),
        _last_week(summary),
        *basis(summary, settings),
        *remarks(summary),
        *_why_not_recording(settings),
    ]
    return "\n".join(lines)


def basis(summary: Summary, settings: Settings) -> Iterator[str]:
    """Say which figures rest on transcripts, and which on defaults."""
    measured = summary.measured
    if summary.bill_usd:
        net = measured.net_saved_usd
        line = f"Estimated from the agent's transcripts: {plural(measured.calls, 'call')}, {dollars(net)} net"
        alone = summary.alone_usd
        if alone > 0:  # A gateway may log so little usage that offhand's own text seems to exceed the bill.
            line += f", or {share(net, alone)} of the {dollars(alone)} that those conversations would have cost alone"
        yield f"{line}."
    total = summary.total
    if total.calls > measured.calls:
        prices = f"${settings.premium_input_usd:g} in and ${settings.premium_output_usd:g} out per million"
        yield (
            f"Estimated from low defaults, with no transcript: {plural(total.calls - measured.calls, 'call')}, "
            f"{dollars(total.net_saved_usd - measured.net_saved_usd)} net. "
            f"New calls count at {prices}, in a conversation of {DEFAULT_SIZE:,} tokens."
        )


def remarks(summary: Summary) -> Iterator[str]:
    pasted = summary.sums.kinds.get("pasted")
    if pasted:
        calls = plural(pasted.calls, "call")
        yield f"Pasted input lost {dollars(-pasted.net_saved_usd)} in {calls}: pass paths instead."
    subscription = sum(usage.requests for usage in summary.billed(Billing.SUBSCRIPTION))
    local = sum(usage.requests for usage in summary.billed(Billing.LOCAL))
    if subscription or local:
        yield f"Not paid by the token: {subscription:,} subscription and {local:,} local runs"
    if summary.skipped:
        yield f"Skipped {plural(summary.skipped, 'unreadable line')}."


def _by_tool(summary: Summary) -> str:
    entries = []
    for tool, totals in summary.tools.items():
        entry = f"{tool} {dollars(totals.net_saved_usd)}"
        if totals.calls:
            entry += f" in {plural(totals.calls, 'call')}"
        entries.append(entry)
    return f"Net by tool: {'; '.join(entries) or 'none'}"


def _last_week(summary: Summary) -> str:
    dates = [date.today() - timedelta(ago) for ago in reversed(range(7))]
    week = [summary.days.get(day) for day in dates]
    net = sum(totals.net_saved_usd for totals in week if totals)
    by_day = [dollars(totals.net_saved_usd) if totals else "-" for totals in week]
    return f"Last 7 days: {dollars(net)} net; by day, oldest first: {' '.join(by_day)}"


def _why_not_recording(settings: Settings) -> list[str]:
    if settings.no_log:
        return ["Nothing is being recorded: DELEGATE_NO_LOG is on."]
    try:
        open_ledger(settings.ledger).close()
    except OSError as error:
        return [f"Nothing is being recorded: cannot write {settings.ledger} ({error.strerror}). Set DELEGATE_LOG."]
    return []
