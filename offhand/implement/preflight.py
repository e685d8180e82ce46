"""What is settled before a job spends anything: its steps make sense, and consent covers its workers."""

import os
import shlex
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from offhand.core import running
from offhand.core.config import Settings
from offhand.core.errors import DelegateError, NeedsConsent
from offhand.core.request import validate_task
from offhand.implement.job import Job
from offhand.implement.plans.plan import read_plan
from offhand.models.model_client import ModelClient
from offhand.project import consent
from offhand.project.rules import Project, open_project
from offhand.sandbox.isolation import Isolation
from offhand.workers.programs import hosted_programs, programs


def prepare_steps(job: Job) -> None:
    if job.plan and not job.steps:
        job.steps = read_plan(Path(job.plan))
    job.steps = [step if step.check else replace(step, check=usual_check(job.folder)) for step in job.steps]
    for step in job.steps:
        validate_task(step.task)
        if not step.check and not job.reviewers:
            subject = f"{job.plan}, line {step.line}: `{step.title}` has" if job.plan else "There is"
            where = "its `done-when:` line" if job.plan else "`check`"
            raise DelegateError(
                f"{subject} neither a check nor a reviewer. Give a command that passes when it is done, as {where}. "
                "Or a person can name the project's usual one: `offhand allow --run --check CMD`."
            )


def usual_check(folder: Path) -> str:
    """Return the check that a person named for the project, as a command to start in this folder, or nothing."""
    top, grant = consent.for_running(folder)
    way = Path(os.path.relpath(top / grant.check_folder, folder))
    if grant.check and way.parts:
        return f"cd {shlex.quote(way.as_posix())} && {grant.check}"
    return grant.check


def holds_ports(folder: Path) -> bool:
    _, grant = consent.for_running(folder)
    return bool(grant.ports)


def ports_turn(folder: Path) -> AbstractAsyncContextManager[None]:
    """Return the lock that a project's jobs hold if it has been granted a port, as two would share a service's data."""
    return running.turn("ports") if holds_ports(folder) else nullcontext()


async def open_for_job(settings: Settings, job: Job) -> Project:
    consent.require(job.folder, (), run=True)
    Isolation.chosen(settings)
    destinations = consent.ANYWHERE
    if not consent.covers(job.folder, consent.ANYWHERE, run=True):
        destinations = await _destinations(settings, job)
    try:
        return await open_project(settings, job.folder, write=True, run=True, destinations=destinations)
    except NeedsConsent as error:
        asked_about = hosted_programs(settings, settings.named_workers)  # `offhand allow` knows only these.
        if hosted_programs(settings, job.chain + job.reviewers) <= asked_about:
            raise
        raise NeedsConsent(f"{error} First name that program in `chain` or `reviewers` in config.toml.") from None


async def _destinations(settings: Settings, job: Job) -> set[str]:
    names = job.chain + job.reviewers
    destinations = hosted_programs(settings, names)
    uses_a_model = not job.chain or set(names) - programs(settings).keys()
    if uses_a_model:
        destinations |= await ModelClient(settings).destinations()
    return destinations
