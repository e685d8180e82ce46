"""`implement`: start or resume a job, and wait for it only as long as the client will."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path

from offhand.core import ledger
from offhand.core.call import COMMAND_LINE, Call
from offhand.core.errors import DelegateError
from offhand.core.finding import doubt
from offhand.core.receipt import Receipt
from offhand.core.request import Request
from offhand.core.status import Status
from offhand.core.wording import brief, some
from offhand.implement.job import Job
from offhand.implement.pipeline import run_job
from offhand.implement.plans.plan import REFACTOR, Step, read_plan
from offhand.implement.resuming import repeated_verdict, resume
from offhand.project import consent
from offhand.project.rules import Project
from offhand.workers.programs import programs

DEFAULT_PATIENCE = 50.0  # In seconds. Some clients give up after 60.
# By the start of a client's name: just under its default time-out, or no limit where progress keeps it waiting.
PATIENCE = {"codex": 280, "gemini": 580, "qwen": 580, "claude-code": None, "copilot": None, "opencode": None}
PLAN_FOLDERS = (".claude/plans", ".cursor/plans", ".codex/plans", ".qwen/plans", ".local/share/opencode/plans")


@dataclass(frozen=True)
class _Running:
    job_id: str
    call: Call
    task: asyncio.Task[Receipt]


_running: dict[str, _Running] = {}


async def implement(call: Call) -> Receipt:
    """Start, resume or wait for a job, and return its receipt."""
    # A job records itself in the ledger when it ends, since it may outlast the call.
    request = call.request
    try:
        _validate(request)
        running = _already_running(request)
        if not running:
            job = resume(request) if request.job else _new(call)
            if job.verdict:
                return repeated_verdict(job)
            if call.kind == ledger.OFF:
                _leave_out_programs(call, job)
            running = _start(call, job)
    except DelegateError as error:
        return ledger.record(call, Receipt.of_error(error))
    if call.client == COMMAND_LINE:  # A person waits as long as it takes, and is shown the verdict after Ctrl-C too.
        return await running.task
    return await _wait_for(running, _patience(call.client))


def _validate(request: Request) -> None:
    if request.kind not in ("", REFACTOR):
        raise DelegateError(f'`kind` is "{REFACTOR}", or left out for any other work.')
    if request.accept and (not request.job or request.task.strip()):
        raise DelegateError("`accept` lands the patch that a job kept. Give it with `job`, and without `task`.")
    if request.job and not request.task.strip() and (request.check or request.files or request.kind):
        raise DelegateError("To go on with another check, files or kind, also say what to do as `task`.")


def _already_running(request: Request) -> _Running | None:
    for running in _running.values():
        if running.call.request == request:  # An agent whose call timed out may send it again. It runs only once.
            return running
    if request.job in _running and (request.task.strip() or request.accept):
        raise DelegateError(f"Job {request.job} is still running, so this task was not taken. Wait for it first.")
    return _running.get(request.job)


def _leave_out_programs(call: Call, job: Job) -> None:
    """Keep only the models among a job's workers and reviewers. A program may be the premium agent itself."""
    known = programs(call.settings)
    skipped = [name for name in call.settings.reviewers if name in known]
    unreviewed = doubt(f"not reviewed by {some(skipped)}, since /off starts no other agent")
    if skipped and unreviewed not in job.findings:
        job.findings.append(unreviewed)
    job.chain = [name for name in job.chain if name not in known]
    job.reviewers = [name for name in job.reviewers if name not in known]


def _start(call: Call, job: Job) -> _Running:
    task = asyncio.create_task(run_job(call, job))
    task.add_done_callback(lambda _: _running.pop(job.id))
    _running[job.id] = _Running(job.id, call, task)
    return _running[job.id]


def _patience(client: str) -> float | None:
    return next((seconds for name, seconds in PATIENCE.items() if client.startswith(name)), DEFAULT_PATIENCE)


async def _wait_for(running: _Running, seconds: float | None) -> Receipt:
    try:
        await asyncio.wait([running.task], timeout=seconds)
    except asyncio.CancelledError:
        running.task.cancel()
        raise
    if not running.task.done():
        advice = f'Call implement again with only job="{running.job_id}" to wait on.'
        return Receipt(Status.RUNNING, f"{running.call.activity}. {advice}")
    return running.task.result()


def _new(call: Call) -> Job:
    request = call.request
    files = list(request.files)
    job = Job.new(call.settings, request.folder)
    if plan := _plan_named_by(request):
        job.plan = str(plan)
        for step in read_plan(plan):
            job.steps.append(
                replace(step, check=step.check or request.check, files=step.files or files, kind=request.kind)
            )
    else:
        job.steps = [Step(brief(request.task, 60), request.task, request.check.strip(), files, kind=request.kind)]
    return job


def _plan_named_by(request: Request) -> Path | None:
    """Return the plan's path, if the task is one. It may lie in an allowed project or in a client's folder of plans."""
    name = request.task.strip()
    if len(name) >= 250 or "\n" in name or not name.lower().endswith((".md", ".markdown")):
        return None
    path = (request.folder / Path(name).expanduser()).resolve()
    if " " in name and not path.is_file():  # A sentence that ends in a file's name.
        return None
    consent.require(request.folder, (), run=True)
    plan_folders = [(Path.home() / folder).resolve() for folder in PLAN_FOLDERS]
    if not any(map(path.is_relative_to, plan_folders)):
        Project(request.folder, consent.allowed()).path(name)
    return path
