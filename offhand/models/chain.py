"""The chain, offhand's one retry of work.

Unavailable: go to the next worker, and remember it. For the last worker, the client waits out a brief limit.
Rejected: try again with the findings, then go on, and remember it.
"""

import math
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from offhand.core.call import Call
from offhand.core.errors import DelegateError, Rejected, Unavailable
from offhand.core.finding import Finding
from offhand.core.request import Request, Tool
from offhand.models import cooldown
from offhand.models.refusals import Busy


class Candidate(Protocol):
    """What the chain needs to know of a model or a worker. Those with the same `real` or `provider` fail together."""

    @property
    def name(self) -> str: ...
    @property
    def real(self) -> str:
        """The provider's model behind an alias, or a program's own name."""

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
    moved_down: str = ""  # Why the first of the chain was not tried first.


async def work_down(
    call: Call,
    candidates: Sequence[C],
    attempt: Callable[[C, list[Finding]], Awaitable[T]],
    rounds: int = 2,
    escalate: bool = True,
    kind: str = "",
    on_record: bool = True,
) -> Answered[T]:
    """Return the first accepted work. `attempt` is given the findings against the last try.

    A worker has `rounds` tries. With `escalate`, one more worker, the stronger alias if it is there, then has one.
    A worker's record is kept for each `kind` of work, which is by default told by the request. Without
    `on_record`, these tries are left out of it.
    """
    if not candidates:
        raise DelegateError("There is no worker to give this to. Run `offhand doctor`.")
    queue = _WorkerQueue(call, candidates, kind or _kind_of(call.request), on_record)
    rejection: Rejected | None = None
    while worker := queue.next_available():
        call.activity = f"{worker.name} is working"
        if not queue.has_other_than(worker):
            call.last_workers.add(worker.real)
        last_chance = escalate and rejection is not None
        try:
            for _ in range(1 if last_chance else rounds):
                try:
                    value = await attempt(worker, rejection.findings if rejection else [])
                except Rejected as error:
                    rejection = error
                    queue.note_try(worker, rejected=True)
                else:
                    queue.note_try(worker, rejected=False)
                    passed_over = [name for name in queue.met if name != worker.name]
                    return Answered(value, worker.name, passed_over, queue.moved_down)
        except Unavailable as error:
            queue.rule_out(worker, error)
            continue
        if last_chance:
            break
        if escalate:
            queue.prefer(call.settings.stronger, over=worker)
    raise rejection or NoWorker(queue.causes)


class _WorkerQueue(Generic[C]):
    """The workers still to try, and why the others could not work."""

    def __init__(self, call: Call, candidates: Sequence[C], kind: str, on_record: bool) -> None:
        self.met: dict[str, None] = {}  # In order, whether they worked or not.
        self.causes: dict[str, Unavailable] = {}
        self._call = call
        self._kind = kind
        self._remembers = call.request.tool is not Tool.EVAL  # A trial must not hold a model back from real work.
        self._keeps_records = on_record and self._remembers
        self._cooldowns = cooldown.current()
        self._failed: set[str] = set()  # Real models and providers.
        self._on_record = set(self._cooldowns)
        self._last_resorts: list[tuple[float, C]] = []  # Each with the seconds until it should work again.
        self._has_tried = False
        self._has_resorted = False
        self._waiting = sorted(candidates, key=lambda worker: bool(self._poor_record(worker)))
        self.moved_down = "" if self._waiting[0] is candidates[0] else self._poor_record(candidates[0])

    def next_available(self) -> C | None:
        """Return the next worker that has not failed and is not resting, or else a last resort."""
        while self._waiting:
            worker = self._waiting.pop(0)
            if self._has_failed(worker):
                continue
            self.met[worker.name] = None
            rest = self._rest_left(worker)
            if not rest:
                self._has_tried = True
                return worker
            minutes = math.ceil(rest / 60)
            self.causes[worker.name] = Unavailable(f"cooling down for {minutes} min (see `offhand cooldown`)")
            if worker.cheap_to_try:
                self._last_resorts.append((rest, worker))
        return self._last_resort()

    def _last_resort(self) -> C | None:
        """Return, once, the worker whose rest or limit ends first. One cheap request beats a certain failure."""
        if self._has_resorted or not self._last_resorts:
            return None
        self._has_resorted = True
        seconds, worker = min(self._last_resorts, key=lambda resort: resort[0])
        if seconds >= self._call.settings.timeout and self._has_tried:
            return None
        return worker

    def has_other_than(self, worker: C) -> bool:
        others = (other for other in self._waiting if other.real != worker.real)
        return any(not self._has_failed(other) and not self._rest_left(other) for other in others)

    def rule_out(self, worker: C, error: Unavailable) -> None:
        """Pass over the worker, and those that fail with it, and rest them for as long as the error says."""
        self.causes[worker.name] = error
        culprit = worker.provider if error.whole_provider else worker.real
        self._failed.add(culprit)
        if error.cooldown > 0 and self._remembers:
            cooldown.start(culprit, error.cooldown)
        if isinstance(error, Busy) and self.has_other_than(worker):  # Then its limit has not been waited out.
            self._last_resorts.append((error.retry_after, worker))

    def prefer(self, name: str, over: C) -> None:
        """Put this alias first, and last those that are the same model as `over`."""
        self._waiting.sort(key=lambda worker: (worker.name != name, worker.real == over.real))

    def note_try(self, worker: C, rejected: bool) -> None:
        """Count a finished try in the call's usage, and in the worker's record."""
        if usage := self._call.usage.get(worker.name):
            usage.attempts += 1
            usage.rejected += rejected
        name = cooldown.record_name(worker.real, self._kind)
        if self._keeps_records and (rejected or name in self._on_record):  # A clean record costs no write.
            self._on_record.add(name)
            cooldown.record_try(name, rejected)
        if self._has_resorted:  # It answered, so its rest is over.
            cooldown.clear(worker.real)
            cooldown.clear(worker.provider)

    def _poor_record(self, worker: C) -> str:
        """Return why the worker should be tried last for this kind of work, or nothing."""
        record = self._cooldowns.get(cooldown.record_name(worker.real, self._kind))
        if not record or not record.applies:
            return ""
        tries = record.tries_rejected
        return f"{worker.name} moved down, as {sum(tries)} of its last {len(tries)} tries at such work were rejected"

    def _has_failed(self, worker: C) -> bool:
        return worker.real in self._failed or worker.provider in self._failed

    def _rest_left(self, worker: C) -> float:
        names = (worker.name, worker.real, worker.provider)
        ends = [self._cooldowns[name].until for name in names if name in self._cooldowns]
        return max(max(ends, default=0) - time.time(), 0)


def _kind_of(request: Request) -> str:
    if request.tool is Tool.DELEGATE:
        return request.kind or ("writing" if request.out else "answering")
    return request.tool
