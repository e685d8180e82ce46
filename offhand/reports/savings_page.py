"""The ledger's summary, as parts of a page."""

from collections.abc import Mapping, Sequence

from offhand.core.call import Billing, Usage
from offhand.core.config import Settings
from offhand.core.ledger import PROBE
from offhand.core.wording import plural
from offhand.reports import html_parts, savings_text
from offhand.reports.money import dollars
from offhand.reports.savings import UPKEEP, Summary
from offhand.reports.totals import Totals

KINDS = {
    "write": "Chores: files written",
    "read": "Chores: files read",
    "pasted": "Chores: pasted input",
    "research": "Research",
    "explore": "Explore, answered",
    "implement": "Code changes",
    "off": "Tasks given with /off",
    "compact": "Notes in place of compaction",
    PROBE: "Checks by setup and the doctor",
    "eval": "Trials by offhand eval",
    UPKEEP: "Tool list, reminders and hints",
}
BILLING = {
    Billing.PAID: "Paid by the token",
    Billing.SUBSCRIPTION: "Subscription (at list price, not spent)",
    Billing.LOCAL: "Local",
}


def parts(summary: Summary, settings: Settings) -> list[str]:
    remarks = [html_parts.paragraph(remark) for remark in savings_text.remarks(summary)]
    if not summary.total.calls:
        advice = html_parts.paragraph("Have your agent hand a chore to `delegate`, then look again.")
        return [html_parts.heading("No calls yet"), advice, *remarks]
    nets = {day: totals.net_saved_usd for day, totals in summary.days.items()}
    return [
        *_headline(summary.total),
        html_parts.paragraph(" ".join(savings_text.basis(summary, settings))),
        html_parts.day_chart("Net per day", nets, "gain"),
        _breakdown("By tool", "Tool", summary.tools),
        *_kinds(summary),
        _models(summary),
        _bills(summary),
        *remarks,
    ]


def _headline(total: Totals) -> list[str]:
    outcome = "lost" if total.net_saved_usd < 0 else "saved"
    account = (
        f"{dollars(total.avoided_usd)} of premium cost avoided, less {dollars(total.overhead_usd)} of overhead "
        f"and {dollars(total.spent_usd)} spent, in {plural(total.calls, 'call')}."
    )
    if total.unpriced:
        account += f" The cost of {plural(total.unpriced, 'call')} with no known price is missing."
    return [html_parts.heading(f"{dollars(abs(total.net_saved_usd))} {outcome}"), html_parts.paragraph(account)]


def _breakdown(title: str, first_column: str, groups: Mapping[str, Totals]) -> str:
    """Return a table of totals, with the largest saving first."""
    rows = []
    for label, totals in sorted(groups.items(), key=lambda item: -item[1].net_saved_usd):
        amounts = [totals.net_saved_usd, totals.avoided_usd, totals.overhead_usd, totals.spent_usd]
        rows.append([label, *map(dollars, amounts), f"{totals.calls:,}", f"{totals.failed:,}"])
    return html_parts.table(title, [first_column, "Net", "Avoided", "Overhead", "Spent", "Calls", "Failed"], rows)


def _kinds(summary: Summary) -> list[str]:
    kinds = {KINDS.get(kind, kind[:80]): totals for kind, totals in summary.sums.kinds.items()}
    losing = [label for label, totals in kinds.items() if totals.calls and totals.net_saved_usd < 0]
    verdict = f"These lose money: {'; '.join(losing)}." if losing else "No kind of call loses money."
    return [_breakdown("Where it came from", "Kind of call", kinds), html_parts.paragraph(verdict)]


def _cost(used: Sequence[Usage]) -> str:
    cost = dollars(sum(usage.usd for usage in used))
    unpriced = sum(usage.unpriced for usage in used)
    return f"{cost} + {unpriced:,} unpriced" if unpriced else cost


def _models(summary: Summary) -> str:
    rows = []
    for usage in sorted(summary.sums.models.values(), key=lambda usage: -usage.requests):
        pace = "–"
        if usage.seconds and usage.requests:
            pace = f"{usage.seconds / usage.requests:.1f} s"
        rejected = f"{usage.rejected / usage.attempts:.0%}" if usage.attempts else "–"
        rows.append([usage.model, usage.billing[:12], f"{usage.requests:,}", _cost([usage]), pace, rejected])
    return html_parts.table(
        "Models", ["Model", "Billing", "Requests", "Cost", "Time per request", "Work rejected"], rows
    )


def _bills(summary: Summary) -> str:
    rows = []
    for billing, label in BILLING.items():
        used = summary.billed(billing)
        requests = sum(usage.requests for usage in used)
        tokens = sum(usage.in_tok + usage.out_tok for usage in used)
        if used:
            rows.append([label, f"{requests:,}", f"{tokens:,}", _cost(used)])
    return html_parts.table("Paid against subscription", ["Billing", "Requests", "Tokens", "Cost"], rows)
