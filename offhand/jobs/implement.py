"""`implement`: start or resume a job, and wait for it only as long as the client will."""

import asyncio
import math
from dataclasses import dataclass, replace
from pathlib import Path

from offhand.core import ledger
from offhand.core.call import Call, Reply
from offhand.core.errors import DelegateError
from offhand.core.wording import brief
from offhand.jobs.job import Job, Verdict
from offhand.jobs.pipeline import run_job
from offhand.jobs.plan import Step, read_plan
from offhand.project import consent, records
from offhand.project.rules import Project

DEFAULT_PATIENCE = 50.0  # Some clients give up after 60 s.
# By the start of a client's name: just under its default time-out, or no limit where progress keeps it waiting.
PATIENCE = {"codex": 280, "gemini": 580, "qwen": 580} | dict.fromkeys(("claude-code", "copilot", "opencode"), math.inf)
PLAN_FOLDERS = (".claude/plans", ".cursor/plans", ".codex/plans", ".qwen/plans", ".local/share/opencode/plans")


@dataclass(frozen=True)
class _Running:
    request: object
    call: Call
    task: asyncio.Task[Verdict]


_running: dict[str, _Running] = {}


async def run_implement(
    call: Call, folder: Path, task: str, check: str, files: list[str], job_id: str, client: str
) -> Reply:
    request = (folder, task, check, files)
    if job_id.strip() in _running and task.strip() and _running[job_id.strip()].request != request:
        return Reply(f"FAIL Job {job_id} is still running, so this task was not taken. Wait for it first.", failed=True)
    # An agent whose call timed out may simply send it again. The work still runs once.
    job_id = job_id.strip() or next((key for key, it in _running.items() if it.request == request), "")
    if job_id not in _running:
        try:
            job = _resumed(job_id, task) if job_id else _new(call, folder, task, check, files)
        except DelegateError as error:
            refusal = Reply(str(error) if isinstance(error, consent.NeedsConsent) else f"FAIL {error}", failed=True)
            return await ledger.recorded(call, asyncio.sleep(0, refusal))
        if job.verdict:
            return _reply(job.verdict)
        job_id = job.id
        _running[job_id] = _Running(request, call, asyncio.create_task(run_job(call, job)))
        _running[job_id].task.add_done_callback(lambda _: _running.pop(job_id))
    running = _running[job_id]
    patience = next((seconds for name, seconds in PATIENCE.items() if client.startswith(name)), DEFAULT_PATIENCE)
    try:
        await asyncio.wait([running.task], timeout=None if patience == math.inf else patience)
    except asyncio.CancelledError:
        running.task.cancel()
        raise
    if not running.task.done():
        return Reply(f'RUNNING {running.call.status}. Call implement again with only job="{job_id}" to wait on.')
    return (
        Reply("FAIL The job was cancelled.", failed=True) if running.task.cancelled() else _reply(running.task.result())
    )


def _reply(verdict: Verdict) -> Reply:
    return Reply(verdict.text, failed=verdict.status not in ("OK", "PARTIAL", "BLOCKED"))


def _new(call: Call, folder: Path, task: str, check: str, files: list[str]) -> Job:
    job, name = Job.new(call.settings, folder), task.strip()
    is_path = len(name) < 250 and name.lower().endswith((".md", ".markdown")) and "\n" not in name
    path = (folder / Path(name).expanduser()).resolve() if is_path else None
    if path and (path.is_file() or " " not in name):
        consent.require(folder, (), run=True)
        if not any(path.is_relative_to((Path.home() / each).resolve()) for each in PLAN_FOLDERS):
            Project(folder, consent.allowed()).path(name)
        job.plan = str(path)
        job.steps = [replace(it, check=it.check or check, files=it.files or files) for it in read_plan(path)]
    else:
        job.steps = [Step(brief(task, 60), task, check.strip(), files)]
    return job


def _resumed(job_id: str, answer: str) -> Job:
    """The stored job. It keeps its verdict unless it can go on."""
    job = Job.load(job_id)
    if records.is_claimed(job_id):
        raise DelegateError(f"Job {job_id} is running in another session. Ask there.")
    if not job.verdict:
        landed = any(records.job_dir(job_id).glob("undo-*"))
        outcome = "Its change had landed whole" if landed else "Nothing landed; start it again"
        raise DelegateError(f"The server was stopped during job {job_id}. {outcome}.")
    if job.waits_for == "answer" and answer.strip():
        told = f"\n\nYou asked: {job.question}\nThe answer: {answer}"
        job.steps[0], job.verdict = replace(job.steps[0], task=job.steps[0].task + told), None
    elif answer.strip():
        raise DelegateError(f"Job {job_id} asks no question, so this task was not done. Call again without `job`.")
    elif job.waits_for == "review":
        job.verdict = None
    return job
