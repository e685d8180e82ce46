"""One step of a job: down the chain of workers until the gate and the reviewers accept a change."""

import re
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from offhand.core.call import Call
from offhand.core.errors import DelegateError, Rejected, Unavailable
from offhand.core.wording import brief
from offhand.jobs.job import Job, spent_today
from offhand.jobs.plan import Step
from offhand.jobs.proof import Proof, Prover
from offhand.jobs.review import agreement, review
from offhand.models.catalogue import Model
from offhand.models.chain import work_down
from offhand.project.landing import Change
from offhand.project.mask import Masks
from offhand.project.merging import patch
from offhand.project.private_copy import Changes, Copy
from offhand.project.sandbox import Sandbox
from offhand.workers.editing import Editor
from offhand.workers.loop import Conversation, Limits
from offhand.workers.program_run import quota_error, run_program
from offhand.workers.programs import Program

Worker = Model | Program
_RULES = """You change code in a private copy of a project. First write a test that fails, then make the fix.
Change no more than the task needs. Never delete, weaken or skip an existing test, and leave the check's configuration \
alone: code verifies this and rejects the work. Do not commit. End with one line on what you did.
If you cannot go on without a decision, end with a line "BLOCKED: " and your question."""


class Stopped(DelegateError):
    """A step cannot go on, whatever the worker. `status` is the verdict's first word."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Workshop:
    """What all the steps of one run share."""

    call: Call
    job: Job
    copy: Copy
    sandbox: Sandbox
    workers: Sequence[Worker]
    reviewers: Sequence[Worker]
    emit: Callable[..., Awaitable[None]]
    booked: float = 0  # The part of the call's charges that the day's total already holds.

    def book(self) -> float:
        """Add new charges to the job's and the day's totals, and return the day's."""
        more, self.booked = self.call.charged - self.booked, self.call.charged
        self.job.charged += more
        return spent_today(more)

    def money_left(self) -> float:
        settings, today = self.call.settings, self.book()
        for name, spent in (("max_job_usd", self.job.charged), ("max_day_usd", today)):
            if spent >= (cap := getattr(settings, name)):
                raise Stopped("BUDGET", f"${spent:.2f} is spent, and `{name}` in config.toml is {cap:g}.")
        return min(settings.max_job_usd - self.job.charged, settings.max_day_usd - today)

    def between(self, start: Changes, end: Changes) -> list[Change]:
        sides = ((name, self.copy.original(name, start), self.copy.original(name, end)) for name in sorted(start | end))
        return [Change(Path(name), before, after) for name, before, after in sides if before != after]


