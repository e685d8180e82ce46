"""One step of a job: down the chain of workers until the gate and the reviewers accept a change."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from offhand.core.call import Call
from offhand.core.errors import Blocked, DelegateError, Rejected
from offhand.core.finding import Finding
from offhand.core.wording import brief
from offhand.jobs.events import Events
from offhand.jobs.job import Awaiting, Job
from offhand.jobs.plan import Step
from offhand.jobs.proof import Proof, Prover
from offhand.jobs.review import Opinion, agreement, objections, review
from offhand.models.chain import work_down
from offhand.project.mask import Masks
from offhand.project.merging import patch
from offhand.project.private_copy import Changes, Copy
from offhand.project.sandbox import Sandbox
from offhand.workers.worker import Assignment, Worker

_RULES = """You change code in a private copy of a project. First write a test that fails, then make the fix.
Change no more than the task needs. Never delete, weaken or skip an existing test, and leave the check's configuration \
alone: code verifies this and rejects the work. Do not commit. End with one line on what you did.
If you cannot go on without a decision, end with a line "BLOCKED: " and your question."""
_QUESTION = re.compile(r"^\W{0,3}BLOCKED\b\W*(.*)", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class RunContext:
    """What all the steps of one run share."""

    call: Call
    job: Job
    copy: Copy
    sandbox: Sandbox
    workers: Sequence[Worker]
    reviewers: Sequence[Worker]
    events: Events


class StepRun:
    def __init__(self, context: RunContext, step: Step, start: Changes, draft: Changes) -> None:
        self.context = context
        self.call = context.call
        self.job = context.job
        self.copy = context.copy
        self.step = step
        self.start = start  # What the earlier steps left.
        self.resumed = start | draft  # Where each worker begins.
        self.state = self.resumed  # The latest attempt's whole result.
        self.prover = Prover(context.copy, context.sandbox, step, start)
        self.last_worker: Worker | None = None

    async def until_accepted(self, review_first: bool) -> None:
        """Note the proof in the job, or raise. `review_first` resumes work that lacks only its review."""
        self.job.history.append(f"## {self.step.title}\n\n{self.step.task}")
        self.call.budget.require()
        self.call.activity = f"checking before {brief(self.step.title, 40)}"
        await self.prover.begin()
        review_findings = []
        if review_first:
            try:
                self._note_passed(await self._judge(), self.job.worker)
                return
            except Rejected as rejection:
                review_findings = rejection.findings

        async def attempt(worker: Worker, findings: list[Finding]) -> Proof:
            try:
                return await self._attempt(worker, findings or review_findings)
            except DelegateError as error:
                self.job.history.append(f"Not accepted: {error}")
                raise

        escalate = not self.job.chain
        answered = await work_down(self.call, self.context.workers, attempt, self.job.rounds, escalate)
        worker = answered.by
        if answered.passed_over:
            worker += f" (after {', '.join(answered.passed_over)})"
        self._note_passed(answered.value, worker)

    def _note_passed(self, proof: Proof, worker: str) -> None:
        parts = [proof.statement]
        if self.job.reviewers:
            parts.append(f"approved by {', '.join(self.job.reviewers)}")
        self.job.passed.append("; ".join([*parts, f"by {worker}"]))
        self.job.doubts += [doubt.text for doubt in proof.doubts]

    async def _attempt(self, worker: Worker, findings: list[Finding]) -> Proof:
        job = self.job
        self.call.budget.require()
        continues = worker is self.last_worker
        self.last_worker = worker
        if not continues:
            self.state = self.resumed
        self.copy.reset(self.state)
        job.attempts += 1
        job.worker = worker.name
        job.history.append(f"### Attempt {job.attempts}: {worker.name}")
        await self.context.events.emit("attempt", step=self.step.title, worker=worker.name, number=job.attempts)
        faults = _worded(findings, continues)
        assignment = Assignment(_RULES, self._brief(), faults, continues, self.copy, self.context.sandbox)
        said = await worker.change(self.call, assignment)
        job.history.append(f"It said: {said[:2000]}")
        self.state = await self.copy.changes()
        if question := _QUESTION.search(said):
            job.waits_for = Awaiting.ANSWER
            job.question = brief(question[1], 600)
            raise Blocked(f"{worker.name} asks: {job.question}")
        if not self.copy.between(self.start, self.state):
            raise worker.quota_error(said) or worker.idle_error(said)
        return await self._judge()

    def _brief(self) -> str:
        parts = [f"The task: {self.step.task}"]
        if self.step.check:
            parts.append(f"It is done when this command passes: {self.step.check}")
        if self.step.files:
            parts.append(f"Only these may change, besides new tests: {', '.join(self.step.files)}")
        return "\n\n".join(parts)

    async def _judge(self) -> Proof:
        self.call.activity = "running the check"
        changes = self.copy.between(self.start, self.state)
        proof = await self.prover.prove({change.path.as_posix(): change.after for change in changes})
        self.job.history.append(f"{proof.statement}: {proof.result.summary}")
        if self.context.reviewers:
            await self._have_reviewed(proof, await patch(changes))
        return proof

    async def _have_reviewed(self, proof: Proof, diff: bytes) -> None:
        self.call.budget.require()
        self.call.activity = "being reviewed"
        self.copy.reset(self.state)  # What lands is already in memory, out of a reviewer's reach.
        parts = [self._brief(), f"The check: {proof.result.summary}", f"The diff:\n{diff.decode(errors='replace')}"]
        material = Masks().hide("\n\n".join(parts))
        reviews = await review(self.call, self.context.reviewers, material, self.copy.folder)
        self.job.history.append(agreement(reviews))
        await self.context.events.emit("verify", step=self.step.title, reviews=list(map(vars, reviews)))
        if findings := objections(reviews):
            raise Rejected(findings)
        if missing := [review for review in reviews if review.verdict is Opinion.UNREACHABLE]:
            self.job.waits_for = Awaiting.REVIEW
            absent = "; ".join(f"{review.reviewer} ({review.findings[0]})" for review in missing)
            raise Blocked(f"review pending, cannot reach {absent}")


def _worded(findings: list[Finding], continues: bool) -> str:
    if not findings:
        return ""
    whose = "Your work so far, which is still in place," if continues else "An earlier attempt, now discarded,"
    lines = [f"{whose} was rejected:", *(f"- {finding}" for finding in findings)]
    return Masks().hide("\n".join(lines))
