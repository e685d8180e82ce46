"""`offhand usage` and `offhand savings`."""

import argparse
import json
import sys
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from offhand.cli.options import AddCommand, positive
from offhand.core import config


def add_commands(add_command: AddCommand) -> None:
    usage_option = add_command("usage", show_usage)
    savings_option = add_command("savings", show_savings)
    savings_option("ledgers", nargs="*", type=Path, metavar="LEDGER", help="ledgers to sum (default: your own)")
    for option in (usage_option, savings_option):
        option("--days", type=positive, metavar="N", help="only the last N days")
        option("--json", action="store_true", help="print the figures as JSON")
        option("--html", type=Path, metavar="FILE", help="write a self-contained page")


def show_usage(args: argparse.Namespace) -> int:
    """show where Claude Code's and Codex's quota went; needs no set-up"""
    from offhand.reports import digests, prices, usage, usage_text

    settings = config.load()
    table = prices.load(settings)
    since = _first_day(args.days)
    bill = usage.bill_of(digests.load(table, parallel=True).present, table, since)
    if args.html:
        from offhand.reports import html_parts, savings, savings_page, usage_page

        parts = usage_page.parts(bill)
        summary = savings.summarise(settings, since=since)
        if summary.total.calls:
            parts += [html_parts.divider("savings"), *savings_page.parts(summary, settings)]
        _write_page("usage", parts, args.html)
    if args.json:
        print(json.dumps(usage.as_json(bill), indent=2))
    else:
        print(usage_text.as_text(bill))
    return 0


def show_savings(args: argparse.Namespace) -> int:
    """show what delegating saved or lost"""
    from offhand.reports import savings, savings_text

    settings = config.load()
    summary = savings.summarise(settings, args.ledgers, _first_day(args.days), parallel=True)
    if args.html:
        from offhand.reports import savings_page

        _write_page("savings", savings_page.parts(summary, settings), args.html)
    if args.json:
        print(json.dumps(savings.as_json(summary), indent=2))
    else:
        print(savings_text.as_text(summary, settings))
    return 0


def _first_day(days: int | None) -> date:
    """Return the first of the last so many days, today included."""
    if not days:
        return date.min
    return date.fromordinal(max(date.today().toordinal() - days + 1, 1))


def _write_page(name: str, parts: Sequence[str], path: Path) -> None:
    from offhand.reports.html_parts import write_page

    write_page(name, parts, path)
    print(f"Wrote {path}.", file=sys.stderr)
