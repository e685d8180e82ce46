"""The chain, offhand's one retry.

Unavailable: go to the next worker, and remember it. Rejected: try again with the findings, then go on.
"""

import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from offhand.core.call import Call
from offhand.core.errors import Rejected, Unavailable
from offhand.core.finding import Finding
from offhand.models import cooldown


class Candidate(Protocol):
    """What the chain needs to know of a model or a worker. Those with the same `real` or `provider` fail together."""

    @property
    def name(self) -> str: ...
    @property
    def real(self) -> str: ...
    @property
    def provider(self) -> str: ...
    @property
    def cheap_to_try(self) -> bool:
        """Whether asking it during its cooldown costs next to nothing."""


C = TypeVar("C", bound=Candidate)
T = TypeVar("T")


class NoWorker(Unavailable):
    """The whole chain was tried, or is resting."""

    def __init__(self, causes: dict[str, Unavailable]) -> None:
        lines = ["No worker could do it. Do the task yourself; `offhand doctor` checks the set-up."]
        lines += [f"- {name}: {cause}" for name, cause in causes.items()]
        super().__init__("\n".join(lines))
        self.causes = list(causes.values())
        self.status = self.causes[-1].status


@dataclass(frozen=True)
class Answered(Generic[T]):
    value: T
    by: str
    passed_over: list[str]


async def work_down(
    call: Call,
    candidates: Sequence[C],
    attempt: Callable[[C, list[Finding]], Awaitable[T]],
    rounds: int = 2,
    escalate: bool = True,
) -> Answered[T]:
    """Return the first accepted work. `attempt` is given the findings against the last try.

    A worker has `rounds` tries. With `escalate`, one more worker, the stronger alias if it is there, then has one.
    """
    queue = _Queue(candidates)
    rejection: Rejected | None = None
    while worker := queue.next_available():
        call.activity = f"{worker.name} is working"
        last_chance = escalate and rejection is not None
        try:
            for _ in range(1 if last_chance else rounds):
                try:
                    value = await attempt(worker, rejection.findings if rejection else [])
                except Rejected as error:
                    rejection = error
                    _count_attempt(call, worker, rejected=True)
                else:
                    _count_attempt(call, worker, rejected=False)
                    queue.end_cooldown_of_woken()
                    return Answered(value, worker.name, passed_over=queue.met[:-1])
        except Unavailable as error:
            queue.rule_out(worker, error)
            continue
        if last_chance:
            break
        if escalate:
            queue.prefer(call.settings.stronger, over=worker)
    raise rejection or NoWorker(queue.causes)


class _Queue(Generic[C]):
    """The workers still to try, and why the others could not work."""

    def __init__(self, candidates: Sequence[C]) -> None:
        self.waiting = list(candidates)
        self.met: list[str] = []  # In order, whether they worked or not.
        self.causes: dict[str, Unavailable] = {}
        self._resting = cooldown.active()
        self._failed: set[str] = set()  # Real models and providers.
        self._woken: C | None = None
        soonest = min(self.waiting, key=self._rest_left)
        if self._rest_left(soonest) and soonest.cheap_to_try:
            # All are resting, and one cheap request beats a certain failure.
            self.waiting = [soonest]
            self._woken = soonest

    def next_available(self) -> C | None:
        while self.waiting:
            worker = self.waiting.pop(0)
            if worker.real in self._failed or worker.provider in self._failed:
                continue
            self.met.append(worker.name)
            minutes = math.ceil(self._rest_left(worker) / 60)
            if worker is self._woken or not minutes:
                return worker
            self.causes[worker.name] = Unavailable(f"cooling down for {minutes} min (see `offhand cooldown`)")
        return None

    def rule_out(self, worker: C, error: Unavailable) -> None:
        self.causes[worker.name] = error
        culprit = worker.provider if error.whole_provider else worker.real
        self._failed.add(culprit)
        if error.cooldown > 0:
            cooldown.start(culprit, error.cooldown)

    def prefer(self, name: str, over: C) -> None:
        """Put this alias first, and last those that are the same model as `over`."""
        self.waiting.sort(key=lambda worker: (worker.name != name, worker.real == over.real))

    def end_cooldown_of_woken(self) -> None:
        if self._woken:
            cooldown.clear(self._woken.real)
            cooldown.clear(self._woken.provider)

    def _rest_left(self, worker: C) -> float:
        return max(self._resting.get(name, 0) for name in (worker.name, worker.real, worker.provider))


def _count_attempt(call: Call, worker: Candidate, rejected: bool) -> None:
    if usage := call.usage.get(worker.name):
        usage.attempts += 1
        if rejected:
            usage.rejected += 1
