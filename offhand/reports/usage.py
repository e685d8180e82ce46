"""The agents' bill: the digests of their conversations, summed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import TypeVar

from offhand.reports.causes import Cause
from offhand.reports.digest import Digest, Figures, ModelBill
from offhand.reports.estimates import BY_NOTES, Habit
from offhand.reports.prices import Prices

K = TypeVar("K")


@dataclass
class Bill:
    prices: Prices
    conversations: int = 0
    total: Figures = field(default_factory=Figures)
    days: dict[date, Figures] = field(default_factory=lambda: defaultdict(Figures))
    unknown_rows: Counter[str] = field(default_factory=Counter)
    damaged_lines: int = 0
    unreadable_files: int = 0

    @property
    def unknown_models(self) -> list[str]:
        return [model for model in self.total.models if model not in self.prices.models]

    @property
    def savings(self) -> dict[Habit, float]:
        """Return the habits that would have paid, largest first."""
        savings = self.total.savings
        # Either setting needs the grant, which also has every other compaction written by a cheap model.
        grant_loss = -savings.get(Habit.COMPACTIONS, 0)
        return {habit: usd for habit, usd in largest_first(savings) if habit not in BY_NOTES or usd > grant_loss}


def bill_of(digests: Iterable[Digest], prices: Prices, since: date = date.min) -> Bill:
    bill = Bill(prices)
    for digest in digests:
        days = [day for day in digest.days if day >= since]
        for day in days:
            bill.days[day].add(digest.days[day])
        if days:
            bill.conversations += 1
        if days or not digest.days:  # A file without a request has no date to leave it out by.
            bill.unknown_rows.update(digest.unknown_rows)
            bill.damaged_lines += digest.damaged_lines
            bill.unreadable_files += digest.unreadable_files
    for figures in bill.days.values():
        bill.total.add(figures)
    return bill


def largest_first(amounts: Mapping[K, float]) -> list[tuple[K, float]]:
    """Return the positive amounts with their keys, largest first."""
    return sorted([item for item in amounts.items() if item[1] > 0], key=lambda item: -item[1])


def as_json(bill: Bill) -> dict[str, object]:
    total = bill.total
    return _figures(total) | {
        "conversations": bill.conversations,
        "by_day": {day.isoformat(): _figures(bill.days[day]) for day in sorted(bill.days)},
        "by_model": {model: _usage(used) for model, used in sorted(total.models.items())},
        "estimated_savings_usd": bill.savings,
        "estimated_offhand_net_usd": total.offhand_could_save,
        "estimated_unlogged_usd": total.unlogged_usd,
        "prices_date": bill.prices.date.isoformat(),
        "unknown_models": bill.unknown_models,
        "unknown_rows": dict(bill.unknown_rows),
        "damaged_lines": bill.damaged_lines,
        "unreadable_files": bill.unreadable_files,
    }


def _figures(figures: Figures) -> dict[str, object]:
    used = ModelBill()
    for bill in figures.models.values():
        used.add(bill)
    by_cause = {cause: figures.causes.get(cause, 0) for cause in Cause}
    return _usage(used) | {"cost_usd": sum(by_cause.values()), "by_cause": by_cause}


def _usage(used: ModelBill) -> dict[str, object]:
    tokens = {name: getattr(used, name) for name in ("input", "cache_write", "cache_read", "output")}
    return {"requests": used.requests, "tokens": tokens, "cost_usd": used.usd}
