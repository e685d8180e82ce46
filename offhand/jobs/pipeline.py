"""A job from its request to its verdict: checks before any spend, the steps in order, the landing, the report."""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path

from offhand.core import ledger, process
from offhand.core.call import Call, Reply, tokens
from offhand.core.config import ALIASES, check_request
from offhand.core.errors import DelegateError, Rejected
from offhand.core.storage import replace_file, state_dir
from offhand.core.wording import brief, some
from offhand.jobs.job import Job, Verdict
from offhand.jobs.plan import read_plan
from offhand.jobs.proof import run_check
from offhand.jobs.step import StepRun, Stopped, Worker, Workshop
from offhand.models import catalogue
from offhand.models.chain import NoWorker, line_up
from offhand.project import consent, records
from offhand.project.landing import Change, Conflict
from offhand.project.mask import Masks
from offhand.project.merging import deliver, merged, patch
from offhand.project.private_copy import Changes, private_copy
from offhand.project.rules import Project, open_project
from offhand.project.sandbox import Sandbox
from offhand.project.text import line_changes
from offhand.workers.programs import hosted_programs, programs

HOOK_SECONDS = 5


async def run_job(call: Call, job: Job, on_event: str = "") -> Verdict:
    run = _Run(call, job, on_event)
    with records.claimed(job.id):
        reply = await ledger.recorded(call, run.to_verdict())
    if not job.verdict:
        raise DelegateError(f"FAIL {reply.text}")
    await run.emit("run_end", **vars(job.verdict))
    return job.verdict


