"""A job from start to finish: its steps in order on a private copy, and then the landing."""

import asyncio
import time

from offhand.core import ledger
from offhand.core.budget import Budget
from offhand.core.call import Call
from offhand.core.errors import DelegateError, NothingChanged, Stopped
from offhand.core.finding import Weight, doubt, weighing
from offhand.core.progress import ticking
from offhand.core.receipt import Receipt
from offhand.core.wording import some
from offhand.implement import briefing, preflight
from offhand.implement.check.checking import run_check
from offhand.implement.delivery import land_checked
from offhand.implement.events import Events
from offhand.implement.job import Awaiting, Job
from offhand.implement.plans.plan import Step
from offhand.implement.proof.deletions import deletions
from offhand.implement.proof.inspection import holds_a_mask
from offhand.implement.proof.prover import STILL_FAILS
from offhand.implement.proved import note_proof
from offhand.implement.step import NOT_CHECKED, RunContext, StepRun
from offhand.implement.verdict import conclude
from offhand.project.change import Change, Changes
from offhand.project.merging import combined, conflict_in, merged, merged_whole, patch
from offhand.project.rules import Project, open_project
from offhand.research.research import checked_answer
from offhand.sandbox.private_copy import private_copy
from offhand.sandbox.sandbox import Sandbox
from offhand.workers.roster import default_workers, workers_named

STOP_POLL_SECONDS = 0.3
_MAY_ANSWER = (
    "If the task is a question, change no file, and answer it above your DONE line. Back each claim with path:line "
    "and, in backticks, a few words copied from that line."
)


async def run_job(call: Call, job: Job, on_event: str = "") -> Receipt:
    """Carry out a job and return its receipt. One that is cancelled, or asked to stop, returns STOPPED."""
    events = Events(job.id, on_event)
    call.budget = Budget.for_job(call.settings, job.charged)
    call.job = job.id
    task = asyncio.current_task()

    async def stop_if_asked(_: int) -> None:
        if task and job.stop_file.exists():
            job.stop_file.unlink()
            task.cancel()

    with job.claimed(), ticking(stop_if_asked, STOP_POLL_SECONDS):
        receipt = await ledger.recorded(call, _Run(call, job, events).to_verdict())
    await events.emit("run_end", **receipt.as_json())
    return receipt


