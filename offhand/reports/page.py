"""The savings page: one HTML file with no script and nothing fetched."""

import math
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
_LEFT = 70  # The chart's plot, in the units of its viewBox.
_WIDTH = 820
_HEIGHT = 220


def _cell(text: str) -> str:
    tag = "td class=loss" if text.startswith("-$") else "td"
    return f"<{tag}>{escape(text[:80])}</td>"


def _table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f"<th>{column}</th>" for column in columns)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    return f"<h2>{title}</h2><section><table><tr>{head}</tr>{body}</table></section>"


def _daily_nets(days: dict[date, Totals]) -> dict[date, float]:
    """The ledger's last year, and at least two weeks."""
    last = max(days)
    recorded = (last - min(days)).days + 1
    span = min(max(recorded, 14), 366)
    shown = [last - timedelta(ago) for ago in reversed(range(span))]
    return {day: days.get(day, Totals()).net_saved_usd for day in shown}


def _gridline(amount: float, y: float) -> str:
    label = dollars(amount) if amount else "$0"
    line = f'<line x1="{_LEFT}" x2="{_LEFT + _WIDTH}" y1="{y:.1f}" y2="{y:.1f}"/>'
    return f'{line}<text x="{_LEFT - 8}" y="{y + 4:.1f}" text-anchor="end">{label}</text>'


def _chart(nets: dict[date, float]) -> str:
    top = max(0, *nets.values())
    bottom = min(0, *nets.values())
    scale = _HEIGHT / ((top - bottom) or 1)
    zero = 10 + top * scale
    parts = [_gridline(0, zero)]
    for end in (top, bottom):
        if abs(end) * scale > 14:  # Any closer, and its label would cover zero's.
            parts.append(_gridline(end, zero - end * scale))
    step = _WIDTH / len(nets)
    label_every = math.ceil(len(nets) / 7)
    for number, (day, net) in enumerate(nets.items()):
        x = _LEFT + number * step
        if net:
            colour = "gain" if net > 0 else "loss"
            y = zero - max(net, 0) * scale
            box = f'x="{x:.1f}" y="{y:.1f}" width="{step * 0.8:.1f}" height="{abs(net) * scale:.1f}"'
            parts.append(f'<rect class="{colour}" {box}><title>{day}: {dollars(net)}</title></rect>')
        if number % label_every == 0:
            parts.append(f'<text x="{x:.1f}" y="{_HEIGHT + 32}">{day}</text>')
    picture = f'<svg viewBox="0 0 900 {_HEIGHT + 40}" role="img" aria-label="Net per day">{"".join(parts)}</svg>'
    return f"<h2>Net per day</h2><section>{picture}</section>"


def _cost(used: Sequence[Usage]) -> str:
    cost = dollars(sum(usage.usd for usage in used))
    unpriced = sum(usage.unpriced for usage in used)
    return f"{cost} + {unpriced:,} unpriced" if unpriced else cost


def _kinds(summary: Summary) -> str:
    rows = []
    losing = []
    for kind, totals in sorted(summary.kinds.items(), key=lambda item: -item[1].net_saved_usd):
        label = KINDS.get(kind, kind)
        amounts = [totals.avoided_usd, totals.overhead_usd, totals.spent_usd, totals.net_saved_usd]
        rows.append([label, f"{totals.calls:,}", f"{totals.failed:,}", *map(dollars, amounts)])
        if totals.net_saved_usd < 0:
            losing.append(escape(label[:80]))
    columns = ["Kind of call", "Calls", "Failed", "Avoided", "Overhead", "Spent", "Net"]
    verdict = f"These lose money: <b class=loss>{'; '.join(losing)}</b>." if losing else "No kind loses money."
    return f"{_table('Where it came from', columns, rows)}<p>{verdict}</p>"


def _models(summary: Summary) -> str:
    rows = []
    for usage in sorted(summary.models.values(), key=lambda usage: -usage.requests):
        pace = f"{usage.seconds / usage.requests:.1f} s" if usage.seconds and usage.requests else "–"
        rejected = f"{usage.rejected / usage.attempts:.0%}" if usage.attempts else "–"
        rows.append([usage.model, usage.billing[:12], f"{usage.requests:,}", _cost([usage]), pace, rejected])
    return _table("Models", ["Model", "Billing", "Requests", "Cost", "Time per request", "Work rejected"], rows)


def _bills(summary: Summary) -> str:
    rows = []
    for billing, label in BILLING.items():
        used = summary.billed(billing)
        requests = sum(usage.requests for usage in used)
        tokens = sum(usage.in_tok + usage.out_tok for usage in used)
        if used:
            rows.append([label, f"{requests:,}", f"{tokens:,}", _cost(used)])
    return _table("Paid against subscription", ["Billing", "Requests", "Tokens", "Cost"], rows)


def _headline(total: Totals) -> str:
    outcome = "lost" if total.net_saved_usd < 0 else "saved"
    account = (
        f"{dollars(total.avoided_usd)} of premium cost avoided, less {dollars(total.overhead_usd)} of overhead "
        f"and {dollars(total.spent_usd)} spent, in {total.calls:,} calls."
    )
    if total.unpriced:
        account += f" {total.unpriced:,} calls had no known price, so their cost is missing."
    return f"<h1>{dollars(abs(total.net_saved_usd))} {outcome}</h1><p>{account}</p>"


def _render(summary: Summary) -> str:
    parts = ["<h1>No calls yet</h1><p>Have your agent hand a chore to <code>delegate</code>, then look again.</p>"]
    if summary.total.calls:
        parts = [
            _headline(summary.total),
            _chart(_daily_nets(summary.days)),
            _kinds(summary),
            _models(summary),
            _bills(summary),
            f"<p>{LEFT_OUT}</p>",
        ]
    if summary.skipped:
        parts.append(f"<p>Skipped {summary.skipped:,} unreadable lines.</p>")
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
