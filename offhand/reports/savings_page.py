"""The ledger's summary, as parts of a page."""

from collections.abc import Sequence

from offhand.core.call import Billing, Usage
from offhand.core.config import Settings
from offhand.core.ledger import PROBE
from offhand.core.wording import plural
from offhand.reports import page, savings_text
from offhand.reports.money import dollars
from offhand.reports.savings import UPKEEP, Summary
from offhand.reports.totals import Totals

KINDS = {
    "write": "Chores: files written",
    "read": "Chores: files read",
    "pasted": "Chores: pasted input",
    "research": "Research",
    "implement": "Code changes",
    PROBE: "Checks by setup and the doctor",
    UPKEEP: "Tool list, reminders and hints",
}
BILLING = {
    Billing.PAID: "Paid by the token",
    Billing.SUBSCRIPTION: "Subscription (at list price, not spent)",
    Billing.LOCAL: "Local",
}


def parts(summary: Summary, settings: Settings) -> list[str]:
    remarks = [page.paragraph(remark) for remark in savings_text.remarks(summary)]
    if not summary.total.calls:
        advice = page.paragraph("Have your agent hand a chore to `delegate`, then look again.")
        return [page.heading("No calls yet"), advice, *remarks]
    return [
        *_headline(summary.total),
        page.paragraph(" ".join(savings_text.basis(summary, settings))),
        page.day_chart("Net per day", {day: totals.net_saved_usd for day, totals in summary.days.items()}, "gain"),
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
    return [page.heading(f"{dollars(abs(total.net_saved_usd))} {outcome}"), page.paragraph(account)]


def _kinds(summary: Summary) -> list[str]:
    rows = []
    losing = []
    for kind, totals in sorted(summary.sums.kinds.items(), key=lambda item: -item[1].net_saved_usd):
        label = KINDS.get(kind, kind[:80])
        amounts = [totals.net_saved_usd, totals.avoided_usd, totals.overhead_usd, totals.spent_usd]
        rows.append([label, *map(dollars, amounts), f"{totals.calls:,}", f"{totals.failed:,}"])
        if totals.net_saved_usd < 0 and kind not in (PROBE, UPKEEP):
            losing.append(label)
    columns = ["Kind of call", "Net", "Avoided", "Overhead", "Spent", "Calls", "Failed"]
    verdict = f"These lose money: {'; '.join(losing)}." if losing else "No kind of call loses money."
    return [page.table("Where it came from", columns, rows), page.paragraph(verdict)]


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
    return page.table("Models", ["Model", "Billing", "Requests", "Cost", "Time per request", "Work rejected"], rows)


def _bills(summary: Summary) -> str:
    rows = []
    for billing, label in BILLING.items():
        used = summary.billed(billing)
        requests = sum(usage.requests for usage in used)
        tokens = sum(usage.in_tok + usage.out_tok for usage in used)
        if used:
            rows.append([label, f"{requests:,}", f"{tokens:,}", _cost(used)])
    return page.table("Paid against subscription", ["Billing", "Requests", "Tokens", "Cost"], rows)
