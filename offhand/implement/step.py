"""One step of a job: down the chain of workers until the gate and the reviewers accept a change."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from offhand.core.call import Call
from offhand.core.errors import Blocked, DelegateError, Rejected
from offhand.core.finding import Finding, Weight, doubt, weighing
from offhand.core.threads import without_awaiting
from offhand.core.wording import brief
from offhand.implement import briefing
from offhand.implement.events import Events
from offhand.implement.job import Awaiting, Job
from offhand.implement.plans.plan import Step
from offhand.implement.proof.evidence import Proof
from offhand.implement.proof.prover import Prover, questions_for_the_worker
from offhand.implement.review import Opinion, agreement, objections, review
from offhand.models.chain import work_down
from offhand.project.change import Changes
from offhand.project.merging import patch
from offhand.sandbox.private_copy import Copy
from offhand.sandbox.sandbox import Sandbox
from offhand.workers.worker import Assignment, Worker

_QUESTION = re.compile(r"^\W{0,3}BLOCKED\b\W*(.*)", re.MULTILINE | re.DOTALL)
_UNDONE = re.compile(r"^\W{0,3}UNDONE\b\W*(?!\W|none|nothing|n/a)(.+)", re.MULTILINE | re.IGNORECASE)
NOT_CHECKED = Finding("the check has not been run on it")


class _Avoidable(Rejected):
    """Work that passes, with questions for the caller that another attempt may make needless."""

    def __init__(self, proof: Proof) -> None:
        super().__init__(questions_for_the_worker(proof.findings))
        self.proof = proof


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
    def __init__(self, context: RunContext, step: Step, start: Changes, draft: Changes, background: str = "") -> None:
        self.context = context
        self.call = context.call
        self.job = context.job
        self.copy = context.copy
        self.step = step
        self.background = background  # What earlier calls left for the worker to know.
        self.start = start  # What the earlier steps left.
        self.resumed = start | draft  # Where each worker begins.
        self.state = self.resumed  # The latest attempt's whole result.
        self.kept = self.resumed  # The latest that holds any work.
        self.prover = Prover(
            context.copy, context.sandbox, step, start, self.job.changes_so_far(self.copy.project.root)
        )
        self.last_worker: Worker | None = None
        self.has_warned = False

    async def until_accepted(self, review_first: bool) -> None:
        """Have workers try until a change passes, and record its proof. `review_first` resumes a review."""
        self.job.history.append(f"## {self.step.title}\n\n{self.step.task}")
        self.call.budget.require()
        self.call.activity = f"checking before {brief(self.step.title, 40)}"
        await self.prover.begin()
        earlier_findings = []
        if review_first:
            try:
                self._note_passed(await self._judge(), self.job.worker)
                return
            except Rejected as rejection:
                earlier_findings = rejection.findings

        async def attempt(worker: Worker, findings: list[Finding]) -> Proof:
            try:
                return await self._attempt(worker, findings or earlier_findings)
            except DelegateError as error:
                self.job.history.append(f"Not accepted: {error}")
                raise

        escalate = not self.job.chain
        try:
            answered = await work_down(self.call, self.context.workers, attempt, self.job.rounds, escalate)
        except _Avoidable as avoidable:  # There was no round left for a real fix.
            raise self._for_the_caller(avoidable.proof) from None
        worker = answered.by
        if answered.passed_over:
            worker += f" (after {', '.join(answered.passed_over)})"
        if answered.moved_down:
            worker += f" ({answered.moved_down})"
        self._note_passed(answered.value, worker)

    def _note_passed(self, proof: Proof, worker: str) -> None:
        job = self.job
        parts = [proof.statement]
        if job.reviewers:
            parts.append(f"approved by {', '.join(job.reviewers)}")
        job.passed.append("; ".join([*parts, f"by {worker}"]))
        job.findings += proof.findings
        job.draft_findings = []
        job.last_step = self.step

    def _for_the_caller(self, proof: Proof) -> Blocked:
        self.job.waits_for = Awaiting.DECISION
        self.job.draft_proof = proof.statement
        self.job.draft_findings = proof.findings
        return Blocked(weighing(Weight.QUESTION, proof.findings)[0].text)

    async def _attempt(self, worker: Worker, findings: list[Finding]) -> Proof:
        job = self.job
        self.call.budget.require()
        continues = worker is self.last_worker
        self.last_worker = worker
        if not continues:
            self.state = self.resumed
        self.copy.reset(self.state)
        self.context.sandbox.begin_attempt()
        job.attempts += 1
        job.worker = worker.name
        job.said = ""
        job.history.append(f"### Attempt {job.attempts}: {worker.name}")
        await self.context.events.emit("attempt", step=self.step.title, worker=worker.name, number=job.attempts)
        task = f"{self.copy.masks.hide_task(briefing.task(self.step))}\n\n{self.background}".strip()
        faults = briefing.faults(findings, continues, self.copy)
        said = await self._work(
            worker, Assignment(briefing.rules(self.step), task, faults, continues, self.copy, self.context.sandbox)
        )
        job.history.append(f"It said: {said[:2000]}")
        job.said = said[-2000:]
        self._take(await self.copy.changes())
        if question := _QUESTION.search(said):
            job.waits_for = Awaiting.ANSWER
            job.question = brief(question[1], 600)
            raise Blocked(f"{worker.name} asks: {job.question}")
        if not self.copy.between(self.start, self.state):
            worker.fail_unchanged(said)
        return await self._judge()

    async def _work(self, worker: Worker, assignment: Assignment) -> str:
        try:
            return await worker.change(self.call, assignment)
        except BaseException:  # After a cancel or a time-out, what it has done so far is kept.
            with suppress(DelegateError, OSError):
                self._take(without_awaiting(self.copy.changes()))
            raise
        finally:
            self.job.learnt = briefing.with_notes(self.job.learnt, assignment.notes)

    def _take(self, state: Changes) -> None:
        self.state = state
        if self.copy.between(self.resumed, state) and state != self.kept:
            self.kept = state
            self.job.draft_proof = ""
            self.job.draft_findings = [NOT_CHECKED]

    async def _judge(self) -> Proof:
        self.call.activity = "running the check"
        try:
            self.state, proof = await self.prover.prove(self.state)
            self.job.history.append(f"{proof.statement}: {self.prover.after.summary}")
            if undone := _UNDONE.search(self.job.said):
                proof.findings.append(doubt(f"left undone: {brief(undone[1], 200)}"))
            self._weigh(proof)
            if self.context.reviewers:
                await self._have_reviewed(await patch(self.copy.between(self.start, self.state)))
        except Rejected as rejection:
            if self.state == self.kept:
                self.job.draft_findings = rejection.findings
            raise
        return proof

    def _weigh(self, proof: Proof) -> None:
        """Keep work that passes, and raise if it has questions: for the worker the first time, then for the caller."""
        self.kept = self.state
        self.job.draft_proof = proof.statement
        self.job.draft_findings = proof.findings
        if questions_for_the_worker(proof.findings) and not self.has_warned:
            self.has_warned = True
            raise _Avoidable(proof)
        if weighing(Weight.QUESTION, proof.findings):
            raise self._for_the_caller(proof)

    async def _have_reviewed(self, diff: bytes) -> None:
        self.call.budget.require()
        self.call.activity = "being reviewed"
        self.copy.reset(self.state)  # What lands is already in memory, out of a reviewer's reach.
        parts = [
            briefing.task(self.step),
            f"The check: {self.prover.after.summary}",
            f"The diff:\n{diff.decode(errors='replace')}",
        ]
        material = self.copy.hide_output("\n\n".join(parts))
        reviews = await review(self.call, self.context.reviewers, material, self.copy)
        self.job.history.append(agreement(reviews))
        await self.context.events.emit("verify", step=self.step.title, reviews=list(map(vars, reviews)))
        if findings := objections(reviews):
            raise Rejected(findings)
        if missing := [review for review in reviews if review.verdict is Opinion.UNREACHABLE]:
            self.job.waits_for = Awaiting.REVIEW
            absent = "; ".join(f"{review.reviewer} ({review.findings[0]})" for review in missing)
            raise Blocked(f"review pending, cannot reach {absent}")
