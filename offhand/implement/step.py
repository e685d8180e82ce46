"""One step of a job: down the chain of workers until the gate and the reviewers accept a change."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from offhand.core import ledger
from offhand.core.call import Call
from offhand.core.errors import Blocked, DelegateError, NothingChanged, Rejected, Unavailable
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
from offhand.sandbox.sandbox import Ran, Sandbox
from offhand.workers.builtin import BuiltinWorker
from offhand.workers.worker import Assignment, Outcome, Worker, text_after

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
        self.is_interrupted = False  # The last worker was a model that became unavailable, so its work stands.
        self.notes = ""  # Of all who have worked on `state`.
        self.has_warned = False

    async def until_accepted(self, review_first: bool) -> None:
        """Have workers try until a change passes, and record its proof. `review_first` resumes a review."""
        self.job.history.append(f"## {self.step.title}\n\n{self.step.task}")
        self.call.budget.require()
        self.call.activity = f"running the check before the work: {brief(self.step.title, 40)}"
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
        is_fair = self.prover.before.code == 0  # A check that failed before may be one that nobody can pass here.
        try:
            answered = await work_down(
                self.call, self.context.workers, attempt, self.job.rounds, escalate, on_record=is_fair
            )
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
        assignment = await self._assign(worker, findings)
        job.attempts += 1
        job.worker = worker.name
        job.said = job.unfinished = ""
        job.history.append(f"### Attempt {job.attempts}: {worker.name}")
        await self.context.events.emit("attempt", step=self.step.title, worker=worker.name, number=job.attempts)
        said, job.unfinished = await self._work(worker, assignment)
        job.history.append(f"It said: {said[:2000]}")
        job.said = said[-2000:]
        if undone := text_after("UNDONE", said):
            job.unfinished = f"left undone: {brief(undone, 200)}"
        self._take(await self.copy.changes())
        if question := text_after("BLOCKED", said):
            job.waits_for = Awaiting.ANSWER
            job.question = brief(question, 600)
            raise Blocked(f"{worker.name} asks: {job.question}")
        if not self.copy.between(self.start, self.state):
            if assignment.may_answer and said and not undone:
                raise NothingChanged(self.copy.masks.reveal_given(said))
            worker.fail_unchanged(said)
        return await self._judge()

    async def _assign(self, worker: Worker, findings: list[Finding]) -> Assignment:
        """Put the copy into the state that a worker starts from, and return what it is told."""
        step = self.step
        continues = worker is self.last_worker and not self.is_interrupted
        self.last_worker = worker
        if not continues:
            self.context.sandbox.begin_attempt()
        if not continues and not self.is_interrupted:
            self.state = self.resumed
            self.notes = ""
        self.copy.reset(self.state)
        background = [self.background]
        if self.is_interrupted and self.notes:
            so_far = await patch(self.copy.between(self.resumed, self.state))
            background.append(briefing.handover(so_far, self.notes, self.copy))
        if step.check:
            background.append(briefing.baseline(self.prover.before, self.copy))
        self.is_interrupted = False
        return Assignment(
            rules=briefing.rules(step),
            task=self.copy.masks.hide_task(briefing.task(step)),
            background="\n\n".join(filter(None, background)),
            faults=briefing.faults(findings, continues or self.state != self.resumed, self.copy),
            continues=continues,
            may_answer=self.call.kind == ledger.OFF and not findings and not self.job.plan,
            files=self.prover.inspector.named,
            sandbox=self.context.sandbox,
            check=step.check,
            run_check=self._run_check,
        )

    async def _run_check(self) -> tuple[Ran, str]:
        run = await self.prover.try_out()
        return run, f"{run.fault}\n\n{run.account}" if run.failures else ""

    async def _work(self, worker: Worker, assignment: Assignment) -> Outcome:
        try:
            return await worker.change(self.call, assignment)
        except BaseException as error:  # After a cancel or a time-out, what it has done so far is kept.
            # A program that fails tells nothing of how far it got.
            self.is_interrupted = isinstance(error, Unavailable) and isinstance(worker, BuiltinWorker)
            with suppress(DelegateError, OSError):
                self._take(without_awaiting(self.copy.changes()))
            raise
        finally:
            self.job.learnt = briefing.with_notes(self.job.learnt, assignment.notes)
            self.notes = briefing.with_notes(self.notes, assignment.notes)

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
            if self.job.unfinished:
                proof.findings.append(doubt(self.job.unfinished))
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
