"""The parts of a report's page: one HTML file with no script and nothing fetched. All text is escaped here."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from html import escape
from pathlib import Path

from offhand.core.errors import DelegateError
from offhand.reports.money import dollars, share

_START = '<!doctype html><html lang="en"><meta charset="utf-8"><title>offhand '
_HEAD = """<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --page: #fff; --ink: #1c2128; --soft: #59636e; --rule: #d8dee4;
  --gain: #1a7f5a; --loss: #c2410c; --cost: #3b6fb6 }
@media (prefers-color-scheme: dark) { :root { --page: #12161c; --ink: #e6eaf0; --soft: #9aa5b1; --rule: #303842;
  --gain: #4cc79a; --loss: #fb923c; --cost: #6ea3ea } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--page); max-width: 56rem;
  margin: 2rem auto; padding: 0 1rem; font-variant-numeric: tabular-nums; overflow-wrap: break-word }
h1 { font-size: 2rem; margin: 0 } hr { border: 0; border-top: 1px solid var(--rule); margin: 3rem 0 2rem }
h2 { font-size: 1.1rem; margin: 2rem 0 .5rem } p, small { color: var(--soft) }
section { overflow-x: auto } table { border-collapse: collapse; width: 100% }
th, td { text-align: right; padding: .35rem .6rem; border-bottom: 1px solid var(--rule); white-space: nowrap }
th { color: var(--soft); font-weight: 500 }
tr > :first-child { text-align: left; padding-left: 0; white-space: normal; min-width: 8.5rem }
svg { width: 100%; display: block } text { fill: var(--soft); font-size: 12px } line { stroke: var(--rule) }
.gain { fill: var(--gain) } .loss { fill: var(--loss); color: var(--loss) } .cost { fill: var(--cost) }
.bar { display: grid; grid-template-columns: 16rem 1fr 6rem 3.5rem; align-items: center; gap: 0 .5rem; margin: .3rem 0 }
.bar small { display: block } .bar b, .bar i { text-align: right; font-style: normal } .bar i { color: var(--soft) }
@media (max-width: 40rem) { .bar { grid-template-columns: 1fr auto 2.8rem; margin: .6rem 0 }
  .bar svg { grid-row: 2; grid-column: 1 / -1 } th, td { padding: .35rem .4rem; font-size: 13px } }
</style>"""
_PLOT_TOP = 20  # In pixels, as is the height.
_PLOT_HEIGHT = 160
_LONGEST_NAME = 80


def heading(text: str) -> str:
    return f"<h1>{escape(text)}</h1>"


def paragraph(text: str) -> str:
    return f"<p>{_with_code(text)}</p>"


def divider(name: str) -> str:
    """Return the start of another report on the same page."""
    return f"<hr><p>offhand {name}</p>"


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f"<th>{escape(column)}</th>" for column in columns)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    return f"<h2>{escape(title)}</h2><section><table><tr>{head}</tr>{body}</table></section>"


def bars(title: str, rows: Sequence[tuple[str, str, float]], whole: float, colour: str) -> str:
    """Return a bar chart. A row is a label, a remark and an amount, largest first."""
    parts = [f"<h2>{_with_code(title)}</h2>"]
    for label, remark, usd in rows:
        bar = f'<rect class="{colour}" width="{usd / rows[0][2]:.1%}" height="12" rx="2"/>'
        parts += [
            f"<div class=bar><span>{escape(label)}<small>{_with_code(remark)}</small></span>",
            f'<svg height="12" aria-hidden="true">{bar}</svg>',
            f"<b>{dollars(usd)}</b><i>{share(usd, whole)}</i></div>",
        ]
    return "".join(parts)


def day_chart(title: str, amounts: Mapping[date, float], colour: str) -> str:
    """Return a chart with a bar for each day of the last year that has figures, and of at least two weeks."""
    last = max(amounts)
    span = min(max((last - min(amounts)).days + 1, 14), 366)
    days = [last - timedelta(ago) for ago in reversed(range(span))]
    shown = [amounts.get(day, 0) for day in days]
    top = max(0, *shown)
    bottom = min(0, *shown)
    scale = _PLOT_HEIGHT / ((top - bottom) or 1)
    zero = _PLOT_TOP + top * scale
    parts = [_rule(zero)]
    if top:
        parts += [_rule(_PLOT_TOP), f'<text y="{_PLOT_TOP - 6}">{dollars(top)}</text>']
    foot = _PLOT_TOP + _PLOT_HEIGHT + 16
    if bottom:
        parts += [_rule(_PLOT_TOP + _PLOT_HEIGHT), f'<text y="{foot}">{dollars(bottom)}</text>']
        foot += 18
    for number, (day, usd) in enumerate(zip(days, shown, strict=True)):
        if usd:
            across = f'x="{(number + 0.1) / span:.2%}" width="{0.8 / span:.2%}"'
            down = f'y="{zero - max(usd, 0) * scale:.1f}" height="{abs(usd) * scale:.1f}"'
            fill = colour if usd > 0 else "loss"
            parts.append(f'<rect class="{fill}" {across} {down}><title>{day}: {dollars(usd)}</title></rect>')
    for day, x, anchor in ((days[0], 0, "start"), (days[span // 2], 50, "middle"), (last, 100, "end")):
        parts.append(f'<text x="{x}%" y="{foot}" text-anchor="{anchor}">{day}</text>')
    picture = f'<svg height="{foot + 6}" role="img" aria-label="{escape(title)}">{"".join(parts)}</svg>'
    return f"<h2>{escape(title)}</h2>{picture}"


def write_page(name: str, parts: Iterable[str], path: Path) -> None:
    """Write a page, in place of an earlier page but of no other file."""
    if not path.parent.is_dir():
        raise DelegateError(f"There is no folder {path.parent} to write the page in.")
    if path.is_file():  # `--html *.jsonl` would otherwise wipe a ledger.
        with path.open("rb") as file:
            if file.read(len(_START)) not in (b"", _START.encode()):
                raise DelegateError(f"{path} exists and is not a {name} page. Give --html another name.")
    body = "\n".join(parts)
    path.write_text(f"{_START}{name}</title>{_HEAD}<body><p>offhand {name}</p>{body}</html>\n", encoding="utf-8")


def _rule(y: float) -> str:
    return f'<line x2="100%" y1="{y:.1f}" y2="{y:.1f}"/>'


def _cell(text: str) -> str:
    tag = "td class=loss" if text.startswith("-$") else "td"
    return f"<{tag}>{escape(text[:_LONGEST_NAME])}</td>"


def _with_code(text: str) -> str:
    return re.sub(r"`([^`]*)`", r"<code>\1</code>", escape(text))