class _Run:
    def __init__(self, call: Call, job: Job, events: Events) -> None:
        self.call = call
        self.job = job
        self.events = events
        self.landed: list[Change] = []
        self.answer: Receipt | None = None  # For a task of /off that needed no change.

    async def to_verdict(self) -> Receipt:
        self.job.verdict = None
        stop: DelegateError | OSError | None = DelegateError("offhand met an error of its own.")
        try:
            if preflight.holds_ports(self.job.folder):
                self.call.activity = "waiting for its turn"
                self.job.save()  # Meanwhile it can be listed and stopped.
            async with preflight.ports_turn(self.job.folder):
                await (self._accept() if self.call.request.accept else self._carry_out())
            stop = None
        except asyncio.CancelledError:
            stop = Stopped("before it was done.")
        except (DelegateError, OSError) as error:
            stop = error
        finally:  # Whatever happened, the work so far is kept.
            receipt = conclude(self.call, self.job, self.landed, stop, self.answer)
        return receipt

    async def _carry_out(self) -> None:
        """Run the steps, and land those that pass."""
        call = self.call
        job = self.job
        started_ns = time.time_ns()
        preflight.prepare_steps(job)
        if job.plan:
            call.typed = [call.typed, [step.task for step in job.steps]]  # The agent typed the plan too.
        project = await preflight.open_for_job(call.settings, job)
        workers = await workers_named(call, job.chain, job.tier) or await default_workers(call)
        reviewers = await workers_named(call, job.reviewers, job.tier)
        titles = [step.title for step in job.steps]
        checks = [step.check for step in job.steps]
        await self.events.emit("run_start", steps=titles, chain=[worker.name for worker in workers])
        job.save()
        try:
            with private_copy(project, job.id) as copy:
                call.activity = "copying the project"
                await copy.fill()
                job.fingerprint = copy.selection.fingerprint
                sandbox = Sandbox(call.settings, copy, checks, with_ports=True)
                await self._steps(RunContext(call, job, copy, sandbox, workers, reviewers, self.events))
        except NothingChanged as reply:
            self.answer = await checked_answer(call, str(reply), [job.learnt])
            return
        except DelegateError:
            await self._land_passed(project)
            raise
        await self._land_passed(project)
        if self.landed and not weighing(Weight.DOUBT, job.findings):
            names = [change.path.as_posix() for change in self.landed]
            note_proof(project.folder, checks[-1], job.id, names, started_ns)

    async def _accept(self) -> None:
        """Land the kept patch as it is. That settles the questions which the last receipt showed whole."""
        job = self.job
        project = await open_project(self.call.settings, job.folder, write=True, run=True, destinations=set())
        changes = combined(job.done, job.draft)
        if masked := [change.path.as_posix() for change in changes if holds_a_mask(change)]:
            raise DelegateError(f"{some(masked)} holds a mask in place of a secret, so the patch cannot land.")
        if job.draft and not job.draft_proof and not job.draft_findings:  # Release 0.1.0 stored neither.
            job.draft_findings = [NOT_CHECKED]
        job.draft_findings += deletions(job.draft)  # After a fault, nothing has looked for them.
        step = job.steps[0] if job.draft else job.last_step
        # A patch that is known to fail lands as it is, and says so.
        is_known_to_fail = weighing(Weight.FAULT, job.draft_findings) or STILL_FAILS in job.draft_findings
        check = step.check if step and not is_known_to_fail else ""
        self.landed = await land_checked(self.call, job, project, changes, check)
        for finding in job.draft_findings:
            if finding.weight is Weight.NOTE:
                job.findings.append(finding)
            elif finding.text not in job.shown:
                job.findings.append(doubt(finding.text, finding.lines))
        if job.draft:
            job.passed.append(f"{job.draft_proof or 'none'}; by {job.worker}; accepted by you")
            job.last_step = job.steps.pop(0)
            if job.reviewers:
                job.findings.append(doubt("no review has approved it"))
        job.draft = []
        job.draft_findings = []
        job.waits_for = Awaiting.NOTHING
        if job.steps:
            raise DelegateError("The plan has more steps.")

    async def _steps(self, context: RunContext) -> None:
        job = self.job
        copy = context.copy
        state = await merged_whole(job.done, copy.original)
        draft, clashes = await merged(job.draft, lambda name: copy.original(name, state))
        review_first = job.waits_for is Awaiting.REVIEW
        if clashes and review_first:
            raise conflict_in(clashes)
        background = briefing.background(job, await patch(clashes) if clashes else b"", copy)
        if self.call.kind == ledger.OFF:
            background = "\n\n".join([_MAY_ANSWER, background, self.call.request.background]).strip()
        job.waits_for = Awaiting.NOTHING
        steps = list(job.steps)
        self.call.total = len(steps)
        for step in steps:
            run = StepRun(context, step, state, draft, background)
            try:
                await run.until_accepted(review_first)
            except DelegateError as error:
                for hint in run.prover.hints():
                    error.add_note(hint)
                raise
            finally:
                if run.kept != run.resumed:
                    job.draft = copy.between(state, run.kept)
            state = run.state
            draft = {}
            background = ""
            review_first = False
            job.draft = []
            job.done = copy.between({}, state)
            job.steps.remove(step)
            self.call.done += 1
        await self._recheck_earlier(context, steps, state)

    async def _recheck_earlier(self, context: RunContext, steps: list[Step], state: Changes) -> None:
        """Run the earlier steps' checks again, since a later step may have undone one."""
        titles = {step.check: step.title for step in steps if step.check not in ("", steps[-1].check)}
        for check, title in titles.items():
            context.copy.reset(state)
            ran = await run_check(context.sandbox, check)
            if ran.code != 0:
                self.job.findings.append(doubt(f"the check of `{title}` no longer passes after the later steps"))

    async def _land_passed(self, project: Project) -> None:
        job = self.job
        if job.done and job.waits_for is not Awaiting.REVIEW:
            check = job.last_step.check if job.last_step else ""
            self.landed = await land_checked(self.call, job, project, job.done, check)
