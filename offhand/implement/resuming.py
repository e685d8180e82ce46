"""Take up a stored job: repeat its verdict, go on with a follow-up, or accept the patch that it kept."""

from dataclasses import replace
from pathlib import Path

from offhand.core.errors import DelegateError
from offhand.core.finding import doubt
from offhand.core.receipt import Receipt
from offhand.core.request import Request
from offhand.core.status import Status
from offhand.core.wording import brief, some
from offhand.implement.job import Awaiting, Job, digest
from offhand.implement.plans.plan import Step
from offhand.project.merging import combined


def resume(request: Request) -> Job:
    """Return the stored job, without its verdict if there is more to do."""
    job = Job.load(request.job)
    if job.is_running:
        raise DelegateError(f"Job {job.id} is running in another session. Ask there.")
    if request.task.strip():
        _follow_up(job, request)
    elif request.accept:
        if not job.done and not job.draft:
            raise DelegateError(f"Job {job.id} has kept no patch, so there is nothing to accept.")
    elif not job.verdict:
        outcome = "Some of its work had landed" if job.can_be_undone else "Nothing landed"
        raise DelegateError(f"The server was stopped during job {job.id}. {outcome}. To go on, give it a task.")
    elif job.waits_for is not Awaiting.REVIEW:
        return job
    job.verdict = None
    return job


def repeated_verdict(job: Job) -> Receipt:
    """Return a job's last verdict, or else say why it is no longer true."""
    verdict = job.verdict or {}
    status = Status(verdict["status"])
    if verdict["files"] and not job.can_be_undone:
        return Receipt(Status.FAIL, f"Job {job.id} landed, and has since been undone.")
    changed = [Path(path).name for path, landed in job.landed.items() if digest(Path(path)) != landed]
    if verdict["files"] and changed:
        findings = [doubt(f"changed since, and not checked again: {some(changed)}")]
        return Receipt(status, f"Job {job.id} landed earlier.", findings=findings, files=verdict["files"], job=job.id)
    return Receipt(status, answer=verdict["text"])


def _follow_up(job: Job, request: Request) -> None:
    task = request.task.strip()
    if job.steps:
        step = job.steps.pop(0)
        lead = f"You asked: {job.question}\nThe answer:" if job.waits_for is Awaiting.ANSWER else "The caller adds:"
        step = replace(step, task=f"{step.task}\n\n{lead} {task}")
    elif job.done:  # It passed, and could not land.
        step = job.last_step or Step(brief(task, 60), "")
        step = replace(step, task=f"{step.task}\n\nThe caller adds: {task}".strip())
        job.draft = combined(job.done, job.draft)
        job.done = []
        job.passed = []
        job.findings = []
    else:
        earlier = job.last_step or Step("", "")
        step = Step(brief(task, 60), task, earlier.check, earlier.files)
    check = request.check.strip() or step.check
    files = list(request.files) or step.files
    job.steps.insert(0, replace(step, check=check, files=files, kind=request.kind or step.kind))
    job.waits_for = Awaiting.NOTHING
