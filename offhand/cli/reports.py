"""`offhand savings`."""

import argparse
import json
import sys
from pathlib import Path

from offhand.cli.arguments import AddCommand, positive
from offhand.core import config


def add_commands(add_command: AddCommand) -> None:
    option = add_command("savings", show_savings)
    option("ledgers", nargs="*", type=Path, metavar="LEDGER", help="ledgers to sum (default: your own)")
    option("--days", type=positive, metavar="N", help="only the last N days")
    option("--json", action="store_true", help="print the figures as JSON")
    option("--html", type=Path, metavar="FILE", help="write a self-contained page")


def show_savings(args: argparse.Namespace) -> int:
    """show what delegating saved or lost"""
    from offhand.reports import savings

    settings = config.load()
    summary = savings.summarise(settings, args.ledgers, args.days)
    if args.html:
        from offhand.reports.page import write_page

        write_page(summary, args.html)
        print(f"Wrote {args.html}.", file=sys.stderr)
    if args.json:
        print(json.dumps(savings.as_json(summary), indent=2))
    else:
        print(savings.as_text(summary, settings))
    return 0
