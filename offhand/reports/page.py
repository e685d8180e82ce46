"""The savings page: one HTML file with no script and nothing fetched."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from html import escape
from pathlib import Path

from offhand.core.call import Usage
from offhand.core.errors import DelegateError
from offhand.reports.savings import LEFT_OUT, Summary, Totals, dollars

KINDS = {
    "write": "Chores: files written",
    "read": "Chores: files read",
    "pasted": "Chores: pasted input",
    "research": "Research",
    "implement": "Code changes",
}
BILLING = {"paid": "Paid by the token", "subscription": "Subscription (at list price, not spent)", "local": "Local"}
_START = '<!doctype html><html lang="en"><meta charset="utf-8"><title>offhand savings</title>'
_STYLE = """
:root { color-scheme: light dark; --page: #fff; --ink: #1c2128; --soft: #59636e; --rule: #d8dee4;
  --gain: #1a7f5a; --loss: #c2410c }
@media (prefers-color-scheme: dark) { :root { --page: #12161c; --ink: #e6eaf0; --soft: #9aa5b1; --rule: #303842;
  --gain: #4cc79a; --loss: #fb923c } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--page); max-width: 56rem;
  margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 2rem; margin: 0 } h2 { font-size: 1.1rem; margin: 2rem 0 .5rem } p { color: var(--soft) }
section { overflow-x: auto } table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: right; padding: .35rem .6rem; border-bottom: 1px solid var(--rule); white-space: nowrap }
th { color: var(--soft); font-weight: 500 }
tr > :first-child { text-align: left; padding-left: 0; white-space: normal; overflow-wrap: break-word }
svg { width: 100%; min-width: 34rem } text { fill: var(--soft); font-size: 12px } line { stroke: var(--rule) }
.gain { fill: var(--gain) } .loss { fill: var(--loss); color: var(--loss) }
"""


def _table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def cell(text: str) -> str:
        return f"<td{' class=loss' * text.startswith('-$')}>{escape(text[:80])}</td>"

    head = "".join(f"<th>{column}</th>" for column in columns)
    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows)
    return f"<h2>{title}</h2><section><table><tr>{head}</tr>{body}</table></section>"


def _chart(days: dict[date, Totals]) -> str:
    """A bar for each day of the ledger's last year, and of at least two weeks."""
    last, left, width, height = max(days), 70, 820, 220
    span = min(max((last - min(days)).days + 1, 14), 366)
    nets = {day: days.get(day, Totals()).net_saved_usd for day in (last - timedelta(n) for n in reversed(range(span)))}
    top, bottom = max(0, *nets.values()), min(0, *nets.values())

    def y(amount: float) -> float:
        return 10 + (top - amount) / ((top - bottom) or 1) * height

    step, parts = width / span, []
    for amount in (0, *(end for end in (top, bottom) if abs(y(end) - y(0)) > 14)):
        parts.append(f'<line x1="{left}" x2="{left + width}" y1="{y(amount):.1f}" y2="{y(amount):.1f}"/>')
        label = dollars(amount) if amount else "$0"
        parts.append(f'<text x="{left - 8}" y="{y(amount) + 4:.1f}" text-anchor="end">{label}</text>')
    for number, (day, net) in enumerate(nets.items()):
        x = left + number * step
        if net:
            box = f'x="{x:.1f}" y="{min(y(net), y(0)):.1f}" width="{step * 0.8:.1f}" height="{abs(y(net) - y(0)):.1f}"'
            parts.append(
                f'<rect class="{"gain" if net > 0 else "loss"}" {box}><title>{day}: {dollars(net)}</title></rect>'
            )
        if number % -(-span // 7) == 0:
            parts.append(f'<text x="{x:.1f}" y="{height + 32}">{day}</text>')
    picture = f'<svg viewBox="0 0 900 {height + 40}" role="img" aria-label="Net per day">{"".join(parts)}</svg>'
    return f"<h2>Net per day</h2><section>{picture}</section>"


def _cost(used: Sequence[Usage]) -> str:
    unpriced = sum(each.unpriced for each in used)
    return dollars(sum(each.usd for each in used)) + f" + {unpriced:,} unpriced" * bool(unpriced)


def _details(summary: Summary) -> list[str]:
    kinds = sorted(summary.kinds.items(), key=lambda item: -item[1].net_saved_usd)
    losing = [escape(KINDS.get(kind, kind)[:80]) for kind, totals in kinds if totals.net_saved_usd < 0]
    sources = [
        [KINDS.get(kind, kind), f"{it.calls:,}", f"{it.failed:,}"]
        + [dollars(amount) for amount in (it.avoided_usd, it.overhead_usd, it.spent_usd, it.net_saved_usd)]
        for kind, it in kinds
    ]
    models = [
        [it.model, it.billing[:12], f"{it.requests:,}", _cost([it])]
        + [f"{it.seconds / it.requests:.1f} s" if it.seconds and it.requests else "–"]
        + [f"{it.rejected / it.attempts:.0%}" if it.attempts else "–"]
        for it in sorted(summary.models.values(), key=lambda each: -each.requests)
    ]
    bills = [
        [label, f"{sum(it.requests for it in used):,}", f"{sum(it.in_tok + it.out_tok for it in used):,}", _cost(used)]
        for billing, label in BILLING.items()
        if (used := summary.billed(billing))
    ]
    return [
        _chart(summary.days),
        _table(
            "Where it came from", ["Kind of call", "Calls", "Failed", "Avoided", "Overhead", "Spent", "Net"], sources
        ),
        f"<p>These lose money: <b class=loss>{'; '.join(losing)}</b>.</p>" if losing else "<p>No kind loses money.</p>",
        _table("Models", ["Model", "Billing", "Requests", "Cost", "Time per request", "Work rejected"], models),
        _table("Paid against subscription", ["Billing", "Requests", "Tokens", "Cost"], bills),
    ]


def _render(summary: Summary) -> str:
    total = summary.total
    parts = ["<h1>No calls yet</h1><p>Have your agent hand a chore to <code>delegate</code>, then look again.</p>"]
    if total.calls:
        unpriced = f" {total.unpriced:,} calls had no known price, so their cost is missing." * bool(total.unpriced)
        parts = [
            f"<h1>{dollars(abs(total.net_saved_usd))} {'lost' if total.net_saved_usd < 0 else 'saved'}</h1>",
            f"<p>{dollars(total.avoided_usd)} of premium cost avoided, less {dollars(total.overhead_usd)} of overhead "
            f"and {dollars(total.spent_usd)} spent, in {total.calls:,} calls.{unpriced}</p>",
            *_details(summary),
            f"<p>{LEFT_OUT}</p>",
        ]
    parts += [f"<p>Skipped {summary.skipped:,} unreadable lines.</p>"] * bool(summary.skipped)
    return (
        f'{_START}<meta name="viewport" content="width=device-width">'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
        f"<style>{_STYLE}</style><body><p>offhand savings</p>{''.join(parts)}</html>\n"
    )


def write_page(summary: Summary, path: Path) -> None:
    """Only an earlier page is replaced: `--html *.jsonl` would otherwise wipe a ledger."""
    if not path.parent.is_dir():
        raise DelegateError(f"There is no folder {path.parent} to write the page in.")
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(_START)) not in (b"", _START.encode()):
                raise DelegateError(f"{path} exists and is not a savings page. Give --html another name.")
    path.write_text(_render(summary), encoding="utf-8", errors="replace")  # A ledger line may hold a lone surrogate.
