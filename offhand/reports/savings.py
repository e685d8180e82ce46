"""What delegating saved: the ledger's rows, each valued in its own conversation where a transcript shows it."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from msgspec.structs import asdict

from offhand.core.call import Usage
from offhand.core.config import Settings
from offhand.reports import digests, prices
from offhand.reports.attribution import LoggedCall
from offhand.reports.digest import Digest
from offhand.reports.ledger_rows import LedgerRow
from offhand.reports.tally import tally_of
from offhand.reports.totals import Sums, Totals

UPKEEP = "upkeep"  # Beside the kinds of call: the tool list, reminders, hints, and calls that left no row, like polls.
_TOOLS = {  # By the ledger's kind of call.
    "write": "delegate",
    "read": "delegate",
    "pasted": "delegate",
    "research": "research",
    "explore": "research",
    "implement": "implement",
    "off": "off",
    "compact": "compact",
}


@dataclass
class Summary:
    since: date = date.min
    sums: Sums = field(default_factory=Sums)
    days: dict[date, Totals] = field(default_factory=lambda: defaultdict(Totals))
    measured: Totals = field(default_factory=Totals)  # The part that rests on transcripts,
    bill_usd: float = 0  # and what those conversations cost.
    skipped: int = 0

    @property
    def total(self) -> Totals:
        return self.sums.total

    @property
    def alone_usd(self) -> float:
        """Return what the measured conversations would have cost without offhand."""
        return self.bill_usd + self.measured.avoided_usd - self.measured.overhead_usd

    @property
    def tools(self) -> dict[str, Totals]:
        """Return each tool's totals. What belongs to no tool is upkeep, so that they sum to the whole."""
        tools: dict[str, Totals] = defaultdict(Totals)
        for kind, totals in self.sums.kinds.items():
            tools[_TOOLS.get(kind, UPKEEP)].add(totals)
        return dict(sorted(tools.items()))

    def billed(self, billing: str) -> list[Usage]:
        return [usage for usage in self.sums.models.values() if usage.billing == billing]

    def add_day(self, day: date, sums: Sums) -> None:
        if day >= self.since:
            self.sums.add(sums)
            self.days[day].add(sums.total)

    def add_call(self, day: date, kind: str, totals: Totals, workers: Sequence[Usage], measured: bool) -> None:
        if day >= self.since:
            self.sums.add_call(kind, totals, workers)
            self.days[day].add(totals)
            if measured:
                self.measured.add(totals)


def summarise(
    settings: Settings, ledgers: Sequence[Path] = (), since: date = date.min, parallel: bool = False
) -> Summary:
    """Sum these ledgers, or else the user's own."""
    own = settings.ledger.resolve()
    paths = {path.resolve(): path for path in ledgers}
    if not paths and own.is_file():
        paths = {own: own}
    summary = Summary(since)
    for resolved, path in paths.items():
        conversations = []
        if resolved == own:  # This machine's transcripts say nothing about anybody else's calls.
            found = digests.load(prices.load(settings), parallel)
            conversations = [digest for digest in (*found.present, *found.gone) if digest.has_offhand]
        _add_ledger(summary, path, settings, conversations)
    return summary


def _add_ledger(summary: Summary, path: Path, settings: Settings, conversations: Sequence[Digest]) -> None:
    logged_calls = [call for digest in conversations for call in digest.logged_calls]
    logged_calls.sort(key=lambda call: call.started)
    tally = tally_of(path, settings, logged_calls)
    summary.skipped += tally.skipped
    for day, sums in tally.days.items():
        summary.add_day(day, sums)
    # What happened before the ledger began has no credit to set against it.
    attributable_days = [date.fromtimestamp(row.moment) for row, _ in tally.attributable]
    began = min([*tally.days, *attributable_days], default=date.max)
    unmatched = dict(enumerate(logged_calls))
    for row, undone, number in _matched(tally.attributable, logged_calls):
        totals = row.totals(undone)
        if number is not None:
            _measure(totals, row, unmatched.pop(number))
        summary.add_call(date.fromtimestamp(row.ts), row.kind, totals, row.models, measured=number is not None)
    for call in unmatched.values():
        if call.day >= began:
            summary.add_call(call.day, UPKEEP, Totals(overhead_usd=call.overhead_usd), (), measured=True)
    for digest in conversations:
        for day, figures in digest.days.items():
            if day >= max(began, summary.since):
                summary.add_call(day, UPKEEP, Totals(overhead_usd=figures.upkeep_usd), (), measured=True)
                summary.bill_usd += figures.usd


def _matched(
    rows: Sequence[tuple[LedgerRow, bool]], logged_calls: Sequence[LoggedCall]
) -> Iterator[tuple[LedgerRow, bool, int | None]]:
    """Yield each row with the number of the call that was open at its moment; of several, the first to end."""
    waiting: list[tuple[float, int]] = []
    coming = 0
    for row, undone in sorted(rows, key=lambda entry: entry[0].moment):
        while coming < len(logged_calls) and logged_calls[coming].started <= row.moment:
            heapq.heappush(waiting, (logged_calls[coming].ended, coming))
            coming += 1
        while waiting and waiting[0][0] < row.moment:
            heapq.heappop(waiting)
        yield row, undone, heapq.heappop(waiting)[1] if waiting else None


def _measure(totals: Totals, row: LedgerRow, call: LoggedCall) -> None:
    """Put the conversation's own figures in place of the defaults."""
    totals.overhead_usd = call.overhead_usd
    if not (totals.offloaded_tokens and call.used):
        totals.offloaded_tokens = 0
        totals.avoided_usd = 0
        return
    if row.sooner:
        totals.avoided_usd = call.dropped_usd
        totals.overhead_usd += call.read_anyway_usd
        return
    credit = row.credit("explore" if call.replaced_usd else row.kind)
    totals.offloaded_tokens = credit.read + credit.written
    totals.avoided_usd = call.place.avoided_usd(credit) + call.replaced_usd
    totals.overhead_usd += min(call.read_anyway_usd, totals.avoided_usd)


def as_json(summary: Summary) -> dict[str, object]:
    share = summary.measured.net_saved_usd / summary.alone_usd if summary.alone_usd > 0 else 0
    bill = {"bill_usd": round(summary.bill_usd, 8), "share": round(share, 4)}
    return _figures(summary.total) | {
        "measured": _figures(summary.measured) | bill,
        "skipped_lines": summary.skipped,
        "days": {day.isoformat(): _figures(summary.days[day]) for day in sorted(summary.days)},
        "tools": {tool: _figures(totals) for tool, totals in summary.tools.items()},
        "kinds": {kind: _figures(totals) for kind, totals in summary.sums.kinds.items()},
        "models": [vars(usage) for usage in summary.sums.models.values()],
    }


def _figures(totals: Totals) -> dict[str, object]:
    figures = asdict(totals) | {"net_saved_usd": totals.net_saved_usd}
    return {name: round(figure, 8) for name, figure in figures.items()}
