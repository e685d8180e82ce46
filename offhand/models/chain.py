"""The chain, offhand's one retry.

Unavailable: go to the next worker, and remember it; with none left, wait out a brief limit. The chain only
permits that wait: exchange.py sleeps and sends the request again, so that a tool loop loses no turn.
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
from offhand.models import cooldown, pacing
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
) -> Answered[T]:
    """Return the first accepted work. `attempt` is given the findings against the last try.

    A worker has `rounds` tries. With `escalate`, one more worker, the stronger alias if it is there, then has one.
    A worker's record is kept for each `kind` of work, which is by default told by the request.
    """
    if not candidates:
        raise DelegateError("There is no worker to give this to. Run `offhand doctor`.")
    queue = _Queue(candidates, kind or _kind_of(call.request), patience=call.settings.timeout)
    rejection: Rejected | None = None
    while worker := queue.next_available():
        call.activity = f"{worker.name} is working"
        last_chance = escalate and rejection is not None
        reset_token = pacing.may_wait.set(not queue.has_other_than(worker))
        try:
            for _ in range(1 if last_chance else rounds):
                try:
                    value = await attempt(worker, rejection.findings if rejection else [])
                except Rejected as error:
                    rejection = error
                    _count_attempt(call, worker, rejected=True)
                    queue.note_rejection(worker)
                else:
                    _count_attempt(call, worker, rejected=False)
                    queue.note_success(worker)
                    passed_over = [name for name in queue.met if name != worker.name]
                    return Answered(value, worker.name, passed_over, queue.moved_down)
        except Unavailable as error:
            queue.rule_out(worker, error)
            continue
        finally:
            pacing.may_wait.reset(reset_token)
        if last_chance:
            break
        if escalate:
            queue.prefer(call.settings.stronger, over=worker)
    raise rejection or NoWorker(queue.causes)


class _Queue(Generic[C]):
    """The workers still to try, and why the others could not work."""

    def __init__(self, candidates: Sequence[C], kind: str, patience: float) -> None:
        self.met: dict[str, None] = {}  # In order, whether they worked or not.
        self.causes: dict[str, Unavailable] = {}
        self._kind = kind
        self._patience = patience
        self._cooldowns = cooldown.current()
        self._failed: set[str] = set()  # Real models and providers.
        self._on_record = set(self._cooldowns)
        self._last_resorts: list[tuple[float, C]] = []  # Each with the seconds until it should work again.
        self._has_tried = False
        self._has_resorted = False
        self.waiting = sorted(candidates, key=lambda worker: bool(self._poor_record(worker)))
        self.moved_down = "" if self.waiting[0] is candidates[0] else self._poor_record(candidates[0])

    def next_available(self) -> C | None:
        while self.waiting:
            worker = self.waiting.pop(0)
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
        """The one whose rest or limit ends first. One cheap request, or a short wait, beats a certain failure."""
        if self._has_resorted or not self._last_resorts:
            return None
        self._has_resorted = True
        seconds, worker = min(self._last_resorts, key=lambda resort: resort[0])
        if seconds >= self._patience and self._has_tried:
            return None
        return worker

    def has_other_than(self, worker: C) -> bool:
        others = [other for other in self.waiting if other.real != worker.real]
        return any(not self._has_failed(other) and not self._rest_left(other) for other in others)

    def rule_out(self, worker: C, error: Unavailable) -> None:
        self.causes[worker.name] = error
        culprit = worker.provider if error.whole_provider else worker.real
        self._failed.add(culprit)
        if error.cooldown > 0:
            cooldown.start(culprit, error.cooldown)
        if isinstance(error, Busy) and error.is_brief:
            self._last_resorts.append((error.retry_after or 0, worker))

    def prefer(self, name: str, over: C) -> None:
        """Put this alias first, and last those that are the same model as `over`."""
        self.waiting.sort(key=lambda worker: (worker.name != name, worker.real == over.real))

    def note_rejection(self, worker: C) -> None:
        self._on_record.add(self._record_name(worker))
        cooldown.record_try(self._record_name(worker), rejected=True)

    def note_success(self, worker: C) -> None:
        """A worker with a clean record costs no write."""
        if self._record_name(worker) in self._on_record:
            cooldown.record_try(self._record_name(worker), rejected=False)
        if self._has_resorted:
            cooldown.clear(worker.real)
            cooldown.clear(worker.provider)

    def _record_name(self, worker: C) -> str:
        return f"{worker.real} for {self._kind}"

    def _poor_record(self, worker: C) -> str:
        record = self._cooldowns.get(self._record_name(worker))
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


def _count_attempt(call: Call, worker: Candidate, rejected: bool) -> None:
    if usage := call.usage.get(worker.name):
        usage.attempts += 1
        if rejected:
            usage.rejected += 1
