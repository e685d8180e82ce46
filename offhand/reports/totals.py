"""Sums of ledger rows."""

from collections.abc import Iterable

from msgspec import Struct

from offhand.core.call import Usage


class Totals(Struct, array_like=True, gc=False):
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

    def add(self, other: "Totals") -> None:
        self.calls += other.calls
        self.failed += other.failed
        self.undone += other.undone
        self.unpriced += other.unpriced
        self.offloaded_tokens += other.offloaded_tokens
        self.avoided_usd += other.avoided_usd
        self.overhead_usd += other.overhead_usd
        self.spent_usd += other.spent_usd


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
        if kind not in self.kinds:
            self.kinds[kind] = Totals()
        self.kinds[kind].add(totals)
        for worker in workers:
            self._add_worker(worker)

    def add(self, other: "Sums") -> None:
        for kind, totals in other.kinds.items():
            self.add_call(kind, totals)
        for worker in other.models.values():
            self._add_worker(worker)

    def _add_worker(self, worker: Usage) -> None:
        key = (worker.model, worker.billing)
        if key not in self.models:
            self.models[key] = Usage(*key)
        total = self.models[key]
        total.requests += worker.requests
        total.unpriced += worker.unpriced
        total.attempts += worker.attempts
        total.rejected += worker.rejected
        total.in_tok += worker.in_tok
        total.cached_tok += worker.cached_tok
        total.out_tok += worker.out_tok
        total.usd += worker.usd
        total.seconds += worker.seconds
