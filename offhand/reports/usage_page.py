"""The agents' bill, as parts of a page."""

from offhand.reports import html_parts, usage_text
from offhand.reports.money import dollars
from offhand.reports.usage import Bill, largest_first


def parts(bill: Bill) -> list[str]:
    remarks = [html_parts.paragraph(remark) for remark in usage_text.remarks(bill)]
    if not bill.days:
        return [html_parts.heading("No requests yet"), html_parts.paragraph(usage_text.NOTHING_FOUND), *remarks]
    causes = [(usage_text.CAUSES[cause], "", usd) for cause, usd in largest_first(bill.total.causes)]
    return [
        html_parts.heading(dollars(bill.total.usd)),
        html_parts.paragraph(f"What Claude Code and Codex used in {usage_text.period(bill)}."),
        html_parts.bars("Where it went", causes, bill.total.usd, "cost"),
        html_parts.paragraph("Each thing is charged when it enters, and again in every later request that rereads it."),
        *_savings(bill),
        html_parts.day_chart("By day", {day: figures.usd for day, figures in bill.days.items()}, "cost"),
        _models(bill),
        *remarks,
    ]


def _savings(bill: Bill) -> list[str]:
    charts = [html_parts.bars(title, rows, bill.total.usd, "gain") for title, rows in usage_text.advice(bill).items()]
    if not charts:
        return []
    return [*charts, html_parts.paragraph(f"{usage_text.offhand_net(bill)} {usage_text.ASSUMPTIONS}")]


def _models(bill: Bill) -> str:
    rows = []
    for model, used in sorted(bill.total.models.items(), key=lambda item: -item[1].usd):
        counts = [used.requests, used.input, used.cache_write, used.cache_read, used.output]
        rows.append([model, dollars(used.usd), *(f"{count:,}" for count in counts)])
    return html_parts.table(
        "By model", ["Model", "Cost", "Requests", "Input", "Cache write", "Cache read", "Output"], rows
    )
