"""Read ledgers, a line at a time, and say what delegating saved."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from offhand.core.call import Usage
from offhand.core.config import Settings
from offhand.core.errors import DelegateError
from offhand.core.ledger import VERSION, open_ledger
from offhand.core.loose_json import is_amount
from offhand.core.receipt import Receipt
from offhand.core.status import Status
from offhand.core.threads import in_thread

LEFT_OUT = (
    "An estimate: it assumes the agent would have read the files, and leaves out the reminder, the tool list and "
    "the extra round trip."
)
_AMOUNTS = ("read_tok", "written_tok", "avoided_usd", "overhead_usd", "spent_usd")
_COUNTERS = [name for name in vars(Usage("", "")) if name not in ("model", "billing")]
# What a line that is not a ledger's row can raise, on its way from bytes to a date and amounts.
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, OverflowError, OSError, RecursionError)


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

    def add_usage(self, usage: Usage) -> None:
        total = self.models.setdefault((usage.model, usage.billing), Usage(usage.model, usage.billing))
        for name in _COUNTERS:
            vars(total)[name] += vars(usage)[name]

    def billed(self, billing: str) -> list[Usage]:
        return [usage for usage in self.models.values() if usage.billing == billing]


def summarise(settings: Settings, ledgers: Sequence[Path] = (), days: int | None = None) -> Summary:
    paths = list(dict.fromkeys(path.resolve() for path in ledgers))
    if not paths and settings.ledger.is_file():
        paths = [settings.ledger]
    first_day = date.today().toordinal() - days + 1 if days else 0
    summary = Summary()
    for path in paths:
        for line in _lines(path):
            try:
                _add(summary, json.loads(line.decode("utf-8-sig")), settings, first_day)
            except _DAMAGE:
                summary.skipped += 1
    for totals in summary.kinds.values():
        summary.total.add(totals)
    return summary


def _lines(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            yield from filter(bytes.strip, file)
    except OSError as error:
        raise DelegateError(f"Cannot read the ledger {path}: {error.strerror}.") from None


def _add(summary: Summary, row: dict[str, Any], settings: Settings, first_day: int) -> None:
    day = date.fromtimestamp(row["ts"])
    if "v" not in row:
        row = _from_cheaplane(row, settings)
    if row["v"] != VERSION:
        raise ValueError("a version that this release does not know")
    workers = [_usage(fields) for fields in row["models"]]
    totals = _totals(row, workers)
    if day.toordinal() < first_day:
        return
    summary.kinds[str(row["kind"])].add(totals)
    summary.days[day].add(totals)
    for worker in workers:
        summary.add_usage(worker)


def _amounts(fields: dict[str, Any], names: Sequence[str]) -> list[Any]:
    amounts = [fields[name] for name in names]
    if not all(map(is_amount, amounts)):
        raise ValueError("not an amount")
    return amounts


def _usage(fields: dict[str, Any]) -> Usage:
    return Usage(str(fields["model"]), str(fields["billing"]), *_amounts(fields, _COUNTERS))


def _totals(row: dict[str, Any], workers: Sequence[Usage]) -> Totals:
    read, written, avoided, overhead, spent = _amounts(row, _AMOUNTS)
    return Totals(
        calls=1,
        failed=not row["ok"],
        unpriced=any(worker.unpriced and worker.billing != "subscription" for worker in workers),
        offloaded_tokens=read + written,
        avoided_usd=avoided,
        overhead_usd=overhead,
        spent_usd=spent,
    )


def _from_cheaplane(row: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """Cheaplane takes only pasted input and records no price, so each of its calls is all overhead."""
    typing = row["task_chars"] * settings.premium_output_usd
    reading = row["out_chars"] * settings.premium_input_usd
    usage = Usage(row["alias"], "paid", requests=1, unpriced=1)
    usage.in_tok = row.get("in_tok") or 0
    usage.out_tok = row.get("out_tok") or 0
    return dict.fromkeys(_AMOUNTS, 0) | {
        "v": VERSION,
        "kind": "pasted",
        "ok": True,
        "overhead_usd": (typing + reading) / 4e6,
        "models": [vars(usage)],
    }


def dollars(amount: float) -> str:
    if amount < 0:
        return f"-{dollars(-amount)}"
    places = 2 if amount >= 1 else 4
    return f"${abs(amount):,.{places}f}"


def as_json(summary: Summary) -> dict[str, object]:
    return _figures(summary.total) | {
        "skipped_lines": summary.skipped,
        "days": {day.isoformat(): _figures(summary.days[day]) for day in sorted(summary.days)},
        "kinds": {kind: _figures(totals) for kind, totals in summary.kinds.items()},
        "models": [vars(usage) for usage in summary.models.values()],
    }


def _figures(totals: Totals) -> dict[str, object]:
    figures = vars(totals) | {"net_saved_usd": totals.net_saved_usd}
    return {name: round(figure, 8) for name, figure in figures.items()}


def as_text(summary: Summary, settings: Settings) -> str:
    total = summary.total
    prices = f"${settings.premium_input_usd:g} in, ${settings.premium_output_usd:g} out per million"
    spent = dollars(total.spent_usd)
    if total.unpriced:
        spent += f", plus {total.unpriced:,} unpriced calls"
    net = dollars(total.net_saved_usd)
    if total.net_saved_usd < 0:
        net += " (a loss)"
    lines = [
        f"Calls: {total.calls:,} ({total.failed:,} failed)",
        f"Tokens offloaded: {total.offloaded_tokens:,}",
        f"Premium cost avoided: {dollars(total.avoided_usd)} (new calls count at {prices})",
        f"Overhead (arguments typed, replies read): {dollars(total.overhead_usd)}",
        f"Money spent: {spent}",
        f"Net saved: {net}",
        _last_week(summary),
        *_remarks(summary),
        *_why_not_recording(settings),
        LEFT_OUT,
    ]
    return "\n".join(lines)


def _last_week(summary: Summary) -> str:
    dates = [date.today() - timedelta(ago) for ago in reversed(range(7))]
    week = [summary.days.get(day, Totals()) for day in dates]
    net = sum(day.net_saved_usd for day in week)
    by_day = [dollars(day.net_saved_usd) if day.calls else "-" for day in week]
    return f"Last 7 days: {dollars(net)} net; by day, oldest first: {' '.join(by_day)}"


def _remarks(summary: Summary) -> Iterator[str]:
    pasted = summary.kinds.get("pasted")
    if pasted:
        yield f"Pasted input lost {dollars(-pasted.net_saved_usd)} in {pasted.calls:,} calls: pass paths instead."
    subscription = sum(usage.requests for usage in summary.billed("subscription"))
    local = sum(usage.requests for usage in summary.billed("local"))
    if subscription or local:
        yield f"Not paid by the token: {subscription:,} subscription and {local:,} local runs"
    if summary.skipped:
        yield f"Skipped {summary.skipped:,} unreadable lines."


async def report(settings: Settings) -> Receipt:
    summary = await in_thread(lambda: summarise(settings))
    return Receipt(Status.OK, answer=as_text(summary, settings))


def _why_not_recording(settings: Settings) -> list[str]:
    if settings.no_log:
        return ["Nothing is being recorded: DELEGATE_NO_LOG is on."]
    try:
        open_ledger(settings.ledger).close()
    except OSError as error:
        return [f"Nothing is being recorded: cannot write {settings.ledger} ({error.strerror}). Set DELEGATE_LOG."]
    return []
