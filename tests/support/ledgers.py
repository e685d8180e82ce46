"""Ledger rows made to order."""

import json
import time

from offhand.core import config
from offhand.reports import savings


def row(**fields):
    amounts = dict.fromkeys(("turns", "read_tok", "written_tok", "typed_tok", "reply_tok", "seconds", "spent_usd"), 0)
    usual = {"v": 2, "ts": time.time(), "kind": "write", "ok": True, "job": "", "models": []}
    return usual | amounts | {"avoided_usd": 1, "overhead_usd": 0.25} | fields


def write_ledger(*rows):
    """Add to the user's own."""
    path = config.load().ledger
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def summary(*ledgers):
    """What `offhand savings --json` prints, without the wait for a process."""
    return savings.as_json(savings.summarise(config.load(), ledgers))
