"""Sums of ledger rows."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Self

from msgspec import Struct

from offhand.core.call import Usage

_USAGE_AMOUNTS = [field.name for field in fields(Usage) if field.type is not str]


def _add_fields(total: object, other: object, names: Iterable[str]) -> None:
    for name in names:
        setattr(total, name, getattr(total, name) + getattr(other, name))


class Counters(Struct, array_like=True, gc=False):
    """A record whose every field is a number that can be summed."""

    def add(self, other: Self) -> None:
        _add_fields(self, other, self.__struct_fields__)


class Totals(Counters):
    calls: int = 0
    failed: int = 0
    undone: int = 0
    unpriced: int = 0
    offloaded_tokens: int = 0
    avoided_usd: float = 0
    overhead_usd: float = 0
    spent_usd: float = 0

    @property
    def net_saved_usd(self) -> float:
        return self.avoided_usd - self.overhead_usd - self.spent_usd


class Sums(Struct, array_like=True):
    kinds: dict[str, Totals] = {}
    models: dict[tuple[str, str], Usage] = {}  # By model and billing.

    @property
    def total(self) -> Totals:
        total = Totals()
        for totals in self.kinds.values():
            total.add(totals)
        return total

    def add_call(self, kind: str, totals: Totals, workers: Iterable[Usage] = ()) -> None:
        self.kinds.setdefault(kind, Totals()).add(totals)
        self._add_workers(workers)

    def add(self, other: "Sums") -> None:
        for kind, totals in other.kinds.items():
            self.add_call(kind, totals)
        self._add_workers(other.models.values())

    def _add_workers(self, workers: Iterable[Usage]) -> None:
        for worker in workers:
            key = (worker.model, worker.billing)
            _add_fields(self.models.setdefault(key, Usage(*key)), worker, _USAGE_AMOUNTS)