class _Run:
    def __init__(self, call: Call, job: Job, on_event: str) -> None:
        self.call, self.job, self.on_event = call, job, on_event
        self.home = records.job_dir(job.id)
        self.landed: list[Change] = []
        self.notes: list[str] = []

    async def emit(self, event: str, **details: object) -> None:
        if self.on_event:
            with suppress(DelegateError):  # A hook never stops a run.
                data = json.dumps({"event": event, "job": self.job.id, **details}).encode() + b"\n"
                await process.run(["/bin/sh", "-c", self.on_event], Path.cwd(), HOOK_SECONDS, stdin=data)

    async def to_verdict(self) -> Reply:
        job, stop = self.job, None
        job.verdict = None
        try:
            stop = await self._carry_out()
        except (DelegateError, OSError) as error:
            stop = error
        except BaseException:
            self._conclude(Stopped("FAIL", "The job was cancelled."))
            raise
        verdict = self._conclude(stop)
        return Reply(verdict.text, failed=not self.landed)

    async def _workers(self, names: list[str]) -> list[Worker]:
        settings, known, listed = self.call.settings, programs(self.call.settings), {}
        if any(name not in known for name in names):
            with suppress(DelegateError):  # With the endpoint down, the programs in the chain can still work.
                listed = await catalogue.listed(settings)
        models = [*ALIASES, *settings.model_map, *listed]
        if unknown := [name for name in names if name not in known and name not in models and "/" not in name]:
            raise DelegateError(f"There is no worker `{unknown[0]}`. There are: {some([*ALIASES, *known], 40)}.")
        return [known.get(name) or catalogue.lookup(settings, listed, name) for name in dict.fromkeys(names)]

    async def _open(self) -> Project:
        job, settings = self.job, self.call.settings
        if job.plan and not job.steps:
            job.steps = read_plan(Path(job.plan))
        for step in job.steps:
            check_request(step.task)
            if not step.check and not job.reviewers:
                subject = f"{job.plan}, line {step.line}: `{step.title}` has" if job.plan else "There is"
                raise DelegateError(f"{subject} neither a check nor a reviewer. Say what done means, as a command.")
        if job.plan:
            self.call.arguments = [self.call.arguments, [step.task for step in job.steps]]  # The agent typed it too.
        consent.require(job.folder, (), run=True)
        names, where = job.chain + job.reviewers, consent.ANYWHERE
        if not consent.covers(job.folder, where, run=True):
            where = hosted_programs(settings, names)
            if where - hosted_programs(settings, settings.named_workers):
                self.notes.append("First name that program in `chain` or `reviewers` in config.toml.")
            if not job.chain or set(names) - programs(settings).keys():
                where |= await catalogue.destinations(settings)
        return await open_project(settings, job.folder, write=True, run=True, destinations=where)

    async def _carry_out(self) -> Exception | None:
        """Return what stopped the steps, if anything did. Those that passed land even so."""
        call, job, started = self.call, self.job, time.time_ns()
        project = await self._open()
        workers = await self._workers(job.chain) or list[Worker](await line_up(call, "deepseek"))
        reviewers = await self._workers(job.reviewers)
        await self.emit("run_start", steps=[step.title for step in job.steps], chain=[it.name for it in workers])
        job.save()
        with private_copy(project, job.id) as copy:
            call.status = "copying the project"
            await copy.fill()
            checks = [step.check for step in job.steps]
            shop = Workshop(call, job, copy, Sandbox(call.settings, copy, checks), workers, reviewers, self.emit)
            try:
                stop = await self._steps(shop, await merged(job.done, copy.original))
            finally:
                shop.book()
        if kept := list(filter(None, [job.done, job.draft])):
            replace_file(self.home / "change.patch", b"".join([await patch(it) for it in kept]))
        if job.done and job.waits_for != "review":
            await self._land(project)
            if not stop and not job.doubts:
                self._note_proof(project, checks[-1], started)
        return stop

    async def _steps(self, shop: Workshop, state: Changes) -> Exception | None:
        job, earlier = self.job, {}
        draft = await merged(job.draft, lambda name: shop.copy.original(name, state))
        review_first, job.waits_for, job.draft = job.waits_for == "review", "", []
        self.call.total = len(job.steps)
        while job.steps:
            job.story.append(f"## {job.steps[0].title}\n\n{job.steps[0].task}")
            step, run = job.steps[0], StepRun(shop, job.steps[0], state, draft)
            try:
                proof, worker = await run.run(review_first)
            except DelegateError as stop:
                job.done, job.draft = shop.between({}, state), shop.between(state, run.state)
                return stop
            state, draft, review_first, job.steps = run.state, {}, False, job.steps[1:]
            reviewed = f"; approved by {', '.join(job.reviewers)}" * bool(job.reviewers)
            job.passed.append(f"{proof.statement}{reviewed}; by {worker}")
            job.doubts += proof.doubts
            self.call.done += 1
            earlier[step.check] = step.title
        job.done = shop.between({}, state)
        for check in filter(None, earlier.keys() - {step.check}):  # A later step may have undone an earlier one.
            shop.copy.reset(state)
            if (await run_check(shop.sandbox, check)).code != 0:
                job.doubts.append(f"the check of `{earlier[check]}` no longer passes after the later steps")
        return None

    async def _land(self, project: Project) -> None:
        if mixed := await deliver(project, self.job.id, self.job.done):
            self.job.doubts.append(f"merged with edits made meanwhile, and not checked since: {some(mixed)}")
        self.landed, self.job.done = self.job.done, []
        for change in self.landed:  # The agent would have read each file that it changed, and typed the new lines.
            self.call.credit_read(_texts(change)[0])
            self.call.written_tokens += tokens("\n".join(line_changes(*_texts(change))[0]))

    def _note_proof(self, project: Project, check: str, started: int) -> None:
        """For the hook that turns back a needless rerun."""
        landed = [change.path.as_posix() for change in self.landed]
        note = {"check": check, "folder": str(project.folder), "job": self.job.id, "landed": landed}
        key = hashlib.sha256(os.fsencode(consent.checkout_of(project.folder))).hexdigest()
        times = {"started_ns": started, "landed_ns": time.time_ns()}
        with suppress(OSError):
            replace_file(state_dir() / "proved" / f"{key}.json", json.dumps(note | times).encode())

    def _conclude(self, stop: Exception | None) -> Verdict:
        job, report = self.job, self.home / "report.md"
        status, exit_code, cause = _status(stop, worked=job.attempts > 0)
        if self.landed and stop and status != "BLOCKED":
            status, cause = "PARTIAL", f"{status} {cause}"
        lines = self._lines(status, cause)
        lines.append(
            f"{job.attempts} attempt{'s' * (job.attempts != 1)}, {self.call.cost}, job {job.id}; report: {report}"
        )
        text = Masks().hide("\n".join(lines))
        files = [change.path.as_posix() for change in self.landed]
        exit_code = 3 if job.waits_for == "review" and exit_code == 2 else exit_code
        job.verdict = Verdict(status, text, exit_code, job.id, str(report), bool(job.doubts), files, self.call.spent)
        details = [f"Stopped: {stop}"] * bool(stop) + [f"Unverified: {doubt}" for doubt in job.doubts]
        replace_file(report, "\n\n".join([f"# Job {job.id}", text, *details, *job.story]).encode(errors="replace"))
        if self.landed:
            job.passed, job.doubts = [], []
        job.save()
        return job.verdict

    def _lines(self, status: str, cause: str) -> list[str]:
        job = self.job
        if not self.landed:
            lines = [f"{status} {cause}", *self.notes, "Nothing landed."]
        else:
            counts = [(it.path, *map(len, line_changes(*_texts(it)))) for it in self.landed]
            files = some([f"{path} +{added} -{removed}" for path, added, removed in counts], 6)
            lines = [f"{status}{' unverified' * bool(job.doubts)}, landed uncommitted: {files}"]
            lines += [f"proof: {job.passed[-1]}" + f" (the last of {len(job.passed)} steps)" * (len(job.passed) > 1)]
            lines += [f"unverified: {brief(some(job.doubts, 3), 500)}"] * bool(job.doubts) + [cause] * bool(cause)
        if job.plan and job.steps and job.attempts:
            lines.append(f"steps not done: {some([brief(step.title, 60) for step in job.steps], 8)}")
        if job.done or job.draft:
            lines.append(f"the patch is kept: {self.home / 'change.patch'}")
        if job.waits_for == "answer":
            lines.append(f'To go on, call implement with job="{job.id}" and your answer as task.')
        if job.waits_for == "review":
            lines.append(f"To finish it later: offhand verify {job.id}")
        return lines


def _texts(change: Change) -> tuple[str, str]:
    before, after = (side.data if side and b"\0" not in side.data else b"" for side in (change.before, change.after))
    return before.decode(errors="replace"), after.decode(errors="replace")


def _status(stop: Exception | None, worked: bool) -> tuple[str, int, str]:
    """The verdict's first word, the exit code, and the cause on one line."""
    if stop is None:
        return "OK", 0, ""
    if isinstance(stop, Rejected):  # A test runner's last lines say the most.
        first = [line for line in stop.findings[0].split("\n") if line.strip()]
        cause = " ".join([first[0], *first[1:][-3:], *(each.partition("\n")[0] for each in stop.findings[1:])])
        return "TIMEOUT" if first[0].endswith("timed out") else "FAIL", 2, brief(cause, 600)
    cause = brief(str(stop), 700)
    if isinstance(stop, Stopped | Conflict):
        return getattr(stop, "status", "CONFLICT"), 2, cause
    if isinstance(stop, consent.NeedsConsent):
        return "CONSENT", 1, cause.removeprefix("CONSENT ")
    if cause.endswith("(worker_timeout)"):  # The last program in the chain hung.
        return "TIMEOUT", 2, cause
    return "FAIL", 2 if worked or isinstance(stop, NoWorker) else 1, cause