class StepRun:
    def __init__(self, shop: Workshop, step: Step, start: Changes, draft: Changes) -> None:
        self.shop, self.step, self.start = shop, step, start
        self.prover = Prover(shop.copy, shop.sandbox, step, start)
        self.resumed = self.state = start | draft  # `state` is the latest attempt's whole result.
        self.worker: Worker | None = None
        self.talk: Conversation | None = None

    async def run(self, review_first: bool) -> tuple[Proof, str]:
        """Return the proof and who did the work. `review_first` resumes work that lacks only its review."""
        shop, held = self.shop, []
        shop.money_left()
        shop.call.status = f"checking before {brief(self.step.title, 40)}"
        await self.prover.begin()
        if review_first:
            try:
                return await self._judge(), shop.job.worker
            except Rejected as rejection:
                held = rejection.findings
        answered = await work_down(
            shop.call,
            shop.workers,
            lambda worker, findings: self._attempt(worker, findings or held),
            shop.job.rounds,
            escalate=not shop.job.chain,
        )
        return answered.value, answered.by + f" (after {', '.join(answered.passed_over)})" * bool(answered.passed_over)

    def _brief(self) -> str:
        parts = [f"The task: {self.step.task}"]
        parts += [f"It is done when this command passes: {self.step.check}"] * bool(self.step.check)
        parts += [f"Only these may change, besides new tests: {', '.join(self.step.files)}"] * bool(self.step.files)
        return "\n\n".join(parts)

    async def _attempt(self, worker: Worker, findings: list[str]) -> Proof:
        shop, fresh = self.shop, worker is not self.worker
        money = shop.money_left()
        if fresh:
            self.worker, self.talk, self.state = worker, None, self.resumed
        shop.copy.reset(self.state)
        shop.job.attempts, shop.job.worker = shop.job.attempts + 1, worker.name
        shop.job.story.append(f"### Attempt {shop.job.attempts}: {worker.name}")
        whose = "An earlier attempt, now discarded," if fresh else "Your work so far, which is still in place,"
        faults = Masks().hide("\n- ".join([f"{whose} was rejected:", *findings])) if findings else ""
        await shop.emit("attempt", step=self.step.title, worker=worker.name, number=shop.job.attempts)
        try:
            said = await self._work(worker, faults, money)
            shop.job.story.append(f"It said: {said[:2000]}")
            self.state = await shop.copy.changes()
            if question := re.search(r"(?ms)^\W{0,3}BLOCKED\b\W*(.*)", said):
                shop.job.waits_for, shop.job.question = "answer", brief(question[1], 600)
                raise Stopped("BLOCKED", f"{worker.name} asks: {shop.job.question}")
            if not shop.between(self.start, self.state):
                if isinstance(worker, Program):
                    raise quota_error(worker, said) or Unavailable(f"it changed nothing: {brief(said, 120)}")
                raise Rejected(["nothing was changed"])
            return await self._judge()
        except DelegateError as error:
            shop.job.story.append(f"Not accepted: {error}")
            raise

    async def _work(self, worker: Worker, faults: str, money: float) -> str:
        call, settings = self.shop.call, self.shop.call.settings
        if isinstance(worker, Program):
            prompt = "\n\n".join(filter(None, [_RULES, self._brief(), faults]))
            tier, folder = self.shop.job.tier, self.shop.copy.folder
            return await run_program(
                call, worker, prompt, folder, tier=tier, review=False, timeout=settings.worker_timeout
            )
        if not self.talk:
            editor = Editor(self.shop.copy, self.shop.sandbox)
            self.talk = Conversation(
                call, worker, f"{_RULES}\n\nThe project:\n{editor.reader.overview()}", editor.tools()
            )
            faults = f"{self._brief()}\n\n{faults}".strip()
        limits = Limits(settings.worker_turns, time.monotonic() + settings.worker_timeout, call.charged + money)
        outcome = await self.talk.work(faults, limits)
        if outcome.cap == "cost":
            self.shop.money_left()
        if outcome.cap == "time":
            raise Stopped("TIMEOUT", f"{worker.name} was not done in {settings.worker_timeout:g} s (`worker_timeout`).")
        return outcome.text or f"(nothing: it reached its {outcome.cap} limit)"

    async def _judge(self) -> Proof:
        shop, changes = self.shop, self.shop.between(self.start, self.state)
        shop.call.status = "running the check"
        proof = await self.prover.prove({change.path.as_posix(): change.after for change in changes})
        shop.job.story.append(f"{proof.statement}: {proof.result.summary}")
        if not shop.reviewers:
            return proof
        shop.money_left()
        shop.call.status = "being reviewed"
        shop.copy.reset(self.state)  # What lands is already in memory, out of a reviewer's reach.
        diff = (await patch(changes)).decode(errors="replace")
        material = Masks().hide(f"{self._brief()}\n\nThe check: {proof.result.summary}\n\nThe diff:\n{diff}")
        reviews = await review(shop.call, shop.reviewers, material, shop.copy.folder, shop.job.tier)
        shop.job.story.append(agreement(reviews))
        await shop.emit("verify", step=self.step.title, reviews=[vars(each) for each in reviews])
        if against := [each for each in reviews if each.verdict not in ("ok", "unreachable")]:
            raise Rejected(
                [f"{it.reviewer} says {it.verdict}: {why}" for it in against for why in it.findings or ["no reason"]]
            )
        if absent := [f"{each.reviewer} ({each.findings[0]})" for each in reviews if each.verdict == "unreachable"]:
            shop.job.waits_for = "review"
            raise Stopped("BLOCKED", f"review pending, cannot reach {'; '.join(absent)}")
        return proof
