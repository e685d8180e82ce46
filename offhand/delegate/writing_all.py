"""`delegate` with `out`: plan a job for each target, and run them side by side. Each succeeds or fails alone."""

import asyncio
from functools import partial
from pathlib import Path

from offhand.core.call import Call
from offhand.core.errors import DelegateError, Rejected
from offhand.core.receipt import Receipt
from offhand.core.threads import in_thread
from offhand.delegate import kinds
from offhand.delegate.asking import Asker
from offhand.delegate.chore_report import ChoreReport
from offhand.delegate.file_job import Chore, FileJob
from offhand.delegate.inputs import Inputs
from offhand.delegate.kinds import Kind, TaskWords
from offhand.delegate.outputs import plan_outputs
from offhand.delegate.targets import Planner, Target, without_sources
from offhand.project.job_folders import new_job_id
from offhand.project.rules import Project


async def write_all(call: Call, project: Project, inputs: Inputs) -> Receipt:
    chore = Chore(new_job_id(), TaskWords(inputs.task), project, inputs, await Asker.for_call(call, inputs.task))
    report = ChoreReport(chore)
    credited: set[Path] = set()

    async def run(job: FileJob) -> None:
        try:
            written = await job.run()
        except (DelegateError, OSError) as error:
            report.failures[job.target.name] = error
            if isinstance(error, Rejected) and job.target.guessed and job.target.kind is not Kind.EDIT:
                report.wrong_guesses.add(job.target.kind)
            return
        except RecursionError:
            report.failures[job.target.name] = DelegateError("it is nested too deeply to be checked.")
            return
        report.done.append(written)
        for path in job.worked_from() - credited if written.changed else ():
            credited.add(path)
            call.credit_read(inputs.read[path].shown, path.name)

    targets = await in_thread(lambda: _targets(chore, report))
    await asyncio.gather(*map(run, await _prepare(chore, targets, report)))
    return report.receipt()


def _targets(chore: Chore, report: ChoreReport) -> list[Target]:
    request = chore.asker.call.request
    planner = Planner(chore.project, chore.inputs, chore.task, kinds.stated(request.kind))
    targets = []
    for output in plan_outputs(chore.project, chore.inputs, request.out):
        try:
            targets.append(planner.target(output))
        except DelegateError as error:
            report.failures[output.name] = error
    return without_sources(targets)


async def _prepare(chore: Chore, targets: list[Target], report: ChoreReport) -> list[FileJob]:
    """Return a job for each target that can be done. Nothing is sent unless the budget covers them all."""
    jobs = []
    cost = 0.0
    for target in targets:
        try:
            job = await in_thread(partial(_job_for, chore, target))
            cost += await job.estimate()
            jobs.append(job)
        except (DelegateError, OSError) as error:
            report.failures[target.name] = error
        chore.asker.call.budget.require(cost)
    return jobs


def _job_for(chore: Chore, target: Target) -> FileJob:
    # Each kind of job loads its own libraries.
    if (
        target.kind is Kind.TRANSLATE
        and target.source
        and _holds_messages(target.name, chore.inputs[target.source].shown)
    ):
        from offhand.delegate.translating import TranslationJob

        return TranslationJob(chore, target)
    if target.base:
        from offhand.delegate.editing import EditJob

        return EditJob(chore, target)
    from offhand.delegate.writing import NewFileJob

    return NewFileJob(chore, target)


def _holds_messages(name: str, text: str) -> bool:
    from offhand.translate import catalogues

    reader = catalogues.reader_of(name)
    return reader is not None and reader.holds_messages(text)
