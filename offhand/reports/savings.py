"""Read ledgers, a line at a time, and say what delegating saved."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from offhand.core.call import Reply, Usage
from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.core.ledger import VERSION, open_ledger
from offhand.core.loose_json import is_amount
from offhand.core.threads import in_thread

LEFT_OUT = (
    "An estimate: it assumes the agent would have read the files, and leaves out the reminder, the tool list and "
    "the extra round trip."
)
_AMOUNTS = ("read_tok", "written_tok", "avoided_usd", "overhead_usd", "spent_usd")
_COUNTERS = [name for name in vars(Usage("", "")) if name not in ("model", "billing")]


@dataclass
class Totals:
    calls: int = 0
    failed: int = 0
    unpriced: int = 0
    offloaded_tokens: int = 0
    avoided_usd: float = 0
    overhead_usd: float = 0
    spent_usd: float = 0

    @property
    def net_saved_usd(self) -> float:
        return self.avoided_usd - self.overhead_usd - self.spent_usd

    def add(self, other: "Totals") -> None:
        for name, value in vars(other).items():
            vars(self)[name] += value


@dataclass
class Summary:
    total: Totals = field(default_factory=Totals)
    days: dict[date, Totals] = field(default_factory=lambda: defaultdict(Totals))
    kinds: dict[str, Totals] = field(default_factory=lambda: defaultdict(Totals))
    models: dict[tuple[str, str], Usage] = field(default_factory=dict)  # By model and billing.
    skipped: int = 0

    def billed(self, billing: str) -> list[Usage]:
        return [usage for usage in self.models.values() if usage.billing == billing]


def summarise(settings: Settings, ledgers: Sequence[Path] = (), days: int | None = None) -> Summary:
    summary = Summary()
    since = date.today().toordinal() - days + 1 if days else 0
    for path in dict.fromkeys(each.resolve() for each in ledgers) or filter(Path.is_file, [settings.ledger]):
        try:
            with path.open("rb") as lines:
                for line in filter(bytes.strip, lines):
                    try:
                        _add(summary, json.loads(line.decode("utf-8-sig")), settings, since)
                    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, OSError, RecursionError):
                        summary.skipped += 1
        except OSError as error:
            raise DelegateError(f"Cannot read the ledger {path}: {error.strerror}.") from None
    for totals in summary.kinds.values():
        summary.total.add(totals)
    return summary


def _add(summary: Summary, row: dict[str, Any], settings: Settings, since: int) -> None:
    day = date.fromtimestamp(row["ts"])
    row = row if "v" in row else _from_cheaplane(row, settings)
    read, written, avoided, overhead, spent = amounts = [row[name] for name in _AMOUNTS]
    models = [((str(it["model"]), str(it["billing"])), [it[name] for name in _COUNTERS]) for it in row["models"]]
    if row["v"] != VERSION or not all(map(is_amount, amounts + [n for _, counts in models for n in counts])):
        raise ValueError
    if day.toordinal() < since:
        return
    unpriced = any(it["unpriced"] and it["billing"] != "subscription" for it in row["models"])
    totals = Totals(1, not row["ok"], unpriced, read + written, avoided, overhead, spent)
    summary.kinds[str(row["kind"])].add(totals)
    summary.days[day].add(totals)
    for key, counts in models:
        usage = vars(summary.models.get(key) or summary.models.setdefault(key, Usage(*key)))
        for name, count in zip(_COUNTERS, counts, strict=True):
            usage[name] += count


def _from_cheaplane(row: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """Cheaplane takes only pasted input and records no price, so each of its calls is all overhead."""
    overhead = (row["task_chars"] * settings.premium_output_usd + row["out_chars"] * settings.premium_input_usd) / 4e6
    usage = Usage(row["alias"], "paid", 1, 1, in_tok=row.get("in_tok") or 0, out_tok=row.get("out_tok") or 0)
    known = {"v": VERSION, "kind": "pasted", "ok": True, "overhead_usd": overhead, "models": [vars(usage)]}
    return dict.fromkeys(_AMOUNTS, 0) | known


def dollars(amount: float) -> str:
    return ("-" if amount < 0 else "") + f"${abs(amount):,.{2 if abs(amount) >= 1 else 4}f}"


def as_json(summary: Summary) -> dict[str, object]:
    def figures(totals: Totals) -> dict[str, object]:
        return {name: round(n, 8) for name, n in (vars(totals) | {"net_saved_usd": totals.net_saved_usd}).items()}

    return figures(summary.total) | {
        "skipped_lines": summary.skipped,
        "days": {day.isoformat(): figures(totals) for day, totals in sorted(summary.days.items())},
        "kinds": {kind: figures(totals) for kind, totals in summary.kinds.items()},
        "models": [vars(usage) for usage in summary.models.values()],
    }


def as_text(summary: Summary, settings: Settings) -> str:
    total, today = summary.total, date.today()
    week = [summary.days.get(today - timedelta(ago), Totals()) for ago in range(6, -1, -1)]
    prices = f"${settings.premium_input_usd:g} in, ${settings.premium_output_usd:g} out per million"
    lines = [
        f"Calls: {total.calls:,} ({total.failed:,} failed)",
        f"Tokens offloaded: {total.offloaded_tokens:,}",
        f"Premium cost avoided: {dollars(total.avoided_usd)} (new calls count at {prices})",
        f"Overhead (arguments typed, replies read): {dollars(total.overhead_usd)}",
        f"Money spent: {dollars(total.spent_usd)}" + f", plus {total.unpriced:,} unpriced calls" * bool(total.unpriced),
        f"Net saved: {dollars(total.net_saved_usd)}" + " (a loss)" * (total.net_saved_usd < 0),
        f"Last 7 days: {dollars(sum(day.net_saved_usd for day in week))} net; by day, oldest first: "
        + " ".join(dollars(day.net_saved_usd) if day.calls else "-" for day in week),
    ]
    if pasted := summary.kinds.get("pasted"):
        lines.append(
            f"Pasted input lost {dollars(-pasted.net_saved_usd)} in {pasted.calls:,} calls: pass paths instead."
        )
    unpaid = {billing: sum(it.requests for it in summary.billed(billing)) for billing in ("subscription", "local")}
    if any(unpaid.values()):
        lines.append(
            f"Not paid by the token: {unpaid['subscription']:,} subscription and {unpaid['local']:,} local runs"
        )
    if summary.skipped:
        lines.append(f"Skipped {summary.skipped:,} unreadable lines.")
    return "\n".join([*lines, *_why_not_recording(settings), LEFT_OUT])


async def report(settings: Settings) -> Reply:
    return Reply(await in_thread(lambda: as_text(summarise(settings), settings)))


def _why_not_recording(settings: Settings) -> list[str]:
    if settings.no_log:
        return ["Nothing is being recorded: DELEGATE_NO_LOG is on."]
    try:
        open_ledger(settings.ledger).close()
    except OSError as error:
        return [f"Nothing is being recorded: cannot write {settings.ledger} ({error.strerror}). Set DELEGATE_LOG."]
    return []
