"""`delegate` with `files` or `out`: read the inputs, then answer about them or write each target."""

import asyncio
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from offhand.chores.asking import Asker, block
from offhand.chores.gate import intent_of
from offhand.chores.inputs import Inputs, read_inputs
from offhand.chores.outcome import Outcome
from offhand.chores.targets import Target, plan_targets
from offhand.chores.writing import FileJob
from offhand.core.call import Call
from offhand.core.errors import DelegateError
from offhand.core.receipt import Receipt
from offhand.core.request import Request
from offhand.core.status import Status
from offhand.core.threads import in_thread
from offhand.core.wording import some
from offhand.project import consent
from offhand.project.cited_text import checked_against
from offhand.project.job_folders import new_job_id
from offhand.project.rules import Project, open_project

ANSWER_CHARS = 4000  # For the estimate of a cost.


async def run_chore(call: Call) -> Receipt:
    request = call.request
    project = await open_project(call.settings, _folder(request), write=bool(request.out))
    inputs = await read_inputs(project, request.files)
    if not request.out:
        return await _answer(Asker(call), project, inputs)
    targets = plan_targets(project, inputs.paths, request.out, intent_of(request.task))
    return await _write(Asker(call), project, inputs, targets)


def _folder(request: Request) -> Path:
    """Some clients start the server outside any project. An absolute path then says which one is meant."""
    first = Path([*request.files, *request.out][0])
    if first.is_absolute() and not consent.covers(request.folder):
        return next(filter(first.resolve().is_relative_to, consent.allowed()), request.folder)
    return request.folder


async def _answer(asker: Asker, project: Project, inputs: Inputs) -> Receipt:
    files = inputs.read.values()
    names = [file.name for file in files]
    material = "".join(block(file.name, file.shown) for file in files)
    capacity = await asker.capacity()
    request_chars = len(material) if len(material) <= capacity else 0
    asker.call.budget.require(await asker.estimate(names, request_chars, len(material), ANSWER_CHARS))
    answer = await asker.answer(material, names, capacity)
    for file in files:
        asker.call.credit_read(file.shown)
    notes = [some(list(asker.signatures), 3), *inputs.withheld_note()]
    if inputs.unreadable:
        notes.append(f"not read (binary or not UTF-8): {some(list(map(project.show, inputs.unreadable)))}")
    answer, doubts = checked_against(answer, {file.name: file.shown for file in files}, asker.task)
    return Receipt(Status.OK, answer=answer, doubts=doubts, notes=notes)


async def _write(asker: Asker, project: Project, inputs: Inputs, targets: Sequence[Target]) -> Receipt:
    outcome = Outcome(new_job_id())
    credited: set[Path] = set()

    async def run(job: FileJob) -> None:
        try:
            written = await job.run(asker, outcome.job)
        except (DelegateError, OSError) as error:
            outcome.failures[job.target.name] = error
            return
        outcome.written.append(written)
        if not (written.added or written.removed):
            return
        for path in job.worked_from() - credited - {job.path}:
            credited.add(path)
            asker.call.credit_read(inputs.read[path].shown)

    jobs = await _prepare(asker, project, inputs, targets, outcome)
    await asyncio.gather(*map(run, jobs))
    return outcome.receipt(asker, inputs.withheld_note())


async def _prepare(
    asker: Asker, project: Project, inputs: Inputs, targets: Sequence[Target], outcome: Outcome
) -> list[FileJob]:
    """A job for each target that can be done. Nothing is sent unless the budget covers them all."""
    capacity = await asker.capacity()
    jobs = []
    cost = 0.0
    for target in targets:
        try:
            inputs.require_readable(target.inputs)
            job = await in_thread(partial(FileJob, project, target, inputs.read, inputs.masks, capacity))
            cost += await job.estimate(asker)
            jobs.append(job)
        except (DelegateError, OSError) as error:
            outcome.failures[target.name] = error
        asker.call.budget.require(cost)
    return jobs
