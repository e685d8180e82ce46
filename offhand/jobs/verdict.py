"""How a job ended: its receipt, and the report that is kept beside it."""

from collections.abc import Sequence

from offhand.core.call import Call
from offhand.core.errors import DelegateError, Rejected
from offhand.core.receipt import Receipt, status_of
from offhand.core.status import Status
from offhand.core.storage import replace_file
from offhand.core.wording import brief, plural, some
from offhand.jobs.job import Awaiting, Job
from offhand.models.chain import NoWorker
from offhand.project.change import Change
from offhand.project.mask import Masks
from offhand.project.text import line_changes

Stop = DelegateError | OSError


def conclude(call: Call, job: Job, landed: Sequence[Change], stop: Stop | None) -> Receipt:
    """Store the job with its verdict. `stop` is what ended it early."""
    receipt = _receipt(call, job, landed, stop)
    _write_report(job, receipt, stop)
    job.verdict = receipt.as_json()
    job.charged = call.budget.spent
    if landed:
        job.passed = []
        job.doubts = []
    job.save()
    return receipt


def _receipt(call: Call, job: Job, landed: Sequence[Change], stop: Stop | None) -> Receipt:
    hide = Masks().hide  # Causes and doubts quote a check's output and the project's lines.
    status = status_of(stop) if stop else Status.OK
    cause = hide(_cause(stop)) if stop else ""
    details = [_proof_line(job)] if landed else ["Nothing landed."]
    if landed and stop:
        details.append(f"{status} {cause}")
        if status is not Status.BLOCKED:
            status = Status.PARTIAL
    return Receipt(
        status,
        headline=cause,
        details=[hide(line) for line in details + _next_steps(job)],
        doubts=[hide(doubt) for doubt in job.doubts if landed],
        notes=[plural(job.attempts, "attempt"), call.cost],
        job=job.id,
        landed=some([_with_line_counts(change) for change in landed], 6),
        files=[change.path.as_posix() for change in landed],
        report=str(job.report_file),
        spent_usd=call.spent,
        workers_tried=_is_beyond_the_request(job, stop),
        review_pending=job.waits_for is Awaiting.REVIEW and _is_beyond_the_request(job, stop),
    )


def _is_beyond_the_request(job: Job, stop: Stop | None) -> bool:
    """False where the plan, a setting or consent is at fault."""
    status = status_of(stop) if stop else Status.OK
    if status is Status.FAIL:
        return job.attempts > 0 or isinstance(stop, NoWorker)
    return status is not Status.CONSENT


def _cause(stop: Stop) -> str:
    if not isinstance(stop, Rejected):
        return brief(str(stop), 700)
    first, *others = stop.findings
    output = [line for line in first.detail.split("\n") if line.strip()]
    last_lines = output[-3:]  # A test runner says the most there.
    return brief(" ".join([first.text, *last_lines, *(finding.text for finding in others)]), 600)


def _proof_line(job: Job) -> str:
    line = f"proof: {job.passed[-1]}"
    if len(job.passed) > 1:
        line += f" (the last of {len(job.passed)} steps)"
    return line


def _with_line_counts(change: Change) -> str:
    added, removed = line_changes(*change.texts)
    return f"{change.path} +{len(added)} -{len(removed)}"


def _next_steps(job: Job) -> list[str]:
    lines = []
    if job.plan and job.steps and job.attempts:
        titles = [brief(step.title, 60) for step in job.steps]
        lines.append(f"steps not done: {some(titles, 8)}")
    if job.done or job.draft:
        lines.append(f"the patch is kept: {job.patch_file}")
    if job.waits_for is Awaiting.ANSWER:
        lines.append(f'To go on, call implement with job="{job.id}" and your answer as task.')
    if job.waits_for is Awaiting.REVIEW:
        lines.append(f"To finish it later: offhand verify {job.id}")
    return lines


def _write_report(job: Job, receipt: Receipt, stop: Stop | None) -> None:
    paragraphs = [f"# Job {job.id}", receipt.text]
    if stop:
        paragraphs.append(f"Stopped: {stop}")
    paragraphs += [f"Unverified: {doubt}" for doubt in job.doubts]
    paragraphs += job.history
    replace_file(job.report_file, "\n\n".join(paragraphs).encode(errors="replace"))
