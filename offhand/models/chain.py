"""The chain. Unavailable: go to the next worker and remember it. Rejected: try again with the findings, then go on."""

import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from offhand.core.call import Call
from offhand.core.errors import DelegateError, Rejected, Unavailable
from offhand.models import catalogue, cooldown
from offhand.models.catalogue import Model


class NoWorker(Unavailable):
    """The whole chain was tried, or is resting."""


class Worker(Protocol):
    """A model or a command-line program. Workers with the same `real` or `provider` fail together."""

    @property
    def name(self) -> str: ...
    @property
    def real(self) -> str: ...
    @property
    def provider(self) -> str: ...


W = TypeVar("W", bound=Worker)
T = TypeVar("T")


@dataclass(frozen=True)
class Answered(Generic[T]):
    value: T
    by: str
    passed_over: list[str] = field(default_factory=list)

    def signature(self, lane: str, why: str) -> str:
        """Who answered, and why it was they."""
        if self.passed_over:
            return f"{self.by}: {why}; fell back from {', '.join(self.passed_over)}"
        return f"{self.by}: {why}" + f"; in place of {lane}" * (self.by != lane)


async def line_up(call: Call, head: str, named: bool = False, size: int = 0) -> list[Model]:
    """The models to try for `size` tokens, `head` first. A model that the caller named stands alone."""
    if named:
        return [catalogue.lookup(call.settings, await catalogue.listed(call.settings), head)]
    models = sorted(await catalogue.served(call.settings), key=lambda model: model.name != head)
    if fitting := [model for model in models if not model.window or size * 1.25 < model.window]:
        return fitting
    raise DelegateError(
        f"About {size:,} tokens fit no served model (the largest window is {max(m.window for m in models):,}). "
        "Pass the text as `files`, which offhand answers in parts."
    )


async def work_down(
    call: Call,
    workers: Sequence[W],
    attempt: Callable[[W, list[str]], Awaitable[T]],
    rounds: int = 2,
    escalate: bool = True,
) -> Answered[T]:
    """Return the first accepted work. `attempt` is given the findings against the last try.

    A worker has `rounds` tries. With `escalate`, one more worker, the stronger alias if it is there, then has one.
    """
    resting = cooldown.active()

    def rest(worker: W) -> float:
        return max(resting.get(key, 0) for key in (worker.name, worker.real, worker.provider))

    queue = list(workers)
    woken: set[str] = set()
    if all(map(rest, queue)) and isinstance(soonest := min(queue, key=rest), Model):
        woken = resting.keys() & {soonest.real, soonest.provider}
        resting, queue = {}, [soonest]  # With no choice left, one cheap request beats a certain failure.
    causes: dict[str, str] = {}
    failed: set[str] = set()
    rejection: Rejected | None = None
    while queue:
        worker = queue.pop(0)
        if worker.real in failed or worker.provider in failed:
            continue
        if rest(worker):
            causes[worker.name] = f"cooling down for {math.ceil(rest(worker) / 60)} min (see `offhand cooldown`)"
            continue
        call.status = f"{worker.name} is working"
        last_chance = escalate and rejection is not None
        try:
            for _ in range(1 if last_chance else rounds):
                try:
                    value = await attempt(worker, rejection.findings if rejection else [])
                except Rejected as error:
                    rejection, causes[worker.name] = error, "its work was rejected"
                    _judge(call, worker, rejected=True)
                else:
                    _judge(call, worker, rejected=False)
                    for key in woken:
                        cooldown.start(key, 0)
                    return Answered(value, worker.name, [name for name in causes if name != worker.name])
        except Unavailable as error:
            causes[worker.name] = str(error)
            failed.add(key := worker.provider if error.whole_provider else worker.real)
            if error.cooldown > 0:
                cooldown.start(key, error.cooldown)
            continue
        if last_chance:
            break
        if escalate:
            queue.sort(key=lambda each: (each.name != call.settings.stronger, each.real == worker.real))
    if rejection:
        raise rejection
    lines = "\n".join(f"- {name}: {cause}" for name, cause in causes.items())
    raise NoWorker(f"No worker could do it. Do the task yourself; `offhand doctor` checks the set-up.\n{lines}")


def _judge(call: Call, worker: Worker, rejected: bool) -> None:
    if usage := call.usage.get(worker.name):
        usage.attempts += 1
        usage.rejected += rejected
